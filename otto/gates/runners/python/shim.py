"""Runs in place of a program on PATH. The arguments are the real program, and its own."""

from __future__ import annotations

import os
import signal
import sys

from .report import skips_linter


def main() -> None:
    command = sys.argv[1:]
    name = os.path.basename(command[0])
    if skips_linter(name, command[1:]):
        return
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(command[0], command)
