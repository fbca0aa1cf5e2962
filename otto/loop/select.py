"""SELECT: the tickets that Otto may take, in order, and the reason for each of the others."""

from otto.loop.run import Run
from otto.model.ledger import TicketState
from otto.model.tickets import Label
from otto.rules import queue


def reason_against(run: Run, state: TicketState) -> str | None:
    reason = queue.reason_against(state, run.people, run.backlog.blockers, run.backlog.states.values())
    return reason or run.passed_over.get(state.number)


def survey(run: Run) -> tuple[list[TicketState], dict[int, str]]:
    named = run.options.ticket
    states = run.backlog.states.values()
    if named:
        listed = [state for state in states if state.number == named]
    else:
        listed = [state for state in states if state.ticket.open and Label.AUTO in state.ticket.labels]
    reasons = {state.number: reason for state in listed if (reason := reason_against(run, state))}
    return queue.in_order(state for state in listed if state.number not in reasons), reasons


def select(run: Run) -> int | None:
    run.phase("SELECT")
    eligible, _ = survey(run)
    return eligible[0].number if eligible else None
