"""One call of any agent: start it in the sandbox, follow what it prints, and say how it ended."""

import os
import signal
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from otto.agents.stream import EXCERPT, head, tail
from otto.model.errors import Outage
from otto.model.jobs import Finished, Hosts, Place, ProcessSpec, Reply, Role, Usage
from otto.model.policy import AgentPolicy
from otto.ports import Journal, Sandbox

CANNOT_START = (126, 127)


@dataclass
class AgentRunner:
    name: str
    kind: type["AgentCall"]
    policy: AgentPolicy
    sandbox: Sandbox
    journal: Journal
    environ: Mapping[str, str]
    extra_env: Mapping[str, str]
    scratch: Path

    def ask(self, role: Role, prompt: str, place: Place, hosts: Hosts) -> Reply:
        if problem := self.kind.diagnose(self.policy, self.environ):
            return Reply(failure=problem, text=problem, outage=True)
        call = self.kind(self, role, place)
        try:
            self.scratch.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
                stdout, stderr = Path(folder, "stdout"), Path(folder, "stderr")
                unprepared = ProcessSpec(
                    argv=(),
                    place=place,
                    hosts=hosts,
                    timeout=self.policy.timeout,
                    stdout=stdout,
                    stderr=stderr,
                    stdin=prompt,
                    env={**self.extra_env, "OTTO_ROLE": role},
                    stall=self.policy.stall,
                    read_only=not call.edits,
                )
                with call.prepare(unprepared) as job:
                    finished = self.sandbox.run(job, call.read_line)
                return call.reply(finished, _end_of(stdout), _end_of(stderr))
        except OSError as error:
            raise Outage(f"Otto could not prepare or clear up after the agent: {error}") from error


class AgentCall(ABC):
    """What differs between agents: how one is started, and what its output means."""

    def __init__(self, runner: AgentRunner, role: Role, place: Place) -> None:
        self.runner, self.role, self.place = runner, role, place
        self.policy, self.environ = runner.policy, runner.environ
        self.edits = role == "implement"
        self.text = ""  # its closing words
        self.recent = ""  # its last steps
        self.error = ""  # the fault that it reported
        self.outage = False  # the fault is its service's
        self.tokens = 0
        self.cost: float | None = None

    @classmethod
    @abstractmethod
    def diagnose(cls, policy: AgentPolicy, environ: Mapping[str, str]) -> str | None:
        """Why it cannot work, with the remedy. Starts nothing."""

    @abstractmethod
    def prepare(self, job: ProcessSpec) -> AbstractContextManager[ProcessSpec]:
        """Complete the job, and afterwards take away whatever it was lent."""

    @abstractmethod
    def read_line(self, line: str) -> None: ...

    @abstractmethod
    def answer(self) -> dict[str, Any] | None: ...

    def ended(self, finished: Finished) -> None:
        self.outage |= finished.code in CANNOT_START

    def step(self, text: str, tool: str = "") -> None:
        if text.strip() or tool:
            self.recent = (self.recent + f"{tool} {text}".strip() + "\n")[-2 * EXCERPT :]
            self.runner.journal.emit("agent.step", role=self.role, tool=head(tool), text=head(text))

    def reply(self, finished: Finished, stdout: str, stderr: str) -> Reply:
        self.ended(finished)
        usage = Usage(self.tokens, self.cost or 0)
        if self.cost is None and self.tokens:
            usage = Usage(self.tokens, self.tokens * self.policy.usd_per_million / 1e6, estimated=True)
        if not (finished.code or finished.cut or self.error):
            return Reply(self.answer(), tail(self.text or self.recent.strip()), usage)
        failure = self._failure(finished)
        parts = (self.recent, self.error or stderr)
        output = "\n".join(part.strip() for part in parts if part.strip()) or stdout
        if self.outage and finished.refused:
            output += f"\nThe sandbox refused {', '.join(sorted(finished.refused))}: see network.allow."
        return Reply(None, tail(output.strip()), usage, failure, self.outage)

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
        if self.outage:
            return f"The agent or its service is unavailable (exit status {finished.code})."
        return f"The agent failed with exit status {finished.code}."


def _end_of(path: Path) -> str:
    if not path.exists():
        return ""
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - 8 * EXCERPT))  # more than `tail` keeps, in any script
        return file.read().decode(errors="replace")
