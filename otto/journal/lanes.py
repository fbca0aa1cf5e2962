"""A goal's plans beside what became of each task, day by day. The first plan's start is day 1."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from otto.journal.figures import day_of
from otto.journal.words import LogEvent, describe, tone

_STEPS = {"ticket.started", "ticket.done", "approval", "merged", "deployment", "goal.done"}
_FINISHED = ("merged", "deployed", "failed")
Steps = list[LogEvent]


@dataclass
class _Goal:
    plans: list[LogEvent] = field(default_factory=list)  # the approved ones, oldest first
    proposal: LogEvent | None = None  # waits for its approval
    sighting: LogEvent | None = None  # the last look at what is closed


def goals(events: Sequence[LogEvent], today: date) -> list[dict[str, Any]]:
    found: defaultdict[tuple[str, object], _Goal] = defaultdict(_Goal)
    history: defaultdict[tuple[str, object], Steps] = defaultdict(list)
    last_seen: dict[str, date] = {}
    for event in events:
        repo = event.get("repo", "")
        key, last_seen[repo] = (repo, event.get("ticket") or event.get("title")), day_of(event)
        if event["kind"] == "goal.plan":
            found[key].plans.append(event)
            found[key].proposal = None
        elif event["kind"] == "goal.proposed":
            found[key].proposal = event
        elif event["kind"] == "goal.seen":
            found[key].sighting = event
        elif event["kind"] in _STEPS:
            history[key].append(event)
            if key in found and event.get("state") == "rejected":
                found[key].proposal = None
    return [
        _goal(goal, history, seen=last_seen[repo], today=max(today, last_seen[repo]))
        for (repo, _), goal in found.items()
        if goal.plans or goal.proposal
    ]


def _goal(
    goal: _Goal, history: defaultdict[tuple[str, object], Steps], *, seen: date, today: date
) -> dict[str, Any]:
    """An open task is late only until the goal was last looked at. Older logs say only `seen`."""
    seen = day_of(goal.sighting) if goal.sighting else seen
    versions = [*goal.plans, *filter(None, [goal.proposal])]
    latest, repo = versions[-1], versions[-1].get("repo", "")
    start = min(map(_start, goal.plans or versions))
    own = history[repo, latest.get("ticket")]
    done = any(event["kind"] == "goal.done" for event in own)
    given_up = not done and goal.sighting is not None and not goal.sighting["open"]
    closed = goal.sighting["closed_tasks"] if goal.sighting else []
    planned = [_by_task(plan, start) for plan in goal.plans]
    proposed = _by_task(goal.proposal, start) if goal.proposal else None
    ever_planned = {key: task for plan in versions for key, task in _by_task(plan, start).items()}
    tasks = []
    for key, task in ever_planned.items():
        steps = history[repo, task["number"]] if task.get("number") else []
        days = _plans_of(key, planned, proposed)
        is_closed = done or task.get("number") in closed  # a goal is done only when all its tasks are
        due_until = None if given_up or is_closed else _day(seen, start)
        tasks.append(task | days | _progress(steps, days, start, is_closed=is_closed, due_until=due_until))
    asked = [event.get("state") for event in own if event["kind"] == "approval"]
    return {
        "repo": repo,
        "number": latest.get("ticket"),
        "title": latest["title"].removeprefix("Goal: "),
        "start": start.isoformat(),
        "today": None if done or given_up or not goal.plans else _day(today, start),
        "plans": len(goal.plans),
        "awaits_approval": bool(goal.proposal) or asked[-1:] == ["asked"],
        "done": done,
        "given_up": given_up,
        "tasks": tasks,
    }


def _start(plan: LogEvent) -> date:
    return date.fromisoformat(plan["start"][:10])


def _day(day: date, start: date) -> int:
    return (day - start).days + 1


def _by_task(plan: LogEvent, start: date) -> dict[object, dict[str, Any]]:
    shift = (_start(plan) - start).days
    return {
        task.get("number") or task["title"]: {**task, "days": [day + shift for day in task["days"]]}
        for task in plan["tasks"]
    }


def _plans_of(
    key: object, planned: list[dict[object, dict[str, Any]]], proposed: dict[object, dict[str, Any]] | None
) -> dict[str, Any]:
    """The task's days as first approved, as they stand, and as proposed, and how the plans changed it."""
    approved = [plan[key]["days"] for plan in planned if key in plan]
    stands = bool(planned) and key in planned[-1]
    change = ""
    if approved and not stands:
        change = "dropped"
    elif proposed is not None and stands and key not in proposed:
        change = "to be dropped"
    elif planned and key not in planned[0]:
        change = "new"
    return {
        "first_days": approved[0] if approved else None,
        "days": approved[-1] if stands else None,
        "proposed_days": proposed[key]["days"] if proposed and key in proposed else None,
        "change": change,
    }


def _progress(
    steps: Steps, plans: dict[str, Any], start: date, *, is_closed: bool, due_until: int | None
) -> dict[str, Any]:
    """`due_until` is the last day on which the task is known to have been wanted, if it still is."""
    marks, state, merged = {}, "planned" if plans["first_days"] else "proposed", None
    for event in steps:
        day = _day(day_of(event), start)
        marks[day] = {"day": day, "tone": tone(event), "text": describe(event)}
        state = _state(event) or state
        if event["kind"] == "merged":
            merged = merged or day
    if state not in _FINISHED and plans["change"] == "dropped":
        state = "dropped"
    elif state not in _FINISHED and is_closed:
        state = "closed"
    until = merged or (None if state == "dropped" else due_until)
    late = max(until - plans["first_days"][1], 0) if until and plans["first_days"] else 0
    return {"state": state, "days_late": late, "marks": list(marks.values())}


def _state(event: LogEvent) -> str | None:
    match event["kind"], event.get("state"):
        case "ticket.started", _:
            return "started"
        case "merged", _:
            return "merged"
        case "deployment", state:
            return "deployed" if state == "success" else "failed"
        case "approval", state:
            return {"asked": "waiting", "approved": "approved", "rejected": "rejected"}.get(state or "")
    return event.get("outcome")
