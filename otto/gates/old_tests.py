"""Runs the old tests that the change edited or could disturb, as the base has them, on the new code."""

from dataclasses import replace

from otto.gates.change import ChangeUnderTest
from otto.gates.short_runs import Selection, ShortRuns
from otto.model.observations import Observations, OldTestRuns
from otto.rules.gates import expectations

ON_NEW_CODE = "old tests, unedited, on the new code"
ON_BASE = "the same old tests on the base"


def observe(change: ChangeUnderTest, short: ShortRuns, tests: Selection, left_out: int) -> OldTestRuns:
    run = short.run(ON_NEW_CODE, change.old_tests(), tests, may_hang=True)
    return OldTestRuns(tests.families, (run,), left_out=left_out)


def confirm(change: ChangeUnderTest, short: ShortRuns, tests: Selection, seen: Observations) -> Observations:
    """Before the change is blamed: they must fail again, and pass on the base when they run by themselves."""
    if not seen.old_tests or not expectations.hidden(seen):
        return seen
    on_base = short.run(ON_BASE, change.base, tests)
    again = short.run(ON_NEW_CODE, change.old_tests(), tests, may_hang=True)
    runs = replace(seen.old_tests, on_new_code=(*seen.old_tests.on_new_code, again), on_base=on_base)
    return replace(seen, old_tests=runs)
