"""Runs `setup` when its inputs are new, and otherwise finds what it made before.

What it makes on a base lasts. What it makes on a change, whose code nobody has approved, serves that
change alone and goes with the run.
"""

from dataclasses import replace
from pathlib import Path

from otto.gates import setup_inputs
from otto.gates.kept_setups import KeptSetup, KeptSetups, SetupRecord, forget, keep
from otto.gates.prepared_folder import is_too_old
from otto.gates.shell import Shell, ShellCommand
from otto.model.evidence import Check
from otto.model.jobs import Hosts, Place
from otto.model.observations import CommandRun
from otto.ports import Clock, Copy, Journal, Workspace
from otto.rules.paths import Layout

SETUP = "setup"
MOST_FOR_A_CHANGE = 3  # where setup builds the code: the new code, the old code and one more


def run_setup(shell: Shell, place: Place, commit: str, hosts: Hosts) -> tuple[CommandRun, frozenset[str]]:
    """The run, and the hosts that it reached."""
    run, reached = shell.run(ShellCommand(SETUP, shell.policy.setup or ""), commit, place, hosts)
    return replace(run, setup_failed=not run.check.passed), reached


class Setups:
    def __init__(
        self,
        workspace: Workspace,
        shell: Shell,
        layout: Layout,
        journal: Journal,
        clock: Clock,
        copy: Copy,
        *,
        lasting: KeptSetups,
        passing: Path,
    ) -> None:
        self._workspace, self._shell, self._layout, self._clock = workspace, shell, layout, clock
        self._journal, self._copy, self._command = journal, copy, shell.policy.setup or ""
        self._lasting, self._passing = lasting, KeptSetups(passing, MOST_FOR_A_CHANGE)
        self._run = str(shell.scratch)  # no other run has it
        self._of_base: dict[str, KeptSetup] = {}
        self._failed: dict[tuple[str, Hosts], CommandRun] = {}
        self._change = self._branch = ""
        self.empty_submodules: list[str] = []
        self.hosts: frozenset[str] = frozenset()  # those that setup reached on the bases so far

    def kept_for(self, base: str) -> KeptSetup | None:
        known = self._of_base.get(base)
        if not (known and known.folder.exists()):
            known = self._find(self._lasting, base)
        if known:
            self._of_base[base] = known
            self.hosts |= known.record.hosts
        return known

    def on_base(self, base: str) -> KeptSetup | CommandRun:
        return self.kept_for(base) or self._make(self._lasting, base, None)

    def on_change(self, commit: str, hosts: Hosts) -> KeptSetup | CommandRun:
        return self._find(self._passing, commit) or self._make(self._passing, commit, hosts)

    def serves(self, made: KeptSetup, made_for: str, commit: str) -> bool:
        return not self.differ(made_for, commit, made.record)

    def differ(self, one: str, other: str, made: SetupRecord | None = None) -> bool:
        changes = self._workspace.changes(one, other)
        return any(setup_inputs.is_input(self._layout, change, made) for change in changes)

    def turn_to(self, tree: str, *, same_work: bool) -> None:
        """Setup runs a change's code, so what it made for one attempt must not vouch for the next."""
        if tree != self._change and not same_work:
            self._passing.drop_all()
        self._change = tree

    def turn_to_branch(self, branch: str) -> None:
        """Nor does it serve the agents of another ticket, though that may edit a manifest the same way."""
        if self._branch and branch != self._branch:
            self._passing.drop_all()
        self._branch = branch

    def forget_if_inherited(self, base: str) -> bool:
        """Whether the base's came from an earlier run, and is now gone."""
        was_inherited = False
        while (kept := self.kept_for(base)) and kept.record.run != self._run:
            forget(kept)
            del self._of_base[base]
            was_inherited = True
        return was_inherited

    def _key(self) -> str:
        shell, where = self._shell, str(self._copy.place.path)
        return setup_inputs.key(self._command, shell.env, where, shell.sandbox.name, self.empty_submodules)

    def _find(self, among: KeptSetups, commit: str) -> KeptSetup | None:
        key, now = self._key(), self._clock.time()
        for kept in among.newest_first():
            record = kept.record
            is_usable = record.key == key and not is_too_old(record.made, now)
            if not is_usable or not self._workspace.has(record.commit):
                continue
            # One pull request's base may be a branch whose code the others do not have.
            is_merged = among is self._passing or self._workspace.contains(commit, record.commit)
            if is_merged and self.serves(kept, record.commit, commit):
                return kept
        return None

    def _make(self, among: KeptSetups, commit: str, hosts: Hosts) -> KeptSetup | CommandRun:
        """Setup that fails is tried once more, from the start."""
        if failed := self._failed.get((commit, hosts)):
            return failed
        for again in (False, True):
            self._journal.emit("note", text=f"Running setup at {commit[:7]}.")
            self._copy.checkout(commit)
            run, reached = run_setup(self._shell, self._copy.place, commit, hosts)
            if among is self._lasting:
                self.hosts |= reached
            if run.check.passed:
                check = run.check.but(flaky=again)
                self._journal.emit("check", **check.model_dump())
                return self._save(among, commit, check, reached)
        self._failed[commit, hosts] = run
        return run

    def _save(self, among: KeptSetups, commit: str, check: Check, reached: frozenset[str]) -> KeptSetup:
        folder = among.new_folder()
        size = self._copy.save(folder)
        record = SetupRecord(
            key=self._key(),
            commit=commit,
            check=check,
            hosts=reached,
            holds_code=setup_inputs.holds_code(self._workspace, self._layout, self._command, commit, folder),
            generates=setup_inputs.generates(folder),
            run=self._run,
            made=self._clock.time(),
            size=size,
        )
        return keep(folder, record)
