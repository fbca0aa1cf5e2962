"""What people have asked for on an open pull request and Otto has not yet dealt with."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from otto.model.ledger import TicketState
from otto.model.tickets import Comment, Label, ReviewThread
from otto.rules import conversation, markers, queue, trust
from otto.rules.praise import is_praise
from otto.rules.trust import People

MOST_IN_A_ROUND = 20  # so that the replies fit into the ledger. The rest waits for the next.
_COMMAND = re.compile(r"\A\W*/otto\b[:,]?", re.IGNORECASE)


@dataclass(frozen=True)
class Feedback:
    key: str
    source: str  # such as "a review by maintainer"
    asked: bool = True  # False for red CI, conflicts and bots' findings, which Otto takes up by itself
    comment: Comment | None = None  # in which it was given
    text: str = ""  # what Otto saw, where there is no comment
    on_issue: bool = False
    thread: int | None = None
    where: str = ""  # in the code
    hunk: str = ""

    @property
    def kind(self) -> str:
        return kind_of(self.key)

    @property
    def at(self) -> float:
        return self.comment.at if self.comment else 0

    def covers(self, comment: int, thread: int | None) -> bool:
        """Whether that comment is part of it. A thread is one piece of feedback."""
        if self.thread or thread:
            return self.thread == thread
        return self.comment is not None and self.comment.id == comment


def kind_of(key: str) -> str:
    """A key is a kind and an id, such as `review:7`, or `ci:` and a commit."""
    return key.partition(":")[0]


def by_key(state: TicketState, key: str, known: Iterable[Feedback]) -> Feedback:
    """After a crash, a check, a conflict or a deleted comment is known by its key alone."""
    threads = state.pull.threads if state.pull else ()
    inline = (_in_thread(thread, comment) for thread in threads for comment in thread.comments)
    fallback = {"ci": "a red check", "conflict": "a conflict"}.get(kind_of(key), "a comment")
    return next((item for item in (*known, *inline) if item.key == key), Feedback(key, fallback))


def follows_up(state: TicketState, people: People) -> bool:
    return queue.is_in_review(state) and not trust.distrusted(state, people)


def may_hold_removed_commit(state: TicketState) -> bool:
    """A commit that leaves the base shows up among the pull request's own. Git has the last word."""
    commits, built_on = state.pull.commits if state.pull else (), state.ledger.delivery.built_on
    return built_on in commits if built_on else len(commits) > 1


def still_wanted(state: TicketState, people: People, round: Sequence[Feedback]) -> bool:
    unasked = bool(round) and not any(item.asked for item in round)
    taken_over = unasked and state.pull is not None and not state.pull.draft  # it was marked ready
    return follows_up(state, people) and Label.BLOCKED not in state.ticket.labels and not taken_over


def instructions(state: TicketState, people: People) -> list[Feedback]:
    on_issue = {comment.id for comment in state.ticket.comments}
    given = (comment for comment, order in trust.orders(state, people) if order == "instruct")
    return [
        Feedback(f"comment:{c.id}", f"an instruction from {c.author}", comment=c, on_issue=c.id in on_issue)
        for c in given
    ]


def asked_for(state: TicketState, people: People) -> list[Feedback]:
    """By writers."""
    pull, handled = state.pull, state.ledger.follow_ups.handled
    in_the_open = (*state.ticket.comments, *(pull.comments if pull else ()))
    found = [
        item
        for item in instructions(state, people)
        if item.comment and _asks_for_something(item.comment, in_the_open)
    ]
    for review in pull.reviews if pull else ():
        comment = review.comment
        # What is approved and ready may be merged at any moment, with whatever Otto pushes.
        is_settled = review.state == "approved" and pull is not None and not pull.draft
        counts = not is_settled or trust.order_in(comment.body) == "instruct"
        if counts and people.is_writers(comment) and _asks_for_something(comment, ()):
            found.append(Feedback(f"review:{comment.id}", f"a review by {comment.author}", comment=comment))
    found += _asked_in_threads(state, people)
    return [item for item in found if item.key not in handled]


def findings_of_bots(state: TicketState, people: People, review_bots: Collection[str]) -> list[Feedback]:
    """The threads that such a bot opened, until Otto or a writer has spoken in them.

    Its later comments and its summaries start nothing, or it and Otto would go on thanking each other.
    """
    found = []
    for thread in state.pull.threads if state.pull else ():
        first, *later = thread.comments
        is_finding = first.id == thread.id and conversation.is_review_bot(first.author, review_bots)
        is_taken = any(people.is_writers(c) and _asks_for_something(c, thread.comments) for c in later)
        if is_finding and not (thread.resolved or first.hidden or is_taken or is_praise(first.body)):
            item = _in_thread(thread, first)
            found.append(replace(item, source=f"a finding by {first.author}", asked=False))
    return [item for item in found if item.key not in state.ledger.follow_ups.handled]


def _asked_in_threads(state: TicketState, people: People) -> Iterator[Feedback]:
    """Each thread goes by its last request, or by the one that the round under way began with."""
    for thread in state.pull.threads if state.pull else ():
        requests = [
            _in_thread(thread, comment)
            for comment in thread.comments
            if people.is_writers(comment) and _asks_in_thread(comment, thread)
        ]
        if requests and not thread.resolved:
            yield next((item for item in requests if item.key in state.ledger.follow_ups.round), requests[-1])


def _asks_in_thread(comment: Comment, thread: ReviewThread) -> bool:
    """`/otto ok` below a finding means that it is to be done."""
    return trust.order_in(comment.body) == "instruct" or _asks_for_something(comment, thread.comments)


def _in_thread(thread: ReviewThread, comment: Comment) -> Feedback:
    key, source = f"inline:{comment.id}", f"a review by {comment.author}"
    return Feedback(key, source, comment=comment, thread=thread.id, where=thread.where, hunk=thread.hunk)


def _asks_for_something(comment: Comment, around: Sequence[Comment]) -> bool:
    """Praise does not, unless it may answer a question of Otto's. Nor does a bare approval or rejection."""
    words = _COMMAND.sub("", comment.body)
    if trust.order_in(comment.body) in ("approve", "reject") and len(words.split()) == 1:
        return False
    notes = [other for other in around if other.id < comment.id and markers.marked(other.body, "note")]
    last_words = max(notes, key=lambda note: note.id).body.partition("<details>")[0] if notes else ""
    return not is_praise(words) or bool(re.search("[?？؟]", last_words))
