"""The projects in a repository that have tests, each with the ways in which they might be run."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from otto.stacks import dotnet, go, jvm, native, node, php, python, ruby, rust
from otto.stacks.folder import Folder
from otto.stacks.recipes import MAKEFILES
from otto.stacks.stack import Stack, in_folder
from otto.stacks.workflows import CiJob, Workflows


@dataclass(frozen=True)
class Ecosystem:
    manifests: str  # the files that make a subfolder worth a look
    candidates: Callable[[Folder, list[CiJob]], list[Stack]]  # the likeliest first; none if it has no tests
    covers_subfolders: bool = True  # its tool also runs the tests of such projects further down


ECOSYSTEMS = (
    Ecosystem(r"go\.mod", go.candidates, covers_subfolders=False),
    Ecosystem(r"Cargo\.toml", rust.candidates),
    Ecosystem(python.MANIFESTS, python.candidates),
    Ecosystem(r"package\.json", node.candidates),
    Ecosystem(r"pom\.xml|(build|settings)\.gradle(\.kts)?", jvm.candidates),
    Ecosystem(r"Gemfile", ruby.candidates),
    Ecosystem(r"composer\.json", php.candidates),
    Ecosystem(r"[^/]+\.(slnx?|[cf]sproj)", dotnet.candidates),
)
NATIVE = Ecosystem(r"CMakeLists\.txt", native.candidates)
MAX_FOLDERS = 100
# Folders whose manifests are not those of the product.
_ASIDE = re.compile(
    r"""(?ix)(^|/)([._][^/]*|docs?|(web)?site|www|([^/]*[-_])?(examples?|samples?|demos?|templates?)
    |tests?([-_][^/]*)?|testdata|fixtures?|e2e|integration[^/]*|bench[^/]*|perf|fuzz[^/]*|playgrounds?
    |tools?|scripts?|hack|contrib|vendor(ed)?|third[-_]?party|3rdparty|extern(al)?|deps|node_modules)(/|$)"""
)


@dataclass(frozen=True)
class Project:
    folder: str
    candidates: tuple[Stack, ...]


def find(root: Folder) -> list[Project]:
    """Those at the root come first."""
    workflows = Workflows(root)
    found: list[tuple[Ecosystem, Project]] = []

    def look(ecosystem: Ecosystem, folder: Folder) -> None:
        taken = (project.folder for each, project in found if each is ecosystem)
        is_inside_one = any(not path or folder.path.startswith(f"{path}/") for path in taken)
        if is_inside_one and ecosystem.covers_subfolders:
            return
        if stacks := ecosystem.candidates(folder, workflows.jobs_in(folder.path)):
            placed = tuple(in_folder(stack, folder.path) for stack in stacks)
            found.append((ecosystem, Project(folder.path, placed)))

    for folder in [root, *map(root.below, _subfolders(root))]:
        for ecosystem in ECOSYSTEMS:
            if folder is root or folder.matching(ecosystem.manifests):
                look(ecosystem, folder)
    taken = [project.folder for _, project in found]
    # A Makefile that names those folders only passes the work on to them.
    if "" not in taken and not any(folder in root.text(*MAKEFILES) for folder in taken):
        look(NATIVE, root)
    if not found:
        for path in _subfolders(root):
            look(NATIVE, root.below(path))
    return sorted((project for _, project in found), key=lambda project: bool(project.folder))


def _subfolders(root: Folder) -> list[str]:
    """Those one or two levels down that hold a manifest, each before the ones inside it."""
    manifests = "|".join(ecosystem.manifests for ecosystem in (*ECOSYSTEMS, NATIVE))
    folders = {path.rpartition("/")[0] for path in root.matching(rf"([^/]+/){{1,2}}({manifests})")}
    return sorted(folder for folder in folders if not _ASIDE.search(folder))[:MAX_FOLDERS]
