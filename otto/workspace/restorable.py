"""The two folders that a job may write, and how each gets back what `setup` left in it."""

from collections.abc import Collection, Container
from pathlib import Path

from otto.files.inventory import BLOCK, ROOT, Inventory
from otto.files.paths import folders_of
from otto.files.snapshot import copy_paths, listing
from otto.files.stamps import stamp, walk
from otto.ports import Owner


class RestorableFolder:
    """It holds files that are git's to write, and those of one snapshot. Git's come first."""

    def __init__(self, inventory: Inventory, snapshot: Path | None = None) -> None:
        self.inventory = inventory
        self.snapshot = snapshot
        self._listed: tuple[Path | None, frozenset[str]] = (None, frozenset())

    @property
    def saved(self) -> frozenset[str]:
        """The paths that its snapshot has."""
        if self._listed[0] != self.snapshot:
            self._listed = (self.snapshot, listing(self.snapshot) if self.snapshot else frozenset())
        return self._listed[1]

    def has_saved_folder(self, path: str) -> bool:
        seen = stamp(f"{self.snapshot}/{path}") if path in self.saved else None
        return seen is not None and seen.is_folder

    def clear(self, snapshot: Path | None, tracked: Collection[str]) -> None:
        """Take out whatever a job touched, and the files of any other snapshot."""
        inventory = self.inventory
        stale = inventory.changed()
        if snapshot != self.snapshot:
            stale |= {*inventory.files, *inventory.folders}.difference(tracked, folders_of(tracked), [ROOT])
        inventory.discard(stale)
        self.snapshot = snapshot

    def fill(self, owner: Owner) -> None:
        """Put back what is missing of the snapshot, except where a tracked file is in the way."""
        if not self.snapshot:
            return
        inventory = self.inventory
        missing = inventory.lacks(self.saved)
        inventory.note(missing)  # where letter case does not count, a tracked link may have such a name
        missing = inventory.lacks(missing)
        possible = [path for path in missing if inventory.files.keys().isdisjoint(folders_of([path]))]
        copy_paths(self.snapshot, inventory.root, possible)
        inventory.adopt(possible, owner)

    def save(self, snapshot: Path, left_out: Container[str]) -> int:
        """Make a snapshot of all that is new here. Returns its size in bytes."""
        inventory = self.inventory

        def skip(path: str) -> bool:
            return path in left_out or path in inventory.files

        found = walk(inventory.root, skip=skip)
        kept = (path for path, seen in found.items() if seen.is_file or seen.is_link or seen.is_folder)
        new = inventory.lacks(kept)
        snapshot.mkdir()
        copy_paths(inventory.root, snapshot, sorted({*new, *folders_of(new)}))
        inventory.note(new)
        self.snapshot = snapshot
        return sum({found[path].inode: found[path].size + BLOCK for path in new}.values())
