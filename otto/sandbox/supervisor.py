"""Otto's side of a job's supervisor: starting it, and watching or ending what is under it."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

PYTHON = Path(sys.executable).resolve()
SUPERVISOR = Path(__file__).resolve().with_name("supervisor_script.py")
GRACE = 10  # seconds for a supervisor to clear up


class Supervisor:
    """It runs under `wrapper`, which reads `fds`. The job inherits its three streams."""

    def __init__(
        self,
        wrapper: Sequence[str],
        fds: Sequence[int],
        *,
        control: int,
        stdin: int,
        stdout: int,
        stderr: int,
    ) -> None:
        self._process = subprocess.Popen(
            [*wrapper, PYTHON, "-IS", SUPERVISOR, str(control)],
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            env={name: value for name, value in os.environ.items() if name == "LD_LIBRARY_PATH"},
            cwd="/",
            pass_fds=[control, *fds],
            start_new_session=True,
        )

    def processes(self) -> list[psutil.Process]:
        """All that are under it."""
        with suppress(psutil.Error):
            return psutil.Process(self._process.pid).children(recursive=True)
        return []

    def cpu_seconds(self) -> float:
        """What the processes under it have used."""
        total = 0.0
        for process in self.processes():
            with suppress(psutil.Error):
                times = process.cpu_times()
                total += times.user + times.system + times.children_user + times.children_system
        return total

    def wait(self) -> None:
        """Wait until it has ended the job's processes, and itself."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(GRACE)
        if self._process.returncode != 0:  # the last resort, for a supervisor that was killed or stopped
            for pid in psutil.pids():
                with suppress(OSError):
                    if pid and os.getsid(pid) == self._process.pid:
                        os.kill(pid, signal.SIGKILL)
            self._process.wait()
