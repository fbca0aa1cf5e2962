"""When the daemon wakes: `--cron` as crontab(5) means it, and `--every`."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger
from apscheduler.triggers.combining import OrTrigger
from apscheduler.triggers.cron import CronTrigger
from apscheduler.triggers.interval import IntervalTrigger

from otto.model.errors import UsageError
from otto.model.policy import seconds

_WEEK = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_YEAR = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_FIELDS = {"minute": (0, 59), "hour": (0, 23), "day": (1, 31), "month": (1, 12), "weekday": (0, 7)}
_NAMES = {"month": _YEAR, "weekday": _WEEK}
_SHORT = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}
_MINUTE = timedelta(minutes=1)


def _values(field: str, text: str) -> list[int]:
    (low, high), names = _FIELDS[field], _NAMES.get(field, ())
    wrong = UsageError(f'--cron: {text!r} is no {field} ({low}-{high}). Write a line such as "0 2 * * 1-5".')
    numbered = re.sub(
        r"[a-z]+", lambda name: str(low + names.index(name[0])) if name[0] in names else "?", text
    )
    found: set[int] = set()
    for part in numbered.split(","):
        if not (match := re.fullmatch(r"(?:\*|(\d\d?)(?:-(\d\d?))?)(?:/(0?[1-9]\d?))?", part)):
            raise wrong
        start, end, step = match.groups()
        first, last = int(start or low), int(end or (start if start and not step else high))
        if field == "weekday" and first > last == 0:  # mon-sun
            last = 7
        if not low <= first <= last <= high:
            raise wrong
        found.update(range(first, last + 1, int(step or 1)))
    return sorted(found)


class Crontab(BaseTrigger):  # type: ignore[misc]
    """APScheduler's own reading of a line starts the week on Monday, and wants both kinds of day to fit."""

    def __init__(self, line: str) -> None:
        fields = _SHORT.get(line.strip().lower(), line.lower()).split()
        if len(fields) != len(_FIELDS):
            raise UsageError('--cron takes five fields: minute, hour, day, month, weekday. Say "0 2 * * *".')
        minutes, hours, days, months, weekdays = map(_values, _FIELDS, fields)
        by_date, by_week = {"day": days}, {"day_of_week": [_WEEK[day % 7] for day in weekdays]}
        either = "*" not in (fields[2][0], fields[4][0])
        times = {"minute": minutes, "hour": hours, "month": months}
        kinds = (by_date, by_week) if either else (by_date | by_week,)
        self._on_the_wall = OrTrigger([_trigger(**times, **kind) for kind in kinds])
        self._hourly = len(hours) == 24
        if not self._on_the_wall.get_next_fire_time(None, datetime.now(UTC)):
            raise UsageError(f"--cron: the day in {line!r} never comes. Check the day and the month.")

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        after = (previous_fire_time or now).timestamp()
        start = wall = datetime.fromtimestamp(after)
        while True:
            found: datetime = self._on_the_wall.get_next_fire_time(None, wall.replace(second=1, tzinfo=UTC))
            wall = found.replace(tzinfo=None, fold=0)
            if self._hourly and wall - start <= 60 * _MINUTE:  # it keeps its pace when the clocks change
                return datetime.fromtimestamp(after, UTC) + (wall - start)
            while datetime.fromtimestamp(wall.timestamp()) != wall:  # in the hour that spring leaves out
                wall += _MINUTE
            if wall.timestamp() > after:  # not so in the hour that autumn repeats
                return wall.astimezone(UTC)


def _trigger(**fields: Iterable[object]) -> CronTrigger:
    lists = {name: ",".join(map(str, values)) for name, values in fields.items()}
    return CronTrigger(**lists, timezone=UTC, end_date=datetime(2400, 1, 1, tzinfo=UTC))


def interval(text: str) -> IntervalTrigger:
    try:
        if 0.1 <= (period := seconds(text)) <= 365 * 86400:
            return IntervalTrigger(seconds=period, timezone=UTC)
    except ValueError:
        pass
    raise UsageError(f"--every {text!r} is no time from 0.1s to 365d. Write one such as 60s, 15m or 2h.")


def scheduler(trigger: BaseTrigger, jobs: list[Callable[[], None]]) -> BackgroundScheduler:
    """Each job has a thread to itself. Wake-ups that were slept through become one, however late."""
    engine = BackgroundScheduler(
        timezone=UTC,
        executors={"default": {"type": "threadpool", "max_workers": len(jobs)}},
        job_defaults={"coalesce": True, "misfire_grace_time": None, "max_instances": 1},
    )
    first = {} if isinstance(trigger, Crontab) else {"next_run_time": datetime.now(UTC)}
    for job in jobs:
        engine.add_job(job, trigger, **first)
    return engine
