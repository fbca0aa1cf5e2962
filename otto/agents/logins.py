"""Lending the operator's login to a CLI, and taking back the tokens that it renewed."""

import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from json import dumps
from pathlib import Path
from typing import Any

from otto.agents.stream import parse

TOKENS = ("access_token", "refresh_token", "id_token", "access", "refresh")
RENEWED = (*TOKENS, "last_refresh", "expires", "expiry_date")
SECRET = (*TOKENS, "key", "OPENAI_API_KEY")
LARGEST = 1 << 16


@dataclass(frozen=True)
class SavedLogin:
    path: Path  # the operator's file
    lent_as: str  # its place in the CLI's home

    def read(self) -> dict[str, Any]:
        try:
            return parse(self.path.read_text("utf-8", "replace")) or {}
        except OSError:
            return {}

    @contextmanager
    def lend(self, home: Path, entry: str | None = None) -> Iterator[None]:
        """Put it, or one entry of it, in `home`. A refresh token works once, so a renewed one comes back."""
        before, copy = self.read(), home / self.lent_as
        copy.parent.mkdir(parents=True, exist_ok=True)
        lent = {entry: before.get(entry)} if entry else before
        copy.write_text(dumps(lent))
        # Held open, so that swapping a folder for a link cannot change what is read afterwards.
        folder = os.open(copy.parent, os.O_RDONLY | os.O_DIRECTORY)
        try:
            yield
        finally:
            returned = _read_plain_file(copy.name, folder)
            os.close(folder)
            with suppress(ValueError):
                renewed, now = _renew(lent, returned), self.read()
                # A login that the operator changed meanwhile is the newer one.
                if renewed != lent and all(now.get(name) == value for name, value in lent.items()):
                    self._write(now | renewed)

    def _write(self, login: dict[str, Any]) -> None:
        target = self.path.resolve()  # a link of the operator's own stays a link
        with tempfile.NamedTemporaryFile("w", dir=target.parent, delete=False) as file:
            file.write(dumps(login, indent=2))
            file.flush()
            os.fsync(file.fileno())
        Path(file.name).replace(target)


def tokens_in(login: dict[str, Any]) -> Iterator[str]:
    for name, value in login.items():
        if isinstance(value, dict):
            yield from tokens_in(value)
        elif name in SECRET and isinstance(value, str) and value:
            yield value


def _read_plain_file(name: str, folder: int) -> dict[str, Any] | None:
    try:
        with open(name, "rb", opener=lambda path, flags: _open_in(folder, path, flags)) as file:
            if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                return parse(file.read(LARGEST).decode(errors="replace"))
    except OSError:
        pass
    return None


def _open_in(folder: int, name: str, flags: int) -> int:
    return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)


def _renew(old: dict[str, Any], new: Any) -> dict[str, Any]:
    """`old` with the tokens of `new`. The agent could write `new`, so nothing else may differ."""
    if not isinstance(new, dict):
        raise ValueError("not a login")
    renewed = {}
    for name, was in old.items():
        value = new.get(name, was)  # a CLI drops the fields that it does not know
        if isinstance(was, dict):
            value = _renew(was, value)
        elif was is None:  # a CLI may fill in a blank, which is not taken back
            value = None
        elif value != was and not (name in RENEWED and value and type(value) is type(was)):
            raise ValueError(f"{name} differs")
        renewed[name] = value
    return renewed
