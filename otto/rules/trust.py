"""Whose word counts (promise 7)."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from otto.model.formats import load_ledger
from otto.model.ledger import Authorization, Ledger, TicketState
from otto.model.tickets import STATES, Comment, Event, Label, Ticket
from otto.rules import markers

AGENT_LABEL = "otto:"  # how a label begins that picks an agent


@dataclass(frozen=True)
class People:
    me: str
    writers: frozenset[str] = frozenset()  # among those whom GitHub was asked about: see `deciders`
    bots: frozenset[str] = frozenset()  # in lower case

    def may_be_otto(self, login: str) -> bool:
        return login == self.me or login.lower() in self.bots or login in self.writers

    def ottos(self, comments: Iterable[Comment], kind: str) -> list[tuple[Comment, str]]:
        """Otto's own comments of one kind, each with its marker's value."""
        found = ((comment, markers.marked(comment.body, kind)) for comment in comments)
        return [(c, value) for c, value in found if value is not None and self.may_be_otto(c.author)]

    def is_writers(self, comment: Comment) -> bool:
        """Otto may use a writer's login, so a marked comment is never their own. A hidden one is void."""
        return comment.author in self.writers and not (markers.is_marked(comment.body) or comment.hidden)


def labelling_bots(tickets: Iterable[Ticket]) -> set[str]:
    """Bots that move Otto's state labels. Good enough for showing their ledgers, never for acting on them."""
    events = (event for ticket in tickets for event in ticket.events if event.label in STATES)
    return {event.actor for event in events if event.actor.endswith("[bot]")}


def state_of(ticket: Ticket, people: People) -> TicketState:
    ledgers = people.ottos(ticket.comments, "ledger")
    if not ledgers:
        return TicketState(ticket)
    comment, value = ledgers[-1]
    ledger = load_ledger(value)
    if ledger.issue not in (0, ticket.number):  # it was copied here, or came along with a transfer
        ledger = Ledger()
    return TicketState(ticket, ledger, comment.id)


def marked_comments(ticket: Ticket) -> list[Comment]:
    """Their authors' permission decides whether they may be Otto's."""
    return [comment for comment in ticket.comments if markers.is_marked(comment.body)]


def weighty_comments(state: TicketState) -> list[Comment]:
    """Those that would move the ticket if their author were a writer."""
    comments = state.ticket.comments + (state.pull.comments if state.pull else ())
    found = [c for c in comments if markers.is_marked(c.body) or order_in(c.body)]
    return [*found, *(state.pull.remarks if state.pull else ())]


def needs_no_command(state: TicketState) -> bool:
    """It is on its way to a draft. A command that Otto overlooks now becomes feedback on that draft."""
    ticket = state.ticket
    is_wanted = ticket.open and Label.AUTO in ticket.labels and Label.BLOCKED not in ticket.labels
    has_a_pull = state.pull is not None or bool(ticket.closing_pulls)
    return is_wanted and state.ledger.stage in ("queued", "working") and not has_a_pull


def deciders(state: TicketState) -> set[str]:
    """Those, commenters aside, whose permission decides what becomes of the ticket."""
    logins = {state.ticket.author} if markers.is_marked(state.ticket.body) else set()
    logins |= {event.actor for event in state.ticket.events if event.label.startswith(AGENT_LABEL)}
    if word := last_word(state):
        edits = (event for event in state.ticket.events if event.kind == "edited" and event.at >= word.at)
        logins |= {word.by, *(event.actor for event in edits)}
    return logins


def text_digest(ticket: Ticket) -> str:
    return markers.digest(ticket.title, ticket.body)


def vouching_events(ticket: Ticket) -> list[Event]:
    kinds = (("labeled", Label.AUTO), ("unlabeled", Label.BLOCKED))
    return [event for event in ticket.events if (event.kind, event.label) in kinds]


def last_word(state: TicketState) -> Authorization | None:
    """Who last queued the ticket, writer or not. A label that Otto moved counts for whoever told it to."""
    events, relay = vouching_events(state.ticket), state.ledger.approvals.relay
    if not events:
        return None
    before = events[-2].id if len(events) > 1 else ""
    if relay and (relay.after, relay.via) == (before, events[-1].actor):
        return relay.word
    return Authorization(by=events[-1].actor, at=events[-1].at)


def unvouched(state: TicketState, people: People) -> str | None:
    word = last_word(state)
    if word and word.by in people.writers:
        return None
    who = f"{word.by} queued it and has no write permission" if word and word.by else "No writer queued it"
    return f"{who}. A writer can remove {Label.AUTO} and add it again."


def edited_since_vouched(state: TicketState, people: People) -> str | None:
    """The editor, if anyone but a writer changed the text. Within one second, the edit counts as later."""
    word = last_word(state)
    for event in state.ticket.events:
        if word and event.kind == "edited" and event.at >= word.at and event.actor not in people.writers:
            return event.actor or "a deleted account"
    return None


def distrusted(state: TicketState, people: People) -> str | None:
    """Why the ticket's text may not reach an agent."""
    if reason := unvouched(state, people):
        return reason
    editor = edited_since_vouched(state, people)
    return f"Was edited by {editor} after a writer vouched for it." if editor else None


Order = Literal["approve", "reject", "instruct"]
_NOT_SAID = re.compile(r"^ {0,3}(`{3,}|~{3,}).*?(?:^ {0,3}\1|\Z)|<!--.*?(?:-->|\Z)", re.M | re.S)
_ORDER = re.compile(r"^\ufeff? {0,3}/otto(?![\w/-])[:,]?(.*)$", re.M | re.I)


def said(body: str) -> str:
    """Without fenced and hidden lines."""
    return _NOT_SAID.sub("", body)


def order_in(body: str) -> Order | None:
    """What a comment tells Otto to do. Quoted, fenced and hidden lines tell it nothing."""
    found = _ORDER.search(said(body)) if "/otto" in body.lower() else None
    if not found:
        return None
    words = found[1].strip().lower()
    if re.fullmatch(r"approve\W*", words):  # "approve, but ..." is not what Otto asked about
        return "approve"
    # "reject empty carts" is an instruction.
    return "reject" if re.match(r"reject\s*(\W*$|[:,.;!(-]|because\b|(this|it)\W*$)", words) else "instruct"


def orders(state: TicketState, people: People) -> list[tuple[Comment, Order]]:
    """Writers' commands on the issue and its pull request, oldest first."""
    comments = state.ticket.comments + (state.pull.comments if state.pull else ())
    found = ((comment, order_in(comment.body)) for comment in sorted(comments, key=lambda c: c.id))
    return [(comment, order) for comment, order in found if order and people.is_writers(comment)]
