"""Figures per day, across runs. Days are UTC's."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime

from otto.journal.words import LogEvent


@dataclass
class DayFigures:
    day: date
    shipped: int = 0
    merged: int = 0
    blocked: int = 0
    proven: int = 0
    partly_proven: int = 0
    unproven: int = 0
    retries: int = 0
    cost_usd: float = 0.0
    estimated: bool = False

    @property
    def eventful(self) -> bool:
        return any((self.shipped, self.merged, self.blocked, self.retries, self.cost_usd))

    @property
    def provable(self) -> int:
        """The shipped changes to which proof applies."""
        return self.proven + self.partly_proven + self.unproven

    @property
    def share_proven(self) -> float | None:
        return self.proven / self.provable if self.provable else None

    def count_shipped(self, proof: str | None) -> None:
        self.shipped += 1
        if proof == "proven":
            self.proven += 1
        elif proof == "partly-proven":
            self.partly_proven += 1
        elif proof == "unproven":
            self.unproven += 1


def day_of(event: LogEvent) -> date:
    return datetime.fromtimestamp(event["at"], UTC).date()


def days(events: Iterable[LogEvent]) -> list[DayFigures]:
    """Each day that has an event, in order."""
    found: dict[date, DayFigures] = {}
    merged = set()
    counted_as_blocked = set()
    waiting: dict[object, LogEvent] = {}  # each repository's last list
    for event in events:
        today = day_of(event)
        day = found.setdefault(today, DayFigures(today))
        ticket = (event.get("repo"), event.get("ticket"))
        match event:
            case {"kind": "waiting"}:
                waiting[event.get("repo")] = event
            case {"kind": "agent.done"}:
                day.cost_usd += event.get("cost_usd") or 0
                day.estimated |= bool(event.get("estimated"))
            case {"kind": "merged"}:
                pull = (event.get("repo"), event.get("pull"))
                if pull not in merged:  # a run that was killed may have noted it already
                    merged.add(pull)
                    day.merged += 1
            case {"kind": "attempt"} if event["number"] > 1:  # ticket.done repeats those of earlier runs
                day.retries += 1
            case {"kind": "ticket.done", "outcome": "blocked"}:
                day.blocked += 1
                counted_as_blocked.add(ticket)
            case {"kind": "ticket.done", "outcome": "shipped"}:
                day.count_shipped(event.get("proof"))
                counted_as_blocked.discard(ticket)
    for repo, event in waiting.items():  # a plan or a deployment waits without any ticket having ended
        numbers = [item["number"] for item in event["items"] if item["kind"] != "review"]
        found[day_of(event)].blocked += sum((repo, number) not in counted_as_blocked for number in numbers)
    return [found[today] for today in sorted(found)]
