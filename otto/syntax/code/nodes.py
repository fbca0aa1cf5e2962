"""Small questions about syntax trees. Nothing here recurses, so no depth of nesting is too great."""

import re
from collections.abc import Container, Iterator

from tree_sitter import Node

COMMENTS = frozenset({"comment", "line_comment", "block_comment", "line_continuation"})
WORD = re.compile(rb"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*")


def raw(node: Node | None) -> bytes:
    if node is None:
        return b""
    return node.text or b""


def field(node: Node | None, *names: str) -> Node | None:
    """The node that these fields lead to, one after the other."""
    for name in names:
        if node is not None:
            node = node.child_by_field_name(name)
    return node


def parts(node: Node | None) -> list[Node]:
    """Its children, less punctuation, keywords and comments."""
    if node is None:
        return []
    return [child for child in node.named_children if child.type not in COMMENTS]


def child(node: Node | None, *types: str) -> Node | None:
    if node is None:
        return None
    return next((each for each in node.children if each.type in types), None)


def walk(node: Node, *, skip: Container[str] = ()) -> Iterator[Node]:
    """It and the named nodes below it, in the file's order, but for what is inside a node of type `skip`."""
    yield node
    pending = node.named_children[::-1]
    while pending:
        each = pending.pop()
        yield each
        if each.type not in skip:
            pending += each.named_children[::-1]


def find(node: Node | None, *types: str) -> list[Node]:
    if node is None:
        return []
    return [each for each in walk(node) if each.type in types]


def is_name(node: Node) -> bool:
    return node.child_count == 0 and "identifier" in node.type


def names_in(*nodes: Node | None) -> list[bytes]:
    return [raw(each) for node in nodes if node is not None for each in walk(node) if is_name(each)]


def compact(node: Node | None) -> bytes:
    return b"".join(raw(node).split())
