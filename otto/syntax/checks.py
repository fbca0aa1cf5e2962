"""The things that a test can lose: its assertions, and the rows of its tables."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from otto.syntax.claims import Strength
from otto.syntax.tokens import Tokens, called_in, is_value, without_separators, words_of


@dataclass(frozen=True, eq=False)
class Check:
    kind: Literal["assertion", "row", "call"]  # call: of what may be a helper, in a file that did not change
    text: str  # on one line
    tokens: Tokens
    strength: Strength = "plain"
    operands: tuple[Tokens, ...] = ()
    inputs: frozenset[str] = frozenset()  # the names and values that its variables were made from
    worth: int = 1  # how many assertions it may stand for, as the call of a helper does
    is_guard: bool = False  # it only makes sure that the test can go on, as `if err != nil` does
    run: int = 0  # assertions with nothing else between them have the same number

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
