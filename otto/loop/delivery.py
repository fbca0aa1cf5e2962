"""The part of GUARD that asks whether the work could be delivered, and delivered safely.

What any ticket would meet stops the run. What only this one meets is this ticket's trouble.
"""

from dataclasses import replace

from otto.loop import plan, select
from otto.loop.claim import TicketClaim
from otto.loop.endings import Blocked, Stop
from otto.loop.run import Run
from otto.model.errors import Refused
from otto.model.ledger import TicketState
from otto.model.style import Style
from otto.rules import labels, refusals
from otto.rules.refusals import SAMPLE_BRANCH, Push
from otto.text import clean


def check_ticket(claim: TicketClaim) -> None:
    run = claim.run
    style = run.house.style(claim.tip, claim.base_branch)
    push = _push_for(claim, claim.state, style)
    _check_repository(claim, push.branch)
    if labels.copied(claim.state.ticket, run.policy) and (
        reason := _in_its_ci(claim, claim.tip, _default_tip(claim, claim.tip), push.branch, draft=True)
    ):
        raise Refused(reason)
    if reason := run.obstacles.to_the_push(push):
        # A rule for names or messages may admit a ticket with another title.
        waiting, _ = select.survey(run)
        if any(not run.obstacles.to_the_push(_push_for(claim, state, style)) for state in waiting):
            raise Refused(reason)
        raise Stop("refused", reason)


def check_goal(claim: TicketClaim) -> None:
    """Its plan is paid for before any of its tasks has a title."""
    _check_repository(claim, SAMPLE_BRANCH)
    signer = claim.run.house.signer(claim.base_branch)
    push = Push(SAMPLE_BRANCH, claim.run.repository.email, None, signer=signer)
    if reason := claim.run.obstacles.to_the_push(push):
        raise Stop("refused", reason)


def check_follow_up(claim: TicketClaim, head: str) -> None:
    """A rule against later pushes still lets new drafts open, so it does not stop the run."""
    check_ci(claim, claim.tip, head)
    claim.run.house.try_the_key(claim.tip)
    style = claim.run.house.style(claim.tip, claim.base_branch)
    push = replace(_push_for(claim, claim.state, style), is_new=False)
    if reason := claim.run.obstacles.to_the_push(push):
        raise Blocked("GitHub would refuse a further commit on this branch.", _quoted(reason))


def check_ci(claim: TicketClaim, tip: str, head: str) -> None:
    """A push runs the branch's own workflows, and a pull request also those that the base has by now."""
    run, branch, pull = claim.run, claim.ledger.plan.branch, claim.state.pull
    default_tip = _default_tip(claim, tip)
    if claim.base_branch == run.base:
        _stop_if_exposed(run, tip, default_tip, branch)
    draft = not pull or pull.state != "open" or pull.draft
    for each in dict.fromkeys((tip, head)):
        if reason := _in_its_ci(claim, each, default_tip, branch, draft=draft):
            raise Blocked("CI would run this change within reach of secrets.", _quoted(reason))


def _check_repository(claim: TicketClaim, branch: str) -> None:
    run = claim.run
    _stop_if_exposed(run, claim.tip, _default_tip(claim, claim.tip), branch)
    reason = refusals.of_the_repository(run.repository) or run.github.pull_refusal()
    if not reason and not run.options.ticket:
        reason = run.obstacles.to_the_draft(signs=bool(run.house.signer(claim.base_branch)))
    if reason:
        raise Stop("refused", reason)
    run.house.try_the_key(claim.tip)


def _in_its_ci(claim: TicketClaim, commit: str, default_tip: str, branch: str, *, draft: bool) -> str | None:
    """A label that is copied from the issue may start jobs of its own."""
    copied = labels.copied(claim.state.ticket, claim.run.policy)
    return claim.run.obstacles.in_ci(
        commit, default_tip, branch, claim.base_branch, draft=draft, labels=copied
    )


def _stop_if_exposed(run: Run, tip: str, default_tip: str, branch: str) -> None:
    if reason := run.obstacles.in_ci(tip, default_tip, branch, run.base, draft=True):
        raise Stop("ci-secrets", reason)


def _default_tip(claim: TicketClaim, tip: str) -> str:
    default = claim.run.repository.default_branch
    return tip if claim.base_branch == default else claim.run.tip_of(default)


def _push_for(claim: TicketClaim, state: TicketState, style: Style) -> Push:
    """With the message that Otto falls back on if the rules refuse the agent's."""
    run, house = claim.run, claim.run.house
    title = run.secrets.redact(state.ticket.title)
    branch = state.ledger.plan.branch or plan.branch_name(title, run.github.now())
    wording = house.wording(style, state.number, None, run.tools.agents.author.name)
    return Push(
        branch, run.repository.email, wording.message([title]), signer=house.signer(claim.base_branch)
    )


def _quoted(reason: str) -> str:
    return clean.block(clean.cut(reason, 3000), "text")
