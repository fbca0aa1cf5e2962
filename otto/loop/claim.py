"""Taking a ticket in hand, and letting go of it in order however the work ends."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from otto.loop import reconcile
from otto.loop.endings import Blocked, Stop, Withdrawn
from otto.loop.job import Job
from otto.loop.run import Run
from otto.model.errors import Interrupted, LeaseLost, OttoError, Outage, Refused, UsageError
from otto.model.events import Outcome
from otto.model.ledger import TicketState
from otto.rules import stages, switches
from otto.rules.queue import awaits_review
from otto.rules.repairs import Save
from otto.text import clean


def base_tip(run: Run) -> str:
    ref = f"refs/heads/{run.base}"
    if tip := run.tools.workspace.fetch(ref).get(ref):
        return tip
    raise UsageError(f"{run.repository.name} has no branch `{run.base}`. Correct `base` in otto.toml.")


def claim(run: Run, number: int) -> Job | None:
    """Hold the lease and reread the ticket, since a list may lag. None if it is gone."""
    _ = run.tools.agents, run.tools.workspace  # a missing sandbox or agent is found before any write
    with ThreadPoolExecutor(1) as meanwhile:
        meanwhile.submit(lambda: run.tools.gates)
        tip = base_tip(run)
    # A pull request that seems not to count against the limit may only seem so.
    in_review = (case for case in run.board.cases.values() if case.pull and case.pull.state == "open")
    run.hold_and_reread({number, *(case.number for case in in_review if not awaits_review(case))})
    run.check_budget()
    with reconcile.passing_over(run, number):
        reconcile.settle(run, number)
        return Job(run, number, tip)
    return None


def check_base(job: Job) -> None:
    failed = job.run.tools.gates.check_base(job.tip)
    if failed and not job.run.options.ticket:
        what = f"`{failed.command}` exits {failed.code} on {job.run.base} at {job.tip[:7]}."
        remedy = "Fix it, or name the ticket that does with --ticket."
        raise Stop("red-base", f"{what} {remedy}\n{failed.output}")


def attend(job: Job, work: Callable[[Job], Outcome]) -> None:
    run, known = job.run, job.case
    run.journal.emit("ticket.started", ticket=job.number, title=known.ticket.title)
    outcome: Outcome = "returned"
    try:
        with reconcile.passing_over(run, job.number):
            outcome = _work_or_block(job, work)
    except LeaseLost:
        raise
    except (Exception, Interrupted):
        with suppress(OttoError):  # the next run repairs what this one cannot
            _hand_back(job)
        raise
    finally:
        job.close()
        _record(job, known, outcome)


def _record(job: Job, before: TicketState, outcome: Outcome) -> None:
    run = job.run
    ledger = run.board.cases.get(job.number, before).ledger
    if outcome == "returned" and ledger.stage == "blocked":
        outcome = "blocked"
    elif outcome == "returned" and ledger.pull and not before.ledger.pull:  # it was cut off at the very end
        outcome = "shipped"
    run.results.append(switches.Result(outcome, job.failed_gates, job.spiral))
    run.journal.emit(
        "ticket.done",
        ticket=job.number,
        outcome=outcome,
        pull=ledger.pull,
        retries=ledger.retries,
        proof=job.work.evidence.proof if job.work and outcome in ("shipped", "updated") else None,
        cost_usd=round(ledger.cost_usd, 6),
        reason=run.passed_over.get(job.number, ledger.why),
    )
    if outcome == "returned":
        run.passed_over.setdefault(job.number, "Was handed back in this run.")


def _work_or_block(job: Job, work: Callable[[Job], Outcome]) -> Outcome:
    try:
        try:
            return work(job)
        except (Blocked, Refused) as ending:
            job.confirm()
            block(job.run, job.number, ending if isinstance(ending, Blocked) else _refused(ending))
            return "blocked"
    except Withdrawn:
        _hand_back(job)
    return "returned"


def _refused(refusal: Refused) -> Blocked:
    return Blocked(
        "GitHub refused a write, so nothing was shipped.", clean.block(clean.cut(str(refusal), 3000), "text")
    )


def block(run: Run, number: int, ending: Blocked) -> None:
    reconcile.transition(
        run, number, stages.block(run.board[number], ending.why, ending.detail, ask=ending.ask)
    )
    if ask := ending.ask:
        run.journal.emit("approval", ticket=number, gate=ask.gate, state="asked", by="", digest=ask.digest)


def _hand_back(job: Job) -> None:
    """An attempt that Otto could not see through is not the ticket's fault, and is not counted."""
    run, kept = job.run, False
    with suppress(Outage):  # first, since git may work while the API does not
        kept = job.keep()
    case = run.board.refresh(job.number)
    ledger = job.ledger
    if ledger.running == "attempt" and stages.was_labelled(case):
        reconcile.apply(
            run, job.number, Save(stages.refund(stages.charge_cut_off(ledger, run.policy.limits)))
        )
    elif ledger.running == "gates":
        job.jot(**dict(ledger.but(running="") if kept else stages.refund(ledger)))
    run.board.refresh_pull(job.number)
    reconcile.settle(run, job.number)
    if run.board.unsaved(job.number):
        run.board.save(job.number)
