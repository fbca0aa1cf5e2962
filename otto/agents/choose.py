"""From the policy to an agent."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from otto.agents.claude import Claude
from otto.agents.codex import Codex
from otto.agents.command import CommandCall
from otto.agents.gemini import Gemini
from otto.agents.logins import tokens_in
from otto.agents.opencode import OpenCode
from otto.agents.runner import AgentCall, AgentRunner
from otto.agents.vendor import VendorCall, given
from otto.model.errors import UsageError
from otto.model.policy import AgentPolicy
from otto.ports import Agent, Journal, Sandbox

CLIS: dict[str, type[VendorCall]] = {"claude": Claude, "codex": Codex, "gemini": Gemini, "opencode": OpenCode}
KINDS: dict[str, type[AgentCall]] = {**CLIS, "command": CommandCall}
SHORTEST_SECRET = 8  # a local model's key is a placeholder such as "x" or "none", which any diff may hold
NO_AGENT = (
    "No coding agent was found on PATH. Install claude, codex, gemini or opencode, "
    'or set name = "command" and command = [...] under [agent] in otto.toml.'
)


def first_on_path(environ: Mapping[str, str]) -> str:
    for name in CLIS:
        if shutil.which(name, path=environ.get("PATH")):
            return name
    raise UsageError(NO_AGENT)


def open_agent(
    policy: AgentPolicy,
    *,
    sandbox: Sandbox,
    journal: Journal,
    environ: Mapping[str, str],
    extra_env: Mapping[str, str],
    scratch: Path,
) -> Agent:
    """Starts nothing. An agent that turns out to be missing or logged out answers with an outage."""
    name = _name(policy, environ)
    return AgentRunner(name, KINDS[name], policy, sandbox, journal, environ, extra_env, scratch)


def diagnose(policy: AgentPolicy, environ: Mapping[str, str]) -> str | None:
    """The missing program or credential, with the remedy. Spends nothing."""
    try:
        return KINDS[_name(policy, environ)].diagnose(policy, environ)
    except UsageError as error:
        return str(error)


def secrets(environ: Mapping[str, str]) -> list[str]:
    """The model keys and login tokens that agents are lent. Ask again after a call, which may renew some."""
    found: list[str] = []
    for cli in CLIS.values():
        found += given(environ, *cli.keys).values()
        if login := cli.login(environ):
            found += tokens_in(login.read())
    return [secret for secret in dict.fromkeys(found) if len(secret) >= SHORTEST_SECRET]


def _name(policy: AgentPolicy, environ: Mapping[str, str]) -> str:
    return policy.name or ("command" if policy.command else first_on_path(environ))
