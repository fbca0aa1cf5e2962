"""`otto status`: the queue, the lease, the open pull requests, the day's spend and the last run."""

from argparse import Namespace
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import cast

from otto.cli.settings import load
from otto.cli.survey import survey
from otto.journal import log
from otto.journal.report import Report
from otto.journal.words import money, one_line
from otto.loop import report, select
from otto.loop.run import Run
from otto.ports import Clock
from otto.workspace.lease import GitLease


def main(arguments: Namespace, clock: Clock) -> int:
    home = load(arguments.env_file).otto_home
    return survey(arguments, clock, lambda run: _lines(run, home))


def _lines(run: Run, home: Path) -> Iterator[str]:
    yield run.repository.name
    for name, rows in _sections(run, home):
        for index, row in enumerate(rows or ["none"]):
            heading = name if index == 0 else ""
            yield f"  {heading:<10}{one_line(run.secrets.redact(row))}"


def _sections(run: Run, home: Path) -> Iterator[tuple[str, list[str]]]:
    eligible, skipped = select.survey(run)
    states = [state for _, state in sorted(run.backlog.states.items())]
    pulls = [(state.pull.number, state) for state in states if state.pull and state.pull.state == "open"]
    yield "Queue", [f"#{state.number} {state.ticket.title}" for state in eligible]
    yield "Skipped", [f"#{number} {reason}" for number, reason in sorted(skipped.items())]
    yield "Open PRs", [f"#{number} for #{state.number} {state.ticket.title}" for number, state in pulls]
    lease = cast(GitLease, run.tools.lease)
    holder = lease.holder()
    yield "Lease", [f"held by process {holder.pid} on {holder.host}" if holder else "free"]
    run.meter.learn(*lease.spend)
    yield "Today", [f"{money(run.meter.day_usd)} of {money(run.policy.limits.daily_usd)} (the day is UTC's)"]
    yield "Last run", _last_run(home, run.repository.name)
    yield "Next", [report.next_action(run, "busy" if holder else "dry-run")]


def _last_run(home: Path, repo: str) -> list[str]:
    """On this machine."""
    for path in reversed(log.runs(home)):
        first = next(log.read(path), {})
        if first.get("repo", "").lower() == repo.lower() and not first.get("dry_run"):
            last = Report(repo, log.read(path))
            handled = "".join(f"#{entry['number']} {entry['outcome']}, " for entry in last.json()["handled"])
            ended = last.stopped if last.ended else "not finished"
            return [f"{datetime.fromtimestamp(first['at']):%Y-%m-%d %H:%M}: {handled}{ended}. {last.error}"]
    return []
