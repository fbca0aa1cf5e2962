"""Runs of a few tests on a tree of Otto's making, and the time that all of them together may take."""

import shlex
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from otto.gates.checkout import GateCheckout
from otto.gates.shell import ShellCommand
from otto.model.observations import WHOLE_COMMAND, CommandRun, Family
from otto.model.policy import Policy
from otto.model.results import TestResult
from otto.ports import Clock, Workspace

# All gates of an attempt are to take at most 1.5 times one run of the suite. The rest is Otto's own work.
SHARE = 1.4
SHORT_SUITE = 60  # seconds; a quicker suite gets as long in all as one that takes this
PATIENCE = 10  # seconds beyond three times what is expected, after which a run is taken to hang


@dataclass(frozen=True)
class Selection:
    """Some tests. With no rows, the command's exit code stands for them."""

    rows: tuple[TestResult, ...] = ()
    files: tuple[str, ...] = ()  # for `test_files`
    narrow: bool = True

    @classmethod
    def of(cls, run: CommandRun, families: Iterable[Family]) -> "Selection":
        rows = tuple(row for family in families for row in run.families.get(family, ()))
        paths = {row.path for row in rows}
        return cls(rows, () if "" in paths else tuple(sorted(paths)))

    @property
    def families(self) -> tuple[Family, ...]:
        return tuple(dict.fromkeys(row.family for row in self.rows)) or (WHOLE_COMMAND,)

    def only(self, families: Collection[Family]) -> "Selection":
        if not self.rows:
            return self
        rows = tuple(row for row in self.rows if row.family in families)
        paths = {row.path for row in rows}
        return Selection(rows, tuple(file for file in self.files if file in paths), self.narrow)


class ShortRuns:
    def __init__(
        self,
        policy: Policy,
        workspace: Workspace,
        checkout: GateCheckout,
        clock: Clock,
        base: str,
        commit: str,
    ) -> None:
        self._policy, self._workspace, self._checkout, self._clock = policy, workspace, checkout, clock
        self._base, self._message = base, workspace.message(commit)
        self._started, self.seconds_allowed = clock.time(), 0.0
        self._suite_seconds = 0.0
        self._latest = 0.0  # what the last run took, with the preparing of its copy
        self._slowest: float | None = None  # of the commands that came to their end

    def allow_for(self, suite: CommandRun) -> None:
        """Start the clock, now that the whole suite has run."""
        self._suite_seconds = seconds = suite.check.seconds
        self._started, self.seconds_allowed = self._clock.time(), SHARE * max(seconds, SHORT_SUITE) - seconds

    def expect_whole_runs(self) -> None:
        self._latest = max(self._latest, self._suite_seconds)

    @property
    def seconds_left(self) -> float:
        return self.seconds_allowed - (self._clock.time() - self._started)

    def has_time(self, *, keeping: float = 0) -> bool:
        """Whether one more run fits, with `keeping` seconds left over."""
        return self._latest <= self.seconds_left - keeping

    def run(self, name: str, tree: str, tests: Selection, *, may_hang: bool = False) -> CommandRun:
        """All these commits share one parent and message, so that git does not tell a test where it is.

        Code that lacks a part `may_hang`. It is ended when it takes far longer than expected.
        """
        started = self._clock.time()
        commit = self._workspace.commit(tree, [self._base], self._message)
        timeout = 3 * self._expected(tests) + PATIENCE if may_hang else None
        command = self._command(name, tests, timeout)
        run = self._checkout.run(command, commit, self._base)
        if not run.timed_out:
            self._slowest = max(self._slowest or 0, run.check.seconds)
            self._latest = self._clock.time() - started
        return replace(run, check=run.check.but(short=True, narrowed=command.only is not None))

    def _expected(self, tests: Selection) -> float:
        """The time of these tests in the whole suite, and of all that a run does besides."""
        recorded = sum(row.seconds for row in tests.rows)
        if self._slowest is None or not recorded or not tests.narrow or self._policy.test_files:
            return max(self._suite_seconds, self._slowest or 0)
        return self._slowest + recorded

    def _command(self, name: str, tests: Selection, timeout: float | None) -> ShellCommand:
        if tests.narrow and tests.files and self._policy.test_files:
            line = self._policy.test_files.replace("{files}", _arguments(tests.files))
            return ShellCommand(name, line, runs_tests=True, altered=True, timeout=timeout)
        only = tests.rows if tests.narrow and tests.rows else None
        return ShellCommand(
            name, self._policy.gates["test"], runs_tests=True, only=only, altered=True, timeout=timeout
        )


def _arguments(files: Sequence[str]) -> str:
    return shlex.join(f"./{path}" if path.startswith("-") else path for path in files)
