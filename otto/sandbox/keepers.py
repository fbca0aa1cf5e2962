"""Otto's side of a keeper: starting one, giving it a job, and watching or ending what is under it."""

import os
import socket
import subprocess
import sys
import weakref
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

PYTHON = Path(sys.executable).resolve()
KEEPER = Path(__file__).resolve().with_name("keeper_script.py")
GRACE = 10  # seconds for a keeper to clear up


class Keeper:
    """It runs under `wrapper`, which reads `fds`, until it is closed or collected."""

    def __init__(
        self, wrapper: Sequence[str] = (), fds: Sequence[int] = (), stderr: int = subprocess.DEVNULL
    ) -> None:
        self._jobs, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [*wrapper, PYTHON, "-IS", KEEPER],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=stderr,
                env={name: os.environ[name] for name in os.environ.keys() & {"LD_LIBRARY_PATH"}},
                cwd="/",
                pass_fds=fds,
                start_new_session=True,
            )
        self.close = weakref.finalize(self, _end, self.process, self._jobs)

    def give(self, line: int, *streams: int) -> None:
        with suppress(ConnectionError):  # then the line ends without a word
            socket.send_fds(self._jobs, [b" "], [line, *streams])

    def cpu_seconds(self) -> float:
        """What the processes under it have used. Its own count would include earlier jobs."""
        import psutil

        total = 0.0
        with suppress(psutil.Error):
            for process in psutil.Process(self.process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    total += sum(process.cpu_times()[:4])  # its own, and that of the children that it reaped
        return total


def take(idle: list[Keeper]) -> Keeper:
    """Starting Python costs more than many a job does, so a keeper that is done serves again."""
    with suppress(IndexError):
        if (keeper := idle.pop()).process.poll() is None:
            return keeper
    return Keeper()


def _end(process: subprocess.Popen[bytes], jobs: socket.socket) -> None:
    with jobs, suppress(OSError):
        jobs.shutdown(socket.SHUT_WR)
    with suppress(subprocess.TimeoutExpired):
        process.wait(GRACE)
    if process.returncode != 0:  # the last resort, for a keeper that was itself killed or stopped
        import psutil

        for pid in psutil.pids():
            with suppress(OSError):
                if pid and os.getsid(pid) == process.pid:
                    os.kill(pid, 9)
        process.wait()
