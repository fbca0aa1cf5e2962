"""Finding a ticket's pull request again when its ledger is deleted, damaged, stale or another account's."""

import re
from collections.abc import Iterable
from dataclasses import replace

from otto.model.ledger import VERSION, Ledger, TicketState
from otto.model.tickets import STATES, Label, ListedPull
from otto.rules import feedback, markers, stages
from otto.rules.trust import People

# The second form is all that pull requests of version 1 have. Agents' text can hold neither.
_NAMES_TICKET = re.compile(r"<!-- otto:ticket (\d{1,9}) -->|^Closes #(\d{1,9})\s*$", re.M)


def ticket_named_in(body: str) -> int | None:
    found = _NAMES_TICKET.findall(body)
    return int("".join(found[-1])) if found else None


def may_have_unknown_pull(state: TicketState) -> bool:
    """Its labels show that an Otto has worked on it, and yet its ledger names no branch."""
    ticket = state.ticket
    if state.ledger.plan.branch or state.ledger.v > VERSION:
        return False
    if not ticket.open and ticket.labels.isdisjoint(STATES):
        return False
    return any(event.label in (Label.IN_PROGRESS, Label.REVIEW_NEEDED) for event in ticket.events)


def candidates(state: TicketState, pulls: Iterable[ListedPull]) -> list[ListedPull]:
    """The pull requests that name this ticket, and are newer than any that its ledger has done with."""
    done_with = max(state.ledger.delivery.past_pulls, default=0)
    return [p for p in pulls if p.number > done_with and ticket_named_in(p.body) == state.number]


def with_branch(ledger: Ledger, pulls: Iterable[ListedPull], people: People) -> Ledger | None:
    """The ledger with the branch of Otto's newest candidate, from which the repairs adopt it."""
    # Anyone can open a pull request from an existing branch, but not label it.
    ottos = [pull for pull in pulls if pull.labelled or people.may_be_otto(pull.author)]
    if not ottos:
        return None
    newest = max(ottos, key=lambda pull: pull.number)
    return replace(ledger, plan=replace(ledger.plan, branch=newest.branch))


def with_answered_feedback(state: TicketState, people: People) -> Ledger:
    """What was asked before the pull request, or before Otto's last reply on it, is not done twice."""
    pull = state.pull
    if not pull:
        return state.ledger
    notes = (comment for comment in (*pull.comments, *pull.remarks) if markers.marked(comment.body, "note"))
    replies = [c.at for c in notes if c.author == pull.author or people.may_be_otto(c.author)]
    last = max([pull.created, *replies])
    answered = tuple(item.key for item in feedback.asked_for(state, people) if item.at <= last)
    return stages.with_handled(state.ledger, answered)
