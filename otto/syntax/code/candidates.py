"""A block before its file is built."""

from dataclasses import dataclass, field
from enum import IntEnum

from otto.syntax.code.edits import Edit
from otto.syntax.code.outline import Item


class Rank(IntEnum):
    """How much it tells if no test notices that the block is gone. The most telling comes first."""

    BROKEN_FILE = 0
    LOGIC = 1
    NEW_FUNCTION = 2
    VALUE = 3
    DELETION = 4
    SUPPORT = 5  # It serves other blocks, and is one itself only if the change has no other.


@dataclass
class Candidate:
    rank: Rank
    path: str
    offset: int  # in the new file, of what a reviewer should look at
    edits: list[Edit]
    restored: list[Item] = field(default_factory=list)  # deleted items that come back


def whole_item(rank: Rank, item: Item, *edits: Edit) -> list[Candidate]:
    return [Candidate(rank, item.source.path, item.offset, list(edits))]
