"""What the four vendors' CLIs share: a home and a gateway that last one call, and a stream of events."""

import os
import shlex
import shutil
import tempfile
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from otto.agents.gateway.service import Key, Service
from otto.agents.runner import AgentCall
from otto.agents.stream import last_object, parse, read_object
from otto.files.removal import remove
from otto.model.errors import UsageError
from otto.model.jobs import Finished, ProcessSpec, Reply
from otto.model.policy import AgentPolicy

if TYPE_CHECKING:
    from otto.agents.gateway.gateway import Gateway

RETRIES = 2  # of a reply that broke off; the gateway itself waits out what fails before it begins
# A prompt that began with the ticket's words could be taken for a slash command.
PREAMBLE = (
    "You are working unattended. AGENTS.md or CLAUDE.md, if there is one, has the project's conventions.\n\n"
)
CAPPED = "The agent was stopped at a cap of money or tokens."
Guard = Callable[[str], None]


@dataclass(frozen=True)
class Invocation:
    argv: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)  # to write in its home


class VendorCall(AgentCall):
    name: ClassVar[str]
    package: ClassVar[str]
    keys: ClassVar[tuple[str, ...]]  # the variables that may hold its key, best first
    repository_settings: ClassVar[tuple[str, ...]] = ()  # files that no flag makes it ignore
    is_counted = True
    program: str
    home: Path
    gateway: "Gateway"
    aside: list[str]  # those of `repository_settings` that are out of the copy during the call

    @classmethod
    @abstractmethod
    def service(cls, policy: AgentPolicy, environ: Mapping[str, str], guard: Guard) -> Service:
        """Its model, with the operator's key or login. Raises UsageError, with the remedy, if it has none."""

    @abstractmethod
    def invocation(self, url: str, placeholder: str, *, web: bool) -> Invocation:
        """How it is started against the gateway. Without `web`, its tools for the web are off."""

    @abstractmethod
    def event(self, kind: str, event: dict[str, Any]) -> None: ...

    @classmethod
    def login_file(cls, environ: Mapping[str, str]) -> Path | None:
        """Where it saves the operator's logins."""
        return None

    @classmethod
    def login(cls, environ: Mapping[str, str]) -> dict[str, Any]:
        file = cls.login_file(environ)
        return read_object(file) if file else {}

    @classmethod
    def no_credential(cls, remedy: str) -> UsageError:
        return UsageError(f"{cls.name} has no key or login that Otto can use. {remedy}")

    @classmethod
    def diagnose(cls, policy: AgentPolicy, environ: Mapping[str, str]) -> str | None:
        if not shutil.which(cls.name, path=environ.get("PATH")):
            return f"{cls.name} was not found on PATH. Install it: npm install -g {cls.package}"
        try:
            cls.service(policy, environ, lambda _: None)
        except UsageError as error:
            return str(error)
        return None

    def quote(self, prompt: str) -> str:
        return prompt

    def model_flag(self) -> list[str]:
        return [f"--model={self.policy.model}"] if self.policy.model else []

    @contextmanager
    def prepare(self, job: ProcessSpec) -> Iterator[ProcessSpec]:
        from otto.agents.gateway.gateway import Gateway  # its HTTP client is slow to import

        program = Path(shutil.which(self.name, path=self.environ.get("PATH")) or self.name).resolve()
        service, clock, web = self._service(), self.surroundings.clock, job.hosts is None
        with ExitStack() as stack:
            self.program, self.home = str(program), stack.enter_context(_fresh_home(self.place.home))
            self.gateway = gateway = stack.enter_context(
                Gateway(service, self.policy, self.allowance, web=web, clock=clock, note=self._note)
            )
            invocation = self.invocation(gateway.url, gateway.placeholder, web=web)
            for name, text in {**invocation.files, "shell-env": self._shell_env()}.items():
                (self.home / name).parent.mkdir(parents=True, exist_ok=True)
                (self.home / name).write_text(text, "utf-8")
            self.aside = self._settings_in_the_copy()
            for name in self.aside:
                stack.enter_context(_set_aside(self.place.path / name, job.stdout.parent))
            # With SHLVL unset, a bash whose stdin is a socket reads ~/.bashrc in place of BASH_ENV.
            shell = [f"BASH_ENV={self.home}/shell-env", f"SHELL={shutil.which('bash')}", "SHLVL=1"]
            passed = {name: value for name, value in job.env.items() if not service.credential.is_in(value)}
            yield replace(
                job,
                argv=["env", f"HOME={self.home}", *shell, *invocation.argv],
                place=replace(job.place, reads=(*job.place.reads, program)),
                services=(gateway.address,),
                last_traffic=lambda: gateway.relay.last_traffic,
                env={**passed, **invocation.env},
                stdin=PREAMBLE + self.quote(job.stdin),
            )

    def read_line(self, line: str) -> None:
        if event := parse(line):
            self.event(str(event.get("type")), event)

    def answer(self) -> dict[str, Any] | None:
        return last_object(self.text)

    def judged(self, reply: Reply, finished: Finished) -> Reply:
        """By what the gateway saw, whatever the CLI made of it."""
        gateway = self.gateway
        # Gemini CLI takes a stream that broke off for the model's last word, and exits 0.
        fault = gateway.fault(cli_failed=bool(reply.failure) or reply.answer is None)
        gateway.close()
        written = tuple(name for name in self._settings_in_the_copy() if name in self.aside)
        reply = replace(reply, usage=gateway.account.used, set_aside=written)
        if gateway.relay.capped:
            return replace(reply, answer=None, failure=CAPPED, capped=True)
        if fault:
            reply = replace(reply, answer=None, text="", failure=fault.text, broken_off=True)
            return replace(reply, outage=fault.kind != "ticket", over_in=fault.over_in, suspect=fault.suspect)
        if finished.cut == "timeout" and gateway.relay.waited > self.policy.timeout / 10:
            failure = f"{reply.failure} Of that, {gateway.relay.waited:.0f} s went on waiting for the model."
            return replace(reply, failure=failure, outage=True, over_in=0)
        if not gateway.relay.answered and (finished.code > 0 or finished.cut == "stall"):
            failure = f"{self.name} ended before it had any answer from its model. {reply.failure}"
            return replace(reply, failure=failure, outage=True)
        return reply

    def _settings_in_the_copy(self) -> list[str]:
        return [name for name in self.repository_settings if os.path.lexists(self.place.path / name)]

    def _service(self) -> Service:
        service = self.service(self.policy, self.environ, self.surroundings.guard)
        if url := self.surroundings.rehearsal:
            return Service(service.provider, url, Key("none"))
        return service

    def _note(self, text: str) -> None:
        self.surroundings.journal.emit("note", text=text)

    def _shell_env(self) -> str:
        """What bash reads before each of the agent's commands. They get the home that `setup` filled."""
        home = shlex.quote(str(self.place.home))
        own = " ".join(("BASH_ENV", *self.keys, "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"))
        return f"case $- in *c*) unset {own}; export HOME={home};; esac\n"


@contextmanager
def _fresh_home(inside: Path) -> Iterator[Path]:
    home = Path(tempfile.mkdtemp(prefix=".agent-", dir=inside))
    try:
        yield home
    finally:
        remove(home)


@contextmanager
def _set_aside(path: Path, keep: Path) -> Iterator[None]:
    """Take `path` out of the working copy for the call, and put it back exactly as it was."""
    kept = shutil.move(path, keep)
    try:
        yield
    finally:
        remove(path)
        if os.path.lexists(path):  # the move would go into it, or through it if it is a link
            raise OSError(f"{path} cannot be removed")
        shutil.move(kept, path)
