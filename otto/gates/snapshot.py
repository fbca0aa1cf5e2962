"""Puts a folder back as `setup` left it, so that no run can leave anything behind for the next."""

import shutil
from collections.abc import Collection
from pathlib import Path

from otto.files.paths import folders_of
from otto.files.removal import remove
from otto.files.stamps import Stamp, stamp, walk


class SetupSnapshot:
    """A copy of what git does not track in a folder. Links are copied as links and never followed."""

    def __init__(self, folder: Path, store: Path, tracked: Collection[str]) -> None:
        self._folder, self._store = folder, store
        self._saved: dict[str, Stamp] = {}  # each folder before what it holds
        skipped = {*tracked, ".git"}
        # Bytecode is trusted by size and second, which two versions of a file can share.
        skipped |= {"__pycache__", *(f"{parent}/__pycache__" for parent in folders_of(tracked))}
        store.mkdir(parents=True)
        for path, seen in walk(folder, skip=skipped.__contains__).items():
            if seen.is_folder:
                (store / path).mkdir()
            elif seen.is_file or seen.is_link:
                shutil.copy2(folder / path, store / path, follow_symlinks=False)
            else:
                continue
            self._saved[path] = seen
        # A folder that holds only tracked files is git's to make and to remove.
        needed = folders_of(self._saved.keys() - folders_of(tracked))
        for path in folders_of(tracked) - needed:
            self._saved.pop(path, None)

    def files(self) -> dict[str, Path]:
        """Where each saved file is kept, by its path in the folder."""
        return {path: self._store / path for path, seen in self._saved.items() if seen.is_file}

    def restore(self, tracked: Collection[str]) -> None:
        """Undo every change to what is not `tracked`. The cost is one look at each file."""
        skipped = {*tracked, ".git"}
        folders = folders_of(tracked) | {path for path, seen in self._saved.items() if seen.is_folder}
        intact = set()
        for path, seen in walk(self._folder, skip=skipped.__contains__, enter=folders.__contains__).items():
            if seen == self._saved.get(path) or (seen.is_folder and path in folders):
                intact.add(path)
            else:
                self._discard(path)
        for path, saved in self._saved.items():
            if path in intact or path in skipped or not skipped.isdisjoint(folders_of([path])):
                continue
            if saved.is_folder:
                (self._folder / path).mkdir()
            else:
                shutil.copy2(self._store / path, self._folder / path, follow_symlinks=False)
                self._saved[path] = stamp(self._folder / path) or saved

    def _discard(self, path: str) -> None:
        remove(self._folder / path)
        if stamp(self._folder / path):
            raise OSError(f"{path} cannot be removed.")
