"""The part of GUARD that asks whether the work could be delivered, and delivered safely.

What any ticket would meet stops the run. What only this one meets is this ticket's trouble.
"""

from dataclasses import replace

from otto.loop import plan, select
from otto.loop.claim import TicketClaim
from otto.loop.describe import house_of
from otto.loop.endings import Blocked, Stop
from otto.loop.obstacles import Obstacles
from otto.loop.run import Run
from otto.model.errors import Refused
from otto.model.ledger import TicketState
from otto.model.style import Style
from otto.rules import labels, refusals
from otto.rules.refusals import SAMPLE_BRANCH, Push
from otto.text import clean


def check_ticket(claim: TicketClaim) -> None:
    run, obstacles = claim.run, _obstacles(claim.run)
    style = house_of(run).style(claim.tip, claim.base_branch)
    push = _push_for(claim, claim.state, style)
    _check_repository(claim, push.branch)
    if labels.copied(claim.state.ticket, run.policy) and (
        reason := _in_its_ci(claim, claim.tip, _default_tip(claim, claim.tip), push.branch, draft=True)
    ):
        raise Refused(reason)
    if reason := obstacles.to_the_push(push):
        # A rule for names or messages may admit a ticket with another title.
        waiting, _ = select.survey(run)
        if any(not obstacles.to_the_push(_push_for(claim, state, style)) for state in waiting):
            raise Refused(reason)
        raise Stop("refused", reason)


def check_goal(claim: TicketClaim) -> None:
    """Its plan is paid for before any of its tasks has a title."""
    obstacles = _obstacles(claim.run)
    _check_repository(claim, SAMPLE_BRANCH)
    signer = house_of(claim.run).signer(claim.base_branch)
    push = Push(SAMPLE_BRANCH, claim.run.repository.email, None, signer=signer)
    if reason := obstacles.to_the_push(push):
        raise Stop("refused", reason)


def check_follow_up(claim: TicketClaim, head: str) -> None:
    """A rule against later pushes still lets new drafts open, so it does not stop the run."""
    obstacles = _obstacles(claim.run)
    check_ci(claim, claim.tip, head)
    house_of(claim.run).try_the_key(claim.tip)
    style = house_of(claim.run).style(claim.tip, claim.base_branch)
    push = replace(_push_for(claim, claim.state, style), is_new=False)
    if reason := obstacles.to_the_push(push):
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
        reason = _obstacles(run).to_the_draft(signs=bool(house_of(run).signer(claim.base_branch)))
    if reason:
        raise Stop("refused", reason)
    house_of(run).try_the_key(claim.tip)


def _in_its_ci(claim: TicketClaim, commit: str, default_tip: str, branch: str, *, draft: bool) -> str | None:
    """A label that is copied from the issue may start jobs of its own."""
    copied = labels.copied(claim.state.ticket, claim.run.policy)
    return _obstacles(claim.run).in_ci(
        commit, default_tip, branch, claim.base_branch, draft=draft, labels=copied
    )


def _stop_if_exposed(run: Run, tip: str, default_tip: str, branch: str) -> None:
    if reason := _obstacles(run).in_ci(tip, default_tip, branch, run.base, draft=True):
        raise Stop("ci-secrets", reason)


def _default_tip(claim: TicketClaim, tip: str) -> str:
    default = claim.run.repository.default_branch
    return tip if claim.base_branch == default else claim.run.tip_of(default)


def _push_for(claim: TicketClaim, state: TicketState, style: Style) -> Push:
    """With the message that Otto falls back on if the rules refuse the agent's."""
    run, house = claim.run, house_of(claim.run)
    title = run.secrets.redact(state.ticket.title)
    branch = state.ledger.plan.branch or plan.branch_name(title, run.github.now())
    wording = house.wording(style, state.number, None, run.tools.agents.author.name)
    return Push(
        branch, run.repository.email, wording.message([title]), signer=house.signer(claim.base_branch)
    )


def _obstacles(run: Run) -> Obstacles:
    return Obstacles(run.github, run.tools.workspace, run.repository, run.policy)


def _quoted(reason: str) -> str:
    return clean.block(clean.cut(reason, 3000), "text")
