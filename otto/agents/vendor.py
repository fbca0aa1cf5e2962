"""What the four vendors' CLIs share: a home that lasts one call, lent credentials, and a stream of events."""

import os
import shlex
import shutil
import tempfile
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import urlsplit

from otto.agents.logins import SavedLogin
from otto.agents.runner import AgentCall
from otto.agents.stream import last_object, parse
from otto.files.removal import remove
from otto.model.jobs import Finished, ProcessSpec
from otto.model.policy import AgentPolicy

RETRIES = 2  # of one request; after that the daemon's back-off is the better wait
CHARS_PER_TOKEN = 4
# A prompt that began with the ticket's words could be taken for a slash command.
PREAMBLE = (
    "You are working unattended. AGENTS.md or CLAUDE.md, if there is one, has the project's conventions.\n\n"
)


@dataclass(frozen=True)
class Invocation:
    argv: Sequence[str]
    urls: Sequence[str]  # of its model, and of its login's refresh
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)  # to write in its home
    login: SavedLogin | None = None
    entry: str | None = None  # the one entry of the login that it needs


class VendorCall(AgentCall):
    name: ClassVar[str]
    package: ClassVar[str]
    keys: ClassVar[tuple[str, ...]]  # the variables that may hold its key, best first
    urls: ClassVar[tuple[str, ...]]  # the variables that may move its endpoint
    remedy: ClassVar[str]  # for having no credential
    repository_settings: ClassVar[tuple[str, ...]] = ()  # files that no flag makes it ignore
    program: str
    home: Path
    prompt_chars = output_chars = 0
    model_answered = False

    @abstractmethod
    def invocation(self) -> Invocation: ...

    @abstractmethod
    def event(self, kind: str, event: dict[str, Any]) -> None: ...

    @classmethod
    def login(cls, environ: Mapping[str, str]) -> SavedLogin | None:
        """Where it keeps a login that can be lent."""
        return None

    @classmethod
    def has_credential(cls, policy: AgentPolicy, environ: Mapping[str, str]) -> bool:
        login = cls.login(environ)
        return bool(given(environ, *cls.keys) or (login and login.read()))

    @classmethod
    def diagnose(cls, policy: AgentPolicy, environ: Mapping[str, str]) -> str | None:
        if not shutil.which(cls.name, path=environ.get("PATH")):
            return f"{cls.name} was not found on PATH. Install it: npm install -g {cls.package}"
        for name, url in given(environ, *cls.urls).items():
            if not _host(url):
                return f"{name} is not a URL. Write it as https://host/path, or unset it."
        if not cls.has_credential(policy, environ):
            return f"{cls.name} has no key or login that Otto can use. {cls.remedy}"
        return None

    @property
    def shell_home(self) -> str:
        """An agent that edits gets the caches that `setup` left. One that only reads gets a new home."""
        return str(self.place.home if self.edits else self.home)

    def quote(self, prompt: str) -> str:
        return prompt

    def model_flag(self) -> list[str]:
        return [f"--model={self.policy.model}"] if self.policy.model else []

    @contextmanager
    def prepare(self, job: ProcessSpec) -> Iterator[ProcessSpec]:
        program = Path(shutil.which(self.name, path=self.environ.get("PATH")) or self.name).resolve()
        with ExitStack() as stack:
            self.program, self.home = str(program), stack.enter_context(_fresh_home(self.place.home))
            invocation = self.invocation()
            for name, text in {**invocation.files, "shell-env": self._shell_env()}.items():
                (self.home / name).parent.mkdir(parents=True, exist_ok=True)
                (self.home / name).write_text(text, "utf-8")
            if invocation.login:
                stack.enter_context(invocation.login.lend(self.home, invocation.entry))
            for name in self.repository_settings:
                stack.enter_context(_set_aside(self.place.path / name, job.stdout.parent))
            # With SHLVL unset, a bash whose stdin is a socket reads ~/.bashrc in place of BASH_ENV.
            shell = [f"BASH_ENV={self.home}/shell-env", f"SHELL={shutil.which('bash')}", "SHLVL=1"]
            stdin = PREAMBLE + self.quote(job.stdin)
            self.prompt_chars = len(stdin)
            yield replace(
                job,
                argv=["env", f"HOME={self.home}", *shell, *invocation.argv],
                place=replace(job.place, reads=(*job.place.reads, program)),
                hosts=None if job.hosts is None else job.hosts | {_host(url) for url in invocation.urls},
                env={**job.env, **invocation.env},
                stdin=stdin,
            )

    def _shell_env(self) -> str:
        """What bash reads before each of the agent's commands."""
        home = shlex.quote(self.shell_home)
        return f"case $- in *c*) unset BASH_ENV {' '.join(self.keys)}; export HOME={home};; esac\n"

    def read_line(self, line: str) -> None:
        self.output_chars += len(line)
        if event := parse(line):
            self.event(str(event.get("type")), event)

    def step(self, text: str, tool: str = "") -> None:
        self.model_answered = True
        super().step(text, tool)

    def answer(self) -> dict[str, Any] | None:
        return last_object(self.text)

    def ended(self, finished: Finished) -> None:
        super().ended(finished)
        if not self.tokens and (self.model_answered or finished.cut):  # cut off before it gave its figures
            self.tokens = (self.prompt_chars + self.output_chars) // CHARS_PER_TOKEN
        self.cost = self.cost or None  # under a subscription, or for a model it does not know, it says 0
        if not self.model_answered and not self.error:  # then the ticket cannot be the cause
            self.outage |= finished.code > 0 or finished.cut == "stall"


def given(environ: Mapping[str, str], *names: str) -> dict[str, str]:
    """Those of the variables that have a value, in the order asked for."""
    return {name: value for name in names if (value := environ.get(name, "").strip())}


def first(environ: Mapping[str, str], *names: str) -> str:
    """The value of the first of the variables that has one."""
    return next(iter(given(environ, *names).values()), "")


def folder(environ: Mapping[str, str], variable: str, usual: str) -> Path:
    """One of the operator's folders: where `variable` says, else at its usual place in their home."""
    if named := first(environ, variable):
        return Path(named)
    return Path(first(environ, "HOME") or os.devnull, usual)


def is_service_fault(error: str) -> bool:
    """An API's error is the ticket's fault only if the API found the work too big, or declined it."""
    signs = ("is too long", "context window", "context length", "token count", "usage policy", "flagged")
    return not any(sign in error.lower() for sign in signs)


def _host(url: str) -> str:
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port
    except ValueError:
        return ""
    if parts.scheme not in ("http", "https") or not host:
        return ""
    if host in ("localhost", "127.0.0.1", "::1"):  # only a named port is forwarded into the sandbox
        port = port or (443 if parts.scheme == "https" else 80)
    host = f"[{host}]" if ":" in host else host
    return f"{host}:{port}" if port else host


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
    if not os.path.lexists(path):
        yield
        return
    kept = shutil.move(path, keep)
    try:
        yield
    finally:
        remove(path)
        if os.path.lexists(path):  # the move would go into it, or through it if it is a link
            raise OSError(f"{path} cannot be removed")
        shutil.move(kept, path)
