"""SELECT: the tickets that Otto may take, in order, and the reason for each of the others."""

from otto.loop.run import Run
from otto.model.ledger import TicketState
from otto.model.tickets import Label
from otto.rules import queue


def reason_against(run: Run, case: TicketState) -> str | None:
    reason = queue.not_eligible(case, run.people, run.board.still_open)
    return reason or run.passed_over.get(case.number)


def survey(run: Run) -> tuple[list[TicketState], dict[int, str]]:
    named = run.options.ticket
    cases = run.board.cases.values()
    listed = [
        c for c in cases if (c.number == named if named else c.ticket.open and Label.AUTO in c.ticket.labels)
    ]
    reasons = {case.number: reason for case in listed if (reason := reason_against(run, case))}
    return queue.in_order(case for case in listed if case.number not in reasons), reasons


def select(run: Run) -> int | None:
    run.phase("SELECT")
    eligible, _ = survey(run)
    return eligible[0].number if eligible else None
