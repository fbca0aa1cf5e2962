"""Chains of calls and attributes, such as `expect(a).not.toBe(b)`."""

from dataclasses import dataclass

from tree_sitter import Node

from otto.syntax.dialects import dialect_of
from otto.syntax.dialects.dialect import Dialect, Part
from otto.syntax.tokens import children_of, descend, field_text, source_of


@dataclass(frozen=True)
class Chain:
    names: tuple[str, ...]  # from left to right
    arguments: tuple[Node, ...]  # those of all its calls, from left to right
    start: Node | None  # what it starts from, if that is no name
    call_count: int

    @property
    def dotted(self) -> str:
        return ".".join(self.names)


def chain_of(node: Node, dialect: Dialect) -> Chain:
    names: list[str] = []
    arguments: list[Node] = []
    call_count = 0
    link: Node | None = node
    while link and link.type in dialect.links:
        before, name = dialect.links[link.type]
        if name:
            names.append(field_text(link, name))
        if link.type in dialect.calls:
            call_count += 1
            given = link.child_by_field_name("arguments") or link.named_children[-1]
            is_list = given.type in ("arguments", "argument_list")
            arguments += reversed(children_of(given)) if is_list else [given]
        link = link.child_by_field_name(before)
    if link and not link.child_count:
        names.append(source_of(link))
        link = None
    return Chain(tuple(reversed(names)), tuple(reversed(arguments)), link, call_count)


def ways_to_assert(test: Part) -> set[str]:
    """The names in a test that belong to its library of assertions, and say nothing of what it tests."""
    dialect = dialect_of(test.path)
    found = {"assert"}
    for node in descend(test.nodes):
        if node.type in dialect.calls:
            chain = chain_of(node, dialect)
            if chain.names[:1] == ("t",) or dialect.failure.search(chain.dotted):
                found.update(chain.names)
            elif start := dialect.assertion.search(chain.dotted):
                found.update(chain.dotted[start.start() :].split("."))
    return found
