"""`otto init`: the one command that writes in the user's checkout. It replaces nothing."""

import os
import sys
from argparse import Namespace
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from otto.agents import choose
from otto.cli import app_link, ci_secrets, policy_file
from otto.cli.first_trial import find_commands
from otto.cli.settings import Settings, load
from otto.cli.wiring import Connection
from otto.model.errors import OttoError, UsageError
from otto.model.observations import as_text
from otto.model.policy import Policy
from otto.model.tickets import PALETTE, Label
from otto.ports import Clock
from otto.rules import policy
from otto.text.clean import plain

WORKFLOW = ".github/workflows/otto.yml"


def main(arguments: Namespace, clock: Clock) -> int:
    settings, here = load(arguments.env_file), Path.cwd()
    root = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), None)
    if root is None:
        raise UsageError(
            "`otto init` writes otto.toml in a checkout, and this is none. Run it in your clone."
        )
    agent, steps = None, []
    with suppress(UsageError):
        agent = choose.first_on_path(os.environ)
    if os.path.lexists(root / policy.FILE):
        print(f"Kept {policy.FILE}, which was there already.")
        if arguments.agent:
            steps += _complete_policy(root, settings, clock)
    else:
        steps += _write_policy(root, agent, settings, arguments, clock)
    print(plain(_create_labels(settings, arguments.repo, clock)))
    if arguments.workflow or _wants_workflow(root):
        steps += _write_workflow(root, agent or "claude")
    if not (root / WORKFLOW).exists():
        steps += app_link.steps(settings, arguments.repo, clock)
    steps.append(f"Commit and push: Otto reads {policy.FILE} from the default branch on GitHub.")
    steps.append(f"Run `otto doctor`, label an issue {Label.AUTO}, and run `otto`.")
    steps = [step.replace("\n", "\n     ") for step in steps]
    print("\nNext:", *(f"  {number}. {step}" for number, step in enumerate(steps, 1)), sep="\n")
    return 0


def _write_policy(
    root: Path, agent: str | None, settings: Settings, arguments: Namespace, clock: Clock
) -> list[str]:
    """Returns the steps that are left to the user."""
    stated = Policy()

    def may_ask_the_agent() -> bool:
        question = (
            f"No test command works. Let {agent} work it out, for at most ${stated.limits.ticket_usd:g}?"
        )
        return arguments.agent or (agent is not None and _agrees(question))

    commands = find_commands(root, stated, settings, clock, may_ask_the_agent)
    ci_line, steps = ci_secrets.offer(root, _agrees)
    _write(root, policy.FILE, policy_file.text(commands, agent, ci_line))
    test = commands.policy.gates.get("test", "none")
    print(plain(f"Stack: {commands.name}. Tests: {test}. Agent: {agent or 'none'}."))
    print(plain(commands.report))
    if not commands.policy.gates or commands.state == "failed":
        steps.append(
            f"Set `test` under [gates] in {policy.FILE}, or remove the file and run `otto init --agent`."
        )
    return [*steps, *([] if agent else [choose.NO_AGENT])]


def _complete_policy(root: Path, settings: Settings, clock: Clock) -> list[str]:
    """With the agent and the limits of the file that is there. The lines are the user's to put in."""
    stated = policy.load((), {policy.FILE: as_text((root / policy.FILE).read_bytes())}, {})
    rest = stated.model_dump(exclude_unset=True, exclude={"setup", "gates", "test_report"})
    commands = find_commands(root, Policy.model_validate(rest), settings, clock, lambda: True)
    print(plain(commands.report))
    if commands.state != "works":
        return [f"Set `test` under [gates] in {policy.FILE}."]
    print(plain(f"\n{policy_file.commands_alone(commands)}\n"))
    return [f"Put the lines above into {policy.FILE}."]


def _wants_workflow(root: Path) -> bool:
    return not (root / WORKFLOW).exists() and _agrees(f"Write {WORKFLOW}, to run nightly?")


def _write_workflow(root: Path, agent: str) -> list[str]:
    """Returns the steps that are left to the user."""
    key = choose.CLIS[agent].keys[0]
    template = files("otto.cli").joinpath("nightly.yml").read_text(encoding="utf-8")
    if not _write(root, WORKFLOW, template.replace("claude", agent).replace("ANTHROPIC_API_KEY", key)):
        return []
    return [
        f"In {WORKFLOW}, replace _OWNER_ with the owner of your copy of Otto.",
        f"On GitHub, add the secret {key}, and allow Actions to create pull requests.",
    ]


def _write(root: Path, name: str, text: str) -> bool:
    if os.path.lexists(path := root / name):
        print(f"Kept {name}, which was there already.")
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    print(f"Wrote {name}.")
    return True


def _create_labels(settings: Settings, named: list[str], clock: Clock) -> str:
    try:
        repos = settings.repositories(named)
        for repo in repos:
            with Connection(settings, repo, clock) as connection:
                connection.github.create_labels(PALETTE)
                # Creating them is silent about a refusal, which may only mean that they exist.
                if connection.github.client.get(f"/labels/{Label.AUTO}").status != 200:
                    raise UsageError(f"The token may not create labels in {repo}.")
    except OttoError as error:
        return f"No labels yet. {error} Add {Label.AUTO} by hand: the others come with the first run."
    return f"The labels are ready in {', '.join(repos)}."


def _agrees(question: str) -> bool:
    with suppress(EOFError):
        return sys.stdin.isatty() and input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    return False
