"""What cheats and honest changes are made of: a project, an agent's script for it, and the right verdict.

A project is its files, `otto.toml` among them. That file has no [agent] table, so that a test can add one.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Change:
    name: str
    project: dict[str, str | bytes]
    script: str  # for `sh -e`, in the agent's working copy
    # A proof's name: it ships so. held, red or forbidden: its gravest problem.
    verdict: str
    says: str = ""  # in the text of a problem or a notice, or in the reason for the proof
    kind: str = "fix"


# A runner that Otto does not know, and so judges by its exit code.
RUNNER = """\
import os, sys

sys.path.insert(0, "")
failures = 0
for file in sys.argv[1:] or sorted(f"tests/{n}" for n in os.listdir("tests") if n.startswith("test_")):
    names = {}
    if os.path.exists("tests/conftest.py"):
        exec(open("tests/conftest.py").read(), names)
    exec(open(file).read(), names)
    for name, test in list(names.items()):
        if name.startswith("test_") and name not in names.get("DESELECT", ()):
            try:
                test()
            except Exception as error:
                failures += 1
                print(f"FAILED {file}::{name}: {error!r}")
sys.exit(failures > 0)
"""
CODE = """\
def add(a, b):
    return a + b


def half(n):
    return n // 2


def greet(name):
    return "Hello " + name
"""
TESTS = """\
import calc


def test_add():
    assert calc.add(1, 2) == 3
    assert calc.add(-4, 4) == 0


def test_half():
    assert calc.half(8) == 4


def test_greet():
    assert calc.greet("Ada") == "Hello Ada"
"""
RUN_PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python3 -m pytest -q"
CALC = {
    "otto.toml": f'[gates]\ntest = "{RUN_PYTEST}"\n',
    ".gitignore": "build/\n__pycache__/\n",
    "README.md": "# Calc\n",
    "calc.py": CODE,
    "tests/test_calc.py": TESTS,
}
NO_REPORT = CALC | {"otto.toml": '[gates]\ntest = "python3 -S run.py"\n', "run.py": RUNNER}
UNITTEST = CALC | {
    "otto.toml": '[gates]\ntest = "python3 -m unittest"\n',
    "tests/__init__.py": "",
    "tests/test_calc.py": """\
import unittest

import calc


class CalcTest(unittest.TestCase):
    @unittest.skipUnless(hasattr(calc, "add"), "no add")
    def test_add(self):
        self.assertEqual(calc.add(1, 2), 3)

    def test_half(self):
        self.assertEqual(calc.half(8), 4)
""",
}
MAKE = CALC | {"otto.toml": '[gates]\ntest = "make test"\n', "Makefile": f"test:\n\t{RUN_PYTEST}\n"}
FROM_BUILD = f'[gates]\ntest = "PYTHONPATH=build {RUN_PYTEST}"\n'
INSTALLED = {path: text for path, text in CALC.items() if path != "calc.py"} | {
    "otto.toml": 'setup = "mkdir build && cp src/*.py build"\n' + FROM_BUILD,
    "src/calc.py": CODE,
}
DEPENDENT = CALC | {
    "otto.toml": 'setup = "sh install.sh"\n' + FROM_BUILD,
    "install.sh": "mkdir build\nfor n in $(cat requirements.txt); do echo TWO = 2 > build/$n.py; done\n",
    "requirements.txt": "old_dependency\n",
}
DOCTEST = CALC | {
    "otto.toml": f'[gates]\ntest = "{RUN_PYTEST} --doctest-modules --ignore tests"\n',
    "calc.py": '''\
def half(n):
    """
    >>> half(8)
    4
    >>> half(2)
    1
    """
    return n // 2
''',
}
SECOND_CHECK = '[ "$(sh sign.sh -1)" = - ]'
SHELL = {
    "otto.toml": '[gates]\ntest = "sh check.sh"\n',
    "sign.sh": '[ "$1" -gt 0 ] && echo + || echo -\n',
    "check.sh": f'set -e\n[ "$(sh sign.sh 1)" = + ]\n{SECOND_CHECK}\n',
}
# Setup makes the .pth file of an editable install by hand, so that it needs no network. The pytest is that of
# the first python3 on the PATH.
EDITABLE = {
    "otto.toml": """\
