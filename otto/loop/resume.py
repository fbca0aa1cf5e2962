"""Picking up what an earlier run left on GitHub (promise 3), on top of what people did since (promise 9)."""

from pydantic import ValidationError

from otto.loop import reconcile
from otto.loop.job import Job
from otto.model.work import Work, gated_ref
from otto.rules import stages, verdicts
from otto.rules.repairs import Save


def resume(job: Job) -> None:
    workspace, branch = job.run.tools.workspace, f"refs/heads/{job.ledger.branch}"
    tips = workspace.fetch(branch, gated_ref(job.number))
    work, head = _stored(job, tips.get(gated_ref(job.number))), tips.get(branch)
    _settle_cost(job, work)
    # Without a pull request, a branch of that name is Otto's only if its work is on it.
    if head and (
        job.ledger.pull or (work and any(job.contains(head, c) for c in (work.commit, work.head) if c))
    ):
        job.head = head
        job.start_from(head)
    if work:
        _take_up(job, work)
    if job.head:
        job.build_on(job.head)
    if not job.ledger.pull or any(item.key.startswith("conflict:") for item in job.feedback):
        job.build_on(job.tip)
    job.base = job.base_of(job.start)


def _stored(job: Job, record: str | None) -> Work | None:
    try:
        work = Work.model_validate_json(job.run.tools.workspace.message(record) if record else "")
    except ValidationError:
        return None
    return work if work.branch == job.ledger.branch else None


def _settle_cost(job: Job, work: Work | None) -> None:
    if work and work.stamp == job.ledger.stamp and work.verdict != "pending":
        job.jot(cost_usd=max(work.cost_usd, job.ledger.cost_usd), running="")
    elif job.ledger.running:
        reconcile.apply(job.run, job.number, Save(stages.charge_cut_off(job.ledger, job.run.policy.limits)))


def _take_up(job: Job, work: Work) -> None:
    """Decide whether stored work is the work in hand, or only history."""
    ledger, pushed = job.ledger, job.is_pushed(work)
    current, passed = verdicts.is_current(work, ledger), verdicts.has_passed(work, ledger)
    rewritten = work.head and job.head and not job.contains(job.head, work.head)
    if rewritten or (not current and (pushed or ledger.pull)):
        job.past = work if passed else work.but(summary="")
    elif passed and work.step < ledger.step:
        job.past = work
        job.start_from(work.commit)
    else:
        job.work = job.kept = work if current else work.but(fallback=None)
        if not pushed:
            job.start_from(work.commit, work.parents)
