"""From the policy to an agent."""

import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from otto.agents.claude import Claude
from otto.agents.codex import Codex
from otto.agents.command import CommandCall
from otto.agents.gateway.service import SHORTEST_SECRET
from otto.agents.gemini import Gemini
from otto.agents.opencode import OpenCode
from otto.agents.operator import given
from otto.agents.runner import AgentCall, AgentRunner, Surroundings
from otto.agents.vendor import VendorCall
from otto.model.errors import UsageError
from otto.model.policy import AgentPolicy

CLIS: dict[str, type[VendorCall]] = {"claude": Claude, "codex": Codex, "gemini": Gemini, "opencode": OpenCode}
KINDS: dict[str, type[AgentCall]] = {**CLIS, "command": CommandCall}
SECRET_FIELDS = ("access_token", "refresh_token", "id_token", "access", "refresh", "key", "OPENAI_API_KEY")
NO_AGENT = (
    "No coding agent was found on PATH. Install claude, codex, gemini or opencode, "
    'or set name = "command" and command = [...] under [agent] in otto.toml.'
)


def first_on_path(environ: Mapping[str, str]) -> str:
    for name in CLIS:
        if shutil.which(name, path=environ.get("PATH")):
            return name
    raise UsageError(NO_AGENT)


def open_agent(policy: AgentPolicy, surroundings: Surroundings) -> AgentRunner:
    """Starts nothing. An agent that turns out to be missing or logged out answers with an outage."""
    name = _name(policy, surroundings.environ)
    return AgentRunner(name, KINDS[name], policy, surroundings)


def diagnose(policy: AgentPolicy, environ: Mapping[str, str]) -> str | None:
    """The missing program or credential, with the remedy. Spends nothing."""
    try:
        return KINDS[_name(policy, environ)].diagnose(policy, environ)
    except UsageError as error:
        return str(error)


def secrets(environ: Mapping[str, str]) -> list[str]:
    """The model keys and login tokens that the operator has."""
    found: list[str] = []
    for cli in CLIS.values():
        found += given(environ, *cli.keys).values()
        found += _tokens_in(cli.login(environ))
    return [secret for secret in dict.fromkeys(found) if len(secret) >= SHORTEST_SECRET]


def login_files(environ: Mapping[str, str]) -> list[Path]:
    """A variable may have moved them out of the operator's home, to where a job could look."""
    return [file for cli in CLIS.values() if (file := cli.login_file(environ)) and file.is_file()]


def _tokens_in(login: dict[str, Any]) -> Iterator[str]:
    for name, value in login.items():
        if isinstance(value, dict):
            yield from _tokens_in(value)
        elif name in SECRET_FIELDS and isinstance(value, str):
            yield value


def _name(policy: AgentPolicy, environ: Mapping[str, str]) -> str:
    return policy.name or ("command" if policy.command else first_on_path(environ))
