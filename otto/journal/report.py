"""What a run did, folded from its events alone (promise 10). `brief` puts it into words."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from otto.journal.words import LogEvent, unescaped, verdict
from otto.rules.switches import STOPS
from otto.text.clean import cut

_CALM = {name for name, reason in STOPS.items() if reason.then == "poll"}
_NEWS = {"repair", "merged", "deployment", "goal.plan", "goal.done"}
_WORK = _NEWS | {"ticket.started", "ticket.done", "agent.done", "approval"}


@dataclass
class TicketFacts:
    """One ticket in one run."""

    number: int
    title: str = ""
    at: float = 0  # of its last event
    phase: str = ""
    done: LogEvent | None = None  # None while it is in hand
    gates: dict[str, str] = field(default_factory=dict)
    run_usd: float = 0
    run_estimated: bool = False
    total_usd: float = 0
    total_estimated: bool = False
    in_a_call: bool = False  # an agent was called, and has not come back

    def charge(self, usd: float, *, estimated: bool) -> None:
        self.run_usd += usd
        self.total_usd += usd
        self.run_estimated |= estimated
        self.total_estimated |= estimated


class Report:
    def __init__(self, repo: str = "", events: Iterable[LogEvent] = (), *, running: bool = False) -> None:
        self.repo, self.running = repo, running
        self.run = self.url = self.next = self.error = ""
        self.started = 0.0
        self.stopped = "interrupted"  # until the log says how the run ended
        self.ended = self.dry_run = False
        self.cost_usd, self.tokens, self.estimated = 0.0, 0, False
        self.tickets: dict[int, TicketFacts] = {}
        self.waiting: list[dict[str, Any]] | None = None  # None if the run never came to know
        self.eligible: list[LogEvent] = []
        self.skipped: list[LogEvent] = []
        self.news: deque[LogEvent] = deque(maxlen=1000)
        self.worked = False
        for event in events:
            self.add(event)

    @property
    def eventful(self) -> bool:
        """Something happened or went wrong, so that a person may want to hear of it."""
        return self.worked or bool(self.error) or self.stopped not in _CALM

    def add(self, event: LogEvent) -> None:
        number, kind = event.get("ticket"), event["kind"]
        self.repo = self.repo or event.get("repo", "")
        self.worked |= kind in _WORK
        if kind in _NEWS:
            self.news.append(event)
        elif kind == "run.started":
            self.run, self.started = event.get("run", ""), event.get("at", 0)
            self.dry_run = bool(event.get("dry_run"))
        elif kind == "queue":
            self.eligible, self.skipped = event.get("eligible", []), event.get("skipped", [])
        elif kind == "waiting":
            self.url = event["url"]
            self.waiting = [item | {"reason": unescaped(item["reason"])} for item in event["items"]]
        elif kind == "agent.done":
            self.cost_usd += event.get("cost_usd") or 0
            self.tokens += event.get("tokens") or 0
            self.estimated |= bool(event.get("estimated"))
        elif kind == "run.ended":
            self.ended, self.stopped = True, event["stopped"]
            self.next, self.error = event.get("next") or "", event.get("error") or ""
        if number is not None and kind in ("ticket.started", "ticket.done"):
            self.tickets.setdefault(number, TicketFacts(number))
        if number in self.tickets:
            self._add_to_ticket(self.tickets[number], event)

    def _add_to_ticket(self, ticket: TicketFacts, event: LogEvent) -> None:
        ticket.at = event.get("at", 0)
        match event["kind"]:
            case "ticket.started":
                ticket.title, ticket.done = event.get("title", ""), None
                ticket.total_usd = event.get("cost_usd", ticket.total_usd)
                ticket.total_estimated |= bool(event.get("estimated"))
            case "phase":
                ticket.phase = event["name"]
            case "attempt":
                ticket.gates.clear()  # they judged an earlier commit
            case "check" if not event.get("short"):  # the proof stands for those
                ticket.gates[event["name"]] = verdict(event)
            case "agent.prompt":
                ticket.in_a_call = True
            case "agent.done":
                ticket.in_a_call = False
                ticket.charge(event.get("cost_usd") or 0, estimated=bool(event.get("estimated")))
            case "ticket.done":
                self._finish(ticket, event)

    def _finish(self, ticket: TicketFacts, done: LogEvent) -> None:
        total = done.get("cost_usd") or 0.0
        if ticket.in_a_call and done.get("estimated"):  # the ledger has charged the call that was cut off
            estimate = max(total - ticket.total_usd, 0)
            ticket.charge(estimate, estimated=True)
            self.cost_usd, self.estimated = self.cost_usd + estimate, True
        ticket.done, ticket.total_usd, ticket.in_a_call = done, total, False
        ticket.total_estimated |= bool(done.get("estimated"))
        if done["outcome"] != "returned":
            self.eligible = [entry for entry in self.eligible if entry["number"] != ticket.number]

    def json(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return {
            "schema": 1,
            "repo": self.repo,
            "stopped": self.stopped,
            "next": self.next,
            "error": self.error,
            "waiting": [_without_comment(item) for item in self.waiting or ()],
            "handled": [_handled(ticket, ticket.done) for ticket in self.tickets.values() if ticket.done],
            "eligible": [{"number": entry["number"], "title": entry["title"]} for entry in self.eligible],
            "skipped": [{"number": entry["number"], "reason": entry["reason"]} for entry in self.skipped],
        }

    def summary(self) -> dict[str, Any]:
        """The run's line in autopilot.jsonl, whose size does not grow with the backlog."""
        return {
            "repo": self.repo,
            "stopped": self.stopped,
            "next": cut(self.next, 1000),
            "handled": self.json()["handled"],
            "left": len(self.eligible) + len(self.skipped),
            "cost_usd": round(self.cost_usd, 6),
            "estimated": self.estimated,
            "tokens": self.tokens,
            "error": cut(self.error, 1000),
        }


def failed_ending(repo: str, error: str, at: float) -> LogEvent:
    """The last event of a run that could not write one itself."""
    remedy = STOPS["infrastructure"].next
    return {
        "kind": "run.ended",
        "at": at,
        "repo": repo,
        "stopped": "infrastructure",
        "next": remedy,
        "error": error,
    }


def _without_comment(item: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in item.items() if name != "comment"}


def _handled(ticket: TicketFacts, done: LogEvent) -> dict[str, Any]:
    return {
        "number": ticket.number,
        "outcome": done["outcome"],
        "pull": done.get("pull") or None,
        "retries": done.get("retries") or 0,
        "proof": done.get("proof") or "not-applicable",
        "cost_usd": round(ticket.total_usd, 6),
    }
