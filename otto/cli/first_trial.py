"""The commands that `otto init` writes: tried on HEAD, as a run would try them, wherever that can be done."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from otto.cli.local import LocalGates, say
from otto.cli.settings import Settings
from otto.cli.setup_agent import ask_the_agent
from otto.gates.search import Found
from otto.model.errors import Outage, UsageError
from otto.model.policy import Policy
from otto.ports import Clock
from otto.rules.policy import with_stack
from otto.stacks import projects
from otto.stacks.folder import Folder
from otto.stacks.hooks import with_hooks
from otto.stacks.stack import joined
from otto.text.excerpt import excerpt
from otto.workspace.clone import Clone


@dataclass(frozen=True)
class Commands:
    name: str  # of the stack
    policy: Policy
    state: Literal["works", "failed", "untried"]
    verdict: str  # one sentence
    left_out: tuple[str, ...] = ()
    output: str = ""  # of the step that failed

    @property
    def report(self) -> str:
        left_out = [f"Left out. {sentence}" for sentence in self.left_out]
        return "\n".join(filter(None, [self.verdict, *left_out, self.output]))


def find_commands(
    root: Path, stated: Policy, settings: Settings, clock: Clock, may_ask_the_agent: Callable[[], bool]
) -> Commands:
    try:
        clone = Clone(root)
        base = clone.resolve("HEAD")
    except UsageError:
        return _untried(root, stated, "the checkout has no commit")
    with LocalGates(settings, clone, [base], clock) as local:
        try:
            maker = local.maker(stated)
        except UsageError as error:
            return _untried(root, stated, str(error).removesuffix("."))
        say(f"Looking for the tests of {base[:7]}. What is not committed is left out.")
        search = maker.search(stated, base)
        found = search.find(afresh=True)
        if not (found and found.trial.works) and may_ask_the_agent():
            try:
                found = ask_the_agent(search, maker) or found
            except (Outage, UsageError) as error:  # what the trials showed is still worth writing
                say(maker.secrets.redact(f"otto: {error}"))
    return _tried(found, base) if found else _untried(root, stated, f"Otto sees no tests in {base[:7]}")


def _tried(found: Found, base: str) -> Commands:
    trial = found.trial
    if trial.works:
        verdict = f"Tried on {base[:7]}: {trial.summary}."
        return Commands(trial.stack.name, found.policy, "works", verdict, found.left_out)
    diagnosis, _, rest = trial.run.check.output.partition("\n")
    output = f"{diagnosis}\n{excerpt(rest, 2000)}".strip()
    verdict = f"FAILED on {base[:7]}: {trial.summary}."
    return Commands(trial.stack.name, found.policy, "failed", verdict, output=output)


def _untried(root: Path, stated: Policy, why: str) -> Commands:
    """The likeliest commands, by the files as they lie in the checkout."""
    folder = Folder(_files(root), lambda path: (root / path).read_bytes())
    verdict = f"NOT TRIED: {why}."
    if not (found := projects.find(folder)):
        return Commands("unknown", stated, "untried", verdict)
    stack = with_hooks(joined([project.candidates[0] for project in found]), os.listdir(root), folder)  # noqa: PTH208
    return Commands(stack.name, with_stack(stated, stack), "untried", verdict)


def _files(root: Path) -> list[str]:
    paths = []
    for folder, below, names in os.walk(root):
        below[:] = sorted(set(below) - {".git", ".venv", "venv", "node_modules", "target"})
        paths += [path for name in sorted(names) if (path := Path(folder, name)).is_file()]
    return [path.relative_to(root).as_posix() for path in paths]
