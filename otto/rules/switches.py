"""The kill switches (promise 5). Each trips once the amount spent has reached its cap."""

from dataclasses import dataclass, field

from otto.model.events import Outcome, Stopped
from otto.model.policy import Limits

HEADROOM = 1 << 30  # bytes of memory, and of disk, that must be free


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    failed_gates: bool = False
    spiral: bool = False


@dataclass(frozen=True)
class Tally:
    seconds: float = 0
    tokens: int = 0
    run_usd: float = 0
    day_usd: float = 0
    free_bytes: int = HEADROOM
    results: list[Result] = field(default_factory=list)


def reached(spent: float, cap: float) -> bool:
    return round(spent, 6) >= cap  # 0.1 ten times over is a dollar


def before_attempt(tally: Tally, limits: Limits, max_cost: float | None) -> Stopped | None:
    if tally.seconds >= limits.hours * 3600:
        return "max-hours"
    money = reached(tally.day_usd, limits.daily_usd) or (max_cost and reached(tally.run_usd, max_cost))
    return "budget" if money or tally.tokens >= limits.tokens else None


def between_tickets(tally: Tally, limits: Limits, max_cost: float | None) -> Stopped | None:
    results = tally.results
    unfinished = sum(result.outcome in ("blocked", "returned") for result in results)
    if sum(result.spiral for result in results) >= 2:
        return "spiral"
    if len(results) >= 3 and all(result.failed_gates for result in results[-3:]):
        return "failure-streak"
    if len(results) >= 4 and unfinished * 2 > len(results):
        return "carryover"
    if stopped := before_attempt(tally, limits, max_cost):
        return stopped
    if len(results) >= limits.tickets:
        return "max-tickets"
    return "overload" if tally.free_bytes < HEADROOM else None
