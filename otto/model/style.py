"""How a repository wants its titles and commit messages."""

from dataclasses import dataclass
from typing import Literal

from otto.model.tickets import BranchRule

TYPES = ("feat", "fix", "docs", "refactor", "test", "chore", "perf", "build", "ci", "style", "revert")
HISTORY = "its history"
Case = Literal["any", "lower-first", "upper-first", "lower"]


@dataclass(frozen=True, kw_only=True)
class Style:
    sources: tuple[str, ...] = ()  # what says so: paths, HISTORY or "a ruleset". Empty: nothing does.
    types: tuple[str, ...] = ()  # of `type(scope): description`. Empty: subjects are plain.
    scopes: tuple[str, ...] = ()  # empty: any
    needs_scope: bool = False
    marks_breaks: bool = True  # a `!` before the colon is allowed
    case: Case = "any"  # of the description
    width: int = 72  # of the subject
    body_width: int | None = None  # if a linter limits it
    patterns: tuple[str, ...] = ()  # regular expressions that a linter holds the subject against
    branch_rules: tuple[BranchRule, ...] = ()  # patterns for whole messages, on Otto's branch
    base_rules: tuple[BranchRule, ...] = ()  # and on the base, where they meet a merge
    examples: tuple[str, ...] = ()  # recent subjects

    @property
    def is_checked(self) -> bool:
        """By a program, which is stricter than people are."""
        return any(source != HISTORY for source in self.sources)
