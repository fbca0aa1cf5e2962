"""What all phases of one run share."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from otto.loop.board import Board
from otto.loop.endings import Stop
from otto.loop.meter import Meter
from otto.model.events import Phase
from otto.model.jobs import Usage
from otto.model.options import Options
from otto.model.policy import Policy
from otto.model.tickets import Repository
from otto.ports import Agent, Clock, GitHub, Journal, Lease, Workspace
from otto.rules import switches
from otto.rules.repairs import Context
from otto.rules.secrets import Secrets
from otto.rules.trust import People

if TYPE_CHECKING:
    from otto.gates.gates import Gates


class Tools(Protocol):
    """Each is made when it is first used, so that a run with nothing to do needs none of them."""

    @property
    def workspace(self) -> Workspace: ...

    @property
    def lease(self) -> Lease: ...

    @property
    def gates(self) -> "Gates": ...

    @property
    def agents(self) -> tuple[Agent, Agent]:
        """The author and the reviewer."""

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
    policy: Policy
    people: People
    board: Board
    meter: Meter
    tools: Tools
    started: float
    held: bool = False
    triaged: int = 0
    results: list[switches.Result] = field(default_factory=list)
    passed_over: dict[int, str] = field(default_factory=dict)  # not to be taken again in this run, and why

    @property
    def base(self) -> str:
        return self.policy.base_of(self.repository)

    @property
    def context(self) -> Context:
        return Context(
            self.people, self.policy.limits, self.base, self.options.deploy and bool(self.policy.environments)
        )

    def concerns(self, number: int) -> bool:
        return self.options.ticket in (None, number) and number not in self.passed_over

    def phase(self, name: Phase) -> None:
        self.journal.emit("phase", name=name)

    def hold(self) -> None:
        """Take the lease. It comes before the first write, and what was read until now may be out of date."""
        if self.held:
            return
        lease = self.tools.lease
        if not lease.take():
            raise Stop("busy")
        self.held = True
        self.github.bound(fence=lease.check)
        self.meter.learn(*lease.spend)
        self.charge(Usage())  # a ledger may know of more

    def hold_and_reread(self, numbers: Collection[int]) -> None:
        """Both at once, to save a round trip. That read counts only if nobody else could have written."""
        if not self.held:
            with ThreadPoolExecutor(1) as meanwhile:
                holding = meanwhile.submit(self.hold)
                self.board.reread(numbers)
            holding.result()
            if self.tools.lease.undisturbed:
                return
        self.board.reread(numbers)

    def charge(self, usage: Usage, *, this_run: bool = True) -> None:
        self.meter.add(usage, this_run=this_run)
        self.tools.lease.spend = self.meter.day

    def tally(self) -> switches.Tally:
        meter, seconds = self.meter, self.clock.time() - self.started
        return switches.Tally(
            seconds, meter.tokens, meter.run_usd, meter.day_usd, self.tools.free_bytes(), self.results
        )

    def check_budget(self) -> None:
        if stopped := switches.before_attempt(self.tally(), self.policy.limits, self.options.max_cost):
            raise Stop(stopped)

    def check_switches(self) -> None:
        if stopped := switches.between_tickets(self.tally(), self.policy.limits, self.options.max_cost):
            raise Stop(stopped)
