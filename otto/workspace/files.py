"""Looking at a directory that an agent had its hands on, without git and without following links."""

import hashlib
import os
import re
import stat
import time
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from otto.workspace.scratch import remove

LITTER = (
    *("__pycache__", "*.pyc", ".pytest_cache", ".mypy_cache", ".ruff_cache", "*.egg-info"),
    *(".venv", "node_modules", ".DS_Store"),
)
IN_LITTER = re.compile(r"(\A|/)({})(/|\Z)".format("|".join(map(re.escape, LITTER)).replace(r"\*", "[^/]*")))

Stamp = tuple[int, ...]  # differs after any write: no program can set a file's ctime back


def survey(root: Path, wanted: Container[str], only: Container[str] | None = None) -> dict[str, Stamp]:
    """The files and links under `root`, litter aside unless `wanted`. A nested `.git` counts as one file.

    Given `only`, it enters no other folders. Git is safe here afterwards: pipes and sockets, on which
    it would hang, are gone, and what was locked is open again.
    """
    if root.is_symlink() or not root.is_dir():
        remove(root)
        root.mkdir()
    found: dict[str, Stamp] = {}
    folders = [""]
    while folders:
        folder = folders.pop()
        for entry in _entries(f"{root}/{folder}"):
            path = folder + entry.name
            if path == ".git" or (path not in wanted and IN_LITTER.search(path)):
                continue
            try:
                info = entry.stat(follow_symlinks=False)
                kind = stat.S_IFMT(info.st_mode)
                if kind == stat.S_IFDIR and entry.name != ".git":
                    if only is None or path in only:
                        folders.append(f"{path}/")
                elif kind in (stat.S_IFREG, stat.S_IFLNK, stat.S_IFDIR):
                    if not info.st_mode & stat.S_IRUSR:
                        (root / path).chmod(info.st_mode | stat.S_IRUSR)
                    found[path] = (info.st_ctime_ns, info.st_mtime_ns, info.st_size, info.st_ino)
                else:
                    (root / path).unlink()
            except OSError:  # another user's, or a path too long for git as well
                continue
    return found


def fingerprint(path: Path) -> tuple[int, str]:
    mode = path.lstat().st_mode
    if not stat.S_ISREG(mode):
        return mode, str(path.readlink()) if stat.S_ISLNK(mode) else ""
    with path.open("rb") as file:
        return mode & stat.S_IXUSR, hashlib.file_digest(file, "sha256").hexdigest()


def await_tick(probe: Path) -> None:
    """Wait for the file system's coarse clock to move, so that the next write gets a new Stamp."""
    probe.touch()
    start = probe.stat().st_ctime_ns
    while probe.stat().st_ctime_ns == start:
        time.sleep(0.001)
        probe.touch()


def _entries(folder: str) -> list[os.DirEntry[str]]:
    with suppress(OSError):
        if (mode := Path(folder).stat().st_mode) & stat.S_IRWXU != stat.S_IRWXU:
            Path(folder).chmod(mode | stat.S_IRWXU)
    with suppress(OSError):
        return list(os.scandir(folder))
    return []
