"""Finds the tables that tests go through, and gives their rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tree_sitter import Node

from otto.syntax.chains import chain_of
from otto.syntax.checks import UNKNOWN_WORTH, TestCheck
from otto.syntax.dialects import dialect_of
from otto.syntax.dialects.dialect import Dialect, Part
from otto.syntax.tokens import (
    STRINGS,
    children_of,
    descend,
    field_text,
    one_line,
    render,
    source_of,
    split_at,
    string_value,
    tokens_in,
    tokens_of,
)

# A loop is over rows only if it tests something. Other loops set things up.
_TESTS_SOMETHING = re.compile(
    r"assert|expect|should|check|verify|compare|raises|(?:test|run)\w*!?\(|\b(?:it|describe|fail|panic|require)\b"
    r"|\b(?:t|test)[.,]",
    re.I,
)
_OUTCOME = re.compile(r"_*(?:want|expect|exp\b|got|actual|result)", re.I)
_SOUNDS_LIKE_ROWS = re.compile(
    r"^(?!.*(?:ignor|skip|exclu|fail|broken)).*(?:cases|tests|examples|vectors)", re.I
)
_ROW_ATTRIBUTE = re.compile(r"#\[(?:case|test_case)\b|@(?:\w+\.)?example\(")
_MAKES_A_LIST = re.compile(
    r"(?:of|asList|newArrayList|\w+Of|entries|keys|values|enumerate|sorted|list|chain)$"
)
_WRAPPERS = (
    "parenthesized_expression",
    "as_expression",
    "satisfies_expression",
    "reference_expression",
    "binary_operator",
    "composite_literal",
    "array_creation_expression",
    "list_splat",
    "spread_element",
    "range_clause",
)


def names_of_tables(parts: Sequence[Part]) -> frozenset[str]:
    """The variables and functions whose rows some test of the file goes through.

    A helper that goes through the rows that it is given is there too, as `name()`.
    """
    names = set()
    for part in parts:
        dialect = dialect_of(part.path)
        for table in _tables_in_use(part):
            sources = {source_of(node) for node in _sources(table, dialect) if not node.child_count}
            names |= sources
            given = sources.intersection(re.findall(r"\w+", part.head))
            if part.role == "helper" and any(not _OUTCOME.match(name) for name in given):
                names.add(f"{part.name}()")
        for provider in re.findall(r"@MethodSource(?:\(([^)]*)\))?", part.head):
            names |= set(re.findall(r"\w+", provider)) or {part.name}
    return frozenset(name for name in names if not _OUTCOME.match(name))


def find_rows(part: Part, tables: frozenset[str]) -> list[TestCheck]:
    dialect = dialect_of(part.path)
    found = list(_tables_in_use(part))
    is_provider = part.role != "test" and (part.name in tables or re.search("@(?:Param|DataProv)", part.head))
    rows = []
    for node in _nodes_of(part):
        if node.type in dialect.assignments:
            target, value = dialect.assignments[node.type]
            name = field_text(node, target).removeprefix("mut ")
            if name in tables or (
                part.role == "value" and name == part.name and _SOUNDS_LIKE_ROWS.search(name)
            ):
                found += node.children_by_field_name(value)
        elif node.type in dialect.calls and f"{field_text(node, 'function')}()" in tables:
            given = children_of(node.child_by_field_name("arguments"))
            found += [one for one in given if one.type not in dialect.calls]
        elif node.type == "return_statement" and is_provider:
            found += children_of(node)
        elif node.type in ("attribute_item", "decorator") and _ROW_ATTRIBUTE.match(source_of(node)):
            rows.append(_row(node))
    for table in found:
        for source in _sources(table, dialect):
            rows += _rows_of(source, dialect)
    return rows


def _nodes_of(part: Part) -> Iterator[Node]:
    holes = set(part.inside)
    return (node for node in descend(part.nodes, lambda node: node not in holes) if node not in holes)


def _tables_in_use(part: Part) -> Iterator[Node]:
    """The expressions that a loop, a decorator or an annotation takes rows from."""
    dialect = dialect_of(part.path)
    if not part.inside and not re.search(r"for|each|map|@", part.source):
        return
    for node in _nodes_of(part):
        if node.type in dialect.loops:
            clause = next((child for child in node.children if child.type == "range_clause"), node)
            if _TESTS_SOMETHING.search(field_text(node, "body")):
                yield from clause.children_by_field_name(dialect.loops[node.type])
        elif node.type == "annotation" and re.match("(?:Csv|Value)Source", field_text(node, "name")):
            yield from (one for one in descend([node]) if one.type in dialect.lists or '"""' in one.type)
        elif node.type in dialect.calls and dialect.table_call:
            yield from _tables_of_call(node, dialect, dialect.table_call)


