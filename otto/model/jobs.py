"""Programs that Otto does not trust: what they are given, and how they ended."""

from collections.abc import Callable, Mapping, Sequence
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
    installs: bool = False  # it is `setup`
    services: tuple[str, ...] = ()  # host:ports of Otto's own on loopback, reached whatever `hosts` is
    last_traffic: Callable[[], float] | None = None  # of those services, by time.monotonic


@dataclass(frozen=True)
class Finished:
    code: int  # negative for a signal
    seconds: float
    cut: Literal["timeout", "stall"] | Resource | None = None  # why Otto ended it, if it did
    reached: frozenset[str] = frozenset()
    refused: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Usage:
    tokens: int = 0  # input, cache reads and output
    cost_usd: float = 0
    estimated: bool = False

    def __add__(self, other: "Usage") -> "Usage":
        estimated = self.estimated or other.estimated
        return Usage(self.tokens + other.tokens, self.cost_usd + other.cost_usd, estimated)


@dataclass(frozen=True)
class Allowance:
    """What one call of an agent may use: the least that any cap has left."""

    usd: float
    tokens: int
    # Hears the call's total after each reply of the model, from another thread and one at a time.
    counted: Callable[[Usage], None] = lambda _: None

    def is_spent(self, used: Usage) -> bool:
        return used.cost_usd >= self.usd - 1e-9 or used.tokens >= self.tokens


@dataclass(frozen=True)
class Reply:
    """How one call of an agent ended."""

    answer: dict[str, Any] | None = None  # its last JSON object, not yet validated
    text: str = ""  # its closing words or, after a failure, the end of its output
    usage: Usage = Usage()
    failure: str | None = None  # a sentence, such as "The agent was killed by SIGKILL."
    outage: bool = False  # the failure is its service's (down, quota, bad key, missing program)
    over_in: float | None = None  # seconds until an outage that passes by itself is over; 0 if nobody knows
    suspect: bool = False  # the service works for other requests, so that outage may be the ticket's doing
    broken_off: bool = False  # it failed, and its edits can be kept: they did not fill the disk
    capped: bool = False  # its allowance was spent before it had finished
    set_aside: tuple[str, ...] = ()  # settings that it wrote, and that the repository's own then replaced

    @property
    def cut_short(self) -> bool:
        """It was stopped through no fault of the ticket's, so what it had done is worth going on with."""
        return self.outage or self.capped
