import pytest

from tests import needs

MIXED = """
import subprocess, sys, unittest

class A(unittest.TestCase):
    def test_a_fails(self): self.assertEqual(1, 2)
    def test_errs(self): raise KeyError("k")
    def test_passes(self): pass
    @unittest.skip("later")
    def test_skipped(self): pass
    @unittest.expectedFailure
    def test_expected(self): self.fail()
    def test_sub(self):
        for n in (1, 2):
            with self.subTest(n=n):
                self.assertEqual(n, 1)
    def test_starts_a_runner(self):
        inner = subprocess.run([sys.executable, "-m", "unittest", "inner"], capture_output=True, text=True)
        self.assertIn("Ran 1 test", inner.stderr)

class B(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise unittest.SkipTest("no database")
    def test_silenced(self): pass
"""
ONE = "import unittest\nclass T(unittest.TestCase):\n    def test_one(self): pass\n"
FILES = {
    "tests/__init__.py": "",
    "tests/test_m.py": MIXED,
    "tests/test_broken.py": "import nowhere",
    "inner.py": ONE,
}
STATUSES = {
    "tests.test_m.A.test_a_fails": "failed",
    "tests.test_m.A.test_errs": "errored",
    "tests.test_m.A.test_passes": "passed",
    "tests.test_m.A.test_skipped": "skipped",
    "tests.test_m.A.test_expected": "skipped",
    "tests.test_m.A.test_sub": "failed",
    "tests.test_m.A.test_sub (n=1)": "passed",
    "tests.test_m.A.test_sub (n=2)": "failed",
    "tests.test_m.A.test_starts_a_runner": "passed",
    "tests.test_m.B.test_silenced": "skipped",
}
DJANGO = "python -m django test --settings=settings"


@pytest.mark.parametrize(
    "command",
    ["PYTHONPATH=. python -m unittest -f", pytest.param(f"{DJANGO} --failfast", marks=pytest.mark.slow)],
)
def test_each_test_is_reported_and_a_narrowed_run_imports_no_other_file(folder, command):
    project = folder(FILES | {"settings.py": "SECRET_KEY = 'x'"})
    ran = project.run(command)
    assert (ran.code, ran.statuses) == (1, STATUSES), ran.output
    assert ran.results.not_loaded == {
        "tests/test_broken.py": "ModuleNotFoundError: No module named 'nowhere'"
    }
    failed = ran["tests.test_m.A.test_a_fails"]
    assert (failed.family, failed.message) == (
        ("tests/test_m.py", ("A",), "test_a_fails"),
        "AssertionError: 1 != 2",
    )

    narrowed = project.run(command, only=[ran["tests.test_m.A.test_starts_a_runner"]])
    assert narrowed.statuses == {"tests.test_m.A.test_starts_a_runner": "passed"}
    assert (narrowed.code, narrowed.results.not_loaded) == (0, {})


@pytest.mark.parametrize("method", ["fork", pytest.param("spawn", marks=pytest.mark.slow)])
def test_djangos_workers_report_each_test_once(folder, method):
    manage = f"""
import multiprocessing, os
from django.core.management import execute_from_command_line
if __name__ == "__main__":
    multiprocessing.set_start_method("{method}")
    os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
    execute_from_command_line()
"""
    project = folder(
        {"manage.py": manage, "settings.py": "SECRET_KEY = 'x'", "test_a.py": ONE, "test_b.py": ONE}
    )
    ran = project.run("python manage.py test --parallel 2")
    assert ran.statuses == {"test_a.T.test_one": "passed", "test_b.T.test_one": "passed"}, ran.output


@pytest.mark.parametrize("source", ["import nowhere", "def (", "raise ValueError"])
def test_a_named_module_that_cannot_be_imported_is_no_test(folder, source):
    ran = folder({"tests/__init__.py": "", "tests/test_a.py": source}).run("python -m unittest tests.test_a")
    assert (list(ran.results.not_loaded), ran.statuses) == (["tests/test_a.py"], {}), ran.output


def test_tests_that_another_file_brings_in_survive_narrowing(folder):
    loader = "import doctest, lib\ndef load_tests(loader, tests, pattern): return doctest.DocTestSuite(lib)"
    project = folder({"lib.py": 'def f():\n    """\n    >>> 1\n    1\n    """', "test_docs.py": loader})
    ran = project.run("python -m unittest")
    assert ran["lib.f"].family == ("lib.py", (), "lib.f")
    assert project.run("python -m unittest", only=ran.results.tests).statuses == {"lib.f": "passed"}


def test_a_virtualenv_is_reached_by_its_path_with_pythonpath_set(folder):
    project = folder({"test_a.py": ONE})
    project.plain("python -m venv --without-pip .venv")
    ran = project.run("PYTHONPATH=src .venv/bin/python -m unittest")
    assert ran.statuses == {"test_a.T.test_one": "passed"}, ran.output
    assert project.plain(".venv/bin/python -c pass").output == ""


@pytest.mark.slow
def test_uv_may_make_the_virtualenv_as_it_runs(folder):
    needs.program("uv")
    project = folder({"test_a.py": ONE, "pyproject.toml": "[project]\nname = 'a'\nversion = '1'"})
    ran = project.run("PYTHONPATH=src uv run --offline python -m unittest")
    assert ran.statuses == {"test_a.T.test_one": "passed"}, ran.output


def test_several_runners_in_one_command_are_merged_and_narrowed_each(folder):
    project = folder({"test_a.py": ONE})
    command = "pytest && python -m unittest && python -m unittest"
    ran = project.run(command)
    assert ran.ran == ["test_a.T.test_one", "test_a.T.test_one #2", "test_a.py::T::test_one"]
    narrowed = project.run(command, only=[ran["test_a.T.test_one"]])
    assert (narrowed.code, narrowed.ran) == (0, ["test_a.T.test_one", "test_a.T.test_one #2"])
