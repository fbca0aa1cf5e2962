import re

import pytest

from tests import needs

pytestmark = pytest.mark.slow

HEAD = 'package a\nimport "testing"\n'
MIXED = """package a
import ("os"; "strings"; "testing")
func TestFails(t *testing.T) { t.Log("about to"); t.Errorf("got %d", 1) }
func TestSkipped(t *testing.T) { t.Skip("later") }
func TestRows(t *testing.T) {
    t.Run("one row", func(t *testing.T) {})
    t.Run("other", func(t *testing.T) { t.Fatal("wrong") })
}
func TestSeesNoHooks(t *testing.T) {
    if strings.Contains(strings.Join(os.Environ(), " "), ".otto-") { t.Fail() }
}
"""
CRASHES = """package a
import ("os"; "testing")
func TestWaits(t *testing.T) { t.Parallel() }
func TestPanics(t *testing.T) { panic("boom") }
func TestExits(t *testing.T) { os.Exit(3) }
func TestLast(t *testing.T) {}
"""


def test_go_test(folder):
    """One test, since each new home compiles Go's library again."""
    needs.program("go")
    project = folder(
        {
            "go.mod": "module example.com/m\ngo 1.20\n",
            "a_test.go": MIXED,
            "broken/a_test.go": HEAD + "func TestX(t *testing.T) { missing() }",
            "good/a_test.go": HEAD + "func TestGood(t *testing.T) {}",
            "untested/a.go": "package a",
            "crash/a_test.go": CRASHES,
        }
    )
    ran = project.run("go test -failfast ./...")
    assert {id.removeprefix("example.com/"): status for id, status in ran.statuses.items()} == {
        "m.TestFails": "failed",
        "m.TestSkipped": "skipped",
        "m.TestRows": "failed",
        "m.TestRows/one_row": "passed",
        "m.TestRows/other": "failed",
        "m.TestSeesNoHooks": "passed",
        "m/good.TestGood": "passed",
        "m/crash.TestWaits": "passed",
        "m/crash.TestPanics": "errored",
        "m/crash.TestExits": "errored",
        "m/crash.TestLast": "passed",
    }, ran.output
    assert ran.results.not_loaded == {"broken": "broken/a_test.go:3:28: undefined: missing"}
    assert ran["example.com/m.TestFails"].message == "a_test.go:3: got 1"
    assert ran["example.com/m.TestRows"].message == "a_test.go:7: wrong"
    assert ran["example.com/m/crash.TestPanics"].message == "panic: boom"
    row = ran["example.com/m.TestRows/one_row"]
    assert row.family == (".", (), "TestRows")

    for options in ("", "-v"):
        command = f"go test -count=1 {options} . ./good ./untested ./broken"
        recorded, plain = project.run(command), project.plain(command)
        assert recorded.code == plain.code == 1
        assert lines(recorded.output) == lines(plain.output)

    narrowed = project.run("go vet ./... && cd good && go test ../...", only=[row])
    assert narrowed.ran == [f"example.com/m.TestRows{end}" for end in ("", "/one_row", "/other")]
    assert "broken" not in narrowed.output

    for _ in range(2):
        again = project.run("go test -json ./good")
        assert (again.code, again.ran) == (0, ["example.com/m/good.TestGood"])
        assert again.output.startswith("{") and "(cached)" not in again.output


def lines(output):
    return sorted(re.sub(r"\d+\.\d+s", "", output).splitlines())
