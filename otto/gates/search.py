"""Without [gates] in otto.toml: try candidates on the base, and believe only the one that ran its tests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from otto.gates.base import MissingProgram
from otto.gates.chosen import Choice, StoredChoice
from otto.gates.gates import Gates
from otto.model.observations import CommandRun
from otto.model.policy import Policy
from otto.ports import Clock, Journal, Workspace
from otto.rules import markers
from otto.rules.policy import with_stack
from otto.stacks import projects, trials
from otto.stacks.folder import Folder
from otto.stacks.hooks import with_hooks
from otto.stacks.projects import Project
from otto.stacks.stack import Stack, joined
from otto.stacks.trials import Trial

MAX_PROJECTS = 12


@dataclass(frozen=True)
class Found:
    """The stack to work with or, if none works, the one that came furthest."""

    trial: Trial
    policy: Policy
    left_out: tuple[str, ...] = ()


@dataclass
class StackSearch:
    stated: Policy
    base: str
    workspace: Workspace
    gates_for: Callable[[Policy], Gates]
    stored: StoredChoice
    journal: Journal
    clock: Clock
    tried: list[Trial] = field(default_factory=list)

    def find(self, *, afresh: bool = False) -> Found | None:
        """None if the repository shows no tests at all."""
        found = self._projects()
        if not found:
            return None
        key = markers.digest(repr(found), self.stated.setup, self.stated.test_report)
        choice = None if afresh else self.stored.recall(key, self._tree, self.clock.time())
        if choice is None or not _still_holds(choice, self.attempt(choice.stack, aloud=False)):
            choice = self._search(found, key)
        return self._settle(choice)

    def attempt(self, stack: Stack, *, aloud: bool = True) -> Trial:
        for trial in self.tried:
            if trial.stack == stack:
                return trial
        if aloud:
            setup = self.stated.setup or stack.setup
            self._say(f"Trying {stack.name}: `{stack.test}`" + (f" after `{setup}`" if setup else ""))
        self.tried.append(trial := Trial(stack, self._run(stack, "test")))
        if aloud:
            self._say(f"Tried {stack.name}: {trial.summary}.")
        return trial

    def policy_of(self, stack: Stack) -> Policy:
        return with_stack(self.stated, with_hooks(stack, self._root.names, self._root))

    @cached_property
    def _root(self) -> Folder:
        return Folder(self.workspace.paths(self.base), partial(self.workspace.read, self.base))

    @cached_property
    def _tree(self) -> str:
        return self.workspace.tree(self.base)

    def _projects(self) -> list[Project]:
        found = projects.find(self._root)
        if "setup" not in self.stated.model_fields_set:
            return found
        return [replace(project, candidates=_without_setup(project.candidates)) for project in found]

    def _search(self, found: Sequence[Project], key: str) -> Choice:
        found, too_many = found[:MAX_PROJECTS], found[MAX_PROJECTS:]
        left_out = [
            f"The tests in {each.folder}: Otto takes {MAX_PROJECTS} projects at most." for each in too_many
        ]
        trial = self.attempt(joined([project.candidates[0] for project in found]))
        kept: list[Stack] = []
        to_try_singly = [] if trial.cannot_be_bettered else found
        for project in to_try_singly:
            own = self._try_each(project)
            best = trials.best(own)
            is_aside = bool(project.folder) and not found[0].folder
            if best.found_no_tests or (is_aside and not best.works and not best.ran):
                left_out.append(f"The tests of {best.stack.name}: on the base, {best.summary}.")
            else:  # a red project stays, for the ticket that may be named to mend it
                kept.append(best.stack)
                left_out += trials.passed_over(best, own)
        if kept:
            trial = self.attempt(joined(kept))
        return Choice(
            key=key,
            time=self.clock.time(),
            stack=trial.stack,
            worked=trial.works,
            lacking=trial.lacking,
            left_out=tuple(left_out),
            only_for=self._tree if 0 < len(kept) < len(found) else "",
        )

    def _try_each(self, project: Project) -> list[Trial]:
        own: list[Trial] = []
        while stack := trials.next_candidate(project.candidates, own):
            own.append(self.attempt(stack))
        return own

    def _settle(self, choice: Choice) -> Found:
        """Nobody asked for the other gates, so one that the base itself fails is left out and named."""
        stack, trial = choice.stack, self.attempt(choice.stack)
        if not trial.works:
            if trial.run.failures and not trial.lacking:  # plainly red, so another search would be in vain
                self.stored.keep(choice)
            return Found(trial, self.policy_of(stack), choice.left_out)
        if choice.tree != self._tree:
            checks = {name: self._run(stack, name).check for name in stack.gates if name != "test"}
            failing = {
                name: f"The gate {name}: `{check.command}` exits {check.code} on the base."
                for name, check in checks.items()
                if not check.passed
            }
            self.stored.keep(choice := choice.but(tree=self._tree, failing_gates=failing))
        gates = {name: command for name, command in stack.gates.items() if name not in choice.failing_gates}
        left_out = (*choice.left_out, *choice.failing_gates.values())
        for sentence in left_out:
            self._say(f"Left out. {sentence}")
        return Found(trial, self.policy_of(replace(stack, gates=gates)), left_out)

    def _run(self, stack: Stack, gate: str) -> CommandRun:
        try:
            return self.gates_for(self.policy_of(stack)).on_base(gate, self.base)
        except MissingProgram as missing:
            return missing.run

    def _say(self, text: str) -> None:
        self.journal.emit("note", text=text)


def _still_holds(choice: Choice, trial: Trial) -> bool:
    """Also where tests now fail: then the base is red, and no other command is to hide that."""
    return trial.lacking <= choice.lacking and (trial.works or bool(trial.run.failures))


def _without_setup(candidates: Sequence[Stack]) -> tuple[Stack, ...]:
    by_test = {stack.test: replace(stack, setup=None) for stack in candidates}
    return tuple(by_test.values())
