"""Proof: a new or edited test passes on the change, and fails when the change's behaviour is taken out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from otto.model.evidence import Location, Proof, ProvingTest
from otto.model.observations import (
    WHOLE_COMMAND,
    ChangeSummary,
    CommandRun,
    Family,
    NewTestRuns,
    Observations,
)
from otto.model.policy import Policy
from otto.model.results import FAILING
from otto.rules.gates.excuses import does_not_build, excuse
from otto.rules.gates.lineage import idle_new_tests
from otto.rules.gates.words import listed, named

ODDS = 1000  # a test that passes by a coin toss gets through less often than once in this many
MOST_BLOCKS = 25  # that are taken out one by one
CANNOT_TAKE_OUT = "There Otto cannot take out behaviour and keep its names."


@dataclass(frozen=True)
class ProofVerdict:
    proof: Proof
    reason: str
    proving: tuple[ProvingTest, ...] = ()
    unnoticed: tuple[Location, ...] = ()
    old_failure: str = ""
    provable: bool = True

    @property
    def is_proven(self) -> bool:
        return self.proof in ("proven", "partly-proven")


def why_none_applies(summary: ChangeSummary, policy: Policy, kind: str | None) -> str | None:
    ran = listed(f"`{command}`" for command in policy.gates.values())
    if policy.proof == "off":
        return "Proof is switched off."
    if not summary.blocks:
        return f"{_what_changed(summary)}, so no test could show it. Otto ran {ran}."
    if kind == "refactor" and policy.proof != "require":
        return f"Triage called it a refactoring, which changes no behaviour. Otto ran {ran}."
    return None


def runs_needed(coins: int) -> int:
    """Each run halves the chance of a coin toss, and each new or edited test is one more coin."""
    return math.ceil(math.log2(ODDS * coins))


def runs_made(runs: NewTestRuns) -> int:
    """That of the whole suite is one."""
    return 1 + len(runs.on_new_code) + len(runs.taken_out)


def steady(runs: NewTestRuns) -> list[Family]:
    """The change's tests that passed by themselves, and have not failed on the change since."""
    return [
        family
        for family in runs.tests
        if all(run.outcome(family) == "passed" for run in runs.on_new_code[:1])
        and not any(run.outcome(family) == "failed" for run in runs.on_new_code)
    ]


def proving(seen: Observations, runs: NewTestRuns) -> list[Family]:
    """Each must itself be seen to fail. A file that does not load says nothing of any test in it."""
    if _old_suite_fails(runs):
        return []
    return [
        family
        for family in steady(runs)
        if family not in seen.flaky
        and runs.on_old_code.outcome(family) != "passed"
        and _fails_anew(seen, runs.taken_out[0], family)
        and all(_shows_behaviour(runs, run, family) for run in runs.taken_out)
        and all(run.outcome(family) == "passed" for run in runs.on_new_code)
    ]


def noticed_by(runs: NewTestRuns, run: CommandRun, families: Sequence[Family]) -> bool | None:
    """Whether any of these tests notices what this run lacks. None if they did not get to run."""
    if any(_shows_behaviour(runs, run, family) for family in families):
        return True
    ran = [run.outcome(family) == "passed" or excuse(runs, run, family) == "mere-call" for family in families]
    return False if ran and all(ran) else None


def verdict(seen: Observations) -> ProofVerdict:
    runs = seen.new_tests
    families = proving(seen, runs) if runs else []
    if not runs or not families:
        obstacle = _obstacle(runs) if runs else None
        return ProofVerdict("unproven", obstacle or _why_unproven(seen), provable=not obstacle)
    tests = tuple(test for family in families for test in _failures(seen, runs, family))
    blocks = seen.summary.blocks
    unnoticed = [blocks[at] for at, run in runs.without_block.items() if is_noticed(runs, run) is False]
    reason = "The change's tests fail on the old code and pass on the new."
    in_order = sorted(set(unnoticed), key=lambda place: (place.path, place.line))
    failed = runs.taken_out[0].check
    output = failed.output or f"[No output. Exit code {failed.code}.]"
    return ProofVerdict("partly-proven" if unnoticed else "proven", reason, tests, tuple(in_order), output)


