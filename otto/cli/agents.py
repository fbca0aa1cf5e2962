"""The author and the reviewer, with the operator's keys and settings."""

import os
from pathlib import Path

from otto.agents import choose
from otto.cli.settings import Settings
from otto.model.jobs import Hosts, Place, Reply, Role
from otto.model.policy import Policy
from otto.ports import Agent, Clock, Journal, Sandbox
from otto.rules.policy import reviewer
from otto.rules.secrets import Secrets


class RenewalGuard:
    """An agent's CLI may renew its login during a call. The new tokens are secrets too."""

    def __init__(self, agent: Agent, secrets: Secrets) -> None:
        self.name, self._agent, self._secrets = agent.name, agent, secrets

    def ask(self, role: Role, prompt: str, place: Place, hosts: Hosts) -> Reply:
        try:
            return self._agent.ask(role, prompt, place, hosts)
        finally:
            for value in choose.secrets(os.environ):
                self._secrets.add(value)


def open_agents(
    policy: Policy,
    *,
    settings: Settings,
    sandbox: Sandbox,
    journal: Journal,
    secrets: Secrets,
    clock: Clock,
    scratch: Path,
) -> tuple[Agent, Agent]:
    extra = settings.passed(settings.otto_agent_env)
    author, second = (
        choose.open_agent(
            each, sandbox=sandbox, journal=journal, environ=os.environ, extra_env=extra, scratch=scratch
        )
        for each in (policy.agent, reviewer(policy))
    )
    return RenewalGuard(author, secrets), RenewalGuard(second, secrets)
