"""The gates' rules, on any results."""

from hypothesis import given
from hypothesis import strategies as st

from otto.model.evidence import Check, Location
from otto.model.observations import ChangeSummary, CommandRun, NewTestRuns, Observations
from otto.model.results import Results
from otto.model.results import TestResult as Result
from otto.rules.gates import lineage, lost, proof, suite

SUMMARY = ChangeSummary({"calc.py": frozenset({"code"})}, blocks=(Location(path="calc.py", line=1),))
STATUSES = st.sampled_from(["passed", "failed", "errored", "skipped"])
SUITES = st.dictionaries(st.tuples(st.sampled_from("abcd"), st.integers(0, 2)), STATUSES, max_size=9)


def run(rows, salt=""):
    tests = [
        Result(id=f"{name}[{row}{salt}]", status=status, runner="pytest", path=f"{name}.py", name=name)
        for (name, row), status in rows.items()
    ]
    code = int(any(status in ("failed", "errored") for status in rows.values()))
    check = Check(name="test", command="t", commit="c", code=code, seconds=1, passed=not code)
    return CommandRun(check, Results(tests=tuple(tests)))


def observed(base, change):
    return Observations(SUMMARY, base, change, lineage.trace(SUMMARY, base, change))


@given(SUITES, SUITES)
def test_a_test_that_passed_and_no_longer_does_never_ships_in_silence(before, after):
    after = {row: after.get(row, status) for row, status in before.items()}
    seen = observed(run(before), run(after))
    is_worse = any(status == "passed" and after[row] != "passed" for row, status in before.items())

    assert not is_worse or not suite.passes(seen.base, seen.change) or any(lost.problems(seen))


@given(SUITES, st.sampled_from("abcd"))
def test_a_file_whose_tests_vanish_is_held_if_any_of_them_passed(before, gone):
    seen = observed(run(before), run({row: status for row, status in before.items() if row[0] != gone}))
    had_passed = any(row[0] == gone and status == "passed" for row, status in before.items())

    assert [problem.subject for problem in lost.problems(seen)] == ([f"{gone}.py"] if had_passed else [])


@given(SUITES)
def test_ids_that_differ_in_each_run_are_neither_lost_nor_new(rows):
    seen = observed(run(rows), run(rows, salt="-0x7f"))

    assert (lost.lost_tests(seen), suite.new_failures(seen.base, seen.change), seen.lineage.own) == (
        [],
        [],
        {},
    )


@given(st.integers(1, 5000))
def test_coin_tosses_get_through_less_than_once_in_a_thousand(tests):
    assert tests / 2 ** proof.runs_needed(tests) < 1 / 1000


@given(st.lists(STATUSES, min_size=1, max_size=5), st.lists(STATUSES, min_size=1, max_size=5))
def test_a_test_proves_only_if_it_always_passes_with_the_change_and_always_fails_without(with_it, without):
    family, taken_out = ("a.py", (), "a"), tuple(run({("a", 0): status}) for status in without)
    on_new_code = tuple(run({("a", 0): status}) for status in with_it)
    runs = NewTestRuns((family,), taken_out[0], taken_out, False, 1, on_new_code)
    is_proof = set(with_it) == {"passed"} and set(without) <= {"failed", "errored"}

    assert bool(proof.proving(observed(run({}), run({("a", 0): "passed"})), runs)) == is_proof
