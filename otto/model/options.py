"""What the operator asks of one run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Options:
    ticket: int | None = None
    dry_run: bool = False
    onlooker: bool = False  # a person looks at the work of an Otto that may have another login
    mode: Literal["full", "semi"] = "full"
    max_cost: float | None = None  # for this run, on top of the policy's daily cap
    confidence: float = 0.7
    deploy: bool = False
    deploy_env: Mapping[str, str] = field(default_factory=dict, repr=False)
    limits: Mapping[str, float] = field(default_factory=dict)  # overrides of the policy's [limits]
