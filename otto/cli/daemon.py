"""`otto daemon`: a bounded run for each wake-up and repository."""

import logging
import os
import sys
import time
from argparse import Namespace
from functools import partial

from otto.cli import schedule
from otto.cli.crew import Crew
from otto.cli.notify import Notifier
from otto.cli.run import options_from, print_report
from otto.cli.settings import load
from otto.cli.watch import Watch
from otto.cli.wiring import Connection
from otto.journal.panel import progress
from otto.model.errors import Interrupted
from otto.ports import Clock
from otto.sandbox import open_sandbox


def main(arguments: Namespace, clock: Clock) -> int:
    trigger = (
        schedule.interval(arguments.every) if arguments.cron is None else schedule.Crontab(arguments.cron)
    )
    settings = load(arguments.env_file)
    repos, options = settings.repositories(arguments.repo), options_from(arguments, settings)
    notifier = Notifier(arguments.notify, settings)
    # What is wrong with this machine's settings is said now, and not at two in the morning.
    Connection(settings, repos[0], clock).close()
    if not options.dry_run:
        open_sandbox(settings.otto_sandbox, environ=os.environ, hidden=(), services=settings.otto_services)

    logging.getLogger("apscheduler").setLevel(logging.ERROR)  # it warns of each wake-up during a run
    with progress(sys.stderr, live=False) as show:
        crew = Crew(arguments.jobs, options, settings.env_file, clock, show)
        watch = partial(
            Watch,
            settings=settings,
            clock=clock,
            period=getattr(trigger, "interval_length", 60),
            run=crew.run,
            show=partial(print_report, as_json=arguments.json),
            notify=lambda report: not options.dry_run and notifier.send(report),
        )
        scheduler = schedule.scheduler(trigger, [watch(repo).wake for repo in repos])
        try:
            scheduler.start(paused=True)
            first = scheduler.get_jobs()[0].next_run_time.astimezone()
            print(
                f"Watching {', '.join(repos)}. First wake-up: {first:%a %Y-%m-%d %H:%M %Z}.", file=sys.stderr
            )
            scheduler.resume()
            while True:  # timers stand still while a laptop sleeps, so have it look at the wall clock
                time.sleep(5)
                scheduler.wakeup()
        except Interrupted:
            return 0
        finally:
            crew.dismiss()
            if scheduler.running:
                scheduler.shutdown()