def notices_every_block(seen: Observations) -> bool:
    """Whether all that the change does was seen to be pinned down by its tests."""
    runs = seen.new_tests
    if not runs or not proving(seen, runs) or len(runs.without_block) < len(seen.summary.blocks):
        return False
    return all(is_noticed(runs, run) is not False for run in runs.without_block.values())


def _what_changed(summary: ChangeSummary) -> str:
    if summary.paths("code"):
        return "The edits to the code change no behaviour"
    if summary.paths("manifest", "runner", "checker", "workflow", "tooling"):
        return "No code changed, only dependencies, configuration or tooling"
    return "Only documents or tests changed"


def _obstacle(runs: NewTestRuns) -> str | None:
    """Why no test could prove the change, where the limit is Otto's."""
    first = runs.taken_out[0]
    if _all_pass_on_old_code(runs) or any(_shows_behaviour(runs, first, family) for family in runs.tests):
        return None
    if runs.left_in:
        return f"The change's tests may need only the new names in {listed(runs.left_in)}. {CANNOT_TAKE_OUT}"
    if runs.nothing_taken_out:
        return "Otto found no behaviour in the change that it could take out and keep its names."
    lacks_names = any(excuse(runs, first, family) == "missing-name" for family in runs.tests)
    if lacks_names or (noticed_by(runs, first, runs.tests) is None and does_not_build(first)):
        return "With its behaviour taken out the code lacks a name or does not build, which shows nothing."
    return None


def _all_pass_on_old_code(runs: NewTestRuns) -> bool:
    return all(runs.on_old_code.outcome(family) == "passed" for family in runs.tests)


def _old_suite_fails(runs: NewTestRuns) -> bool:
    """Old tests that no longer fit the new signatures cannot be asked."""
    return bool(runs.old_suite and not runs.old_suite.check.passed and not does_not_build(runs.old_suite))


def _why_unproven(seen: Observations) -> str:
    runs = seen.new_tests
    if not runs:
        if idle := idle_new_tests(seen):
            return f"The change's tests did not run, or were skipped: {listed(idle)}."
        return "The change has no test."
    if _all_pass_on_old_code(runs):
        return "The change's tests pass on the old code too."
    if _old_suite_fails(runs):
        return "Without the change the command fails even on the old tests, so the new ones show nothing."
    first = runs.taken_out[0]
    if first.setup_failed:
        return "Setup fails without the change, so its tests could not run there."
    if failed := [family for family in runs.tests if _shows_behaviour(runs, first, family)]:
        if not any(_fails_anew(seen, first, family) for family in failed):
            return "The change's tests fail only where they failed on the base."
        return f"The results of {listed(map(named, failed))} vary from run to run."
    if any(excuse(runs, first, family) == "mere-call" for family in runs.tests):
        return "The change's tests only call its new code, and check nothing of what that gives."
    if any(first.outcome(family) == "passed" for family in runs.tests):
        return "The change's tests need only its names: they pass with its behaviour taken out."
    return "Without the change its tests do not load, so none of them was seen to fail."


def _failures(seen: Observations, runs: NewTestRuns, family: Family) -> list[ProvingTest]:
    """Its rows that fail with the behaviour taken out, each with its one line."""
    if family == WHOLE_COMMAND:
        files = seen.summary.paths("test") or seen.summary.paths("runner")
        return [ProvingTest(id=files[0])] if len(files) == 1 else []  # of several, any one may be why
    run = runs.taken_out[0]
    rows = [row for row in run.families[family] if row.status in FAILING]
    return [ProvingTest(id=row.id, failure=row.message) for row in rows]


def is_noticed(runs: NewTestRuns, run: CommandRun) -> bool | None:
    """Whether the change's tests notice the block that this run lacks. None if they did not get to run."""
    return noticed_by(runs, run, steady(runs))


def _fails_anew(seen: Observations, run: CommandRun, family: Family) -> bool:
    """In a test that was not edited, more rows must fail than on the base. Their ids may have shifted."""
    before, now = (sum(row.family == family for row in each.failures) for each in (seen.base, run))
    return before == 0 or now > before or bool(seen.lineage.own.get(family))


def _shows_behaviour(runs: NewTestRuns, run: CommandRun, family: Family) -> bool:
    return run.outcome(family) == "failed" and not excuse(runs, run, family)
