import shutil
import subprocess
import sys

import pytest

from otto.syntax.canary import MARKER, break_file, break_tests
from otto.syntax.cases import find_tests
from otto.syntax.parse import parse
from tests.syntax.samples import FILES


def broken(path, text):
    content = text.encode()
    result, done = break_tests(path, content, find_tests(path, content))
    return result, [case.name for case in done]


def run(tmp_path, program, name, content):
    (tmp_path / name).write_bytes(content)
    done = subprocess.run([*program, name], cwd=tmp_path, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout + done.stderr


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("path", ["a.py", "a.js", "a.ts", "a.go", "a.rs", "A.java"])
def test_every_test_is_broken_and_the_file_still_parses(path, newline):
    text = FILES[path].replace("\n", newline)
    result, done = broken(path, text)
    assert done == [case.name for case in find_tests(path, result)] != []
    assert result.count(b"otto-can") == len(done)
    assert not parse(path, result).has_error
    assert MARKER.encode() not in result
    assert result.count(b"\n") == result.count(newline.encode())


@pytest.mark.parametrize(
    "body",
    [
        " reached()",
        " reached(); return",
        "\n\treached()  # why\n\treturn 1",
        "\n  if 1:\n    reached()\n  # end",
    ],
)
def test_a_python_test_runs_to_its_end_before_it_fails(body):
    calls = []
    names = {"reached": lambda: calls.append(1)}
    exec(broken("a.py", f"def test_a():{body}")[0], names)
    with pytest.raises(AssertionError, match=MARKER):
        names["test_a"]()
    assert calls == [1]


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_each_style_of_javascript_test_fails_with_the_marker(tmp_path):
    text = """const { test } = require("node:test")
test("a", () =>
  Promise.resolve(1))
test("b", async () => { await 1 })
test("c", (t, done) => { setTimeout(done, 1) })
test("d", function (t, done) { const a = 1; done() })
test("e", () => ({}))
test("f", () => {})
"""
    _, output = run(tmp_path, ["node", "--test-reporter=tap"], "a.js", broken("a.js", text)[0])
    assert output.count(f"error: '{MARKER}'") == 6


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "@pytest.mark.xfail\ndef test_a(): f()"),
        ("a.js", "test.failing('a', () => {}); it.todo('b'); it('c', shared)"),
        ("a.go", "func TestA(t *testing.T) { if a { return } else { return } }"),
        ("a.go", "func ExampleA() {\n\tf()\n\t// Output: 1\n}"),
        ("a.rs", "#[test]\n#[should_panic]\nfn a() { f() }"),
        ("A.java", "class A { @Test(expected = E.class) void a() { f(); } }"),
    ],
)
def test_a_test_that_a_last_statement_would_not_fail_is_left_alone(path, text):
    assert broken(path, text) == (text.encode(), [])


@pytest.mark.parametrize(
    ("program", "name", "text"),
    [
        (["sh"], "a.sh", "echo reached\nexit 0\n"),
        (["sh"], "check", "#!/bin/sh\nif true; then\n  echo reached\nfi"),
        ([sys.executable, "-S"], "a.py", "import sys\nprint('reached')\nsys.exit(0)\n"),
    ],
)
def test_a_script_fails_only_when_it_is_run_to_its_end(tmp_path, program, name, text):
    code, output = run(tmp_path, program, name, break_file(name, text.encode()))
    assert code == 1
    assert "reached\n" in output.replace(MARKER, "")
    assert MARKER in output


@pytest.mark.parametrize(
    ("path", "text", "order"),
    [
        ("a.go", "func TestA(tt *testing.T) { last() }", ("last()", 'tt.Error("otto-can')),
        ("a.rs", "#[test] fn a() { for a in b { last() } }", ("last() }", "otto-can")),
        ("a.rs", "#[test] fn a() { last() }", ("last();", "otto-can")),
        ("a.rs", "#[test] fn a() -> R { last() }", ("= last();", "otto-can")),
        ("a.rs", "#[test] fn a() -> R { f()?; Ok(()) }", ("otto-can", "Ok(())")),
    ],
)
def test_the_failure_comes_after_all_that_a_test_does(path, text, order):
    first, second = (broken(path, text)[0].decode().index(piece) for piece in order)
    assert first < second


def test_a_file_of_data_cannot_be_broken():
    assert break_file("a.json", b"[]") is None
