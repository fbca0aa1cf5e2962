"""The policy's agents, with the operator's keys and settings."""

import os
from pathlib import Path

from otto.agents import choose
from otto.agents.runner import Surroundings
from otto.cli.settings import Settings
from otto.model.errors import UsageError
from otto.model.policy import Policy
from otto.ports import Agent, Agents, Clock, Journal, Sandbox
from otto.rules.policy import named_agent, reviewer
from otto.rules.secrets import Secrets


class PolicyAgents:
    def __init__(self, policy: Policy, surroundings: Surroundings) -> None:
        self._policy, self._surroundings = policy, surroundings
        self.author: Agent = choose.open_agent(policy.agent, surroundings)
        self.reviewer: Agent = choose.open_agent(reviewer(policy), surroundings)

    def named(self, name: str) -> Agent:
        table = named_agent(self._policy, name)
        if trouble := choose.diagnose(table, self._surroundings.environ):
            raise UsageError(trouble)
        return choose.open_agent(table, self._surroundings)


def open_agents(
    policy: Policy,
    *,
    settings: Settings,
    sandbox: Sandbox,
    journal: Journal,
    secrets: Secrets,
    clock: Clock,
    scratch: Path,
) -> Agents:
    surroundings = Surroundings(
        sandbox=sandbox,
        journal=journal,
        clock=clock,
        environ=os.environ,
        extra_env=settings.passed(settings.otto_agent_env),
        scratch=scratch,
        guard=secrets.add,
    )
    return PolicyAgents(policy, surroundings)
