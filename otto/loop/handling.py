"""Taking a ticket in hand, and letting go of it in order however the work ends."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TypeVar

from otto.loop import reconcile, waiting
from otto.loop.claim import TicketClaim
from otto.loop.endings import Blocked, Withdrawn
from otto.loop.run import ENDS_THE_RUN, Run
from otto.model.errors import Gone, Interrupted, LeaseLost, OttoError, Refused
from otto.model.ledger import TicketState
from otto.rules import queue, spending, stages
from otto.rules.switches import TicketResult
from otto.text import clean

T = TypeVar("T")


def claim_ticket(run: Run, number: int) -> TicketClaim:
    """Take the lease and reread the ticket, since a list may lag."""
    _ = run.tools.agents  # a missing sandbox or agent is found before any write
    base, tip = run.base, run.tip_of(run.base)
    run.take_lease()
    # The list may also lack the label by which an open pull request counts against the limit.
    uncounted = [
        state.number
        for state in run.backlog.states.values()
        if state.pull and state.pull.state == "open" and not queue.awaits_review(state)
    ]
    run.backlog.reread({number, *uncounted})
    run.check_caps()
    reconcile.settle(run, number)
    pull = run.backlog[number].pull
    if pull and pull.state == "open" and pull.base != base:
        base, tip = pull.base, run.tip_of(pull.base)
    waiting.announce(run)
    return TicketClaim(run, number, base, tip)


def handle(claim: TicketClaim, job: Callable[[TicketClaim], TicketResult]) -> None:
    """Do the job, and report how the ticket ended."""
    run, before = claim.run, claim.state
    spend = before.ledger.spend
    run.journal.emit(
        "ticket.started",
        ticket=claim.number,
        title=before.ticket.title,
        cost_usd=spend.usd,
        estimated=spend.estimated,
    )
    result = TicketResult("returned")
    try:
        with run.passing_over_trouble(claim.number):
            result = finish_or_let_go(claim, job)
    finally:
        _report(run, before, result)
        waiting.announce(run)


def finish_or_let_go(claim: TicketClaim, job: Callable[[TicketClaim], T]) -> T | TicketResult:
    """However the job ends, the ticket is left finished, blocked with a reason, or back in the queue."""
    try:
        with _handing_back(claim):
            return _finish_or_block(claim, job)
    except Withdrawn:
        return TicketResult("returned")


@contextmanager
def _handing_back(claim: TicketClaim) -> Iterator[None]:
    try:
        yield
    except LeaseLost:
        raise
    except Withdrawn:
        _hand_back(claim)
        raise
    except (Exception, Interrupted):
        with suppress(OttoError):  # the next run repairs what this one cannot
            _hand_back(claim)
        raise


def _finish_or_block(claim: TicketClaim, job: Callable[[TicketClaim], T]) -> T | TicketResult:
    try:
        return job(claim)
    except (*ENDS_THE_RUN, Withdrawn, Gone):
        raise
    except Exception as error:
        ending = as_blocked(claim.run, error)
    claim.confirm()
    _charge_interrupted_call(claim)
    block(claim.run, claim.number, ending)
    return TicketResult("blocked", failed_gates=ending.failed_gates, spiral=ending.spiral)


def as_blocked(run: Run, error: Exception) -> Blocked:
    """What the ticket's readers are told of an error that is this ticket's alone."""
    if isinstance(error, Blocked):
        return error
    explained = run.explain(error)
    cause, explanation = clean.line(explained, 200), clean.block(clean.cut(explained, 3000), "text")
    if isinstance(error, Refused):
        return Blocked(f"GitHub refused a write, so Otto cannot go on. {cause}", explanation)
    if isinstance(error, OttoError):
        return Blocked(f"Otto cannot go on with this ticket. {cause}", explanation)
    # The explanation names a path on the operator's machine, which is not for the readers.
    return Blocked("Otto met an error of its own on this ticket. The report of that run says more.")


def block(run: Run, number: int, ending: Blocked) -> None:
    ledger = stages.block(run.backlog[number], ending.why, ending.detail, ask=ending.ask)
    reconcile.transition(run, number, replace(ledger, questions=ending.questions))
    if ask := ending.ask:
        run.journal.emit("approval", ticket=number, gate=ask.gate, state="asked", by="", digest=ask.digest)


def _hand_back(claim: TicketClaim) -> None:
    backlog = claim.run.backlog
    backlog.refresh(claim.number)
    _charge_interrupted_call(claim)
    backlog.refresh_pull(claim.number)
    reconcile.settle(claim.run, claim.number)
    backlog.save_updates(claim.number)


def _charge_interrupted_call(claim: TicketClaim) -> None:
    ledger = spending.without_a_reply(claim.state, claim.run.policy.limits)
    reconcile.charge_estimate(claim.run, claim.ledger, ledger)
    claim.update(ledger)


def _report(run: Run, before: TicketState, result: TicketResult) -> None:
    number = before.number
    ledger = run.backlog.states.get(number, before).ledger
    if result.outcome == "returned":  # it may have been cut off at the very end
        if ledger.stage == "blocked":
            result = replace(result, outcome="blocked")
        elif ledger.delivery.pull and not before.ledger.delivery.pull:
            result = replace(result, outcome="shipped")
    result = replace(result, retries=ledger.attempts.retries, cost_usd=round(ledger.spend.usd, 6))
    run.results.append(result)
    run.journal.emit(
        "ticket.done",
        ticket=number,
        outcome=result.outcome,
        pull=ledger.delivery.pull,
        retries=result.retries,
        proof=result.proof,
        cost_usd=result.cost_usd,
        estimated=ledger.spend.estimated,
        reason=run.passed_over.get(number, ledger.why),
    )
    if result.outcome == "returned":
        run.passed_over.setdefault(number, "Was handed back in this run.")
