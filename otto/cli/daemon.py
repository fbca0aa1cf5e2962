"""`otto daemon`: a bounded run for each wake-up and repository."""

import os
import sys
from argparse import Namespace
from contextlib import suppress
from datetime import datetime
from functools import partial

from otto.cli import worker
from otto.cli.notify import Notifier
from otto.cli.run import new_batch, options_from, print_report
from otto.cli.settings import Settings, load
from otto.cli.unexpected import keep_traceback
from otto.cli.wiring import Connection
from otto.daemon import schedule
from otto.daemon.poller import RepoPoller
from otto.daemon.pool import WorkerPool
from otto.daemon.service import serve
from otto.github.poll import Poll
from otto.journal.panel import progress
from otto.journal.report import Report
from otto.model.errors import Interrupted
from otto.ports import Clock
from otto.sandbox import open_sandbox


def open_poll(settings: Settings, repo: str, clock: Clock) -> Poll:
    return Poll(Connection(settings, repo, clock).github.client)


def main(arguments: Namespace, clock: Clock) -> int:
    if arguments.cron is None:
        trigger = schedule.interval(arguments.every)
    else:
        trigger = schedule.Crontab(arguments.cron)
    settings = load(arguments.env_file)
    repos, options = settings.repositories(arguments.repo), options_from(arguments, settings)
    notifier = Notifier(arguments.notify, settings)
    # What is wrong with this machine's settings is said now, and not at two in the morning.
    Connection(settings, repos[0], clock).close()
    if not options.dry_run:
        open_sandbox(
            settings.otto_sandbox,
            environ=os.environ,
            hidden=(),
            services=settings.otto_services,
            open_network=True,
        )

    def notify(report: Report) -> bool:
        return not options.dry_run and notifier.send(report)

    def announce(first: datetime) -> None:
        when = f"{first.astimezone():%a %Y-%m-%d %H:%M %Z}"
        print(f"Watching {', '.join(repos)}. First wake-up: {when}.", file=sys.stderr)

    with progress(sys.stderr, live=False) as show, suppress(Interrupted):
        orders = partial(worker.orders, options, settings.env_file, new_batch())
        pool = WorkerPool(worker.__name__, orders, jobs=arguments.jobs, clock=clock, show=show)
        pollers = [
            RepoPoller(
                repo,
                clock,
                schedule.period_of(trigger),
                open_poll=partial(open_poll, settings),
                run=pool.run,
                show=partial(print_report, as_json=arguments.json),
                notify=notify,
                unexpected=partial(keep_traceback, clock=clock),
            )
            for repo in repos
        ]
        serve(trigger, pollers, pool, announce)
    return 0
