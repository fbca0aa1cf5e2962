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


def source_of(key: str, known: Iterable[Feedback]) -> str:
    """After a crash, a check or a conflict that was dealt with is known by its key alone."""
    fallback = {"ci": "a red check", "conflict": "a conflict"}.get(key.partition(":")[0], "a comment")
    return next((item.source for item in known if item.key == key), fallback)


def follows_up(case: TicketState, people: People) -> bool:
    if case.ledger.stage != "review" or not queue.awaits_review(case) or Label.AUTO not in case.ticket.labels:
        return False
    return not trust.distrusted(case, people)


def still_wanted(case: TicketState, people: People, round: Sequence[Feedback]) -> bool:
    taken_over = round and not any(item.asked for item in round) and case.pull and not case.pull.draft
    return follows_up(case, people) and Label.BLOCKED not in case.ticket.labels and not taken_over


def instructions(case: TicketState, people: People) -> list[Feedback]:
    given = (comment for comment, order in trust.orders(case, people) if order == "instruct")
    return [Feedback(f"comment:{c.id}", f"an instruction from {c.author}", c.body) for c in given]


def asked_for(case: TicketState, people: People) -> list[Feedback]:
    found = instructions(case, people)
    for remark in case.pull.remarks if case.pull else ():
        comment = remark.comment
        wanted = remark.wants_change or (remark.thread is None and trust.order_in(comment.body) == "instruct")
        if wanted and comment.body.strip() and people.is_writers(comment):
            kind = "inline" if remark.thread else "review"
            source = f"a review by {comment.author}" + (f" at {remark.where}" if remark.where else "")
            found.append(Feedback(f"{kind}:{comment.id}", source, comment.body, thread=remark.thread))
    return [feedback for feedback in found if feedback.key not in case.ledger.handled]
