"""Every reason for which a run stops, the kill switches among them (promise 5).

To add a kill switch, put its name in `Stopped` and its row in `STOPS`. The loop, the report and the
daemon all read that table.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from otto.model.events import Outcome
from otto.model.evidence import Proof
from otto.model.policy import Limits

HEADROOM = 1 << 30  # bytes of memory, and of disk, that must be free
Stopped = Literal[
    "spiral",
    "failure-streak",
    "carryover",
    "max-hours",
    "budget",
    "max-tickets",
    "overload",
    "low-confidence",
    "red-base",
    "ci-secrets",
    "refused",
    "infrastructure",
    "interrupted",
    "busy",
    "waiting-for-review",
    "backlog-empty",
    "dry-run",
]


@dataclass(frozen=True)
class TicketResult:
    """How one ticket ended in this run."""

    outcome: Outcome
    proof: Proof | None = None  # of what was pushed
    failed_gates: bool = False
    spiral: bool = False
    retries: int = 0
    cost_usd: float = 0  # the ticket's, over all runs


@dataclass(frozen=True)
class Tally:
    """What the run has used and done so far, and its caps. It is all that a switch may look at."""

    limits: Limits
    max_cost: float | None = None
    seconds: float = 0
    tokens: int = 0
    run_usd: float = 0
    day_usd: float = 0
    free_bytes: int = HEADROOM
    results: Sequence[TicketResult] = ()  # oldest first


@dataclass(frozen=True)
class StopReason:
    because: str  # ends the report's first line
    next: str = ""  # what the operator should do. Empty: it depends on the backlog.
    # What a daemon does. "pause": trying again costs money, so it rests for hours. "retry": it rests
    # for minutes. "go-on": work is left, so it starts the next run. "poll": it waits for a change.
    then: Literal["pause", "retry", "go-on", "poll"] = "pause"
    trips: Callable[[Tally], bool] | None = None  # makes it a kill switch, asked before and after each ticket
    before_calls: bool = False  # it is also asked before each call of an agent


def reached(spent: float, cap: float) -> bool:
    return round(spent, 6) >= cap  # 0.1 ten times over is a dollar


def _spiral(tally: Tally) -> bool:
    return sum(result.spiral for result in tally.results) >= 2


def _failure_streak(tally: Tally) -> bool:
    return len(tally.results) >= 3 and all(result.failed_gates for result in tally.results[-3:])


def _carryover(tally: Tally) -> bool:
    unfinished = sum(result.outcome in ("blocked", "returned") for result in tally.results)
    return len(tally.results) >= 4 and unfinished * 2 > len(tally.results)


def _budget(tally: Tally) -> bool:
    if tally.max_cost and reached(tally.run_usd, tally.max_cost):
        return True
    return reached(tally.day_usd, tally.limits.daily_usd) or tally.tokens >= tally.limits.tokens


# Of several switches that trip at once, the first is named.
STOPS: dict[Stopped, StopReason] = {
    "spiral": StopReason(
        "attempts kept repeating themselves",
        "Read why the agent keeps repeating itself on the blocked tickets.",
        trips=_spiral,
    ),
    "failure-streak": StopReason(
        "three tickets in a row failed their gates",
        "Read why the last three tickets failed their gates: they may share a cause.",
        trips=_failure_streak,
    ),
    "carryover": StopReason(
        "most tickets were left unfinished",
        "Read why most tickets were not finished before you queue more.",
        trips=_carryover,
    ),
    "max-hours": StopReason(
        "the run reached its limit of hours",
        "Run Otto again, or raise --max-hours.",
        then="go-on",
        trips=lambda tally: tally.seconds >= tally.limits.hours * 3600,
        before_calls=True,
    ),
    "budget": StopReason(
        "a limit of money or tokens is reached",
        "Raise the cap on money or tokens, or run Otto again tomorrow.",
        trips=_budget,
        before_calls=True,
    ),
    "max-tickets": StopReason(
        "the run reached its limit of tickets",
        then="go-on",
        trips=lambda tally: len(tally.results) >= tally.limits.tickets,
    ),
    "overload": StopReason(
        "the machine is short of memory or disk",
        "Free some memory or disk space: Otto needs 1 GB of each.",
        then="retry",
        trips=lambda tally: tally.free_bytes < HEADROOM,
    ),
    "low-confidence": StopReason(
        "triage was not confident enough",
        "Make the next ticket clearer, or run Otto again to be asked about it.",
        then="go-on",
    ),
    "red-base": StopReason(
        "the base branch fails its own gates", "Make the base branch pass its gates.", then="retry"
    ),
    "ci-secrets": StopReason(
        "CI would run the agent's code within reach of secrets",
        "Give those jobs an environment that needs approval, or list their secrets in ci_secrets.",
        then="retry",
    ),
    "refused": StopReason(
        "GitHub refuses Otto's branches or drafts",
        "Lift the refusal that is named, then run Otto again.",
        then="retry",
    ),
    "infrastructure": StopReason(
        "something that Otto depends on failed",
        "Fix the fault that is named, then run Otto again.",
        then="retry",
    ),
    "interrupted": StopReason("the run was cut off", "Run Otto again to carry on.", then="go-on"),
    "busy": StopReason(
        "another Otto is at work", "Nothing: another Otto is at work on this repository.", then="poll"
    ),
    "waiting-for-review": StopReason("a pull request waits for review", then="poll"),
    "backlog-empty": StopReason("no ticket is ready", then="poll"),
    "dry-run": StopReason("this was a dry run, and nothing was written", then="poll"),
}


def tripped(tally: Tally) -> list[Stopped]:
    return [name for name, reason in STOPS.items() if reason.trips and reason.trips(tally)]
