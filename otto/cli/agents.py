"""The author and the reviewer, with the operator's keys and settings."""

import os
from pathlib import Path

from otto.agents import choose
from otto.agents.runner import Surroundings
from otto.cli.settings import Settings
from otto.model.policy import Policy
from otto.ports import Agent, Clock, Journal, Sandbox
from otto.rules.policy import reviewer
from otto.rules.secrets import Secrets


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
    surroundings = Surroundings(
        sandbox=sandbox,
        journal=journal,
        clock=clock,
        environ=os.environ,
        extra_env=settings.passed(settings.otto_agent_env),
        scratch=scratch,
        guard=secrets.add,
    )
    return choose.open_agent(policy.agent, surroundings), choose.open_agent(reviewer(policy), surroundings)
