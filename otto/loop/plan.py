"""PLAN: pass the plan gate, name the branch and write the card.

The in-progress label follows with the first attempt, so that one write of the ledger serves both.
"""

from datetime import UTC, datetime

from otto.loop import approval
from otto.loop.endings import Stop
from otto.loop.job import Job
from otto.loop.resume import resume
from otto.model.answers import Triage
from otto.model.ledger import Ask
from otto.rules import markers
from otto.text import card, clean
from otto.text.render import render


def plan(job: Job, triage: Triage) -> None:
    job.run.phase("PLAN")
    _pass_gate(job, triage)
    if job.ledger.branch:
        resume(job)
    else:
        name_branch(job)
    _locate_card(job, triage)


def _pass_gate(job: Job, triage: Triage) -> None:
    run, why = job.run, None
    ask = Ask(
        gate="plan", digest=markers.digest("plan", job.ledger.digest, job.ledger.triage), what="the plan"
    )
    run.triaged += 1
    if triage.questions or triage.verdict == "ask":
        why = "The agent has questions."
    elif triage.confidence < run.options.confidence:
        why = f"The agent's confidence is {triage.confidence:g}, and Otto needs {run.options.confidence:g}."
        if run.triaged > 1 and not job.ledger.approved.get(ask.digest):
            raise Stop("low-confidence")
    elif run.options.mode == "semi":
        why = "The plan waits for your approval."
    approval.require(run, job.number, ask, why, render("plan", triage=triage) if why else "")


def name_branch(job: Job) -> None:
    taken = {case.ledger.branch for case in job.run.board.cases.values()}
    slug, now = clean.slug(job.ticket.title), job.run.github.now()
    names = (
        f"otto/{slug}-{datetime.fromtimestamp(now + n, UTC):%Y%m%d%H%M%S}" for n in range(len(taken) + 1)
    )
    job.jot(branch=next(name for name in names if name not in taken))


def _locate_card(job: Job, triage: Triage) -> None:
    if job.run.policy.docs == "none":
        job.jot(card="")
    elif not job.ledger.card:
        workspace, ticket = job.run.tools.workspace, job.ticket
        under = card.folder(
            workspace.read(job.tip, card.CONFIG) if card.CONFIG in job.run.repository.root else None
        )
        paths = workspace.paths(job.tip, under)
        job.jot(
            card=card.locate(
                ticket, triage.kind or "task", job.run.meter.today, under, paths, lambda p: _read(job, p)
            )
        )


def _read(job: Job, path: str) -> str:
    return (job.run.tools.workspace.read(job.base, path) or b"").decode(errors="replace")


def with_card(job: Job, tree: str, *, done: int) -> str:
    """The tree with the card as Otto writes it, whatever the agent made of it."""
    run, ledger = job.run, job.ledger
    if not ledger.card or not ledger.triage or ledger.pull:
        return tree
    old = _read(job, ledger.card)
    text = card.text(old, job.ticket, ledger.triage, done=done, assigned=run.people.me, day=run.meter.today)
    return run.tools.workspace.edit(tree, {ledger.card: run.secrets.redact(text).encode()})
