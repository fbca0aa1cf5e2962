"""The packages that a Python project declares and a candidate leaves out. Tests may skip without them."""

import re
import shlex
from collections.abc import Iterator

from otto.stacks.folder import strings, table
from otto.stacks.python_needs import Manifest, Needs, is_a_package_name
from otto.stacks.stack import OptionalPackages, package_name

_REQUIREMENTS = r"([^/]+/)?[^/]*requirements[^/]*\.txt|requirements/[^/]+\.txt"
_OTHER_INDEX = r"(?m)^\s*(-i|-f|--index-url|--extra-index-url|--find-links)\b"


def optional_packages(manifest: Manifest, installed: Needs, install: str) -> OptionalPackages:
    """`install` is the command that adds to the project's virtualenv, from the repository's root."""
    arguments: dict[str, str] = {}
    by_size = sorted(manifest.extras, key=lambda extra: len(_of_extra(manifest, extra)))
    for extra in by_size if manifest.is_a_package else ():
        for requirement in _of_extra(manifest, extra):
            arguments.setdefault(package_name(requirement), _with_extras(manifest, [extra]))
    from_elsewhere = _not_from_the_registry(manifest)
    for requirement in filter(is_a_package_name, _declared(manifest)):
        if package_name(requirement) not in from_elsewhere:
            arguments.setdefault(package_name(requirement), shlex.quote(requirement))
    for requirement in _brought_by(manifest, installed):
        arguments.pop(package_name(requirement), None)
    extras = [extra for extra in manifest.all_extras().extras if extra not in installed.extras]
    all_extras = _with_extras(manifest, extras) if extras and manifest.is_a_package else ""
    return OptionalPackages(install, arguments, all_extras)


def _with_extras(manifest: Manifest, extras: list[str]) -> str:
    project = f"./{manifest.folder.path}" if manifest.folder.path else "."
    return shlex.join(["-e", f"{project}[{','.join(extras)}]"])


def _declared(manifest: Manifest) -> Iterator[str]:
    """In groups, in any of tox's environments and in files of requirements."""
    for group in manifest.own_groups | manifest.standard_groups:
        yield from manifest.group(group)
    folder = manifest.folder
    environments = [each for name, each in folder.ini("tox.ini").items() if name.startswith("testenv")]
    for settings in (folder.toml("tox.toml"), table(manifest.project, "tool", "tox")):
        environments += table(settings, "env").values()
    for environment in environments:
        # Of a package's lines, each for some environments, the last mostly has the newest version.
        for line in reversed(strings(table(environment).get("deps"))):
            yield re.sub(r"^[\w{}!,. -]+:\s+", "", line)
    for file in folder.matching(_REQUIREMENTS):
        if not re.search(_OTHER_INDEX, folder[file]):
            yield from _of_file(manifest, file)


def _brought_by(manifest: Manifest, needs: Needs) -> Iterator[str]:
    yield from needs.packages
    yield from strings(table(manifest.project, "project").get("dependencies"))
    for extra in needs.extras:
        yield from _of_extra(manifest, extra)
    for group in needs.groups:
        yield from manifest.group(group)
    for file in needs.files:
        yield from _of_file(manifest, file)


def _of_extra(manifest: Manifest, extra: str) -> list[str]:
    """From setup.py they are a guess, which does no harm: it is the extra that is installed."""
    folder = manifest.folder
    in_setup_py = re.search(
        rf"""["']{re.escape(extra)}["']\]?\s*[:=]\s*\[([^\]]*)""", folder.text("setup.py")
    )
    return [
        *strings(table(manifest.project, "project", "optional-dependencies").get(extra)),
        *strings(table(manifest.poetry, "extras").get(extra)),
        *strings(table(folder.ini("setup.cfg"), "options.extras_require").get(extra)),
        *re.findall(r"""["']([^"'\n]+)["']""", in_setup_py[1] if in_setup_py else ""),
    ]


def _of_file(manifest: Manifest, file: str) -> list[str]:
    return strings(re.sub(r"#.*|--hash=\S+", "", manifest.folder[file]))


def _not_from_the_registry(manifest: Manifest) -> set[str]:
    """The registry may have a stranger's package of the same name."""
    names = [str(table(manifest.project, "project").get("name") or manifest.poetry.get("name"))]
    names += table(manifest.project, "tool", "uv", "sources")
    groups = [table(group, "dependencies") for group in table(manifest.poetry, "group").values()]
    for group in (*groups, table(manifest.poetry, "dev-dependencies")):
        names += [name for name in group if table(group, name).keys() & {"path", "git", "url", "source"}]
    return set(map(package_name, names))
