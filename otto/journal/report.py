"""What a run did, folded from its events alone (promise 10)."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from otto.journal.words import LogEvent, describe, money, one_line, outcome, proof_words, verdict
from otto.rules.gates.words import counted
from otto.rules.switches import STOPS
from otto.text.clean import cut, line

_BECAUSE: dict[str, str] = {name: reason.because for name, reason in STOPS.items()}
_CALM = {name for name, reason in STOPS.items() if reason.then == "poll"}
_NEWS = {"repair", "merged", "deployment", "goal.plan", "goal.done"}
_WORK = _NEWS | {"ticket.started", "ticket.done", "agent.done", "approval"}
_MARKDOWN_ROWS = 100  # a section's share of the megabyte that a step summary may have


@dataclass
class _TicketFacts:
    title: str = ""
    estimated: bool = False
    gates: dict[str, str] = field(default_factory=dict)


class Report:
    def __init__(self, repo: str = "", events: Iterable[LogEvent] = ()) -> None:
        self.repo = repo
        self.stopped = "interrupted"  # until the log says how the run ended
        self.ended = False
        self.next = self.error = ""
        self.cost_usd, self.tokens, self.estimated = 0.0, 0, False
        self._worked = False
        self._tickets: defaultdict[int | None, _TicketFacts] = defaultdict(_TicketFacts)
        self._done: dict[int, LogEvent] = {}
        self._eligible: list[LogEvent] = []
        self._skipped: list[LogEvent] = []
        self._news: deque[tuple[int | None, str]] = deque(maxlen=1000)
        for event in events:
            self.add(event)

    @property
    def eventful(self) -> bool:
        """Something happened or went wrong, so that a person may want to hear of it."""
        return self._worked or bool(self.error) or self.stopped not in _CALM

    def add(self, event: LogEvent) -> None:
        number, kind = event.get("ticket"), event["kind"]
        self.repo = self.repo or event.get("repo", "")
        self._worked |= kind in _WORK
        if kind in _NEWS:
            self._news.append((number, describe(event)))
        elif kind == "queue":
            self._eligible, self._skipped = event.get("eligible", []), event.get("skipped", [])
        elif kind == "ticket.started":
            self._tickets[number].title = event.get("title", "")
        elif kind == "attempt":
            self._tickets[number].gates.clear()  # they judged an earlier commit
        elif kind == "check" and not event.get("short"):  # the proof stands for those
            self._tickets[number].gates[event["name"]] = verdict(event)
        elif kind == "agent.done":
            self.cost_usd += event.get("cost_usd") or 0
            self.tokens += event.get("tokens") or 0
            if event.get("estimated"):
                self.estimated = self._tickets[number].estimated = True
        elif kind == "ticket.done" and number is not None:
            self._done[number] = event
            if event["outcome"] != "returned":
                self._eligible = [entry for entry in self._eligible if entry["number"] != number]
        elif kind == "run.ended":
            self.ended, self.stopped = True, event["stopped"]
            self.next, self.error = event.get("next") or "", event.get("error") or ""

    def json(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return {
            "schema": 1,
            "repo": self.repo,
            "stopped": self.stopped,
            "next": self.next,
            "handled": [_handled(done) for done in self._done.values()],
            "eligible": [{"number": entry["number"], "title": entry["title"]} for entry in self._eligible],
            "skipped": [{"number": entry["number"], "reason": entry["reason"]} for entry in self._skipped],
        }

    def summary(self) -> dict[str, Any]:
        """The run's line in autopilot.jsonl, whose size does not grow with the backlog."""
        return {
            **{key: self.json()[key] for key in ("repo", "stopped", "next", "handled")},
            "left": len(self._eligible) + len(self._skipped),
            "cost_usd": round(self.cost_usd, 6),
            "estimated": self.estimated,
            "tokens": self.tokens,
            "error": cut(self.error, 1000),
        }

    def text(self) -> str:
        def say(text: str) -> str:
            return one_line(text, 1000)

        parts = [say(self._headline())]
        for heading, rows in self._sections(say):
            parts.append("\n  ".join([heading, *(row.replace("\n", "\n      ") for row in rows)]))
        parts.append("\n".join(f"{name}: {text}" for name, text in self._ending(say)))
        return "\n\n".join(parts).strip()

    def markdown(self) -> str:
        def say(text: str) -> str:
            return line(text, 1000)

        parts = [f"## {say(self._headline())}"]
        for heading, rows in self._sections(say):
            items = ["- " + row.replace("\n", "\n  - ") for row in rows[:_MARKDOWN_ROWS]]
            if rest := rows[_MARKDOWN_ROWS:]:
                items.append("- Also: " + ", ".join(row.split()[0] for row in rest))
            parts += [f"### {heading}", "\n".join(items)]
        return "\n\n".join([*parts, *(f"**{name}:** {text}" for name, text in self._ending(say))])

    def _headline(self) -> str:
        counts = Counter(done["outcome"] for done in self._done.values())
        handled = "".join(f"{number} {outcome}, " for outcome, number in counts.items())
        why = _BECAUSE.get(self.stopped, "the run ended")
        if handled:
            return f"{self.repo}: {handled}and now {why} ({self.stopped})."
        return f"{self.repo}: {why} ({self.stopped})."

    def _sections(self, say: Callable[[str], str]) -> list[tuple[str, list[str]]]:
        sections = {
            "Handled": ["\n".join(map(say, self._account(done))) for done in self._done.values()],
            "Also in this run": [say(f"#{number} {text}" if number else text) for number, text in self._news],
            "Eligible, in order": [say(f"#{entry['number']} {entry['title']}") for entry in self._eligible],
            "Skipped": [say(f"#{entry['number']} {entry['reason']}") for entry in self._skipped],
        }
        return [(heading, rows) for heading, rows in sections.items() if rows]

    def _account(self, done: LogEvent) -> list[str]:
        ticket, entry = self._tickets[done["ticket"]], _handled(done)
        facts = [counted(entry["retries"], "retry", "retries"), money(entry["cost_usd"], ticket.estimated)]
        if done["outcome"] in ("shipped", "updated"):
            facts.insert(0, proof_words(entry["proof"]))
        gates = "; ".join(f"{name}: {result}" for name, result in ticket.gates.items())
        rows = [
            f"#{entry['number']} {outcome(done)}: {ticket.title}".removesuffix(": "),
            done.get("reason"),
            ", ".join(facts),
            f"Gates: {gates}" if gates else "",
        ]
        return [row for row in rows if row]

    def _ending(self, say: Callable[[str], str]) -> list[tuple[str, str]]:
        cost = f"{money(self.cost_usd, self.estimated)}, {counted(self.tokens, 'token')}"
        rows = {
            "Cost of this run": cost if self.cost_usd or self.tokens else "",
            "Error": self.error if self.error != self.next else "",
            "Next": self.next,
        }
        return [(name, say(text)) for name, text in rows.items() if text]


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


def _handled(done: LogEvent) -> dict[str, Any]:
    return {
        "number": done["ticket"],
        "outcome": done["outcome"],
        "pull": done.get("pull") or None,
        "retries": done.get("retries") or 0,
        "proof": done.get("proof") or "not-applicable",
        "cost_usd": round(done.get("cost_usd") or 0.0, 6),
    }
