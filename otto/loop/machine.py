"""The state machine. Keep in step with docs/how-it-works.md."""

from otto.loop import delivery, guard, resume, ship
from otto.loop.claim import TicketClaim
from otto.loop.follow_up import follow_up
from otto.loop.goal import pursue_goals
from otto.loop.handling import claim_ticket, handle
from otto.loop.plan import plan
from otto.loop.reconcile import reconcile
from otto.loop.release import release
from otto.loop.run import Run
from otto.loop.select import reason_against, select
from otto.loop.splits import pursue_splits
from otto.loop.triage import split, triage
from otto.rules.switches import Stopped, TicketResult


def work(run: Run) -> Stopped:
    """Everything between PREFLIGHT and REPORT. A phase that ends the run early raises Stop."""
    if run.options.dry_run:
        return "dry-run"
    reconcile(run)
    release(run)
    pursue_splits(run)
    pursue_goals(run)
    follow_up(run)
    while number := select(run):
        guard.guard(run)
        run.check_switches()
        with run.passing_over_trouble(number):
            claim = claim_ticket(run, number)
            if not reason_against(run, claim.state) and not guard.is_full(run):
                delivery.check_ticket(claim)
                guard.check_base(claim)
                handle(claim, take)
                run.check_switches()
    return "backlog-empty"


def take(claim: TicketClaim) -> TicketResult:
    """One ticket. A phase that needs a person raises Blocked."""
    answer = triage(claim)
    if answer.verdict == "split":
        split(claim, answer)
        return TicketResult("split")
    stored = resume.fetch_stored(claim) if claim.ledger.plan.branch else resume.Stored()
    plan(claim, answer)
    shipped = ship.execute_and_push(claim, resume.load_progress(claim, stored)).work
    assert shipped
    ship.open_draft(claim, shipped)
    return TicketResult("shipped", shipped.evidence.proof)
