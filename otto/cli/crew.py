"""The daemon's runs. Each is a process, so that its memory and its faults end with it."""

import json
import os
import sys
import threading
from collections import deque
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from subprocess import PIPE, Popen
from typing import IO

import psutil

from otto.cli import pace
from otto.cli.run import ending
from otto.journal.log import Listener
from otto.journal.report import Report
from otto.model.options import Options
from otto.ports import Clock

WORKER = "otto.cli.worker"


class Crew:
    def __init__(self, jobs: int, options: Options, env_file: Path | None, clock: Clock, show: Listener):
        self._jobs, self._clock, self._show = jobs, clock, show
        self._orders = json.dumps({"options": asdict(options), "env_file": env_file and str(env_file)})
        self._turn = threading.Condition()
        self._line: deque[str] = deque()  # first come, first served
        self._running: set[IO[bytes]] = set()  # the workers' stdin
        self._dismissed = False

    def run(self, repo: str) -> Report | None:
        """Wait for room, then for the run. None if the daemon stopped first."""
        with self._turn:
            self._line.append(repo)
            try:
                while not self._dismissed and not (self._line[0] == repo and self._has_room()):
                    self._turn.wait(10)
            finally:
                self._line.remove(repo)
                self._turn.notify_all()
            if self._dismissed:
                return None
            # -P keeps the current directory off the import path. Ctrl-C is for the daemon alone.
            command = [sys.executable, "-P", "-m", WORKER, repo]
            worker = Popen(command, stdin=PIPE, stdout=PIPE, start_new_session=True)
            assert worker.stdin and worker.stdout
            with suppress(BrokenPipeError):
                os.write(worker.stdin.fileno(), f"{self._orders}\n".encode())
            self._running.add(worker.stdin)
        report = Report(repo)
        try:
            with worker:
                for line in worker.stdout:
                    with suppress(ValueError, OSError):  # a line that a kill tore, or a closed terminal
                        if not report.next:  # wrong settings are told twice
                            report.add(event := json.loads(line))
                            self._show(event)
                worker.wait()
        finally:
            with self._turn:
                self._running.remove(worker.stdin)
                self._turn.notify_all()
        if not report.next and not self._dismissed:
            report.add(ending(repo, f"The run's process died (status {worker.returncode}).", self._clock))
        return report

    def dismiss(self) -> None:
        """Have each run hand its ticket back, and start no other."""
        with self._turn:
            self._dismissed = True
            for orders in self._running:
                orders.close()
            self._turn.notify_all()

    def _has_room(self) -> bool:
        return not self._running or len(self._running) < pace.room(
            self._jobs,
            free_bytes=psutil.virtual_memory().available,
            load_per_core=os.getloadavg()[0] / (os.cpu_count() or 1),
            other_ottos=_other_ottos(),
        )


def _other_ottos() -> int:
    """Runs that are not this daemon's. Another daemon counts by its workers."""
    found = 0
    for process in psutil.process_iter(["cmdline", "ppid"]):
        program, *words = [Path(word).name for word in process.info["cmdline"] or [""]]
        is_otto = program.lower().startswith("python") and {"otto", WORKER} & {*words[:3]}
        if is_otto and "daemon" not in words and os.getpid() not in (process.pid, process.info["ppid"]):
            found += 1
    return found
