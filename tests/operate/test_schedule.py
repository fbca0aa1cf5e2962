import os
import threading
import time
from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from otto.daemon import pace
from otto.daemon.schedule import Crontab, interval, scheduler
from otto.model.errors import UsageError
from tests.world import until

GB = 1 << 30


@pytest.fixture(autouse=True, scope="module")
def central_europe():
    with mock.patch.dict(os.environ, TZ="CET-1CEST,M3.5.0,M10.5.0/3"):
        time.tzset()
        yield
    time.tzset()


def wake_ups(line, start, count):
    trigger, found, last = Crontab(line), [], None
    for _ in range(count):
        last = trigger.get_next_fire_time(last, last or datetime.fromisoformat(start).astimezone(UTC))
        found.append(last.astimezone())
    return found


@pytest.mark.parametrize(
    ("field", "days"),
    {
        "0": "Sun",
        "7": "Sun",
        "1": "Mon",
        "MON-fri": "Mon Tue Wed Thu Fri",
        "5-7": "Fri Sat Sun",
        "sat-sun": "Sat Sun",
        "6-0": "Sat Sun",
        "0-2": "Mon Tue Sun",
        "*/2": "Tue Thu Sat Sun",
        "mon-fri/2,0": "Mon Wed Fri Sun",
    }.items(),
)
def test_weekdays_mean_what_they_do_in_a_crontab(field, days):
    week = [at for at in wake_ups(f"0 2 * * {field}", "2027-01-04", 7) if (at.month, at.day) <= (1, 10)]
    assert " ".join(f"{at:%a}" for at in week) == days


@pytest.mark.parametrize(
    ("line", "start", "expected"),
    [
        ("0 0 13 * fri", "2027-01-02", "01-08 00:00+01, 01-13 00:00+01, 01-15 00:00+01"),
        ("0 0 */2 * fri", "2027-01-02", "01-15 00:00+01, 01-29 00:00+01, 02-05 00:00+01"),
        ("0 0 1 Jan-Jun/2 *", "2027-01-02", "03-01 00:00+01, 05-01 00:00+02, 01-01 00:00+01"),
        (" @Daily\r\n", "2027-01-02", "01-03 00:00+01, 01-04 00:00+01, 01-05 00:00+01"),
        ("30 2 * * *", "2027-03-27", "03-27 02:30+01, 03-28 03:00+02, 03-29 02:30+02"),
        ("30 2 * * *", "2027-10-30", "10-30 02:30+02, 10-31 02:30+02, 11-01 02:30+01"),
        ("30 2 * * *", "2027-10-31T02:10+01:00", "11-01 02:30+01, 11-02 02:30+01, 11-03 02:30+01"),
        ("30 * * * *", "2027-03-28T01:00", "03-28 01:30+01, 03-28 03:30+02, 03-28 04:30+02"),
        ("30 * * * *", "2027-10-31T02:00", "10-31 02:30+02, 10-31 02:30+01, 10-31 03:30+01"),
    ],
)
def test_days_and_daylight_saving_are_read_as_cron_reads_them(line, start, expected):
    assert ", ".join(f"{at:%m-%d %H:%M%z}"[:-2] for at in wake_ups(line, start, 3)) == expected


@settings(max_examples=30)
@given(st.integers(0, 59), st.integers(0, 4), st.sampled_from(["2027-03-25", "2027-10-28"]))
def test_a_nightly_line_fires_once_on_each_day(minute, hour, start):
    days = [at.date() for at in wake_ups(f"{minute} {hour} * * *", start, 6)]
    assert days == [days[0] + timedelta(days=n) for n in range(6)]


@pytest.mark.parametrize(
    "line",
    [
        "",
        "0 2 * *",
        "60 * * * *",
        "* * * * 8",
        "*/0 * * * *",
        "5-1 * * * *",
        "* * * * x",
        "0 0 30 2 *",
        "0 0 2 * * *",
    ],
)
def test_a_wrong_line_is_refused_by_name(line):
    with pytest.raises(UsageError, match="--cron"):
        Crontab(line)


@pytest.mark.parametrize("text", ["", "0s", "-5s", "soon", "inf", "9" * 400])
def test_a_wrong_interval_is_refused_by_name(text):
    with pytest.raises(UsageError, match="--every"):
        interval(text)


def test_a_laptop_that_slept_for_three_nights_runs_once_on_waking():
    class Later(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(days=3)

    runs, ran = [], threading.Event()
    engine = scheduler(Crontab("0 2 * * *"), [lambda: (runs.append(1), ran.set())])
    engine.start()
    with mock.patch("apscheduler.schedulers.base.datetime", Later):
        engine.wakeup()
        assert ran.wait(30)
        until(lambda: engine.get_jobs()[0].next_run_time > Later.now(UTC))
        engine.shutdown()
    assert runs == [1]


@pytest.mark.parametrize(
    ("change", "fits"),
    [
        ({}, 8),
        ({"free_bytes": 3 * GB}, 3),
        ({"load_per_core": 2}, 4),
        ({"other_ottos": 3}, 5),
        ({"free_bytes": 0, "other_ottos": 20}, 1),
    ],
)
def test_jobs_is_a_ceiling_that_shrinks(change, fits):
    assert pace.room(8, **{"free_bytes": 64 * GB, "load_per_core": 0.3, "other_ottos": 0} | change) == fits


@given(st.sampled_from(pace.FAULTS + pace.SWITCHES), st.integers(1, 10**6), st.floats(0.1, 1e7))
def test_trouble_always_brings_a_rest_but_never_costs_the_next_night(stopped, in_a_row, period):
    assert 0 < pace.rest(stopped, in_a_row, period, now=1e9) <= 8 * 3600
