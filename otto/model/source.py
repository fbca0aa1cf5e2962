"""What the parser finds in the files of a change."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class TestCase:
    """A test as it is written. A runner may report many rows for it."""

    path: str
    groups: tuple[str, ...]  # the classes, modules or `describe` blocks around it, outermost first
    name: str  # its function's name, or its title
    line: int
    pattern: str = ""  # for a title that is computed: a regular expression for what it may become

    def __str__(self) -> str:
        return f"`{self.name}` in {self.path}"


LossKind = Literal["assertion", "row", "vaguer", "cannot-fail", "inverted", "only", "shadowed", "doctest"]


@dataclass(frozen=True)
class Loss:
    """One way in which tests check less than they did."""

    kind: LossKind
    path: str
    lost: tuple[str, ...]  # the assertions or rows, each on one line. An approval covers exactly these.
    instead: tuple[str, ...] = ()  # what stands in their place


@dataclass(frozen=True)
class TestEdit:
    """A test that was added, removed, renamed, moved or edited."""

    old: TestCase | None  # None: it is new
    new: TestCase | None  # None: it has no successor
    edited: bool = False  # it differs in more than its name, place, comments and formatting
    losses: tuple[Loss, ...] = ()  # for a removed test, those of its checks that stand nowhere else now
    calls: frozenset[str] = frozenset()  # the names that its new or changed statements call
    newly_skips: bool = False  # it gained a skip or an expected failure, perhaps on a condition
    inverted: bool = False  # it is meant to fail, and its runner may report that as a pass


@dataclass(frozen=True)
class SupportEdit:
    """A change to what tests rely on: a helper, fixture, import, constant or file of data."""

    path: str
    names: frozenset[str]  # what it changes, by the names that a test would use. Empty: it may be anything.
    disturbs: bool  # False if it only adds what no old test can meet
    patches: frozenset[str] = frozenset()  # the names in other modules that it newly assigns to
    losses: tuple[Loss, ...] = ()
    only_adds_cases: bool = False  # it disturbs only by new rows of tests, so nothing needs a reader's eye


@dataclass(frozen=True)
class TestChanges:
    edits: tuple[TestEdit, ...] = ()
    support: tuple[SupportEdit, ...] = ()


@dataclass(frozen=True)
class Block:
    """One changed piece of code that can be taken out by itself."""

    path: str
    line: int  # in the new file; for a deletion, where it stood
    without: bytes | None  # the new file with only this block taken out; None if there is then no file
