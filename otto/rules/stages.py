"""How a ledger moves from stage to stage. The labels follow from it: see `repairs`."""

from dataclasses import replace
from itertools import count

from otto.model.ledger import (
    STAGE_LABELS,
    Ask,
    Authorization,
    DelegatedLabel,
    Delivery,
    Filing,
    Ledger,
    PendingComment,
    Stage,
    TicketPlan,
    TicketState,
)
from otto.model.tickets import Comment, Label, Ticket
from otto.rules import markers
from otto.rules.trust import text_digest, vouching_events

BY_HAND = "A person blocked it."
RETRY_HINT = f"To try again, remove `{Label.BLOCKED}`, or comment `/otto` with an answer or an instruction."
APPROVE_HINT = (
    "A writer can comment `/otto approve` to accept exactly this, `/otto reject` to drop it, "
    "or `/otto` with an answer or an instruction."
)


def _last_added(ticket: Ticket, label: Label | None) -> str:
    added = [event.id for event in ticket.events if event.kind == "labeled" and event.label == label]
    return added[-1] if added else ""


def was_labelled(state: TicketState) -> bool:
    """Whether this stage's label was ever added. If so and it is gone, a person removed it."""
    label = STAGE_LABELS.get(state.ledger.stage)
    return label in state.ticket.labels or _last_added(state.ticket, label) != state.ledger.since


def awaits_working_label(state: TicketState) -> bool:
    """Work starts only after the label, so nothing has run yet."""
    return state.ledger.stage == "working" and not was_labelled(state)


def enter(state: TicketState, stage: Stage, ledger: Ledger | None = None) -> Ledger:
    """`since` notes when the stage's label was last added, so that `was_labelled` sees only a newer time."""
    ledger, label = ledger or state.ledger, STAGE_LABELS.get(stage)
    since = "" if label in state.ticket.labels else _last_added(state.ticket, label)
    approvals = replace(ledger.approvals, asking=None)
    return replace(ledger, stage=stage, since=since, why="", questions=(), by_hand=False, approvals=approvals)


def all_comments(state: TicketState) -> tuple[Comment, ...]:
    """On the issue and on its pull request."""
    if not state.pull:
        return state.ticket.comments
    return (*state.ticket.comments, *state.pull.comments, *state.pull.remarks)


def with_note(
    state: TicketState, ledger: Ledger, text: str, *, on_pull: bool = False, thread: int | None = None
) -> Ledger:
    # A ledger that was lost or put back may count from too low, and a key in use would pass for posted.
    used = {markers.marked(comment.body, "note") for comment in all_comments(state)}
    prefix, outbox = state.status_id or 0, ledger.outbox
    number = next(n for n in count(outbox.numbered + 1) if f"{prefix}.{n}" not in used)
    note = PendingComment(key=f"{prefix}.{number}", text=text, on_pull=on_pull, thread=thread)
    return replace(ledger, outbox=replace(outbox, numbered=number, comments=(*outbox.comments, note)))


def with_filing(ledger: Ledger, filing: Filing | None) -> Ledger:
    return replace(ledger, outbox=replace(ledger.outbox, filing=filing))


def with_approval(ledger: Ledger, digest: str, writer: str) -> Ledger:
    given = {**ledger.approvals.given, digest: writer}
    return replace(ledger, approvals=replace(ledger.approvals, given=given))


def with_failure(ledger: Ledger, failure: str) -> Ledger:
    return replace(ledger, attempts=replace(ledger.attempts, failure=failure))


def with_built_on(ledger: Ledger, commit: str) -> Ledger:
    return replace(ledger, delivery=replace(ledger.delivery, built_on=commit))


def with_undeployed(ledger: Ledger, *, undeployed: bool) -> Ledger:
    return replace(ledger, delivery=replace(ledger.delivery, undeployed=undeployed))


def with_handled(ledger: Ledger, keys: tuple[str, ...]) -> Ledger:
    handled = tuple(dict.fromkeys((*ledger.follow_ups.handled, *keys)))
    return replace(ledger, follow_ups=replace(ledger.follow_ups, handled=handled))


def without_round(ledger: Ledger) -> Ledger:
    return replace(ledger, follow_ups=replace(ledger.follow_ups, round=()))


def round_handled(ledger: Ledger) -> Ledger:
    return without_round(with_handled(ledger, ledger.follow_ups.round))


