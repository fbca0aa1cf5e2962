"""What the result of `setup` depends on, and so when it can serve again."""

import platform
import posixpath
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from otto.files.snapshot import listing
from otto.gates.kept_setups import SetupRecord
from otto.model.evidence import Change
from otto.model.policy import Policy
from otto.ports import Workspace
from otto.rules import markers
from otto.rules.paths import Layout, is_compiled

SUBMODULE = "160000"
_TOOLCHAINS = ("python3", "node", "go", "cargo", "java", "ruby", "php", "dotnet", "cc")
_BUILDS = re.compile(r"\b(?:run|yarn|pnpm|make) +(?:build|compile)\b|\btsc\b|\bcmake +--(?:build|install)\b")
# Each notices a changed source by itself.
_COMPILERS = {
    r"\bgo +(?:test|build|vet)\b|\bgotestsum\b": (".go",),
    r"\bcargo\b": (".rs",),
    r"\b(?:mvn|gradle)w?\b": (".java", ".kt", ".groovy", ".scala"),
    r"\bdotnet\b(?!.*--no-build)": (".cs", ".fs"),
}
_KEEPS_WHAT_IT_COMPILES = re.compile(
    r"\b(?:go|cargo|dotnet) +(?:run|generate|publish)\b|\bgo +install +\.|\bcargo +install\b[^;&|]*--path"
    r"|\bgo +(?:build|test)\b[^;&|]* -o\b"
)
# Other people's code, and the output of Cargo, which notices a changed source by itself.
_FOREIGN = re.compile(r"(?:^|/)(?:\.[^/]+|node_modules|site-packages|bin|vendor|target)/")
_IS_NO_OUTPUT = re.compile(r"(?:^|/)(?:\.|[^/.]*version)[^/]*$", re.IGNORECASE)
_LINKED = re.compile(r"\.(?:[cm]?js|wasm|node|so|bundle|dylib|a|jar)$")
_INSTALLED = re.compile(
    r".*(?:^|/)(?:site-packages/(?P<module>.+)|node_modules/(?:@[^/]+/)?[^/]+/(?P<file>.+))"
)
# Downloads, and the environments of hooks. They may hold a release of the project, which no test runs.
_NOT_FOR_TESTS = re.compile(
    r"(?:^|/)(?:\.?pre-commit|\.cache/(?!pypoetry/virtualenvs/)[^/]+|\.cargo/registry|pkg/mod)/"
)


def key(setup: str, env: Mapping[str, str], *facts: object) -> str:
    """Of the command, its variables, the machine's toolchains and whatever else it was given."""
    programs = {}
    for name in sorted({*_TOOLCHAINS, *re.findall(r"(?:^|[;&|(])\s*([\w.+-]+)", setup)}):
        if found := shutil.which(name):
            programs[name] = (str(Path(found).resolve()), Path(found).stat().st_size)
    return markers.digest(setup, sorted(env.items()), platform.system(), platform.machine(), programs, *facts)


def is_input(layout: Layout, change: Change, made: SetupRecord | None, harmless: tuple[str, ...]) -> bool:
    """Whether setup would make something else after that change. `made` tells more, where it has run.

    A file with a `harmless` suffix is no input merely because setup read it.
    """
    path = change.path
    if layout.feeds_setup(path) or change.mode == SUBMODULE:
        return True
    if not made:
        return False
    # A build reads more than the code: it compiles the tests too, and goes by tsconfig.json and its like.
    may_be_built = layout.role(path) not in ("doc", "workflow")
    if made.holds_code and may_be_built:
        return True
    if path.endswith(harmless):
        return False
    if made.read is None:
        return may_be_built
    return path in made.read or not made.read_in_full.isdisjoint(_patterns(path))


def recompiled_by_the_tests(policy: Policy) -> tuple[str, ...]:
    """The suffixes of sources that setup reads only to fill the cache of a compiler which the tests start."""
    setup, test = policy.setup or "", policy.gates.get("test", "")
    if _KEEPS_WHAT_IT_COMPILES.search(setup):
        return ()
    return tuple(
        suffix
        for compiler, suffixes in _COMPILERS.items()
        if re.search(compiler, setup) and re.search(compiler, test)
        for suffix in suffixes
    )


