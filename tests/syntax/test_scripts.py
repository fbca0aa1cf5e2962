"""Tests in languages that are read line by line."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from otto.syntax.compare import compare_tests

# Each: the file around its tests, one test, the check of `half(input) == result`, and how it is skipped.
LANGUAGES = {
    "a_test.rb": (
        "class CalcTest < Minitest::Test\n%s\nend\n",
        "  def test_{name}\n    {check}\n  end\n",
        "assert_equal {1}, {0}",
        "skip 'later'",
    ),
    "a_spec.rb": (
        "describe Calc do\n%s\nend\n",
        '  it "test_{name}" do\n    {check}\n  end\n',
        "expect({0}).to eq({1})",
        "pending",
    ),
    "ATest.php": (
        "<?php\nclass ATest extends TestCase\n{\n%s\n}\n",
        "    public function test_{name}(): void\n    {{\n        {check}\n    }}\n",
        "$this->assertSame({1}, {0});",
        "$this->markTestSkipped();",
    ),
    "ATests.cs": (
        "public class ATests\n{\n%s\n}\n",
        "    [Test]\n    public void test_{name}()\n    {{\n        {check}\n    }}\n",
        "Assert.AreEqual({1}, {0});",
        'Assert.Ignore("later");',
    ),
}
each_language = pytest.mark.parametrize("path", LANGUAGES)


def changes(path, *, name="even", call="half(8)", result="4", before="", indent=""):
    """Against a file with the tests `even` and `text`. The arguments are for what becomes of `even`."""
    frame, test, check, _ = LANGUAGES[path]
    other = test.format(name="text", check=check.format('title("a")', '"A"'))
    old = test.format(name="even", check=check.format("half(8)", "4"))
    margin = test.partition("{check}")[0].rpartition("\n")[2]
    new = test.format(name=name, check=f"{before}\n{margin}{indent}{check.format(call, result)}")
    return compare_tests({path: (frame % (old + other)).encode()}, {path: (frame % (other + new)).encode()})


@each_language
def test_an_unrelated_test_does_not_stand_in_for_a_dropped_one(path):
    dropped, added = changes(path, name="greeting", call='greet("Bo")', result='"Hi Bo"').edits

    assert (dropped.old.name, dropped.new, dropped.losses[0].kind) == ("test_even", None, "assertion")
    assert (added.old, added.new.name) == (None, "test_greeting")


@each_language
def test_a_test_may_move_be_renamed_or_expect_something_else(path):
    assert changes(path, indent="  ").edits == ()
    [renamed] = changes(path, name="divides").edits
    [edited] = changes(path, result="4.0").edits

    assert (renamed.new.name, renamed.edited, renamed.losses) == ("test_divides", False, ())
    assert (edited.edited, edited.losses, edited.newly_skips) == (True, (), False)


@each_language
def test_a_skip_and_an_early_return_are_seen(path):
    [skipped] = changes(path, before=LANGUAGES[path][3]).edits
    [cut_short] = changes(path, before="return;").edits
    [honest] = changes(path, before='skip = orders.skip(2).pending("skip")').edits

    assert skipped.newly_skips and not honest.newly_skips
    assert [loss.kind for loss in cut_short.losses] == ["cannot-fail"]


LINES = ["def test_a", "  end", "end", "[Fact]", "void B()", "it 'c' do", "  assert x", "  return", "}", ""]


@given(st.lists(st.sampled_from(LINES) | st.text(max_size=5)), st.sampled_from(list(LANGUAGES)))
def test_no_text_loses_anything_by_moving_to_another_file(lines, path):
    content = "\n".join(lines).encode()
    found = compare_tests({path: content}, {f"moved/{path}": content})

    assert not any(edit.losses or edit.edited or not edit.new for edit in found.edits)
    assert not any(edit.losses for edit in found.support)


def test_the_shells_own_test_command_is_a_check_and_starts_no_test():
    old = b'@test "greets" {\n  run greet\n  test "$status" -eq 0\n  test "$output" = "Hi"\n}\n'
    [edit] = compare_tests({"a.bats": old}, {"a.bats": old.replace(b'  test "$output" = "Hi"\n', b"")}).edits

    assert (edit.new.name, edit.losses[0].lost) == ("greets", ('test "$output" = "Hi"',))
