"""REPORT: what is left, and the one next action. The journal makes the report from these events."""

from otto.loop import guard, reconcile, select
from otto.loop.run import Run
from otto.model.events import Stopped
from otto.model.tickets import Label
from otto.rules import feedback, queue

_NEXT: dict[Stopped, str] = {
    "busy": "Nothing: another Otto is at work on this repository.",
    "max-hours": "Run Otto again, or raise --max-hours.",
    "budget": "Raise the cap on money or tokens, or run Otto again tomorrow.",
    "low-confidence": "Make the next ticket clearer, or run Otto again to be asked about it.",
    "failure-streak": "Read why the last three tickets failed their gates: they may share a cause.",
    "spiral": "Read why the agent keeps repeating itself on the blocked tickets.",
    "carryover": "Read why most tickets were not finished before you queue more.",
    "overload": "Free some memory or disk space: Otto needs 1 GB of each.",
    "red-base": "Make the base branch pass its gates.",
    "infrastructure": "Fix the fault that is named, then run Otto again.",
    "interrupted": "Run Otto again to carry on.",
}


def _listed(numbers: list[int]) -> str:
    return ", ".join(f"#{number}" for number in numbers[:10])


def next_action(run: Run | None, stopped: Stopped) -> str:
    if run is None or stopped in _NEXT:
        return _NEXT[stopped]
    eligible, _ = select.survey(run)
    if stopped == "dry-run" and (would := _would_do(run, eligible[0].number if eligible else None)):
        return f"Otto would {would}."
    if waiting := guard.waiting(run):
        return f"Review {_listed(waiting)}."
    if blocked := [case.number for case in run.board.cases.values() if queue.needs_a_person(case)]:
        return f"Answer Otto on {_listed(blocked)}."
    return f"Run Otto again for #{eligible[0].number}." if eligible else f"Label an issue {Label.AUTO}."


def _would_do(run: Run, first: int | None) -> str | None:
    if numbers := reconcile.due(run):
        return f"first bring {_listed(numbers)} up to date"
    for case in run.board.cases.values():
        if feedback.follows_up(case, run.people) and feedback.asked_for(case, run.people):
            return f"follow up on #{case.ledger.pull}"
    return f"take #{first}" if first and not guard.is_full(run) else None


def report(run: Run) -> None:
    run.phase("REPORT")
    eligible, skipped = select.survey(run)
    run.journal.emit(
        "queue",
        eligible=[{"number": case.number, "title": case.ticket.title} for case in eligible],
        skipped=[{"number": number, "reason": reason} for number, reason in sorted(skipped.items())],
    )
