"""Runs the change's own tests: on the old code, with its behaviour taken out, and without each block."""

from dataclasses import dataclass, replace

from otto.gates import own_tests
from otto.gates.change import ChangeUnderTest
from otto.gates.short_runs import Selection, ShortRuns
from otto.model.observations import CommandRun, NewTestRuns, Observations
from otto.rules.gates import expectations, proof

ON_NEW_CODE = "its tests by themselves, which must pass"
ON_OLD_CODE = "its tests on the old code, which must fail"
NAMES_KEPT = "its tests with its names kept and its behaviour taken out, which must fail"
OLD_SUITE = "old tests on that code, which must pass"


@dataclass(frozen=True)
class NewTestRunner:
    change: ChangeUnderTest
    short: ShortRuns
    seen: Observations
    tests: Selection
    has_test_files: bool

    def observe(self, *, for_proof: bool) -> NewTestRuns:
        """Without `for_proof`, it only finds which of them reject the old code."""
        if self._is_narrowed():
            run = self.short.run(ON_NEW_CODE, self.change.commit, self.tests)
            if any(run.outcome(family) == "passed" for family in self.tests.families):
                return self._observe((run,), for_proof=for_proof)
        # They cannot be picked out, or none of them passes outside the whole suite.
        self.short.expect_whole_runs()
        in_the_whole_suite = replace(self, tests=replace(self.tests, narrow=False, files=()))
        return in_the_whole_suite._observe((), for_proof=for_proof)

    def _observe(self, on_new_code: tuple[CommandRun, ...], *, for_proof: bool) -> NewTestRuns:
        tree = self.change.old_code()
        on_old_code = self.short.run(ON_OLD_CODE, tree, self.tests, may_hang=True)
        own = {*self.seen.lineage.own, *own_tests.doctests(self.change, self.seen.change)}
        runs = NewTestRuns(
            tests=self.tests.families,
            on_old_code=on_old_code,
            taken_out=(on_old_code,),
            names_kept=False,
            coins=max(len(own.intersection(self.tests.families)), 1),
            on_new_code=on_new_code,
            seconds_allowed=self.short.seconds_allowed,
        )
        all_pass = all(on_old_code.outcome(family) == "passed" for family in runs.tests)
        if all_pass and not expectations.failing(self.seen):
            return runs
        if (names_kept := self.change.names_kept()) != tree:
            tree = names_kept
            first = self.short.run(NAMES_KEPT, tree, self.tests, may_hang=True)
            runs = replace(runs, taken_out=(first,), names_kept=True)
        if not for_proof:
            return runs
        runs = replace(
            runs,
            mere_calls=own_tests.mere_calls(self.change, self.seen, runs.tests),
            changed_words=self.change.changed_words,
            left_in=self.change.left_in,
            nothing_taken_out=tree == self.change.workspace.tree(self.change.commit),
        )
        runs, tree = self._where_they_load(runs, tree)
        runs = replace(runs, old_suite=self._old_suite(runs, tree))
        runs = self._repeat(runs, tree, keeping=self.short.seconds_left / 2)
        runs = self._without_each_block(runs, tree)
        return self._repeat(runs, tree, keeping=0)

    def _is_narrowed(self) -> bool:
        return bool(self.tests.rows or (self.tests.files and self.has_test_files))

    def _old_suite(self, runs: NewTestRuns, tree: str) -> CommandRun | None:
        """An exit code blames the change's tests only if the same code passes without them."""
        if self.tests.rows or not proof.proving(self.seen, runs):
            return None
        if self.seen.base.check.code != 0:
            failed = replace(self.seen.base, check=self.seen.base.check.but(passed=False))
            return None if self._is_narrowed() else failed
        if runs.taken_out[0] is not runs.on_old_code or self.seen.summary.paths("manifest"):
            with_old_tests = self.change.old_doctests(self.change.old_tests(tree))
            return self.short.run(OLD_SUITE, with_old_tests, Selection())
        return None

    def _where_they_load(self, runs: NewTestRuns, tree: str) -> tuple[NewTestRuns, str]:
        """With all behaviour taken out, their file may not even load. Then one block at a time must do."""
        if proof.noticed_by(runs, runs.taken_out[0], runs.tests) is not None:
            return runs, tree
        for at, block in enumerate(self.change.blocks[: proof.MOST_BLOCKS]):
            if not self.short.has_time():
                break
            without = self.change.without(block)
            run = self._run_without(at, without)
            runs = replace(runs, without_block={**runs.without_block, at: run})
            if proof.proving(self.seen, found := replace(runs, taken_out=(run,))):
                return found, without
        return runs, tree

    def _repeat(self, runs: NewTestRuns, tree: str, *, keeping: float) -> NewTestRuns:
        """The two sides take turns, which leaves a loaded coin no better off than a fair one."""
        while proof.runs_made(runs) < proof.runs_needed(runs.coins):
            proving = proof.proving(self.seen, runs)
            if not proving or not self.short.has_time(keeping=keeping):
                break
            # The first run by themselves is of all the tests, since the blocks are judged by all.
            tests = self.tests.only(set(proving)) if runs.on_new_code else self.tests
            if len(runs.on_new_code) < len(runs.taken_out):
                run = self.short.run(ON_NEW_CODE, self.change.commit, tests, may_hang=True)
                runs = replace(runs, on_new_code=(*runs.on_new_code, run))
            else:
                run = self.short.run(runs.taken_out[0].check.name, tree, tests, may_hang=True)
                runs = replace(runs, taken_out=(*runs.taken_out, run))
        return runs

    def _without_each_block(self, runs: NewTestRuns, tree: str) -> NewTestRuns:
        if not proof.proving(self.seen, runs):
            return runs
        found = dict(runs.without_block)
        for at, block in enumerate(self.change.blocks[: proof.MOST_BLOCKS]):
            if at in found:
                continue
            without = self.change.without(block)
            if without == tree:  # the change has no other block
                found[at] = runs.taken_out[0]
            elif self.short.has_time():
                found[at] = self._run_without(at, without)
        return replace(runs, without_block=found)

    def _run_without(self, at: int, tree: str) -> CommandRun:
        name = f"its tests without {self.seen.summary.blocks[at]}, which must fail"
        return self.short.run(name, tree, self.tests, may_hang=True)
