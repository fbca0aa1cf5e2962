"""`otto demo`: the real commands, in a story that plays on the stand-in GitHub."""

import io
import os
import sys
from argparse import Namespace
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from rich.console import Console

from otto import sandbox
from otto.cli import goal, inbox, run
from otto.cli.arguments import parse
from otto.cli.replay import replay
from otto.ports import Clock
from otto.sim.demo import month, night
from otto.sim.demo.narrator import Narrator
from otto.sim.demo.stage import Otto


def _command(argv: list[str], clock: Clock) -> str:
    arguments = parse(argv)
    module = {None: run, "goal": goal}.get(arguments.command, inbox)
    with redirect_stdout(io.StringIO()) as said, redirect_stderr(io.StringIO()):
        module.main(arguments, clock)
    return said.getvalue()


def _replay(home: Path, page: Path) -> None:
    with redirect_stdout(io.StringIO()):
        replay(home, "all", page)


OTTO = Otto(command=_command, replay=_replay, has_sandbox=sandbox.available)


def main(arguments: Namespace, clock: Clock) -> int:
    """The stories keep the stand-in's time, not `clock`'s."""
    # The stage replaces both stdout and the environment while Otto runs.
    narrator = Narrator(Console(file=sys.stdout, _environ=dict(os.environ)))
    (month if arguments.story else night).play(OTTO, narrator)
    return 0
