"""unittest, and any runner that calls a suite with a result, as Django's does."""

from __future__ import annotations

import os
import re
import sys
import unittest
from fnmatch import fnmatch
from typing import Any, Iterator

from .report import FORGIVING, NARROWED, Turn, from_root, wanted, with_folders
from .unittest_result import Listener, family_of, is_forgiven, is_load_failure

WANTED = wanted("unittest")
_PATHS = with_folders(WANTED)


def patch(_module: Any) -> None:
    _patch_suite(unittest.BaseTestSuite)
    _patch_program(unittest.TestProgram)
    if FORGIVING:
        _patch_runner(unittest.TextTestRunner)
    if NARROWED:
        _patch_discovery(unittest.TestLoader)


def _patch_suite(suite_class: Any) -> None:
    def call(suite: Any, result: Any, *arguments: Any, **options: Any) -> Any:
        loading = Turn.holder == "loader"
        if loading:
            Turn.release()
        # Django's workers each call a part of a parallel suite, and record that.
        if hasattr(suite, "subsuites") or not Turn.take("unittest"):
            return suite.run(result, *arguments, **options)
        try:
            if NARROWED:
                narrow(suite)
            with Listener(result, list(each_test(suite))):
                return suite.run(result, *arguments, **options)
        finally:
            Turn.release()

    suite_class.__call__ = call


def _patch_program(program_class: Any) -> None:
    original = program_class.__init__

    def init(program: Any, *arguments: Any, **options: Any) -> None:
        if not Turn.take("loader"):
            original(program, *arguments, **options)
            return
        try:
            original(program, *arguments, **options)
        except SystemExit as end:
            if NARROWED and end.code == 5:  # no tests: they may be those of the command's next step
                sys.exit(0)
            if is_forgiven(getattr(program, "result", None)):
                sys.exit(0)
            raise
        except Exception as error:
            Listener.could_not_load(error)
            raise
        finally:
            Turn.release()

    program_class.__init__ = init


def _patch_runner(runner_class: Any) -> None:
    """For a project's own script, which asks the result how to exit. The summary is printed by then."""
    original = runner_class.run

    def run(runner: Any, test: Any) -> Any:
        result = original(runner, test)
        if not Turn.holder and is_forgiven(result):
            result.wasSuccessful = lambda: True
        return result

    runner_class.run = run


def _patch_discovery(loader_class: Any) -> None:
    original = loader_class._find_test_path

    def find(loader: Any, path: str, pattern: str, *arguments: Any, **options: Any) -> Any:
        if Turn.holder in (None, "loader") and _can_be_left_out(path, pattern):
            return None, False
        return original(loader, path, pattern, *arguments, **options)

    loader_class._find_test_path = find


def _can_be_left_out(path: str, pattern: str) -> bool:
    if from_root(path) in _PATHS or not fnmatch(os.path.basename(path), pattern) or not os.path.isfile(path):
        return False
    # A file may bring in tests that are written elsewhere: by load_tests, or by importing them.
    with open(path, encoding="utf-8", errors="replace") as file:
        source = file.read()
    undiscovered = [each.path for each in WANTED if not fnmatch(os.path.basename(each.path), pattern)]
    names = [re.sub(r"(/__init__)?\.\w+$", "", each).rpartition("/")[2] for each in undiscovered]
    return not (undiscovered and "load_tests" in source) and not any(name in source for name in names)


def narrow(suite: Any) -> None:
    for test in suite:
        if isinstance(test, unittest.BaseTestSuite):
            narrow(test)
    suite._tests[:] = [test for test in suite if _is_kept(test)]


def _is_kept(test: Any) -> bool:
    if isinstance(test, unittest.BaseTestSuite):
        return test.countTestCases() > 0
    return not isinstance(test, unittest.TestCase) or is_load_failure(test) or family_of(test) in WANTED


def each_test(suite: Any) -> Iterator[Any]:
    for test in suite:
        if isinstance(test, unittest.BaseTestSuite):
            yield from each_test(test)
        elif isinstance(test, unittest.TestCase):
            yield test
