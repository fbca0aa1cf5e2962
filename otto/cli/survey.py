"""A look at each repository, for the commands that show things and make no run."""

import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterable
from typing import Any

from otto.cli.settings import load
from otto.cli.unexpected import keep_traceback
from otto.cli.wiring import Connection
from otto.loop.run import Run
from otto.model.errors import OttoError, exit_code
from otto.model.events import EventKind
from otto.model.options import Options
from otto.ports import Clock
from otto.text.clean import plain


class NoJournal:
    def emit(self, kind: EventKind, **fields: Any) -> None:
        """A look is no run, and leaves no log."""

    def unexpected(self, error: BaseException) -> str:
        return keep_traceback(error, time)


def survey(arguments: Namespace, clock: Clock, show: Callable[[Run], Iterable[str]]) -> int:
    """One repository that cannot be read does not hide the others."""
    settings, code = load(arguments.env_file), 0
    options = Options(dry_run=True, onlooker=True, deploy=settings.otto_deploy)
    for repo in settings.repositories(arguments.repo):
        with Connection(settings, repo, clock) as connection:
            try:
                text = "\n".join(show(connection.preflight(NoJournal(), options)))
                print(plain(connection.secrets.redact(text)))
            except OttoError as error:
                print(f"otto: {plain(str(error))}", file=sys.stderr)
                code = max(code, exit_code(error))
    return code
