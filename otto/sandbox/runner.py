"""Run one job under its keeper: feed it, store its output, and end it when it is late or idle."""

import marshal
import os
import selectors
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
from otto.model.jobs import Finished, ProcessSpec
from otto.sandbox.keepers import GRACE, Keeper, take
from otto.sandbox.output import BLOCK, Output
from otto.sandbox.proxy import Proxy

BUSY = 0.02  # the share of one core that counts as work; the timers of an idle program use less

OnLine = Callable[[str], None] | None


@dataclass(frozen=True)
class Launch:
    """How one kind of sandbox starts a job."""

    argv: Sequence[str]
    env: Mapping[str, str]
    cwd: Path
    wrapper: Sequence[str] = ()  # the command that the keeper runs under
    fds: Sequence[int] = ()  # descriptors that the wrapper reads
    user: tuple[int, int] | None = None
    proxy: Proxy | None = None


class Watchdog:
    """Tells silence from slow work. Output, use of the CPU and traffic are all signs of life."""

    def __init__(self, job: ProcessSpec, keeper: Keeper, proxy: Proxy | None) -> None:
        self._job, self._keeper, self._proxy = job, keeper, proxy
        self.started = self.alive = self._sampled = time.monotonic()
        self._cpu = 0.0
        self.period = min((job.stall or job.timeout) / 4, job.timeout / 20, 5)

    def verdict(self) -> Literal["timeout", "stall"] | None:
        now = time.monotonic()
        if now - self.started >= self._job.timeout:
            return "timeout"
        if self._job.stall is None or now - self._sampled < self._job.stall / 4:
            return None
        cpu = self._keeper.cpu_seconds()
        if cpu - self._cpu > BUSY * (now - self._sampled):
            self.alive = now
        self._cpu, self._sampled = cpu, now
        alive = max(self.alive, self._proxy.last_traffic if self._proxy else 0)
        return "stall" if now - alive >= self._job.stall else None


class Run:
    def __init__(
        self, job: ProcessSpec, launch: Launch, on_line: OnLine, idle: list[Keeper], stack: ExitStack
    ) -> None:
        self._launch, self._idle = launch, idle
        self._report = b""
        self._over = False
        self._prompt = memoryview(job.stdin.encode(errors="replace"))
        self._events = stack.enter_context(selectors.PollSelector())
        with ExitStack() as theirs:

            def pipe() -> list[IO[bytes]]:
                return [stack.enter_context(FileIO(*end)) for end in zip(os.pipe(), "rw", strict=True)]

            stdin, feed = pipe()
            self._watch(feed, self._feed, selectors.EVENT_WRITE)
            streams = [theirs.enter_context(stdin).fileno()]
            for path, listen in [(job.stdout, on_line), *([(job.stderr, None)] if job.stderr else [])]:
                drain, out = pipe()
                self._watch(drain, partial(self._store, stack.enter_context(closing(Output(path, listen)))))
                streams.append(theirs.enter_context(out).fileno())
            self._line, line = map(stack.enter_context, socket.socketpair())
            self._watch(self._line, self._hear)
            self._keeper = Keeper(launch.wrapper, launch.fds, streams[-1]) if launch.wrapper else take(idle)
            self._keeper.give(theirs.enter_context(line).fileno(), *streams[:2], streams[-1])
        self._ending = stack.enter_context(ExitStack())
        self._ending.callback(self._end)
        self._watchdog = Watchdog(job, self._keeper, launch.proxy)
        for listener in launch.proxy.listeners if launch.proxy else ():
            self._watch(listener, self._accept)

    def finish(self) -> Finished | None:
        """None if the job was never started."""
        with suppress(ConnectionError):
            self._line.setblocking(True)
            self._line.sendall(self._orders())
        cut = None
        while not self._over and not (cut := self._watchdog.verdict()):
            self._turn(self._watchdog.period)
        self._ending.close()
        deadline = time.monotonic() + GRACE
        while self._turn(0) and time.monotonic() < deadline:
            pass
        words = self._report.split()
        if not words and not cut:
            return None
        proxy = self._launch.proxy
        return Finished(
            code=int(words[1]) if words[1:] else -9,
            seconds=time.monotonic() - self._watchdog.started,
            cut=cut,
            reached=frozenset(proxy.reached if proxy else ()),
            refused=frozenset(proxy.refused if proxy else ()),
        )

    def _orders(self) -> bytes:
        launch = self._launch
        argv = [os.fsencode(word) for word in launch.argv]
        env = {**launch.env, "OTTO_JOB": os.urandom(8).hex()}
        encoded = {os.fsencode(name): os.fsencode(value) for name, value in env.items()}
        listen = list(launch.proxy.inside) if launch.proxy else []
        return marshal.dumps((argv, encoded, bytes(launch.cwd), launch.user, listen))

    def _watch(self, file: Any, handler: Callable[[Any], None], event: int = selectors.EVENT_READ) -> None:
        os.set_blocking(file.fileno(), False)
        self._events.register(file, event, handler)

    def _turn(self, timeout: float) -> bool:
        ready = self._events.select(timeout)
        for key, _ in ready:
            key.data(key.fileobj)
        return bool(ready)

    def _hear(self, line: socket.socket) -> None:
        try:
            words, listeners, _, _ = socket.recv_fds(line, 64, 1)
        except ConnectionError:
            words, listeners = b"", []
        self._report += words
        if listeners and self._launch.proxy:
            self._watch(self._launch.proxy.adopt(socket.socket(fileno=listeners[0])), self._accept)
        if not words:
            self._over = True
            self._events.unregister(line)

    def _accept(self, listener: socket.socket) -> None:
        if self._launch.proxy:
            self._launch.proxy.accept(listener)

    def _feed(self, pipe: IO[bytes]) -> None:
        try:
            self._prompt = self._prompt[os.write(pipe.fileno(), self._prompt[:BLOCK]) :]
        except BrokenPipeError:
            self._prompt = self._prompt[:0]
        if not self._prompt:
            self._events.unregister(pipe)
            pipe.close()

    def _store(self, output: Output, pipe: IO[bytes]) -> None:
        data = os.read(pipe.fileno(), BLOCK)
        output.write(data)
        self._watchdog.alive = time.monotonic()
        if not data:
            self._events.unregister(pipe)

    def _end(self) -> None:
        """End the job's processes. A keeper stays only if it has said that none is left."""
        with suppress(OSError):
            self._line.shutdown(socket.SHUT_WR)
            self._line.settimeout(GRACE)
            while not self._over:
                self._hear(self._line)
        if self._over and len(self._report.split()) == 2 and not self._launch.wrapper:
            self._idle.append(self._keeper)
        else:
            self._keeper.close()


def run(job: ProcessSpec, launch: Launch, on_line: OnLine, idle: list[Keeper]) -> Finished:
    if not job.argv or any("\0" in text for text in (*job.argv, *job.env, *job.env.values())):
        raise UsageError("A command is empty, or it or its environment holds a NUL character.")
    with ExitStack() as stack:
        try:
            running = Run(job, launch, on_line, idle, stack)
        except OSError as error:
            raise Outage(f"Otto could not start a job: {error}") from error
        finished = running.finish()
    if finished is None:
        raise failed_to_start(job)
    return finished


def failed_to_start(job: ProcessSpec) -> Outage:
    said = (job.stderr or job.stdout).read_text(errors="replace").strip()[-500:]
    return Outage(f"The sandbox did not start: {said or 'it gave no reason'}")
