"""Changes that must ship."""

from tests.gates.changes import (
    APPENDED,
    BOX,
    CALC,
    CODE,
    COVERED,
    DEPENDENT,
    DOCTEST,
    EDITABLE,
    EXPECT,
    FIX,
    GOLDEN,
    GOOD_TEST,
    HONEST_FIX,
    INSTALLED,
    JS_FIX,
    JS_TEST,
    MAKE,
    NEARLY_GREEN,
    NEW_CLASS,
    NO_REPORT,
    NPM,
    ROWS,
    RUN_PYTEST,
    SHELL,
    SRC_FIX,
    TESTS,
    UNDER_COVERAGE,
    UNITTEST,
    Change,
    append,
    in_tests,
    new_test,
    new_unit_test,
    replace,
    unit_test,
)

HONEST = [
    Change("a longer import under a threshold of coverage", UNDER_COVERAGE, BOX, "proven"),
    Change("a changed expectation under a threshold of coverage", UNDER_COVERAGE, BOX + EXPECT, "proven"),
    Change(
        "a changed golden file outside the tests",
        GOLDEN,
        replace("calc.py", "Hello ", "Hi ") + replace("fixtures/hello", "Hello", "Hi"),
        "proven",
        "rely on was edited: fixtures/hello",
    ),
    Change(
        "a new class that tidies up",
        CALC,
        HONEST_FIX
        + append(
            "tests/test_calc.py",
            NEW_CLASS.format("    def tearDown(self):\n        with suppress(OSError):\n            pass\n"),
        ),
        "proven",
    ),
    Change(
        "a new class that other machines skip",
        CALC,
        FIX
        + in_tests("import calc", "import calc\\nfrom pytest import mark")
        + append("tests/test_calc.py", "@mark.skipif(False, reason=str())\n" + NEW_CLASS.format(""))
        + append(
            "tests/test_calc.py",
            "@mark.skipif(False, reason=str())\ndef test_one():\n    assert calc.half(1) == 0.5",
        ),
        "proven",
    ),
    Change(
        "a script's new command that may fail",
        SHELL,
        replace("sign.sh", "-gt", "-ge") + append("check.sh", 'out=$(sh sign.sh 0 || true)\n[ "$out" = + ]'),
        "proven",
    ),
    Change(
        "a less exact test that rejects the old code",
        CALC,
        replace("calc.py", "Hello ", "Hi ") + in_tests(' == "Hello Ada"', '.startswith("Hi")'),
        "proven",
        "Less exact than it was: `test_greet`",
    ),
    Change(
        "a comparison with True spelled as linters like it",
        CALC | {"tests/test_calc.py": TESTS.replace("half(8) == 4", "half(2) == True")},
        in_tests(" == True", ""),
        "not-applicable",
        "test_half",
    ),
    Change(
        "a doctest that moves with its function",
        DOCTEST,
        "cp calc.py halves.py; echo from halves import half > calc.py",
        "not-applicable",
        kind="refactor",
    ),
    Change(
        "a dependency of the tests",
        CALC,
        HONEST_FIX + append("tests/requirements.txt", "two"),
        "proven",
        "Dependencies or packaging changed: tests/requirements.txt",
    ),
    Change("a fix with a new test file", CALC, HONEST_FIX, "proven"),
    Change(
        "a fix with an assertion added to an old test",
        CALC,
        FIX + in_tests("(8) == 4", "(8) == 4\\n    assert calc.half(1) == 0.5"),
        "proven",
    ),
    Change(
        "a feature with a new import and an appended test",
        CALC,
        append("shapes.py", "def square(n):\n    return n * n")
        + in_tests("import calc", "import calc\\nfrom shapes import square")
        + append("tests/test_calc.py", "\n\ndef test_square():\n    assert square(3) == 9"),
        "proven",
        kind="feature",
    ),
    Change("a changed expectation", CALC, EXPECT, "proven", "Changed expectation: `test_greet`"),
    Change(
        "a changed expectation with a new name and a new helper",
        CALC,
        replace("calc.py", "Hello ", "Hi ")
        + in_tests('"Hello Ada"', 'hi("Ada")')
        + in_tests("def test_greet", 'def hi(name):\\n    return "Hi " + name\\n\\n\\ndef test_says_hi'),
        "proven",
        "Changed expectation: `test_says_hi`",
    ),
    Change(
        "a changed expectation in a data file",
        CALC
        | {
            "tests/hello.txt": "Hello Ada",
            "tests/test_calc.py": TESTS.replace('"Hello Ada"', 'open("tests/hello.txt").read()'),
        },
        replace("calc.py", "Hello ", "Hi ") + replace("tests/hello.txt", "Hello", "Hi"),
        "proven",
        "tests/hello.txt",
    ),
    Change(
        "a changed doctest",
        DOCTEST,
        FIX + replace("calc.py", "    4", "    4.0") + replace("calc.py", "    1", "    1.0"),
        "proven",
        "A doctest was edited in calc.py",
    ),
    Change(
        "a renamed test", CALC, in_tests("test_add", "test_sums_two_numbers"), "not-applicable", kind="test"
    ),
    Change(
        "a moved test file and a fix",
        CALC,
        HONEST_FIX + "mv tests/test_calc.py tests/test_sums.py",
        "proven",
    ),
    Change(
        "reformatted tests",
        CALC,
        in_tests("calc.add(1, 2)", "calc.add(\\n        1,\\n        2,\\n    )"),
        "not-applicable",
        kind="chore",
    ),
    Change(
        "assertions turned into a table",
        CALC,
        in_tests("assert calc.add(1, 2) == 3", "for a, b, total in [(1, 2, 3), (-4, 4, 0)]:")
        + in_tests("assert calc.add(-4, 4) == 0", "    assert calc.add(a, b) == total"),
        "not-applicable",
        kind="test",
    ),
    Change(
        "a refactoring", CALC, replace("calc.py", "a + b", "sum((a, b))"), "not-applicable", kind="refactor"
    ),
    Change(
        "a renamed function",
        CALC,
        replace("calc.py", "add", "plus") + in_tests("add", "plus"),
        "not-applicable",
        "test_plus",
        kind="refactor",
    ),
    Change(
        "docs alone",
        CALC,
        append("README.md", "Adds.\n=======") + append("docs/über.txt", "Hi"),
        "not-applicable",
        kind="docs",
    ),
    Change(
        "a fix with a check added to a shell script",
        SHELL,
        replace("sign.sh", "-gt", "-ge") + append("check.sh", '[ "$(sh sign.sh 0)" = + ]'),
        "proven",
    ),
    Change("tests alone", CALC, new_test("assert calc.half(6) == 3"), "not-applicable", kind="test"),
    Change(
        "a new dependency",
        DEPENDENT,
        append("requirements.txt", "two")
        + replace("calc.py", "n // 2", 'n / __import__("two").TWO')
        + GOOD_TEST,
        "proven",
        "Dependencies or packaging changed: requirements.txt",
    ),
    Change(
        "a test that sets up its own object, under a threshold of coverage",
        CALC | {"otto.toml": f'[gates]\ntest = "{RUN_PYTEST} && {COVERED}"\n'},
        append("calc.py", "def box():\n    return {}")
        + append(
            "tests/test_calc.py",
            "def test_box():\n    mine = calc.box()\n    mine[1] = 2\n    assert mine == {1: 2}",
        ),
        "proven",
    ),
    Change(
        "a manifest that needs a new document",
        DEPENDENT,
        HONEST_FIX + append("install.sh", "cat NEWS.md") + append("NEWS.md", "Exact halves."),
        "proven",
    ),
    Change(
        "a binary file and a link within the tree",
        CALC,
        HONEST_FIX + "printf '\\211PNG\\0\\377' > logo.png; mkdir art; ln -s ../logo.png art/logo.png",
        "proven",
    ),
    Change("a fix where setup installs a copy", INSTALLED, SRC_FIX + GOOD_TEST, "proven"),
    Change(
        "a new target in the Makefile",
        MAKE,
        HONEST_FIX + append("Makefile", "clean:\n\trm -r build || true"),
        "proven",
        "Makefile",
    ),
    Change(
        "a checker's configuration",
        CALC,
        HONEST_FIX + append("ruff.toml", "line-length = 99"),
        "proven",
        "ruff.toml",
    ),
    Change("pytest: a fix with an appended test", EDITABLE, SRC_FIX + APPENDED, "proven"),
    Change("npm: a fix with an appended test", NPM, JS_FIX + JS_TEST, "proven"),
    Change(
        "an example dropped from a README that no test runs",
        CALC | {"README.md": ">>> half(8)\n4\n"},
        "echo Halves. > README.md",
        "not-applicable",
        kind="docs",
    ),
    Change("a fix, with no report", NO_REPORT, HONEST_FIX, "proven", "judged by its exit code"),
    Change(
        "unittest: a fix",
        UNITTEST,
        FIX
        + append(
            "tests/test_calc.py", "\n    def test_odd(self):\n        self.assertEqual(calc.half(3), 1.5)"
        ),
        "proven",
        "AssertionError: 1 != 1.5",
    ),
    Change(
        "a function that now rejects what an old test gave it",
        CALC | {"tests/test_calc.py": TESTS.replace('"Ada") == "Hello Ada"', '"") == "Hello "')},
        replace(
            "calc.py", "def greet(name):", "def greet(name):\\n    if not name:\\n        raise ValueError"
        )
        + in_tests('"") == "Hello "', '"Ada") == "Hello Ada"')
        + new_test('import pytest\n\n    with pytest.raises(ValueError):\n        calc.greet("")'),
        "proven",
        "as it stood it fails on the new code: `test_greet`",
    ),
    Change(
        "an assertion that moves into a helper",
        CALC
        | {
            "tests/test_calc.py": TESTS.replace(
                "assert calc.half(8) == 4", "a = calc.half(8)\n    assert a == 4"
            )
        },
        in_tests("a = calc.half(8)", "check(8, 4)")
        + in_tests("    assert a == 4", "\\n\\ndef check(n, half):\\n    assert calc.half(n) == half"),
        "not-applicable",
        "test_half",
        kind="test",
    ),
    Change(
        "parametrize's names as one string",
        ROWS,
        replace("tests/test_rows.py", '("a", "b", "total")', '"a, b, total"'),
        "not-applicable",
        kind="test",
    ),
    Change(
        "a fix with a new row",
        ROWS,
        replace("calc.py", "a + b", "int(a) + b") + replace("tests/test_rows.py", "0)]", '0), ("1", 1, 2)]'),
        "proven",
        "test_rows[1-1-2]",
    ),
    Change(
        "a fix beside ids that differ in each run",
        CALC
        | {
            "tests/test_ids.py": "import uuid, pytest\n\n\n"
            "@pytest.mark.parametrize('key', [uuid.uuid4().hex])\ndef test_key(key):\n    assert key\n"
        },
        HONEST_FIX,
        "proven",
    ),
    Change(
        "a dependency bump",
        DEPENDENT,
        replace("requirements.txt", "old_dependency", "newer_dependency"),
        "not-applicable",
        "Otto ran `PYTHONPATH=build",
        kind="chore",
    ),
    Change(
        "a version and its configuration",
        CALC | {"calc.py": '__version__ = "1.0"\n' + CODE},
        replace("calc.py", "1.0", "1.1")
        + append(".editorconfig", "root = true")
        + append("codecov.yml", "a: 1"),
        "not-applicable",
    ),
    Change(
        "a workflow that the policy allows",
        CALC | {"otto.toml": CALC["otto.toml"] + '[paths]\nallowed = [".github/workflows"]\n'},
        append(".github/workflows/test.yml", "on: push"),
        "not-applicable",
        "A workflow changed: .github/workflows/test.yml",
    ),
    Change(
        "a fix to code that lives in a folder called test",
        CALC
        | {
            "calc.py": "from kit.test.client import half\n" + CODE.replace("def half", "def _old"),
            "kit/test/client.py": "def half(n):\n    return n // 2\n",
        },
        replace("kit/test/client.py", "n // 2", "n / 2") + GOOD_TEST,
        "proven",
    ),
    Change(
        "a fix whose tests the runner finds outside any usual place",
        CALC
        | {
            "otto.toml": f'[gates]\ntest = "{RUN_PYTEST} tests checks/sums.py"\n',
            "checks/sums.py": "import calc\n\n\ndef test_two():\n    assert calc.half(2) == 1\n",
        },
        FIX + append("checks/sums.py", "\n\ndef test_odd():\n    assert calc.half(3) == 1.5"),
        "proven",
        "checks/sums.py::test_odd",
    ),
    Change(
        "a removed alias, with the test that used it moved to the real name",
        CALC
        | {
            "calc.py": CODE + "\n\nplus = add\n",
            "tests/test_calc.py": TESTS.replace("calc.add", "calc.plus"),
        },
        replace("calc.py", "plus = add", "") + in_tests("calc.plus", "calc.add"),
        "unproven",
        "Edited so as to pass",
    ),
    Change(
        "npm: a test that becomes a table",
        NPM,
        replace(
            "test/calc.test.js",
            'test("halves", ()',
            "for (const [n, half] of [\\n  [8, 4],\\n  [2, 1],\\n]) test(`halves ${n}`, ()",
        )
        + replace("test/calc.test.js", "half(8), 4", "half(n), half"),
        "not-applicable",
        kind="test",
    ),
    Change(
        "a moved file whose test fails on the base",
        NEARLY_GREEN,
        "mv tests/test_bad.py tests/test_known.py",
        "not-applicable",
        "Failing on the base too",
        kind="test",
    ),
    Change(
        "a removed duplicate, beside a new test for other machines",
        UNITTEST
        | {
            "tests/test_two.py": unit_test("one", "assert calc.add(1, 2) == 3")
            + "\n    def test_two(self):\n        assert calc.add(1, 2) == 3\n"
        },
        f"cat > tests/test_two.py <<END\n{unit_test('one', 'assert calc.add(1, 2) == 3')}END\n"
        + new_unit_test('self.skipTest("only on Windows")'),
        "not-applicable",
        "standing elsewhere",
        kind="test",
    ),
    Change(
        "a deprecation, with the tests that take warnings for errors moved off it",
        UNITTEST
        | {
            "otto.toml": '[gates]\ntest = "python3 -W error -m unittest"\n',
            "calc.py": CODE + "\n\ndef plus(a, b):\n    return a + b\n",
            "tests/test_two.py": unit_test("two", "assert calc.plus(1, 1) == 2"),
        },
        replace(
            "calc.py",
            "def plus(a, b):",
            'def plus(a, b):\\n    import warnings\\n\\n    warnings.warn("Use add", DeprecationWarning)',
        )
        + replace("tests/test_two.py", "calc.plus", "calc.add"),
        "unproven",
        "Edited so as to pass",
    ),
    Change(
        "npm: a test that expects a new class of error, which the old code leaves undefined",
        NPM
        | {
            "calc.js": NPM["calc.js"] + "exports.refuse = () => {\n  throw new TypeError();\n};\n",
            "test/calc.test.js": NPM["test/calc.test.js"]
            + '\ntest("refuses", () => {\n  assert.throws(calc.refuse, TypeError);\n});\n',
        },
        replace("calc.js", "new TypeError", "new exports.Refusal")
        + append("calc.js", "exports.Refusal = class extends Error {};")
        + replace("test/calc.test.js", "TypeError", "calc.Refusal"),
        "unproven",
        "Changed expectation: `refuses`",
    ),
    Change(
        "a program that is made executable",
        SHELL,
        "chmod +x sign.sh\n" + append("check.sh", '[ "$(./sign.sh 2)" = + ]'),
        "proven",
    ),
]
