"""A working copy. The agent gets a `.git` to play with; Otto uses a repository and an index of its own.

Git never walks the copy: it is handed the paths that Otto found. So it enters no nested repository.
Nor is git asked which files were written. It would name a file that nobody touched, if .gitattributes
wants other line endings than the commit has.
"""

import os
import shutil
import time
import uuid
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from otto.files import reads
from otto.files.inventory import Inventory
from otto.files.paths import folders_of
from otto.files.removal import remove
from otto.files.stamps import await_tick
from otto.model.errors import UsageError
from otto.model.jobs import Place
from otto.ports import Owner
from otto.workspace import left_out, lfs, submodules
from otto.workspace.agent_git import ORIGIN, AgentGit
from otto.workspace.command import REF, join, split
from otto.workspace.left_copy import LeftCopy
from otto.workspace.objects import ABSENT, GITLINK, TreeEntry
from otto.workspace.repository import RunRepository
from otto.workspace.restorable import RestorableFolder
from otto.workspace.submodules import Submodule
from otto.workspace.survey import survey


class WorkingCopy:
    """`folder` may hold what an earlier run left there. Then only what differs is written."""

    def __init__(self, repository: RunRepository, folder: Path, owner: Owner = None) -> None:
        self.place = Place(folder / "work", folder / "home", repository.borrowed)
        self.left_out: dict[str, str] = {}
        self._repository = repository
        self._folder, self._owner = folder, owner
        self._root = self.place.path
        self._index = folder / "index"
        self._uses_lfs = False
        self._agent_git = AgentGit(repository, repository.store.origin, repository.store.tags or {})
        self._submodules: dict[str, Submodule] = {}
        self._commit = ""
        self._is_in_order = False  # the fields below say what Otto wrote; not so after half a checkout
        self._tree = repository.empty_tree
        self._tracked: dict[str, TreeEntry] = {}
        self._filled: dict[str, str] = {}  # the commit of each submodule whose files are here
        self._work = RestorableFolder(Inventory(self._root))
        self._home = RestorableFolder(Inventory(self.place.home))
        left = LeftCopy.take(folder)
        if left and repository.has(left.commit):
            self._resume(left)

    def use_base(self, base: str) -> dict[str, str]:
        repository = self._repository
        self._uses_lfs = lfs.is_used(repository, base)
        if self._uses_lfs:
            self._agent_git.configure(lfs.FOR_THE_AGENT)
        origin = repository.store.origin
        self._agent_git.configure(submodules.settings(submodules.declared(repository, base, origin)))
        return submodules.fetch_all(repository, base, origin)

    def checkout(
        self, commit: str, *, snapshot: Path | None = None, branch: str = "work", staged_on: str = ""
    ) -> None:
        if not REF.fullmatch(f"refs/heads/{branch}"):
            raise UsageError(f"{branch!r} cannot be the name of a branch.")
        head, kind, _ = self._repository.objects.header(f"{commit}^{{}}")
        if kind != "commit":
            head = self._repository.commit(commit, [], "Work so far")
        if not self._is_in_order:
            self._start_afresh()
        try:
            self._restore(head, snapshot)
        except OSError:  # a job can leave behind what only a new folder gets rid of
            self._start_afresh()
            self._restore(head, snapshot)
        self._install_git(staged_on or head, branch)
        await_tick(self._folder / "tick")

    def watch_reads(self) -> None:
        self._work.inventory.note(reads.mark_unread(self._root, self._tracked_files()))
        # `git status` reads every file that was written in the same second as its index.
        later = time.time() + 1
        os.utime(self._root / ".git/index", (later, later))
        await_tick(self._folder / "tick")

    def files_read(self) -> frozenset[str]:
        read = frozenset(path for path in self._tracked_files() if reads.was_read(self._root, path))
        return read - self.files_written()

    def files_written(self) -> frozenset[str]:
        return frozenset(self._work.inventory.changed().intersection(self._tracked_files()))

    def save(self, snapshot: Path) -> int:
        # Bytecode is trusted by size and second, which two versions of a file can share.
        bytecode = {f"{folder}/__pycache__".removeprefix("/") for folder in self._work.inventory.folders}
        self._is_in_order = False
        skipped = {".git", *(f"{path}/.git" for path in self._filled), *bytecode}
        size = self._work.save(snapshot / "work", skipped) + self._home.save(snapshot / "home", ())
        await_tick(self._folder / "tick")
        self._is_in_order = True
        return size

    def tree(self) -> str:
        changed, tracked = self._work.inventory.changed(), self._tracked
        untouched = self._work.inventory.folders.keys() - changed - folders_of(changed)
        found = survey(self._root, tracked.keys() | folders_of(tracked), untouched)
        modules = {path for path, entry in tracked.items() if entry.mode == GITLINK}
        touched = [path for path in changed & tracked.keys() if path not in modules or path in found]
        new = [path for path in self._new(found) if modules.isdisjoint(folders_of([path]))]
        present = [path for path in (*touched, *new) if path in found and self._storable(path)]
        written = {path for path in found if path in changed or path not in self._work.inventory.files}
        self.left_out = left_out.explained(
            written.difference(present),
            tracked=tracked,
            modules=modules,
            saved=self._work.saved,
            not_ignored=new,
        )
        draft = self._folder / "draft"
        shutil.copy2(self._index, draft)
        if touched:
            # Git compares times in whole seconds. A new entry has no times, so its file is read.
            self._put_in_index({path: tracked[path] if path in found else ABSENT for path in touched}, draft)
        if present:
            self._git("update-index", "--add", "--replace", "-z", "--stdin", stdin=join(present), index=draft)
        return self._git("write-tree", index=draft).decode().strip()

    def leave(self) -> int:
        self._agent_git.remove()
        if self._is_in_order:
            LeftCopy(self._commit, self._filled, self._work, self._home).put(self._folder)
        return self._work.inventory.size + self._home.inventory.size

    def remove(self) -> None:
        self._agent_git.remove()
        remove(self._folder)

    def _tracked_files(self) -> list[str]:
        return [path for path in self._tracked if path in self._work.inventory.files]

    def _resume(self, left: LeftCopy) -> None:
        self._commit, self._tree = left.commit, self._repository.objects.tree(left.commit)
        files = self._repository.differences(self._repository.empty_tree, self._tree)
        self._tracked = {path: sides.new for path, sides in files.items()}
        self._filled = left.submodules
        self._work, self._home = left.work, left.home
        self._is_in_order = True

    def _start_afresh(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        for path in list(self._folder.iterdir()):
            # Renamed first, so that what cannot be removed, or is still being written, is not in the way.
            remove(path.rename(self._folder / f"old-{uuid.uuid4().hex}"))
        self._repository.git("read-tree", "--empty", env={"GIT_INDEX_FILE": str(self._index)})
        self._tree, self._tracked, self._filled = self._repository.empty_tree, {}, {}
        self._work = RestorableFolder(Inventory(self._root))
        self._home = RestorableFolder(Inventory(self.place.home))

    def _restore(self, commit: str, snapshot: Path | None) -> None:
        """Each file is looked at once, and only what differs is written."""
        self._is_in_order = False
        repository = self._repository
        declared = submodules.declared(repository, commit, repository.store.origin)
        self._submodules = submodules.available(repository, declared, self._submodules)
        in_submodules = [path for module in self._submodules.values() for path in module.paths]
        self._work.clear(snapshot and snapshot / "work", [*self._tracked, *in_submodules])
        self._home.clear(snapshot and snapshot / "home", ())
        self._drop_other_submodules()
        self._switch(repository.objects.tree(commit))
        self._write_missing()
        self._work.fill(self._owner)
        self._home.fill(self._owner)
        self._commit, self._is_in_order = commit, True

    def _drop_other_submodules(self) -> None:
        wanted = {path: module.commit for path, module in self._submodules.items()}
        self._work.inventory.discard({path for path, _ in wanted.items() ^ self._filled.items()})
        self._filled = wanted

    def _switch(self, tree: str) -> None:
        """Take out the files that differ in `tree`, and make it the index. `read-tree` would take longer."""
        if tree == self._tree:
            return
        inventory = self._work.inventory
        changed = {path: sides.new for path, sides in self._repository.differences(self._tree, tree).items()}
        stale = changed.keys() | (inventory.files.keys() & folders_of(changed))
        if any(path.rpartition("/")[2] == ".gitattributes" for path in changed):
            stale |= self._tracked.keys()  # it decides how the other files are written
        objects = self._repository.objects
        emptied = [path for path in folders_of(changed) if objects.find(tree, path) == ABSENT]
        inventory.discard(stale.union(path for path in emptied if not self._work.has_saved_folder(path)))
        self._put_in_index(changed, self._index)
        self._tree = tree
        for path, entry in changed.items():
            if entry == ABSENT:
                del self._tracked[path]
            else:
                self._tracked[path] = entry

    def _put_in_index(self, entries: Mapping[str, TreeEntry], index: Path) -> None:
        rows = join(f"{entry.mode} {entry.id}\t{path}" for path, entry in entries.items())
        self._git("update-index", "-z", "--index-info", stdin=rows, index=index)

    def _write_missing(self) -> None:
        inventory = self._work.inventory
        if missing := inventory.lacks(self._tracked):
            options = ("--force", "--index", "-z", "--stdin")
            self._git("checkout-index", *options, stdin=join(missing), online=self._uses_lfs)
            inventory.adopt(missing, self._owner)
        for path, module in list(self._submodules.items()):
            inventory.note([path])
            if path not in inventory.folders:  # where letter case does not count, a link can take its place
                del self._submodules[path]
            elif missing := inventory.lacks(module.paths):
                module.write(self._root, missing)
                inventory.adopt(missing, self._owner)

    def _install_git(self, head: str, branch: str) -> None:
        on_origin = {f"{ORIGIN}/{name}": tip for name, tip in self._repository.store.branches.items()}
        if on_origin:
            self._agent_git.point(f"{ORIGIN}/HEAD", next(iter(on_origin)))
        self._agent_git.point("HEAD", f"refs/heads/{branch}")
        self._agent_git.install(self._root, self._index, {**on_origin, f"refs/heads/{branch}": head})
        for module in self._submodules.values():
            module.install_git(self._root)

    def _new(self, found: Collection[str]) -> list[str]:
        """The untracked paths that count: neither ignored nor left by `setup`."""
        new = sorted(set(found).difference(self._tracked, self._work.saved))
        if not new:
            return []
        asked = join(f"./{path}" for path in new)  # the dot keeps a leading colon from being magic
        answer = self._git("check-ignore", "--no-index", "-z", "--stdin", stdin=asked, fine=(0, 1))
        ignored = set(split(answer))
        return [path for path in new if f"./{path}" not in ignored]

    def _storable(self, path: str) -> bool:
        file = self._root / path
        return file.name != ".git" and (file.is_symlink() or os.access(file, os.R_OK))

    def _git(self, *args: str, index: Path | None = None, **options: Any) -> bytes:
        env = {
            "GIT_DIR": str(self._repository.path),
            "GIT_WORK_TREE": str(self._root),
            "GIT_INDEX_FILE": str(index or self._index),
        }
        settings = lfs.settings(self._repository.store.remote) if self._uses_lfs else {}
        return self._repository.git(*args, cwd=self._root, env=env, settings=settings, **options)
