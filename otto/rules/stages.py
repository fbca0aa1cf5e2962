"""How a ledger moves from stage to stage. The labels follow from it: see `repairs`."""

from otto.model.ledger import (
    STAGE_LABELS,
    Ask,
    Authorization,
    DelegatedLabel,
    Ledger,
    PendingComment,
    Stage,
    TicketState,
)
from otto.model.policy import Limits
from otto.model.tickets import Label, Ticket
from otto.rules import markers
from otto.rules.trust import text_digest, vouching_events

RETRY_HINT = f"To try again, remove `{Label.BLOCKED}`, or comment `/otto` with an answer or an instruction."
APPROVE_HINT = (
    "A writer can comment `/otto approve` to accept exactly this, `/otto reject` to drop it, "
    "or `/otto` with an answer or an instruction."
)


def _last_added(ticket: Ticket, label: Label | None) -> str:
    added = [event.id for event in ticket.events if event.kind == "labeled" and event.label == label]
    return added[-1] if added else ""


def was_labelled(case: TicketState) -> bool:
    """Whether this stage's label was ever added. If so and it is gone, a person removed it."""
    label = STAGE_LABELS.get(case.ledger.stage)
    return label in case.ticket.labels or _last_added(case.ticket, label) != case.ledger.since


def enter(case: TicketState, stage: Stage, ledger: Ledger | None = None) -> Ledger:
    label = STAGE_LABELS.get(stage)
    since = "" if label in case.ticket.labels else _last_added(case.ticket, label)
    return (ledger or case.ledger).but(stage=stage, since=since, why="", asking=None)


def with_note(
    case: TicketState, ledger: Ledger, text: str, *, on_pull: bool = False, thread: int | None = None
) -> Ledger:
    # The status comment's id keeps keys apart from those of a ledger that was deleted.
    key = f"{case.status_id or len(case.ticket.comments)}.{ledger.notes + 1}"
    note = PendingComment(key=key, text=text, on_pull=on_pull, thread=thread)
    return ledger.but(notes=ledger.notes + 1, outbox=(*ledger.outbox, note))


def block(
    case: TicketState, why: str, detail: str = "", *, ask: Ask | None = None, ledger: Ledger | None = None
) -> Ledger:
    """`why` is one line and `detail` is Markdown. Both must be clean already."""
    text = "\n\n".join(filter(None, (f"**{why}**", detail, APPROVE_HINT if ask else RETRY_HINT)))
    blocked = enter(case, "blocked", ledger).but(why=why, asking=ask, running="", failure="")
    return with_note(case, blocked, text)


def relayed(case: TicketState, ledger: Ledger, word: Authorization, label: Label, via: str) -> Ledger:
    events = vouching_events(case.ticket)
    relay = DelegatedLabel.model_validate(
        {"word": word, "label": label, "via": via, "after": events[-1].id if events else ""}
    )
    return ledger.but(relay=relay)


def unblock(case: TicketState, ledger: Ledger) -> Ledger:
    """Back to where the ticket's pull request puts it."""
    if ledger.merged:
        return enter(case, "releasing", ledger)
    if case.pull and ledger.pull and case.pull.state == "open":
        return enter(case, "review", ledger)
    return enter(case, "queued", without_pull(ledger) if ledger.pull else ledger)


def without_pull(ledger: Ledger) -> Ledger:
    past = (*ledger.past_pulls, ledger.pull) if ledger.pull else ledger.past_pulls
    return ledger.but(past_pulls=past, pull=None, branch="", merged="", round=(), triage=None)


def rejected(ledger: Ledger) -> Ledger:
    """Whatever is done next starts from something other than what was rejected."""
    triage = None if ledger.asking and ledger.asking.gate == "plan" else ledger.triage
    return ledger.but(asking=None, triage=triage, round=(), handled=(*ledger.handled, *ledger.round))


def fresh_budget(ledger: Ledger) -> Ledger:
    # A ticket that has not passed its plan gate is looked at anew, with whatever was answered since.
    planned = ledger.branch and not (ledger.asking and ledger.asking.gate == "plan")
    triage = ledger.triage if planned else None
    spent = {"attempts": 0, "retries": 0, "follow_ups": 0, "budget_from": ledger.cost_usd}
    return ledger.but(budgets=ledger.budgets + 1, triage=triage, **spent)


def refund(ledger: Ledger) -> Ledger:
    """Take back an attempt that never began, or that failed through no fault of the ticket."""
    attempts, retries = max(ledger.attempts - 1, 0), max(ledger.retries - (ledger.attempts > 1), 0)
    return ledger.but(attempts=attempts, retries=retries, running="", failure="")


def task_ask(ticket: Ticket) -> Ask:
    return Ask(gate="task", digest=markers.digest("task", text_digest(ticket)), what="this task")


def charge_cut_off(ledger: Ledger, limits: Limits) -> Ledger:
    """An agent that was cut off is charged as much as the last attempt, or a tenth of the ticket's cap."""
    if ledger.running == "gates":  # where the reviewer may have been at work
        estimate, failure = ledger.last_usd, ""
    else:
        estimate, failure = ledger.last_usd or limits.ticket_usd / 10, "Otto was stopped in the last attempt."
    estimated = ledger.estimated or estimate > 0
    return ledger.but(running="", cost_usd=ledger.cost_usd + estimate, estimated=estimated, failure=failure)
