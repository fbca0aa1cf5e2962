"""What every kind of sandbox has. By itself it is the kind `none`: a clean environment and a private home."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from otto.model.errors import UsageError
from otto.model.jobs import Finished, ProcessSpec
from otto.sandbox import network, runner
from otto.sandbox.environment import Operator, straight
from otto.sandbox.keepers import Keeper
from otto.sandbox.proxy import Proxy
from otto.sandbox.view import View

WAY_OUT = "OTTO_SANDBOX=none runs without a sandbox, and lets the agent read whatever you can."


class Unconfined:
    name = "none"

    def __init__(self, environ: Mapping[str, str], hidden: Sequence[Path], services: Sequence[str]) -> None:
        for service in services:
            if not (address := network.parse(service)) or not address[1] or "*" in address[0]:
                raise UsageError(f"OTTO_SERVICES has {service!r}. Write host:port, such as localhost:5432.")
        self.operator, self.hidden, self.services = Operator(environ), hidden, network.parse_all(services)
        self.idle: list[Keeper] = []
        self.check()

    @cached_property
    def view(self) -> View:
        return View(self.operator, self.hidden)

    def check(self) -> None:
        """Raise UsageError if this kind cannot work here."""

    def run(self, job: ProcessSpec, on_line: runner.OnLine = None) -> Finished:
        with ExitStack() as stack:
            return self._run(replace(job, argv=[*map(straight, job.argv[:1]), *job.argv[1:]]), on_line, stack)

    def close(self) -> None:
        """End the keepers that wait for a job. Without this, that waits until this object is collected."""
        while self.idle:
            self.idle.pop().close()

    def _run(self, job: ProcessSpec, on_line: runner.OnLine, stack: ExitStack) -> Finished:
        return runner.run(job, self.launch(job, stack), on_line, self.idle)

    def launch(self, job: ProcessSpec, stack: ExitStack) -> runner.Launch:
        """Prepare for a job. The stack is closed when its last process has ended."""
        return runner.Launch(job.argv, self.operator.prepare(job), job.place.path)

    def proxy(self, job: ProcessSpec, stack: ExitStack) -> Proxy:
        rules = network.Rules.of(job.hosts, self.services, self.operator.mirrors)
        return stack.enter_context(closing(Proxy(rules, self.operator.environ)))
