"""What all phases of one run share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from otto.loop.backlog import Backlog
from otto.loop.endings import Stop
from otto.loop.house import House
from otto.loop.meter import Meter
from otto.loop.obstacles import Obstacles
from otto.model.errors import Gone, LeaseLost, OttoError, Outage, Refused, UsageError
from otto.model.events import Phase
from otto.model.jobs import Usage
from otto.model.options import Options
from otto.model.policy import Policy
from otto.model.tickets import Repository
from otto.ports import Agents, Clock, GitHub, Journal, Lease, Workspace
from otto.rules import switches
from otto.rules.repairs import Context
from otto.rules.secrets import Secrets
from otto.rules.trust import People

if TYPE_CHECKING:
    from otto.gates.gates import Gates

# What concerns every ticket alike. Any other error is one ticket's trouble, and the run goes on.
ENDS_THE_RUN = (Stop, Outage, LeaseLost, UsageError, OSError)


class Tools(Protocol):
    """Each is made when it is first used, so that a run with nothing to do needs none of them."""

    @property
    def policy(self) -> Policy:
        """Without [gates] in otto.toml, it has its commands once `gates` was used."""

    @property
    def workspace(self) -> Workspace: ...

    @property
    def lease(self) -> Lease: ...

    @property
    def gates(self) -> "Gates": ...

    @property
    def agents(self) -> Agents: ...

    @property
    def scratch(self) -> Path:
        """A private folder that goes with the run."""

    def free_bytes(self) -> int:
        """Of memory or of disk, whichever is less."""


@dataclass
class Run:
    github: GitHub
    journal: Journal
    clock: Clock
    secrets: Secrets
    options: Options
    repository: Repository
    backlog: Backlog
    meter: Meter
    tools: Tools
    started: float
    holds_lease: bool = False
    triaged: int = 0
    outages: int = 0  # of the model's service, with no finished call between them
    suspected: set[int] = field(default_factory=set)  # tickets whose last call met an outage of its own
    results: list[switches.TicketResult] = field(default_factory=list)
    passed_over: dict[int, str] = field(default_factory=dict)  # not to be taken again in this run, and why
    bug: str = ""  # what to tell the operator of an unexpected error that the run outlived

    @property
    def policy(self) -> Policy:
        return self.tools.policy

    @property
    def base(self) -> str:
        return self.policy.base_of(self.repository)

    @property
    def people(self) -> People:
        return self.backlog.people

    @property
    def context(self) -> Context:
        return Context(
            self.people,
            self.base,
            has_environments=bool(self.policy.environments),
            may_deploy=self.options.deploy,
        )

    @property
    def house(self) -> House:
        return House(self.github, self.tools.workspace, self.repository, self.policy)

    @property
    def obstacles(self) -> Obstacles:
        return Obstacles(self.github, self.tools.workspace, self.repository, self.policy)

    def concerns(self, number: int) -> bool:
        return self.options.ticket in (None, number) and number not in self.passed_over

    def phase(self, name: Phase) -> None:
        self.journal.emit("phase", name=name)

    def take_lease(self) -> None:
        """It comes before the first write, and what was read until now may be out of date."""
        if self.holds_lease:
            return
        lease = self.tools.lease
        try:
            taken = lease.take()
        except Refused as refusal:  # no ticket is to blame, and none could be worked on
            raise Outage(str(refusal)) from refusal
        if not taken:
            raise Stop("busy")
        self.holds_lease = True
        self.github.bound(fence=lease.check)
        self.meter.learn(*lease.spend)
        lease.spend = self.meter.day  # a ledger may know of more

    def tip_of(self, branch: str) -> str:
        """Fetch a branch that work is based on."""
        ref = f"refs/heads/{branch}"
        if tip := self.tools.workspace.fetch(ref).get(ref):
            return tip
        if branch == self.base:
            raise UsageError(f"{self.repository.name} has no branch `{branch}`. Correct `base` in otto.toml.")
        raise Gone(f"The branch `{branch}` was deleted.")

    def charge(self, usage: Usage, *, this_run: bool = True) -> None:
        self.meter.add(usage, this_run=this_run)
        self.tools.lease.spend = self.meter.day

    def usd_left(self) -> float:
        left = self.policy.limits.daily_usd - self.meter.day_usd
        return min(left, self.options.max_cost - self.meter.run_usd) if self.options.max_cost else left

    def seconds_left(self) -> float:
        return self.started + self.policy.limits.hours * 3600 - self.clock.time()

    def check_switches(self) -> None:
        if tripped := switches.tripped(self._tally()):
            raise Stop(tripped[0])

    def check_caps(self) -> None:
        """Only those switches that also hold in the middle of a ticket: hours, money and tokens."""
        for stopped in switches.tripped(self._tally()):
            if switches.STOPS[stopped].before_calls:
                raise Stop(stopped)

    @contextmanager
    def passing_over_trouble(self, number: int) -> Iterator[None]:
        """One issue that is gone, takes no writes or meets a bug must not hold up the others."""
        try:
            yield
        except ENDS_THE_RUN:
            raise
        except Exception as error:
            self.passed_over[number] = self.explain(error)
            self.journal.emit("note", ticket=number, text=self.passed_over[number])

    def explain(self, error: Exception) -> str:
        """For the operator. An unexpected error leaves its traceback in the log, and fails the run."""
        if isinstance(error, OttoError):
            return str(error)
        self.bug = self.journal.unexpected(error)
        return self.bug

    def _tally(self) -> switches.Tally:
        return switches.Tally(
            limits=self.policy.limits,
            max_cost=self.options.max_cost,
            seconds=self.clock.time() - self.started,
            tokens=self.meter.tokens,
            run_usd=self.meter.run_usd,
            day_usd=self.meter.day_usd,
            free_bytes=self.tools.free_bytes(),
            results=tuple(self.results),
        )
