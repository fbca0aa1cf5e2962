"""Runs `setup` when its inputs are new, and otherwise finds what it made before.

What it makes on a base lasts. What it makes on a change, whose code nobody has approved, serves that
change alone and goes with the run.
"""

import shlex
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from otto.gates import setup_inputs
from otto.gates.kept_setups import KeptSetup, KeptSetups, SetupRecord, forget, keep
from otto.gates.prepared_folder import is_too_old
from otto.gates.shell import Shell, ShellCommand
from otto.model.evidence import Check
from otto.model.jobs import Hosts, Place
from otto.model.observations import CommandRun
from otto.ports import Clock, Copy, Journal, Workspace
from otto.rules.gates.suite import is_usable_base
from otto.rules.paths import Layout
from otto.stacks import diagnosis, python_version
from otto.stacks.folder import Folder

SETUP = "setup"
MOST_FOR_A_CHANGE = 3  # where setup builds the code: the new code, the old code and one more
_PROBED = 20  # files, since some may be empty or submodules
_NO_ACCESS_TIMES = (
    "The file system of OTTO_HOME keeps no access times, so Otto cannot see which files setup reads. "
    "It runs setup again after any edit. Mount it with relatime to save that."
)


def run_setup(shell: Shell, place: Place, commit: str, hosts: Hosts) -> tuple[CommandRun, frozenset[str]]:
    """The run, and the hosts that it reached."""
    run, reached = shell.run(ShellCommand(SETUP, shell.policy.setup or ""), commit, place, hosts)
    return replace(run, setup_failed=not run.check.passed), reached


@dataclass(frozen=True)
class SetupTools:
    """What it takes to run setup and to tell its inputs, in whichever working copy."""

    workspace: Workspace
    shell: Shell
    layout: Layout
    journal: Journal
    clock: Clock


