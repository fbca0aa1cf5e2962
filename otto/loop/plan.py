"""PLAN: pass the plan gate, name the branch and find a place for the card."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import count

from otto.loop import approval, cards
from otto.loop.claim import TicketClaim
from otto.loop.endings import Stop
from otto.model.answers import Triage
from otto.model.ledger import Ask
from otto.rules import markers
from otto.text import clean
from otto.text.render import render


def plan(claim: TicketClaim, triage: Triage) -> None:
    claim.run.phase("PLAN")
    _pass_gate(claim, triage)
    branch = claim.ledger.plan.branch or _new_branch(claim)
    planned = replace(claim.ledger.plan, branch=branch, card=cards.path_for(claim, triage))
    claim.update(replace(claim.ledger, plan=planned))


def rename_branch(claim: TicketClaim) -> None:
    planned = replace(claim.ledger.plan, branch=_new_branch(claim), former_branch=claim.ledger.plan.branch)
    claim.save(replace(claim.ledger, plan=planned))


def branch_name(title: str, time: float) -> str:
    return f"otto/{clean.slug(title)}-{datetime.fromtimestamp(time, UTC):%Y%m%d%H%M%S}"


def _pass_gate(claim: TicketClaim, triage: Triage) -> None:
    run, planned = claim.run, claim.ledger.plan
    ask = Ask(gate="plan", digest=markers.digest("plan", planned.digest, planned.triage), what="the plan")
    run.triaged += 1
    if triage.questions or triage.verdict == "ask":
        why = "The agent has questions."
    elif triage.confidence < run.options.confidence:
        why = f"The agent's confidence is {triage.confidence:g}, and Otto needs {run.options.confidence:g}."
        if run.triaged > 1 and not claim.ledger.approvals.given.get(ask.digest):
            raise Stop("low-confidence")
    elif run.options.mode == "semi":
        why = "The plan waits for your approval."
    else:
        approval.record_pass(run, claim.number, ask)
        return
    approval.require(run, claim.number, ask, why, render("plan", triage=triage))


def _new_branch(claim: TicketClaim) -> str:
    taken = {state.ledger.plan.branch for state in claim.run.backlog.states.values()}
    now = claim.run.github.now()
    names = (branch_name(claim.ticket.title, now + seconds) for seconds in count())
    return next(name for name in names if name not in taken)
