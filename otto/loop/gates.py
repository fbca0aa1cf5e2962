"""GATES: Otto's own checks on the commit, then a fresh agent's review of work that passed them."""

from concurrent.futures import ThreadPoolExecutor

from otto.loop import ask
from otto.loop.job import Job
from otto.model.answers import Review
from otto.model.work import Round, Work
from otto.rules import verdicts


def gates(job: Job) -> Work:
    assert job.work
    job.run.phase("GATES")
    with ThreadPoolExecutor(1) as meanwhile:  # the gates may take long, and this work is paid for
        work, stored = job.work, meanwhile.submit(job.keep)
        work = _checked(job, work)
    stored.result()
    return work if verdicts.red(work) else _reviewed(job, work)


def _checked(job: Job, work: Work) -> Work:
    run, triage = job.run, job.ledger.triage
    kind = triage.kind if triage else None
    evidence = run.tools.gates.judge(job.base, work.commit, kind=kind, ignore=job.ignored(work.commit))
    work = work.but(evidence=evidence)
    if job.head and verdicts.held(work) and not verdicts.red(work):
        # What people committed on the branch is their decision (promise 9), not the agent's to undo.
        theirs = run.tools.gates.judge(
            job.base_of(job.head), job.head, kind=kind, ignore=job.ignored(job.head)
        )
        work = work.but(waived=(*work.waived, *(p.text for p in theirs.problems if p.weight == "held")))
    return work


def _reviewed(job: Job, work: Work) -> Work:
    prompt = ask.prompt(
        job,
        "review",
        base=job.base,
        evidence=work.evidence,
        diff=job.run.tools.workspace.diff(job.base, work.commit, work.evidence.files),
        task=job.steps[work.step] if work.step < len(job.steps) - 1 else "",
        feedback=[item for item in job.feedback if item.asked],
        earlier=work.rounds[-1] if work.rounds else None,
    )
    review = ask.answer(job, "review", prompt, job.view(work.commit), Review)
    findings = verdicts.identify(review.findings, work.rounds)
    for finding in findings:
        job.run.journal.emit("finding", **finding.model_dump())
    return work.but(rounds=(*work.rounds, Round(findings=findings)))
