"""Any program as the agent: the prompt on stdin, the answer on the last line that is a JSON object."""

import shutil
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from os.path import isfile
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from otto.agents.runner import AgentCall
from otto.agents.stream import amount, count, parse
from otto.model.jobs import Finished, ProcessSpec, Reply, Usage
from otto.model.policy import AgentPolicy

UNAVAILABLE = 75  # EX_TEMPFAIL
SCRIPTS = (".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl")
MOST_MODULES = 300


def script_of(policy: AgentPolicy) -> str | None:
    """The script that an interpreter is given, if the command has that shape."""
    first = next((word for word in policy.command[1:] if not word.startswith("-")), "")
    if "-c" in policy.command or "-e" in policy.command:  # the code itself is on the command line
        return None
    return first if first.endswith(SCRIPTS) else None


def _modules_beside(script: Path) -> list[Path]:
    """What a script may import: files of its own kind next to it, and in Python packages there."""
    packages = (marker.parent for marker in script.parent.glob("*/__init__.py"))
    files = chain(script.parent.glob(f"*{script.suffix}"), *(package.rglob("*.py") for package in packages))
    return [file for file in islice(files, MOST_MODULES) if file.is_file() and not file.is_symlink()]


class CommandCall(AgentCall):
    last: dict[str, Any] | None = None
    usage = Usage()  # as it reports it: no gateway stands between this program and its model

    @classmethod
    def diagnose(cls, policy: AgentPolicy, environ: Mapping[str, str]) -> str | None:
        if not policy.command:
            return (
                'The agent "command" needs a program in otto.toml, such as command = ["python3", "agent.py"].'
            )
        program = policy.command[0]
        in_repository = "/" in program and not program.startswith("/")
        if not in_repository and not shutil.which(program, path=environ.get("PATH")):
            return (
                f"The agent's program {program} was not found. Install it, or correct `command` in otto.toml."
            )
        return None

    @contextmanager
    def prepare(self, job: ProcessSpec) -> Iterator[ProcessSpec]:
        files = [Path(word) for word in self.policy.command if word.startswith("/") and self._may_see(word)]
        # In these folders, the files beside a script are not its modules.
        shared = (Path(self.environ.get("HOME") or "/"), Path(gettempdir()))
        scripts = [file for file in files if file.suffix in SCRIPTS and file.parent not in shared]
        files += [module for script in scripts for module in _modules_beside(script)]
        place = replace(job.place, reads=(*job.place.reads, *files))
        env = {
            "NODE_USE_ENV_PROXY": "1",  # or Node's own fetch would not find the way to its model
            "OTTO_MAX_USD": f"{self.allowance.usd:.6f}",
            "OTTO_MAX_TOKENS": str(self.allowance.tokens),
        }
        yield replace(job, argv=self.policy.command, place=place, env={**env, **job.env})

    def _may_see(self, word: str) -> bool:
        """The repository writes the command, so naming an operator's private file must not reveal it."""
        if not isfile(word):  # noqa: PTH113 - Path raises on a word that is too long for a name
            return False
        file, home = Path(word).resolve(), Path(self.environ.get("HOME") or "/").resolve()
        mode = file.stat().st_mode
        public = mode & stat.S_IROTH and not file.is_relative_to(home)
        return bool(public or mode & stat.S_IXUSR or word.endswith(SCRIPTS))

    def read_line(self, line: str) -> None:
        self.step(line.rstrip())
        if (answer := parse(line)) is not None:
            self.last = answer
            if isinstance(usage := answer.get("usage"), dict):
                self.usage = self._priced(
                    count(usage, "input_tokens", "output_tokens"), amount(usage, "cost_usd")
                )

    def _priced(self, tokens: int, cost: float | None) -> Usage:
        if cost is None and tokens:
            return Usage(tokens, tokens * self.policy.usd_per_million / 1e6, estimated=True)
        return Usage(tokens, cost or 0)

    def answer(self) -> dict[str, Any] | None:
        return self.last

    def judged(self, reply: Reply, finished: Finished) -> Reply:
        reply = replace(reply, usage=self.usage)
        # An interpreter reports a missing script with an ordinary exit status.
        script = script_of(self.policy)
        script_is_missing = script is not None and not (self.place.path / script).exists()
        if not reply.failure or not (finished.code == UNAVAILABLE or script_is_missing):
            return reply
        failure = f"The agent or its service is unavailable (exit status {finished.code})."
        if finished.refused:
            failure += f" The sandbox refused {', '.join(sorted(finished.refused))}: see network.allow."
        return replace(reply, failure=failure, outage=True)
