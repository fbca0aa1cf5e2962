"""TRIAGE: ask the agent whether the ticket is one clear job."""

from otto.loop import approval, ask, reconcile
from otto.loop.endings import Blocked
from otto.loop.job import Job
from otto.model.answers import Review, Triage
from otto.model.ledger import Filing, PendingIssue
from otto.rules import markers, stages, trust
from otto.text import clean
from otto.text.render import render


def triage(job: Job) -> Triage:
    run, digest = job.run, trust.text_digest(job.case.ticket)
    run.phase("TRIAGE")
    if job.ledger.needs_approval:
        approval.require(
            run, job.number, stages.task_ask(job.case.ticket), "This task still waits for your approval."
        )
    if job.ledger.triage and job.ledger.digest == digest:
        return job.ledger.triage
    job.confirm(if_stale=True)
    place = job.view(job.tip)
    answer = ask.answer(job, "triage", ask.prompt(job, "triage"), place, Triage)
    if answer.verdict == "refuse":
        raise Blocked("The agent declined this ticket.", render("plan", triage=answer))
    if answer.verdict == "split":
        return answer
    if answer.size == "l":
        review = ask.answer(job, "review", ask.prompt(job, "review", diff=None, triage=answer), place, Review)
        answer = _with_review(job, answer, review)
    job.jot(triage=answer.but(subtasks=()), digest=digest, step=0)
    return answer


def _with_review(job: Job, plan: Triage, review: Review) -> Triage:
    """A critical finding about a plan is an open question. The others go to the author as advice."""
    questions, advice = list(plan.questions), [plan.reason]
    for finding in review.findings[:10]:
        job.run.journal.emit("finding", **finding.model_dump())
        (questions if finding.severity == "critical" else advice).append(
            f"The plan's reviewer: {finding.text[:300]}"
        )
    reason = "\n\n".join(filter(None, advice))
    return Triage.model_validate(dict(plan) | {"questions": questions[-20:], "reason": reason})


def split(job: Job, answer: Triage) -> None:
    job.confirm()
    parts = {part.title.casefold(): part for part in answer.subtasks}  # a second split reuses their issues
    drafts = tuple(
        PendingIssue(
            key=markers.digest(job.number, title),
            title=clean.title(part.title, 200),
            body=f"The agent wrote this part.\n\n{clean.prose(part.body, 3000)}",
        )
        for title, part in parts.items()
    )
    reconcile.transition(job.run, job.number, job.ledger.but(filing=Filing(purpose="split", drafts=drafts)))
