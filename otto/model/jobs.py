"""Programs that Otto does not trust: what they are given, and how they ended."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

Role = Literal["triage", "implement", "review", "goal", "setup"]
Resource = Literal["memory", "disk space", "processes"]
Hosts = frozenset[str] | None  # the names, or host:ports, that may be reached; None is the whole network


@dataclass(frozen=True)
class Place:
    """A working copy, as a sandbox needs to know it. Paths are the same inside and outside."""

    path: Path
    home: Path  # a private home, kept as long as the copy
    reads: tuple[Path, ...] = ()  # read-only extras, such as the git objects that the copy borrows


@dataclass(frozen=True)
class ProcessSpec:
    argv: Sequence[str]
    place: Place
    hosts: Hosts
    timeout: float
    stdout: Path  # out of the job's sight; output of any size streams here
    stderr: Path | None = None  # None: into stdout
    stdin: str = ""  # then end of input
    env: Mapping[str, str] = field(default_factory=dict)  # on top of the sandbox's allow-list
    stall: float | None = None  # end it after this long with no sign of work
    read_only: bool = False  # the working copy cannot be written
    installs: bool = False  # it is `setup`
    services: tuple[str, ...] = ()  # host:ports of Otto's own on loopback, reached whatever `hosts` is


@dataclass(frozen=True)
class Finished:
    code: int  # negative for a signal
    seconds: float
    cut: Literal["timeout", "stall"] | Resource | None = None  # why Otto ended it, if it did
    reached: frozenset[str] = frozenset()
    refused: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Usage:
    tokens: int = 0  # input and output, cache reads aside
    cost_usd: float = 0
    estimated: bool = False


@dataclass(frozen=True)
class Reply:
    """How one call of an agent ended."""

    answer: dict[str, Any] | None = None  # its last JSON object, not yet validated
    text: str = ""  # its closing words or, after a failure, the end of its output
    usage: Usage = Usage()
    failure: str | None = None  # a sentence, such as "The agent was killed by SIGKILL."
    outage: bool = False  # the failure is its service's (down, quota, bad key, missing program)
