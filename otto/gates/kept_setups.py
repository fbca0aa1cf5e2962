"""What `setup` made, kept on disk: a snapshot of the files, and a record of what it was made from."""

import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from otto.files.removal import remove
from otto.model.evidence import Check
from otto.model.record import Record

RECORD = "setup.json"


class SetupRecord(Record):
    version: Literal[3] = 3
    key: str  # of the inputs that are not files of the repository
    commit: str  # whose files it ran on
    check: Check
    hosts: frozenset[str]  # that it reached
    holds_code: bool  # it copied or compiled the code, so it is stale after any edit
    only_installed: bool  # it wrote nothing among the project's own files
    read: frozenset[str] | None  # the tracked files that it read; None where the file system does not tell
    read_in_full: frozenset[str]  # patterns such as migrations/*.sql, of which it read every file
    failing: frozenset[str] = frozenset()  # the tests that failed on the tree that it was made on
    run: str  # of Otto
    made: float
    size: int  # bytes


@dataclass(frozen=True)
class KeptSetup:
    folder: Path
    record: SetupRecord


class KeptSetups:
    """Only whoever holds the lock on the folder above may change them. No job sees any of it."""

    def __init__(self, folder: Path, most: int) -> None:
        self._folder, self._most = folder, most

    def newest_first(self) -> list[KeptSetup]:
        found = [KeptSetup(folder, record) for folder, record in self._all() if record]
        return sorted(found, key=lambda kept: kept.record.made, reverse=True)

    def new_folder(self) -> Path:
        """Where the next snapshot goes. No name is used twice, and room is made first."""
        self.drop_incomplete()
        for kept in self.newest_first()[self._most - 1 :]:
            forget(kept)
        folder = self._folder / uuid.uuid4().hex
        folder.mkdir(parents=True)
        return folder

    def drop_incomplete(self) -> None:
        """Those that a kill cut short, and those of another version."""
        for folder, record in self._all():
            if not record:
                remove(folder)

    def drop_all(self) -> None:
        remove(self._folder)

    def _all(self) -> Iterator[tuple[Path, SetupRecord | None]]:
        for folder in list(self._folder.glob("*")):
            try:
                yield folder, SetupRecord.model_validate_json((folder / RECORD).read_bytes())
            except (OSError, ValueError):
                yield folder, None


def keep(folder: Path, record: SetupRecord) -> KeptSetup:
    """The record comes last and goes first, so a snapshot that has one is whole."""
    (folder / RECORD).write_text(record.model_dump_json(), encoding="utf-8")
    return KeptSetup(folder, record)


def forget(kept: KeptSetup) -> None:
    remove(kept.folder / RECORD)
    remove(kept.folder)
