"""The body of a pull request, and what of it Otto may still rewrite."""

import re
from collections.abc import Sequence
from typing import Any

from otto.model.drafts import TrialMerge
from otto.model.evidence import Change
from otto.model.ledger import TicketState
from otto.model.work import Work
from otto.rules import markers, trust, verdicts
from otto.text import form
from otto.text.render import render

_LIMIT = 60_000  # GitHub takes 65,536 characters
# How much is shown of lists and logs, and how many files. So the text is never cut inside a fence.
_LEVELS = ((30, 3000), (8, 3000), (2, 3000), (2, 100), (1, 10))
_END = re.compile(r"\n\n<!-- otto:end (\w+) -->")
_TITLE = re.compile(r"<!-- otto:title (\w+) -->")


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


def body(
    state: TicketState,
    work: Work,
    *,
    title: str,
    changes: Sequence[Change],
    template: str = "",
    trials: Sequence[TrialMerge] = (),
) -> str:
    shipped = {change.path for change in changes} - {state.ledger.plan.card}
    written = [change.path for change in changes if change.status != "deleted"]
    triage = state.ledger.plan.triage
    parts = form.parts(template) if template else []

    def at_level(most: int, most_files: int) -> str:
        summary = form.quoted(work.whole_summary, most * 150) if work.whole_summary else ""
        filled = form.filled(parts, work, state.number, summary, written, most * 100) if most > 1 else ""
        return render(
            "pull",
            most=most,
            most_files=most_files,
            summary="" if filled and form.summary_part(parts) else summary,
            filled=filled,
            closes=f"\n\nCloses #{state.number}\n\n" not in f"{filled}\n\n",
            changes=changes,
            tasks=[form.without_boxes(f"- {task}")[2:] for task in (triage.tasks if triage else ())],
            left_out={path: why for path, why in work.left_out if path not in shipped},
            trials=trials,
            **about(state, work),
        )

    text = next(text for level in _LEVELS if len(text := at_level(*level)) < _LIMIT)
    text += f"\n\n{_title_mark(title)}"
    text += f"\n\n{markers.mark('ticket', str(state.number))}"  # by which Otto finds it without a ledger
    return f"{text}\n\n{_end_mark(text)}"


def refreshed(old: str, new: str) -> str | None:
    """`new` with the boxes that people ticked and what they added below. None if they edited Otto's text."""
    old = old.replace("\r\n", "\n")
    end = _END.search(old)
    if not end or not _is_untouched(old[: end.start()], end[1]):
        return None
    return form.with_peoples_ticks(old[: end.start()], new) + old[end.end() :]


def has_ottos_title(title: str, body: str) -> bool:
    return _title_mark(title) in body


def retitled(body: str, title: str) -> str:
    """The same body, for a pull request to which Otto has given another title."""
    new = _TITLE.sub(_title_mark(title), body.replace("\r\n", "\n"))
    end = _END.search(new)
    if end and refreshed(body, "") is not None:
        return f"{new[: end.start()]}\n\n{_end_mark(new[: end.start()])}{new[end.end() :]}"
    return new


def _is_untouched(text: str, digest: str) -> bool:
    """Earlier releases took the digest of the text with its ticks."""
    return digest in (markers.digest(form.unticked(text)), markers.digest(text))


def _title_mark(title: str) -> str:
    return markers.mark("title", markers.digest(title))


def _end_mark(text: str) -> str:
    return markers.mark("end", markers.digest(form.unticked(text)))
