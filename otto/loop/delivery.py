"""The part of GUARD that asks whether the work could be delivered, and delivered safely.

What any ticket would meet stops the run. What only this one meets is this ticket's trouble.
"""

from otto.loop import plan, select
from otto.loop.claim import TicketClaim
from otto.loop.endings import Blocked, Stop
from otto.loop.obstacles import Obstacles
from otto.loop.run import Run
from otto.model.errors import Refused
from otto.model.ledger import TicketState
from otto.rules import refusals
from otto.rules.refusals import SAMPLE_BRANCH, Push
from otto.text import clean, commit


def check_ticket(claim: TicketClaim) -> None:
    run, obstacles = claim.run, _obstacles(claim.run)
    push = _first_push(run, claim.state)
    _check_repository(claim, push.branch)
    rules = obstacles.rules_for(push.branch)
    if reason := obstacles.to_the_push(push, rules):
        # A rule for names or messages may admit a ticket with another title.
        waiting, _ = select.survey(run)
        if any(not obstacles.to_the_push(_first_push(run, state), rules) for state in waiting):
            raise Refused(reason)
        raise Stop("refused", reason)


def check_goal(claim: TicketClaim) -> None:
    """Its plan is paid for before any of its tasks has a title."""
    obstacles = _obstacles(claim.run)
    _check_repository(claim, SAMPLE_BRANCH)
    push = Push(SAMPLE_BRANCH, claim.run.repository.email, None)
    if reason := obstacles.to_the_push(push, obstacles.rules_for(SAMPLE_BRANCH)):
        raise Stop("refused", reason)


def check_follow_up(claim: TicketClaim, head: str) -> None:
    """A rule against later pushes still lets new drafts open, so it does not stop the run."""
    run, obstacles, branch = claim.run, _obstacles(claim.run), claim.ledger.plan.branch
    check_ci(claim, claim.tip, head)
    message = _message(run, claim.number, f"Answer {claim.feedback[0].source}")
    push = Push(branch, run.repository.email, message, is_new=False)
    if reason := obstacles.to_the_push(push, obstacles.rules_for(branch)):
        raise Blocked("GitHub would refuse a further commit on this branch.", _quoted(reason))


def check_ci(claim: TicketClaim, tip: str, head: str) -> None:
    """A push runs the branch's own workflows, and a pull request also those that the base has by now."""
    run, branch, pull = claim.run, claim.ledger.plan.branch, claim.state.pull
    default_tip = _default_tip(claim, tip)
    if claim.base_branch == run.base:
        _stop_if_exposed(run, tip, default_tip, branch)
    draft = not pull or pull.state != "open" or pull.draft
    for each in dict.fromkeys((tip, head)):
        if reason := _obstacles(run).in_ci(each, default_tip, branch, claim.base_branch, draft=draft):
            raise Blocked("CI would run this change within reach of secrets.", _quoted(reason))


def _check_repository(claim: TicketClaim, branch: str) -> None:
    run = claim.run
    _stop_if_exposed(run, claim.tip, _default_tip(claim, claim.tip), branch)
    reason = refusals.of_the_repository(run.repository) or run.github.pull_refusal()
    if not reason and not run.options.ticket:
        reason = _obstacles(run).to_the_draft()
    if reason:
        raise Stop("refused", reason)


def _stop_if_exposed(run: Run, tip: str, default_tip: str, branch: str) -> None:
    if reason := _obstacles(run).in_ci(tip, default_tip, branch, run.base, draft=True):
        raise Stop("ci-secrets", reason)


def _default_tip(claim: TicketClaim, tip: str) -> str:
    default = claim.run.repository.default_branch
    return tip if claim.base_branch == default else claim.run.tip_of(default)


def _first_push(run: Run, state: TicketState) -> Push:
    title = run.secrets.redact(state.ticket.title)
    branch = state.ledger.plan.branch or plan.branch_name(title, run.github.now())
    return Push(branch, run.repository.email, _message(run, state.number, state.ledger.task or title))


def _message(run: Run, number: int, subject: str) -> str:
    return commit.message(subject, number, run.repository, signoff=run.policy.signoff)


def _obstacles(run: Run) -> Obstacles:
    return Obstacles(run.github, run.tools.workspace, run.repository, run.policy)


def _quoted(reason: str) -> str:
    return clean.block(clean.cut(reason, 3000), "text")
