"""The daemon's runs. Each is a process, so that its memory and its faults end with it.

A worker gets one line of orders on its stdin, and writes its events to its stdout as lines of JSON.
The end of its stdin tells it to hand its ticket back.
"""

import json
import os
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen

import psutil

from otto.daemon import pace
from otto.daemon.night import Used
from otto.journal.log import LogListener
from otto.journal.report import Report, failed_ending
from otto.ports import Clock


class WorkerPool:
    """`module` is the worker's program. `run` is called from a thread for each repository."""

    def __init__(
        self, module: str, orders: Callable[[Used], str], *, jobs: int, clock: Clock, show: LogListener
    ) -> None:
        self._module, self._orders = module, orders
        self._jobs, self._clock, self._show = jobs, clock, show
        self._changed = threading.Condition()
        self._waiting: deque[str] = deque()  # first come, first served
        self._running: set[Popen[bytes]] = set()
        self._stopped = False

    def run(self, repo: str, used: Used) -> Report | None:
        """Wait for room, then for the run. None if the daemon stopped first."""
        with self._changed:
            self._wait_for_turn(repo)
            if self._stopped:
                return None
            worker = self._start(repo, self._orders(used))
            self._running.add(worker)
        try:
            with worker:
                report = self._follow(worker, repo)
        finally:
            with self._changed:
                self._running.remove(worker)
                self._changed.notify_all()
        if not report.ended and not self._stopped:
            error = f"The run's process died (status {worker.returncode})."
            report.add(failed_ending(repo, error, self._clock.time()))
        return report

    def stop(self) -> None:
        """Have each run hand its ticket back, and start no other."""
        with self._changed:
            self._stopped = True
            for worker in self._running:
                assert worker.stdin
                worker.stdin.close()
            self._changed.notify_all()

    def _wait_for_turn(self, repo: str) -> None:
        self._waiting.append(repo)
        try:
            while not self._stopped and not (self._waiting[0] == repo and self._has_room()):
                self._changed.wait(10)  # memory and load change unannounced
        finally:
            self._waiting.remove(repo)
            self._changed.notify_all()

    def _start(self, repo: str, orders: str) -> Popen[bytes]:
        # -P keeps the current directory off the import path. Ctrl-C is for the daemon alone.
        command = [sys.executable, "-P", "-m", self._module, repo]
        worker = Popen(command, stdin=PIPE, stdout=PIPE, start_new_session=True)
        assert worker.stdin
        with suppress(BrokenPipeError):
            os.write(worker.stdin.fileno(), f"{orders}\n".encode())
        return worker

    def _follow(self, worker: Popen[bytes], repo: str) -> Report:
        assert worker.stdout
        report = Report(repo)
        for line in worker.stdout:
            if report.ended:  # a wrong setting ends the run's log, and then the worker
                continue
            with suppress(ValueError, OSError):  # a line that a kill tore, or a closed terminal
                event = json.loads(line)
                report.add(event)
                self._show(event)
        worker.wait()
        return report

    def _has_room(self) -> bool:
        if not self._running:
            return True
        return len(self._running) < pace.room(
            self._jobs,
            free_bytes=psutil.virtual_memory().available,
            load_per_core=os.getloadavg()[0] / (os.cpu_count() or 1),
            other_ottos=self._other_ottos(),
        )

    def _other_ottos(self) -> int:
        """Runs that are not this daemon's. Another daemon counts by its workers."""
        found = 0
        for process in psutil.process_iter(["cmdline", "ppid"]):
            if os.getpid() in (process.pid, process.info["ppid"]):
                continue
            program, *words = [Path(word).name for word in process.info["cmdline"] or [""]]
            if not program.lower().startswith("python") or "daemon" in words:
                continue
            if "otto" in words[:3] or self._module in words[:3]:
                found += 1
        return found
