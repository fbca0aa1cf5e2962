"""REPORT: what is left, and what to do next. The journal makes the brief from these events."""

from otto.loop import guard, reconcile, select, waiting
from otto.loop.run import Run
from otto.model.tickets import Label
from otto.rules import waiting as rules
from otto.rules.switches import STOPS, Stopped


def next_action(run: Run | None, stopped: Stopped) -> str:
    """The remedy for the stop if it has one, and then all that waits for a person."""
    stop = STOPS[stopped]
    if run is None:
        return stop.next
    actions = rules.sentences(waiting.waiting(run))
    if stop.next:
        return " ".join(actions if actions and stop.then == "poll" else [stop.next, *actions])
    eligible, _ = select.survey(run)
    first = eligible[0].number if eligible and not guard.is_full(run) else None
    if stopped == "dry-run" and (would := _would_do(run, first)):
        actions.append(f"Otto would {would}.")
    elif number := _follow_up(run) or first:
        actions.append(f"Run Otto again for #{number}.")
    return " ".join(actions) or f"Label an issue {Label.AUTO}."


def _follow_up(run: Run) -> int | None:
    context = run.context
    due = (state for state in run.backlog.states.values() if rules.is_being_followed_up(state, context))
    return next((state.ledger.delivery.pull for state in due), None)


def _would_do(run: Run, first: int | None) -> str | None:
    if numbers := reconcile.due(run):
        return f"first bring {', '.join(f'#{number}' for number in numbers[:10])} up to date"
    if pull := _follow_up(run):
        return f"follow up on #{pull}"
    return f"take #{first}" if first else None


def report(run: Run) -> None:
    run.phase("REPORT")
    eligible, skipped = select.survey(run)
    run.journal.emit(
        "queue",
        eligible=[{"number": state.number, "title": state.ticket.title} for state in eligible],
        skipped=[{"number": number, "reason": reason} for number, reason in sorted(skipped.items())],
    )
    waiting.announce(run)
