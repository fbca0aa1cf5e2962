"""Which comments may reach an agent, and how many may not (promise 7)."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from otto.model.ledger import TicketState
from otto.model.tickets import Comment, ReviewThread
from otto.rules import markers, trust
from otto.rules.trust import People

# The first five are read. Each of the others is a reason to leave a comment out.
Standing = Literal["writer", "otto", "reporter", "vouched", "bot", "others", "late", "hidden"]
# A time, and the id of the comment if it was one. A label comes first in its second.
Moment = tuple[float, int]
_NEVER: Moment = (0, 0)


@dataclass(frozen=True)
class Passage:
    comment: Comment
    standing: Standing
    place: str = ""  # such as "on the pull request"
    thread: int | None = None

    @property
    def is_read(self) -> bool:
        return self.standing not in ("others", "late", "hidden")


def of_ticket(state: TicketState, people: People, review_bots: Collection[str] = ()) -> list[Passage]:
    """All that was said on the issue and its pull request, oldest first."""
    ticket, pull, word = state.ticket, state.pull, trust.last_word(state)
    labelled = (word.at, 0) if word and word.by in people.writers else _NEVER
    found = _in_the_open(ticket.comments, ticket.author, people, labelled, "")
    if pull:
        reviews = [review.comment for review in pull.reviews]
        found += _in_the_open(
            [*pull.comments, *reviews], ticket.author, people, _NEVER, "on the pull request"
        )
        found += (passage for thread in pull.threads for passage in of_thread(thread, people, review_bots))
    return sorted(found, key=lambda passage: (passage.comment.at, passage.comment.id))


def of_thread(thread: ReviewThread, people: People, review_bots: Collection[str] = ()) -> list[Passage]:
    """A writer's `/otto` vouches for all that stands above it, whoever wrote it."""
    moment, found = _last_order(thread.comments, people), []
    for comment in _spoken(thread.comments, people):
        standing = _own_standing(comment, people)
        if not standing and is_review_bot(comment.author, review_bots):
            standing = "bot"
        if not standing and moment != _NEVER:
            standing = "vouched" if _is_covered(comment, moment) else "late"
        found.append(Passage(comment, standing or "others", f"in the thread at {thread.where}", thread.id))
    return found


def is_review_bot(login: str, review_bots: Collection[str]) -> bool:
    """A name may be given without its suffix. A person of that name is still no bot."""
    return login.lower() in {name.lower().removesuffix("[bot]") + "[bot]" for name in review_bots}


def unread(state: TicketState) -> int:
    """Comments that Otto did not fetch."""
    pull = state.pull
    return state.ticket.unread + (pull.unread + sum(thread.unread for thread in pull.threads) if pull else 0)


def may_be_quoted(state: TicketState, people: People) -> bool:
    """Whether an issue that the ticket points to may reach the agent."""
    ticket = state.ticket
    editors = {event.actor for event in ticket.events if event.kind == "edited"}
    is_a_writers = {ticket.author, *editors} <= {*people.writers, people.me}
    return is_a_writers or not trust.distrusted(state, people)


def _in_the_open(
    comments: Sequence[Comment], reporter: str, people: People, labelled: Moment, place: str
) -> list[Passage]:
    moment, found = max(labelled, _last_order(comments, people)), []
    for comment in _spoken(comments, people):
        standing = _own_standing(comment, people)
        if not standing and reporter and comment.author == reporter:
            standing = "reporter" if _is_covered(comment, moment) else "late"
        found.append(Passage(comment, standing or "others", place))
    return found


def _spoken(comments: Iterable[Comment], people: People) -> list[Comment]:
    """Of Otto's own comments only its notes count: the rest is bookkeeping."""
    return [
        comment
        for comment in comments
        if not (markers.is_marked(comment.body) and people.may_be_otto(comment.author))
        or markers.marked(comment.body, "note")
    ]


def _own_standing(comment: Comment, people: People) -> Standing | None:
    """That which does not depend on anybody's vouching."""
    if comment.hidden:
        return "hidden"
    if markers.is_marked(comment.body) and people.may_be_otto(comment.author):
        return "otto"
    return "writer" if people.is_writers(comment) else None


def _last_order(comments: Iterable[Comment], people: People) -> Moment:
    given = (c for c in comments if people.is_writers(c) and trust.order_in(c.body))
    return max(((comment.at, comment.id) for comment in given), default=_NEVER)


def _is_covered(comment: Comment, moment: Moment) -> bool:
    """Within one second, an edit counts as later."""
    return (comment.at, comment.id) < moment and comment.edited < moment[0]
