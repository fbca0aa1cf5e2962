"""A job's output on its way to disk, in bounded memory and bounded space."""

import os
from collections.abc import Callable
from pathlib import Path

from otto.model.errors import Outage

MAX_FILE = 64 << 20
MAX_LINE = 8 << 20
BLOCK = 1 << 16
DROPPED = b"[Otto dropped the earlier output.]\n"


class Output:
    def __init__(self, path: Path, on_line: Callable[[str], None] | None = None) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("wb", buffering=0)
        self._on_line = on_line
        self._line = bytearray()

    def write(self, data: bytes) -> None:
        """Take the next block. An empty one is the end, which completes the last line."""
        try:
            self._file.write(data)
            if self._file.tell() > MAX_FILE:
                self._drop_older_half()
        except OSError as error:
            raise Outage(f"Otto could not store a job's output in {self._file.name}: {error}") from error
        if self._on_line:
            if not data and self._line:
                data = b"\n"
            *whole, rest = data.split(b"\n")
            for piece in whole:
                self._on_line((self._line + piece)[:MAX_LINE].decode(errors="replace").removesuffix("\r"))
                self._line.clear()
            self._line += rest[: MAX_LINE - len(self._line)]

    def close(self) -> None:
        self._file.close()

    def _drop_older_half(self) -> None:
        with Path(self._file.name).open("rb") as newer:
            newer.seek(-MAX_FILE // 2, os.SEEK_END)
            self._file.seek(0)
            self._file.write(DROPPED)
            while block := newer.read(BLOCK):
                self._file.write(block)
        self._file.truncate()
