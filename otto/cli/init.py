"""`otto init`: the one command that writes in the user's checkout. It replaces nothing."""

import json
import os
import sys
from argparse import Namespace
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from otto.agents import choose
from otto.cli.settings import Settings, load
from otto.cli.wiring import Connection
from otto.model.errors import OttoError, UsageError
from otto.model.tickets import PALETTE, Label
from otto.ports import Clock
from otto.rules import policy, stack
from otto.stacks.stack import Stack
from otto.text.clean import plain

WORKFLOW = ".github/workflows/otto.yml"


def main(arguments: Namespace, clock: Clock) -> int:
    settings, here = load(arguments.env_file), Path.cwd()
    root = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), None)
    if root is None:
        raise UsageError(
            "`otto init` writes otto.toml in a checkout, and this is none. Run it in your clone."
        )
    present = [name for name in stack.FILES if (root / name).is_file()]
    texts = {name: (root / name).read_text(encoding="utf-8", errors="replace") for name in present}
    found = stack.detect([path.name for path in root.iterdir()], texts)
    agent, steps = None, []
    with suppress(UsageError):
        agent = choose.first_on_path(os.environ)
    if _write(root, policy.FILE, _policy(found, agent)):
        print(f"Stack: {found.name}. Tests: {found.gates.get('test', 'none')}. Agent: {agent or 'none'}.")
        if "test" not in found.gates:
            steps.append(f"Set `test` under [gates] in {policy.FILE}.")
        if not agent:
            steps.append(choose.NO_AGENT)
    print(plain(_create_labels(settings, arguments.repo, clock)))
    if arguments.workflow or _wants_workflow(root):
        steps += _write_workflow(root, agent or "claude")
    steps.append(f"Commit and push: Otto reads {policy.FILE} from the default branch on GitHub.")
    steps.append(f"Run `otto doctor`, label an issue {Label.AUTO}, and run `otto`.")
    print("\nNext:", *(f"  {number}. {step}" for number, step in enumerate(steps, 1)), sep="\n")
    return 0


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


def _policy(found: Stack, agent: str | None) -> str:
    lines = [
        "# Otto's policy. It is read from the default branch on GitHub, and no agent can change it.",
        _setting("setup", found.setup, "make deps", "prepares a working copy"),
    ]
    lines += [
        "\n[agent]",
        _setting("name", agent, "claude", "claude, codex, gemini, opencode or command"),
        "\n[gates]  # each must pass before a pull request opens; `test` is required",
        *(_setting(name, command, "make test") for name, command in ({"test": None} | found.gates).items()),
        "\n[limits]",
        "# tickets = 5  # in one run\n# open_prs = 1\n# ticket_usd = 10\n# daily_usd = 50\n",
    ]
    return "\n".join(lines)


def _setting(key: str, value: str | None, example: str = "", why: str = "") -> str:
    """A line of TOML. Without a value, it is the example, commented out."""
    line = f"{key} = {json.dumps(value or example, ensure_ascii=False)}"
    if not value:
        line = f"# {line}"
    return f"{line}  # {why}" if why else line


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
