"""A look at each repository, for the commands that show things and make no run."""

import sys
import time
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

from otto.cli.settings import load
from otto.cli.unexpected import keep_traceback
from otto.cli.wiring import Connection
from otto.journal import history
from otto.journal.brief import Brief, brief
from otto.journal.log import scrubbed
from otto.journal.report import Report
from otto.loop import report
from otto.loop.run import Run
from otto.model.errors import OttoError, exit_code
from otto.model.events import EventKind
from otto.model.options import Options
from otto.ports import Clock
from otto.rules.switches import STOPS
from otto.text.clean import plain
from otto.workspace.lease import GitLease


class NoJournal:
    def emit(self, kind: EventKind, **fields: Any) -> None:
        """A look is no run, and leaves no log."""

    def unexpected(self, error: BaseException) -> str:
        return keep_traceback(error, time)


class _ReportJournal(NoJournal):
    def __init__(self, run: Run) -> None:
        self.report, self._redact = Report(run.repository.name), run.secrets.redact

    def emit(self, kind: EventKind, **fields: Any) -> None:
        self.report.add({"kind": kind, **scrubbed(fields, self._redact)})


def survey(
    arguments: Namespace, clock: Clock, visit: Callable[[Run], None], *, as_a_person: bool = False
) -> int:
    """One repository that cannot be read does not hide the others."""
    settings, code = load(arguments.env_file), 0
    if as_a_person:  # with their token, even where runs log in as an App
        settings = settings.model_copy(update={"otto_app_id": "", "otto_app_key_file": None})
    options = Options(dry_run=True, onlooker=True, deploy=settings.otto_deploy)
    for repo in settings.repositories(arguments.repo):
        with Connection(settings, repo, clock) as connection:
            try:
                visit(connection.preflight(NoJournal(), options))
            except OttoError as error:
                print(f"otto: {plain(str(error))}", file=sys.stderr)
                code = max(code, exit_code(error))
    return code


class Morning:
    """Gathers the brief of this moment: what GitHub shows now, and this machine's last runs."""

    def __init__(self, arguments: Namespace) -> None:
        self._home = load(arguments.env_file).otto_home
        self._reports: list[Report] = []
        self._alerts: list[str] = []

    def visit(self, run: Run) -> None:
        past = history.last_runs(self._home, run.repository.name)
        in_hand = [state.number for state in run.backlog.states.values() if state.ledger.stage == "working"]
        busy = bool(in_hand) and cast(GitLease, run.tools.lease).holder() is not None
        if in_hand and all(each.ended for each in past[-1:]):  # so it is another machine's run
            self._alerts.append(_elsewhere(run.repository.name, in_hand[0], busy=busy))
        journal = _ReportJournal(run)
        journal.emit("run.started", dry_run=True)
        report.report(replace(run, journal=journal))
        journal.emit(
            "run.ended", stopped="dry-run", next=report.next_action(run, "busy" if busy else "dry-run")
        )
        self._reports += [*past, journal.report]

    def brief(self) -> Brief | None:
        if not self._reports:
            return None
        found = brief(self._reports, past=True)
        return replace(found, alerts=(*self._alerts, *found.alerts))


def _elsewhere(repo: str, number: int, *, busy: bool) -> str:
    if busy:
        return f"{repo}: an Otto has #{number} in hand, and its lease has not run out."
    return f"{repo}: a run was killed while it worked on #{number}. {STOPS['interrupted'].next}"
