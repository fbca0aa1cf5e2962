"""Runs one shell command in the sandbox, and tells what happened with no secret in it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from otto.model.evidence import Check
from otto.model.jobs import Hosts, Place, ProcessSpec
from otto.ports import Sandbox
from otto.rules.secrets import Secrets
from otto.text.excerpt import read_excerpt

MARKER = "otto_canary_{}_"
_CHUNK = 1 << 20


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
        with TemporaryDirectory(dir=self.scratch) as folder:
            log = Path(folder, "log")
            end = self.sandbox.run(
                ProcessSpec(["sh", "-c", command], place, hosts, self.timeout, log, env=self.env)
            )
            code = end.code or (1 if end.cut else 0)
            output, markers = self._read(log, place) if code else ("", frozenset())
        lines = [output]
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
        return Result(check, end.reached, markers)

    def _read(self, log: Path, place: Place) -> tuple[str, frozenset[int]]:
        """Secrets are masked before the excerpt is cut, because half of one would not be recognised."""
        masked, markers = log.with_name("masked"), set[int]()
        with log.open(encoding="utf-8", errors="replace") as raw, masked.open("w", encoding="utf-8") as out:
            while chunk := raw.read(_CHUNK) + raw.readline(_CHUNK):
                out.write(_portable(self.secrets.redact(chunk), place))
                markers.update(map(int, re.findall(MARKER.format(r"(\d{1,9})"), chunk)))
        return read_excerpt(masked), frozenset(markers)


def _portable(text: str, place: Place) -> str:
    """Output is published, and where the copy lies is the operator's business."""
    for folder, short in ((place.home, "~"), (place.path, ".")):
        either = "|".join(re.escape(str(path)) for path in (folder.resolve(), folder))
        if short == ".":
            text = re.sub(rf"(?:file://)?(?:{either})/(?=[\w.])", "", text)
        text = re.sub(rf"(?:{either})(?![\w-]|\.\w)", short, text)
    return text
