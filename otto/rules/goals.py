"""What a goal needs next, from its plan, its tasks and the date."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from otto.model.answers import GoalPlan, GoalTask
from otto.model.ledger import VERSION, Case, Goal
from otto.model.tickets import Label
from otto.rules import markers, queue, trust
from otto.rules.trust import People

MOST_MOVES = 40
Tasks = Mapping[str, Case]  # every issue that was filed for the goal, by its key


@dataclass(frozen=True)
class Plan:
    reason: str = ""
    troubles: tuple[int, ...] = ()


class Submit:
    """Ask for the plan's approval."""


class Start:
    """Put the approved plan into force."""


@dataclass(frozen=True)
class Drop:
    number: int


@dataclass(frozen=True)
class Release:
    key: str


class Finish:
    """Report, and close the goal."""


def is_active(case: Case, people: People) -> bool:
    labels = case.ticket.labels
    if not case.ticket.open or Label.AUTO not in labels or Label.BLOCKED in labels or case.ledger.v > VERSION:
        return False
    reopened = case.ledger.stage == "done" and any(event.kind == "reopened" for event in case.ticket.events)
    return not reopened and queue.goal_days(case, people) is not None


def digest(goal: Goal) -> str:
    return markers.digest("goal", goal.revisions, goal.tasks)


def day_of(goal: Goal, today: str) -> int:
    return (date.fromisoformat(today) - date.fromisoformat(goal.start or today)).days + 1


def dropped(goal: Goal, tasks: Tasks) -> list[int]:
    return [case.number for key, case in tasks.items() if case.ticket.open and key not in goal.tasks]


def _trouble(task: GoalTask, case: Case, day: int) -> str | None:
    if Label.BLOCKED in case.ticket.labels and not case.ledger.asking:
        return f"Task #{case.number} is blocked."
    return f"Task #{case.number} is overdue." if task.days and day > task.days[1] else None


def next_move(case: Case, tasks: Tasks, today: str) -> Plan | Submit | Start | Drop | Release | Finish | None:
    goal = case.ledger.goal
    if goal is None:
        return Plan()
    if digest(goal) not in case.ledger.approved:
        return Submit() if goal.budgets == case.ledger.budgets else Plan("A writer asked for another plan.")
    if goal.running != digest(goal):
        return Start()
    if numbers := dropped(goal, tasks):
        return Drop(numbers[0])
    day = day_of(goal, today)
    left = {key: task for key, task in goal.tasks.items() if key in tasks and tasks[key].ticket.open}
    for key, task in left.items():
        if not trust.vouching_events(tasks[key].ticket) and (task.days or (0,))[0] <= day:
            return Release(key)
    # Each task brings at most one revision, and each revision waits for a person.
    troubles = {tasks[key].number: _trouble(task, tasks[key], day) for key, task in left.items()}
    if new := {number: text for number, text in troubles.items() if text and number not in goal.troubles}:
        return Plan(" ".join(new.values()), tuple(new))
    return None if left else Finish()


def describe(task: GoalTask, case: Case | None) -> str:
    state = "closed" if not case or not case.ticket.open else f"{case.ledger.stage}. {case.ledger.why}"
    return f"{task.title} ({task.lane}, days {task.days}): {state}"


def merge_plan(
    number: int, old: Goal, answer: GoalPlan, tasks: Tasks, day: int, days: int
) -> dict[str, GoalTask]:
    """A task keeps its issue while it keeps its title. Those that are closed or have a pull request stay."""
    keys = {task.title.casefold(): key for key, task in old.tasks.items()}
    planned = {
        k: task for k, task in old.tasks.items() if k in tasks and (not tasks[k].ticket.open or tasks[k].pull)
    }
    for task in answer.tasks:
        key = keys.get(task.title.casefold()) or markers.digest(
            number, old.revisions, bool(old.tasks), task.title
        )
        first, last = task.days or (day, days)
        if key not in tasks or tasks[key].ticket.open:
            planned[key] = task.but(days=(max(first, 1), max(last, day)))
    return planned
