"""What people have asked for on an open pull request and Otto has not yet dealt with."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from otto.model.ledger import TicketState
from otto.model.tickets import Label
from otto.rules import queue, trust
from otto.rules.trust import People


@dataclass(frozen=True)
class Feedback:
    key: str
    source: str  # such as "a review by maintainer"
    text: str
    asked: bool = True  # False for red CI and conflicts, which Otto takes up by itself
    thread: int | None = None
    at: float = 0  # when a person gave it

    @property
    def kind(self) -> str:
        return kind_of(self.key)


def kind_of(key: str) -> str:
    """A key is a kind and an id, such as `review:7`, or `ci:` and a commit."""
    return key.partition(":")[0]


def source_of(key: str, known: Iterable[Feedback]) -> str:
    """After a crash, a check or a conflict that was dealt with is known by its key alone."""
    fallback = {"ci": "a red check", "conflict": "a conflict"}.get(kind_of(key), "a comment")
    return next((item.source for item in known if item.key == key), fallback)


def follows_up(state: TicketState, people: People) -> bool:
    if (
        state.ledger.stage != "review"
        or not queue.awaits_review(state)
        or Label.AUTO not in state.ticket.labels
    ):
        return False
    return not trust.distrusted(state, people)


def may_hold_removed_commit(state: TicketState) -> bool:
    """A commit that leaves the base shows up among the pull request's own. Git has the last word."""
    commits, built_on = state.pull.commits if state.pull else (), state.ledger.delivery.built_on
    return built_on in commits if built_on else len(commits) > 1


def still_wanted(state: TicketState, people: People, round: Sequence[Feedback]) -> bool:
    unasked = bool(round) and not any(item.asked for item in round)
    taken_over = unasked and state.pull is not None and not state.pull.draft  # it was marked ready
    return follows_up(state, people) and Label.BLOCKED not in state.ticket.labels and not taken_over


def instructions(state: TicketState, people: People) -> list[Feedback]:
    given = (comment for comment, order in trust.orders(state, people) if order == "instruct")
    return [Feedback(f"comment:{c.id}", f"an instruction from {c.author}", c.body, at=c.at) for c in given]


def asked_for(state: TicketState, people: People) -> list[Feedback]:
    found = instructions(state, people)
    for remark in state.pull.remarks if state.pull else ():
        comment = remark.comment
        wanted = remark.wants_change or (remark.thread is None and trust.order_in(comment.body) == "instruct")
        if wanted and comment.body.strip() and people.is_writers(comment):
            kind = "inline" if remark.thread else "review"
            source = f"a review by {comment.author}" + (f" at {remark.where}" if remark.where else "")
            found.append(
                Feedback(f"{kind}:{comment.id}", source, comment.body, thread=remark.thread, at=comment.at)
            )
    return [feedback for feedback in found if feedback.key not in state.ledger.follow_ups.handled]
