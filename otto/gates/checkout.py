"""The working copy. Each job finds one commit's files there, what setup made, and no more.

The gates and the agents never run at the same time, so they take turns in one copy.
"""

import tempfile
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from otto.files.removal import remove
from otto.gates.kept_setups import KeptSetup
from otto.gates.prepared_folder import PreparedFolder, sweep
from otto.gates.setups import Setups, SetupTools
from otto.gates.shell import ShellCommand
from otto.model.errors import OttoError, Outage
from otto.model.jobs import Hosts
from otto.model.observations import CommandRun
from otto.ports import Copy
from otto.rules.gates.suite import is_usable_base


class GateCheckout:
    def __init__(self, tools: SetupTools, lasting: Path | None) -> None:
        self._tools, self._lasting = tools, lasting
        self._workspace, self._shell = tools.workspace, tools.shell
        self._in_use = ExitStack()
        self._base = ""  # the latest
        self._empty_submodules: dict[str, str] = {}  # of that base, each with the reason
        self.setup_hosts: frozenset[str] | None = None  # those that setup used at a base, once known
        self.renewals = 0  # how often a kept setup was in doubt, and was made anew

    @property
    def hosts(self) -> Hosts:
        network = self._shell.policy.network
        return None if network.open else frozenset(network.allow).union(self.setup_hosts or ())

    def learn(self, hosts: frozenset[str]) -> None:
        self.setup_hosts = hosts.union(self.setup_hosts or ())

    def run(self, command: ShellCommand, commit: str, base: str) -> CommandRun:
        """If setup fails instead, that is the result."""
        run = self._run(command, commit, base)
        if commit != base or (run.check.passed and not run.failures):
            return run
        if self._setups.forget_if_in_doubt(base, run):
            self.renewals += 1
            run = self._run(command, commit, base)
        if is_usable_base(run):
            self._setups.note_failures(base, run)
            return run
        remarks = (f"[{line}]" for line in self._remarks_on_submodules())
        return replace(run, check=run.check.but(output="\n".join([run.check.output, *remarks]).strip()))

    def run_staged(self, command: ShellCommand, commit: str, base: str, head: str) -> tuple[CommandRun, str]:
        """Run it as git runs a hook, with `commit` staged on `head`. Also gives the tree that it left."""
        run = self._run(command, commit, base, staged_on=head)
        if run.setup_failed or run.timed_out:  # one that Otto ended may have left a file half written
            return run, self._workspace.tree(commit)
        return run, self._copy.tree()

    def for_agent(self, commit: str, base: str, branch: str) -> Copy:
        """Where setup fails, the agent may be the one to mend it. It then gets the base's, or none."""
        self._setups.turn_to_branch(branch)
        for each in dict.fromkeys([commit, base]):
            made = self._set_up(each, base)
            if not isinstance(made, CommandRun):
                self._copy.checkout(commit, snapshot=made.folder if made else None, branch=branch)
                return self._copy
        self._copy.checkout(commit, branch=branch)
        return self._copy

    def turn_to(self, commit: str, *, same_work: bool = False) -> None:
        """The change that the next runs are about."""
        self._setups.turn_to(self._workspace.tree(commit), same_work=same_work)

    def close(self) -> None:
        self._in_use.close()
        for name in ("_scratch", "_folder", "_copy", "_setups"):
            vars(self).pop(name, None)
        self._base = ""

    def _run(self, command: ShellCommand, commit: str, base: str, staged_on: str = "") -> CommandRun:
        made = self._set_up(commit, base, altered=command.altered)
        if isinstance(made, CommandRun):
            return made
        self._copy.checkout(commit, snapshot=made.folder if made else None, staged_on=staged_on)
        run, _ = self._shell.run(command, commit, self._copy.place, self.hosts)
        return replace(run, setup=made.record.check if made else None)

    def _set_up(self, commit: str, base: str, *, altered: bool = False) -> KeptSetup | CommandRun | None:
        """What setup makes for this commit, or its failure. None if there is no setup."""
        self._use_base(base)
        if not self._shell.policy.setup:
            self.learn(frozenset())
            return None
        # Only the base's setup has the whole network. It tells which hosts a change's setup may reach.
        if self.setup_hosts is None or not self._setups.differ(base, commit) or self._setups.kept_for(base):
            on_base = self._setups.on_base(base)
            self.learn(self._setups.hosts)
            if commit == base or (
                isinstance(on_base, KeptSetup) and not self._setups.differ(base, commit, on_base.record)
            ):
                return on_base
        return self._setups.on_change(commit, self.hosts, altered=altered)

    def _use_base(self, base: str) -> None:
        if base != self._base:
            known = self._empty_submodules
            self._empty_submodules, self._base = self._copy.use_base(base), base
            self._setups.empty_submodules = sorted(self._empty_submodules)
            for line in self._remarks_on_submodules() if self._empty_submodules != known else ():
                self._tools.journal.emit("note", text=line)

    def _remarks_on_submodules(self) -> list[str]:
        return [
            self._shell.secrets.redact(f"The submodule {path} is empty. {' '.join(reason.split())}")
            for path, reason in self._empty_submodules.items()
        ]

    @cached_property
    def _scratch(self) -> Path:
        self._shell.scratch.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix="prepared-", dir=self._shell.scratch))
        self._in_use.callback(remove, folder)
        return folder

    @cached_property
    def _folder(self) -> PreparedFolder:
        """While another Otto has the lasting one, this run sets up in one of its own."""
        if self._lasting:
            folder = PreparedFolder(self._lasting)
            self._in_use.callback(self._sweep, self._lasting.parent)
            try:
                if folder.take(self._in_use):
                    return folder
            except OSError as error:
                raise Outage(f"Otto cannot keep its working copy in {self._lasting}: {error}.") from error
        return PreparedFolder(self._scratch)

    @cached_property
    def _copy(self) -> Copy:
        copy = self._workspace.copy_in(self._folder.copy, self._shell.sandbox.owner)
        self._in_use.callback(self._leave, copy)
        return copy

    @cached_property
    def _setups(self) -> Setups:
        return Setups(self._tools, self._copy, lasting=self._folder.setups, passing=self._scratch / "changes")

    def _leave(self, copy: Copy) -> None:
        """What stays for the next run is the base, with nothing of an agent's or a change's."""
        if self._folder.path != self._lasting or not self._base:
            return
        with suppress(OSError, OttoError):  # a copy that is not noted is swept away
            made = self._setups.kept_for(self._base)
            copy.checkout(self._base, snapshot=made.folder if made else None)
            self._folder.note_use(self._tools.clock.time(), copy.leave())

    def _sweep(self, parent: Path) -> None:
        with suppress(OSError):
            sweep(parent, self._tools.clock.time())
