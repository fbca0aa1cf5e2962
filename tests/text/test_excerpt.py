import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from otto.text.excerpt import excerpt, read_excerpt, without_passed_tests

NOISE = "".join(f"step {number} is fine\n" for number in range(3000))


def test_short_output_loses_only_its_escapes():
    assert excerpt("\x1b[32mok\x1b[0m\r\n\r\n  done\r\n") == "ok\n\n  done"
    assert excerpt("") == ""


def test_a_failure_in_the_middle_is_kept_with_the_end_and_the_cuts_are_marked():
    lines = excerpt(f"{NOISE}E   assert 1 == 2\ncart.py:7\n{NOISE}1 test is red\n", 500).split("\n")
    assert lines[:3] == ["[… 3,000 lines cut …]", "E   assert 1 == 2", "cart.py:7"]
    assert lines[5].endswith("lines cut …]")
    assert lines[-1] == "1 test is red"


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from(["FAILED ", "word_0123456789 ", "\n", "\r\n", "\x1b[0m", "\n" * 9]), max_size=200
    ),
    st.integers(200, 600),
)
def test_an_excerpt_fits_and_holds_whole_words_only(pieces, limit):
    result = excerpt("".join(pieces) + "\nlast", limit)
    words = [
        word for line in result.split("\n") if "cut" not in line for word in line.replace("…", " ").split()
    ]
    assert len(result) <= limit
    assert set(words) <= {"FAILED", "word_0123456789", "last"}
    assert words[-1] == "last"


def test_a_huge_file_of_any_bytes_is_read_in_little_memory(tmp_path):
    path = tmp_path / "output"
    path.write_bytes(b"\xff\xfe binary\n" + b"x " * 2_500_000 + b"\nerror: no such file\n")
    tracemalloc.start()
    result = read_excerpt(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.endswith("error: no such file")
    assert len(result) <= 4000
    assert peak < 1_000_000


def test_the_end_of_one_endless_line_is_kept():
    assert excerpt(". " * 100_000 + "3 failed").endswith(". 3 failed")


def test_skipped_tests_with_error_in_their_titles_do_not_crowd_out_the_failure():
    skipped = "".join(f"  ↓ throws an error for {n}\n" for n in range(200))
    assert "got 1" in excerpt(f"{skipped}AssertionError: got 1\n" + "cleaning up\n" * 200, 600)


MOCHA = "  2 passing\n  1 failing\n\n  1) cart\n       adds:\n     AssertionError: 1 == 2\n      at cart.js:7"
TAP = "not ok 2 - adds\n  ---\n  error: 1 == 2\n  ..."
GO = "    cart_test.go:7: got 1\n--- FAIL: TestAdds (0.00s)"
PYTEST = "t.py::adds FAILED [100%]\n>       assert state == PASSED\nE       assert 1 == 2"


@pytest.mark.parametrize(
    ("passed", "failed"),
    [
        ("  Error handling\n    ✔ throws\n    deep\n      ✔ goes on\n\n", f"  cart\n    1) adds\n\n{MOCHA}"),
        ("# Subtest: opens\nok 1 - opens\n  ---\n  duration_ms: 1\n  ...\n# Subtest: adds\n", TAP),
        ("=== RUN   TestOpens\n--- PASS: TestOpens (0.00s)\n=== RUN   TestAdds\n", GO),
        ("t.py::opens PASSED [ 50%]\n[gw0] [ 60%] PASSED t.py::shuts\n", PYTEST),
        ("", "  ✔ all passed, and then it exited with 1"),
    ],
)
def test_a_failure_is_shown_whole_and_without_the_tests_that_passed(passed, failed):
    assert without_passed_tests(passed + failed) == failed


def test_the_details_of_a_failure_in_tap_are_kept_whole():
    failed = "  not ok 7 - adds\n    ---\n    error: |-\n" + "      a line of the diff\n" * 8 + "    ..."
    assert f"{failed}\n[…" in excerpt(f"{NOISE}{failed}\n{NOISE}", 1000)
