"""SHIP: reread the ticket, push exactly the gated commit, and open the draft."""

from dataclasses import replace

from otto.loop import plan, reconcile
from otto.loop.endings import Blocked
from otto.loop.job import Job
from otto.model.errors import Refused
from otto.model.tickets import Pull
from otto.model.work import Work
from otto.text import clean, pull


def ship(job: Job, work: Work) -> None:
    run = job.run
    run.phase("SHIP")
    job.confirm()
    if not job.is_pushed(work):
        _push(job, work)
    branch = job.ledger.branch
    try:
        number = run.github.open_draft(branch, run.base, pull.title(job.case), pull.body(job.case, work))
    except Refused as refusal:
        url = f"{run.repository.url}/compare/{run.base}...{branch}"
        link = f"The work passed its gates and is on [{branch}]({url})."
        reason = clean.block(clean.cut(str(refusal), 1000), "text")
        raise Blocked("GitHub refused to open a draft pull request.", f"{reason}\n\n{link}") from None
    run.board.put(replace(job.case, pull=Pull(number, head=work.commit, base=run.base)))
    reconcile.settle(run, job.number)


def _push(job: Job, work: Work) -> None:
    ref = f"refs/heads/{job.ledger.branch}"
    try:
        job.push(work, ref)
    except Refused:
        if job.head or ref not in job.run.tools.workspace.fetch(ref):
            job.keep()
            raise
        # Someone else has a branch of that name. It is left alone.
        plan.name_branch(job)
        job.run.board.save(job.number)
        job.push(work.but(branch=job.ledger.branch), f"refs/heads/{job.ledger.branch}")