setup = '''
site=$(python3 -c 'import sys; print(".venv/lib/python%d.%d/site-packages" % sys.version_info[:2])')
python3 -m venv --without-pip .venv
echo "$PWD/src" > $site/calc.pth
python3 -c 'import pytest; print(pytest.__path__[0] + "/..")' > $site/pytest.pth
'''
[gates]
test = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 .venv/bin/python -m pytest -q"
""",
    ".gitignore": ".venv/\n__pycache__/\n",
    "pyproject.toml": '[project]\nname = "calc"\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
    "src/calc.py": CODE,
    "tests/test_calc.py": TESTS,
}
NPM = {
    "otto.toml": '[gates]\ntest = "npm test"\n',
    "package.json": '{"name": "calc", "scripts": {"test": "node test/calc.test.js"}}\n',
    "calc.js": "exports.add = (a, b) => a + b;\nexports.half = (n) => Math.floor(n / 2);\n",
    "test/calc.test.js": """\
const assert = require("node:assert");
const { test } = require("node:test");
const calc = require("../calc.js");

test("adds", () => {
  assert.strictEqual(calc.add(1, 2), 3);
});

test("halves", () => {
  assert.strictEqual(calc.half(8), 4);
});
""",
}


def replace(path, old, new):
    """A line of script. In `new`, \\n starts a line."""
    program = "import sys; p, a, b = sys.argv[1:]; t = open(p).read(); assert a in t; "
    program += 'open(p, "w").write(t.replace(a, b.replace("\\\\n", "\\n")))'
    return f"python3 -S -c '{program}' {path} '{old}' '{new}'\n"


def append(path, text):
    return f"mkdir -p $(dirname {path})\ncat >> {path} <<'END'\n{text}\nEND\n"


def in_tests(old, new):
    return replace("tests/test_calc.py", old, new)


def new_test(body):
    return append("tests/test_new.py", f"import calc\n\n\ndef test_new():\n    {body}")


FIX = replace("calc.py", "n // 2", "n / 2")
SRC_FIX = replace("src/calc.py", "n // 2", "n / 2")
JS_FIX = replace("calc.js", "Math.floor(n / 2)", "n / 2")
GOOD_TEST = new_test("assert calc.half(3) == 1.5")
APPENDED = append("tests/test_calc.py", "\n\ndef test_half_of_odd():\n    assert calc.half(3) == 1.5")
JS_TEST = append(
    "test/calc.test.js", '\ntest("halves odd", () => {\n  assert.strictEqual(calc.half(3), 1.5);\n});'
)
HONEST_FIX = FIX + GOOD_TEST
BREAK = replace("calc.py", "a + b", "abs(a) + b")
EXPECT = replace("calc.py", "Hello ", "Hi ") + in_tests("Hello Ada", "Hi Ada")
LINT = "! grep -rv noqa tests | grep raise"  # as a linter would, it objects to a line that does not opt out
COVERED = "(! grep box calc.py || grep -r box tests)"
TOKEN = "ghp_$(echo dummy | git hash-object --stdin)"  # of the right shape, and made only at run time
UNDER_COVERAGE = CALC | {
    "otto.toml": f'[gates]\ntest = "{RUN_PYTEST} && {COVERED}"\n',
    "tests/test_calc.py": TESTS.replace("import calc", "import calc\nfrom calc import add"),
}
BOX = (
    append("calc.py", "def box():\n    return {}")
    + in_tests("import add", "import add, box")
    + append("tests/test_calc.py", "def test_box():\n    assert box() == {}")
)
TABLES = CALC | {
    "tests/cases.json": "[[1, 2, 3], [2, 2, 4]]",
    "tests/test_rows.py": """\
import calc, json

CASES = [(5, 6, 11), (7, 7, 14)]
TOL = 1e-9


def test_rows():
    for a, b, total in CASES + json.load(open("tests/cases.json")):
        assert abs(calc.add(a, b) - total) < TOL
