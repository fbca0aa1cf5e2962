"""ESLint's RuleTester takes its tests as rows: `tester.run(name, rule, { valid: [...], invalid: [...] })`."""

import re
from collections import Counter
from collections.abc import Sequence

from tree_sitter import Node

from otto.syntax.dialects.dialect import Part
from otto.syntax.tokens import (
    Tokens,
    children_of,
    descend,
    field_text,
    source_of,
    tokens_of,
    without_separators,
)

_SHUTS_OUT_THE_OTHERS = re.compile(r"""\bonly["']?\s*:|\.only\(""")


def without_added_cases(old: Sequence[Part], new: Sequence[Part]) -> tuple[list[Part], list[Part]]:
    """Both sides, less the calls of `run` that are new and the statements that only gained rows."""
    before, after = list(old), list(new)
    old_forms, new_forms = {part.form for part in old}, {part.form for part in new}
    edited = {_frame(part): part for part in old if part.form not in new_forms and _rows(part)}
    for part in new:
        if part.form in old_forms or not _rows(part) or _SHUTS_OUT_THE_OTHERS.search(part.source):
            continue
        was = edited.pop(_frame(part), None)
        if was and _counted_rows(was) <= _counted_rows(part):
            before.remove(was)
            after.remove(part)
        elif not was and _lists_of(children_of(part.nodes[-1])[0]):
            after.remove(part)
    return before, after


def _frame(part: Part) -> Tokens:
    """All but the rows."""
    return without_separators(tokens_of(part.nodes, [row for _, row in _rows(part)]))


def _counted_rows(part: Part) -> Counter[tuple[int, Tokens]]:
    return Counter((at, without_separators(tokens_of([row]))) for at, row in _rows(part))


def _rows(part: Part) -> list[tuple[int, Node]]:
    """Each with the number of its list."""
    if part.role != "statement" or "valid" not in part.source:
        return []
    lists = [found for node in descend(part.nodes) for found in _lists_of(node)]
    return [(at, row) for at, found in enumerate(lists) for row in children_of(found)]


def _lists_of(call: Node) -> list[Node]:
    """The arrays of valid and invalid cases, if it is a call of `run`."""
    if call.type != "call_expression" or not field_text(call, "function").endswith(".run"):
        return []
    arguments = children_of(call.child_by_field_name("arguments"))
    pairs = children_of(arguments[2]) if len(arguments) == 3 else []
    values = [
        _before_map(value)
        for pair in pairs
        if field_text(pair, "key").strip("\"'") in ("valid", "invalid")
        for value in pair.children_by_field_name("value")
    ]
    return [value for value in values if value.type == "array"]


def _before_map(value: Node) -> Node:
    """`[...]` for `[...].map(load)`."""
    callee = value.child_by_field_name("function")
    mapped = callee.child_by_field_name("object") if callee and source_of(callee).endswith(".map") else None
    return mapped or value
