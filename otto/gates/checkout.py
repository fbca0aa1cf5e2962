"""The clean copy in which commands run. Each run finds one commit's files, what setup made, and no more."""

import re
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from otto.files.removal import remove
from otto.gates.shell import Shell, ShellCommand
from otto.gates.snapshot import SetupSnapshot
from otto.model.evidence import Check
from otto.model.jobs import Hosts
from otto.model.observations import CommandRun
from otto.model.policy import Policy
from otto.ports import Copy, Workspace
from otto.rules.paths import Layout, is_program

SETUP = "setup"
_BUILDS = re.compile(r"\b(?:run|yarn|pnpm|make) +(?:build|compile)\b|\btsc\b|\bcmake\b")
# Other people's code, and the output of Cargo, which notices a changed source by itself.
_FOREIGN = re.compile(r"(?:^|/)(?:\.[^/]+|node_modules|site-packages|bin|vendor|target)/")


@dataclass(frozen=True)
class PreparedCopy:
    copy: Copy
    commit: str  # on which setup ran
    setup: Check | None
    files: SetupSnapshot
    home: SetupSnapshot
    holds_code: bool  # setup copied or compiled the code, so it is stale after any edit


class GateCheckout:
    def __init__(self, policy: Policy, workspace: Workspace, shell: Shell, layout: Layout) -> None:
        self._policy, self._workspace, self._shell, self._layout = policy, workspace, shell, layout
        self._store = shell.scratch / f"snapshot-{uuid.uuid4().hex[:8]}"
        self._prepared: PreparedCopy | None = None
        self._failed: CommandRun | None = None  # the last setup that failed twice
        self.setup_hosts: frozenset[str] | None = None  # those that setup used at a base, once known

    @property
    def hosts(self) -> Hosts:
        network = self._policy.network
        return None if network.open else frozenset(network.allow).union(self.setup_hosts or ())

    def learn(self, hosts: frozenset[str]) -> None:
        self.setup_hosts = hosts.union(self.setup_hosts or ())

    def run(self, command: ShellCommand, commit: str, base: str) -> CommandRun:
        """If setup fails instead, that is the result."""
        prepared = self._ready(commit, base)
        if isinstance(prepared, CommandRun):
            return prepared
        run, _ = self._shell.run(command, commit, prepared.copy.place, self.hosts)
        return replace(run, setup=prepared.setup)

    def run_setup(self, copy: Copy, commit: str, hosts: Hosts) -> CommandRun:
        run, reached = self._shell.run(
            ShellCommand(SETUP, self._policy.setup or ""), commit, copy.place, hosts
        )
        if hosts is None:
            self.learn(reached)
        return replace(run, setup_failed=not run.check.passed)

    def close(self) -> None:
        if self._prepared:
            self._prepared.copy.remove()
        remove(self._store)
        self._prepared = None

    def _ready(self, commit: str, base: str) -> PreparedCopy | CommandRun:
        if self._prepared and self._serves(self._prepared.commit, commit):
            # A run can leave behind what only a new copy gets rid of, such as folders nested without end.
            with suppress(OSError, RecursionError):
                return self._restore(self._prepared, commit)
        # Setup has the whole network at the base alone, so it runs there whenever that will do.
        if self.setup_hosts is None or self._serves(base, commit):
            prepared = self._set_up(base, None)
            if commit != base and (isinstance(prepared, CommandRun) or not self._serves(base, commit)):
                prepared = self._set_up(commit, self.hosts)
        else:
            prepared = self._set_up(commit, self.hosts)
        return prepared if isinstance(prepared, CommandRun) else self._restore(prepared, commit)

    def _restore(self, prepared: PreparedCopy, commit: str) -> PreparedCopy:
        prepared.copy.checkout(commit)
        prepared.files.restore(self._workspace.paths(commit))
        prepared.home.restore(())
        return prepared

    def _serves(self, built: str, commit: str) -> bool:
        """Whether what setup made at one commit is right for another."""
        if built == commit or not self._policy.setup:
            return True
        holds_code = self._prepared is not None and self._prepared.holds_code
        return not any(
            self._layout.feeds_setup(change.path) or (holds_code and self._layout.role(change.path) == "code")
            for change in self._workspace.changes(built, commit)
        )

    def _set_up(self, commit: str, hosts: Hosts) -> PreparedCopy | CommandRun:
        """Setup that fails is tried once more, in a new copy."""
        if self._failed and self._failed.check.commit == commit:
            return self._failed
        self.close()
        if not self._policy.setup:
            self.learn(frozenset())
            return self._save(self._workspace.copy("gates", commit), commit, None)
        for again in (False, True):
            copy = self._workspace.copy("gates", commit)
            run = self.run_setup(copy, commit, hosts)
            if run.check.passed:
                return self._save(copy, commit, run.check.but(flaky=again))
            copy.remove()
        self._failed = run
        return run

    def _save(self, copy: Copy, commit: str, setup: Check | None) -> PreparedCopy:
        copy.prepared()
        tracked = self._workspace.paths(commit)
        files = SetupSnapshot(copy.place.path, self._store / "copy", tracked)
        home = SetupSnapshot(copy.place.home, self._store / "home", ())
        builds = bool(_BUILDS.search(self._policy.setup or ""))
        holds_code = builds or self._made_from_code(commit, tracked, files, home)
        self._prepared = PreparedCopy(copy, commit, setup, files, home, holds_code)
        return self._prepared

    def _made_from_code(
        self, commit: str, tracked: Sequence[str], files: SetupSnapshot, home: SetupSnapshot
    ) -> bool:
        """Whether setup left something built from a source file, or a copy of one as `pip install .` does."""
        sources: dict[str, list[str]] = {}
        for path in filter(is_program, tracked):
            sources.setdefault(_stem(path), []).append(path)
        in_copy = files.files()
        for made, file in [*in_copy.items(), *home.files().items()]:
            is_built = made in in_copy and not _FOREIGN.search(made)
            for source in sources.get(_stem(made), ()):
                if not (is_built or _may_be_a_copy(made, source)) or self._layout.role(source) != "code":
                    continue
                content = self._workspace.read(commit, source) or b""
                if content.strip() and (is_built or content == file.read_bytes()):
                    return True
        return False


def _may_be_a_copy(made: str, source: str) -> bool:
    """Among thousands of installed files, a copy keeps its folder's name too. Pip's own copies aside."""
    tail = source.removeprefix("src/").removeprefix("lib/").split("/")[-2:]
    return made.split("/")[-len(tail) :] == tail and "/_vendor/" not in made


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0] or path
