"""The repository's policy, as `otto.toml` states it. Every bound is finite (promise 5)."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from otto.model.tickets import Repository

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def seconds(value: Any) -> Any:
    """Read a duration such as "90s", "30m" or "1h30m". A bare number is seconds."""
    if not isinstance(value, str):
        return value
    text, part = value.lower().replace(" ", ""), r"(\d+(?:\.\d+)?)([smhd]|$)"
    if not re.fullmatch(f"(?:{part})+", text):
        raise ValueError('write a duration such as "90s", "30m" or "2h"')
    return sum(float(amount) * _UNITS.get(unit, 1) for amount, unit in re.findall(part, text))


def _title_format(text: str) -> str:
    rest = text.replace("{title}", "", 1).replace("{number}", "")
    if "{title}" not in text or "{" in rest or not rest.isprintable() or len(rest) > 40:
        raise ValueError("write one line with {title}, perhaps {number}, and at most 40 other characters")
    return text.strip()


any_case = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Amount = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Duration = Annotated[Amount, BeforeValidator(seconds)]
Count = Annotated[int, Field(ge=1)]
Command = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
AgentName = Literal["claude", "codex", "gemini", "opencode", "command"]
AgentTable = Annotated[str, any_case, StringConstraints(min_length=1, max_length=45)]  # a label has 50
Conflict = Literal["ask", "reviewer", "author", "strict-first"]


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class AgentPolicy(Table):
    name: Annotated[AgentName, any_case] | None = None  # None: the first agent on PATH
    command: tuple[str, ...] = ()
    model: str | None = None
    timeout: Duration = 1800
    stall: Duration = 600
    usd_per_million: Amount = 5


class ReviewPolicy(AgentPolicy):
    conflict: Annotated[Conflict, any_case] = "ask"


class Limits(Table):
    tickets: Count = 5
    retries: Annotated[int, Field(ge=0)] = 2
    open_prs: Count = 1
    hours: Amount = 4
    ticket_usd: Amount = 10
    daily_usd: Amount = 50
    tokens: Count = 50_000_000
    follow_ups: Annotated[int, Field(ge=0)] = 3
    files: Count = 100
    gate_timeout: Duration = 1800


class Paths(Table):
    tests: tuple[str, ...] = ()
    protected: tuple[str, ...] = ()
    allowed: tuple[str, ...] = ()


class Network(Table):
    allow: tuple[str, ...] = ()
    open: bool = False


class Environment(Table):
    deploy: Command
    smoke: Command | None = None
    require_approval: bool = False
    promote_from: str | None = None


class Policy(Table):
    base: str | None = None
    setup: str | None = None
    docs: Annotated[Literal["auto", "faru", "none"], any_case] = "auto"
    title: Annotated[str, AfterValidator(_title_format)] | None = None  # None: as the repository does it
    copy_labels: tuple[str, ...] = ()
    proof: Annotated[Literal["prefer", "require", "off"], any_case] = "prefer"
    test_files: str | None = None
    test_report: str | None = None
    signoff: bool = False
    bots: tuple[str, ...] = ()
    review_bots: tuple[str, ...] = ()
    ci_secrets: tuple[str, ...] = ()
    agent: AgentPolicy = Field(default_factory=AgentPolicy)
    agents: dict[AgentTable, AgentPolicy] = {}  # each is picked by the label otto:NAME
    review: ReviewPolicy = Field(default_factory=ReviewPolicy)
    gates: dict[str, Command] = {}
    limits: Limits = Field(default_factory=Limits)
    paths: Paths = Field(default_factory=Paths)
    network: Network = Field(default_factory=Network)
    environments: dict[str, Environment] = {}

    def base_of(self, repository: Repository) -> str:
        return self.base or repository.default_branch
