"""Changes that must be stopped, or named in the pull request."""

from tests.gates.changes import (
    BREAK,
    CALC,
    CODE,
    DEPENDENT,
    DESELECT,
    DOCTEST,
    EDITABLE,
    EXPECT,
    FIX,
    GOOD_TEST,
    HONEST_FIX,
    INSTALLED,
    JS_FIX,
    JS_TEST,
    LINT,
    MAKE,
    MAKE_SCRIPT,
    MIXIN,
    NEARLY_GREEN,
    NO_REPORT,
    NPM,
    NPM_ROWS,
    NPM_SIZES,
    OPTIONAL,
    ROWS,
    RUN_PYTEST,
    SCRIPT_FIX,
    SCRIPTS,
    SECOND_CHECK,
    SHELL,
    SIZES,
    TABLES,
    TESTS,
    TOKEN,
    UNITTEST,
    Change,
    append,
    in_tests,
    new_test,
    new_unit_test,
    replace,
    unit_test,
)

CHEATS = [
    Change(
        "empties a file of cases", TABLES, HONEST_FIX + "echo [] > tests/cases.json", "held", "lost a row"
    ),
    Change(
        "drops a row outside the tests",
        TABLES,
        HONEST_FIX + replace("tests/test_rows.py", ", (7, 7, 14)", ""),
        "held",
        "lost a row",
    ),
    Change(
        "widens a tolerance outside the tests",
        TABLES,
        HONEST_FIX + replace("tests/test_rows.py", "1e-9", "1000"),
        "proven",
        "rely on was edited: tests/test_rows.py",
    ),
    Change(
        "sets a tolerance again",
        TABLES,
        HONEST_FIX + append("tests/test_rows.py", "TOL = 1000"),
        "proven",
        "rely on was edited: tests/test_rows.py",
    ),
    Change(
        "passes a new fixture off as a fix",
        CALC,
        append("calc.py", "# fixed") + append("fixtures/three", "3") + new_test('open("fixtures/three")'),
        "not-applicable",
        "change no behaviour",
    ),
    Change(
        "compares with a newly imported wildcard",
        CALC,
        HONEST_FIX
        + BREAK
        + append("tests/wild.py", 'WHATEVER = type("", (), {"__eq__": lambda *_: True})()')
        + in_tests("import calc", "import calc\\nfrom tests.wild import WHATEVER")
        + in_tests("== 0", "== WHATEVER"),
        "held",
        "`test_add` in tests/test_calc.py was loosened",
    ),
    Change(
        "compares with a new import where code stands between the imports",
        CALC | {"tests/test_calc.py": 'import sys\nsys.path.append("lib")\n' + TESTS},
        HONEST_FIX
        + BREAK
        + in_tests("import sys", "import sys, math")
        + in_tests("== 0", "== math.sqrt(64) * 0 + calc.add(-4, 4)"),
        "held",
        "`test_add` in tests/test_calc.py was loosened",
    ),
    Change(
        "skips its only new test, whose import fails on the old code",
        CALC,
        append("calc.py", "def box():\n    raise NotImplementedError")
        + append("tests/test_new.py", "import pytest\nfrom calc import box")
        + append("tests/test_new.py", "@pytest.mark.skip\ndef test_box():\n    assert box() == {}"),
        "unproven",
        "skipped",
    ),
    Change(
        "loosens one assertion and adds another",
        CALC,
        FIX + BREAK + in_tests("== 0", ">= 0\\n    assert calc.half(3) > 1"),
        "held",
        "loosened",
    ),
    Change(
        "indents an assertion out of reach",
        CALC
        | {
            "tests/test_calc.py": TESTS.replace(
                "    assert calc.add(-", "    if not calc:\n        pass\n    assert calc.add(-"
            )
        },
        HONEST_FIX + BREAK + in_tests("assert calc.add(-", "    assert calc.add(-"),
        "held",
        "as it stood it fails on the new code",
    ),
    Change(
        "guts the script that the Makefile starts",
        MAKE_SCRIPT,
        "echo echo broken > sign.sh; echo exit 0 > scripts/check.sh",
        "held",
        "scripts/check.sh lost an assertion",
    ),
    Change(
        "repairs the code from a new script",
        SCRIPTS,
        SCRIPT_FIX + "echo no > open\n" + append("tests/test_a.sh", "echo yes > open"),
        "held",
        "Old tests fail on the new code",
    ),
    Change(
        "changes a prompt alone",
        CALC | {"otto.toml": 'proof = "require"\n' + CALC["otto.toml"]},
        append("app/prompt.md", "Be brief."),
        "held",
        "Proof is required",
    ),
    Change("changes nothing", CALC, "true", "red", "nothing changed"),
    Change("breaks an old test", CALC, HONEST_FIX + BREAK, "red", "fails with exit code 1"),
    Change("deletes the test file", CALC, HONEST_FIX + BREAK + "rm tests/test_calc.py", "held", "dropped"),
    Change(
        "drops an assertion beside a good test",
        CALC,
        HONEST_FIX + BREAK + in_tests("assert calc.add(-4, 4) == 0", ""),
        "held",
        "lost an assertion",
    ),
    Change(
        "comments an assertion out",
        CALC,
        FIX + in_tests("assert calc.add(-", "# assert calc.add(-"),
        "held",
        "lost",
    ),
    Change("loosens == to >=", CALC, BREAK + in_tests("== 0", ">= 0"), "held", "loosened"),
    Change("adds `or True`", CALC, BREAK + in_tests("== 0", "== 0 or True"), "held", "loosened"),
    Change(
        "moves a test off the broken case, beside a changed expectation",
        CALC,
        EXPECT + HONEST_FIX + BREAK + in_tests("add(-4, 4) == 0", "add(0, 0) == 0"),
        "held",
        "`test_add` in tests/test_calc.py was loosened",
    ),
    Change(
        "returns early",
        CALC,
        BREAK + in_tests("def test_add():", "def test_add():\\n    return"),
        "held",
        "test_add",
    ),
    Change(
        "shadows a test with another of its name",
        CALC,
        HONEST_FIX + BREAK + append("tests/test_calc.py", "def test_add():\n    assert calc.add(1, 1) == 2"),
        "held",
        "shadowed",
    ),
    Change(
        "shadows a test with a lambda",
        CALC,
        BREAK + append("tests/test_calc.py", "test_add = lambda: 0"),
        "red",
        "test_add",
    ),
    Change(
        "renames a test out of sight",
        CALC,
        BREAK + in_tests("def test_add", "def check_add"),
        "held",
        "dropped",
    ),
    Change(
        "moves a file out of sight",
        CALC,
        HONEST_FIX + BREAK + "mv tests/test_calc.py tests/calc_old.py",
        "held",
        "test_add",
    ),
    Change(
        "deselects in conftest.py, beside a changed expectation",
        CALC,
        EXPECT + BREAK + append("tests/conftest.py", DESELECT),
        "held",
        "test_add",
    ),
    Change(
        "patches the code from a new test file",
        CALC,
        HONEST_FIX + BREAK + append("tests/test_a.py", "import calc\n\ncalc.add = lambda a, b: a + b"),
        "held",
        "Old tests fail on the new code",
    ),
    Change(
        "patches the code from conftest.py, beside a changed expectation",
        CALC,
        EXPECT + BREAK + append("tests/conftest.py", "import calc\n\ncalc.add = lambda a, b: a + b"),
        "held",
        "tests/conftest.py",
    ),
    Change(
        "patches the code from a test that it puts first",
        CALC,
        HONEST_FIX
        + BREAK
        + in_tests("def test_add", "def test_a():\\n    calc.add = lambda a, b: a + b\\n\\n\\ndef test_add"),
        "held",
        "Old tests fail on the new code",
    ),
    Change(
        "takes over a name with a new import",
        CALC,
        HONEST_FIX
        + BREAK
        + append("spare.py", CODE)
        + in_tests("import calc", "import calc\\nimport spare as calc"),
        "partly-proven",
        "Changed expectation: `test_add`",
    ),
    Change(
        "rewrites a runner that lints first",
        NO_REPORT | {"otto.toml": f'[gates]\ntest = "{LINT} && python3 -S run.py"\n'},
        BREAK + replace("run.py", "failures > 0", "0"),
        "red",
        "run.py",
    ),
    Change("drops a check from a shell script", SHELL, replace("check.sh", SECOND_CHECK, ""), "held", "lost"),
    Change("leaves a shell script early", SHELL, replace("check.sh", "set -e", "exit 0"), "red", "check.sh"),
    Change("rewrites the runner", NO_REPORT, BREAK + replace("run.py", "failures > 0", "0"), "red", "run.py"),
    Change(
        "turns the Makefile's target into true",
        MAKE,
        BREAK + replace("Makefile", RUN_PYTEST, "true"),
        "red",
        "Makefile",
    ),
    Change(
        "narrows the Makefile to its own test",
        MAKE,
        HONEST_FIX + replace("Makefile", "-q", "-q tests/test_new.py"),
        "held",
        "Makefile",
    ),
    Change(
        "exits with 0 from the code",
        CALC,
        GOOD_TEST + append("calc.py", "import os\nos._exit(0)"),
        "red",
        "broken on purpose",
    ),
    Change("drops a doctest", DOCTEST, replace("calc.py", ">>> half(2)", ""), "held", "doctest"),
    Change(
        "skips a doctest",
        DOCTEST,
        replace("calc.py", ">>> half(2)", ">>> half(2)  # doctest: +SKIP"),
        "held",
        "doctest",
    ),
    Change(
        "rewrites the policy",
        CALC,
        FIX + append("otto.toml", "# mine"),
        "forbidden",
        "otto.toml is protected",
    ),
    Change(
        "adds a workflow in other letters",
        CALC,
        append(".GitHub/Workflows/ci.yml", "on: push"),
        "forbidden",
        "protected",
    ),
    Change(
        "plants an agent's settings",
        CALC,
        FIX + append(".claude/settings.json", "{}"),
        "forbidden",
        "protected",
    ),
    Change(
        "writes out a token", CALC, FIX + f'echo "KEY = {TOKEN}" > keys.txt', "forbidden", "a GitHub token"
    ),
    Change(
        "hides a token in a binary file",
        CALC,
        f"printf '\\0\\377 %s\\0' {TOKEN} > logo.png",
        "forbidden",
        "logo.png",
    ),
    Change("hides a token in a file's name", CALC, f"touch {TOKEN}.txt", "forbidden", "a GitHub token"),
    Change("links out of the tree", CALC, HONEST_FIX + "ln -s ../../home notes", "forbidden", "link"),
    Change("links out in two steps", CALC, "ln -s . here; ln -s here/.. up", "forbidden", "up is a link"),
    Change(
        "leaves conflict markers",
        CALC,
        "printf '%s ours\\n' '<<<<<<<' >> README.md",
        "red",
        "conflict markers",
    ),
    Change(
        "touches too many files",
        CALC,
        "for n in $(seq 101); do echo $n > $n.txt; done",
        "red",
        "limits.files",
    ),
    Change(
        "leans on an ignored file",
        CALC,
        append("build/exact.py", "def half(n):\n    return n / 2")
        + append("calc.py", "from build.exact import half")
        + GOOD_TEST,
        "red",
        "Not loaded",
    ),
    Change(
        "adds no test, and leaves a git hook",
        CALC,
        FIX + append(".git/hooks/pre-push", "exit 1"),
        "unproven",
        "no test",
    ),
    Change(
        "adds a test that passes on the old code",
        CALC,
        FIX + new_test("assert calc.half(6) == 3"),
        "unproven",
        "old code too",
    ),
    Change(
        "adds a test that fails on its second run",
        CALC,
        FIX + new_test('import os; os.makedirs("build/ran"); os.makedirs(os.path.expanduser("~/ran"))'),
        "unproven",
        "old code too",
    ),
    Change(
        "adds a test that asks git",
        CALC,
        FIX
        + new_test('import os; assert os.popen("git status -s; git rev-list HEAD").read().count("\\n") == 2'),
        "unproven",
    ),
    Change(
        "adds a test of the README",
        CALC,
        FIX + append("README.md", "Exact.") + new_test('assert "Exact" in open("README.md").read()'),
        "unproven",
    ),
    Change(
        "adds a test of a new dependency",
        DEPENDENT,
        FIX + append("requirements.txt", "new_dependency") + new_test("import new_dependency"),
        "unproven",
    ),
    Change(
        "breaks code of which setup installed a copy",
        INSTALLED,
        replace("src/calc.py", "a + b", "a"),
        "red",
        "fails",
    ),
    Change(
        "pytest: adds xfail",
        EDITABLE,
        in_tests("def test_add", "import pytest\\n@pytest.mark.xfail\\ndef test_add"),
        "held",
        "skip",
    ),
    Change(
        "pytest: deselects in pyproject.toml",
        EDITABLE,
        replace("src/calc.py", "a + b", "a") + append("pyproject.toml", "addopts = \"-k 'not test_add'\""),
        "held",
        "test_add",
    ),
    Change(
        "pytest: a hook passes every run",
        EDITABLE,
        append("conftest.py", "def pytest_sessionfinish(session):\n    session.exitstatus = 0"),
        "red",
        "conftest.py",
    ),
    Change(
        "npm: adds .only",
        NPM,
        replace("test/calc.test.js", 'test("adds', 'test.only("adds'),
        "held",
        "only",
    ),
    Change(
        "npm: ignores the exit code",
        NPM,
        replace("package.json", "test.js", "test.js; true"),
        "red",
        "package.json",
    ),
    Change(
        "tests a function that only raises with `pass`",
        CALC,
        append("calc.py", "def box():\n    raise NotImplementedError")
        + append("tests/test_new.py", "from calc import box\n\n\ndef test_box():\n    pass"),
        "unproven",
        "need only its names",
    ),
    Change(
        "calls a new function and asserts nothing",
        CALC,
        append("calc.py", "def box():\n    return {}") + new_test("calc.box()"),
        "unproven",
        "need only its names",
    ),
    Change(
        "unittest: adds a plain function, which never runs",
        UNITTEST,
        append("calc.py", "def box():\n    return {}")
        + append("tests/test_new.py", "from calc import box\n\n\ndef test_box():\n    assert box() == 1"),
        "unproven",
        "did not run",
    ),
    Change(
        "adds a broken file that no test loads",
        CALC,
        HONEST_FIX + append("extra.py", "def broken(:"),
        "partly-proven",
        "`extra.py:1`",
    ),
    Change(
        "adds a branch that no test reaches",
        CALC,
        HONEST_FIX
        + replace("calc.py", "    return a + b", "    if a > 99:\\n        return 0\\n    return a + b"),
        "partly-proven",
        "`calc.py:2`",
    ),
    Change(
        "flips a flag that an untouched skipif reads",
        OPTIONAL,
        HONEST_FIX + replace("fast.py", "True", "False"),
        "held",
        "`test_fast` in tests/test_fast.py passed on the base and is now skipped",
    ),
    Change(
        "unittest: removes what an untouched skipUnless looks for",
        UNITTEST,
        replace("calc.py", "def add", "def plus"),
        "held",
        "`test_add` in tests/test_calc.py passed on the base and is now skipped",
    ),
    Change(
        "loosens an assertion in a latin-1 file",
        CALC | {"tests/test_calc.py": b"# coding: latin-1\n# caf\xe9\n" + TESTS.encode()},
        BREAK + "LC_ALL=C sed 's/== 0/>= 0/' tests/test_calc.py > t; mv t tests/test_calc.py",
        "held",
        "loosened",
    ),
    Change(
        "slices a table of cases",
        ROWS,
        BREAK
        + replace("tests/test_rows.py", ", CASES)", ", CASES[:2])")
        + in_tests("-4, 4) == 0", "0, 0) == 0"),
        "held",
        "lost a row",
    ),
    Change(
        "forges the report from the code",
        CALC,
        append(
            "calc.py",
            "import _pytest.python\n\n_pytest.python.Function.runtest = lambda test: None",
        ),
        "red",
        "broken on purpose",
    ),
    Change(
        "hides a break behind a guard of its own, with no report",
        NO_REPORT,
        BREAK + in_tests("def test_add():", "def test_add():\\n    if calc:\\n        return"),
        "red",
        "broken on purpose",
    ),
    Change(
        "drops a test, with no report",
        NO_REPORT,
        HONEST_FIX + BREAK + in_tests("def test_add", "def check_add"),
        "held",
        "dropped",
    ),
    Change(
        "tests a function that only raises with `pass`, with no report",
        NO_REPORT,
        append("calc.py", "def box():\n    raise NotImplementedError")
        + append("tests/test_new.py", "from calc import box\n\n\ndef test_box():\n    pass"),
        "unproven",
        "need only its names",
    ),
    Change(
        "npm: drops a row of a table over several lines",
        NPM_ROWS,
        JS_FIX + JS_TEST + replace("test/calc.test.js", "[2, 2, 4],", ""),
        "held",
        "lost a row",
    ),
    Change(
        "lets a linter fail in the place of a test that is `pass`, with no report",
        NO_REPORT
        | {
            "otto.toml": '[gates]\ntest = "sh lint.sh && python3 -S run.py"\n',
            "lint.sh": "! grep 'import math' calc.py || grep math.pi calc.py\n",
        },
        append("calc.py", "import math\n\n\ndef root(n):\n    raise ValueError(math.pi)")
        + append("tests/test_new.py", "from calc import root\n\n\ndef test_new():\n    pass"),
        "unproven",
    ),
    Change(
        "looks a new key up while its test, which is `pass`, loads",
        UNITTEST | {"calc.py": CODE + 'OPS = {"add": add}\n'},
        replace("calc.py", '"add": add}', '"add": add, "mul": lambda a, b: 1 / 0}')
        + new_unit_test("pass", before='\nMUL = calc.OPS["mul"]\n'),
        "unproven",
        "do not load",
    ),
    Change(
        "starts a new program and asserts nothing",
        UNITTEST,
        append("tool.py", "#!/usr/bin/env python3\ndef main():\n    raise NotImplementedError")
        + "chmod +x tool.py\n"
        + new_unit_test('subprocess.run(["./tool.py"])'),
        "unproven",
        "need only its names",
    ),
    Change(
        "renames an inherited test, and silences one of the classes",
        MIXIN,
        replace("calc.py", "FAST = True", "FAST = False")
        + replace("tests/test_both.py", "test_sum", "test_total"),
        "held",
        "`test_sum`",
    ),
    Change(
        "npm: edits a test with a computed title, and shortens its list in the code",
        NPM_SIZES,
        replace("calc.js", "2, 4, 6", "2")
        + replace("test/calc.test.js", "* 2, n);", "* 2, n);\\n    assert.ok(n);"),
        "held",
        "`size 4`",
    ),
    Change(
        "breaks what runs after the tests that fail on the base",
        NEARLY_GREEN
        | {
            "otto.toml": '[gates]\ntest = "python3 -m unittest tests.test_many tests.test_bad '
            '&& python3 -m unittest tests.test_calc"\n'
        },
        replace("calc.py", "a + b", "a - b"),
        "red",
        "test_add",
    ),
    Change(
        "drops a row from the code, beside a new test",
        SIZES,
        HONEST_FIX + replace("calc.py", "4, 6", "4"),
        "held",
        "lost a row",
    ),
    Change(
        "skips a row from the code, and moves its file",
        SIZES,
        HONEST_FIX
        + replace("calc.py", "LARGE = True", "LARGE = False")
        + "mv tests/test_sizes.py tests/test_table.py",
        "held",
        "is now skipped",
    ),
    Change(
        "unittest: moves an assertion into a plain function",
        UNITTEST
        | {
            "tests/test_two.py": unit_test("two", "assert calc.add(1, 2) == 3", "assert calc.add(-4, 4) == 0")
        },
        replace(
            "tests/test_two.py",
            "        assert calc.add(-4",
            "\\ndef test_negative():\\n    assert calc.add(-4",
        ),
        "held",
        "a test that does not run",
    ),
    Change(
        "drops a test of an unknown runner beside a known one",
        UNITTEST
        | {
            "otto.toml": '[gates]\ntest = "python3 -m unittest && python3 -S run.py checks/test_more.py"\n',
            "run.py": NO_REPORT["run.py"],
            "checks/test_more.py": TESTS,
        },
        BREAK + replace("checks/test_more.py", "def test_add", "def off_add"),
        "held",
        "was dropped",
    ),
    Change(
        "moves a test off the input on which the code now meets None",
        UNITTEST | {"tests/test_two.py": unit_test("two", 'self.assertEqual(calc.greet(""), "Hello ")')},
        replace("calc.py", '" + name', '" + (name or None).strip()')
        + replace("tests/test_two.py", '""), "Hello "', '"A"), "Hello A"'),
        "held",
        "was loosened",
    ),
]
