"""REPORT: what is left, and the one next action. The journal makes the report from these events."""

from otto.loop import guard, reconcile, select
from otto.loop.run import Run
from otto.model.tickets import Label
from otto.rules import feedback, queue
from otto.rules.switches import STOPS, Stopped


def _listed(numbers: list[int]) -> str:
    return ", ".join(f"#{number}" for number in numbers[:10])


def next_action(run: Run | None, stopped: Stopped) -> str:
    if run is None or STOPS[stopped].next:
        return STOPS[stopped].next
    eligible, _ = select.survey(run)
    if stopped == "dry-run" and (would := _would_do(run, eligible[0].number if eligible else None)):
        return f"Otto would {would}."
    if waiting := guard.waiting(run):
        return f"Review {_listed(waiting)}."
    if blocked := [state.number for state in run.backlog.states.values() if queue.needs_a_person(state)]:
        return f"Answer Otto on {_listed(blocked)}."
    return f"Run Otto again for #{eligible[0].number}." if eligible else f"Label an issue {Label.AUTO}."


def _would_do(run: Run, first: int | None) -> str | None:
    if numbers := reconcile.due(run):
        return f"first bring {_listed(numbers)} up to date"
    for state in run.backlog.states.values():
        if feedback.follows_up(state, run.people) and feedback.asked_for(state, run.people):
            return f"follow up on #{state.ledger.delivery.pull}"
    return f"take #{first}" if first and not guard.is_full(run) else None


def report(run: Run) -> None:
    run.phase("REPORT")
    eligible, skipped = select.survey(run)
    run.journal.emit(
        "queue",
        eligible=[{"number": state.number, "title": state.ticket.title} for state in eligible],
        skipped=[{"number": number, "reason": reason} for number, reason in sorted(skipped.items())],
    )
