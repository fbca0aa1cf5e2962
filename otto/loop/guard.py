"""GUARD: no new work while `limits.open_prs` of Otto's pull requests wait for a review (promise 4)."""

from otto.loop.endings import Stop
from otto.loop.run import Run
from otto.rules import queue


def waiting(run: Run) -> list[int]:
    return sorted(
        case.pull.number for case in run.board.cases.values() if case.pull and queue.awaits_review(case)
    )


def is_full(run: Run) -> bool:
    return len(waiting(run)) >= run.policy.limits.open_prs


def guard(run: Run) -> None:
    run.phase("GUARD")
    if is_full(run):
        raise Stop("waiting-for-review")
