"""What Otto says at the end of a round: each reply where its question was asked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from otto.model.answers import FeedbackReply
from otto.model.ledger import Ledger, TicketState
from otto.model.work import Work
from otto.rules import feedback as rules
from otto.rules import stages
from otto.rules.feedback import Feedback
from otto.text import pull
from otto.text.hidden import visible
from otto.text.render import render


@dataclass(frozen=True)
class Exchange:
    item: Feedback
    asked: str  # how the request began
    reply: str  # the agent's words, if it gave any


def with_replies(
    state: TicketState,
    ledger: Ledger,
    known: Sequence[Feedback],
    work: Work | None,
    replies: Iterable[FeedbackReply],
    news: str,
) -> Ledger:
    """`work` is what the round pushed, and `news` the agent's words on the round as a whole."""
    exchanges = _exchanges(state, known, replies)
    on_issue = [each for each in exchanges if each.item.on_issue]
    on_pull = [each for each in exchanges if not each.item.on_issue and not each.item.thread]
    if work or on_pull:
        about: dict[str, Any] = pull.about(state, work) if work else {"work": None}
        sources = dict.fromkeys(each.item.source for each in exchanges)
        about |= {"sources": sources, "exchanges": on_pull, "is_about_more": len(on_pull) < len(exchanges)}
        text = render("reply", news=news, most=8, **about)
        ledger = stages.with_note(state, ledger, text, on_pull=True)
    for each in exchanges:
        if each in on_issue or each.item.thread:
            text = render("reply_in_place", exchange=each, news=news, work=work, pull=ledger.delivery.pull)
            ledger = stages.with_note(
                state, ledger, text, on_pull=each not in on_issue, thread=each.item.thread
            )
    return ledger


def _exchanges(
    state: TicketState, known: Sequence[Feedback], replies: Iterable[FeedbackReply]
) -> list[Exchange]:
    keys, said = state.ledger.follow_ups.round, {reply.id: reply.text for reply in replies}
    if len(keys) == 1 and said:  # whatever it is called, it can be about nothing else
        said.setdefault("R1", next(iter(said.values())))
    items = (rules.by_key(state, key, known) for key in keys)
    return [
        Exchange(item, visible(item.comment.body) if item.comment else "", said.get(f"R{number}", ""))
        for number, item in enumerate(items, start=1)
    ]
