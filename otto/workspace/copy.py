"""A working copy. The agent gets a `.git` to play with; Otto uses a repository and an index of its own.

Git never walks the copy: it is handed the paths that `survey` found. So it enters no nested repository.
"""

import json
import os
import shutil
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from otto.files.paths import folders_of
from otto.files.removal import remove
from otto.files.stamps import Stamp, await_tick
from otto.model.jobs import Place
from otto.workspace import lfs
from otto.workspace.command import join, split
from otto.workspace.objects import ABSENT, GITLINK, Entry
from otto.workspace.repository import ATTRIBUTES, Repository
from otto.workspace.store import lay_out
from otto.workspace.survey import LITTER, fingerprint, survey

FAR_FUTURE = 2**32 - 1  # the last second that git can count


class WorkingCopy:
    def __init__(self, repository: Repository, folder: Path, branch: str) -> None:
        borrowed = (repository.path / "objects", repository.store.root / "objects")
        self.place = Place(folder / "work", folder / "home", borrowed)
        self.place.home.mkdir()
        self._repository = repository
        self._folder = folder
        self._root = self.place.path
        self._index = folder / "index"
        self._branch = branch
        self._lfs = False
        self._lock = threading.Lock()
        self._tree = ABSENT  # the one that is checked out
        self._tracked: dict[str, Entry] = {}
        self._known: set[str] = set()  # the tracked paths and their folders
        self._submodules: set[str] = set()
        self._stamps: dict[str, Stamp] = {}  # as checked out
        self._left_by_setup: set[str] = set()
        self._changed_by_setup: dict[str, str | None] = {}

    def checkout(self, commit: str) -> None:
        with self._lock:
            head, kind, _ = self._repository.objects.header(f"{commit}^{{}}")
            if kind != "commit":
                head = self._repository.commit(commit, [], "Work so far")
            self._switch(head)
            self._changed_by_setup = {}
            self._write_git_dir(head)

    def prepared(self) -> None:
        with self._lock:
            found = survey(self._root, self._known)
            self._left_by_setup |= found.keys() - self._tracked.keys()
            self._changed_by_setup = {path: self._content(path, found) for path in self._touched(found)}

    def tree(self) -> str:
        with self._lock:
            found = survey(self._root, self._known)
            setups = self._changed_by_setup
            touched = [
                p for p in self._touched(found) if p not in setups or setups[p] != self._content(p, found)
            ]
            new = [path for path in self._new(found) if self._submodules.isdisjoint(folders_of([path]))]
            present = [path for path in (*touched, *new) if path in found and self._storable(path)]
            shutil.copy2(self._index, index := self._folder / "draft")
            if touched:  # entered anew, they lose git's cached stat data, which counts whole seconds only
                entries = {path: self._tracked[path] if path in found else ABSENT for path in touched}
                rows = join(f"{entry.mode} {entry.id}\t{path}" for path, entry in entries.items())
                self._git("update-index", "-z", "--index-info", stdin=rows, index=index)
            if present:
                self._git(
                    "update-index", "--add", "--replace", "-z", "--stdin", stdin=join(present), index=index
                )
            return self._git("write-tree", index=index).decode().strip()

    def remove(self) -> None:
        remove(self._folder)

    def _switch(self, head: str) -> None:
        """Make the files those of `head`. Each is looked at once, and only what differs is written."""
        tree = self._repository.objects.root(head)
        changed = self._repository.objects.difference(self._tree, tree)
        if self._tree == ABSENT and any(path.endswith(".gitattributes") for path in changed):
            self._lfs = lfs.is_used(self._repository, head)
        tracked = {path: entry for path, entry in (self._tracked | changed).items() if entry != ABSENT}
        folders = folders_of(tracked)
        submodules = {path for path, entry in tracked.items() if entry.mode == GITLINK}
        found = survey(self._root, self._known | folders | changed.keys())
        remove(self._root / ".git")
        if (
            tree == self._tree
            and found == self._stamps
            and all((self._root / s).is_dir() for s in submodules)
        ):
            return
        touched = self._touched(found)
        blocking = folders | submodules  # a link where a folder belongs
        nested = {f"{path}/.git" for path in self._submodules | submodules}
        for path in found.keys() & {*touched, *blocking, *nested}:
            remove(self._root / path)
        self._git("read-tree", "--reset", "-u", head, online=self._lfs)
        self._tree, self._tracked = tree, tracked
        self._known, self._submodules = folders | tracked.keys(), submodules
        stale = {*changed, *touched, *(found.keys() - tracked.keys())}
        self._stamps = {path: stamp for path, stamp in found.items() if path not in stale}
        self._stamps |= survey(self._root, self._known, only=folders_of(stale))
        self._discard(self._new(self._stamps))
        await_tick(self._folder / "tick")

    def _touched(self, found: dict[str, Stamp]) -> list[str]:
        return [path for path in self._tracked if found.get(path) != self._stamps.get(path)]

    def _new(self, found: dict[str, Stamp]) -> list[str]:
        """The untracked paths that count: neither ignored nor left by `setup`."""
        new = sorted(found.keys() - self._tracked.keys() - self._left_by_setup)
        if not new:
            return []
        asked = join(f"./{path}" for path in new)  # the dot keeps a leading colon from being magic
        ignored = set(
            split(self._git("check-ignore", "--no-index", "-z", "--stdin", stdin=asked, fine=(0, 1)))
        )
        return [path for path in new if f"./{path}" not in ignored]

    def _storable(self, path: str) -> bool:
        file = self._root / path
        return file.name != ".git" and (file.is_symlink() or os.access(file, os.R_OK))

    def _content(self, path: str, found: dict[str, Stamp]) -> str | None:
        return fingerprint(self._root / path) if path in found and self._storable(path) else None

    def _discard(self, paths: Iterable[str]) -> None:
        for path in paths:
            remove(self._root / path)
            del self._stamps[path]
            with suppress(OSError):  # not empty
                for folder in sorted(folders_of([path]) - self._known, reverse=True):
                    (self._root / folder).rmdir()

    def _write_git_dir(self, head: str) -> None:
        name, email = (json.dumps(text, ensure_ascii=False) for text in self._repository.author)
        config = f"[core]\nrepositoryformatversion = 0\n[user]\nname = {name}\nemail = {email}\n"
        files = {
            **ATTRIBUTES,
            "HEAD": f"ref: refs/heads/{self._branch}\n",
            f"refs/heads/{self._branch}": f"{head}\n",
            "config": config + lfs.FOR_THE_AGENT * self._lfs,
            "info/exclude": "".join(f"{name}\n" for name in LITTER),
            "objects/info/alternates": "".join(f"{objects}\n" for objects in self.place.reads),
            "packed-refs": self._repository.store.tags or "",
        }
        if shallow_ends := self._repository.store.shallow_ends:
            files["shallow"] = shallow_ends
        lay_out(self._root / ".git", files)
        (self._root / ".git/hooks").mkdir()
        shutil.copyfile(self._index, self._root / ".git/index")
        # Git rereads each file that is no older than its index. The stamps make that needless.
        os.utime(self._index, (FAR_FUTURE, FAR_FUTURE))

    def _git(self, *args: str, index: Path | None = None, **options: Any) -> bytes:
        env = {
            "GIT_DIR": str(self._repository.path),
            "GIT_WORK_TREE": str(self._root),
            "GIT_INDEX_FILE": str(index or self._index),
        }
        settings = lfs.settings(self._repository.store.remote) if self._lfs else {}
        return self._repository.git(*args, cwd=self._root, env=env, settings=settings, **options)
