"""Runs one shell command in the sandbox, and tells what happened with no secret in it."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from otto.gates.runners import Recording
from otto.gates.runners.results import shortened
from otto.model.evidence import Check
from otto.model.jobs import Finished, Hosts, Place, ProcessSpec
from otto.model.observations import CommandRun
from otto.model.policy import Policy
from otto.model.results import FAILING, Results, TestResult
from otto.ports import Sandbox
from otto.rules.secrets import Secrets
from otto.syntax.canary import MARKER
from otto.text.excerpt import read_excerpt

_CHUNK = 1 << 20


@dataclass(frozen=True)
class ShellCommand:
    name: str  # as the receipt shows it
    line: str
    runs_tests: bool = False  # then its results are recorded, test by test
    only: Collection[TestResult] | None = None
    altered: bool = False  # the code was altered on purpose, so linters are skipped
    forgiving: bool = False  # failed tests do not stop the rest of the command
    timeout: float | None = None  # where it is less than limits.gate_timeout
    most_output: int = 4000  # characters; of more, an excerpt is kept


@dataclass(frozen=True)
class Shell:
    sandbox: Sandbox
    secrets: Secrets
    env: Mapping[str, str]
    policy: Policy
    scratch: Path

    def run(
        self, command: ShellCommand, commit: str, place: Place, hosts: Hosts
    ) -> tuple[CommandRun, frozenset[str]]:
        """The run, and the hosts that it reached."""
        recording = None
        if command.runs_tests:
            recording = Recording(
                place,
                only=command.only,
                report_glob=self.policy.test_report,
                altered=command.altered,
                forgiving=command.forgiving,
            )
        script = recording.script(command.line) if recording else command.line
        limit = self.policy.limits.gate_timeout
        timeout = min(command.timeout or limit, limit)
        self.scratch.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=self.scratch) as folder:
            log = Path(folder, "log")
            end = self.sandbox.run(
                ProcessSpec(
                    ["sh", "-c", script],
                    place,
                    hosts,
                    timeout,
                    log,
                    env=self.env,
                    installs=command.name == "setup",
                )
            )
            results = self._cleaned(recording.results(log)) if recording else Results()
            has_failures = any(test.status in FAILING for test in results.tests)
            went_on = command.forgiving and end.code == 0 and (has_failures or bool(results.not_loaded))
            code = end.code or (1 if end.cut or went_on else 0)  # as it would have been
            failed = code != 0 or has_failures
            output, shows_canary = self._read(log, place, command.most_output) if failed else ("", False)
        lines = [output, *_remarks(end, timeout, is_the_limit=timeout == limit)] if failed else []
        check = Check(
            name=command.name,
            command=self.secrets.redact(command.line),
            commit=commit,
            code=code,
            seconds=round(end.seconds, 2),
            passed=code == 0,
            output=self.secrets.redact("\n".join(lines).strip()),
        )
        return CommandRun(
            check, results, timed_out=bool(end.cut), went_on=went_on, shows_canary=shows_canary
        ), end.reached

    def _read(self, log: Path, place: Place, limit: int) -> tuple[str, bool]:
        """Secrets are masked before the excerpt is cut, because half of one would not be recognised."""
        masked, shows_canary = log.with_name("masked"), False
        with log.open(encoding="utf-8", errors="replace") as raw, masked.open("w", encoding="utf-8") as out:
            while chunk := raw.read(_CHUNK) + raw.readline(_CHUNK):
                out.write(_portable(self.secrets.redact(chunk), place))
                shows_canary = shows_canary or MARKER in chunk
        return read_excerpt(masked, limit), shows_canary

    def _cleaned(self, results: Results) -> Results:
        cleaned = shortened(results, self.secrets.redact)
        # A row's id is made of its values, and so may hold a secret. One search of them all is quick.
        if not self.secrets.find("\n".join(f"{test.id}\n{test.name}" for test in cleaned.tests)):
            return cleaned
        redact = self.secrets.redact
        tests = (test.but(id=redact(test.id), name=redact(test.name)) for test in cleaned.tests)
        return cleaned.but(tests=tuple(tests))


def _remarks(end: Finished, timeout: float, *, is_the_limit: bool) -> list[str]:
    remarks = []
    if end.cut not in (None, "timeout", "stall"):
        remarks.append(f"[Otto ended it, because the machine was about to run out of {end.cut}.]")
    elif end.cut and is_the_limit:
        remarks.append(f"[Otto ended it after {timeout:g} s, which is limits.gate_timeout.]")
    elif end.cut:
        remarks.append(f"[Otto ended it after {timeout:.0f} s, far longer than these tests took before.]")
    if end.refused:
        hosts = ", ".join(sorted(end.refused)[:10])
        remarks.append(f"[The sandbox refused {hosts}. A maintainer can add to network.allow.]")
    return remarks


def _portable(text: str, place: Place) -> str:
    """Output is published, and where the copy lies is the operator's business."""
    text = re.sub(rf"(?:{_spellings(place.home)})(?![\w-]|\.\w)", "~", text)
    text = re.sub(rf"(?:file://)?(?:{_spellings(place.path)})/(?=[\w.])", "", text)
    return re.sub(rf"(?:{_spellings(place.path)})(?![\w-]|\.\w)", ".", text)


def _spellings(folder: Path) -> str:
    return "|".join(re.escape(str(path)) for path in (folder.resolve(), folder))
