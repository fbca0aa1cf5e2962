"""Runs one shell command in the sandbox, and tells what happened with no secret in it."""

import re
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from otto.model.evidence import Check
from otto.model.jobs import Hosts, Job, Place
from otto.ports import Sandbox
from otto.rules.secrets import Secrets
from otto.text.excerpt import read_excerpt

MARKER = "otto_canary_{}_"


@dataclass(frozen=True)
class Result:
    check: Check
    reached: frozenset[str] = frozenset()
    markers: frozenset[int] = frozenset()  # the canaries that its output names


@dataclass(frozen=True)
class Shell:
    sandbox: Sandbox
    secrets: Secrets
    env: Mapping[str, str]
    timeout: float
    scratch: Path

    def run(self, name: str, command: str, commit: str, place: Place, hosts: Hosts) -> Result:
        self.scratch.mkdir(parents=True, exist_ok=True)
        log = self.scratch / f"{uuid.uuid4().hex}.log"
        markers: set[int] = set()
        try:
            job = Job(["sh", "-c", command], place, hosts, self.timeout, log, env=self.env)
            end = self.sandbox.run(job)
            code = end.code or (1 if end.cut else 0)
            lines = [read_excerpt(log)] if code else []
            with log.open("rb") as stream:
                while code and (line := stream.readline(1 << 20)):
                    markers.update(map(int, re.findall(MARKER.format(r"(\d{1,9})").encode(), line)))
        finally:
            log.unlink(missing_ok=True)
        if end.cut:
            lines.append(f"[Otto ended it after {self.timeout:g} s, which is limits.gate_timeout.]")
        if code and end.refused:
            hosts_named = ", ".join(sorted(end.refused)[:10])
            lines.append(f"[The sandbox refused {hosts_named}. A maintainer can add to network.allow.]")
        check = Check(
            name=name,
            command=self.secrets.redact(command),
            commit=commit,
            code=code,
            seconds=round(end.seconds, 2),
            passed=code == 0,
            output=self.secrets.redact("\n".join(lines).strip()),
        )
        return Result(check, end.reached, frozenset(markers))
