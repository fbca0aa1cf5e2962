"""Recognising secrets, so that nothing published or logged holds one (promise 8)."""

import threading
from collections.abc import Iterable, Iterator
from typing import Any

from otto.rules.secrets import shapes
from otto.rules.secrets.known import Known
from otto.rules.secrets.parts import is_setting, parts_of
from otto.rules.secrets.search import merged

__all__ = ["KNOWN", "MASK", "Secrets", "is_setting"]

MASK = "[redacted]"
KNOWN = "a secret from Otto's environment"


class Secrets:
    """The values that Otto knows to be secret, and the shapes of other people's.

    `passed` are those that a job in the sandbox is given, and so could write into any file.
    """

    def __init__(self, values: Iterable[str] = (), *, passed: Iterable[str] = ()) -> None:
        self._parts = frozenset(part for value in passed for part in parts_of(value))
        self.any_passed = bool(self._parts)
        self._known: Known | None = None  # built by the first search
        self._lock = threading.Lock()
        for value in values:
            self.add(value)

    def add(self, value: str) -> None:
        """Guard a value and its secret parts from now on, unless it is too short or too ordinary."""
        parts = set(parts_of(value))
        with self._lock:
            if not parts <= self._parts:
                self._parts, self._known = self._parts | parts, None

    def find(self, text: str) -> str | None:
        """The kind of a secret in `text`, never its value."""
        return next((kind for kind, _ in self.found_in(_encode(text))), None)

    def found_in(self, data: bytes) -> Iterator[tuple[str, bytes]]:
        """Each secret that is sure enough to stop a change: its kind, and how it is spelled here."""
        narrow = data.replace(b"\0", b"")  # without its zeros, UTF-16 reads as it is meant
        for kind, start, end in shapes.tokens(narrow):
            yield kind, narrow[start:end]
        for span in self._current().spans(data):
            if span.sure:
                yield KNOWN, data[span.start : span.end]

    def redact(self, text: str) -> str:
        """Mask whatever `find` finds, and what only may be a secret, such as a short piece of one."""
        data = _encode(text)
        spans = [(start, end) for _, start, end in shapes.tokens(data)]
        spans += shapes.url_passwords(data)
        spans += ((span.start, span.end) for span in self._current().spans(data))
        kept, done = [], 0
        for start, end in merged(_whole_characters(data, *span) for span in spans):
            kept.append(data[done:start])
            done = end
        return MASK.encode().join([*kept, data[done:]]).decode(errors="surrogatepass")

    def redact_all(self, value: Any) -> Any:
        """Every text in nested lists and tables. Bytes that are no text become question marks."""
        match value:
            case str():
                return self.redact(value.encode(errors="replace").decode())
            case list() | tuple():
                return [self.redact_all(item) for item in value]
            case dict():
                return {key: self.redact_all(item) for key, item in value.items()}
        return value

    def _current(self) -> Known:
        with self._lock:
            self._known = self._known or Known(self._parts)
            return self._known


def _encode(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _whole_characters(data: bytes, start: int, end: int) -> tuple[int, int]:
    """In UTF-8, the bytes from 0x80 to 0xBF continue a character."""
    while 0x80 <= data[start] <= 0xBF:
        start -= 1
    while end < len(data) and 0x80 <= data[end] <= 0xBF:
        end += 1
    return start, end
