"""Doctests, which stand in the documentation of the code that they test."""

import re
from collections import Counter
from dataclasses import dataclass

from tree_sitter import Node

from otto.syntax.code.edits import Edit, after_bom, apply, insertion
from otto.syntax.code.nodes import COMMENTS, child, field, parts, raw
from otto.syntax.code.outline import Item, Source
from otto.syntax.parse import language_of

_EXAMPLE = {"python": b">>> ", "rust": b"```"}


@dataclass(frozen=True)
class _Documentation:
    name: bytes  # of its function or class; empty for that of the file
    nodes: list[Node]
    start: int  # where it stands, or would
    gap: bytes = b""  # between it and what follows, if it is put there

    @property
    def text(self) -> bytes:
        return b"".join(map(raw, self.nodes))


def documented_examples(path: str, content: bytes) -> list[tuple[str, str]]:
    """Each piece of documentation that has examples, after the name of what it describes."""
    if not _has_examples(path, content):
        return []
    found = [each for each in _documentation(path, content).values() if _has_examples(path, each.text)]
    return [(each.name.decode(errors="replace"), each.text.decode(errors="replace")) for each in found]


def with_examples(path: str, code_from: bytes, examples_from: bytes) -> bytes:
    """One version's code with another's doctests."""
    if not _has_examples(path, code_from + examples_from):
        return code_from
    wanted, edits = _documentation(path, examples_from), []
    for key, present in _documentation(path, code_from).items():
        text = wanted[key].text if key in wanted else b""
        if text != present.text and _has_examples(path, text + present.text):
            edits += _replacing(present, text or (b'""' if language_of(path) == "python" else b""))
    return apply(code_from, edits)


def _has_examples(path: str, text: bytes) -> bool:
    mark = _EXAMPLE.get(language_of(path) or "")
    return mark is not None and mark in text


def _replacing(present: _Documentation, text: bytes) -> list[Edit]:
    if not present.nodes:
        return [insertion(present.start, text + present.gap)]
    first, *others = present.nodes
    return [Edit(*first.byte_range, text), *(Edit(*node.byte_range) for node in others)]


def _documentation(path: str, content: bytes) -> dict[object, _Documentation]:
    source = Source(path, content)
    read = _docstring if source.dialect.indented else _doc_comments
    found: dict[object, _Documentation] = {(): read(source, None)}
    seen: Counter[tuple[bytes, ...]] = Counter()
    for item in source.all_items:
        if item.kind in ("function", "group") or (item.name and not source.dialect.indented):
            seen[item.key] += 1
            found[item.key, seen[item.key]] = read(source, item)
    return found


def _docstring(source: Source, item: Item | None) -> _Documentation:
    name = item.name if item else b""
    statements = parts((item.body or item.core) if item else source.root)
    if not statements:
        return _Documentation(name, [], item.end if item else len(source.content), b"\n")
    first = statements[0]
    is_docstring = first.type == "expression_statement" and child(first, "string") is not None
    start = first.start_byte
    gap = b"\n" + source.indent_at(start) if source.starts_line(start) else b"; "
    return _Documentation(name, [first] if is_docstring else [], start, gap)


def _doc_comments(source: Source, item: Item | None) -> _Documentation:
    if item is None:
        inner = [each for each in source.root.children if each.type in COMMENTS and field(each, "inner")]
        return _Documentation(b"", inner, after_bom(source.content))
    above, node = list[Node](), item.node.prev_named_sibling
    while node and (node.type in COMMENTS or node.type == "attribute_item"):
        if field(node, "outer") or re.match(rb"#\[doc\s*=", raw(node)):
            above.insert(0, node)
        node = node.prev_named_sibling
    return _Documentation(item.form.owner or item.name, above, item.start)
