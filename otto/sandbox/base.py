"""What every kind of sandbox has. By itself it is the kind `none`: a clean environment and a private home."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from otto.model.errors import UsageError
from otto.model.jobs import Finished, ProcessSpec
from otto.sandbox.environment import Operator, without_dot_dot
from otto.sandbox.network import NetworkRules, parse, parse_all
from otto.sandbox.proxy import Proxy
from otto.sandbox.proxy_settings import DIRECT
from otto.sandbox.runner import Launch, OnLine, run_job
from otto.sandbox.view import FileView

WITHOUT_SANDBOX = "OTTO_SANDBOX=none runs without a sandbox, and lets the agent read whatever you can."


class Unconfined:
    name = "none"
    owner: tuple[int, int] | None = None  # the user and group that jobs run as, if not Otto's

    def __init__(
        self,
        environ: Mapping[str, str],
        hidden: Sequence[Path],
        services: Sequence[str],
        repository: Path | None,
    ) -> None:
        for service in services:
            host, port = parse(service) or ("", 0)
            if not port or "*" in host:
                raise UsageError(f"OTTO_SERVICES has {service!r}. Write host:port, such as localhost:5432.")
        self.operator, self.hidden, self.services = Operator(environ), hidden, parse_all(services)
        self.repository = repository
        self.check()

    @cached_property
    def view(self) -> FileView:
        return FileView(self.operator, self.hidden)

    def check(self) -> None:
        """Raise UsageError if this kind cannot work here."""

    def check_network(self) -> None:
        """Raise UsageError if this kind is meant to keep a job to the proxy, and here it cannot."""

    def run(self, job: ProcessSpec, on_line: OnLine = None) -> Finished:
        if job.argv:
            job = replace(job, argv=[without_dot_dot(job.argv[0]), *job.argv[1:]])
        with ExitStack() as stack:
            return self._run(job, on_line, stack)

    def _run(self, job: ProcessSpec, on_line: OnLine, stack: ExitStack) -> Finished:
        return run_job(job, self.launch(job, stack), on_line)

    def launch(self, job: ProcessSpec, stack: ExitStack) -> Launch:
        """Prepare for a job. The stack is closed when its last process has ended."""
        env = self.operator.prepare(job)
        if job.services:  # the operator's proxy has no way to this machine's loopback
            direct = ",".join(filter(None, [env.get("no_proxy") or env.get("NO_PROXY"), DIRECT]))
            env |= {"no_proxy": direct, "NO_PROXY": direct}
        return Launch(job.argv, env, job.place.path)

    def open_proxy(self, job: ProcessSpec, stack: ExitStack) -> Proxy:
        rules = NetworkRules.of(job.hosts, self.services | parse_all(job.services), self.operator.mirrors)
        return stack.enter_context(closing(Proxy(rules, self.operator.environ)))
