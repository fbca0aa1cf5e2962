"""Puts a folder back as `setup` left it, so that no run can leave anything behind for the next."""

import os
import shutil
import stat
from collections.abc import Collection
from pathlib import Path, PurePosixPath


class Pristine:
    """A copy of what git does not track in a folder. Links are copied as links and never followed."""

    def __init__(self, folder: Path, store: Path, tracked: Collection[str]) -> None:
        self._folder, self._store = folder, store
        self._stamps: dict[str, tuple[int, ...]] = {}
        self._folders: set[str] = set()
        self._save("", {*tracked, ".git"}, _parents(tracked))

    def files(self) -> dict[str, Path]:
        """Where each saved file is kept, by its path in the folder."""
        return {path: self._store / path for path, stamp in self._stamps.items() if stat.S_ISREG(stamp[0])}

    def restore(self, tracked: Collection[str]) -> None:
        """Undo every change to what is not `tracked`. The cost is one look at each file."""
        self._restore("", {*tracked, ".git"}, _parents(tracked))

    def _save(self, under: str, tracked: set[str], parents: set[str]) -> None:
        (self._store / under).mkdir(parents=True)
        for entry in _entries(self._folder / under):
            path = under + entry.name
            # Bytecode is trusted by size and second, which two versions of a file can share.
            if path in tracked or (entry.name == "__pycache__" and under.rstrip("/") in parents):
                continue
            if entry.is_dir(follow_symlinks=False):
                self._folders.add(path)
                self._save(f"{path}/", tracked, parents)
            elif entry.is_symlink() or entry.is_file():
                shutil.copy2(entry.path, self._store / path, follow_symlinks=False)
                self._stamps[path] = _stamp(entry.path)

    def _restore(self, under: str, tracked: set[str], parents: set[str]) -> None:
        names = {entry.name for entry in _entries(self._folder / under)}
        if not under or under[:-1] in self._folders:
            names |= {entry.name for entry in _entries(self._store / under)}
        for path in (under + name for name in names if under + name not in tracked):
            live = f"{self._folder}/{path}"
            stamp = _stamp(live)
            if path in parents or path in self._folders:
                if not stat.S_ISDIR(stamp[0]):
                    remove(Path(live))
                    Path(live).mkdir()
                self._restore(f"{path}/", tracked, parents)
            elif stamp != self._stamps.get(path):
                remove(Path(live))
                if path in self._stamps:
                    shutil.copy2(self._store / path, live, follow_symlinks=False)
                    self._stamps[path] = _stamp(live)


def remove(path: Path) -> None:
    """Delete a file or a whole folder, also one that was made read-only, as Go's module cache is."""
    if not stat.S_ISDIR(_stamp(str(path))[0]):
        path.unlink(missing_ok=True)
        return
    for entry in _entries(path):
        remove(Path(entry.path))
    path.rmdir()


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        folder.chmod(0o755)
    return list(os.scandir(folder))


def _stamp(path: str) -> tuple[int, ...]:
    """Differs after any write, because a program cannot set the time of the last change."""
    try:
        status = os.lstat(path)
    except FileNotFoundError:
        return (0,)
    return status.st_mode, status.st_ino, status.st_size, status.st_ctime_ns


def _parents(paths: Collection[str]) -> set[str]:
    folders = {path.rpartition("/")[0] for path in paths}
    return folders | {str(parent) for folder in folders for parent in PurePosixPath(folder).parents}
