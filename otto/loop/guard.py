"""GUARD: no new work while too many pull requests wait for a review (promise 4), or the base is red."""

from otto.loop.claim import TicketClaim
from otto.loop.endings import Blocked, Stop
from otto.loop.run import Run
from otto.model.errors import Outage
from otto.model.evidence import Check
from otto.rules import queue
from otto.text import clean


def is_full(run: Run) -> bool:
    return len(queue.pulls_in_review(run.backlog.states.values())) >= run.policy.limits.open_prs


def guard(run: Run) -> None:
    run.phase("GUARD")
    if is_full(run):
        raise Stop("waiting-for-review")


def needs_green_base(claim: TicketClaim) -> bool:
    """A named ticket may be the cure. A base that only one pull request has must not stop the others."""
    return not claim.run.options.ticket and claim.base_branch == claim.run.base


def check_base(claim: TicketClaim) -> None:
    """Trouble with the policy's base stops the run. With a base of one pull request, it is that ticket's."""
    try:
        failed = claim.run.tools.gates.check_base(claim.tip)
    except Outage as outage:
        if claim.base_branch == claim.run.base:
            raise
        why = f"The gates cannot run on {clean.code(claim.base_branch)}."
        raise Blocked(why, clean.block(clean.cut(str(outage), 1000), "text")) from None
    if failed and needs_green_base(claim):
        raise red_base(claim, failed)


def red_base(claim: TicketClaim, failed: Check) -> Stop:
    what = f"`{failed.command}` exits {failed.code} on {claim.base_branch} at {failed.commit[:7]}."
    return Stop("red-base", f"{what} Fix it, or name the ticket that does with --ticket.\n{failed.output}")
