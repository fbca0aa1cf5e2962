"""A working copy. The agent gets a `.git` to play with; Otto uses a repository and an index of its own.

Git never walks the copy: it is handed the paths that `survey` found. So it enters no nested repository.
Nor is git asked which files were written. It would name a file that nobody touched, if .gitattributes
wants other line endings than the commit has.
"""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from otto.files.paths import folders_of
from otto.files.removal import remove
from otto.files.stamps import Stamp, await_tick
from otto.model.jobs import Place
from otto.workspace import lfs
from otto.workspace.agent_git import AgentGit
from otto.workspace.command import join, split
from otto.workspace.objects import ABSENT, GITLINK, TreeEntry
from otto.workspace.repository import RunRepository
from otto.workspace.survey import fingerprint, survey


class Tracked:
    """The paths of one tree."""

    def __init__(self, tree: str, entries: dict[str, TreeEntry]) -> None:
        self.tree, self.entries = tree, entries
        self.folders = folders_of(entries)
        self.submodules = {path for path, entry in entries.items() if entry.mode == GITLINK}
        self.paths = self.folders | entries.keys()


class WorkingCopy:
    def __init__(self, repository: RunRepository, folder: Path, commit: str, branch: str) -> None:
        borrowed = (repository.path / "objects", repository.store.root / "objects")
        self.place = Place(folder / "work", folder / "home", borrowed)
        self.place.home.mkdir()
        self._repository = repository
        self._folder = folder
        self._root = self.place.path
        self._index = folder / "index"
        self._uses_lfs = lfs.is_used(repository, commit)
        self._agent_git = AgentGit(repository, folder / "blank", branch, borrowed, uses_lfs=self._uses_lfs)
        self._tracked = Tracked(repository.empty_tree, {})
        self._stamps: dict[str, Stamp] = {}  # as checked out
        self._left_by_setup: set[str] = set()
        self._changed_by_setup: dict[str, str | None] = {}  # the fingerprint, or None if it was deleted
        self.checkout(commit)

    def checkout(self, commit: str) -> None:
        head, kind, _ = self._repository.objects.header(f"{commit}^{{}}")
        if kind != "commit":
            head = self._repository.commit(commit, [], "Work so far")
        self._switch(self._repository.objects.tree(head))
        self._changed_by_setup = {}
        self._agent_git.install(self._root, head, self._index)

    def prepared(self) -> None:
        found = survey(self._root, self._tracked.paths)
        self._left_by_setup |= found.keys() - self._tracked.entries.keys()
        self._changed_by_setup = {path: self._content(path, found) for path in self._touched(found)}

    def tree(self) -> str:
        found = survey(self._root, self._tracked.paths)
        touched = [path for path in self._touched(found) if not self._is_as_setup_left_it(path, found)]
        submodules = self._tracked.submodules
        new = [path for path in self._new(found) if submodules.isdisjoint(folders_of([path]))]
        present = [path for path in (*touched, *new) if path in found and self._storable(path)]
        draft = self._folder / "draft"
        shutil.copy2(self._index, draft)
        if touched:
            # Git compares times in whole seconds. A new entry has no times, so its file is read.
            entries = {path: self._tracked.entries[path] if path in found else ABSENT for path in touched}
            rows = join(f"{entry.mode} {entry.id}\t{path}" for path, entry in entries.items())
            self._git("update-index", "-z", "--index-info", stdin=rows, index=draft)
        if present:
            self._git("update-index", "--add", "--replace", "-z", "--stdin", stdin=join(present), index=draft)
        return self._git("write-tree", index=draft).decode().strip()

    def remove(self) -> None:
        remove(self._folder)

    def _switch(self, tree: str) -> None:
        """Make the files those of `tree`. Each is looked at once, and only what differs is written."""
        old = self._tracked
        changed = {path: sides.new for path, sides in self._repository.differences(old.tree, tree).items()}
        entries = old.entries | changed
        new = Tracked(tree, {path: entry for path, entry in entries.items() if entry != ABSENT})
        found = survey(self._root, old.paths | new.paths)
        touched = self._touched(found)

        remove(self._root / ".git")
        nested = {f"{path}/.git" for path in old.submodules | new.submodules}
        # `found` holds no folders, so one of these is a file or a link where a folder belongs.
        in_the_way = found.keys() & (new.folders | new.submodules)
        for path in in_the_way | (found.keys() & {*touched, *nested}):
            remove(self._root / path)

        # Given both trees, git writes what differs between them, and looks at no other file.
        self._git("read-tree", "--reset", "-u", old.tree, tree, online=self._uses_lfs)
        self._tracked = new
        if missing := [path for path in (*touched, *new.submodules) if path not in changed]:
            options = ("--force", "--index", "-z", "--stdin")
            self._git("checkout-index", *options, stdin=join(missing), online=self._uses_lfs)

        stale = {*changed, *touched, *(found.keys() - new.entries.keys())}
        self._stamps = {path: stamp for path, stamp in found.items() if path not in stale}
        self._stamps |= survey(self._root, new.paths, only=folders_of(stale))
        self._discard(self._new(self._stamps))
        await_tick(self._folder / "tick")

    def _touched(self, found: dict[str, Stamp]) -> list[str]:
        """The tracked paths that were written or deleted since the checkout."""
        return [path for path in self._tracked.entries if found.get(path) != self._stamps.get(path)]

    def _new(self, found: dict[str, Stamp]) -> list[str]:
        """The untracked paths that count: neither ignored nor left by `setup`."""
        new = sorted(found.keys() - self._tracked.entries.keys() - self._left_by_setup)
        if not new:
            return []
        asked = join(f"./{path}" for path in new)  # the dot keeps a leading colon from being magic
        answer = self._git("check-ignore", "--no-index", "-z", "--stdin", stdin=asked, fine=(0, 1))
        ignored = set(split(answer))
        return [path for path in new if f"./{path}" not in ignored]

    def _is_as_setup_left_it(self, path: str, found: dict[str, Stamp]) -> bool:
        return path in self._changed_by_setup and self._changed_by_setup[path] == self._content(path, found)

    def _storable(self, path: str) -> bool:
        file = self._root / path
        return file.name != ".git" and (file.is_symlink() or os.access(file, os.R_OK))

    def _content(self, path: str, found: dict[str, Stamp]) -> str | None:
        return fingerprint(self._root / path) if path in found and self._storable(path) else None

    def _discard(self, paths: Collection[str]) -> None:
        for path in paths:
            remove(self._root / path)
            del self._stamps[path]
        for folder in sorted(folders_of(paths) - self._tracked.paths, reverse=True):
            with suppress(OSError):  # not empty
                (self._root / folder).rmdir()

    def _git(self, *args: str, index: Path | None = None, **options: Any) -> bytes:
        env = {
            "GIT_DIR": str(self._repository.path),
            "GIT_WORK_TREE": str(self._root),
            "GIT_INDEX_FILE": str(index or self._index),
        }
        settings = lfs.settings(self._repository.store.remote) if self._uses_lfs else {}
        return self._repository.git(*args, cwd=self._root, env=env, settings=settings, **options)
