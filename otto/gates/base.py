"""The gates on a base. The whole suite runs once for each tree, unless there is a reason to ask again."""

from dataclasses import replace

from otto.gates.base_results import BaseResult, BaseResults
from otto.gates.checkout import GateCheckout
from otto.gates.shell import ShellCommand
from otto.model.errors import Outage
from otto.model.evidence import Check
from otto.model.observations import CommandRun
from otto.model.policy import Policy
from otto.ports import Journal, Workspace
from otto.rules.gates.suite import is_usable_base
from otto.stacks import diagnosis

NOT_FOUND = 127  # the shell's exit code for a program that is missing


class MissingProgram(Outage):
    """A program that is missing on the base is the machine's fault, and no change's."""

    def __init__(self, run: CommandRun) -> None:
        check = run.check
        said = diagnosis.telling_line(check.output)
        super().__init__(
            f"`{check.command}` ({check.name}) needs a program that is missing ({said}). "
            "Install it where Otto runs."
        )
        self.run = run


class BaseGates:
    def __init__(
        self,
        policy: Policy,
        workspace: Workspace,
        checkout: GateCheckout,
        stored: BaseResults,
        journal: Journal,
    ) -> None:
        self._policy, self._workspace, self._checkout = policy, workspace, checkout
        self._stored, self._journal = stored, journal
        self._red: dict[tuple[str, str], CommandRun] = {}  # believed for this run of Otto only

    def result(self, gate: str, base: str) -> CommandRun:
        """`check.passed` says whether the base is good enough to work on."""
        tree = self._workspace.tree(base)
        if known := self._stored.recall(tree, gate):
            self._checkout.learn(known.hosts)
            return CommandRun(known.check, known.results)
        if red := self._red.get((tree, gate)):
            return _with_its_programs(red)
        return self.ask_again(gate, base)

    def ask_again(self, gate: str, base: str) -> CommandRun:
        name, is_test = f"{gate} on the base", gate == "test"
        command = ShellCommand(name, self._policy.gates[gate], runs_tests=is_test, forgiving=is_test)
        run = self._checkout.run(command, base, base)
        if not is_usable_base(run) and not run.setup_failed and run.check.code != NOT_FOUND:
            run = self._checkout.run(command, base, base)
            run = replace(run, check=run.check.but(flaky=is_usable_base(run)))
        failing = len(run.failures) + len(run.results.not_loaded)
        run = replace(run, check=run.check.but(passed=is_usable_base(run), excused=failing))
        if not run.check.passed:
            run = replace(run, check=_diagnosed(run))
        self._journal.emit("check", **run.check.model_dump())
        self.remember(gate, base, run)
        return _with_its_programs(run)

    def remember(self, gate: str, commit: str, run: CommandRun) -> None:
        """Also for a change, whose tree is the next base once it is merged."""
        tree = self._workspace.tree(commit)
        if is_usable_base(run):
            hosts = self._checkout.setup_hosts or frozenset()
            check = run.check.but(passed=True, output="")
            self._stored.keep(tree, gate, BaseResult(check=check, results=run.results, hosts=hosts))
        else:
            self._stored.forget(tree, gate)
            self._red[tree, gate] = run


def _with_its_programs(run: CommandRun) -> CommandRun:
    if run.check.code == NOT_FOUND:
        raise MissingProgram(run)
    return run


def _diagnosed(run: CommandRun) -> Check:
    """The diagnosis comes first in the output, so that whoever shows why the base is red shows it too."""
    check = run.check
    explanation = diagnosis.explain(run) if check.code != NOT_FOUND else ""
    return check.but(output=f"{explanation}\n{check.output}") if explanation else check
