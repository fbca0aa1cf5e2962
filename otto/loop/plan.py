"""PLAN: pass the plan gate, name the branch, write the card, and pick up what an earlier run left.

The in-progress label follows with the first attempt, so that one write of the ledger serves both.
"""

from datetime import UTC, datetime

from otto.loop import approval, reconcile
from otto.loop.endings import Stop
from otto.loop.job import Job
from otto.model.answers import Triage
from otto.model.ledger import Ask
from otto.rules import feedback, markers, stages
from otto.rules.repairs import Save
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
    # These reach the agent with the ticket, and so are no feedback on its pull request.
    told = [item.key for item in feedback.instructions(job.case, job.run.people)]
    job.jot(handled=tuple(dict.fromkeys([*job.ledger.handled, *told])))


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
        if run.triaged > 1 and ask.digest not in job.ledger.approved:
            raise Stop("low-confidence")
    elif run.options.mode == "semi":
        why = "The plan waits for your approval."
    approval.require(run, job.number, ask, why, render("plan", triage=triage) if why else "")


def name_branch(job: Job) -> None:
    taken = {case.ledger.branch for case in job.run.board.cases.values()}
    slug, now = clean.slug(job.case.ticket.title), job.run.github.now()
    names = (
        f"otto/{slug}-{datetime.fromtimestamp(now + n, UTC):%Y%m%d%H%M%S}" for n in range(len(taken) + 1)
    )
    job.jot(branch=next(name for name in names if name not in taken))


def resume(job: Job) -> None:
    """Start from the kept work, on top of the branch and the base as they are now."""
    head, work = job.recall(), job.work
    if job.ledger.running:
        reconcile.apply(job.run, job.number, Save(stages.charge_cut_off(job.ledger, job.run.policy.limits)))
    if head and (job.ledger.pull or (work and job.contains(head, work.commit))):
        job.head = head
        job.start_from(head)
    if work and not job.is_pushed(work):
        job.start_from(work.commit, work.parents)
    if job.head:
        job.build_on(job.head)
    if not job.ledger.pull or any(item.key.startswith("conflict:") for item in job.feedback):
        job.build_on(job.tip)
    job.base = job.run.tools.workspace.merge_base(job.start, job.tip) or job.tip


def _locate_card(job: Job, triage: Triage) -> None:
    if job.run.policy.docs == "none":
        job.jot(card="")
    elif not job.ledger.card:
        workspace, ticket = job.run.tools.workspace, job.case.ticket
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
    text = card.text(
        old, job.case.ticket, ledger.triage, done=done, assigned=run.people.me, day=run.meter.today
    )
    return run.tools.workspace.edit(tree, {ledger.card: run.secrets.redact(text).encode()})