def block(
    state: TicketState, why: str, detail: str = "", *, ask: Ask | None = None, ledger: Ledger | None = None
) -> Ledger:
    """`why` is one line and `detail` is Markdown. Both must be clean already."""
    text = "\n\n".join(filter(None, (f"**{why}**", detail, APPROVE_HINT if ask else RETRY_HINT)))
    blocked = with_failure(enter(state, "blocked", ledger), "")
    blocked = replace(blocked, why=why, approvals=replace(blocked.approvals, asking=ask))
    return with_note(state, blocked, text)


def relayed(state: TicketState, ledger: Ledger, word: Authorization, label: Label, via: str) -> Ledger:
    events = vouching_events(state.ticket)
    relay = DelegatedLabel.model_validate(
        {"word": word, "label": label, "via": via, "after": events[-1].id if events else ""}
    )
    return replace(ledger, approvals=replace(ledger.approvals, relay=relay))


def unblock(state: TicketState, ledger: Ledger) -> Ledger:
    """Back to where the ticket's pull request puts it."""
    if ledger.delivery.merged:
        return enter(state, "releasing", ledger)
    if ledger.plan.parts:
        return replace(enter(state, "queued", ledger), why="It is split, and closes when its parts have.")
    if not ledger.delivery.pull:
        return enter(state, "queued", ledger)
    if state.pull and state.pull.state == "open":
        return enter(state, "review", ledger)
    return enter(state, "queued", without_pull(ledger))


def without_pull(ledger: Ledger) -> Ledger:
    """The next pull request starts from a new plan, on a new branch."""
    delivery = ledger.delivery
    past = (*delivery.past_pulls, delivery.pull) if delivery.pull else delivery.past_pulls
    plan = TicketPlan(digest=ledger.plan.digest, card=ledger.plan.card)
    return replace(without_round(ledger), delivery=Delivery(past_pulls=past), plan=plan)


def _asks_about_plan(ledger: Ledger) -> bool:
    return ledger.approvals.asking is not None and ledger.approvals.asking.gate == "plan"


def _without_unapproved_split(ledger: Ledger) -> Ledger:
    if ledger.approvals.asking and ledger.approvals.asking.gate == "split":
        return replace(ledger, plan=replace(ledger.plan, parts=()))
    return ledger


def rejected(ledger: Ledger) -> Ledger:
    """Whatever is done next starts from something other than what was rejected."""
    ledger = _without_unapproved_split(ledger)
    plan = replace(ledger.plan, triage=None) if _asks_about_plan(ledger) else ledger.plan
    return replace(round_handled(ledger), plan=plan, approvals=replace(ledger.approvals, asking=None))


def fresh_budget(ledger: Ledger) -> Ledger:
    ledger = _without_unapproved_split(ledger)
    # A ticket that has not passed its plan gate is looked at anew, with whatever was answered since.
    planned = ledger.plan.branch and not _asks_about_plan(ledger)
    return replace(
        ledger,
        plan=ledger.plan if planned else replace(ledger.plan, triage=None),
        attempts=replace(ledger.attempts, budgets=ledger.attempts.budgets + 1, used=0, retries=0),
        spend=replace(ledger.spend, budget_from=ledger.spend.usd, cut_offs=0),
        follow_ups=replace(ledger.follow_ups, unasked=0),
    )


def instructed(ledger: Ledger) -> Ledger:
    """There is something new to do, so no work so far answers it."""
    ledger = without_round(fresh_budget(ledger))
    return replace(ledger, attempts=replace(ledger.attempts, serial=ledger.attempts.serial + 1))


def with_round(ledger: Ledger, keys: tuple[str, ...], *, asked: bool) -> Ledger:
    """Begin a round of follow-up. A writer's request is a fresh budget of money."""
    attempts = replace(ledger.attempts, serial=ledger.attempts.serial + 1, task=0, used=0, failure="")
    follow_ups, spend = replace(ledger.follow_ups, round=keys), ledger.spend
    if asked:
        spend = replace(spend, budget_from=spend.usd, cut_offs=0)
    else:
        follow_ups = replace(follow_ups, unasked=follow_ups.unasked + 1)
    return replace(ledger, attempts=attempts, follow_ups=follow_ups, spend=spend)


def task_ask(ticket: Ticket) -> Ask:
    return Ask(gate="task", digest=markers.digest("task", text_digest(ticket)), what="this task")
