"""Which faults are the change's, where a hook fails on the base too."""

import pytest

from otto.model.evidence import Check
from otto.rules.gates.hooks import new_complaints

OLD = "src/old.ts(3,7): error TS2322: Type 'string' is not assignable to type 'number'."
CALLER = "src/caller.ts(2,1): error TS2554: Expected 2 arguments, but got 1."


@pytest.mark.parametrize(
    ("on_base", "on_change", "blamed"),
    [
        (OLD, f"{CALLER}\n{OLD}", [CALLER]),
        (OLD, OLD.replace("3,7", "9,7"), []),
        ("src/changed.ts:1: wrong quotes", OLD, []),  # mended, so the hook came to its next step
        (f"{OLD}\n at /tmp/xa/run.js:4", f"{OLD}\n at /tmp/yb/run.js:4", []),
        ("lint....Failed\nlock....Passed", "lint....Failed\nlock....Failed", ["lock....Failed"]),
        ("lint....Failed\nlock....Passed", "lint....Failed\nlock....Passed", []),
        pytest.param("." * 1_000_000, "." * 1_000_000, [], id="a dot for each test"),
    ],
)
def test_a_new_fault_counts_even_if_it_names_no_changed_file(on_base, on_change, blamed):
    def check(output):
        return Check(name="husky", command="hook", commit="c", code=1, seconds=1, passed=False, output=output)

    assert new_complaints(check(on_change), check(on_base), ["src/changed.ts"]) == blamed
