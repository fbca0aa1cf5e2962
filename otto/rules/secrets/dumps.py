"""Reads back what xxd, od and hexdump print. Their offsets and text columns break up whatever they show."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from otto.rules.secrets.search import Span

# After an indent or a quoting mark: an offset, and what starts like a row of cells.
_ROW = re.compile(
    rb"\n[ \t>#+*/E|-]{0,24}+(?P<row>[0-9a-fA-F]{4,16}+(?P<colon>:)?+"
    rb"(?P<cells> (?:[ 0-9a-fA-F]{2}| \\)[^\r\n]{0,300}+))"
)
_CELLS = re.compile(rb"(?: ++[0-9a-fA-F]++(?![^ ]))++")
_CHARACTERS = re.compile(rb"(?:   [ -~]|  \\[0a-z]| [0-3][0-7][0-7])++")
_CONTROLS = {rb"\n": b"\n", rb"\r": b"\r", rb"\t": b"\t"}


class Dump:
    """The bytes that all rows of dumps in a text stand for."""

    def __init__(self, text: bytes) -> None:
        self._rows: list[tuple[int, int]] = []
        self._starts: list[int] = []
        content = bytearray()
        for row in _ROW.finditer(b"\n" + text):
            if shown := _read(row["cells"], is_xxd=bool(row["colon"])):
                self._rows.append((row.start("row") - 1, row.end() - 1))
                self._starts.append(len(content))
                content += shown
        self.content = bytes(content)

    def rows(self, span: Span) -> Iterator[Span]:
        """The rows that show this span of the content."""
        first, last = (bisect_right(self._starts, at) - 1 for at in (span.start, span.end - 1))
        return (Span(start, end, span.sure) for start, end in self._rows[first : last + 1])


def _read(row: bytes, *, is_xxd: bool) -> bytes:
    if not is_xxd and _CHARACTERS.fullmatch(row):  # od -c, od -b
        return b"".join(_character(row[at : at + 4]) for at in range(0, len(row), 4))
    numbers = _CELLS.match(b" " + row.lstrip().partition(b"  ")[0] if is_xxd else row)
    cells = numbers[0].split() if numbers else [b""]
    try:
        match len(cells[0]), is_xxd:
            case 8, True if len(cells) > 1 and not b"".join(cells).strip(b"01"):  # xxd -b
                return bytes(int(cell, 2) for cell in cells)
            case 4, False:  # hexdump, od -x
                return b"".join(int(cell, 16).to_bytes(2, "little") for cell in cells)
            case 6, False:  # od
                return b"".join(int(cell, 8).to_bytes(2, "little") for cell in cells)
            case _:  # xxd, hexdump -C, od -t x1
                return bytes.fromhex(b" ".join(cells).decode())
    except (ValueError, OverflowError):  # some other table of numbers
        return b""


def _character(cell: bytes) -> bytes:
    if cell.startswith(b"   "):
        return cell[3:]
    return _CONTROLS.get(cell[2:], b"\0") if cell.startswith(b"  ") else bytes([int(cell, 8)])
