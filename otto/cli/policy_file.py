"""The text of a new otto.toml."""

import json
import textwrap

from otto.cli.first_trial import Commands
from otto.model.policy import Limits
from otto.stacks import hooks
from otto.text.clean import plain

_LIMITS = {
    "tickets": "in one run",
    "open_prs": "drafts that may wait for a review; at this many, Otto starts no more",
    "ticket_usd": "for one ticket, over all its attempts",
    "daily_usd": "for one day",
    "gate_timeout": "seconds for setup, and for each gate",
}


def text(commands: Commands, agent: str | None, ci_line: str) -> str:
    defaults = Limits()
    lines = [
        "# Otto's policy. It is read from the default branch on GitHub, and no agent can change it.",
        "",
        *_top(commands),
        '# proof = "prefer"  # "require" holds a fix whose tests also pass without it',
        '# docs = "auto"  # a card joins each pull request where Faru is used; "faru": always; "none": never',
        *([ci_line] if ci_line else []),
        "",
        "[agent]",
        _setting("name", agent, "claude") + "  # claude, codex, gemini, opencode or command",
        "",
        *_gates(commands),
        "",
        "[limits]",
        *(f"# {name} = {getattr(defaults, name):g}  # {why}" for name, why in _LIMITS.items()),
        "",
        "[network]",
        '# allow = ["api.example.com"]  # for the agent and the gates, besides the hosts that setup used',
    ]
    return "\n".join(lines) + "\n"


def commands_alone(commands: Commands) -> str:
    return "\n".join([*_top(commands), "", *_gates(commands)])


def _top(commands: Commands) -> list[str]:
    policy = commands.policy
    lines = [
        "# Installs what the gates need. It runs in the sandbox, with the whole network.",
        _setting("setup", policy.setup, "make deps"),
    ]
    if policy.test_report:
        lines.append(_setting("test_report", policy.test_report) + "  # where the runner writes JUnit XML")
    return lines


def _gates(commands: Commands) -> list[str]:
    remarks = [commands.verdict, *(f"Left out. {sentence}" for sentence in commands.left_out)]
    if of_commits := hooks.among(commands.policy.gates):
        remarks.append(f"Not tried, since hooks judge a staged change: {', '.join(of_commits)}.")
    gates = {"test": None} | commands.policy.gates
    return [
        "[gates]  # each must pass before a pull request opens; `test` is required",
        *(f"# {line}" for remark in remarks for line in textwrap.wrap(plain(remark), 108)),
        *(_setting(name, command, "make test") for name, command in gates.items()),
    ]


def _setting(key: str, value: str | None, example: str = "") -> str:
    """A line of TOML. Without a value, it is the example, commented out."""
    quoted = json.dumps(value or example, ensure_ascii=False).replace("\x7f", "\\u007f")
    return f"{key} = {quoted}" if value else f"# {key} = {quoted}"
