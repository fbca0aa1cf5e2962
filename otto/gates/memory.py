"""What is remembered between runs: the commands that were green on a commit, and the hosts of its setup."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Literal

from otto.model.record import Record

KEPT = 200  # entries of a few hundred bytes


class Entry(Record):
    version: Literal[1] = 1
    hosts: frozenset[str] = frozenset()


class Memory:
    """The folder may vanish or be damaged at any time. That costs a run of the commands and no more."""

    def __init__(self, folder: Path, setup: str | None) -> None:
        self._folder, self._setup = folder / "green", setup

    def recall(self, commit: str, command: str) -> Entry | None:
        try:
            return Entry.model_validate_json(self._file(commit, command).read_bytes())
        except (OSError, ValueError):
            return None

    def keep(self, commit: str, command: str, hosts: frozenset[str]) -> None:
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            self._file(commit, command).write_text(Entry(hosts=hosts).model_dump_json())
            for file in sorted(self._folder.iterdir(), key=lambda file: file.stat().st_mtime)[:-KEPT]:
                file.unlink()

    def _file(self, commit: str, command: str) -> Path:
        return self._folder / hashlib.sha256(json.dumps([commit, self._setup, command]).encode()).hexdigest()
