"""What the reading of tests needs to know about a language."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from tree_sitter import Node

from otto.model.source import TestCase
from otto.syntax.tokens import Tokens, source_of, tokens_of, without_separators

# A hook runs unasked around tests. A statement is whatever else stands outside of them.
PartRole = Literal["test", "group", "helper", "value", "import", "hook", "statement"]


@dataclass(frozen=True, eq=False)
class Scope:
    """Where in a file a part stands."""

    path: str
    root: Node
    around: tuple["Part", ...] = ()  # outermost first


@dataclass(frozen=True, eq=False)
class Part:
    """A test, or one of the things that stand around tests."""

    role: PartRole
    scope: Scope
    nodes: tuple[Node, ...]  # its attributes, and last itself
    names: tuple[str, ...] = ()  # its title, or the names that it defines
    title: Node | None = None  # where its name is written
    body: Node | None = None
    inside: tuple[Node, ...] = ()  # the blocks in it whose statements are parts by themselves
    pattern: str = ""  # see TestCase
    origins: tuple[str, ...] = ()  # for an import: what each name stands for
    suite: tuple[str, ...] = ()  # a group that it belongs to without standing in it
    remarks: Tokens = ()  # comments that the runner reads

    @property
    def path(self) -> str:
        return self.scope.path

    @property
    def name(self) -> str:
        return self.names[0] if self.names else ""

    @cached_property
    def groups(self) -> tuple[str, ...]:
        return (*(part.name for part in self.scope.around if part.role == "group"), *self.suite)

    @cached_property
    def case(self) -> TestCase:
        line = (self.title or self.nodes[-1]).start_point[0] + 1
        return TestCase(self.path, self.groups, self.name, line, self.pattern)

    @cached_property
    def source(self) -> str:
        return "\n".join(source_of(node) for node in self.nodes)

    @cached_property
    def tokens(self) -> Tokens:
        """All but its name and the parts inside it."""
        without = {*self.inside, self.title} if self.title else set(self.inside)
        return tokens_of(self.nodes, without, nesting=True) + self.remarks

    @cached_property
    def form(self) -> Tokens:
        """What stays the same when it is renamed, moved, commented or formatted."""
        return without_separators(self.tokens)

    @cached_property
    def head(self) -> str:
        """Its text up to its body: the decorators, attributes and modifiers."""
        last = self.nodes[-1]
        length = self.body.start_byte - last.start_byte if self.body else None
        own = (last.text or b"")[:length].decode(errors="replace")
        return "\n".join([*(source_of(node) for node in self.nodes[:-1]), own])


@dataclass(frozen=True)
class Dialect:
    """The sets and the keys of the mappings are types of nodes. The patterns are searched for."""

    # What a statement of a file or group is, given with its attributes. None: it is nothing to the tests.
    read: Callable[[tuple[Node, ...], Scope], Part | None]
    calls: frozenset[str]
    links: Mapping[str, tuple[str, str]]  # in a chain: the fields for what comes before, and the name
    assignments: Mapping[str, tuple[str, str]]  # the fields for the target and the value
    loops: Mapping[str, str]  # the field for what it goes through
    lists: frozenset[str]
    functions: frozenset[str]
    assertion: re.Pattern[str]  # in the names of a chain, joined by dots
    failure: re.Pattern[str]  # the same, for a call that always fails
    skip: re.Pattern[str]  # in a test's tokens, joined by nothing
    canary: str  # a statement that fails, where {0} and {1} together are the text to print
    must_fail: re.Pattern[str] | None = None  # in the head of a test that passes by failing
    table_call: re.Pattern[str] | None = None  # in the names of a chain whose lists are rows
    swallows: re.Pattern[str] | None = None  # in the head of a handler that catches failed assertions
    only: re.Pattern[str] | None = None  # in the head of a test or group that shuts out the others
    inverts: re.Pattern[str] | None = None  # in a test's head: it must fail, and a runner calls that a pass
    attributes: frozenset[str] = frozenset()  # they stand before what they belong to
    last_definition_wins: bool = False
    shared_objects: frozenset[str] = frozenset()  # reached with no import
