import tracemalloc

from hypothesis import given, settings
from hypothesis import strategies as st

from otto.text.excerpt import excerpt, read_excerpt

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
