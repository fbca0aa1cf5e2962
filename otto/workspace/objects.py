"""Reading git's objects without a process for each question, through GitPython's persistent `cat-file`."""

import os
import threading
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from otto.workspace.command import gitpython, start
from otto.workspace.store import MirrorStore

FOLDER, FILE, PROGRAM, GITLINK = "040000", "100644", "100755", "160000"


class TreeEntry(NamedTuple):
    mode: str
    id: str


ABSENT = TreeEntry("000000", "0" * 40)


class ObjectHeader(NamedTuple):
    id: str
    kind: str
    size: int


class ObjectReader:
    """Reads the repository at `path`. Wherever a commit is read, a tree will do."""

    def __init__(self, path: Path, store: MirrorStore) -> None:
        self._path, self._store = path, store
        self._git = gitpython()(path)
        self._lock = threading.Lock()  # the lease is renewed from a thread of its own
        self._listings: dict[str, dict[str, TreeEntry]] = {}
        weakref.finalize(self, self._git.clear_cache)

    def close(self) -> None:
        with self._lock:
            self._git.clear_cache()

    def header(self, name: str) -> ObjectHeader:
        with self._asking(f"there is no {name}") as git:
            found, kind, size = git.get_object_header(name)
        return ObjectHeader(os.fsdecode(found), os.fsdecode(kind), size)

    def read(self, name: str) -> bytes:
        with self._asking(f"could not read {name}") as git:
            _, _, size, data = git.get_object_data(name)
            if len(data) != size:
                raise ValueError(name)
        return bytes(data)

    def tree(self, commit: str) -> str:
        return self.header(f"{commit}^{{tree}}").id

    def find(self, tree: str, path: str) -> TreeEntry:
        """The file or folder at `path`. The empty path is the tree itself."""
        entry = TreeEntry(FOLDER, tree)
        if path:
            for name in path.split("/"):
                entry = self.listing(entry).get(name, ABSENT)
        return entry

    def listing(self, folder: TreeEntry) -> Mapping[str, TreeEntry]:
        """What it holds, by name. Empty for anything but a folder."""
        from git.objects.fun import tree_entries_from_data  # not before git is known to be there

        if folder.mode != FOLDER:
            return {}
        if folder.id not in self._listings:
            rows = tree_entries_from_data(self.read(folder.id))
            self._listings[folder.id] = {name: TreeEntry(f"{mode:06o}", id.hex()) for id, mode, name in rows}
        return self._listings[folder.id]

    @contextmanager
    def _asking(self, complaint: str) -> Iterator[Any]:
        git = self._git
        with self._lock:
            # Left to GitPython, the two would start with the operator's settings.
            git.cat_file_header = git.cat_file_header or start("cat-file", "--batch-check", cwd=self._path)
            git.cat_file_all = git.cat_file_all or start("cat-file", "--batch", cwd=self._path)
            try:
                yield git
            except BaseException as error:  # after half an answer, every later one would be out of step
                said = b"".join(each.communicate()[1] for each in (git.cat_file_header, git.cat_file_all))
                git.clear_cache()
                if isinstance(error, ValueError | OSError):
                    raise self._store.failure("cat-file", said.decode(errors="replace") + complaint) from None
                raise