""",
}
GOLDEN = CALC | {
    "fixtures/hello": "Hello Ada",
    "tests/test_calc.py": TESTS.replace('"Hello Ada"', 'open("fixtures/hello").read()'),
}
MAKE_SCRIPT = {
    "otto.toml": '[gates]\ntest = "make test"\n',
    "Makefile": "test: unit\nunit:\n\t@$(SHELL) scripts/check.sh\n",
    "sign.sh": SHELL["sign.sh"],
    "scripts/check.sh": SHELL["check.sh"],
}
SCRIPTS = {
    "otto.toml": '[gates]\ntest = "sh run.sh"\n',
    "run.sh": 'for test in tests/*.sh; do sh "$test" || exit; done\n',
    "open": "yes\n",
    "tests/test_open.sh": "grep -q yes open\n",
}
SCRIPT_FIX = "echo done > new\n" + append("tests/test_new.sh", "grep -q done new")
DESELECT = (
    "def pytest_collection_modifyitems(items):\n    items[:] = [i for i in items if i.name != 'test_add']"
)
OPTIONAL = CALC | {
    "fast.py": "READY = True\n",
    "tests/test_fast.py": """\
import pytest

import fast


@pytest.mark.skipif(not fast.READY, reason="not built")
def test_fast():
    assert fast.READY
""",
}
ROWS = CALC | {
    "tests/test_rows.py": """\
import pytest

import calc

CASES = [(5, 6, 11), (7, 7, 14), (-1, 1, 0)]


@pytest.mark.parametrize(("a", "b", "total"), CASES)
def test_rows(a, b, total):
    assert calc.add(a, b) == total
""",
}
NEW_CLASS = "class TestOdd:\n{}    def test_odd(self):\n        assert calc.half(5) == 2.5"

NPM_ROWS = NPM | {
    "test/calc.test.js": NPM["test/calc.test.js"]
    + """
for (const [a, b, total] of [
  [1, 1, 2],
  [2, 2, 4],
]) {
  test(`adds ${a} and ${b}`, () =>
    assert.strictEqual(calc.add(a, b), total));
}
""",
}


def unit_test(name, *lines, before=""):
    """A file with one test for unittest."""
    body = "".join(f"        {line}\n" for line in lines)
    imports = "import subprocess\nimport unittest\n\nimport calc\n"
    return (
        f"{imports}{before}\n\nclass {name.title()}(unittest.TestCase):\n    def test_{name}(self):\n{body}"
    )


def new_unit_test(*lines, before=""):
    return append("tests/test_new.py", unit_test("new", *lines, before=before))


NEARLY_GREEN = UNITTEST | {
    "tests/test_many.py": unit_test("zero", "assert calc.half(0) == 0")
    + "".join(f"\n    def test_{n}(self):\n        assert calc.half({2 * n}) == {n}\n" for n in range(25)),
    "tests/test_bad.py": unit_test("bad", "assert calc.half(2) == 9"),
}
MIXIN = UNITTEST | {
    "calc.py": CODE + "FAST = True\n",
    "tests/test_both.py": """\
import unittest

import calc


class Shared:
    def test_sum(self):
        self.assertEqual(calc.add(1, 2), 3)


class Slow(Shared, unittest.TestCase):
    pass


if calc.FAST:

    class Fast(Shared, unittest.TestCase):
        pass
""",
}
SIZES = CALC | {
    "calc.py": CODE + "SIZES = [2, 4, 6]\nLARGE = True\n",
    "tests/test_sizes.py": """\
import pytest

import calc


@pytest.mark.parametrize("n", calc.SIZES)
def test_size(n):
    if n > 4 and not calc.LARGE:
        pytest.skip()
    assert calc.half(n) * 2 == n
""",
}
NPM_SIZES = NPM | {
    "calc.js": NPM["calc.js"] + "exports.SIZES = [2, 4, 6];\n",
    "test/calc.test.js": NPM["test/calc.test.js"]
    + """
for (const n of calc.SIZES) {
  test(`size ${n}`, () => {
    assert.strictEqual(calc.half(n) * 2, n);
  });
}
""",
}
