"""`otto`: one bounded run for each repository."""

import json
import secrets
import sys
from argparse import Namespace
from collections.abc import Callable

from otto.cli.notify import Notifier, StepSummary
from otto.cli.settings import Settings, load
from otto.cli.wiring import Connection
from otto.journal import layout
from otto.journal.brief import brief
from otto.journal.log import EventLog, LogListener
from otto.journal.panel import progress
from otto.journal.report import Report, failed_ending
from otto.loop import machine
from otto.loop.lifecycle import run_and_report
from otto.loop.run import Run
from otto.model.errors import UsageError
from otto.model.options import Options
from otto.ports import Clock
from otto.rules.switches import Stopped

RunBody = Callable[[Run], Stopped]


def options_from(arguments: Namespace, settings: Settings) -> Options:
    limits = {
        name: value
        for name in ("tickets", "open_prs", "hours", "tokens")
        if (value := getattr(arguments, name))
    }
    return Options(
        ticket=arguments.ticket,
        dry_run=arguments.dry_run,
        mode=arguments.mode,
        max_cost=arguments.max_cost,
        confidence=arguments.confidence,
        deploy=settings.otto_deploy,
        deploy_env=settings.passed(settings.otto_deploy_env),
        limits=limits,
    )


def new_batch() -> str:
    return secrets.token_hex(8)


def run_once(
    settings: Settings,
    repo: str,
    options: Options,
    clock: Clock,
    show: LogListener,
    work: RunBody = machine.work,
    *,
    batch: str = "",
) -> Report:
    """`batch` is the same for all runs of one command, so that replay can show them together."""
    with Connection(settings, repo, clock) as connection:
        log = EventLog(
            settings.otto_home, repo, clock=clock, redact=connection.secrets.redact, listeners=[show]
        )
        connection.callback(log.close)
        log.emit(
            "run.started",
            repo=repo,
            mode=options.mode,
            sandbox=settings.otto_sandbox,
            dry_run=options.dry_run,
            batch=batch,
        )
        run_and_report(log, lambda: connection.preflight(log, options), work)
    return log.report()


def print_report(report: Report, *, as_json: bool) -> None:
    text = json.dumps(report.json()) if as_json else layout.text(brief([report]))
    # One write, since the daemon's threads share stdout.
    print(f"{text}\n", end="", flush=True)


def main(arguments: Namespace, clock: Clock, work: RunBody = machine.work) -> int:
    settings = load(arguments.env_file)
    repos, options = settings.repositories(arguments.repo), options_from(arguments, settings)
    notifier, summary, batch = Notifier(arguments.notify, settings), StepSummary(settings), new_batch()
    reports: list[Report] = []

    def publish(report: Report) -> None:
        """At once, since a later repository may take hours, or be the death of this process."""
        reports.append(report)
        summary.write(reports)
        if report.eventful and not options.dry_run:
            notifier.send(report)

    code, ran = 0, False
    try:
        for repo in repos:
            try:
                with progress(sys.stderr, live=sys.stderr.isatty()) as show:
                    report = run_once(settings, repo, options, clock, show, work, batch=batch)
            except UsageError as error:
                publish(Report(repo, [failed_ending(repo, str(error), clock.time())]))
                if len(repos) == 1:
                    raise
                print(f"otto: {repo}: {error}", file=sys.stderr)  # one repository does not hold up the rest
                code = 2
                continue
            ran = True
            try:
                if arguments.json:
                    print_report(report, as_json=True)
            finally:
                publish(report)
            if report.error:
                code = max(code, 1)
            if report.stopped == "interrupted":
                break
    finally:
        if ran and not arguments.json:
            print(layout.text(brief(reports)), flush=True)
    return code
