"""A made-up machine for the sandbox tests: an operator's home, Otto's directory, and loopback servers."""

import os
import shutil
import sys
import time
from dataclasses import replace

import psutil
import pytest

from otto.model.jobs import Place, ProcessSpec
from otto.sandbox import available, open_sandbox
from tests import needs

# Any user can run the system's Python, which is not true of one under root's home.
PYTHON = "/usr/bin/python3" if sys.platform == "linux" else sys.executable


class Rig:
    def __init__(self, root, kind):
        self.root, self.kind = root, kind
        self.home, self.otto = root / "operator", root / "otto"
        self.place = Place(self.otto / "work/copy", self.otto / "work/home")
        self.log = self.otto / "logs/out"
        self.home.mkdir(mode=0o700)
        self.place.path.mkdir(parents=True)
        self.environ = {"HOME": str(self.home), "PATH": "/usr/local/bin:/usr/bin:/bin"}
        self.hidden, self.services = [self.otto], []
        if kind in ("bwrap", "user") and sys.platform != "linux":
            pytest.skip("Linux only")
        if kind == "bwrap":
            needs.need(available(), "a bubblewrap that works")
        if kind == "user" and os.getuid():
            pytest.skip("only root can become another user")
        if kind == "srt":
            tools = ["node", *(["bwrap", "socat", "rg"] if sys.platform == "linux" else [])]
            folders = [os.path.dirname(os.path.realpath(needs.program(name))) for name in tools]  # noqa: PTH120
            self.on_path(needs.pinned(".bin/srt").parent, *folders)

    def on_path(self, *folders):
        self.environ["PATH"] = ":".join([*map(str, folders), self.environ["PATH"]])

    def open(self):
        # `user` has no firewall here. test_container.py gives it one, in a network of its own.
        given = {"environ": self.environ, "hidden": self.hidden, "services": self.services}
        return open_sandbox(self.kind, **given, open_network=self.kind == "user")

    def job(self, command, **changes):
        argv = ["sh", "-c", command] if isinstance(command, str) else command
        return replace(ProcessSpec(argv, self.place, frozenset(), 30, self.log), **changes)

    def run(self, command, on_line=None, **changes):
        return self.open().run(self.job(command, **changes), on_line)

    def says(self, command, **changes):
        self.run(command, **changes)
        return self.output

    @property
    def output(self):
        return self.log.read_text(errors="replace")


def write(path, text="", mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path


def script(path, body):
    return write(path, f"#!/bin/sh\n{body}\n", 0o755)


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)
    return path


def sleepers(mark):
    """The live processes that run `sleep MARK`."""
    found = psutil.process_iter(["cmdline"])
    return [process for process in found if process.info["cmdline"] == ["sleep", mark]]


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def installed(name):
    return shutil.which(name) or pytest.skip(f"needs {name}")
