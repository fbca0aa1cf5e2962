"""What a goal needs next, from its plan, its tasks and the date."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from otto.model.answers import GoalPlan, GoalTask
from otto.model.ledger import VERSION, Goal, TicketState
from otto.model.tickets import Label
from otto.rules import markers, queue, trust
from otto.rules.trust import People

MOST_MOVES = 40
Tasks = Mapping[str, TicketState]  # every issue that was filed for the goal, by its key


@dataclass(frozen=True)
class MakePlan:
    reason: str = ""
    troubles: tuple[int, ...] = ()


class AskAboutLostPlan:
    """Planning anew could file the tasks a second time."""


class SubmitPlan:
    """Ask for the plan's approval."""


class StartPlan:
    """Put the approved plan into force."""


@dataclass(frozen=True)
class DropTask:
    number: int


@dataclass(frozen=True)
class ReleaseTask:
    key: str


class FinishGoal:
    """Report, and close the goal."""


GoalMove = MakePlan | AskAboutLostPlan | SubmitPlan | StartPlan | DropTask | ReleaseTask | FinishGoal


def _has_lost_its_plan(state: TicketState) -> bool:
    """It has waited for a person before, but its ledger knows of no answer."""
    was_blocked = any(event.label == Label.BLOCKED for event in state.ticket.events)
    return was_blocked and state.ledger.attempts.budgets == 0


def _was_reopened(state: TicketState) -> bool:
    return any(event.kind == "reopened" for event in state.ticket.events)


def is_active(state: TicketState, people: People) -> bool:
    labels = state.ticket.labels
    if (
        not state.ticket.open
        or Label.AUTO not in labels
        or Label.BLOCKED in labels
        or state.ledger.v > VERSION
    ):
        return False
    reopened = state.ledger.stage == "done" and _was_reopened(state)
    # Until a writer approves its plan, a goal rests on the word of the operator who filed it.
    distrusted = state.ledger.approvals.given and trust.distrusted(state, people)
    return not reopened and not distrusted and queue.goal_days(state, people) is not None


def is_under_way(state: TicketState) -> bool:
    """A plan was put into force, and there is no final report. A person may have closed the goal since."""
    goal = state.ledger.goal
    return goal is not None and bool(goal.start) and state.ledger.stage != "done"


def digest(goal: Goal) -> str:
    return markers.digest("goal", goal.revisions, goal.tasks)


def day_of(goal: Goal, today: str) -> int:
    return (date.fromisoformat(today) - date.fromisoformat(goal.start or today)).days + 1


def dropped(goal: Goal, tasks: Tasks) -> list[int]:
    unplanned = (state for key, state in tasks.items() if key not in goal.tasks)
    return [state.number for state in unplanned if state.ticket.open and not _was_reopened(state)]


def _trouble(task: GoalTask, state: TicketState, day: int) -> str | None:
    if Label.BLOCKED in state.ticket.labels and not state.ledger.approvals.asking:
        return f"Task #{state.number} is blocked."
    return f"Task #{state.number} is overdue." if task.days and day > task.days[1] else None


def next_move(state: TicketState, tasks: Tasks, today: str) -> GoalMove | None:
    goal = state.ledger.goal
    if goal is None:
        return AskAboutLostPlan() if _has_lost_its_plan(state) else MakePlan()
    if digest(goal) not in state.ledger.approvals.given:
        if goal.budgets == state.ledger.attempts.budgets:
            return SubmitPlan()
        return MakePlan("A writer asked for another plan.")
    if goal.running != digest(goal):
        return StartPlan()
    if numbers := dropped(goal, tasks):
        return DropTask(numbers[0])
    day = day_of(goal, today)
    left = {key: task for key, task in goal.tasks.items() if key in tasks and tasks[key].ticket.open}
    for key, task in left.items():
        first_day = task.days[0] if task.days else 0
        if not trust.vouching_events(tasks[key].ticket) and first_day <= day:
            return ReleaseTask(key)
    # Each task brings at most one revision, and each revision waits for a person.
    troubles = {tasks[key].number: _trouble(task, tasks[key], day) for key, task in left.items()}
    if new := {number: text for number, text in troubles.items() if text and number not in goal.troubles}:
        return MakePlan(" ".join(new.values()), tuple(new))
    return None if left else FinishGoal()


def describe(task: GoalTask, state: TicketState | None) -> str:
    stands = f"{state.ledger.stage}. {state.ledger.why}" if state and state.ticket.open else "closed"
    return f"{task.title} ({task.lane}, days {task.days}): {stands}"


def filed(task: GoalTask) -> GoalTask:
    """Once its issue holds the body, the ledger keeps only a digest of it."""
    return task.but(body=markers.digest(task.body))


def merge_plan(
    number: int, old: Goal, answer: GoalPlan, tasks: Tasks, day: int, days: int
) -> dict[str, GoalTask]:
    """A task keeps its issue unless its title or body changes. Those that are closed or in review stay."""
    keys = {task.title.casefold(): key for key, task in old.tasks.items()}
    closed = {key for key, state in tasks.items() if not state.ticket.open}
    settled = closed | {key for key, state in tasks.items() if state.pull}
    planned = {key: task for key, task in old.tasks.items() if key in settled}
    for task in answer.tasks:
        key = keys.get(task.title.casefold())
        if key in closed:
            continue
        task = task.but(days=_days_of(task, old, day, days))
        if key and (key in settled or not task.body or markers.digest(task.body) == old.tasks[key].body):
            planned[key] = task.but(body=old.tasks[key].body)
        else:
            planned[markers.digest(number, old.revisions, bool(old.tasks), task.title)] = task
    return planned


def _days_of(task: GoalTask, old: Goal, day: int, days: int) -> tuple[int, int]:
    first, last = task.days or (day, days)
    if not old.start:  # only a goal that is under way may run over its days
        first, last = min(first, days), min(last, days)
    return max(first, 1), max(last, day)
