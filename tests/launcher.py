"""Starts Otto as a real process, forked from one that has its libraries loaded, to save their import."""

import multiprocessing
import os
import sys
import time
from pathlib import Path

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["tests.preload"])


class HurriedClock:
    """Otto's waits take no time. They are written down, and the stand-in's clock jumps by them."""

    def __init__(self, file):
        self.file, self.slept = file, 0

    def time(self):
        return time.time() + self.slept

    def sleep(self, seconds):
        self.slept += seconds
        with Path(self.file).open("a") as file:
            file.write(f"{seconds}\n")


def child(arguments, environ, cwd, out, err, slept):
    from otto.cli.main import main

    os.setsid()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environ)
    for descriptor, path in ((1, out), (2, err)):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    sys.exit(main(arguments, HurriedClock(slept)))
