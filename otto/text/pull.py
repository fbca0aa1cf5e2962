"""The title and body of a pull request."""

import re
from collections.abc import Sequence
from typing import Any

from otto.model.drafts import TrialMerge
from otto.model.ledger import TicketState
from otto.model.work import Work
from otto.rules import markers, trust, verdicts
from otto.text import clean
from otto.text.render import render

_PREFIX = "[Otto] "
_LIMIT = 60_000  # GitHub takes 65,536 characters
_END = re.compile(r"\n\n<!-- otto:end (\w+) -->")


def title(state: TicketState) -> str:
    return _PREFIX + clean.title(state.ticket.title, 69 - len(_PREFIX))


def about(state: TicketState, work: Work) -> dict[str, Any]:
    """What every text about gated work may use."""
    return {
        "number": state.number,
        "ledger": state.ledger,
        "work": work,
        "evidence": work.evidence,
        "disputes": verdicts.disputes(work),
        "approver": state.ledger.approvals.given.get(verdicts.approval_digest(work), ""),
        "edited": work.digest != trust.text_digest(state.ticket),
    }


def body(state: TicketState, work: Work, trials: Sequence[TrialMerge] = ()) -> str:
    # Each level shows less of the lists and logs, so that the text is never cut inside a fence.
    texts = (render("pull", most=most, trials=trials, **about(state, work)) for most in (30, 8, 2))
    text = next(text for text in texts if len(text) < _LIMIT)
    text += f"\n\n{markers.mark('ticket', str(state.number))}"  # by which Otto finds it without a ledger
    return f"{text}\n\n{markers.mark('end', markers.digest(text))}"


def refreshed(old: str, new: str) -> str | None:
    """`new` with whatever people added below Otto's text. None if they edited that text itself."""
    old = old.replace("\r\n", "\n")
    end = _END.search(old)
    return new + old[end.end() :] if end and end[1] == markers.digest(old[: end.start()]) else None
