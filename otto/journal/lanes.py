"""A goal's plan beside what became of it, day by day. The plan's start is day 1."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Any

from otto.journal.figures import day_of
from otto.journal.words import LogEvent, describe, tone

_STEPS = {"ticket.started", "ticket.done", "approval", "merged", "deployment", "goal.done"}


def goals(events: Sequence[LogEvent]) -> list[dict[str, Any]]:
    """Each goal under its latest plan. Tasks that an earlier plan began stay in view."""
    plans: defaultdict[object, list[LogEvent]] = defaultdict(list)
    history: defaultdict[object, list[tuple[int, LogEvent]]] = defaultdict(list)
    for index, event in enumerate(events):
        key = (event.get("repo"), event.get("ticket") or event.get("title"))
        if event["kind"] == "goal.plan":
            plans[key].append(event)
        elif event["kind"] in _STEPS:
            history[key].append((index, event))

    def goal(key: object, revisions: list[LogEvent]) -> dict[str, Any]:
        latest, first_day = revisions[-1], min(map(_start, revisions))
        tasks = {}
        for plan in revisions:
            for task in plan["tasks"]:
                steps = history[plan.get("repo"), task.get("number")] if task.get("number") else []
                if steps or plan is latest:
                    shift = (_start(plan) - first_day).days
                    tasks[task.get("number") or task["title"]] = _task(task, steps, first_day, shift)
        done = any(event["kind"] == "goal.done" for _, event in history[key])
        for task in tasks.values():
            if done and task["state"] not in ("merged", "deployed", "failed"):
                task["state"] = "closed"  # a goal ends only when all its tasks are closed
        return {
            "number": latest.get("ticket"),
            "title": latest["title"].removeprefix("Goal: "),
            "start": first_day.isoformat(),
            "plans": len(revisions),
            "done": done,
            "tasks": list(tasks.values()),
        }

    return [goal(key, revisions) for key, revisions in plans.items()]


def _start(plan: LogEvent) -> date:
    return date.fromisoformat(plan["start"][:10])


def _task(task: LogEvent, steps: list[tuple[int, LogEvent]], first_day: date, shift: int) -> dict[str, Any]:
    marks, state = {}, "planned"
    for index, event in steps:
        day = (day_of(event) - first_day).days + 1
        marks[day] = {"day": day, "event": index, "tone": tone(event), "text": describe(event)}
        state = _state(event) or state
    days = [day + shift for day in task["days"]]
    return {**task, "days": days, "state": state, "marks": list(marks.values())}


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
