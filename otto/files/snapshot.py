"""Files that are kept aside, out of any job's sight, to be put back as often as needed."""

# A Path for each of 50,000 names is slow.
# ruff: noqa: PTH101, PTH102, PTH115, PTH211

import os
import shutil
import stat
from collections.abc import Iterable
from pathlib import Path


def listing(folder: Path) -> frozenset[str]:
    """Every path under a folder that only Otto writes."""
    paths, prefixes = [], [""]
    while prefixes:
        prefix = prefixes.pop()
        for entry in os.scandir(folder / prefix):
            paths.append(prefix + entry.name)
            if entry.is_dir(follow_symlinks=False):
                prefixes.append(f"{prefix}{entry.name}/")
    return frozenset(paths)


def copy_paths(source: Path, target: Path, paths: Iterable[str]) -> None:
    """Copy these folders, files and links, each folder before what it holds. No link is followed.

    Files keep their times, which build tools go by. Names that share a file, as those in a package
    manager's cache and in a project do, share its copy too.
    """
    copies: dict[int, str] = {}  # by the inode of the original
    for path in paths:
        original, copy = f"{source}/{path}", f"{target}/{path}"
        status = os.lstat(original)
        if stat.S_ISDIR(status.st_mode):
            os.mkdir(copy, status.st_mode & 0o777 | stat.S_IRWXU)
        elif stat.S_ISLNK(status.st_mode):
            os.symlink(os.readlink(original), copy)
        elif status.st_ino in copies:
            os.link(copies[status.st_ino], copy)
        else:
            _copy_file(original, copy, status)
            copies[status.st_ino] = copy


def _copy_file(original: str, copy: str, status: os.stat_result) -> None:
    mode = status.st_mode & 0o777 | stat.S_IRUSR
    if not status.st_mode & stat.S_IRUSR:
        os.chmod(original, mode)
    shutil.copyfile(original, copy)
    os.chmod(copy, mode)
    os.utime(copy, ns=(status.st_atime_ns, status.st_mtime_ns))
