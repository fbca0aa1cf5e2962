"""Finding many strings, and pieces of them, in a time that does not grow with their number.

Every stretch of 11 bytes holds a block of 8 that starts at a multiple of 4. So only those blocks of the
text are looked up, as numbers in a table, and only where one is known does Python take a closer look.
"""

import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import compress, count
from typing import NamedTuple

PIECE = 12  # so much of a secret is masked
SURE_PIECE = 24  # and so much of it stops a change

_BLOCK, _STEP = 8, 4
_SHORTEST = _BLOCK + _STEP - 1


class Span(NamedTuple):
    start: int
    end: int
    sure: bool = True


class Index:
    def __init__(self, wholes: Collection[bytes], in_pieces: Collection[bytes]) -> None:
        self._short = [whole for whole in wholes if len(whole) < _SHORTEST]
        self._wholes: defaultdict[int, list[tuple[bytes, int]]] = defaultdict(list)
        for whole in set(wholes).difference(self._short):
            middle = (len(whole) - _SHORTEST) // 2  # its start, such as https://, is more often met
            for offset in range(middle, middle + _STEP):
                self._wholes[_number(whole[offset : offset + _BLOCK])].append((whole, offset))
        self._pieces = {piece for text in in_pieces for piece in _stretches(text, PIECE)}
        blocks = {_number(block) for text in in_pieces for block in _stretches(text, _BLOCK)}
        self._blocks = frozenset(blocks.union(self._wholes))

    def spans(self, data: bytes) -> Iterator[Span]:
        for whole in self._short:
            yield from (Span(start, start + len(whole)) for start in occurrences(whole, data))
        pieces: list[list[int]] = []
        for at in self._known_blocks(data):
            for whole, offset in self._wholes.get(_number(data[at : at + _BLOCK]), ()):
                if at >= offset and data.startswith(whole, at - offset):
                    yield Span(at - offset, at - offset + len(whole))
            for start in range(max(at - _STEP + 1, 0), at + 1):
                if data[start : start + PIECE] in self._pieces:
                    if not pieces or start >= pieces[-1][1]:
                        pieces.append([start, start])
                    pieces[-1][1] = start + PIECE
        yield from (Span(start, end, sure=end - start >= SURE_PIECE) for start, end in pieces)

    def _known_blocks(self, data: bytes) -> list[int]:
        found: list[int] = []
        if not self._blocks:
            return found
        for first in range(0, _BLOCK, _STEP):
            rest = memoryview(data)[first:]
            numbers = rest[: len(rest) - len(rest) % _BLOCK].cast("Q")
            if not self._blocks.isdisjoint(numbers):
                found += compress(count(first, _BLOCK), map(self._blocks.__contains__, numbers))
        return sorted(found)


def occurrences(part: bytes, data: bytes) -> Iterator[int]:
    start = data.find(part)
    while start >= 0:
        yield start
        start = data.find(part, start + len(part))


def merged(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """In order, with those that overlap made one."""
    result: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if result and start < result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return result


def _stretches(text: bytes, length: int) -> Iterator[bytes]:
    return (text[start : start + length] for start in range(len(text) - length + 1))


def _number(block: bytes) -> int:
    return int.from_bytes(block, sys.byteorder)
