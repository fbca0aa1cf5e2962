"""A folder as Otto left it, so that one look at each file finds all that a job did there since."""

import os
import stat
import sys
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from otto.files.paths import folders_of
from otto.files.removal import remove
from otto.files.stamps import stamp

ROOT = ""
BLOCK = 4096  # about what the smallest file takes on a disk
_UNLISTED = 0  # in place of a folder's ctime, until it is seen to hold nothing unknown


@dataclass
class Inventory:
    """No program can set a ctime back. A folder's moves when a name in it comes or goes."""

    root: Path
    files: dict[str, tuple[int, int, int]] = field(default_factory=dict)  # ctime, inode, size; links too
    folders: dict[str, tuple[int, int, int]] = field(default_factory=dict)  # ctime, inode, mode

    @property
    def size(self) -> int:
        return sum(size + BLOCK for _, _, size in self.files.values())

    def lacks(self, paths: Iterable[str]) -> list[str]:
        """Those that are not on record, each folder before what it holds."""
        return sorted(set(paths).difference(self.files, self.folders))

    def changed(self) -> set[str]:
        """What was written, replaced, removed or added. Of a new folder, only its own path is named."""
        lost, new = self._look_at_folders()
        if ROOT in lost:
            return {*self.folders, *self.files}
        # Where a link took a folder's place, it would lead the look at those files somewhere else.
        within = {path for path in self.files if _parent(path) in lost} if lost else set()
        return lost | new | within | self._written(within)

    def discard(self, paths: Collection[str]) -> None:
        """Remove these, and all that is under them, from the disk and the record."""
        doomed = set(paths)
        if not self.folders.keys().isdisjoint(doomed):
            for known in (sorted(self.folders), self.files):
                for path in known:
                    if _parent(path) in doomed:
                        doomed.add(path)
        for path in doomed:
            is_topmost = path == ROOT or _parent(path) not in doomed
            if is_topmost and (path == ROOT or _parent(path) in self.folders):
                remove(self.root / path)
                if stamp(self.root / path):
                    raise OSError(f"{self.root / path} cannot be removed.")
        for path in doomed:
            self.files.pop(path, None)
            self.folders.pop(path, None)
        if ROOT not in self.folders:
            self.root.mkdir(0o700)
            self.note([ROOT])

    def note(self, paths: Collection[str]) -> None:
        """Put these on record as they are now, with the folders above them. Those that are gone leave it."""
        for path in sorted({*paths, *folders_of(paths)}):
            is_within_reach = path == ROOT or _parent(path) in self.folders
            seen = stamp(f"{self.root}/{path}") if is_within_reach else None
            self.files.pop(path, None)
            self.folders.pop(path, None)
            if seen and seen.is_folder:
                self.folders[path] = (_UNLISTED, seen.inode, seen.mode | stat.S_IRWXU)
            elif seen:
                self.files[path] = (seen.ctime_ns, seen.inode, seen.size)

    def adopt(self, paths: Collection[str], owner: tuple[int, int] | None) -> None:
        """Note what Otto has just written. It is made `owner`'s first, since that moves a ctime too."""
        self.note(paths)
        if owner:
            for path in {*paths, *folders_of(paths)}:
                if path in self.files or path in self.folders:
                    os.lchown(f"{self.root}/{path}", *owner)
            self.note(paths)

    def _look_at_folders(self) -> tuple[set[str], set[str]]:
        """Those that are gone or were replaced, and the new names in the others. Modes are put back."""
        lost: set[str] = set()
        new: set[str] = set()
        for path, (ctime, inode, mode) in sorted(self.folders.items()):
            folder = f"{self.root}/{path}".removesuffix("/")
            seen = None if _parent(path) in lost else stamp(folder)
            if not seen or not seen.is_folder or seen.inode != inode:
                lost.add(path)
            elif seen.ctime_ns != ctime:
                if seen.mode != mode:
                    Path(folder).chmod(mode)
                _remove_attributes(folder)
                prefix = f"{path}/" if path else ""
                unknown = self.lacks(prefix + name for name in os.listdir(folder))  # noqa: PTH208
                new.update(unknown)
                self.folders[path] = (_UNLISTED if unknown else seen.ctime_ns, inode, mode)
        return (lost if self.folders else {ROOT}), new

    def _written(self, passed_over: set[str]) -> set[str]:
        """This loop is most of what a large repository costs, so it makes no Stamp and no Path."""
        written = set()
        root = os.open(self.root, os.O_RDONLY | os.O_DIRECTORY)
        try:
            for path, (ctime, inode, _) in self.files.items():
                if path in passed_over:
                    continue
                try:
                    status = os.lstat(path, dir_fd=root)
                except OSError:
                    written.add(path)
                    continue
                if status.st_ctime_ns != ctime or status.st_ino != inode:
                    written.add(path)
        finally:
            os.close(root)
        return written


def _remove_attributes(folder: str) -> None:
    """A folder stays when its files go. So would a job's note on it, or an ACL for the files to come."""
    if sys.platform == "linux":
        with suppress(OSError):  # not every file system has attributes
            for name in os.listxattr(folder):
                if name.startswith(("user.", "system.posix_acl_")):
                    os.removexattr(folder, name)


def _parent(path: str) -> str:
    return path.rpartition("/")[0]
