"""EXECUTE and GATES: take the step that `rules.steps` names, until the work can ship or needs a person."""

from dataclasses import replace

from otto.loop import history, outages, storage
from otto.loop.attempt import attempt
from otto.loop.claim import TicketClaim
from otto.loop.endings import Blocked
from otto.loop.gates import review, run_gates
from otto.model.ledger import Ask
from otto.model.work import Progress
from otto.rules import spending, steps, verdicts
from otto.rules.steps import Step
from otto.text import clean, protected, pull
from otto.text.render import render


def execute(claim: TicketClaim, progress: Progress) -> Progress:
    """Returns progress that is ready for SHIP. Raises Blocked if a person is needed."""
    while True:
        with storage.stored_if_cut_short(claim, progress):
            match steps.next_step(progress, claim.ledger, claim.run.policy.limits):
                case Step.STORE:
                    progress = storage.store(claim, progress)
                case Step.WAIT:
                    progress = _wait(claim, progress)
                case Step.ATTEMPT:
                    progress = attempt(claim, progress)
                case Step.GATE:
                    progress = run_gates(claim, progress)
                case Step.REVIEW:
                    progress = _review(claim, progress)
                case Step.NEXT_TASK:
                    progress = _next_task(claim, progress)
                case Step.FALL_BACK:
                    progress = steps.fall_back(progress)
                case Step.HOLD:
                    raise _held(claim, progress)
                case Step.GIVE_UP:
                    raise _given_up(claim, progress)
                case Step.SHIP:
                    return progress


def _wait(claim: TicketClaim, progress: Progress) -> Progress:
    assert progress.outage
    outages.wait_out(claim, progress.outage)
    return replace(progress, outage=None)


def _review(claim: TicketClaim, progress: Progress) -> Progress:
    try:
        return review(claim, progress)
    except Blocked as ending:  # the reviewer failed, not the work: say where that is
        detail = "\n\n".join(filter(None, (ending.detail, _details(claim, progress))))
        raise replace(ending, detail=detail) from None


def _next_task(claim: TicketClaim, progress: Progress) -> Progress:
    progress, ledger = steps.next_task(progress, claim.ledger)
    claim.update(ledger)
    return history.merge_in(claim, progress, progress.base)


def _details(claim: TicketClaim, progress: Progress, output: str = "") -> str:
    work = progress.work
    about = pull.about(claim.state, work) if work else {"work": None}
    excuses = list(work.questions) if work else []
    if work and any(problem.rule == "empty" for problem in work.evidence.problems):
        excuses.append(work.summary)
    remedy = protected.remedy(" ".join(excuses), claim.run.policy)
    return render("unshipped", output=output, remedy=remedy, stored_at=progress.stored_at, **about)


def _held(claim: TicketClaim, progress: Progress) -> Blocked:
    work, detail = progress.work, _details(claim, progress)
    assert work
    cause = clean.line(verdicts.setback(work), 300)
    if not progress.stored_at:
        return Blocked(f"The change is held, and it could not be stored. {cause}", detail)
    if not verdicts.can_be_shown(work):
        return Blocked(f"The change is held for too many reasons to approve at once. {cause}", detail)
    ask = Ask(gate="change", digest=verdicts.approval_digest(work), what=f"commit {work.commit[:7]}")
    return Blocked(f"The change is held for your approval. {cause}", detail, ask)


def _given_up(claim: TicketClaim, progress: Progress) -> Blocked:
    work, ledger, limits = progress.work, claim.ledger, claim.run.policy.limits
    bound = spending.no_more_attempts(ledger, limits)
    if work and work.status == "block" and work.budgets == ledger.attempts.budgets:
        detail = _details(claim, progress)
        if work.questions:
            return Blocked("The agent has questions.", detail, questions=work.questions)
        why = bound or "Two attempts in a row made the same change and failed alike."
        cause = clean.line(verdicts.setback(work), 300)
        return Blocked(f"{why} {cause}", detail, failed_gates=True, spiral=verdicts.repeats_itself(work))
    if work and work.status in ("pending", "gated") and verdicts.is_current(work, ledger):
        why = f"{spending.no_more_calls(ledger, limits)} The work still needs its gates and review."
        return Blocked(why, _details(claim, progress))
    if work and work.unfinished and not ledger.attempts.failure:
        kept = "The edits so far are kept, and the next attempt goes on with them."
        return Blocked(f"{bound} {kept}" if progress.stored_at else f"{bound}", _details(claim, progress))
    cause, _, output = ledger.attempts.failure.partition("\n")
    why = f"{bound} {clean.line(cause, 300)}".strip()
    return Blocked(why, _details(claim, progress, output), failed_gates=work is not None and not cause)
