"""Git's objects without a process per question: read through GitPython's `cat-file`, written in place."""

import os
import re
import threading
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from gitdb import IStream, LooseObjectDB  # type: ignore[import-untyped]

from otto.files.paths import folders_of
from otto.model.errors import Outage
from otto.workspace.command import gitpython, start
from otto.workspace.store import Store

FOLDER, FILE, PROGRAM, GITLINK = "40000", "100644", "100755", "160000"
OLD_MODES = {"040000": FOLDER, "100664": FILE}
TREE_ROW = re.compile(rb"(\d+) ([^\0]+)\0(.{20})", re.DOTALL)


class Entry(NamedTuple):
    mode: str
    id: str


ABSENT = Entry("0", "0" * 40)


class Objects:
    """Those of the repository at `path`. Wherever a commit is read, a tree will do."""

    def __init__(self, path: Path, store: Store) -> None:
        self._path, self._store = path, store
        self._git = gitpython()(path)
        self._lock = threading.Lock()
        self._listings: dict[str, dict[str, Entry]] = {}
        weakref.finalize(self, self._git.clear_cache)

    def close(self) -> None:
        with self._lock:
            self._git.clear_cache()

    def header(self, name: str) -> tuple[str, str, int]:
        """An object's id, kind and size."""
        with self._asking(f"there is no {name}") as git:
            found, kind, size = git.get_object_header(name)
        return os.fsdecode(found), os.fsdecode(kind), size

    def read(self, name: str) -> bytes:
        with self._asking(f"could not read {name}") as git:
            _, _, size, data = git.get_object_data(name)
            if len(data) != size:
                raise ValueError(name)
        return bytes(data)

    def write(self, kind: str, data: bytes) -> str:
        try:
            stored = LooseObjectDB(str(self._path / "objects")).store(IStream(kind, len(data), BytesIO(data)))
        except OSError as error:
            raise Outage(f"Otto cannot write to {self._path}: {error}.") from error
        return os.fsdecode(stored.hexsha)

    def root(self, commit: str) -> Entry:
        return Entry(FOLDER, self.header(f"{commit}^{{tree}}")[0])

    def find(self, root: Entry, path: str) -> Entry:
        for name in path.split("/"):
            root = self._listing(root).get(name, ABSENT)
        return root

    def difference(self, old: Entry, new: Entry, at: str = "") -> dict[str, Entry]:
        """The files that differ, as `new` has them. Folders that are the same are not opened."""
        files, pending = {}, [(at, old, new)]
        while pending:
            path, old, new = pending.pop()
            if FOLDER in (old.mode, new.mode):
                before, after = self._listing(old), self._listing(new)
                pending += [
                    (f"{path}/{name}" if path else name, was, now)
                    for name in before | after
                    if (was := before.get(name, ABSENT)) != (now := after.get(name, ABSENT))
                ]
                old, new = (ABSENT if entry.mode == FOLDER else entry for entry in (old, new))
            if old != new:
                files[path] = new
        return files

    def amend(self, root: Entry, entries: Mapping[str, Entry]) -> str:
        """The tree with these files or folders put in or taken out. Only those above them are written."""
        above = {folder: self.find(root, folder) for folder in folders_of(entries)} | {"": root}
        listings = {folder: dict(self._listing(entry)) for folder, entry in above.items()}
        for path in sorted({*entries, *above} - {""}, key=len, reverse=True):
            parent, _, name = path.rpartition("/")
            if path in entries:
                entry = entries[path]
            elif listings[path]:
                entry = Entry(FOLDER, self._write_tree(listings[path]))
            else:  # git keeps no empty folder
                entry = ABSENT if above[path].mode == FOLDER else above[path]
            listings[parent][name] = entry
            if entry == ABSENT:
                del listings[parent][name]
        return self._write_tree(listings[""])

    def _listing(self, folder: Entry) -> dict[str, Entry]:
        if folder.mode != FOLDER:
            return {}
        if folder.id not in self._listings:
            self._listings[folder.id] = {
                os.fsdecode(name): Entry(OLD_MODES.get(mode.decode(), mode.decode()), binary.hex())
                for mode, name, binary in TREE_ROW.findall(self.read(folder.id))
            }
        return self._listings[folder.id]

    def _write_tree(self, listing: Mapping[str, Entry]) -> str:
        # Git sorts a folder as if its name ended in a slash.
        rows = sorted(listing.items(), key=lambda row: os.fsencode(row[0] + "/" * (row[1].mode == FOLDER)))
        data = (os.fsencode(f"{entry.mode} {name}\0") + bytes.fromhex(entry.id) for name, entry in rows)
        return self.write("tree", b"".join(data))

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
