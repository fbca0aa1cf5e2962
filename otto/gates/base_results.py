"""What is remembered between runs: how a command did on a tree, and the hosts that its setup used."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from otto.model.evidence import Check
from otto.model.policy import Policy
from otto.model.record import Record
from otto.model.results import Results
from otto.rules import markers

KEPT = 60  # entries, of about 200 bytes for each test


class BaseResult(Record):
    version: Literal[3] = 3  # it rises whenever a runner's results are read or named differently
    check: Check
    results: Results
    hosts: frozenset[str]


class BaseResults:
    """The folder may vanish or be damaged at any time. That costs a run of the commands and no more."""

    def __init__(self, folder: Path, policy: Policy) -> None:
        self._folder, self._policy = folder / "green", policy

    def recall(self, tree: str, gate: str) -> BaseResult | None:
        try:
            return BaseResult.model_validate_json(self._file(tree, gate).read_bytes())
        except (OSError, ValueError):
            return None

    def keep(self, tree: str, gate: str, result: BaseResult) -> None:
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            self._file(tree, gate).write_text(result.model_dump_json(), encoding="utf-8")
            for file in sorted(self._folder.iterdir(), key=lambda file: file.stat().st_mtime)[:-KEPT]:
                file.unlink()

    def forget(self, tree: str, gate: str) -> None:
        with suppress(OSError):
            self._file(tree, gate).unlink()

    def _file(self, tree: str, gate: str) -> Path:
        policy = self._policy
        return self._folder / markers.digest(tree, policy.setup, policy.gates[gate], policy.test_report)