def _tables_of_call(call: Node, dialect: Dialect, table_call: re.Pattern[str]) -> list[Node]:
    callee = call.child_by_field_name("function") or call
    if callee.type in dialect.calls and callee != call:
        return []
    before, name = dialect.links.get(callee.type, ("", ""))
    verb = field_text(callee, name) if name else source_of(callee)
    if not table_call.search(f".{verb}"):
        return []
    given = call.child_by_field_name("arguments")
    arguments = [given] if given and given.type in STRINGS else children_of(given)
    if arguments and arguments[-1].type in dialect.functions:
        is_testing = _TESTS_SOMETHING.search(source_of(arguments[-1]))
        return callee.children_by_field_name(before) if is_testing and before else []
    if verb not in ("each", "for") and not (call.parent and call.parent.type in ("decorator", "assignment")):
        return []
    named = [one for one in arguments if field_text(one, "name") in ("argvalues", "params")]
    if named:
        return named[0].children_by_field_name("value")
    return arguments[1:2] if verb == "parametrize" else arguments[:1]


def _sources(table: Node, dialect: Dialect) -> Iterator[Node]:
    """The lists and names that an expression takes its rows from."""
    waiting = [table]
    while waiting:
        node = waiting.pop()
        is_single = node.type == "expression_list" and node.named_child_count == 1
        if node.type in _WRAPPERS or is_single:
            waiting += [one for one in reversed(children_of(node)) if "type" not in one.type]
        elif node.type in ("list_comprehension", "generator_expression"):
            clauses = [one for one in children_of(node) if one.type == "for_in_clause"]
            waiting += [source for clause in clauses for source in clause.children_by_field_name("right")]
        elif node.type == "new_expression":
            waiting += children_of(node.child_by_field_name("arguments"))
        elif node.type == "macro_invocation":
            waiting.append(node.named_children[-1])
        elif node.type in dialect.links:
            yield from _sources_of_chain(node, dialect, waiting)
        else:
            yield node
            if node.type in dialect.lists:
                waiting += [one for one in children_of(node) if one.type in ("list_splat", "spread_element")]


def _sources_of_chain(node: Node, dialect: Dialect, waiting: list[Node]) -> Iterator[Node]:
    chain = chain_of(node, dialect)
    given = node.child_by_field_name("arguments")
    if chain.start:
        waiting.append(chain.start)
    elif given and children_of(given) and _MAKES_A_LIST.match(chain.names[-1]):
        if given.type in dialect.lists and given.named_child_count > 1:
            yield given
        else:
            waiting += children_of(given)
    else:
        if chain.call_count == 1 and (chain.arguments or len(chain.names) == 1):
            yield node
        if not chain.arguments:
            yield from (one for one in descend([node]) if one.type.endswith("identifier"))


def _rows_of(table: Node, dialect: Dialect) -> list[TestCheck]:
    if table.type == "template_string":
        lines = [one_line(line) for line in string_value(table).split("\n") if "${" in line]
        return [TestCheck("row", line, tokens_in(line)) for line in lines]
    if table.type == "token_tree":
        rows = split_at(tokens_of([table])[1:-1], (",",))
        return [TestCheck("row", render(row), row) for row in rows]
    if table.type in dialect.calls:
        # Its rows are made elsewhere, and may be all those that stood here.
        return [replace(_row(table), worth=UNKNOWN_WORTH, is_guard=True)]
    items = children_of(table) if table.type in dialect.lists else []
    return [_row(item) for item in items if "comprehension" not in item.type and "splat" not in item.type]


def _row(node: Node) -> TestCheck:
    return TestCheck("row", one_line(source_of(node)), tokens_of([node]))