def read_in_full(read: Collection[str], tracked: Iterable[str]) -> frozenset[str]:
    """The patterns of which setup read every file. It would read a new file that fits one, too."""
    unread = {pattern for path in tracked if path not in read for pattern in _patterns(path)}
    return frozenset(pattern for path in read for pattern in _patterns(path)) - unread


def _patterns(path: str) -> tuple[str, str]:
    """For db/2024/up.sql, they are db/2024/*.sql and db/*/up.sql."""
    folder, _, name = path.rpartition("/")
    beside = f"{folder}/*{posixpath.splitext(name)[1]}"
    return beside, f"{posixpath.dirname(folder)}/*/{name}" if folder else beside


def only_installed(snapshot: Path) -> bool:
    """Whether all that setup left is packages and their metadata."""
    written = (path for path in _among_the_projects_files(snapshot) if ".egg-info/" not in path)
    return not any(_is_plain_file(snapshot / "work" / path) for path in written)


def holds_code(workspace: Workspace, layout: Layout, setup: str, commit: str, snapshot: Path) -> bool:
    """Whether setup left something built from a source file, or a copy of one as `pip install .` does."""
    if _BUILDS.search(setup) or _has_linked_output(snapshot):
        return True
    sources: dict[str, list[str]] = {}
    for path in filter(is_compiled, workspace.paths(commit)):
        sources.setdefault(_stem(path), []).append(path)
    for made, file in _files_named(snapshot, sources):
        is_built = made.startswith("work/") and not _FOREIGN.search(made)
        for source in sources[_stem(made)]:
            if (is_built or may_be_a_copy(made, source)) and layout.role(source) in ("code", "test"):
                content = workspace.read(commit, source) or b""
                if content.strip() and (is_built or content == file.read_bytes()):
                    return True
    return False


def may_be_a_copy(made: str, source: str) -> bool:
    """Whether it lies where that source would be installed. What another package vendors lies deeper."""
    if _NOT_FOR_TESTS.search(made):
        return False
    installed = _INSTALLED.fullmatch(made)
    if installed and installed["module"]:
        return f"/{source}".endswith(f"/{installed['module']}")
    if installed:  # a package in a subfolder. The root's own files there are a release that a tool depends on
        return source.endswith(f"/{installed['file']}")
    tail = source.removeprefix("src/").removeprefix("lib/").split("/")[-2:]
    return made.split("/")[-len(tail) :] == tail


def _among_the_projects_files(snapshot: Path) -> list[str]:
    """What setup wrote there, but for virtualenvs, dotfiles and files that state the version."""
    paths = listing(snapshot / "work")
    venvs = tuple(path.removesuffix("pyvenv.cfg") for path in paths if path.endswith("/pyvenv.cfg"))
    return [
        path
        for path in paths
        if not (_FOREIGN.search(path) or path.startswith(venvs) or _IS_NO_OUTPUT.search(path))
    ]


def _has_linked_output(snapshot: Path) -> bool:
    """A bundle or a native module is made of many sources, and need not have the name of any."""
    if any(_LINKED.search(path) for path in _among_the_projects_files(snapshot)):
        return True
    for path in listing(snapshot):
        # pip and uv note where a package came from. It may be the project, with its compiled parts.
        if path.endswith(".dist-info/direct_url.json") and not _NOT_FOR_TESTS.search(path):
            is_from_a_folder = b'"dir_info"' in _content(snapshot / path)
            if is_from_a_folder and b".so," in _content((snapshot / path).with_name("RECORD")):
                return True
    return False


def _content(file: Path) -> bytes:
    return file.read_bytes() if _is_plain_file(file) else b""


def _is_plain_file(file: Path) -> bool:
    return not file.is_symlink() and file.is_file()


def _files_named(snapshot: Path, stems: Collection[str]) -> Iterator[tuple[str, Path]]:
    for path in listing(snapshot):
        if _stem(path) in stems and _is_plain_file(snapshot / path):
            yield path, snapshot / path


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0] or path
