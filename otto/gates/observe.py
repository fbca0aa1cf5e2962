"""Makes every run that the gates need for one change, in order, and returns what they showed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from otto.gates import canary, concerned, old_tests
from otto.gates.base import BaseGates
from otto.gates.change import ChangeUnderTest
from otto.gates.checkout import GateCheckout
from otto.gates.new_tests import NewTestRunner
from otto.gates.roles import RoleFinder
from otto.gates.shell import ShellCommand
from otto.gates.short_runs import Selection, ShortRuns
from otto.model.observations import CommandRun, Family, FileEdit, GateRun, Observations
from otto.model.policy import Policy
from otto.ports import Workspace
from otto.rules.gates import expectations, lineage, lost, proof, suite
from otto.rules.gates.matching import FamilyIndex
from otto.rules.paths import Layout

AGAIN = "the failed tests, once more"
BASE_AGAIN = "the same tests on the base, once more"


@dataclass(frozen=True)
class Observer:
    policy: Policy
    workspace: Workspace
    layout: Layout
    checkout: GateCheckout
    bases: BaseGates
    short: ShortRuns
    base: str
    commit: str

    def whole_suite(self, edits: Sequence[FileEdit]) -> tuple[ChangeUnderTest, Observations]:
        on_base = self.bases.result("test", self.base)
        on_change, flaky = self._suite_on_change(on_base)
        self.short.allow_for(on_change)
        families = {*on_base.families, *on_change.families}
        reported = FamilyIndex(families) if families else None
        roles = RoleFinder(self.workspace, self.layout, self.base, self.commit, reported).roles(edits)
        change = ChangeUnderTest(self.workspace, self.layout, self.base, self.commit, edits, roles)

        def against(on_base: CommandRun) -> Observations:
            traced = lineage.trace(change.summary, on_base, on_change)
            return Observations(change.summary, on_base, on_change, traced, flaky)

        seen = against(on_base)
        if self._base_is_in_doubt(seen):
            was_green = on_base.check.code == 0
            on_base = self.bases.ask_again("test", self.base)
            if was_green and on_base.check.passed and on_base.check.code != 0:
                # The change's run stopped at failures that turn out to be the base's.
                on_change, flaky = self._suite_on_change(on_base)
            seen = against(on_base)
            self.short.allow_for(on_change)
        if suite.passes(seen.base, seen.change):
            self.bases.remember("test", self.commit, on_change)
        return change, seen

    def short_runs(self, change: ChangeUnderTest, seen: Observations, kind: str | None) -> Observations:
        seconds = self.short.seconds_allowed
        seen = replace(seen, canary=canary.observe(change, self.short, seen))
        old, left_out = concerned.old_tests(change, seen, seconds)
        if old:
            seen = replace(seen, old_tests=old_tests.observe(change, self.short, old, left_out))
        for_proof = proof.why_none_applies(seen.summary, self.policy, kind) is None
        is_vaguer = any(loss.kind == "vaguer" for edit in seen.summary.tests.edits for loss in edit.losses)
        is_needed = for_proof or expectations.failing(seen) or (is_vaguer and seen.summary.blocks)
        if is_needed and (new := concerned.new_tests(change, seen, seconds)):
            runner = NewTestRunner(change, self.short, seen, new, bool(self.policy.test_files))
            seen = replace(seen, new_tests=runner.observe(for_proof=for_proof))
        return old_tests.confirm(change, self.short, old, seen) if old else seen

    def other_gate(self, name: str) -> GateRun:
        """One that fails is run once more, and then on the base."""
        command = ShellCommand(name, self.policy.gates[name])
        run = self.checkout.run(command, self.commit, self.base)
        if not run.check.passed:
            run = self.checkout.run(command, self.commit, self.base)
            run = replace(run, check=run.check.but(flaky=run.check.passed))
        if not run.check.passed:
            return GateRun(name, run, self.bases.ask_again(name, self.base))
        self.bases.remember(name, self.commit, run)
        return GateRun(name, run)

    def _suite_on_change(self, on_base: CommandRun) -> tuple[CommandRun, tuple[Family, ...]]:
        """Its run, and the tests that passed only in a second one."""
        is_nearly_green = on_base.check.passed and on_base.check.code != 0
        command = ShellCommand("test", self.policy.gates["test"], runs_tests=True, forgiving=is_nearly_green)
        first = self.checkout.run(command, self.commit, self.base)
        if first.setup_failed or suite.passes(on_base, first):
            return first, ()
        failed = tuple(dict.fromkeys(test.family for test in suite.new_failures(on_base, first)))
        # A test that passes by itself may be spoiled by another, so only the whole suite can clear it.
        if failed and not first.timed_out:
            again = self.short.run(AGAIN, self.commit, Selection.of(first, failed))
            if any(again.outcome(family) == "failed" for family in failed):
                return first, ()
        second = self.checkout.run(command, self.commit, self.base)
        if suite.passes(on_base, second):
            return replace(second, check=second.check.but(flaky=True)), failed
        return second, ()

    def _base_is_in_doubt(self, seen: Observations) -> bool:
        """Whether the base may no longer do what is remembered, where that blames or excuses the change."""
        if not seen.base.check.passed:
            return False
        failing = {test.family for test in seen.change.failures}
        in_question = failing | {test.family for test in lost.lost_tests(seen)}
        untouched = [f for f in seen.base.families if f in in_question and f not in seen.lineage.edits]
        if not untouched:
            return not failing and not suite.passes(seen.base, seen.change)
        run = self.short.run(BASE_AGAIN, self.base, Selection.of(seen.base, untouched))
        return any(run.outcome(family) != seen.base.outcome(family) for family in untouched)
