"""Run one job under its supervisor: feed it, store its output, and end it when it is late, idle or greedy."""

import marshal
import os
import selectors
import signal
import socket
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from io import FileIO
from pathlib import Path
from typing import IO, Any, Literal

from otto.model.errors import Outage, UsageError
from otto.model.jobs import Finished, ProcessSpec, Resource
from otto.sandbox.footprint import Footprint
from otto.sandbox.output import BLOCK, Output
from otto.sandbox.proxy import Proxy
from otto.sandbox.shortage import ShortageWatch
from otto.sandbox.supervisor import GRACE, Supervisor

BUSY = 0.02  # the share of one core that counts as work; the timers of an idle program use less

OnLine = Callable[[str], None] | None


@dataclass(frozen=True)
class Launch:
    """How one kind of sandbox starts a job."""

    argv: Sequence[str]
    env: Mapping[str, str]
    cwd: Path
    wrapper: Sequence[str] = ()  # the command that the supervisor runs under
    fds: Sequence[int] = ()  # descriptors that the wrapper reads
    user: tuple[int, int] | None = None
    proxy: Proxy | None = None
    temporary: Path | None = None  # the job's TMPDIR, if that is a folder of the machine's


class Watchdog:
    """Tells silence from slow work. Output, use of the CPU and traffic are all signs of life."""

    def __init__(self, job: ProcessSpec, supervisor: Supervisor, proxy: Proxy | None) -> None:
        self._job, self._supervisor, self._proxy = job, supervisor, proxy
        self.started = self.last_sign = self._sampled = time.monotonic()
        self._cpu = 0.0
        self.period = min((job.stall or job.timeout) / 4, job.timeout / 20, 5)

    def verdict(self) -> Literal["timeout", "stall"] | None:
        now = time.monotonic()
        if now - self.started >= self._job.timeout:
            return "timeout"
        if self._job.stall is None or now - self._sampled < self._job.stall / 4:
            return None
        cpu = self._supervisor.cpu_seconds()
        if cpu - self._cpu > BUSY * (now - self._sampled):
            self.last_sign = now
        self._cpu, self._sampled = cpu, now
        signs = [self.last_sign]
        if self._proxy:
            signs.append(self._proxy.last_traffic)
        if self._job.last_traffic:  # without a network of its own, a job reaches Otto's services directly
            signs.append(self._job.last_traffic())
        return "stall" if now - max(signs) >= self._job.stall else None


