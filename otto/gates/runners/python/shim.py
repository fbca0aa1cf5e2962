"""Runs in place of a program on PATH. The arguments are the real program, and its own."""

from __future__ import annotations

import os
import signal
import sys
from importlib import import_module

from .report import skips_linter

RUNNERS = {"go": ".go_test", "cargo": ".cargo_test", "bun": ".bun_test", "mvn": ".maven_crash"}


def main() -> None:
    command = sys.argv[1:]
    name = os.path.basename(command[0])
    if skips_linter(name, command[1:]):
        return
    if name in RUNNERS:
        # None: the command runs no tests, as `go build` does not.
        code = import_module(RUNNERS[name], __package__).run(command)
        if code is not None:
            sys.exit(code if code >= 0 else 128 - code)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(command[0], command)
