"""The whole suite: when a base is good enough to work on, and which failures are the change's."""

from collections import Counter
from collections.abc import Iterator

from otto.model.evidence import Check, Problem
from otto.model.observations import CommandRun, Observations
from otto.model.results import FAILING, TestResult
from otto.rules.gates.words import counted, listed, quoted

ONE_IN = 20  # a base on which at most one test in this many fails is nearly green


def is_usable_base(run: CommandRun) -> bool:
    if run.check.passed:
        return True
    tests = [test for test in run.results.tests if test.status != "skipped"]
    # A file that does not load is taken to hold as many tests as the others do.
    per_file = len(tests) / len({test.path for test in tests}) if tests else 1
    hidden = per_file * len(run.results.not_loaded)
    failing, ran = len(run.failures) + hidden, len(tests) + hidden
    return _only_tests_failed(run) and failing * ONE_IN <= ran


def new_failures(base: CommandRun, change: CommandRun) -> list[TestResult]:
    """Those that the base does not have. A new id may be an old failure's, which varies or moved."""
    before = {test.id: test.status for test in base.results.tests}
    now = {test.id for test in change.results.tests}
    vanished = Counter(test.name for test in base.failures if test.id not in now)
    found = []
    for test in change.failures:
        if test.id not in before and vanished[test.name] > 0:
            vanished[test.name] -= 1
        elif before.get(test.id) not in FAILING:
            found.append(test)
    return found


def newly_not_loaded(base: CommandRun, change: CommandRun) -> list[str]:
    return [path for path in change.results.not_loaded if path not in base.results.not_loaded]


def passes(base: CommandRun, change: CommandRun) -> bool:
    """Nothing fails that the base does not fail too. An exit code of 0 does not outweigh a failed test."""
    if new_failures(base, change) or newly_not_loaded(base, change):
        return False
    if change.check.code == 0:
        return True
    return _only_tests_failed(change) and base.check.code != 0 and is_usable_base(base)


def already_failing(seen: Observations) -> tuple[str, ...]:
    new = {test.id for test in new_failures(seen.base, seen.change)}
    tests = [test.id for test in seen.change.failures if test.id not in new]
    return (
        *tests,
        *(path for path in seen.change.results.not_loaded if path in seen.base.results.not_loaded),
    )


def checks(seen: Observations) -> list[Check]:
    suite = seen.change.check.but(passed=passes(seen.base, seen.change), excused=len(already_failing(seen)))
    return [seen.change.setup, suite] if seen.change.setup else [suite]


def red_base(seen: Observations) -> Check | None:
    """The base's run of a gate that fails on both sides."""
    if not passes(seen.base, seen.change) and not is_usable_base(seen.base):
        return seen.base.check
    for gate in seen.other_gates:
        if gate.on_base and not gate.on_base.check.passed:
            return gate.on_base.check
    return None


def failing_tests(seen: Observations) -> Iterator[Problem]:
    if passes(seen.base, seen.change):
        return
    failed = [quoted(test.id) for test in new_failures(seen.base, seen.change)]
    not_loaded = newly_not_loaded(seen.base, seen.change)
    details = ""
    if failed:
        details += f" {counted(len(failed), 'test')} failed: {listed(failed)}."
    if not_loaded:
        details += f" Not loaded: {listed(not_loaded)}."
    yield _failure(seen.change.check, details)


def failing_gates(seen: Observations) -> Iterator[Problem]:
    for gate in seen.other_gates:
        if not gate.on_change.check.passed:
            yield _failure(gate.on_change.check, "")


def _failure(check: Check, details: str) -> Problem:
    ending = f"fails with exit code {check.code}" if check.code else "hides a failure behind exit code 0"
    return Problem(
        rule=check.name,
        weight="red",
        text=f"`{check.command}` ({check.name}) {ending}.{details}",
        remedy="Make it pass.",
        output=check.output,
    )


def _only_tests_failed(run: CommandRun) -> bool:
    """A runner that is read through `test_report` cannot be made to go on, so its exit code says no more."""
    is_out_of_reach = bool(run.failures) and all(test.runner == "junit" for test in run.failures)
    return not run.timed_out and (run.went_on or is_out_of_reach)
