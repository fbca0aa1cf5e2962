"""One call of any agent: start it in the sandbox, follow what it prints, and say how it ended."""

import os
import signal
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

from otto.agents.stream import EXCERPT, head, tail
from otto.model.errors import Outage
from otto.model.jobs import Allowance, Finished, Hosts, Place, ProcessSpec, Reply, Role
from otto.model.policy import AgentPolicy
from otto.ports import Clock, Journal, Sandbox

CANNOT_START = (126, 127)


@dataclass(frozen=True)
class Surroundings:
    """What every agent of a run is given."""

    sandbox: Sandbox
    journal: Journal
    clock: Clock
    environ: Mapping[str, str]  # the operator's
    extra_env: Mapping[str, str]  # what the operator passes to the agent
    scratch: Path
    guard: Callable[[str], None]  # is told of each key or token that is used, so that none is published
    rehearsal: str = ""  # the URL of a scripted model, which takes the place of the operator's


@dataclass
class AgentRunner:
    name: str
    kind: type["AgentCall"]
    policy: AgentPolicy
    surroundings: Surroundings

    @property
    def is_counted(self) -> bool:
        return self.kind.is_counted

    def ask(self, role: Role, prompt: str, place: Place, hosts: Hosts, allowance: Allowance) -> Reply:
        around = self.surroundings
        if problem := self.kind.diagnose(self.policy, around.environ):
            return Reply(failure=problem, outage=True)
        call = self.kind(self.policy, around, role, place, allowance)
        try:
            around.scratch.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=around.scratch) as folder:
                stdout, stderr = Path(folder, "stdout"), Path(folder, "stderr")
                unprepared = ProcessSpec(
                    argv=(),
                    place=place,
                    hosts=hosts,
                    timeout=self.policy.timeout,
                    stdout=stdout,
                    stderr=stderr,
                    stdin=prompt,
                    env={**around.extra_env, "OTTO_ROLE": role},
                    stall=self.policy.stall,
                    installs=role == "setup",
                )
                with call.prepare(unprepared) as job:
                    finished = around.sandbox.run(job, call.read_line)
                    return call.reply(finished, _end_of(stdout), _end_of(stderr))
        except OSError as error:
            raise Outage(f"Otto could not prepare or clear up after the agent: {error}") from error


class AgentCall(ABC):
    """What differs between agents: how one is started, and what its output means."""

    is_counted: ClassVar[bool] = False

    def __init__(
        self, policy: AgentPolicy, surroundings: Surroundings, role: Role, place: Place, allowance: Allowance
    ) -> None:
        self.policy, self.surroundings, self.environ = policy, surroundings, surroundings.environ
        self.role, self.place, self.allowance = role, place, allowance
        self.text = ""  # its closing words
        self.recent = ""  # its last steps
        self.error = ""  # the fault that it reported

    @classmethod
    @abstractmethod
    def diagnose(cls, policy: AgentPolicy, environ: Mapping[str, str]) -> str | None:
        """Why it cannot work, with the remedy. Starts nothing."""

    @abstractmethod
    def prepare(self, job: ProcessSpec) -> AbstractContextManager[ProcessSpec]:
        """Complete the job, and afterwards take away whatever was made for it."""

    @abstractmethod
    def read_line(self, line: str) -> None: ...

    @abstractmethod
    def answer(self) -> dict[str, Any] | None: ...

    @abstractmethod
    def judged(self, reply: Reply, finished: Finished) -> Reply:
        """The reply with what the call cost, and with whose fault its failure is."""

    def step(self, text: str, tool: str = "") -> None:
        if text.strip() or tool:
            self.recent = (self.recent + f"{tool} {text}".strip() + "\n")[-2 * EXCERPT :]
            self.surroundings.journal.emit("agent.step", role=self.role, tool=head(tool), text=head(text))

    def reply(self, finished: Finished, stdout: str, stderr: str) -> Reply:
        if not (finished.code or finished.cut or self.error):
            return self.judged(Reply(self.answer(), tail(self.text or self.recent.strip())), finished)
        parts = (self.recent, self.error or stderr)
        output = "\n".join(part.strip() for part in parts if part.strip()) or stdout
        cannot_start = finished.code in CANNOT_START
        failed = Reply(text=tail(output.strip()), failure=self._failure(finished), outage=cannot_start)
        return self.judged(replace(failed, broken_off=finished.cut != "disk space"), finished)

    def _failure(self, finished: Finished) -> str:
        if finished.cut == "timeout":
            return f"The agent timed out: it was still running after {self.policy.timeout:g} s."
        if finished.cut == "stall":
            return f"The agent stalled: it showed no sign of work for {self.policy.stall:g} s."
        if finished.cut:
            return f"Otto ended the agent, because the machine was about to run out of {finished.cut}."
        if finished.code < 0:
            names = {member.value: member.name for member in signal.Signals}
            return f"The agent was killed by {names.get(-finished.code, f'signal {-finished.code}')}."
        if finished.code in CANNOT_START:
            return f"The agent's program is missing or cannot be run (exit status {finished.code})."
        return f"The agent failed with exit status {finished.code}."


def _end_of(path: Path) -> str:
    if not path.exists():
        return ""
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - 8 * EXCERPT))  # more than `tail` keeps, in any script
        return file.read().decode(errors="replace")
