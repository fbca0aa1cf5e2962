"""Django's runner. Its tests are recorded as unittest's, which they are."""

from __future__ import annotations

import unittest
from typing import Any

from .report import NARROWED, Claim
from .unittest_hook import WANTED, narrow

WORTH_WORKERS = 50  # test functions


def patch(module: Any) -> None:
    runner_class = module.DiscoverRunner
    build_suite = runner_class.build_suite

    def build(runner: Any, *arguments: Any, **options: Any) -> Any:
        if not Claim.take("loader"):
            return build_suite(runner, *arguments, **options)
        runner.failfast = False
        if NARROWED and len(WANTED) < WORTH_WORKERS:
            runner.parallel = 1
        try:
            suite = build_suite(runner, *arguments, **options)
        finally:
            Claim.release()
        if NARROWED and type(suite) is unittest.TestSuite:
            narrow(suite)  # now, so that only the databases that these tests need are made
        return suite

    runner_class.build_suite = build
