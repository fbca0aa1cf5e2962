"""The daemon's life, from its first wake-up until it is told to stop."""

import logging
import time
from collections.abc import Callable, Sequence
from datetime import datetime

from apscheduler.triggers.base import BaseTrigger

from otto.daemon import schedule
from otto.daemon.poller import RepoPoller
from otto.daemon.pool import WorkerPool


def serve(
    trigger: BaseTrigger,
    pollers: Sequence[RepoPoller],
    pool: WorkerPool,
    announce: Callable[[datetime], None],
) -> None:
    """It ends only by an exception, such as Interrupted. `announce` gets the time of the first wake-up."""
    logging.getLogger("apscheduler").setLevel(logging.ERROR)  # it warns of each wake-up during a run
    scheduler = schedule.scheduler(trigger, [poller.wake for poller in pollers])
    try:
        scheduler.start(paused=True)
        announce(scheduler.get_jobs()[0].next_run_time)
        scheduler.resume()
        while True:  # timers stand still while a laptop sleeps, so have it look at the wall clock
            time.sleep(5)
            scheduler.wakeup()
    finally:
        pool.stop()
        if scheduler.running:
            scheduler.shutdown()
