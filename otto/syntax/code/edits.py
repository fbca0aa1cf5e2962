"""Changes to a file's bytes."""

from codecs import BOM_UTF8
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Edit:
    start: int
    end: int
    text: bytes = b""


def insertion(at: int, text: bytes) -> Edit:
    return Edit(at, at, text)


def after_bom(content: bytes) -> int:
    """The first place where something may be inserted."""
    return len(BOM_UTF8) if content.startswith(BOM_UTF8) else 0


def apply(content: bytes, edits: Iterable[Edit]) -> bytes:
    """Insertions at one place keep their order. An edit that starts inside another is dropped."""
    pieces = []
    done = 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end > edit.start, -edit.end)):
        if edit.start >= done:
            pieces += [content[done : edit.start], edit.text]
            done = edit.end
    return b"".join([*pieces, content[done:]])
