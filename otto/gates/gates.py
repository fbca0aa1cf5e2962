"""The gates (promise 6), as the loop and `otto prove` use them: screen the files, observe, then judge."""

import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from otto.gates.base import BaseGates
from otto.gates.base_results import BaseResults
from otto.gates.checkout import GateCheckout
from otto.gates.hooks import Hooks
from otto.gates.observe import Observer
from otto.gates.screen import Screen
from otto.gates.setups import SETUP, SetupTools, run_setup
from otto.gates.shell import Shell, ShellCommand
from otto.gates.short_runs import ShortRuns
from otto.model.evidence import Check, Evidence, Problem
from otto.model.jobs import Hosts
from otto.model.observations import CommandRun, FileEdit, GateRun, Observations, as_text
from otto.model.policy import Policy
from otto.ports import Clock, Copy, Journal, Sandbox, Workspace
from otto.rules import markers, scripts
from otto.rules.gates import hooks as hook_rules
from otto.rules.gates import judge, suite
from otto.rules.paths import Layout
from otto.rules.secrets import Secrets
from otto.stacks import hooks as hook_commands


class Gates:
    """One for each run."""

    def __init__(
        self,
        *,
        policy: Policy,
        workspace: Workspace,
        sandbox: Sandbox,
        journal: Journal,
        secrets: Secrets,
        clock: Clock,
        env: Mapping[str, str],
        cache: Path,
        scratch: Path,
        prepared: Path | None = None,
        left_out: Sequence[str] = (),
    ) -> None:
        """`prepared` is where what setup makes outlasts the run. `left_out` says what is not checked."""
        self._left_out = tuple(left_out)
        self._policy, self._workspace, self._journal = policy, workspace, journal
        self._secrets, self._clock = secrets, clock
        layout = Layout(policy)
        self._screen = Screen(workspace, secrets, layout, policy.limits.files)
        self._shell = Shell(sandbox, secrets, env, policy, scratch)
        lasting = prepared / markers.digest(str(cache)) if prepared else None
        self._checkout = GateCheckout(SetupTools(workspace, self._shell, layout, journal, clock), lasting)
        self._hook_commands = hook_commands.among(policy.gates)
        self._formatted: Hooks | None = None  # the runs of the last `format`, which `judge` need not repeat
        self._bases = BaseGates(policy, workspace, self._checkout, BaseResults(cache, policy), journal)

    @property
    def hosts(self) -> Hosts:
        """What everything after setup may reach."""
        return self._checkout.hosts

    def check_base(self, base: str) -> Check | None:
        """The check that makes the base red, or None. A hook judges changes, and so is not asked."""
        for name in ("test", *(name for name in self._other_gates if name not in self._hook_commands)):
            check = self._bases.result(name, base).check
            if not check.passed:
                return check
        return None

    def on_base(self, gate: str, base: str) -> CommandRun:
        """How one gate does on a base. `check.passed` says whether that is good enough to work on."""
        return self._bases.result(gate, base)

    def copy_for_agent(self, commit: str, base: str, branch: str) -> Copy:
        """The files of `commit` and what setup made. Whatever is done there lasts until the next use."""
        return self._checkout.for_agent(commit, base, branch)

    def screen(self, base: str, commit: str, *, ignore: Collection[str] = ()) -> tuple[Problem, ...]:
        """The rules that need no command. Work with a forbidden problem is never pushed."""
        problems = judge.gravest_first(self._screen.look(base, commit, ignore).problems)
        return self._safe(Evidence(base=base, commit=commit, problems=problems)).problems

    def format(self, base: str, commit: str, parents: Sequence[str], *, ignore: Collection[str] = ()) -> str:
        """The commit with what the hooks rewrite in it, on the same parents. `judge` comes next."""
        if not self._hook_commands or _stop_the_gates(self._screen.look(base, commit, ignore).problems):
            return commit
        self._checkout.turn_to(commit)
        self._formatted = hooks = self._hooks(base, commit, ignore)
        hooks.format(parents)
        self._checkout.turn_to(hooks.commit, same_work=True)
        return hooks.commit

    def judge(
        self, base: str, commit: str, *, kind: str | None, ignore: Collection[str] = (), despite: str = ""
    ) -> Evidence:
        """`kind` is what triage called the ticket. `ignore` are the paths that are not the change's doing.

        The problems of the rule `despite` count as ever, but do not keep the tests from running.
        """
        screening = self._screen.look(base, commit, ignore)
        files = tuple(edit.path for edit in screening.edits)
        evidence = Evidence(base=base, commit=commit, problems=screening.problems, files=files)
        formatted, self._formatted = self._formatted, None
        if _stop_the_gates(problem for problem in screening.problems if problem.rule != despite):
            evidence = judge.stopped_before_the_tests(evidence)
        else:
            self._checkout.turn_to(commit)
            screened, renewals = evidence, self._checkout.renewals
            hooks = (
                formatted if formatted and formatted.commit == commit else self._hooks(base, commit, ignore)
            )
            evidence = self._run_and_judge(screened, screening.edits, kind, hooks)
            if self._checkout.renewals > renewals:  # a stale setup may be why the change failed
                evidence = self._run_and_judge(
                    screened, screening.edits, kind, self._hooks(base, commit, ignore)
                )
        evidence = self._safe(evidence.but(unchecked=(*evidence.unchecked, *self._left_out)))
        for problem in evidence.problems:
            self._journal.emit("problem", **problem.model_dump())
        return evidence

    def run(self, name: str, command: str, commit: str, *, env: Mapping[str, str]) -> Check:
        """Run a command exactly once, in a fresh copy, with the whole network. Setup gets no `env`."""
        copy = self._workspace.copy(f"run-{uuid.uuid4().hex[:8]}", commit)
        try:
            run = run_setup(self._shell, copy.place, commit, None)[0] if self._policy.setup else None
            if run is None or not run.setup_failed:
                shell = replace(self._shell, env={**self._shell.env, **env})
                run, _ = shell.run(ShellCommand(name, command), commit, copy.place, None)
        finally:
            copy.remove()
        self._emit([run.check])
        return run.check

    def close(self) -> None:
        self._checkout.close()

    @property
    def _other_gates(self) -> list[str]:
        return [name for name in self._policy.gates if name != "test"]

    def _run_and_judge(
        self, screened: Evidence, edits: tuple[FileEdit, ...], kind: str | None, hooks: Hooks
    ) -> Evidence:
        observer = self._observer(screened.base, screened.commit)
        self._journal.emit("note", text="Running the whole suite.")
        change, seen = observer.whole_suite(edits)
        first_checks = suite.checks(seen)
        self._emit(first_checks)
        if not judge.is_red(seen) and seen.summary.paths("code", "test", "runner"):
            self._journal.emit("note", text="Making the short runs, for the proof and against weakening.")
            seen = observer.short_runs(change, seen, kind)
        seen, excused = self._with_other_gates(seen, observer, hooks)
        asked = {name: command for name, command in self._policy.gates.items() if name not in excused}
        evidence = judge.judge(seen, self._policy.model_copy(update={"gates": asked}), kind, screened)
        self._emit(self._safe(evidence).checks[len(first_checks) :])
        return evidence.but(unchecked=(*evidence.unchecked, *excused.values()))

    def _with_other_gates(
        self, seen: Observations, observer: Observer, hooks: Hooks
    ) -> tuple[Observations, dict[str, str]]:
        """Also the hooks that fail for an old fault, each with what to say in place of a result."""
        gates, excused = seen.other_gates, {}
        for name in self._other_gates:
            if judge.is_red(replace(seen, other_gates=gates)):
                break
            if name not in self._hook_commands:
                gates += (observer.other_gate(name),)
                continue
            run, old_fault = hooks.judge(name)
            if old_fault:
                excused[name] = hook_rules.unchecked(name, old_fault)
            else:
                gates += (GateRun(name, run),)
        return replace(seen, other_gates=gates), excused

    def _hooks(self, base: str, commit: str, ignore: Collection[str]) -> Hooks:
        return Hooks(self._hook_commands, self._workspace, self._checkout, base, commit, ignore)

    def _observer(self, base: str, commit: str) -> Observer:
        policy, workspace = self._policy, self._workspace
        layout = Layout(policy, {name: as_text(workspace.read(base, name)) for name in scripts.RECIPES})
        short = ShortRuns(policy, workspace, self._checkout, self._clock, base, commit)
        return Observer(policy, workspace, layout, self._checkout, self._bases, short, base, commit)

    def _safe(self, evidence: Evidence) -> Evidence:
        """The name of a file or a test may hold a secret too, or bytes that are no text."""
        return Evidence.model_validate(self._secrets.redact_all(evidence.model_dump()))

    def _emit(self, checks: Iterable[Check]) -> None:
        for check in checks:
            if not (check.name == SETUP and check.passed):  # that was logged when it ran, maybe days ago
                self._journal.emit("check", **check.model_dump())


def _stop_the_gates(problems: Iterable[Problem]) -> bool:
    """Whether no command is run on a change with these problems."""
    return any(problem.weight != "held" for problem in problems)
