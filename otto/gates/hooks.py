"""Runs the repository's commit hooks on a change, and takes in what they rewrite."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from otto.gates.checkout import GateCheckout
from otto.gates.screen import EMPTY_TREE
from otto.gates.shell import ShellCommand
from otto.model.evidence import Check
from otto.model.observations import CommandRun
from otto.ports import Workspace
from otto.rules.gates.hooks import new_complaints
from otto.text.excerpt import excerpt

MOST_ROUNDS = 4  # one formatter may give another something to do
MOST_OUTPUT = 10_000_000  # characters; a new fault may stand anywhere among the old ones


@dataclass(frozen=True)
class HookRun:
    run: CommandRun
    rewritten: str  # the tree that it left


@dataclass
class Hooks:
    """For one change. `ignore` are paths that are not its doing, such as the card, and so are not staged."""

    commands: Mapping[str, str]
    workspace: Workspace
    checkout: GateCheckout
    base: str
    commit: str
    ignore: Collection[str]
    _runs: dict[tuple[str, str], HookRun] = field(default_factory=dict)  # by name and commit

    def format(self, parents: Sequence[str]) -> None:
        """Move `commit` on to files that no hook rewrites. If they never come to rest, one round counts."""
        rounds = [self.commit]
        for _ in range(MOST_ROUNDS):
            for name in self.commands:
                self._take_in(name, parents)
            if self.commit == rounds[-1]:
                return
            rounds.append(self.commit)
        self.commit = rounds[1]

    def judge(self, name: str) -> tuple[CommandRun, Check | None]:
        """Its run on the change. If that fails for an old fault, also its run on the base."""
        run = self._on_change(name).run
        if run.check.passed:
            return run, None
        run = self._run(name, self.commit, self._head).run
        if run.check.passed:
            return replace(run, check=run.check.but(flaky=True)), None
        on_base = self._on_base(name).run.check
        if on_base.passed:
            return _showing(run, excerpt(run.check.output)), None
        if new := new_complaints(run.check, on_base, self._staged):
            shown = [
                "New with this change:",
                excerpt("\n".join(new), 1500),
                "",
                excerpt(run.check.output, 2400),
            ]
            return _showing(run, "\n".join(shown)), None
        return _showing(run, excerpt(run.check.output)), on_base

    @cached_property
    def _head(self) -> str:
        if not self.ignore:
            return self.base
        tree = self.workspace.overlay(self.base, self.commit, self.ignore)
        return self.workspace.commit(tree, [self.base], "Work so far")

    @property
    def _staged(self) -> list[str]:
        return [change.path for change in self.workspace.changes(self._head, self.commit)]

    def _take_in(self, name: str, parents: Sequence[str]) -> None:
        """Its edits to the change's files, and to others that it leaves alone on the base. No new file."""
        workspace, rewritten = self.workspace, self._on_change(name).rewritten
        edited = {
            each.path for each in workspace.changes(self.commit, rewritten) if each.status == "modified"
        }
        edited = edited.difference(self.ignore)
        if elsewhere := edited.difference(self._staged):
            old_faults = {each.path for each in workspace.changes(self.base, self._on_base(name).rewritten)}
            edited -= elsewhere & old_faults
        if edited:
            tree = workspace.overlay(self.commit, rewritten, edited)
            self.commit = workspace.commit(tree, parents, workspace.message(self.commit))

    def _on_change(self, name: str) -> HookRun:
        if (name, self.commit) not in self._runs:
            self._runs[name, self.commit] = self._run(name, self.commit, self._head)
        return self._runs[name, self.commit]

    def _on_base(self, name: str) -> HookRun:
        """With the same files staged, as the base has them."""
        if (name, self.base) not in self._runs:
            workspace = self.workspace
            without_them = workspace.overlay(self.base, EMPTY_TREE, self._staged)
            head = workspace.commit(without_them, [self.base], "Work so far")
            self._runs[name, self.base] = self._run(name, self.base, head)
        return self._runs[name, self.base]

    def _run(self, name: str, commit: str, head: str) -> HookRun:
        command = ShellCommand(name, self.commands[name], most_output=MOST_OUTPUT)
        return HookRun(*self.checkout.run_staged(command, commit, self.base, head))


def _showing(run: CommandRun, output: str) -> CommandRun:
    return replace(run, check=run.check.but(output=output))
