"""The differences between two versions of an item, each widened to whole statements or entries."""

from collections.abc import Sequence
from dataclasses import dataclass

from tree_sitter import Node

from otto.syntax.code.align import common_start, differing, likeness
from otto.syntax.code.edits import Edit
from otto.syntax.code.nodes import child, raw
from otto.syntax.code.outline import Item
from otto.syntax.code.pairing import tokens
from otto.syntax.code.restore import Restorer

DEEPEST = 100  # levels of the tree; below that, a node is one hunk
_BODIES = ("block", "statement_block", "match_block", "switch_body", "switch_block", "statement_list")


@dataclass(eq=False)
class Hunk:
    old: list[Node]
    new: list[Node]
    edit: Edit  # puts the old nodes back
    in_list: bool = False  # it is whole statements or entries


class Differ:
    def __init__(self, old: Item, new: Item, restorer: Restorer) -> None:
        self._old = old
        self._new = new
        self._restorer = restorer
        self._before = old.source.shapes
        self._after = new.source.shapes
        self._dialect = new.source.dialect

    def hunks(self, old: Node, new: Node, depth: int = 0) -> list[Hunk]:
        if raw(old) == raw(new) or self._before.of(old) == self._after.of(new):
            return []
        inner = self._inside(old, new, depth) if old.type == new.type and depth < DEEPEST else None
        return inner or [self._replacing([old], [new])]

    def place(self, hunk: Hunk) -> int:
        """The offset in the new file of the first thing that differs."""
        if not hunk.new:
            return hunk.edit.start
        old, new = hunk.old, hunk.new
        offset = new[0].start_byte
        while old and new:
            stretches = differing(
                [self._before.of(each) for each in old], [self._after.of(each) for each in new]
            )
            if not stretches:
                break
            gone, come = stretches[0]
            node = new[min(come.start, len(new) - 1)]
            offset = node.start_byte
            if gone and come and not self._after.children(node):
                # A long string.
                return offset + common_start(raw(old[gone.start]), raw(node)[:-1])
            if not gone or not come or old[gone.start].type != node.type:
                break
            old, new = self._before.children(old[gone.start]), self._after.children(node)
        return offset

    def _inside(self, old: Node, new: Node, depth: int) -> list[Hunk] | None:
        before, after = self._before.children(old), self._after.children(new)
        if new.type in self._dialect.statement_lists or new.type in self._dialect.comma_lists:
            return self._in_list(old, new, depth)
        if len(before) != len(after):
            return None
        hunks = [hunk for a, b in zip(before, after, strict=True) for hunk in self.hunks(a, b, depth + 1)]
        if all(hunk.in_list for hunk in hunks):
            return hunks
        # A changed condition is a hunk of its own, beside those in the body.
        has_body = child(new, *_BODIES) is not None
        is_header = all(hunk.in_list or hunk.new[0].type not in _BODIES for hunk in hunks)
        if has_body and is_header and sum(not hunk.in_list for hunk in hunks) == 1:
            for hunk in hunks:
                hunk.in_list = True
            return hunks
        return None

    def _in_list(self, old: Node, new: Node, depth: int) -> list[Hunk] | None:
        before = [each for each in self._before.children(old) if each.is_named]
        after = [each for each in self._after.children(new) if each.is_named]
        if not after or child(old, ";") or child(new, ";"):
            return None
        if self._dialect.indented and new.type in self._dialect.statement_lists:
            is_crowded = not self._new.source.starts_line(new.start_byte)
            if is_crowded or not self._old.source.starts_line(old.start_byte):
                return None
        hunks = []
        for gone, come in differing([self._before.of(n) for n in before], [self._after.of(n) for n in after]):
            hunks += self._in_stretch(before[gone.start : gone.stop], after, come, depth)
        for hunk in hunks:
            hunk.in_list = True
        return hunks

    def _in_stretch(self, old: list[Node], members: list[Node], come: range, depth: int) -> list[Hunk]:
        new = members[come.start : come.stop]
        if not new:
            return [self._restoring(old, members, come.start)]
        if not old:
            # Each new branch or case is a thing of its own. A run of plain statements is one.
            if all(_is_branch(each) for each in new):
                return [self._removing([each]) for each in new]
            return [self._removing(new)]
        if len(old) == len(new) == 1:
            return self.hunks(old[0], new[0], depth + 1)
        pair = _closest_branches(old, new) if depth < DEEPEST else None
        if pair and self._dialect.compiled and come.stop == len(members):
            # What a block ends in is its value, or must return. Neither version may be left without that.
            is_last = (pair[0] == len(old) - 1, pair[1] == len(new) - 1)
            pair = pair if is_last[0] == is_last[1] else None
        if pair is None:
            return [self._replacing(old, new)]
        a, b = pair[0], come.start + pair[1]
        hunks = self.hunks(old[a], members[b], depth + 1)
        if old[:a] or b > come.start:
            hunks = self._in_stretch(old[:a], members, range(come.start, b), depth + 1) + hunks
        if old[a + 1 :] or b + 1 < come.stop:
            hunks += self._in_stretch(old[a + 1 :], members, range(b + 1, come.stop), depth + 1)
        return hunks

    def _text(self, old: Sequence[Node], at: int) -> bytes:
        text = self._restorer.text(self._old, old, at)
        if old[-1].type == "match_arm" and not text.endswith(b","):
            return text + b","
        return text

    def _replacing(self, old: list[Node], new: list[Node]) -> Hunk:
        start = new[0].start_byte
        text = self._text(old, start)
        if self._dialect.indented and new[0].type == "block" and not self._new.source.starts_line(start):
            indent = self._new.source.indent_at(start) + b"    "
            text = b"\n" + indent + self._old.source.text(old, indent)
        return Hunk(old, new, Edit(start, new[-1].end_byte, text))

    def _removing(self, new: list[Node]) -> Hunk:
        start, end = new[0].start_byte, new[-1].end_byte
        if not self._has_commas(new[0]):
            is_case = "case" in new[0].type or "default" in new[0].type
            return Hunk([], new, Edit(start, end, b"" if is_case else self._dialect.no_statement))
        comma = new[-1].next_sibling
        return Hunk([], new, Edit(start, comma.end_byte if comma and comma.type == "," else end))

    def _restoring(self, old: list[Node], members: list[Node], at: int) -> Hunk:
        near = members[min(at, len(members) - 1)]
        gap = b"\n" + self._new.source.indent_at(near.start_byte)
        if self._has_commas(near):
            gap = b"," + gap
        text = self._text(old, near.start_byte)
        if at < len(members):
            return Hunk(old, [], Edit(near.start_byte, near.start_byte, text + gap))
        if near.type == "match_arm" and not raw(near).endswith(b","):
            gap = b"," + gap
        return Hunk(old, [], Edit(near.end_byte, near.end_byte, gap + text))

    def _has_commas(self, member: Node) -> bool:
        return member.parent is not None and member.parent.type in self._dialect.comma_lists


def _is_branch(node: Node) -> bool:
    if node.type == "expression_statement" and node.named_child_count:
        node = node.named_children[0]
    return child(node, *_BODIES) is not None or node.type in ("if_statement", "match_arm")


def _closest_branches(old: list[Node], new: list[Node]) -> tuple[int, int] | None:
    """The places of a branch or loop that is in both, edited."""
    before = [(at, node, tokens(raw(node))) for at, node in enumerate(old[:30]) if _is_branch(node)]
    after = [(at, node, tokens(raw(node))) for at, node in enumerate(new[:30]) if _is_branch(node)]
    scores = [
        (likeness(x, y), a, b) for a, one, x in before for b, other, y in after if one.type == other.type
    ]
    score, a, b = max(scores, default=(0, 0, 0))
    return (a, b) if score >= 0.7 else None
