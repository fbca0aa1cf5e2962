"""Submodules. Otto fetches those of a base itself, so that no job needs a token or a host for them."""

import tempfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from otto.workspace.addresses import resolve
from otto.workspace.agent_git import AgentGit
from otto.workspace.command import join, split
from otto.workspace.objects import ABSENT, GITLINK
from otto.workspace.repository import RunRepository

DEEPEST = 8  # submodules within submodules


@dataclass(frozen=True)
class DeclaredSubmodule:
    """A section of .gitmodules, with the commit that the tree has at its path."""

    name: str
    path: str
    url: str
    commit: str


def declared(repository: RunRepository, commit: str, origin: str) -> list[DeclaredSubmodule]:
    """Those that `git submodule update --init` would check out. `origin` is where `commit` comes from."""
    objects = repository.objects
    tree = objects.tree(commit)
    file = objects.find(tree, ".gitmodules")
    if file == ABSENT:
        return []
    sections: dict[str, dict[str, str]] = {}
    listed = repository.git("config", "-z", "--list", f"--blob={file.id}", fine=(0, 1, 128))
    for row in split(listed):
        key, _, value = row.partition("\n")
        name, _, setting = key.removeprefix("submodule.").rpartition(".")
        sections.setdefault(name, {})[setting] = value
    found = []
    for name, section in sections.items():
        path = section.get("path", "").rstrip("/")
        entry = objects.find(tree, path)
        if entry.mode == GITLINK and section.get("update") != "none":
            found.append(DeclaredSubmodule(name, path, resolve(section.get("url", ""), origin), entry.id))
    return found


def fetch_all(repository: RunRepository, commit: str, origin: str, depth: int = 0) -> dict[str, str]:
    """Fetch what the mirror lacks. Returns why each one that cannot be had stays empty, by its path."""
    missing = {}
    for module in declared(repository, commit, origin) if depth < DEEPEST else ():
        is_here = repository.has(module.commit)
        if not is_here and (reason := repository.store.fetch_submodule(module.url, module.commit)):
            missing[module.path] = reason
        else:
            nested = fetch_all(repository, module.commit, module.url, depth + 1)
            missing |= {f"{module.path}/{path}": reason for path, reason in nested.items()}
    return missing


def settings(modules: Collection[DeclaredSubmodule]) -> dict[str, str]:
    """What `git submodule init` would write into the repository that holds them."""
    return {f"submodule.{module.name}.url": module.url for module in modules if module.url}


class Submodule:
    """One commit at one path of a working copy. It has an index of its own, and its own attributes."""

    def __init__(self, repository: RunRepository, path: str, module: DeclaredSubmodule) -> None:
        self.path, self.commit = path, module.commit
        self._repository = repository
        self._index = Path(tempfile.mkdtemp(prefix="module-", dir=repository.path)) / "index"
        self.paths = {f"{path}/{file}" for file in repository.differences(repository.empty_tree, self.commit)}
        self.nested = declared(repository, self.commit, module.url)
        self._agent_git = AgentGit(repository, module.url, {})
        self._agent_git.configure(settings(self.nested))
        repository.git("read-tree", self.commit, env={"GIT_INDEX_FILE": str(self._index)})

    def write(self, root: Path, paths: Collection[str]) -> None:
        """Write these of its files in the working copy `root`."""
        folder = root / self.path
        env = {
            "GIT_DIR": str(self._repository.path),
            "GIT_WORK_TREE": str(folder),
            "GIT_INDEX_FILE": str(self._index),
        }
        names = join(path.removeprefix(f"{self.path}/") for path in paths)
        options = ("--force", "--index", "-z", "--stdin")
        self._repository.git("checkout-index", *options, stdin=names, cwd=folder, env=env)

    def install_git(self, root: Path) -> None:
        self._agent_git.install(root / self.path, self._index, {"HEAD": self.commit})


def available(
    repository: RunRepository,
    modules: Collection[DeclaredSubmodule],
    known: Mapping[str, Submodule],
    prefix: str = "",
    depth: int = 0,
) -> dict[str, Submodule]:
    """Those of them that the mirror has, each before the ones nested in it. The `known` serve again."""
    found = {}
    for module in modules if depth < DEEPEST else ():
        path = prefix + module.path
        if path in known and known[path].commit == module.commit:
            found[path] = known[path]
        elif repository.has(module.commit):
            found[path] = Submodule(repository, path, module)
        else:
            continue
        found |= available(repository, found[path].nested, known, f"{path}/", depth + 1)
    return found
