"""A forgiving run goes on after failed tests, and after nothing else."""

import pytest

from tests.runners.projects import PROJECTS

CASE = """import os, unittest
class T(unittest.TestCase):
    def test_a(self): {}
    def test_b(self): {}
"""
FAILING = CASE.format("self.fail('no')", "pass")
PASSING = CASE.format("pass", "pass")
OWN_SCRIPT = """import sys, unittest
sys.exit(not unittest.TextTestRunner().run(unittest.defaultTestLoader.discover(".")).wasSuccessful())
"""
DJANGO = "python -m django test --settings=settings"
PYTHON_FILES = {"settings.py": "SECRET_KEY = 'x'", "own.py": OWN_SCRIPT}


def assert_forgiven(project, command):
    strict = project.run(f"{command} && touch reached")
    assert strict.code != 0, strict.output
    assert not project.has("reached")
    ran = project.run(f"{command} && touch reached", forgiving=True)
    assert (ran.code, project.has("reached")) == (0, True), ran.output
    assert (ran.statuses, ran.results.not_loaded) == (strict.statuses, strict.results.not_loaded)
    assert ran.results.not_loaded or {"failed", "errored"} & set(ran.statuses.values())
    (project.place.path / "reached").unlink()
    return ran


def assert_not_forgiven(project, command):
    ran = project.run(command, forgiving=True)
    assert ran.code == project.run(command).code != 0, ran.output


@pytest.mark.parametrize("tests", [FAILING, "import missing"], ids=["fails", "does not load"])
@pytest.mark.parametrize(
    "command",
    [
        "pytest",
        "python -m unittest",
        "python own.py",
        pytest.param(DJANGO, marks=pytest.mark.slow),
        pytest.param("pytest -n2", marks=pytest.mark.slow),
    ],
)
def test_the_command_goes_on_after_a_python_runner(folder, command, tests):
    ran = assert_forgiven(folder({**PYTHON_FILES, "test_a.py": tests, "test_b.py": PASSING}), command)
    assert "FAILED" in ran.output or "ERROR" in ran.output


@pytest.mark.parametrize(
    ("command", "tests"),
    [
        ("pytest --no-such-option", FAILING),
        ("pytest", ""),
        ("pytest", CASE.format("self.fail()", "import pytest; pytest.exit('enough', 1)")),
        ("python -m unittest", CASE.format("self.fail()", "os._exit(1)")),
        ("python -m unittest -c", CASE.format("self.fail()", "os.kill(os.getpid(), 2)")),
        ("python -m unittest", f"{PASSING}def tearDownModule(): 1 / 0"),
        pytest.param("pytest --cov=. --cov-fail-under=100", PASSING, marks=pytest.mark.slow),
    ],
    ids=["usage", "no tests", "pytest.exit", "crash", "signal", "teardown", "threshold"],
)
def test_a_python_runner_that_fails_for_another_reason_keeps_its_code(folder, command, tests):
    assert_not_forgiven(folder({**PYTHON_FILES, "test_a.py": tests}), command)


@pytest.mark.slow
def test_the_command_goes_on_after_djangos_workers(folder):
    # Without tblib, Django itself crashes on any failure that has a traceback.
    tests = PASSING.replace("    def test_a", "    @unittest.expectedFailure\n    def test_a")
    project = folder({**PYTHON_FILES, "test_a.py": tests, "test_b.py": PASSING})
    assert_forgiven(project, f"{DJANGO} --parallel 2")


def test_a_runner_that_a_test_starts_is_not_forgiven(folder):
    outer = CASE.format(
        "assert os.system('python -m unittest inner')",
        "assert not unittest.main('inner', argv=['x'], exit=False).result.wasSuccessful()",
    )
    ran = folder({"test_a.py": outer, "inner.py": FAILING}).run("python -m unittest", forgiving=True)
    assert list(ran.statuses.values()) == ["passed", "passed"], ran.output


JAVASCRIPT = {
    "node": "node --test",
    "node, forced to exit": "node --test --test-force-exit",
    "jest": "jest",
    "vitest": "vitest run --globals",
    "mocha": "mocha",
    "mocha, parallel": "mocha --parallel --jobs 2",
    "bun": "bun test",
}
NODE = 'const { it, after } = require("node:test");\n'
FAILS = 'it("fails", () => { throw new Error("no"); });\n'
PASSES = 'it("passes", () => {});\n'


def javascript(folder, command, tests):
    program = command.split()[0]
    head = NODE if program == "node" else ""
    project = folder({"package.json": "{}", "test/a.test.js": head + tests, "test/b.test.js": head + PASSES})
    if program == "node":
        return project, command
    return project.with_node_modules(program), f"npx -c '{command}'"


