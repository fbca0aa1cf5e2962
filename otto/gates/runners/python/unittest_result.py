"""Listens to what a unittest result is told."""

from __future__ import annotations

import os
import re
import sys
import time
import traceback
import unittest
from typing import Any, Callable

from .report import FORGIVING, ROOT, Entry, Family, describe, from_root, not_imported, worst

_CLOCKS = (time.perf_counter,)  # in a tuple, where freezegun does not look


def is_load_failure(test: Any) -> bool:
    return type(test).__name__ == "_FailedTest"


def is_forgiven(result: Any) -> bool:
    """An error in tearing down a class or module is no test's result, so alone it is not forgiven."""
    if not FORGIVING or not isinstance(result, unittest.TestResult) or result.shouldStop:
        return False
    errors = [test for test, _ in result.errors if not re.match(r"tearDown(Class|Module) \(", str(test))]
    return bool(errors or result.failures or result.unexpectedSuccesses)


def family_of(test: Any) -> Family:
    doctest = getattr(test, "_dt_test", None)
    if doctest:
        return Family(from_root(doctest.filename or ""), (), doctest.name)
    function = getattr(test, "_testFunc", None)
    if function:
        return Family(_file_of(function.__module__), (), function.__name__)
    kind = type(test)
    if kind.__name__ == "ModuleSkipped":
        return Family(_file_of(test._testMethodName), (), test._testMethodName)
    groups = tuple(kind.__qualname__.rpartition("<locals>.")[2].split("."))
    return Family(_file_of(kind.__module__), groups, test._testMethodName)


def _file_of(module: str) -> str:
    file = getattr(sys.modules.get(module), "__file__", None)
    if file:
        return from_root(file)
    stem = re.sub(r"\.py$", "", module).replace(".", "/")
    for folder in sys.path:
        for candidate in (f"{stem}.py", f"{stem}/__init__.py"):
            if os.path.isfile(os.path.join(folder, candidate)):
                return from_root(os.path.join(folder, candidate))
    return module


def _failed_module(test: Any) -> str:
    """When a module is asked for by a dotted name, the loader keeps only the last part of it."""
    name: str = test._testMethodName
    if _file_of(name) == name:
        for word in sys.argv[1:]:
            parts = re.sub(r"\.py$", "", word).replace("/", ".").split(".")
            if name in parts:
                return _file_of(".".join(parts[: parts.index(name) + 1]))
    return _file_of(name)


def _message(error: Any) -> str:
    if not isinstance(error, tuple):
        return str(error)
    text = describe(error[1])
    doctest = re.search(r"^Failed example:.*", text, re.M | re.S)
    return doctest[0] if doctest else text


class Listener:
    def __init__(self, result: Any, tests: list[Any]) -> None:
        self._result = result
        # Now, since a test may later replace the file system. A suite drops each test once it has run.
        self._waiting = {
            id(test): (type(test), Entry("unittest", test.id(), family_of(test)))
            for test in tests
            if not is_load_failure(test)
        }
        self._entry: Entry | None = None
        self._outcomes: list[tuple[str, str]] = []
        self._started = 0.0
        self._listeners: dict[str, Callable[..., None]] = {
            "startTest": self._start,
            "stopTest": self._stop,
            "addSuccess": lambda test: self._add(test, "passed", ""),
            "addFailure": lambda test, err: self._add(test, "failed", _message(err)),
            "addError": self._add_error,
            "addSkip": lambda test, reason: self._add(test, "skipped", str(reason)),
            "addExpectedFailure": lambda test, *_: self._add(test, "skipped", "Expected to fail."),
            "addUnexpectedSuccess": lambda test, *_: self._add(test, "failed", "Unexpected success."),
            "addSubTest": self._add_subtest,
        }

    def __enter__(self) -> None:
        self._result.failfast = False
        for name, listener in self._listeners.items():
            if hasattr(self._result, name):
                setattr(self._result, name, _both(listener, getattr(self._result, name)))

    def __exit__(self, *_: object) -> None:
        for name in self._listeners:
            vars(self._result).pop(name, None)

    @staticmethod
    def could_not_load(error: Exception) -> None:
        """For a module that the command names, the loader catches ImportError alone."""
        frames = traceback.extract_tb(error.__traceback__)
        files = [frame.filename for frame in frames if frame.name == "<module>"]
        files.append(getattr(error, "filename", None) or "")
        if os.path.abspath(files[0]).startswith(f"{ROOT}/") and files[0]:
            not_imported("unittest", from_root(files[0]), describe(error))

    def _start(self, test: Any) -> None:
        self._outcomes, self._started = [], _CLOCKS[0]()
        if id(test) in self._waiting:
            self._entry = self._waiting.pop(id(test))[1].begin()
        elif isinstance(test, unittest.TestCase) and not is_load_failure(test):
            self._entry = Entry("unittest", test.id(), family_of(test)).begin()

    def _stop(self, _test: Any) -> None:
        if self._entry and self._outcomes:
            self._entry.end(*worst(self._outcomes), _CLOCKS[0]() - self._started)
        self._entry = None

    def _add(self, test: Any, status: str, message: str) -> None:
        if self._entry and hasattr(test, "_subDescription"):
            self._entry.row(test._subDescription()).end(status, message)
            self._outcomes.append(("passed", "") if status == "skipped" else (status, message))
        elif self._entry:
            self._outcomes.append((status, message))
        elif id(test) in self._waiting:  # Python 3.12.1 skips a test without starting it
            self._waiting.pop(id(test))[1].end(status, message)
        else:
            self._end_those_under(str(test), status, message)

    def _add_error(self, test: Any, err: Any) -> None:
        if is_load_failure(test):
            text = str(test._exception).strip()
            causes = re.findall(r"^\w[\w.]*(?:Error|Exception|Exit)\b.*", text, re.M)
            not_imported("unittest", _failed_module(test), causes[-1] if causes else text.splitlines()[-1])
        else:
            self._add(test, "errored", _message(err))

    def _add_subtest(self, test: Any, subtest: Any, err: Any) -> None:
        if err is None:
            self._add(subtest, "passed", "")
        else:
            self._add(
                subtest, "failed" if issubclass(err[0], test.failureException) else "errored", _message(err)
            )

    def _end_those_under(self, fixture: str, status: str, message: str) -> None:
        """When a class or module cannot be set up, or skips itself, nothing is said of its tests."""
        named = re.fullmatch(r"setUp(?:Class|Module) \((.*)\)", fixture)
        for key, (kind, entry) in list(self._waiting.items()):
            if named and named[1] in (kind.__module__, f"{kind.__module__}.{kind.__qualname__}"):
                del self._waiting[key]
                entry.end(status, message)


def _both(listener: Callable[..., None], method: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        listener(*arguments, *options.values())
        return method(*arguments, **options)

    return call
