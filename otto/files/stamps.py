"""Telling which files were written, with one look at each and without reading any."""

import os
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Stamp(NamedTuple):
    """Differs after any write, because no program can set a file's ctime back."""

    mode: int
    inode: int
    size: int
    ctime_ns: int

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)


def stamp(path: Path | str) -> Stamp | None:
    """None if nothing is there, or if it is out of reach: another user's, or a path that is too long."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return Stamp(status.st_mode, status.st_ino, status.st_size, status.st_ctime_ns)


def walk(
    root: Path,
    *,
    skip: Callable[[str], bool] = lambda path: False,
    enter: Callable[[str], bool] = lambda path: True,
) -> dict[str, Stamp]:
    """Everything under `root` by its relative path, each folder before what it holds.

    What `skip` names is left out, with all that is under it. A folder that `enter` refuses is listed and
    not opened. A folder that was locked against its owner is unlocked.
    """
    found: dict[str, Stamp] = {}
    prefixes = [""]
    while prefixes:
        prefix = prefixes.pop()
        for name in _names(root / prefix):
            path = prefix + name
            if skip(path) or not (seen := stamp(f"{root}/{path}")):
                continue
            found[path] = seen
            if seen.is_folder and enter(path):
                prefixes.append(f"{path}/")
    return found


def await_tick(probe: Path) -> None:
    """Wait for the file system's coarse clock to move, so that the next write gets a new Stamp."""
    probe.touch()
    start = probe.stat().st_ctime_ns
    while probe.stat().st_ctime_ns == start:
        time.sleep(0.001)
        probe.touch()


def _names(folder: Path) -> list[str]:
    seen = stamp(folder)
    if not seen or not seen.is_folder:
        return []
    if seen.mode & stat.S_IRWXU != stat.S_IRWXU:
        with suppress(OSError):
            folder.chmod(seen.mode | stat.S_IRWXU)
    with suppress(OSError):
        return os.listdir(folder)  # noqa: PTH208 - a Path for each of 50,000 names is slow
    return []
