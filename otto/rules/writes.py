"""The writes that `repairs` can ask for, and what each does to a ticket."""

from dataclasses import dataclass, replace

from otto.model.ledger import Ledger, PendingComment, TicketState
from otto.model.tickets import Comment, Event, Label
from otto.rules import markers


@dataclass(frozen=True)
class Save:
    ledger: Ledger
    why: str = ""
    approval: tuple[str, str] | None = None  # the state and the writer, if this answers what was asked


@dataclass(frozen=True)
class Post:
    note: PendingComment


@dataclass(frozen=True)
class Move:
    label: Label
    add: bool


@dataclass(frozen=True)
class Adopt:
    """Label the pull request and ask for its review, then save."""

    ledger: Ledger


@dataclass(frozen=True)
class Merged:
    """Delete the ticket's refs and close it if need be, then save."""

    ledger: Ledger
    close: bool


@dataclass(frozen=True)
class FileIssues:
    """File the issues that the ledger lists."""


@dataclass(frozen=True)
class ChargeKill:
    """Fetch the stored work, then save what `spending.after_kill` makes of the call that was running."""


@dataclass(frozen=True)
class React:
    comment: int
    inline: bool


@dataclass(frozen=True)
class Respond:
    """Answer a command that Otto's work will not answer."""

    command: int  # its comment
    text: str
    on_pull: bool
    thread: int | None

    @property
    def body(self) -> str:
        return f"{markers.mark('answer', str(self.command))}\n{self.text}"


Repair = Save | Post | Move | Adopt | Merged | FileIssues | ChargeKill | React | Respond


def after_reaction(state: TicketState, id: int) -> TicketState:
    def marked(comments: tuple[Comment, ...]) -> tuple[Comment, ...]:
        return tuple(replace(each, has_reaction=True) if each.id == id else each for each in comments)

    ticket, pull = replace(state.ticket, comments=marked(state.ticket.comments)), state.pull
    if pull:
        threads = tuple(replace(thread, comments=marked(thread.comments)) for thread in pull.threads)
        pull = replace(pull, comments=marked(pull.comments), threads=threads)
    return replace(state, ticket=ticket, pull=pull)


def after_comment(state: TicketState, comment: Comment, *, on_pull: bool) -> TicketState:
    if on_pull and state.pull:
        return replace(state, pull=replace(state.pull, comments=(*state.pull.comments, comment)))
    return replace(state, ticket=replace(state.ticket, comments=(*state.ticket.comments, comment)))


def after(
    state: TicketState, repair: Save | Post | Move | Adopt | Merged, me: str, now: float, comment_id: int
) -> TicketState:
    """The ticket as it stands once the repair is made, so that Otto need not read its own writes."""
    ticket = state.ticket
    if isinstance(repair, Move):
        labels = ticket.labels | {repair.label} if repair.add else ticket.labels - {repair.label}
        event = Event(
            "labeled" if repair.add else "unlabeled", me, now, repair.label, f"own-{len(ticket.events)}"
        )
        return replace(state, ticket=replace(ticket, labels=labels, events=(*ticket.events, event)))
    if isinstance(repair, Post):
        comment = Comment(comment_id, me, f"{markers.mark('note', repair.note.key)}\n{repair.note.text}", now)
        return after_comment(state, comment, on_pull=repair.note.on_pull)
    if isinstance(repair, Merged) and repair.close:
        ticket = replace(ticket, open=False)
    return TicketState(ticket, repair.ledger, comment_id, state.pull if repair.ledger.plan.branch else None)