@pytest.mark.parametrize("tests", [FAILS, "throw new Error('no');"], ids=["fails", "does not load"])
@pytest.mark.parametrize(
    "command",
    [
        pytest.param(command, id=name, marks=[] if name == "node" else [pytest.mark.slow])
        for name, command in JAVASCRIPT.items()
    ],
)
def test_the_command_goes_on_after_a_javascript_runner(folder, command, tests):
    assert_forgiven(*javascript(folder, command, tests))


def test_the_command_goes_on_after_a_file_that_node_runs_by_itself(folder):
    assert_forgiven(*javascript(folder, "node test/a.test.js", FAILS))


LATER = 'it("later", async () => {{ await new Promise((done) => setTimeout(done, 300)); {} }});'
EXITS = FAILS + LATER.format("process.exit(1);")
STOPS_ITS_LAUNCHER = FAILS + LATER.format(
    "process.kill(process.ppid); await new Promise(() => setInterval(Date, 99));"
)
THRESHOLD = """jest --coverage --coverageThreshold="{\\"global\\":{\\"lines\\":100}}\""""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "tests"),
    [
        pytest.param("node --test", STOPS_ITS_LAUNCHER, id="node, signal"),
        pytest.param("node --test", f"{PASSES}process.exitCode = 1;", id="node, no failed test"),
        pytest.param("node test/a.test.js", EXITS, id="node, exit"),
        pytest.param("jest -i", EXITS, id="jest, exit"),
        pytest.param(THRESHOLD, f"require('../lib.js'); {PASSES}", id="jest, threshold"),
        pytest.param("vitest run --globals nothing", FAILS, id="vitest, no tests"),
        pytest.param(
            "vitest run --globals", f"Promise.reject(1); {LATER.format('')}", id="vitest, rejection"
        ),
        pytest.param("mocha", EXITS, id="mocha, exit"),
        pytest.param("mocha", f"{PASSES}after(() => {{ throw new Error('no'); }});", id="mocha, teardown"),
        pytest.param("bun test", EXITS, id="bun, exit"),
        pytest.param("bun test nothing", FAILS, id="bun, no tests"),
    ],
)
def test_a_javascript_runner_that_fails_for_another_reason_keeps_its_code(folder, command, tests):
    project, command = javascript(folder, command, tests)
    project.write({"lib.js": "exports.unused = () => {\n  return 1;\n};"})
    assert_not_forgiven(project, command)


def test_one_runners_failure_does_not_excuse_the_next(folder):
    project = folder({"a.js": NODE + FAILS, "b.js": "process.exitCode = 1;"})
    ran = project.run("node --test a.js && touch reached && node --test b.js", forgiving=True)
    assert (ran.code, project.has("reached")) == (1, True)


def failing(folder, name):
    """The sample project with the test of its fix, but not the fix."""
    sample = PROJECTS[name]
    [code] = sample.silencer
    project = folder(sample.files | sample.fix | {code: sample.files[code]})
    project.env["PATH"] = sample.path()
    return project, sample.test


@pytest.mark.slow
def test_the_command_goes_on_after_go_unless_it_was_misused(folder):
    project, command = failing(folder, "go")
    assert_forgiven(project, command)
    assert_not_forgiven(project, "go test ./missing")
    assert_not_forgiven(project, "go test . -no-such-option")
    project.write({"calc_test.go": "package calc\nfunc broken() { missing() }"})
    assert_forgiven(project, command)


@pytest.mark.slow
def test_the_command_goes_on_after_cargo_unless_it_was_misused(folder):
    project, command = failing(folder, "cargo")
    assert_forgiven(project, command)
    assert_not_forgiven(project, "cargo test --test missing")
    assert_not_forgiven(project, "cargo test -- --no-such-option")
    project.write({"src/tests.rs": "", "tests/outside.rs": "nonsense"})
    assert_forgiven(project, command)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["maven", "gradle"])
def test_the_command_goes_on_after_a_java_build_in_a_forgiving_run_alone(folder, name):
    project, command = failing(folder, name)
    ran = project.run(command, forgiving=True)
    assert (ran.code, ran["calc.CalcTest.takesThree"].status) == (0, "failed"), ran.output
    assert project.run(command).code == 1


@pytest.mark.slow
def test_maven_still_fails_when_the_jvm_of_its_tests_dies(folder):
    project, command = failing(folder, "maven")
    path = "src/test/java/calc/CalcTest.java"
    tests = PROJECTS["maven"].files[path]
    project.write({path: tests.replace("assumeTrue(Calc.FAST)", "Runtime.getRuntime().halt(3)")})
    ran = project.run(command, forgiving=True)
    assert ran.code == 1
    assert "VM crash" in ran.output