class RunningJob:
    """All of a job's streams and sockets, served from one thread. Closing `stack` ends the job."""

    def __init__(self, job: ProcessSpec, launch: Launch, on_line: OnLine, stack: ExitStack) -> None:
        self._launch, self._stack = launch, stack
        self._report = b""  # the supervisor's: "started", then the exit status
        self._over = False
        self._prompt = memoryview(job.stdin.encode(errors="replace"))
        self._selector = stack.enter_context(selectors.PollSelector())
        with ExitStack() as handed_over:  # the supervisor's ends, which must not stay open here
            stdin = handed_over.enter_context(self._input_pipe())
            stdout = stderr = handed_over.enter_context(self._output_pipe(job.stdout, on_line))
            if job.stderr:
                stderr = handed_over.enter_context(self._output_pipe(job.stderr, None))
            self._control, theirs = socket.socketpair()
            stack.enter_context(self._control)
            handed_over.enter_context(theirs)
            self._supervisor = Supervisor(
                launch.wrapper,
                launch.fds,
                control=theirs.fileno(),
                stdin=stdin.fileno(),
                stdout=stdout.fileno(),
                stderr=stderr.fileno(),
            )
        self._processes = stack.enter_context(ExitStack())  # so that they are ended once, early or late
        self._processes.callback(self._end_processes)
        self._watchdog = Watchdog(job, self._supervisor, launch.proxy)
        folders = [job.place.path, job.place.home, *filter(None, [launch.temporary])]
        self._shortage = ShortageWatch(Footprint(self._supervisor.processes, folders, launch.user))

    def finish(self) -> Finished | None:
        """None if the job was never started."""
        proxy = self._launch.proxy
        with suppress(ConnectionError):
            self._control.sendall(self._orders())
        self._watch(self._control, self._hear)
        if proxy:
            for listener in proxy.listeners:
                self._watch(listener, proxy.accept)
        cut = self._serve_to_the_end()
        self._processes.close()
        deadline = time.monotonic() + GRACE
        try:
            while self._serve(0) and time.monotonic() < deadline:  # what the pipes still hold
                pass
        except Outage:
            if cut != "disk space":
                raise
        if not self._report.strip() and not cut:
            return None
        status = self._report.partition(b"started ")[2]
        return Finished(
            code=int(status) if status else -int(signal.SIGKILL),
            seconds=time.monotonic() - self._watchdog.started,
            cut=cut,
            reached=frozenset(proxy.reached if proxy else ()),
            refused=frozenset(proxy.refused if proxy else ()),
        )

    def _serve_to_the_end(self) -> Literal["timeout", "stall"] | Resource | None:
        """Why the job must be ended, if it must.

        A job can fill a disk between two readings. Then it fails by itself, or its output cannot be stored.
        """
        try:
            while not self._over:
                if cut := self._watchdog.verdict() or self._shortage.verdict():
                    return cut
                self._serve(min(self._watchdog.period, self._shortage.due - time.monotonic()))
        except Outage:
            if cut := self._shortage.verdict(at_once=True):
                return cut
            raise
        return self._shortage.verdict(at_once=True)

    def _input_pipe(self) -> FileIO:
        """The job's end of a pipe that is fed with its stdin."""
        theirs, ours = os.pipe()
        self._watch(self._stack.enter_context(FileIO(ours, "w")), self._feed, selectors.EVENT_WRITE)
        return FileIO(theirs, "r")

    def _output_pipe(self, path: Path, on_line: OnLine) -> FileIO:
        """The job's end of a pipe that is stored in `path`."""
        output = self._stack.enter_context(closing(Output(path, on_line)))
        ours, theirs = os.pipe()
        self._watch(self._stack.enter_context(FileIO(ours, "r")), partial(self._store, output))
        return FileIO(theirs, "w")

    def _orders(self) -> bytes:
        launch = self._launch
        argv = [os.fsencode(word) for word in launch.argv]
        env = {**launch.env, "OTTO_JOB": os.urandom(8).hex()}
        encoded = {os.fsencode(name): os.fsencode(value) for name, value in env.items()}
        listen = list(launch.proxy.inside) if launch.proxy else []
        return marshal.dumps((argv, encoded, bytes(launch.cwd), launch.user, listen))

    def _watch(self, file: Any, handler: Callable[[Any], None], event: int = selectors.EVENT_READ) -> None:
        os.set_blocking(file.fileno(), False)
        self._selector.register(file, event, handler)

    def _serve(self, timeout: float) -> bool:
        """Handle whatever is ready. False if nothing was."""
        ready = self._selector.select(timeout)
        for key, _ in ready:
            key.data(key.fileobj)
        return bool(ready)

    def _hear(self, control: socket.socket) -> None:
        try:
            words, listeners, _, _ = socket.recv_fds(control, 64, 1)
        except ConnectionError:
            words, listeners = b"", []
        self._report += words
        if listeners and (proxy := self._launch.proxy):
            self._watch(proxy.adopt(socket.socket(fileno=listeners[0])), proxy.accept)
        if not words:
            self._over = True
            self._selector.unregister(control)

    def _feed(self, pipe: IO[bytes]) -> None:
        try:
            self._prompt = self._prompt[os.write(pipe.fileno(), self._prompt[:BLOCK]) :]
        except BrokenPipeError:
            self._prompt = self._prompt[:0]
        if not self._prompt:
            self._selector.unregister(pipe)
            pipe.close()

    def _store(self, output: Output, pipe: IO[bytes]) -> None:
        data = os.read(pipe.fileno(), BLOCK)
        output.write(data)
        self._watchdog.last_sign = time.monotonic()
        if not data:
            self._selector.unregister(pipe)

    def _end_processes(self) -> None:
        with suppress(OSError):
            self._control.shutdown(socket.SHUT_WR)
        self._supervisor.wait()


def run_job(job: ProcessSpec, launch: Launch, on_line: OnLine) -> Finished:
    if not job.argv or any("\0" in text for text in (*job.argv, *job.env, *job.env.values())):
        raise UsageError("A command is empty, or it or its environment holds a NUL character.")
    with ExitStack() as stack:
        try:
            running = RunningJob(job, launch, on_line, stack)
        except OSError as error:
            raise Outage(f"Otto could not start a job: {error}") from error
        finished = running.finish()
    if finished is None:
        raise failed_to_start(job)
    return finished


def failed_to_start(job: ProcessSpec) -> Outage:
    said = (job.stderr or job.stdout).read_text(errors="replace").strip()[-500:]
    return Outage(f"The sandbox did not start: {said or 'it gave no reason'}")
