"""The state machine. Keep in step with docs/how-it-works.md."""

from otto.loop.claim import attend, check_base, claim
from otto.loop.execute import execute
from otto.loop.follow_up import follow_up
from otto.loop.goal import pursue_goals
from otto.loop.guard import guard, is_full
from otto.loop.job import Job
from otto.loop.plan import plan
from otto.loop.reconcile import reconcile
from otto.loop.release import release
from otto.loop.run import Run
from otto.loop.select import reason_against, select
from otto.loop.ship import ship
from otto.loop.triage import split, triage
from otto.model.events import Outcome, Stopped


def work(run: Run) -> Stopped:
    """Everything between PREFLIGHT and REPORT. A phase that ends the run early raises Stop."""
    if run.options.dry_run:
        return "dry-run"
    reconcile(run)
    release(run)
    pursue_goals(run)
    follow_up(run)
    while number := select(run):
        guard(run)
        run.check_switches()
        job = claim(run, number)
        if job and not reason_against(run, job.case) and not is_full(run):
            check_base(job)
            attend(job, take)
            run.check_switches()
    return "backlog-empty"


def take(job: Job) -> Outcome:
    """One ticket. A phase that needs a person raises Blocked."""
    answer = triage(job)
    if answer.verdict == "split":
        split(job, answer)
        return "split"
    plan(job, answer)
    gated = execute(job)  # EXECUTE and GATES, with their retries
    assert gated
    ship(job, gated)
    return "shipped"
