"""A forgiving run goes on after failed tests, and after nothing else."""

import pytest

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
        pytest.param(f"{DJANGO} --parallel 2", marks=pytest.mark.slow),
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


def test_a_runner_that_a_test_starts_is_not_forgiven(folder):
    outer = CASE.format(
        "assert os.system('python -m unittest inner')",
        "assert not unittest.main('inner', argv=['x'], exit=False).result.wasSuccessful()",
    )
    ran = folder({"test_a.py": outer, "inner.py": FAILING}).run("python -m unittest", forgiving=True)
    assert list(ran.statuses.values()) == ["passed", "passed"], ran.output
