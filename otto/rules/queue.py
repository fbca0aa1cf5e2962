"""Which tickets Otto may take, in what order, and why not the others."""

import re
from collections.abc import Iterable

from otto.model.ledger import VERSION, TicketState
from otto.model.tickets import STATES, Label, Ticket
from otto.rules import dependencies, markers, stages, trust
from otto.rules.dependencies import Blockers
from otto.rules.trust import People

_PRIORITY_LABEL = re.compile(r"(?<![a-z0-9])(?:p|prio(?:rity)?\W{0,3})([0-3])(?![a-z0-9])")
# "Priority: P1" on one line, or an issue form's heading with the value below it.
_PRIORITY_FIELD = re.compile(r"^[^\w\n]{0,10}priority[\W_]{1,20}p([0-3])(?![a-z0-9])", re.I | re.M)
_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
NO_PRIORITY = 4
MOST_COMMENTS = 2500  # that GitHub takes on one issue


def priority(ticket: Ticket) -> int:
    found = [match for label in ticket.labels for match in _PRIORITY_LABEL.findall(label)]
    return min(map(int, found or _PRIORITY_FIELD.findall(_HIDDEN.sub("", ticket.body))), default=NO_PRIORITY)


def goal_days(state: TicketState, people: People) -> int | None:
    """How many days the goal has, if this issue is one."""
    found = re.fullmatch(r"v1 days=(\d{1,4})", markers.marked(state.ticket.body, "goal") or "")
    return int(found[1]) if found and people.may_be_otto(state.ticket.author) else None


def awaits_review(state: TicketState) -> bool:
    """Whether its pull request counts against `limits.open_prs`."""
    is_open = state.pull is not None and state.pull.state == "open"
    return is_open and state.ticket.open and Label.REVIEW_NEEDED in state.ticket.labels


def pulls_in_review(states: Iterable[TicketState]) -> list[int]:
    return sorted(state.pull.number for state in states if state.pull and awaits_review(state))


def is_in_review(state: TicketState) -> bool:
    """Its draft waits, and the labels still leave it to Otto."""
    return state.ledger.stage == "review" and awaits_review(state) and Label.AUTO in state.ticket.labels


def with_open_pull(states: Iterable[TicketState]) -> list[TicketState]:
    return [state for state in states if state.ticket.open and state.pull and state.pull.state == "open"]


def conflict_note(pulls: Iterable[int]) -> str:
    named = ", ".join(f"#{number}" for number in pulls)
    return f"Its finished work is kept, and waits for {named} to be merged or closed, since they conflict."


def waits_for_drafts(state: TicketState, states: Iterable[TicketState]) -> str | None:
    if not (wanted := state.ledger.plan.waits_for):
        return None
    pulls = [each.pull.number for each in with_open_pull(states) if each.pull and each.pull.number in wanted]
    return conflict_note(sorted(pulls)) if pulls else None


def needs_a_person(state: TicketState) -> bool:
    """Whether it is blocked. Of closed tickets, only one whose release waits counts."""
    return Label.BLOCKED in state.ticket.labels and (state.ticket.open or bool(state.ledger.delivery.merged))


def reason_against(
    state: TicketState, people: People, blockers: Blockers, states: Iterable[TicketState]
) -> str | None:
    """Why Otto passes over it, among all the tickets in `states`."""
    return not_eligible(state, people, blockers) or waits_for_drafts(state, states)


def not_eligible(state: TicketState, people: People, blockers: Blockers) -> str | None:
    ticket, ledger = state.ticket, state.ledger
    if not ticket.open:
        return "Is closed."
    if Label.AUTO not in ticket.labels:
        return f"Has no {Label.AUTO} label."
    if ledger.v > VERSION:
        return "A newer Otto wrote its ledger. Upgrade this one."
    if Label.BLOCKED in ticket.labels:
        return f"Is blocked. {ledger.why}".strip()
    if ledger.delivery.pull:
        return f"Has pull request #{ledger.delivery.pull}."
    if ledger.stage == "working" and Label.IN_PROGRESS in ticket.labels:
        return "A run has it in hand. If that run was killed, the next one carries on."
    for label in (Label.REVIEW_NEEDED, Label.IN_PROGRESS):
        if label in ticket.labels:
            return f"Is labelled {label}. Remove that to queue it."
    if goal_days(state, people):
        return "Is a goal: its tasks are the tickets."
    if reason := trust.distrusted(state, people):
        return reason
    if ledger.plan.parts:
        return f"Is split, and closes with its parts: {', '.join(f'#{part}' for part in ledger.plan.parts)}."
    if len(ticket.comments) + ticket.unread >= MOST_COMMENTS or (
        ticket.locked and people.me.endswith("[bot]")
    ):
        return "Is locked or full, so Otto could not keep its ledger there."
    if waits := dependencies.waits_for(ticket, blockers):
        return f"Waits for {', '.join(waits)}."
    return taken_by_another(state, people)


def taken_by_another(state: TicketState, people: People) -> str | None:
    """Someone's open pull request closes the issue, and no writer has told Otto to go ahead since."""
    told = max((c.at for c, order in trust.orders(state, people) if order == "instruct"), default=0)
    for pull in state.ticket.closing_pulls:
        if pull.created > told:
            by = f" by {pull.author}" if pull.author else ""
            remedy = "To have Otto work on it too, comment `/otto go ahead`."
            return f"Pull request {pull.name}{by} already closes it. {remedy}"
    return None


def still_wanted(state: TicketState, people: People) -> bool:
    """Whether Otto may go on with a ticket that it has in hand, and that has no pull request yet."""
    expected = {Label.AUTO}
    if state.ledger.stage == "working" and stages.was_labelled(state):
        expected.add(Label.IN_PROGRESS)
    if not state.ticket.open or state.ticket.labels & {Label.AUTO, *STATES} != expected:
        return False
    if goal_days(state, people):  # it may rest on the word of the operator who filed it
        return not trust.edited_since_vouched(state, people)
    return not trust.distrusted(state, people) and not taken_by_another(state, people)


def in_order(states: Iterable[TicketState]) -> list[TicketState]:
    return sorted(states, key=lambda state: (priority(state.ticket), state.ticket.created, state.number))
