"""EXECUTE: attempts and retries, step by step, until the gates accept the work or a bound is reached."""

from otto.loop import approval, attempt
from otto.loop.endings import Blocked
from otto.loop.gates import gates
from otto.loop.job import Job
from otto.model.ledger import Ask
from otto.model.work import Work
from otto.rules import switches, verdicts
from otto.text import clean, pull
from otto.text.render import render


def execute(job: Job) -> Work | None:
    """The work to ship. None if this is a follow-up and the agent saw nothing to change."""
    while True:
        work = job.work
        if work and verdicts.is_accepted(work, job.ledger):
            if work.step == len(job.steps) - 1:
                return work
            _next_step(job, work)
        elif work and work.verdict in ("hold", "block") and verdicts.is_this_budgets(work, job.ledger):
            _ask_a_person(job, work)
        if not _work_on_step(job):
            return None


def _next_step(job: Job, done: Work) -> None:
    job.keep()
    job.jot(step=done.step + 1, attempts=0, running="", failure="")
    job.work, job.past = None, done
    job.start_from(done.commit)
    job.build_on(job.base)


def _work_on_step(job: Job) -> bool:
    """Leaves work with a final verdict in `job.work`, or raises Blocked. False if nothing is to change."""
    judged: Work | None = None
    if job.work and job.work.verdict == "pending" and verdicts.is_current(job.work, job.ledger):
        job.work = attempt.restate(job, job.work)
        judged = gates(job)
        if _conclude(job, judged, repeated=False):
            return True
    while not (reason := _out_of_budget(job)):
        result = attempt.attempt(job)
        if result == "unchanged":
            return False
        if result == "changed":
            previous, judged = judged, gates(job)
            if _conclude(job, judged, repeated=previous is not None and _is_spiral(job, previous, judged)):
                return True
    if (
        job.work
        and (job.work.verdict == "ship" or job.work.fallback)
        and verdicts.is_current(job.work, job.ledger)
    ):
        job.work = job.work if job.work.verdict == "ship" else job.work.fallback
        return True
    raise _gave_up(job, reason)


def _is_spiral(job: Job, previous: Work, work: Work) -> bool:
    return verdicts.fails_alike(previous, work) and not job.run.tools.workspace.changes(
        previous.commit, work.commit
    )


def _conclude(job: Job, work: Work, *, repeated: bool) -> bool:
    """Give the work its verdict. False if it is to be retried."""
    spent = _out_of_budget(job) is not None
    work = work.but(verdict=verdicts.judge(work, job.run.policy.review.conflict, last=repeated or spent))
    better = verdicts.could_be_better(work, final_step=work.step == len(job.steps) - 1)
    if work.verdict == "retry" or (work.verdict == "ship" and better and not spent):
        setback = verdicts.setback(work) if work.verdict == "retry" else " ".join(better)
        job.work = work.but(setbacks=(*work.setbacks, setback))
        return False
    # A critical finding may be as true of the earlier work, so only red work gives way to it.
    job.work = work.fallback if work.fallback and verdicts.red(work) else work
    job.spiral = repeated and job.work.verdict == "block"
    return True


def _out_of_budget(job: Job) -> str | None:
    ledger, limits = job.ledger, job.run.policy.limits
    if ledger.attempts > limits.retries:
        return f"Otto gave up after {ledger.attempts} attempt{'s' * (ledger.attempts != 1)}."
    if switches.reached(ledger.cost_usd - ledger.budget_from, limits.ticket_usd):
        return f"This ticket has reached its cap of ${limits.ticket_usd:g} (`limits.ticket_usd`)."
    return None


def _details(job: Job, output: str = "") -> str:
    kept = job.keep()
    about = pull.about(job.case, job.work) if job.work else {"work": None}
    return render("unshipped", output=output, kept=kept, **about)


def _gave_up(job: Job, reason: str) -> Blocked:
    job.failed_gates = job.work is not None and not job.ledger.failure
    cause, _, output = job.ledger.failure.partition("\n")
    return Blocked(f"{reason} {clean.line(cause, 300)}".strip(), _details(job, output))


def _ask_a_person(job: Job, work: Work) -> None:
    cause = clean.line(verdicts.setback(work), 300)
    if work.verdict == "hold":
        detail = _details(job)
        if job.kept is not job.work:
            raise Blocked(f"The change is held, and GitHub refused to store it. {cause}", detail)
        if not verdicts.can_be_shown(work):
            raise Blocked(f"The change is held for too many reasons to approve at once. {cause}", detail)
        ask = Ask(gate="change", digest=verdicts.approval_digest(work), what=f"commit {work.commit[:7]}")
        approval.require(job.run, job.number, ask, f"The change is held for your approval. {cause}", detail)
    if work.questions:
        raise Blocked("The agent has questions.", _details(job))
    job.failed_gates = True
    reason = _out_of_budget(job) or "Two attempts in a row made the same change and failed alike."
    raise Blocked(f"{reason} {cause}", _details(job))