class Setups:
    def __init__(self, tools: SetupTools, copy: Copy, *, lasting: KeptSetups, passing: Path) -> None:
        self._workspace, self._shell, self._layout = tools.workspace, tools.shell, tools.layout
        self._journal, self._clock, self._copy = tools.journal, tools.clock, copy
        self._command = tools.shell.policy.setup or ""
        self._recompiled = setup_inputs.recompiled_by_the_tests(tools.shell.policy)
        self._lasting, self._passing = lasting, KeptSetups(passing, MOST_FOR_A_CHANGE)
        self._run_id = str(tools.shell.scratch)  # no other run of Otto has it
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

    def on_change(self, commit: str, hosts: Hosts, *, altered: bool) -> KeptSetup | CommandRun:
        """`altered` is a tree that Otto made from the change, whose own setup has run."""
        found = self._find(self._passing, commit)
        if not found and altered:
            found = self._find(self._passing, commit, but_for_metadata=True)
        return found or self._make(self._passing, commit, hosts)

    def differ(
        self, one: str, other: str, made: SetupRecord | None = None, *, but_for_metadata: bool = False
    ) -> bool:
        harmless = self._recompiled
        if but_for_metadata and made and made.only_installed:
            harmless += (".py",)  # a build backend reads a module for its version and summary
        changes = self._workspace.changes(one, other)
        return any(setup_inputs.is_input(self._layout, change, made, harmless) for change in changes)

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

    def forget_if_in_doubt(self, base: str, run: CommandRun) -> bool:
        """Whether the base's may be to blame for what fails in this run on the base, and is now gone."""
        was_in_doubt = False
        while (kept := self.kept_for(base)) and self._is_in_doubt(kept.record, base, run):
            forget(kept)
            del self._of_base[base]
            was_in_doubt = True
        return was_in_doubt

    def note_failures(self, base: str, run: CommandRun) -> None:
        """What fails on the very tree that setup ran on needs no new setup to confirm it on later ones."""
        kept = self.kept_for(base)
        if kept and self._was_made_on(kept.record, base) and _failing(run) - kept.record.failing:
            record = kept.record.but(failing=kept.record.failing | _failing(run))
            self._of_base[base] = keep(kept.folder, record)

    def _is_in_doubt(self, made: SetupRecord, base: str, run: CommandRun) -> bool:
        if is_usable_base(run):
            return not (self._was_made_on(made, base) or _failing(run) <= made.failing)
        # The machine may have changed under what an earlier run set up.
        return made.run != self._run_id or not self._was_made_on(made, base)

    def _was_made_on(self, made: SetupRecord, base: str) -> bool:
        return self._workspace.tree(made.commit) == self._workspace.tree(base)

    def _key(self) -> str:
        shell, where = self._shell, str(self._copy.place.path)
        return setup_inputs.key(self._command, shell.env, where, shell.sandbox.name, self.empty_submodules)

    def _find(self, among: KeptSetups, commit: str, *, but_for_metadata: bool = False) -> KeptSetup | None:
        key, now = self._key(), self._clock.time()
        for kept in among.newest_first():
            record = kept.record
            is_usable = record.key == key and not is_too_old(record.made, now)
            if not is_usable or not self._workspace.has(record.commit):
                continue
            # One pull request's base may be a branch whose code the others do not have.
            is_merged = among is self._passing or self._workspace.contains(commit, record.commit)
            if is_merged and not self.differ(
                record.commit, commit, record, but_for_metadata=but_for_metadata
            ):
                return kept
        return None

    def _make(self, among: KeptSetups, commit: str, hosts: Hosts) -> KeptSetup | CommandRun:
        """Setup that fails is tried once more, from the start."""
        if failed := self._failed.get((commit, hosts)):
            return failed
        paths = self._workspace.paths(commit)
        if refusal := self._with_the_wrong_python(commit, paths):
            self._failed[commit, hosts] = refusal
            return refusal
        self._journal.emit("note", text=f"Running setup at {commit[:7]}.")
        for again in (False, True):
            self._copy.checkout(commit)
            self._copy.watch_reads()
            run, reached = run_setup(self._shell, self._copy.place, commit, hosts)
            if among is self._lasting:
                self.hosts |= reached
            if run.check.passed:
                check = run.check.but(flaky=again)
                self._journal.emit("check", **check.model_dump())
                return self._save(among, check, reached, paths)
            if not again:
                said = diagnosis.telling_line(run.check.output)
                self._journal.emit("note", text=f"Setup exits {run.check.code} ({said}). Trying once more.")
        self._failed[commit, hosts] = run
        return run

    def _with_the_wrong_python(self, commit: str, paths: list[str]) -> CommandRun | None:
        """Setup's failure, where that is certain and pip would take many minutes to come to it."""
        root = Folder(paths, partial(self._workspace.read, commit))
        for line in python_version.checks_before(self._command, root):
            self._copy.checkout(commit)
            run = self._probe(line, commit)
            if python_version.has_failed(run.check.output):
                shown = self._shell.secrets.redact(self._command)
                return replace(run, check=run.check.but(name=SETUP, command=shown), setup_failed=True)
        return None

    def _probe(self, line: str, commit: str) -> CommandRun:
        return self._shell.run(ShellCommand("probe", line), commit, self._copy.place, frozenset())[0]

    def _save(self, among: KeptSetups, check: Check, reached: frozenset[str], paths: list[str]) -> KeptSetup:
        commit = check.commit
        read = self._files_read(commit, paths)
        folder = among.new_folder()
        size = self._copy.save(folder)
        record = SetupRecord(
            key=self._key(),
            commit=commit,
            check=check,
            hosts=reached,
            holds_code=setup_inputs.holds_code(self._workspace, self._layout, self._command, commit, folder),
            only_installed=setup_inputs.only_installed(folder),
            read=read,
            read_in_full=setup_inputs.read_in_full(read or (), paths),
            run=self._run_id,
            made=self._clock.time(),
            size=size,
        )
        return keep(folder, record)

    def _files_read(self, commit: str, paths: list[str]) -> frozenset[str] | None:
        """Where setup seems to have read nothing, a job that does read shows whether that can be seen."""
        written = self._copy.files_written()  # every file system shows that, and a hard link is among them
        if read := self._copy.files_read():
            return read | written
        files = shlex.join(f"./{path}" for path in paths[:_PROBED])
        self._probe(f"head -c 1 {files}", commit)
        if self._copy.files_read():
            return written
        self._journal.emit("note", text=_NO_ACCESS_TIMES)
        return None


def _failing(run: CommandRun) -> frozenset[str]:
    return frozenset([*(test.id for test in run.failures), *run.results.not_loaded])
