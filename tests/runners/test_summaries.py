import pytest

from otto.gates.runners.summaries import count_tests

TWO_RAN_AND_ONE_WAS_SKIPPED = {
    "minitest": "3 runs, 9 assertions, 1 failures, 0 errors, 1 skips",
    "test-unit": "3 tests, 9 assertions, 1 failures, 0 errors, 0 pendings, 1 omissions, 0 notifications",
    "rspec": "\x1b[31m3 examples, 1 failure, 1 pending\x1b[0m\r",
    "phpunit": "FAILURES!\nTests: 3, Assertions: 9, Failures: 1, Skipped: 1.",
    "uvu": "  Total:     2\n  Passed:    1\n  Skipped:   1",
    "ava": "  ✔ a\n  - [skip] b\n  ✘ [fail]: c\n\n  1 test failed\n  1 test skipped",
    "tape": "TAP version 13\n# a\nok 1\nok 2\n# SKIP b\n# c\nnot ok 3\n# tests 3\n# pass  2\n# fail  1",
    "tap": "TAP version 13\n# Subtest: a\nok 1 - a\nok 2 - b # SKIP\n# Subtest: c\n  # failed 1 test",
    "pytest": "=== 1 failed, 1 passed, 1 skipped in 0.02s ===",
    "two runners": "1 example, 0 failures\n2 runs, 1 assertions, 0 failures, 0 errors, 1 skips",
}


def count(tmp_path, output):
    (tmp_path / "log").write_bytes(f"Building\n{output}\n".encode() + b"\xff")
    return count_tests(tmp_path / "log")


@pytest.mark.parametrize("runner", TWO_RAN_AND_ONE_WAS_SKIPPED)
def test_tests_that_pass_or_fail_are_counted_and_skipped_ones_are_not(tmp_path, runner):
    assert count(tmp_path, TWO_RAN_AND_ONE_WAS_SKIPPED[runner]) == 2


@pytest.mark.parametrize("output", ["", "# a comment\nTotal: 5", "it printed 3 examples, 0 failures"])
def test_output_without_a_summary_is_not_counted(tmp_path, output):
    assert count(tmp_path, output) is None
