"""The daemon's life, from its first wake-up until it is told to stop."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial

from apscheduler.triggers.base import BaseTrigger

from otto.daemon import schedule
from otto.daemon.poller import RepoPoller
from otto.daemon.pool import WorkerPool

LOOK = 5  # seconds between looks at the wall clock
NIGHT = 8 * 3600  # seconds after a wake-up for which an outage is tried again


def wake_through_outages(poller: RepoPoller, stopping: threading.Event) -> None:
    """The next time of a cron line may be a day away. While the poller rests, a wake-up does nothing."""
    morning = poller.clock.time() + NIGHT
    used = poller.wake()
    while poller.rests_after_an_outage and not stopping.wait(LOOK) and poller.clock.time() < morning:
        used = poller.wake(used)


def serve(
    trigger: BaseTrigger,
    pollers: Sequence[RepoPoller],
    pool: WorkerPool,
    announce: Callable[[datetime], None],
) -> None:
    """It ends only by an exception, such as Interrupted. `announce` gets the time of the first wake-up."""
    logging.getLogger("apscheduler").setLevel(logging.ERROR)  # it warns of each wake-up during a run
    stopping = threading.Event()
    jobs: list[Callable[[], object]] = [poller.wake for poller in pollers]
    if isinstance(trigger, schedule.Crontab):
        jobs = [partial(wake_through_outages, poller, stopping) for poller in pollers]
    scheduler = schedule.scheduler(trigger, jobs)
    try:
        scheduler.start(paused=True)
        announce(scheduler.get_jobs()[0].next_run_time)
        scheduler.resume()
        while True:  # timers stand still while a laptop sleeps, so have it look at the wall clock
            time.sleep(LOOK)
            scheduler.wakeup()
    finally:
        stopping.set()
        pool.stop()
        if scheduler.running:
            scheduler.shutdown()
