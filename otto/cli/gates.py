"""The gates of one repository, with the operator's settings. Every command makes them here."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from otto.cli.agents import open_agents
from otto.cli.settings import Settings
from otto.gates.chosen import StoredChoice
from otto.gates.gates import Gates
from otto.gates.search import StackSearch
from otto.model.errors import UsageError
from otto.model.policy import Policy
from otto.ports import Agents, Clock, Journal, Sandbox, Workspace
from otto.rules.policy import NO_TEST_COMMAND
from otto.rules.secrets import Secrets
from otto.sandbox.proxy_settings import NODE_USES_THE_PROXY


@dataclass
class GatesMaker:
    """Only the Gates that were asked for last hold a working copy."""

    settings: Settings
    workspace: Workspace
    sandbox: Sandbox
    journal: Journal
    secrets: Secrets
    clock: Clock
    cache: Path
    scratch: Path
    _made: dict[str, Gates] = field(default_factory=dict)  # each knows what was red
    _in_use: Gates | None = None

    def complete(self, stated: Policy, base: str) -> tuple[Policy, tuple[str, ...]]:
        """The policy with the commands that work on this base, if it states none, and what they leave out."""
        if stated.gates:
            return stated, ()
        found = self.search(stated, base).find()
        if found is None or found.trial.found_no_tests:
            raise UsageError(NO_TEST_COMMAND)
        return found.policy, found.left_out

    def search(self, stated: Policy, base: str) -> StackSearch:
        stored = StoredChoice(self.cache)
        return StackSearch(stated, base, self.workspace, self.gates_for, stored, self.journal, self.clock)

    def gates_for(self, policy: Policy, left_out: Sequence[str] = ()) -> Gates:
        key = repr((policy, tuple(left_out)))
        if key not in self._made:
            self._made[key] = self._new(policy, left_out)
        if self._made[key] is not self._in_use:
            self.close()
            self._in_use = self._made[key]
        return self._made[key]

    def agents_for(self, policy: Policy) -> Agents:
        """They work in the same sandbox as the gates."""
        return open_agents(
            policy,
            settings=self.settings,
            sandbox=self.sandbox,
            journal=self.journal,
            secrets=self.secrets,
            clock=self.clock,
            scratch=self.scratch,
        )

    def close(self) -> None:
        if self._in_use:
            self._in_use.close()
        self._in_use = None

    def _new(self, policy: Policy, left_out: Sequence[str]) -> Gates:
        env = self.settings.passed(self.settings.otto_gate_env)
        if policy.network.allow or policy.network.open:
            env = NODE_USES_THE_PROXY | env
        return Gates(
            policy=policy,
            workspace=self.workspace,
            sandbox=self.sandbox,
            journal=self.journal,
            secrets=self.secrets,
            clock=self.clock,
            env=env,
            cache=self.cache,
            scratch=self.scratch,
            prepared=self.settings.otto_home / "prepared",
            left_out=left_out,
        )
