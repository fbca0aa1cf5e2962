"""Figures per day, across runs. Days are UTC's."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime

from otto.journal.words import Event


@dataclass
class Day:
    day: date
    shipped: int = 0
    merged: int = 0
    blocked: int = 0
    proven: int = 0
    unproven: int = 0
    retries: int = 0
    cost_usd: float = 0.0
    estimated: bool = False

    @property
    def share_proven(self) -> float | None:
        """Of the shipped changes to which proof applies. None if there were none."""
        return self.proven / (self.proven + self.unproven) if self.proven or self.unproven else None


def day_of(event: Event) -> date:
    return datetime.fromtimestamp(event["at"], UTC).date()


def days(events: Iterable[Event]) -> list[Day]:
    """Each day that has an event, in order."""
    found: dict[date, Day] = {}
    merged = set()
    for event in events:
        today = day_of(event)
        day = found.get(today) or found.setdefault(today, Day(today))
        if event["kind"] == "agent.done":
            day.cost_usd += event.get("cost_usd") or 0
            day.estimated |= bool(event.get("estimated"))
        elif event["kind"] == "merged" and (pull := (event.get("repo"), event.get("pull"))) not in merged:
            merged.add(pull)  # a run that was killed may have noted it already
            day.merged += 1
        elif event["kind"] == "attempt":  # ticket.done would repeat the retries of earlier runs
            day.retries += event["number"] > 1
        elif event["kind"] == "ticket.done":
            day.blocked += event["outcome"] == "blocked"
            if event["outcome"] == "shipped":
                day.shipped += 1
                day.proven += event.get("proof") == "proven"
                day.unproven += event.get("proof") == "unproven"
    return [found[today] for today in sorted(found)]
