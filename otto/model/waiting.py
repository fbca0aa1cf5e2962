"""One thing that only a person can move on."""

from dataclasses import dataclass
from typing import Literal

WaitKind = Literal["review", "question", "approval", "goal-plan", "deployment", "blocked"]


@dataclass(frozen=True)
class Waiting:
    kind: WaitKind
    number: int  # of the issue
    title: str
    url: str  # where to act
    reason: str  # one line of Markdown
    action: str
    pull: int | None = None
    questions: tuple[str, ...] = ()  # in the agent's words
    comment: str = ""  # the Markdown in which Otto asked
