"""The clean copy in which commands run. Each run finds one commit's files, what setup made, and no more."""

import re
import threading
import uuid
from contextlib import suppress
from dataclasses import replace

from otto.gates.memory import Memory
from otto.gates.pristine import Pristine, remove
from otto.gates.shell import Result, Shell
from otto.model.evidence import Check
from otto.model.jobs import Hosts
from otto.model.policy import Policy
from otto.ports import Copy, Workspace
from otto.rules.paths import Layout, is_program

SETUP = "setup"
_BUILDS = re.compile(r"\b(?:run|yarn|pnpm|make) +(?:build|compile)\b|\btsc\b|\bcmake\b")
# Other people's code, and the output of Cargo, which notices a changed source by itself.
_FOREIGN = re.compile(r"(?:^|/)(?:\.[^/]+|node_modules|site-packages|bin|vendor|target)/")


class Bench:
    def __init__(
        self, policy: Policy, workspace: Workspace, shell: Shell, layout: Layout, memory: Memory
    ) -> None:
        self._policy, self._workspace, self._shell, self._layout = policy, workspace, shell, layout
        self._memory = memory
        self._store = shell.scratch / f"pristine-{uuid.uuid4().hex[:8]}"
        self._copy: Copy | None = None
        self._saved: tuple[Pristine, Pristine] | None = None  # the copy's and its home's
        self.setup: Check | None = None  # the run that prepared the copy
        self._built = ""  # the commit on which setup ran
        self._holds_code = False  # setup copied or compiled the code, so it is stale after any edit
        self._learned: frozenset[str] | None = None  # the hosts that setup used at a base, once known
        self._learning = threading.Lock()

    @property
    def hosts(self) -> Hosts:
        network = self._policy.network
        return None if network.open else frozenset(network.allow).union(self._learned or ())

    def learn(self, hosts: frozenset[str]) -> None:
        with self._learning:
            self._learned = hosts.union(self._learned or ())

    def run(self, name: str, command: str, commit: str, base: str, *, once: bool = False) -> Result:
        """Run a command, and once more if it fails. If setup fails instead, that is the result."""
        for again in (False,) if once else (False, True):
            if failed := self._ready(commit, base):
                return Result(failed)
            assert self._copy
            result = self._shell.run(name, command, commit, self._copy.place, self.hosts)
            if result.check.passed:
                return replace(result, check=result.check.but(flaky=again))
        return result

    def check_base(self, gate: str, base: str) -> Check | None:
        """Run a gate on the base. None if it is remembered to be green there."""
        command = self._policy.gates[gate]
        if green := self._memory.recall(base, command):
            self.learn(green.hosts)
            return None
        check = self.run(f"{gate} on the base", command, base, base).check
        if check.passed:
            self._memory.keep(base, command, self._learned or frozenset())
        return check

    def close(self) -> None:
        if self._copy:
            self._copy.remove()
        remove(self._store)
        self._copy, self._saved, self._built = None, None, ""

    def _ready(self, commit: str, base: str) -> Check | None:
        if self._built and self._serves(self._built, commit):
            # A run can leave behind what only a new copy gets rid of, such as folders nested without end.
            with suppress(OSError, RecursionError):
                self._restore(commit)
                return None
        # Setup has the whole network at the base alone, so it runs there whenever that will do.
        at_base = self._learned is None or self._serves(base, commit)
        failed = self._set_up(base, None) if at_base else None
        if not at_base or (commit != base and (failed or not self._serves(base, commit))):
            failed = self._set_up(commit, self.hosts)
        if not failed:
            self._restore(commit)
        return failed

    def _restore(self, commit: str) -> None:
        assert self._copy and self._saved
        self._copy.checkout(commit)
        self._saved[0].restore(self._workspace.paths(commit))
        self._saved[1].restore(())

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
                self.setup = result.check.but(flaky=last)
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
        builds = bool(_BUILDS.search(self._policy.setup or ""))
        self._holds_code = builds or self._copied(commit, tracked, self._saved)
        return None

    def _copied(self, commit: str, tracked: list[str], saved: tuple[Pristine, Pristine]) -> bool:
        """Whether setup left something made from a source file, or a copy as `pip install .` does."""
        sources: dict[str, list[str]] = {}
        for path in filter(is_program, tracked):
            sources.setdefault(_stem(path), []).append(path)
        in_copy = saved[0].files()
        for made, file in [*in_copy.items(), *saved[1].files().items()]:
            for path in sources.get(_stem(made), ()):
                built = made in in_copy and not _FOREIGN.search(made)
                # Among thousands of installed files, a copy also keeps the name of its folder.
                tail = path.removeprefix("src/").removeprefix("lib/").split("/")[-2:]
                if (built or made.split("/")[-len(tail) :] == tail) and self._layout.role(path) == "code":
                    content = self._workspace.read(commit, path) or b""
                    if content.strip() and (built or content == file.read_bytes()):
                        return True
        return False


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0] or path
