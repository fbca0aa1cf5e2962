"""A ticket's money and attempts (promises 3 and 5): what is entered before a call, and charged after it."""

from dataclasses import replace

from otto.model.jobs import Role, Usage
from otto.model.ledger import Activity, Ledger, TicketState
from otto.model.policy import Limits
from otto.model.work import Bill, Work
from otto.rules import stages
from otto.rules.switches import reached

MOST_CUT_OFFS = 3
STEPS = 20  # a running call's cost is saved each time that it has grown by this part of the ticket's cap


def too_many_kills(ledger: Ledger) -> str | None:
    """A kill costs no attempt. This is the bound for a ticket that kills Otto itself."""
    if ledger.spend.cut_offs < MOST_CUT_OFFS:
        return None
    return f"Otto was killed {ledger.spend.cut_offs} times in a row while it worked on this ticket."


def no_more_calls(ledger: Ledger, limits: Limits) -> str | None:
    """Why no agent may be called for this ticket, in any role."""
    if reached(ledger.spend.usd - ledger.spend.budget_from, limits.ticket_usd):
        return f"This ticket has reached its cap of ${limits.ticket_usd:g} (`limits.ticket_usd`)."
    return too_many_kills(ledger)


def no_more_attempts(ledger: Ledger, limits: Limits) -> str | None:
    used = ledger.attempts.used
    if used > limits.retries:
        return f"Otto gave up after {used} {'attempt' if used == 1 else 'attempts'}."
    return no_more_calls(ledger, limits)


def usd_left(ledger: Ledger, limits: Limits) -> float:
    return limits.ticket_usd - (ledger.spend.usd - ledger.spend.budget_from)


def with_count(ledger: Ledger, usd: float) -> Ledger:
    return replace(ledger, spend=replace(ledger.spend, counted=usd))


def running(ledger: Ledger, activity: Activity | None, counted: float | None = None) -> Ledger:
    return replace(ledger, spend=replace(ledger.spend, running=activity, counted=counted))


def ended(ledger: Ledger, role: Role, usage: Usage, *, cut_short: bool) -> Ledger:
    """A call came back. The author's uses an attempt, unless a cap or an outage stopped it."""
    ledger = _charged(ledger, usage)
    last_usd = {**ledger.spend.last_usd, role: usage.cost_usd}
    ledger = replace(ledger, spend=replace(ledger.spend, last_usd=last_usd, cut_offs=0))
    if role != "implement" or cut_short:
        return ledger
    attempts = ledger.attempts
    retries = attempts.retries + 1 if attempts.used else attempts.retries
    return replace(ledger, attempts=replace(attempts, used=attempts.used + 1, retries=retries, failure=""))


def refunded(ledger: Ledger) -> Ledger:
    """Take back the last attempt, whose work was lost through no fault of the ticket's."""
    attempts = ledger.attempts
    retries = attempts.retries - 1 if attempts.used > 1 else attempts.retries
    used = max(attempts.used - 1, 0)
    return replace(ledger, attempts=replace(attempts, used=used, retries=max(retries, 0)))


def without_a_reply(state: TicketState, limits: Limits, *, unseen: float = 0) -> Ledger:
    """A call that never came back is charged what was counted of it, and what may have gone `unseen` since.

    Where nothing counts it, that is as much as the last call in its role, or else a tenth of the cap.
    """
    ledger, activity = state.ledger, state.ledger.spend.running
    if activity is None or activity == "gates" or stages.awaits_working_label(state):
        return running(ledger, None)
    if ledger.spend.counted is not None:
        estimate = ledger.spend.counted + unseen
    else:
        estimate = ledger.spend.last_usd.get(activity) or limits.ticket_usd / 10
    return _charged(ledger, Usage(cost_usd=estimate, estimated=estimate > 0))


def bill(ledger: Ledger) -> Bill:
    return Bill(ledger.spend.calls, ledger.spend.usd, ledger.spend.estimated)


def is_behind(ledger: Ledger, stored: Work) -> bool:
    """Whether the stored work knows of calls that the ledger has not been charged for."""
    return stored.bill.calls > ledger.spend.calls


def after_kill(state: TicketState, stored: Work | None, limits: Limits) -> Ledger:
    """Close what a dead run had entered. Work is stored first, so its bill may show how the call ended."""
    ledger, activity = state.ledger, state.ledger.spend.running
    if stored and is_behind(ledger, stored) and activity is not None and activity != "gates":
        usage = Usage(cost_usd=max(stored.bill.usd - ledger.spend.usd, 0), estimated=stored.bill.estimated)
        return caught_up(ended(ledger, activity, usage, cut_short=stored.unfinished), stored)
    if stages.awaits_working_label(state):
        return running(ledger, None)
    ledger = without_a_reply(state, limits, unseen=limits.ticket_usd / STEPS)
    return replace(ledger, spend=replace(ledger.spend, cut_offs=ledger.spend.cut_offs + 1))


def caught_up(ledger: Ledger, stored: Work | None) -> Ledger:
    """A ledger that was lost, or put back to an older text, learns what the stored work knows."""
    if not stored or not is_behind(ledger, stored):
        return ledger
    spend, usd = ledger.spend, max(ledger.spend.usd, stored.bill.usd)
    estimated = spend.estimated or stored.bill.estimated
    return replace(
        ledger,
        spend=replace(spend, calls=stored.bill.calls, usd=usd, estimated=estimated),
        attempts=replace(ledger.attempts, serial=max(ledger.attempts.serial, stored.serial)),
        plan=replace(ledger.plan, digest=ledger.plan.digest or stored.digest),
    )


def _charged(ledger: Ledger, usage: Usage) -> Ledger:
    spend = ledger.spend
    usd, estimated = spend.usd + usage.cost_usd, spend.estimated or usage.estimated
    spend = replace(spend, usd=usd, estimated=estimated, calls=spend.calls + 1, running=None, counted=None)
    return replace(ledger, spend=spend)
