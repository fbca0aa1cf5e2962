"""A pull request's red checks: those that a commit could mend are feedback, and the others get a word."""

from dataclasses import dataclass

from otto.loop.run import Run
from otto.model.ledger import TicketState
from otto.rules import checks, markers
from otto.rules.feedback import Feedback
from otto.text import ci_log
from otto.text.render import render

MOST_CHECKS, LOG = 5, 4000


@dataclass(frozen=True)
class Notice:
    """Feedback that Otto does not take up. Its keys count as handled once its text, if any, is posted."""

    keys: tuple[str, ...]
    text: str


def look(run: Run, state: TicketState, *, logs: bool) -> tuple[list[Feedback], list[Notice]]:
    """Without `logs`, every new red check counts as feedback."""
    request, handled = state.pull, state.ledger.follow_ups.handled
    assert request
    if not request.red or f"ci:{request.head}" in handled:
        return [], []
    red = run.github.red_checks(request.head, logs=logs)
    on_base = run.github.red_checks(run.tip_of(request.base), logs=False)
    texts, notices = [], []
    for name, log in red.items():
        # It is looked at again for each commit, since a job may fail at another step then.
        told = f"check:{markers.digest(name)[:8]}"
        seen = f"{told}:{request.head[:12]}"
        if name in on_base or seen in handled:
            continue
        steps = ci_log.failed_steps(log)
        if logs and (need := checks.need_of(name, steps)):
            output = ci_log.shown(steps, 600)
            text = render("unmendable", name=name, need=need, output=output, number=state.number)
            notices.append(Notice((told, seen), "" if told in handled else text))
        else:
            texts.append(f"Check: {name[:200]}\n{ci_log.shown(steps, LOG)}")
    text = "\n\n".join(texts[:MOST_CHECKS])
    return [Feedback(f"ci:{request.head}", "a red check", asked=False, text=text)] if texts else [], notices
