"""The things that a test can lose: its assertions, and the rows of its tables."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from tree_sitter import Node

from otto.syntax.claims import Strength
from otto.syntax.tokens import Tokens, called_in, is_name, is_value, without_separators, words_of

UNKNOWN_WORTH = 1000  # of a helper or a table whose text is in no changed file


@dataclass(frozen=True, eq=False)
class TestCheck:
    kind: Literal["assertion", "row", "call"]  # call: of what may be a helper, in a file that did not change
    text: str  # on one line
    tokens: Tokens
    strength: Strength = "plain"
    operands: tuple[Tokens, ...] = ()
    inputs: frozenset[str] = frozenset()  # the names and values that its variables were made from
    worth: int = 1  # how many assertions it may stand for, as the call of a helper does
    is_guard: bool = False  # it only makes sure that the test can go on, as `if err != nil` does
    is_error: bool = False  # it expects one
    versions: frozenset[str] = frozenset()  # the names of those on which it depends whether it is reached
    origin: Node | None = None  # the assignment of its variable

    @property
    def counts(self) -> bool:
        """Whether it is known to be able to fail a test."""
        return self.kind != "call" and self.strength != "empty"

    @cached_property
    def key(self) -> Tokens:
        """The same for the same check in another layout."""
        bare = (token for token in without_separators(self.tokens) if token not in ("(", ")"))
        return (self.kind, "never fails" if self.strength == "empty" else "", *bare)

    @cached_property
    def words(self) -> frozenset[str]:
        return words_of(self.tokens)

    @cached_property
    def reach(self) -> frozenset[str]:
        return self.words | self.inputs

    @cached_property
    def values(self) -> frozenset[str]:
        return frozenset(filter(is_value, self.words))

    @cached_property
    def calls(self) -> frozenset[str]:
        """What it calls in its operands, and so not its own way to assert."""
        return frozenset(name for operand in self.operands for name in called_in(operand))

    @cached_property
    def subjects(self) -> tuple[Tokens, ...]:
        """The operands that the code has a part in."""
        named = [operand for operand in self.operands if any(map(is_name, operand))]
        return tuple(operand for operand in named if operand[1:2] != ("=",) and operand[0][:1] != '"')

    @cached_property
    def matter(self) -> frozenset[str]:
        """The names of what it is about."""
        names = self.inputs.union(*self.subjects)
        return frozenset(filter(is_name, names)) - {"self", "this", "new", "await"}

    @cached_property
    def given(self) -> frozenset[str]:
        """The values that make up its case, as against those that it expects."""
        if self.kind == "row":
            return self.values
        arguments = (operand for operand in self.subjects if "(" in operand)
        return frozenset(filter(is_value, self.inputs.union(*arguments)))

    @cached_property
    def marks(self) -> frozenset[Tokens]:
        """Its outline without the values, and its operands without the library."""
        outline = tuple(
            "" if is_value(token) else token for token in self.key if token not in ("-", "<b>", "<r>", "<f>")
        )
        operands = tuple(" ".join(operand) for operand in sorted(self.operands))
        return frozenset(filter(None, (outline, operands)))


def gist_of(words: Iterable[str]) -> frozenset[str]:
    """The numbers, and the words in the strings. These survive when values are written another way."""
    values = " ".join(word for word in words if is_value(word) and word not in ("true", "false", "null"))
    return frozenset(re.findall(r"\w+|[^\w\s\"]{3,}", values))
