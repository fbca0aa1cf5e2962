"""Telling which files a program read, by their access times.

Most file systems move that time only if it is older than the last write, so it is set back first.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_NEVER = 10**18  # in nanoseconds: a day in 2001, which every file system can store


def mark_unread(root: Path, paths: Iterable[str]) -> list[str]:
    """Returns those that had no mark yet. Their ctimes have moved."""
    marked = []
    for path in paths:
        with suppress(OSError):  # a file without the mark counts as read
            status = os.lstat(f"{root}/{path}")
            if status.st_atime_ns != _NEVER:
                os.utime(f"{root}/{path}", ns=(_NEVER, status.st_mtime_ns), follow_symlinks=False)
                marked.append(path)
    return marked


def was_read(root: Path, path: str) -> bool:
    """Since it was marked. So was one that is gone."""
    try:
        return os.lstat(f"{root}/{path}").st_atime_ns != _NEVER
    except OSError:
        return True
