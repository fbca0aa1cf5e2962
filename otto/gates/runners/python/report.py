"""What every hook shares: the plan of the run, and the file of events."""

from __future__ import annotations

import os
import re
from itertools import count
from json import dumps, loads  # bound now, since tests replace what modules hold
from os import getpid, write
from typing import Any, Iterable, NamedTuple, Sequence

from .environment import FOLDER, add_hooks, remove_hooks

MAX_MESSAGE = 4000
UNFINISHED = "It began and never ended."

with open(f"{FOLDER}/plan.json", encoding="utf-8") as _file:
    _PLAN = loads(_file.read())
ROOT: str = _PLAN["root"]
NARROWED: bool = _PLAN["only"] is not None
FORGIVING: bool = _PLAN["forgiving"]
ALTERED: bool = _PLAN["altered"]

_EVENTS = os.open(f"{FOLDER}/events", os.O_WRONLY | os.O_APPEND)
_PROCESS = os.urandom(4).hex()
_numbers = count()
_failures: set[str] = set()  # the keys under which this process last recorded one


class Family(NamedTuple):
    path: str
    groups: tuple[str, ...]
    name: str


def wanted(runner: str) -> set[Family]:
    """In a narrowed run, the tests that this runner is to run."""
    tests = [test for test in _PLAN["only"] or () if test["runner"] == runner]
    return {Family(test["path"], tuple(test["groups"]), test["name"]) for test in tests}


def with_folders(families: Iterable[Family]) -> set[str]:
    """Their files, and each folder on the way to one."""
    paths = {"."}
    for family in families:
        parts = family.path.split("/")
        paths.update("/".join(parts[: end + 1]) for end in range(len(parts)))
    return paths


def from_root(path: str | os.PathLike[str]) -> str:
    folder, name = os.path.split(os.path.abspath(path))
    real = os.path.join(os.path.realpath(folder), name)
    return os.path.relpath(real, ROOT) if f"{real}/".startswith(f"{ROOT}/") else real


class Turn:
    """While a runner holds it, any other runner in this process or below it is some test's own business."""

    holder: str | None = None

    @classmethod
    def take(cls, runner: str) -> bool:
        if cls.holder:
            return False
        cls.holder = runner
        remove_hooks(os.environ)
        return True

    @classmethod
    def release(cls) -> None:
        cls.holder = None
        add_hooks(os.environ)


class Entry:
    """One test in the file of events."""

    def __init__(self, runner: str, id: str, family: Family, order: int = 0, *, key: str = "") -> None:
        """Processes that give the same `key` speak of one test."""
        self.runner, self.id, self.family = runner, id, family
        self.status = ""
        key = key or _new_key()
        self._fields = {"key": key, "runner": runner, "id": id, "order": order, **family._asdict()}

    def begin(self) -> Entry:
        self.end("errored", UNFINISHED)
        return self

    def end(self, status: str, message: str = "", seconds: float = 0) -> None:
        self.status = status
        _append(
            {**self._fields, "status": status, "message": message[:MAX_MESSAGE], "seconds": max(seconds, 0)}
        )

    def withdraw(self) -> None:
        self.end("withdrawn")

    def row(self, label: str) -> Entry:
        return Entry(self.runner, f"{self.id} {label}", self.family)


def not_loaded(path: str, message: str) -> None:
    _append({"key": _new_key(), "status": "not-loaded", "path": path, "message": message[:MAX_MESSAGE]})


def not_imported(runner: str, path: str, message: str) -> None:
    """A folder or a package that cannot be imported takes the wanted files in it along."""
    not_loaded(path, message)
    folder = re.sub(r"(^|/)__init__\.py$", "", path)
    for inside in {test.path for test in wanted(runner) if test.path.startswith(f"{folder}/")}:
        not_loaded(inside, message)


def worst(outcomes: Sequence[tuple[str, str]]) -> tuple[str, str]:
    """Of the statuses and messages of a test's phases, the one that stands for it."""
    return min(outcomes, key=lambda outcome: ("failed", "errored", "skipped", "passed").index(outcome[0]))


def describe(error: BaseException) -> str:
    try:
        text = str(error)
    except Exception:
        text = ""
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def skips_linter(name: str, arguments: Sequence[str]) -> bool:
    """Whether this program is left out of the run. If so, the output says it."""
    pattern = _PLAN["linters"].get(name)
    if pattern is None or not re.search(pattern, " ".join(arguments)):
        return False
    write(2, f"[Otto skipped {name} because it altered the code.]\n".encode())
    return True


def forgive(code: int) -> int:
    """The exit code for a runner that has come to its normal end, and was recorded by this process."""
    return 0 if FORGIVING and _failures else code


def _new_key() -> str:
    return f"{_PROCESS}.{getpid()}.{next(_numbers)}"


def _append(event: dict[str, Any]) -> None:
    if event["status"] in ("failed", "errored", "not-loaded"):
        _failures.add(event["key"])
    else:
        _failures.discard(event["key"])
    # The first line break ends whatever half line a killed process left.
    write(_EVENTS, f"\n{dumps(event)}\n".encode())
