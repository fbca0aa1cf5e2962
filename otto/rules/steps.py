"""EXECUTE and GATES as a pure function: the next step, and the progress after each.

`loop.execute` takes the steps. After a kill it loads the stored progress and asks the same question,
so the path after a crash is the path of every run.
"""

from dataclasses import replace
from enum import Enum, auto

from otto.model.answers import Finding
from otto.model.evidence import Evidence
from otto.model.ledger import Ledger
from otto.model.policy import Limits, Policy
from otto.model.work import Progress, Round, Work
from otto.rules import spending, verdicts


class Step(Enum):
    STORE = auto()  # push the work to refs/otto/
    WAIT = auto()  # for the model's service, or else hand the ticket back
    ATTEMPT = auto()  # call the author
    GATE = auto()  # run Otto's own checks
    REVIEW = auto()  # call the reviewer
    NEXT_TASK = auto()  # go on to the next task of large work
    FALL_BACK = auto()  # settle for the work that could have shipped before
    SHIP = auto()
    HOLD = auto()  # ask a writer to approve the work
    GIVE_UP = auto()  # block the ticket


def next_step(progress: Progress, ledger: Ledger, limits: Limits) -> Step:
    step = _step_for_work(progress, ledger, limits)
    # Finished work is stored before anything else is written (promise 3). SHIP's own push stores it too,
    # and a review adds only the result of the gates to what is stored, which costs nothing to get again.
    if progress.store_due and step not in (Step.SHIP, Step.REVIEW, Step.FALL_BACK):
        return Step.STORE
    return step


def _step_for_work(progress: Progress, ledger: Ledger, limits: Limits) -> Step:
    work, may_attempt = progress.work, not spending.no_more_attempts(ledger, limits)
    if progress.outage:
        return Step.WAIT
    if progress.answer is not None:
        return Step.SHIP
    if work is None or not verdicts.is_current(work, ledger):
        return Step.ATTEMPT if may_attempt else Step.GIVE_UP
    if verdicts.has_passed(work, ledger):
        return Step.SHIP if _is_last_task(work, ledger) else Step.NEXT_TASK
    if work.status == "pending" and not spending.too_many_kills(ledger):
        return Step.GATE
    if work.status == "gated" and not spending.no_more_calls(ledger, limits):
        return Step.REVIEW
    if work.status in ("hold", "block") and work.budgets == ledger.attempts.budgets:
        return Step.HOLD if work.status == "hold" else Step.GIVE_UP
    if may_attempt:
        return Step.ATTEMPT
    return Step.FALL_BACK if _good_enough(work) else Step.GIVE_UP


def _is_last_task(work: Work, ledger: Ledger) -> bool:
    return work.task >= len(ledger.tasks) - 1


def _good_enough(work: Work) -> Work | None:
    if work.status == "improve":
        return replace(work, status="ship")
    # A critical finding may be as true of the earlier work.
    return None if verdicts.critical(work) else work.fallback


def with_work(progress: Progress, work: Work) -> Progress:
    same_commit = progress.work is not None and progress.work.commit == work.commit
    return replace(progress, work=work, store_due=True, stored_at=progress.stored_at if same_commit else "")


def after_gates(progress: Progress, evidence: Evidence, ledger: Ledger, policy: Policy) -> Progress:
    assert progress.work
    work = replace(progress.work, evidence=evidence, status="gated")
    if verdicts.red(work) or work.reviewed:
        work = _decided(work, ledger, policy)
    return with_work(progress, work)


def after_review(
    progress: Progress, findings: tuple[Finding, ...], ledger: Ledger, policy: Policy
) -> Progress:
    assert progress.work
    work = replace(progress.work, reviewed=True, rounds=(*progress.work.rounds, Round(findings=findings)))
    return with_work(progress, _decided(work, ledger, policy))


def fall_back(progress: Progress) -> Progress:
    work = _good_enough(progress.work) if progress.work else None
    assert work
    return with_work(progress, work)


def next_task(progress: Progress, ledger: Ledger) -> tuple[Progress, Ledger]:
    """The work so far becomes a commit that the next task builds on, with retries of its own."""
    done = progress.work
    assert done
    progress = replace(progress, work=None, past=done, stored_at="")
    attempts = replace(ledger.attempts, task=done.task + 1, used=0, failure="")
    return starting_from(progress, done.commit), replace(ledger, attempts=attempts)


def starting_from(progress: Progress, commit: str, parents: tuple[str, ...] = ()) -> Progress:
    """The next attempt gets the files of `commit`. Its commit goes on top of that, or else of `parents`."""
    return replace(progress, start=commit, parents=parents or (commit,), conflicts=())


def _decided(work: Work, ledger: Ledger, policy: Policy) -> Work:
    spent = spending.no_more_attempts(ledger, policy.limits) is not None
    status = verdicts.judge(work, policy.review.conflict, last=spent or verdicts.repeats_itself(work))
    work = replace(work, status=status, budgets=ledger.attempts.budgets)
    if status == "retry":
        return replace(work, setbacks=(*work.setbacks, verdicts.setback(work)))
    shortcomings = verdicts.shortcomings(work, last_task=_is_last_task(work, ledger))
    if status == "ship" and shortcomings and not spent:
        return replace(
            work,
            status="improve",
            retried_for=(*work.retried_for, *shortcomings),
            setbacks=(*work.setbacks, " ".join(shortcomings.values())),
        )
    # Only red work gives way, since a critical finding may be as true of the earlier work.
    return work.fallback if work.fallback and verdicts.red(work) else work
