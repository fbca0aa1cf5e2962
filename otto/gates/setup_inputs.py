"""What the result of `setup` depends on, and so when it can serve again."""

import platform
import re
import shutil
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from otto.files.snapshot import listing
from otto.gates.kept_setups import SetupRecord
from otto.model.evidence import Change
from otto.ports import Workspace
from otto.rules import markers
from otto.rules.paths import Layout, is_compiled, is_program

SUBMODULE = "160000"
_TOOLCHAINS = ("python3", "node", "go", "cargo", "java", "ruby", "php", "dotnet", "cc")
_BUILDS = re.compile(r"\b(?:run|yarn|pnpm|make) +(?:build|compile)\b|\btsc\b|\bcmake +--(?:build|install)\b")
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


def is_input(layout: Layout, change: Change, made: SetupRecord | None) -> bool:
    """Whether setup would make something else after that change. `made` tells more, where it has run."""
    if layout.feeds_setup(change.path) or change.mode == SUBMODULE:
        return True
    if not made:
        return False
    role = layout.role(change.path)
    may_be_a_schema = role == "code" and not is_program(change.path)
    # A build reads more than the code: it compiles the tests too, and goes by tsconfig.json and its like.
    may_be_built = role not in ("doc", "workflow")
    return (made.holds_code and may_be_built) or (made.generates and (may_be_a_schema or role == "tooling"))


def generates(snapshot: Path) -> bool:
    """Whether setup wrote a program among the project's own files. One that states the version is none."""
    return any(map(is_program, _among_the_projects_files(snapshot)))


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
