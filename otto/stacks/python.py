"""uv, Poetry, PDM and pip. Each installs into `.venv`. What tox and Hatch would install is read, not run."""

import shlex
from collections.abc import Callable, Iterable
from functools import partial

from otto.stacks import python_version, tools
from otto.stacks.folder import Folder, table
from otto.stacks.python_needs import Manifest, Needs, is_a_package_name
from otto.stacks.python_optional import optional_packages
from otto.stacks.python_tests import PYTEST, TEST_FILES, as_test_command, test_commands
from otto.stacks.stack import Stack, package_name, steps
from otto.stacks.workflows import CiJob

MANIFESTS = r"pyproject\.toml|setup\.(py|cfg)|tox\.ini|pytest\.ini|manage\.py|[^/]*requirements[^/]*\.txt"
_PIP = ".venv/bin/python -m pip install"

Installer = Callable[[Manifest, Needs], str]


def candidates(folder: Folder, ci: list[CiJob]) -> list[Stack]:
    if not _is_a_project(folder):
        return []
    manifest = Manifest(folder)
    tests = test_commands(manifest, ci)
    test_jobs = [job for job in ci if any(as_test_command(words, folder) for words in job)]
    runner = Needs(packages=("pytest",) if any(PYTEST in test for test in tests) else ())
    for_development = manifest.for_development()
    least = (manifest.for_tests(test_jobs) or for_development) | runner
    most = least | for_development | manifest.all_extras()
    ways: list[tuple[str, Installer, Needs]] = []
    if manager := _own_manager(manifest):
        ways += [(manager, _MANAGERS[manager], needs) for needs in (least, most)]
    ways += [("pip", _pip, needs) for needs in (least, least | for_development, most, runner)]
    ways.append(("uv", _pip_through_uv, least))
    if ".python-version" in folder:
        ways.append(("uv", partial(_pip_through_uv, venv="uv venv --no-config"), least))
    by_setup = {installer(manifest, needs): (name, needs) for name, installer, needs in ways}
    stacks = []
    for setup, (name, needs) in by_setup.items():
        optional = (optional_packages(manifest, needs, _adding_to_venv(name, folder)),)
        gates = ({"test": _inside(name, test)} for test in tests)
        stacks += [Stack(f"python ({name})", setup, each, optional=optional) for each in gates]
    return stacks


def _adding_to_venv(installer: str, folder: Folder) -> str:
    """The command that installs more, from the repository's root. uv's virtualenvs have no pip."""
    python = shlex.quote(f"./{folder.path}/.venv/bin/python" if folder.path else ".venv/bin/python")
    return f"uv pip install --python {python}" if installer == "uv" else f"{python} -m pip install"


def _inside(installer: str, test: str) -> str:
    """With the project's own programs on PATH, since tests often start them."""
    return f"poetry run {test}" if installer == "poetry" else steps(". .venv/bin/activate", test)


def _is_a_project(folder: Folder) -> bool:
    """A few scripts, or the settings of a linter, do not make a project in another language one in Python."""
    if not folder.matching(TEST_FILES):
        return False
    if Manifest(folder).is_a_package or folder.matching(r"manage\.py|pytest\.ini|(\w+/)?conftest\.py"):
        return True
    scripts = folder.matching(r".*\.py")
    if not folder.matching(MANIFESTS):
        if folder.path or folder.matching(rf"(?!docs?/|tests?/)[^/]+/({MANIFESTS})"):
            return False  # those are the projects
        scripts = [path for path in scripts if path.count("/") < 2]
    return len(scripts) > len(folder.matching(r".*\.(c|cc|cpp|go|rs|[jt]sx?|java|rb|php|cs)"))


def _uv(manifest: Manifest, needs: Needs) -> str:
    chosen = _options("--extra", needs.extras) + _options("--group", needs.groups)
    workspace = " --all-packages" if table(manifest.project, "tool", "uv", "workspace") else ""
    sync = f"uv sync --no-default-groups{workspace}{chosen}"
    return steps(tools.from_pypi("uv"), sync, _besides("uv pip install", manifest, needs))


def _poetry(manifest: Manifest, needs: Needs) -> str:
    others = [name for name in manifest.own_groups if name not in needs.groups]
    chosen = (
        _options("--with", needs.groups) + _options("--without", others) + _options("--extras", needs.extras)
    )
    install = f"POETRY_VIRTUALENVS_IN_PROJECT=true poetry install{chosen}"
    return steps(tools.from_pypi("poetry"), install, _besides(_PIP, manifest, needs))


def _pdm(manifest: Manifest, needs: Needs) -> str:
    chosen = _options("--group", [*needs.extras, *needs.groups]) or " --prod"
    install = f"python3 -m venv .venv && pdm install --frozen-lockfile{chosen}"
    return steps(tools.from_pypi("pdm"), install, _besides(_PIP, manifest, needs))


_MANAGERS: dict[str, Installer] = {"uv": _uv, "poetry": _poetry, "pdm": _pdm}


def _own_manager(manifest: Manifest) -> str | None:
    locked = (name for name in _MANAGERS if f"{name}.lock" in manifest.folder)
    return next(locked, "poetry" if manifest.poetry else None)


def _pip(manifest: Manifest, needs: Needs) -> str:
    wanted = _for_pip(manifest, needs)
    newer = f"{_PIP} 'pip>=25.1'" if "--group" in wanted else None  # the first with that option
    install = f"{_PIP} {shlex.join(wanted)}" if wanted else None
    return steps("python3 -m venv .venv", newer, install)


def _pip_through_uv(manifest: Manifest, needs: Needs, venv: str = "uv venv") -> str:
    """uv finds or fetches the Python that the project asks for. `--no-config` passes over .python-version."""
    wanted = _for_pip(manifest, needs)
    install = f"uv pip install {shlex.join(wanted)}" if wanted else None
    versions = python_version.parse(manifest.python)
    if versions.are_particular and "requires-python" not in table(
        manifest.project, "project"
    ):  # uv reads that
        venv += f" --python '{versions}'"
    return steps(tools.from_pypi("uv"), venv, install)


def _for_pip(manifest: Manifest, needs: Needs) -> list[str]:
    wanted = []
    if manifest.is_a_package:
        wanted += ["-e", f".[{','.join(needs.extras)}]" if needs.extras else "."]
    declares = "dependencies" in table(manifest.project, "project") or manifest.poetry
    if "requirements.txt" in manifest.folder and not (declares and manifest.is_a_package):
        needs = Needs(files=("requirements.txt",)) | needs
    for group in needs.groups:
        if group in manifest.standard_groups:
            wanted += ["--group", group]
        else:
            needs |= Needs(packages=tuple(filter(is_a_package_name, manifest.own_groups[group])))
    return wanted + _files_and_packages(needs)


def _besides(install: str, manifest: Manifest, needs: Needs) -> str | None:
    """What the lock file does not bring. A package that it has installed stays as it is."""
    brought = {package_name(each) for group in needs.groups for each in manifest.group(group)}
    packages = tuple(each for each in needs.packages if package_name(each) not in brought)
    wanted = _files_and_packages(Needs(files=needs.files, packages=packages))
    return f"{install} {shlex.join(wanted)}" if wanted else None


def _files_and_packages(needs: Needs) -> list[str]:
    return [*(word for file in needs.files for word in ("-r", file)), *needs.packages]


def _options(flag: str, values: Iterable[str]) -> str:
    return "".join(f" {flag} {shlex.quote(value)}" for value in dict.fromkeys(values))
