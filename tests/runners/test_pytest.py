import pytest

from tests import needs

MIXED = '''
"""
>>> 1 + 1
3
"""
import unittest
import pytest

def test_passes(): pass
def test_fails(): assert 1 == 1.5
@pytest.mark.parametrize("n", [1, __file__])
def test_rows(n): assert n == 1
@pytest.mark.skip(reason="later")
def test_skipped(): pass
@pytest.mark.xfail
def test_expected(): assert False
@pytest.fixture
def broken(): raise OSError("no disk")
def test_fixture(broken): pass

class TestOuter:
    class TestInner:
        def test_deep(self): pass

class Old(unittest.TestCase):
    def test_sub(self):
        for n in (1, 2):
            with self.subTest(n=n):
                self.assertEqual(n, 1)
'''
ONE = {"test_a.py": "def test_a(): pass\ndef test_b(): pass\n"}
BOTH = {"test_a.py::test_a": "passed", "test_a.py::test_b": "passed"}


@pytest.mark.parametrize("options", ["", pytest.param("-n2", marks=pytest.mark.slow)])
def test_each_test_is_reported_whatever_failed_before_it(folder, options):
    project = folder({"sub/test_m.py": MIXED, "sub/test_broken.py": "import nowhere"})
    ran = project.run(f"cd sub && pytest -x -W error --doctest-modules {options}")
    assert {id.removeprefix("sub/test_m.py::"): status for id, status in ran.statuses.items()} == {
        "test_m": "failed",
        "test_passes": "passed",
        "test_fails": "failed",
        "test_rows[1]": "passed",
        "test_rows[<root>/sub/test_m.py]": "failed",
        "test_skipped": "skipped",
        "test_expected": "skipped",
        "test_fixture": "errored",
        "TestOuter::TestInner::test_deep": "passed",
        "Old::test_sub": "failed",
        "Old::test_sub (n=1)": "passed",
        "Old::test_sub (n=2)": "failed",
    }, ran.output
    assert ran.results.not_loaded == {"sub/test_broken.py": "ModuleNotFoundError: No module named 'nowhere'"}
    assert ran["sub/test_m.py::test_fails"].message == "AssertionError: assert 1 == 1.5"
    assert ran["sub/test_m.py::test_m"].message == "Expected: 3 Got: 2"
    assert ran["sub/test_m.py::test_rows[1]"].family == ("sub/test_m.py", (), "test_rows")
    assert ran["sub/test_m.py::TestOuter::TestInner::test_deep"].groups == ("TestOuter", "TestInner")
    assert ran.code == (1 if options else 2)


def test_a_narrowed_run_has_all_rows_and_no_other_file_worker_linter_or_threshold(folder):
    project = folder(
        {"test_m.py": MIXED, "test_other.py": "open('imported', 'w')", "bad.py": "import os\nx: int = ''"}
    )
    row = project.run("pytest test_m.py")["test_m.py::test_rows[1]"]
    project.write({"test_m.py": MIXED.replace("assert n == 1", "pass")})
    command = "ruff check && python -m mypy . && pytest -n2 --cov=. --cov-fail-under=100 . test_other.py"
    ran = project.run(command, only=[row, row.but(name="test_gone"), row.but(path="gone.py")])
    assert ran.ran == ["test_m.py::test_rows[1]", "test_m.py::test_rows[<root>/test_m.py]"], ran.output
    assert ran.code == 0
    assert not project.has("imported")
    assert "workers" not in ran.output


def test_a_test_that_ends_the_process_is_errored_and_earlier_ones_are_kept(folder):
    ran = folder({"test_a.py": "import os\ndef test_a(): pass\ndef test_b(): os._exit(0)"}).run("pytest")
    assert ran.statuses == BOTH | {"test_a.py::test_b": "errored"}


def test_a_broken_conftest_is_not_loaded(folder):
    ran = folder(ONE | {"conftest.py": "from os import nothing"}).run("pytest")
    assert ran.results.not_loaded["conftest.py"].startswith("ImportError: cannot import name 'nothing'")


@pytest.mark.parametrize("command", ["pytest", "python -m unittest"])
def test_a_package_that_cannot_be_imported_takes_the_wanted_files_along(folder, command):
    tests = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass"
    project = folder({"pkg/__init__.py": "", "pkg/deep/__init__.py": "", "pkg/deep/test_a.py": tests})
    only = project.run(command).results.tests
    project.write({"pkg/deep/__init__.py": "import nowhere", "pkg/deep/conftest.py": ""})
    assert "nowhere" in project.run(command, only=only).results.not_loaded["pkg/deep/test_a.py"]


def test_a_runner_that_a_test_starts_is_neither_recorded_nor_narrowed(folder):
    outer = """
import os, sys
def test_outer(pytester):
    pytester.makepyfile("def test_inner(): pass")
    pytester.runpytest().assert_outcomes(passed=1, warnings=0)
    pytester.runpytest_subprocess().assert_outcomes(passed=1, warnings=0)
    assert ".otto-" not in str([os.environ, sys.path])
"""
    project = folder({"test_a.py": outer})
    first = project.run("pytest -p pytester")
    again = project.run("pytest -p pytester", only=first.results.tests)
    assert first.statuses == again.statuses == {"test_a.py::test_outer": "passed"}, first.output


def test_the_projects_own_sitecustomize_still_runs(folder):
    project = folder({"lib/sitecustomize.py": "print('own')"})
    assert project.run("PYTHONPATH=lib python -c pass").output == "own\n"


def test_a_command_with_no_runner_is_as_it_was(folder):
    ran = folder({}).run("python -c 'print(1)'; command -v no-such-program; exit 7")
    assert (ran.code, ran.output, ran.results.reported) == (7, "1\n", False)


def test_the_hooks_do_not_count_against_coverage(folder):
    ran = folder(ONE).run("coverage run -m pytest && coverage report --fail-under=100")
    assert (ran.code, ran.statuses) == (0, BOTH), ran.output


def test_make_may_set_pythonpath_itself(folder):
    needs.program("make")
    assert folder(ONE | {"Makefile": "test:\n\tPYTHONPATH=src pytest\n"}).run("make test").statuses == BOTH


@pytest.mark.slow
def test_tox_may_make_its_own_environment(folder):
    packages = pytest.__path__[0].rpartition("/")[0]
    tox = f"[testenv]\nskip_install = true\nsetenv = PYTHONPATH={packages}\ncommands = python -m pytest\n"
    ran = folder(ONE | {"tox.ini": tox}).run("tox -e py")
    assert (ran.code, ran.statuses) == (0, BOTH), ran.output


@pytest.mark.parametrize("options", ["", pytest.param("-n2", marks=pytest.mark.slow)])
def test_a_file_that_skips_itself_is_one_skipped_test(folder, options):
    wanting = "import pytest\npytest.importorskip('absent_package')\ndef test_c(): pass\n"
    ran = folder(ONE | {"test_c.py": wanting}).run(f"pytest {options}")

    assert ran.statuses == BOTH | {"test_c.py": "skipped"}
    assert "absent_package" in ran["test_c.py"].message
