"""Django's runner. Its tests are recorded as unittest's, which they are."""

from __future__ import annotations

import unittest
from typing import Any

from .report import NARROWED, Turn
from .unittest_hook import WANTED, narrow
from .unittest_result import is_forgiven

WORTH_WORKERS = 50  # test functions


def patch(module: Any) -> None:
    runner_class = module.DiscoverRunner
    build_suite, suite_result = runner_class.build_suite, runner_class.suite_result

    def build(runner: Any, *arguments: Any, **options: Any) -> Any:
        if not Turn.take("loader"):
            return build_suite(runner, *arguments, **options)
        runner.failfast = False
        if NARROWED and len(WANTED) < WORTH_WORKERS:
            runner.parallel = 1
        try:
            suite = build_suite(runner, *arguments, **options)
        finally:
            Turn.release()
        if NARROWED and type(suite) is unittest.TestSuite:
            narrow(suite)  # now, so that only the databases that these tests need are made
        return suite

    def count_failures(runner: Any, suite: Any, result: Any, **options: Any) -> Any:
        failures = suite_result(runner, suite, result, **options)
        return 0 if not Turn.holder and is_forgiven(result) else failures

    runner_class.build_suite = build
    runner_class.suite_result = count_failures
