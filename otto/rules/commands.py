"""What Otto owes each writer's `/otto`: a reaction, and an answer where its work will not be one.

Neither needs the ledger. GitHub shows the reaction, and an answer's marker names the command.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from otto.model.ledger import VERSION, TicketState
from otto.model.tickets import Comment, Label, ReviewThread
from otto.rules import feedback, queue, stages, trust
from otto.rules.dependencies import Blockers
from otto.rules.trust import Order, People
from otto.rules.writes import React, Respond

RECENT = 14 * 86400  # seconds, after which nobody waits for either


@dataclass(frozen=True)
class Command:
    comment: Comment
    order: Order
    key: str  # as feedback
    on_pull: bool
    thread: ReviewThread | None = None

    @property
    def is_in_a_review(self) -> bool:
        return feedback.kind_of(self.key) != "comment"


@dataclass(frozen=True)
class Queue:
    """What may hold a ticket up, besides its own state."""

    states: Collection[TicketState]
    blockers: Blockers
    open_prs: int  # the limit


def reaction_due(state: TicketState, people: People, now: float) -> React | None:
    """A command that was dealt with without one, as by an earlier release, gets none later."""
    for command in _recent(state, people, now):
        is_new = not _was_heard(command, state) and not _is_answered(command, state, people)
        if is_new and _lacks_reaction(command):
            return React(command.comment.id, inline=command.thread is not None)
    return None


def reactions_before_a_call(state: TicketState, people: People, now: float) -> list[React]:
    """A command that came in mid-run counts as dealt with as soon as it goes into a prompt."""
    unseen = filter(_lacks_reaction, _recent(state, people, now))
    return [React(command.comment.id, inline=command.thread is not None) for command in unseen]


def answer_due(state: TicketState, people: People, now: float, others: Queue) -> Respond | None:
    """For a ticket that needs no repair, so that a command which unblocks it has been heard."""
    for command in _recent(state, people, now):
        if not _is_answered(command, state, people) and (text := _answer(command, state, people, others)):
            thread = command.thread.id if command.thread else None
            return Respond(command.comment.id, text, command.on_pull, thread)
    return None


def _recent(state: TicketState, people: People, now: float) -> Iterator[Command]:
    if state.ledger.v > VERSION:
        return
    places: list[tuple[Comment, str, bool, ReviewThread | None]] = []
    if not state.ticket.locked:
        places += ((comment, "comment", False, None) for comment in state.ticket.comments)
    if (pull := state.pull) and not pull.locked:
        places += ((comment, "comment", True, None) for comment in pull.comments)
        places += ((review.comment, "review", True, None) for review in pull.reviews)
        places += (
            (comment, "inline", True, thread) for thread in pull.threads for comment in thread.comments
        )
    for comment, kind, on_pull, thread in places:
        if (
            now - comment.at < RECENT
            and people.is_writers(comment)
            and (order := trust.order_in(comment.body))
        ):
            yield Command(comment, order, f"{kind}:{comment.id}", on_pull, thread)


def _lacks_reaction(command: Command) -> bool:
    """The body of a review takes none through REST."""
    return not command.comment.has_reaction and feedback.kind_of(command.key) != "review"


def _was_heard(command: Command, state: TicketState) -> bool:
    return not command.is_in_a_review and command.comment.id <= state.ledger.approvals.heard


def _is_answered(command: Command, state: TicketState, people: People) -> bool:
    id, handled = command.comment.id, state.ledger.follow_ups.handled
    if command.key in handled or str(id) in dict(people.ottos(stages.all_comments(state), "answer")).values():
        return True
    if command.thread:  # one reply serves all that stood in the thread
        return any(f"inline:{later.id}" in handled for later in command.thread.comments if later.id > id)
    notes = people.ottos(state.ticket.comments, "note")
    return not command.on_pull and any(note.id > id for note, _ in notes)


def _answer(command: Command, state: TicketState, people: People, others: Queue) -> str | None:
    """None where Otto is about to act on it, or has done so."""
    ledger, number = state.ledger, state.number
    was_heard = _was_heard(command, state)
    if was_heard and (command.order == "approve" or ledger.stage in ("releasing", "done")):
        return None
    if command.thread and command.thread.resolved:
        return "This thread is resolved, so Otto leaves it alone. Unresolve it to have Otto take it up."
    if queue.needs_a_person(state):
        return _while_blocked(command, state)
    if not state.ticket.open or ledger.delivery.merged:
        done = f"#{ledger.delivery.pull} is merged" if ledger.delivery.merged else f"#{number} is closed"
        return None if was_heard else f"{done}, so Otto does no more here. For more, label a new issue."
    if Label.AUTO not in state.ticket.labels:
        return f"Otto takes only issues labelled `{Label.AUTO}`. Label #{number}, and it will read this."
    if feedback.follows_up(state, people):
        return _in_review(command, state, people, was_heard=was_heard)
    if command.order != "instruct":
        return None if was_heard else "Nothing waits for an approval at present, so this changes nothing."
    if ledger.stage == "review":
        return (
            f"#{number} has lost `{Label.REVIEW_NEEDED}`, so Otto leaves it alone. Add it to have Otto go on."
        )
    if was_heard and queue.goal_days(state, people):
        return None
    return _while_queued(state, people, others)


def _while_queued(state: TicketState, people: People, others: Queue) -> str | None:
    if reason := queue.reason_against(state, people, others.blockers, others.states):
        return f"Otto cannot act on this yet, since it passes over #{state.number}:\n\n> {reason}"
    pulls = queue.pulls_in_review(others.states)
    if len(pulls) < others.open_prs:
        return None
    named = ", ".join(f"#{number}" for number in pulls)
    return f"Otto will take this up once `limits.open_prs` allows another pull request. Open now: {named}."


def _while_blocked(command: Command, state: TicketState) -> str:
    ledger = state.ledger
    hint = stages.APPROVE_HINT if ledger.approvals.asking else stages.RETRY_HINT
    why = ledger.why if ledger.stage == "blocked" else stages.BY_HAND
    where = f"Please answer on #{state.number}. " if command.on_pull else ""
    return f"Otto has stopped work on #{state.number}. {why}\n\n{where}{hint}"


def _in_review(command: Command, state: TicketState, people: People, *, was_heard: bool) -> str | None:
    for item in feedback.asked_for(state, people):
        if item.key == command.key or (command.thread and item.thread == command.thread.id):
            return None
    if command.order == "instruct":
        return "Thank you. Otto reads no request in this, so it changes nothing."
    if was_heard:
        return None
    return (
        f"Nothing waits for an approval, and Otto never merges. Merge or close #{state.ledger.delivery.pull} "
        "yourself, or comment `/otto` with what to change."
    )
