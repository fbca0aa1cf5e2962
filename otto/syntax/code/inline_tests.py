"""Rust's tests, which stand in the same file as the code."""

from collections import defaultdict

from tree_sitter import Node

from otto.syntax.code.edits import Edit, apply, insertion
from otto.syntax.code.nodes import parts
from otto.syntax.code.outline import Item, Source, with_comments
from otto.syntax.parse import language_of

InlinePlace = tuple[bytes, ...]  # the modules and impls around a test


def split_inline_tests(path: str, content: bytes) -> tuple[bytes, bytes]:
    """A Rust file's code, and its `#[cfg(test)]` and `#[test]` items. Other files are all code."""
    if language_of(path) != "rust" or b"test" not in content:
        return content, b""
    spans = sorted(span for spans in _tests(Source(path, content)).values() for span in spans)
    code = apply(content, [Edit(start, end) for start, end in spans])
    return code, b"".join(content[start:end] for start, end in spans)


def with_inline_tests(path: str, code_from: bytes, tests_from: bytes) -> bytes:
    """One version's code with another's inline tests."""
    if language_of(path) != "rust":
        return code_from
    code = Source(path, code_from)
    groups = {group.key: group for group in _groups(code)}
    present, wanted = _tests(code), _tests(Source(path, tests_from))
    edits = []
    for place in dict.fromkeys([*present, *wanted]):
        texts = [tests_from[start:end] for start, end in wanted.get(place, [])]
        spans = present.get(place, [])
        # Each takes the place of an old one, so that equal tests give equal bytes. The last takes the rest.
        for number, (start, end) in enumerate(spans, 1):
            taken = texts[number - 1 :] if number == len(spans) else texts[number - 1 : number]
            edits.append(Edit(start, end, b"".join(taken)))
        if not spans:
            edits.append(_added(code, groups, place, b"".join(texts)))
    return apply(code_from, edits)


def _added(code: Source, groups: dict[InlinePlace, Item], place: InlinePlace, text: bytes) -> Edit:
    while place and place not in groups:
        name = place[-1]
        if name.startswith(b"impl "):
            return insertion(0, b"")  # The type that these helpers belong to may not exist.
        text = b"\nmod %s {%s\n}" % (name, text)
        place = place[:-2]
    if place:
        return insertion(groups[place].core.end_byte - 1, text + b"\n")
    end = len(code.content.rstrip())
    return insertion(end, text if text[:1].isspace() or not end else b"\n" + text)


def _groups(source: Source) -> list[Item]:
    return [
        item for item in source.all_items if item.kind == "group" and item.core.type == "declaration_list"
    ]


def _tests(source: Source) -> dict[InlinePlace, list[tuple[int, int]]]:
    """Where the tests stand, each with the blank space before it."""
    is_test = source.dialect.is_test
    if is_test(each for each in parts(source.root) if each.type == "inner_attribute_item"):
        return {(): [(0, len(source.content))]}
    spans = defaultdict(list)
    bodies: list[tuple[InlinePlace, Node]] = [
        ((), source.root),
        *((each.key, each.core) for each in _groups(source)),
    ]
    for place, body in bodies:
        attributes = []
        for node in parts(body):
            if node.type == "attribute_item":
                attributes.append(node)
                continue
            if is_test(attributes):
                start = source.last_word(with_comments(source, attributes)[0].start_byte)
                spans[place].append((start, node.end_byte))
            attributes = []
    return spans
