"""The clean copy in which commands run. Each run finds one commit's files, what setup made, and no more."""

import re
import threading
import uuid
from dataclasses import replace
from pathlib import PurePosixPath

from otto.gates.pristine import Pristine, remove
from otto.gates.shell import Result, Shell
from otto.model.evidence import Check
from otto.model.jobs import Hosts
from otto.model.policy import Policy
from otto.ports import Copy, Workspace
from otto.rules.paths import Layout, is_program

SETUP = "setup"
# Go and Cargo notice a changed source by themselves when they test.
_BUILDS = re.compile(r"(?<!cargo )(?<!go )(?<![\w./-])(?:build|compile|tsc)(?![\w./-])")


class Bench:
    def __init__(self, policy: Policy, workspace: Workspace, shell: Shell, layout: Layout) -> None:
        self._policy, self._workspace, self._shell, self._layout = policy, workspace, shell, layout
        self._store = shell.scratch / f"pristine-{uuid.uuid4().hex[:8]}"
        self._copy: Copy | None = None
        self._saved: tuple[Pristine, Pristine] | None = None  # the copy's and its home's
        self._built = ""  # the commit on which setup ran
        self._holds_code = False  # setup copied or compiled the code, so it is stale after any edit
        self.learned: frozenset[str] | None = None  # the hosts that setup used at a base, once known
        self._learning = threading.Lock()

    @property
    def hosts(self) -> Hosts:
        network = self._policy.network
        return None if network.open else frozenset(network.allow).union(self.learned or ())

    def learn(self, hosts: frozenset[str]) -> None:
        with self._learning:
            self.learned = hosts.union(self.learned or ())

    def run(self, name: str, command: str, commit: str, base: str) -> Result:
        """Run a command, and once more if it fails. If setup fails instead, that is the result."""
        if failed := self._ready(commit, base):
            return Result(failed)
        first = self._once(name, command, commit)
        if first.check.passed:
            return first
        second = self._once(name, command, commit)
        return replace(second, check=second.check.but(flaky=second.check.passed))

    def run_once(self, name: str, command: str, commit: str, base: str) -> Result:
        failed = self._ready(commit, base)
        return Result(failed) if failed else self._once(name, command, commit)

    def close(self) -> None:
        if self._copy:
            self._copy.remove()
        remove(self._store)
        self._copy, self._saved, self._built = None, None, ""

    def _once(self, name: str, command: str, commit: str) -> Result:
        assert self._copy and self._saved
        self._copy.checkout(commit)
        self._saved[0].restore(self._workspace.paths(commit))
        self._saved[1].restore(())
        return self._shell.run(name, command, commit, self._copy.place, self.hosts)

    def _ready(self, commit: str, base: str) -> Check | None:
        """Setup has the whole network at the base alone, so it runs there whenever that will do."""
        if self._built and self._serves(self._built, commit):
            return None
        if self.learned is None or self._serves(base, commit):
            failed = self._set_up(base, None)
            if commit == base or (not failed and self._serves(base, commit)):
                return failed
        return self._set_up(commit, self.hosts)

    def _serves(self, built: str, commit: str) -> bool:
        """Whether what setup made at one commit is right for another."""
        if built == commit or not self._policy.setup:
            return True
        return not any(
            self._layout.feeds_setup(change.path)
            or (self._holds_code and self._layout.role(change.path) == "code")
            for change in self._workspace.changes(built, commit)
        )

    def _set_up(self, commit: str, hosts: Hosts) -> Check | None:
        for last in (False, True):
            self.close()
            self._copy = copy = self._workspace.copy("gates", commit)
            if not self._policy.setup:
                self.learn(frozenset())
                break
            result = self._shell.run(SETUP, self._policy.setup, commit, copy.place, hosts)
            if hosts is None:
                self.learn(result.reached)
            if result.check.passed:
                break
            if last:
                return result.check
        copy.prepared()
        tracked = self._workspace.paths(commit)
        self._saved = (
            Pristine(copy.place.path, self._store / "copy", tracked),
            Pristine(copy.place.home, self._store / "home", ()),
        )
        self._built = commit
        self._holds_code = bool(_BUILDS.search(self._policy.setup or "")) or self._copied(commit, tracked)
        return None

    def _copied(self, commit: str, tracked: list[str]) -> bool:
        """Whether setup left a second copy of a source file, as `pip install .` does."""
        sources: dict[str, list[str]] = {}
        for path in filter(is_program, tracked):
            sources.setdefault(PurePosixPath(path).name, []).append(path)
        for saved in self._saved or ():
            for made, file in saved.files().items():
                # Among thousands of installed files, a copy also keeps the name of its folder.
                for path in sources.get(file.name, ()):
                    parts = path.removeprefix("src/").removeprefix("lib/").split("/")[-2:]
                    if made.split("/")[-len(parts) :] == parts and self._layout.role(path) == "code":
                        content = self._workspace.read(commit, path) or b""
                        if content.strip() and content == file.read_bytes():
                            return True
        return False
