"""When the daemon wakes: `--cron` as crontab(5) means it, and `--every`."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger
from apscheduler.triggers.interval import IntervalTrigger
from cronsim import CronSim, CronSimError
from dateutil.tz import tzlocal

from otto.model.errors import UsageError
from otto.model.policy import seconds

_SHORT = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}
_EXAMPLE = 'Write a line such as "0 2 * * 1-5".'
_ENDS_ON_SUNDAY = re.compile(r"\b([1-6]|mon|tue|wed|thu|fri|sat)-(sun|0)\b")


class Crontab(BaseTrigger):  # type: ignore[misc]
    """APScheduler's own reading of a line starts the week on Monday, and wants both kinds of day to fit."""

    def __init__(self, line: str) -> None:
        fields = _SHORT.get(line.strip().lower(), line.lower()).split()
        if len(fields) != 5:
            raise UsageError(f"--cron takes five fields: minute, hour, day, month, weekday. {_EXAMPLE}")
        fields[4] = _ENDS_ON_SUNDAY.sub(r"\1-7", fields[4])  # cronsim takes "sat-sun" for 6-0, and refuses it
        self._line = " ".join(fields)
        try:
            first = self.get_next_fire_time(None, datetime.now(UTC))
        except CronSimError as error:
            raise UsageError(f"--cron {line!r} is wrong: {str(error).lower()}. {_EXAMPLE}") from None
        if first is None:
            raise UsageError(f"--cron: the day in {line!r} never comes. Check the day and the month.")

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime | None:
        after = previous_fire_time or now
        for local in CronSim(self._line, after.astimezone(tzlocal())):
            if local.timestamp() > after.timestamp():  # in an hour that repeats, its first pass may be over
                return local.astimezone(UTC)
        return None


def interval(text: str) -> IntervalTrigger:
    with suppress(ValueError):
        period = seconds(text)
        if 0.1 <= period <= 365 * 86400:
            return IntervalTrigger(seconds=period, timezone=UTC)
    raise UsageError(f"--every {text!r} is no time from 0.1s to 365d. Write one such as 60s, 15m or 2h.")


def period_of(trigger: BaseTrigger) -> float:
    """The seconds between wake-ups. For a cron line, the least that there can be."""
    return float(trigger.interval_length) if isinstance(trigger, IntervalTrigger) else 60


def scheduler(trigger: BaseTrigger, jobs: Sequence[Callable[[], object]]) -> BackgroundScheduler:
    """Each job has a thread to itself. Wake-ups that were slept through become one, however late."""
    engine = BackgroundScheduler(
        timezone=UTC,
        executors={"default": {"type": "threadpool", "max_workers": len(jobs)}},
        job_defaults={"coalesce": True, "misfire_grace_time": None, "max_instances": 1},
    )
    for job in jobs:
        if isinstance(trigger, Crontab):
            engine.add_job(job, trigger)
        else:
            engine.add_job(job, trigger, next_run_time=datetime.now(UTC))
    return engine
