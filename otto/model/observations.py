"""All that the gates saw of one change. `rules.gates` judges from this alone, and runs nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from otto.model.evidence import Change, Check, Location
from otto.model.results import FAILING, Results, TestResult
from otto.model.source import Loss, TestCase, TestChanges, TestEdit

FileRole = Literal["code", "test", "doc", "runner", "manifest", "checker", "workflow", "tooling"]
Family = tuple[str, tuple[str, ...], str]  # one test with all its rows: see TestResult.family
FamilyOutcome = Literal["passed", "failed", "skipped", "not-loaded", "absent"]

# Where no runner reports its tests, the exit code stands for this one.
WHOLE_COMMAND: Family = ("", (), "")


@dataclass(frozen=True)
class FileEdit:
    change: Change
    old: bytes | None  # None where there is no such file
    new: bytes | None

    @property
    def path(self) -> str:
        return self.change.path

    @cached_property
    def old_text(self) -> str:
        return as_text(self.old)

    @cached_property
    def new_text(self) -> str:
        return as_text(self.new)


def as_text(content: bytes | None) -> str:
    return (content or b"").decode("utf-8-sig", errors="replace")


@dataclass(frozen=True)
class CommandRun:
    """One run of a gate's command, or of the setup that failed before it."""

    check: Check
    results: Results = field(default_factory=Results)
    setup: Check | None = None  # the run that prepared its copy
    setup_failed: bool = False
    timed_out: bool = False
    went_on: bool = False  # past the tests that failed, and nothing else in the command failed
    shows_canary: bool = False  # its output has the words of a test that was broken on purpose

    @cached_property
    def families(self) -> dict[Family, list[TestResult]]:
        rows: dict[Family, list[TestResult]] = {}
        for test in self.results.tests:
            rows.setdefault(test.family, []).append(test)
        return rows

    @cached_property
    def failures(self) -> list[TestResult]:
        return [test for test in self.results.tests if test.status in FAILING]

    def outcome(self, family: Family) -> FamilyOutcome:
        if self.setup_failed:
            return "absent"
        if family == WHOLE_COMMAND:
            return "failed" if self.check.code else "passed"
        statuses = {row.status for row in self.families.get(family, ())}
        if statuses & FAILING:
            return "failed"
        if "passed" in statuses:
            return "passed"
        if statuses:
            return "skipped"
        return "not-loaded" if family[0] in self.results.not_loaded else "absent"


@dataclass(frozen=True)
class ChangeSummary:
    """What the change touches, by the files' roles and by the parser."""

    roles: Mapping[str, frozenset[FileRole]]  # a Rust file may hold code and tests, a manifest several roles
    added: frozenset[str] = frozenset()
    deleted: frozenset[str] = frozenset()
    tests: TestChanges = field(default_factory=TestChanges)
    lost_doctests: tuple[Loss, ...] = ()
    edited_doctests: tuple[str, ...] = ()  # the files
    blocks: tuple[Location, ...] = ()  # of the code, the most telling first. None: no behaviour changed.
    words_dropped: frozenset[str] = frozenset()  # that the tests' files use less often than they did
    code_digest: str = ""

    def paths(self, *roles: FileRole) -> list[str]:
        return [path for path, touched in self.roles.items() if touched.intersection(roles)]


@dataclass(frozen=True)
class Lineage:
    """The runner's results on both sides, joined with what the parser found."""

    successors: dict[Family, list[Family]] = field(default_factory=dict)  # for each test of the base
    edits: dict[Family, list[TestEdit]] = field(default_factory=dict)  # by the test of the base
    own: dict[Family, list[TestEdit]] = field(default_factory=dict)  # new, edited, or with more rows
    not_run: list[TestCase] = field(default_factory=list)  # new or edited, and without a result
    # Tests of the base that live on, and gave some of their checks to this test, which does not run.
    stranded: dict[Family, TestCase] = field(default_factory=dict)

    @cached_property
    def added(self) -> list[Family]:
        """The change's own tests that no test of the base became."""
        heirs = {heir for successors in self.successors.values() for heir in successors}
        return [family for family in self.own if family not in heirs]

    def is_edited(self, old: Family) -> bool:
        return any(edit.edited for edit in self.edits.get(old, ()))


@dataclass(frozen=True)
class CanaryRuns:
    """Tests that pass were made to fail at their last line."""

    broken: Mapping[Family, Family | None]  # each, with what it was on the base if it is an old test
    names: tuple[str, ...]  # for people
    on_change: CommandRun
    on_base: CommandRun | None = None  # only if they did not fail on the change


@dataclass(frozen=True)
class OldTestRuns:
    """The old tests that the change edited or could disturb, as the base has them."""

    tests: tuple[Family, ...]
    on_new_code: tuple[CommandRun, ...]  # run again before the change is blamed
    on_base: CommandRun | None = None  # likewise
    left_out: int = 0  # for want of time


@dataclass(frozen=True)
class NewTestRuns:
    """The change's own tests."""

    tests: tuple[Family, ...]
    on_old_code: CommandRun
    # With the behaviour taken out and the names kept. If there is no name to keep, that is the old code.
    taken_out: tuple[CommandRun, ...]
    names_kept: bool
    coins: int  # how many of them are new or edited, and so may pass by luck
    on_new_code: tuple[CommandRun, ...] = ()
    # With exit codes alone: the old code without the change's tests, where that may fail too.
    old_suite: CommandRun | None = None
    without_block: Mapping[int, CommandRun] = field(default_factory=dict)  # by its place in `blocks`
    seconds_allowed: float = 0  # for all runs after that of the whole suite
    mere_calls: frozenset[Family] = frozenset()  # they call the new code, and check nothing of what it gives
    changed_words: frozenset[str] = frozenset()  # of programs in which Otto may have missed a name
    left_in: tuple[str, ...] = ()  # the files with new code that Otto cannot take out without its names
    nothing_taken_out: bool = False  # with its names kept, the code is the change's own


@dataclass(frozen=True)
class GateRun:
    """A gate other than `test`."""

    name: str
    on_change: CommandRun
    on_base: CommandRun | None = None  # only if it failed on the change


@dataclass(frozen=True)
class Observations:
    summary: ChangeSummary
    base: CommandRun  # the whole suite
    change: CommandRun  # the whole suite
    lineage: Lineage
    flaky: tuple[Family, ...] = ()  # failed in one run of the whole suite on the change, passed in another
    canary: CanaryRuns | None = None
    old_tests: OldTestRuns | None = None
    new_tests: NewTestRuns | None = None
    other_gates: tuple[GateRun, ...] = ()

    @property
    def reported(self) -> bool:
        """Whether there are results for each test, rather than exit codes alone."""
        return self.base.results.reported or self.change.results.reported
