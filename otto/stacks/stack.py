"""One way to install and test a project."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Stack:
    name: str = "unknown"
    setup: str | None = None
    gates: dict[str, str] = field(default_factory=dict)
