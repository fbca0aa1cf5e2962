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


def _was_reopened(case: TicketState) -> bool:
    return any(event.kind == "reopened" for event in case.ticket.events)


def is_active(case: TicketState, people: People) -> bool:
    labels = case.ticket.labels
    if not case.ticket.open or Label.AUTO not in labels or Label.BLOCKED in labels or case.ledger.v > VERSION:
        return False
    reopened = case.ledger.stage == "done" and _was_reopened(case)
    # Until a writer approves its plan, a goal rests on the word of the operator who filed it.
    distrusted = case.ledger.approved and trust.distrusted(case, people)
    return not reopened and not distrusted and queue.goal_days(case, people) is not None


def digest(goal: Goal) -> str:
    return markers.digest("goal", goal.revisions, goal.tasks)


def day_of(goal: Goal, today: str) -> int:
    return (date.fromisoformat(today) - date.fromisoformat(goal.start or today)).days + 1


def dropped(goal: Goal, tasks: Tasks) -> list[int]:
    unplanned = (case for key, case in tasks.items() if key not in goal.tasks)
    return [case.number for case in unplanned if case.ticket.open and not _was_reopened(case)]


def _trouble(task: GoalTask, case: TicketState, day: int) -> str | None:
    if Label.BLOCKED in case.ticket.labels and not case.ledger.asking:
        return f"Task #{case.number} is blocked."
    return f"Task #{case.number} is overdue." if task.days and day > task.days[1] else None


def next_move(
    case: TicketState, tasks: Tasks, today: str
) -> Plan | Submit | Start | Drop | Release | Finish | None:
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


def describe(task: GoalTask, case: TicketState | None) -> str:
    state = "closed" if not case or not case.ticket.open else f"{case.ledger.stage}. {case.ledger.why}"
    return f"{task.title} ({task.lane}, days {task.days}): {state}"


def filed(task: GoalTask) -> GoalTask:
    """Once its issue holds the body, the ledger keeps only a digest of it."""
    return task.but(body=markers.digest(task.body))


def merge_plan(
    number: int, old: Goal, answer: GoalPlan, tasks: Tasks, day: int, days: int
) -> dict[str, GoalTask]:
    """A task keeps its issue unless its title or body changes. Those that are closed or in review stay."""
    known = {task.title.casefold(): (key, task.body) for key, task in old.tasks.items()}
    settled = {key for key, case in tasks.items() if not case.ticket.open or case.pull}
    planned = {key: task for key, task in old.tasks.items() if key in settled}
    for task in answer.tasks:
        key, body = known.get(task.title.casefold(), ("", ""))
        if key not in settled and (not key or (task.body and markers.digest(task.body) != body)):
            key, body = markers.digest(number, old.revisions, bool(old.tasks), task.title), task.body
        first, last = task.days or (day, days)
        if not old.start:  # a revised plan may have to run over
            first, last = min(first, days), min(last, days)
        if key not in settled or tasks[key].ticket.open:
            planned[key] = task.but(days=(max(first, 1), max(last, day)), body=body)
    return planned
