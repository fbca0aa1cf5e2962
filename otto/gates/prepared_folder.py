"""A repository's lasting folder: its working copy, and what `setup` made there. See docs/setup.md.

A virtualenv works only at the path where it was made. So the path stays, and one Otto at a time has it.
"""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from otto.files.locks import locked
from otto.files.removal import remove
from otto.gates.kept_setups import RECORD, KeptSetups
from otto.model.record import Record

OLDEST = 7 * 86400  # seconds; dependencies that no lock file pins move on
MOST_SETUPS = 3  # for one repository
MOST_BYTES = 20 * 10**9  # for all repositories together
MOST_OF_THE_DISK = 0.25


class LastUse(Record):
    """Written when a run lets go of the folder, and gone while one has it."""

    version: Literal[1] = 1
    at: float
    size: int  # of the working copy, in bytes


class PreparedFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.copy = path / "copy"
        self.setups = KeptSetups(path / "setups", MOST_SETUPS)
        self.use_file = path / "used.json"

    def take(self, stack: ExitStack) -> bool:
        """Hold it until the stack closes. False if another Otto does."""
        self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with locked(self.path.parent):  # so that no sweep removes it before it is locked
            self.path.mkdir(exist_ok=True, mode=0o700)
            if not _lock(self.path, stack):
                return False
        remove(self.use_file)
        return True

    def note_use(self, at: float, size: int) -> None:
        self.use_file.write_text(LastUse(at=at, size=size).model_dump_json())

    def last_use(self) -> LastUse | None:
        try:
            return LastUse.model_validate_json(self.use_file.read_bytes())
        except (OSError, ValueError):
            return None


@dataclass(frozen=True)
class Part:
    """A working copy or a snapshot. Either can go by itself."""

    folder: Path
    record: Path
    size: int
    since: float  # from when its age counts
    used: float


def is_too_old(since: float, now: float) -> bool:
    return abs(now - since) > OLDEST


def to_drop(parts: list[Part], now: float, room: float) -> list[Part]:
    """The old ones, and those that do not fit. What was used last stays, and a snapshot before its copy."""
    dropped = []
    for part in sorted(parts, key=lambda part: (-part.used, part.record.name != RECORD, -part.since)):
        if is_too_old(part.since, now) or part.size > room:
            dropped.append(part)
        else:
            room -= part.size
    return dropped


def sweep(parent: Path, now: float) -> None:
    """Keep the folders of all repositories within the bounds. Those in use are left to their runs."""
    with locked(parent), ExitStack() as stack:
        folders = [PreparedFolder(path) for path in parent.glob("*/") if _lock(path, stack)]
        parts = [part for folder in folders for part in _parts(folder)]
        for part in to_drop(parts, now, min(MOST_BYTES, MOST_OF_THE_DISK * shutil.disk_usage(parent).total)):
            remove(part.record)
            remove(part.folder)
        for folder in folders:
            if not folder.last_use():  # its run was killed, and the copy may hold an agent's files
                remove(folder.copy)
                if not folder.setups.newest_first():
                    remove(folder.path)
            folder.setups.drop_incomplete()


def _parts(folder: PreparedFolder) -> Iterator[Part]:
    use = folder.last_use()
    if use:
        yield Part(folder.copy, folder.use_file, use.size, use.at, use.at)
    for kept in folder.setups.newest_first():
        made = kept.record.made
        yield Part(kept.folder, kept.folder / RECORD, kept.record.size, made, use.at if use else made)


def _lock(path: Path, stack: ExitStack) -> bool:
    with suppress(BlockingIOError):
        stack.enter_context(locked(path, wait=False))
        return True
    return False
