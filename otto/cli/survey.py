"""A look at each repository, for the commands that show things and make no run."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from otto.cli.settings import load
from otto.cli.wiring import Connection
from otto.loop.run import Run
from otto.model.events import Kind
from otto.model.options import Options
from otto.ports import Clock


class NoJournal:
    def emit(self, kind: Kind, **fields: Any) -> None:
        """A look is no run, and leaves no log."""


def surveys(arguments: Namespace, clock: Clock) -> Iterator[Run]:
    settings = load(arguments.env_file)
    for repo in settings.repositories(arguments.repo):
        with Connection(settings, repo, clock) as connection:
            yield connection.preflight(
                NoJournal(), Options(dry_run=True, onlooker=True, deploy=settings.otto_deploy)
            )
