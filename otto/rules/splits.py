"""A ticket that was split: which parts need which, and what the parent needs next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from otto.model.answers import Part
from otto.model.ledger import VERSION, Ask, TicketState
from otto.model.tickets import Label
from otto.rules import markers, trust
from otto.rules.trust import People

Parts = Mapping[int, TicketState]  # without those that were deleted


@dataclass(frozen=True)
class QueuePart:
    number: int


class StopAsking:
    """People have queued or closed every part themselves."""


class FinishParent:
    """Say what became of the parts, and close the parent."""


class AskAboutReopening:
    """It was closed with its parts, and a person wants more."""


SplitMove = QueuePart | StopAsking | FinishParent | AskAboutReopening


def prerequisites(parts: Sequence[Part]) -> dict[str, tuple[str, ...]]:
    """For each title, in lower case, those of the parts that it needs. They all come before it.

    An `after` that names anything but earlier parts cannot be followed, so that part waits for all before it.
    """
    titles = [part.title.casefold() for part in parts]
    found: dict[str, tuple[str, ...]] = {}
    for title, part in zip(titles, parts, strict=True):
        if title in found:
            continue
        named = [_title_of(name, titles) for name in part.after or ()]
        if part.after is None:
            found[title] = tuple(found)[-1:]
        elif all(name in found for name in named):
            found[title] = tuple(dict.fromkeys(named))
        else:
            found[title] = tuple(found)
    return found


def _title_of(name: int | str, titles: Sequence[str]) -> str:
    by_place = {str(place): title for place, title in enumerate(titles, start=1)}
    text = str(name).casefold()
    return by_place.get(text.removeprefix("#"), text)


def ask(parts: Sequence[int]) -> Ask:
    return Ask(gate="split", digest=markers.digest("split", list(parts)), what="the split")


def is_parent(state: TicketState) -> bool:
    ticket, ledger = state.ticket, state.ledger
    return bool(ledger.plan.parts) and ticket.open and Label.AUTO in ticket.labels and ledger.v <= VERSION


def next_move(state: TicketState, parts: Parts, people: People) -> SplitMove | None:
    ledger, split = state.ledger, ask(state.ledger.plan.parts)
    left = [part for part in parts.values() if part.ticket.open]
    unqueued = [part.number for part in left if not trust.vouching_events(part.ticket)]
    if Label.BLOCKED in state.ticket.labels or ledger.stage == "blocked":
        return StopAsking() if ledger.approvals.asking == split and not unqueued else None
    if ledger.stage == "done":
        return AskAboutReopening() if _was_reopened(state, people) else FinishParent()
    if unqueued and split.digest in ledger.approvals.given and not trust.distrusted(state, people):
        return QueuePart(unqueued[0])
    return None if left else FinishParent()


def _was_reopened(state: TicketState, people: People) -> bool:
    """Since Otto's closing words."""
    said = max((note.at for note, _ in people.ottos(state.ticket.comments, "note")), default=0)
    return any(event.kind == "reopened" and event.at >= said for event in state.ticket.events)
