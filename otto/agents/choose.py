"""From the policy to an agent."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from otto.agents.command import Command
from otto.agents.runner import Call, Runner
from otto.model.errors import UsageError
from otto.model.policy import AgentPolicy
from otto.ports import Agent, Journal, Sandbox

CLIS = ("claude", "codex", "gemini", "opencode")
KINDS: dict[str, type[Call]] = {"command": Command}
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
    return Runner(name, KINDS[name], policy, sandbox, journal, environ, extra_env, scratch)


def diagnose(policy: AgentPolicy, environ: Mapping[str, str]) -> str | None:
    """The missing program or credential, with the remedy. Spends nothing."""
    try:
        return KINDS[_name(policy, environ)].diagnose(policy, environ)
    except UsageError as error:
        return str(error)


def secrets(environ: Mapping[str, str]) -> list[str]:
    """The model keys and login tokens that an agent may be lent."""
    names = (
        "ANTHROPIC_API_KEY",
        "CLAUDE_CODE_OAUTH_TOKEN",
        "OPENAI_API_KEY",
        "CODEX_API_KEY",
        "GEMINI_API_KEY",
    )
    return [environ[name] for name in names if environ.get(name)]


def _name(policy: AgentPolicy, environ: Mapping[str, str]) -> str:
    return policy.name or ("command" if policy.command else first_on_path(environ))
