"""Reads the output of `go test -json`: records it, and prints it as the user's command would have."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from typing import Any

from .commands import show
from .report import Entry, Family, not_loaded

_STATUSES = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_CRASH = re.compile(r"^(panic|fatal error): .*", re.M)


class _Test:
    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.output: list[str] = []
        self.action = "run"  # the last that was reported
        self.cause = ""  # the message of its first subtest to fail


class _Package:
    def __init__(self) -> None:
        self.tests: dict[str, _Test] = {}
        self.output: list[str] = []


class GoEvents:
    def __init__(self, folders: dict[str, str], style: str) -> None:
        self.crashed: list[str] = []  # packages that ended before their last test did
        self.tried: dict[str, set[str]] = defaultdict(set)  # by package, the test functions that have run
        self.misused = False  # the command names a package or an option that there is not
        self._folders, self._style = folders, style
        self._packages: dict[str, _Package] = defaultdict(_Package)
        self._build_output: dict[str, list[str]] = defaultdict(list)
        self._building = ""

    def read(self, line: str) -> None:
        try:
            event = json.loads(line)
            action = event["Action"]
        except (ValueError, TypeError, KeyError):
            self._read_text(line)
            return
        if self._style == "json":
            show(line)
        elif self._style == "verbose" or action == "build-output":
            show(event.get("Output", ""))
        if action == "build-output":
            self._build_output[event["ImportPath"]].append(event["Output"])
        elif event.get("Test"):
            self._read_test(event)
        elif action == "output":
            self._packages[event["Package"]].output.append(event["Output"])
        elif action in _STATUSES:
            self._end_package(event)

    def _read_text(self, line: str) -> None:
        """Before Go 1.24, what goes wrong in a build is not JSON."""
        show(line)
        if failed := re.match(r"FAIL\s+(\S+) \[(build|setup) failed\]", line):
            self._not_loaded(
                failed[1], self._build_output.get(failed[1]) or self._build_output[self._building]
            )
        elif line.startswith("# "):
            self._building = line.split()[1]
        else:
            self._build_output[self._building].append(line)

    def _read_test(self, event: dict[str, Any]) -> None:
        package, name, action = event["Package"], event["Test"], event["Action"]
        tests = self._packages[package].tests
        if action == "run" and not name.startswith("Benchmark"):
            family = Family(self._folders.get(package, package), (), name.partition("/")[0])
            tests[name] = _Test(Entry("go", f"{package}.{name}", family).begin())
        test = tests.get(name)
        if not test:
            return
        if action == "output":
            if not event["Output"].startswith("=== "):
                test.output.append(event["Output"])
        elif action in ("pause", "cont", *_STATUSES):
            test.action = action
        if action in _STATUSES:
            text = "".join(test.output)
            status = "errored" if action == "fail" and _CRASH.search(text) else _STATUSES[action]
            message = "" if action == "pass" else _message(text, test.cause)
            test.entry.end(status, message, event.get("Elapsed", 0))
            if action == "fail" and (function := tests.get(test.entry.family.name)):
                function.cause = function.cause or message

    def _end_package(self, event: dict[str, Any]) -> None:
        name = event["Package"]
        package = self._packages.pop(name, _Package())
        failed = event["Action"] == "fail"
        if self._style == "ordinary":
            show(_failures(package) + "".join(package.output) if failed else "".join(package.output[-1:]))
        if failed and not package.tests:
            if name not in self.tried:
                self._not_loaded(name, self._build_output.get(event.get("FailedBuild", "")) or package.output)
        elif failed and not {"FAIL\n", "PASS\n"}.intersection(package.output):
            self._after_crash(name, package)

    def _after_crash(self, name: str, package: _Package) -> None:
        everything = "".join(
            [*(line for test in package.tests.values() for line in test.output), *package.output]
        )
        crash = _CRASH.search(everything)
        timed_out = "panic: test timed out" in everything
        functions = {key for key, test in package.tests.items() if "/" not in key and test.action != "pause"}
        for test in package.tests.values():
            if test.entry.family.name not in functions and not timed_out:
                test.entry.withdraw()  # it was waiting for its turn, which it will get
            elif crash and test.action not in _STATUSES:
                test.entry.end("errored", crash[0])
        if functions and not timed_out:
            self.tried[name] |= functions
            self.crashed.append(name)

    def _not_loaded(self, package: str, output: list[str]) -> None:
        lines = [line for line in output if line.strip() and not line.startswith("#")]
        message = "".join(lines)
        if package not in self._folders or "flag provided but not defined" in message:
            self.misused = True
        not_loaded(self._folders.get(package, package), message)


def _message(text: str, cause: str) -> str:
    if crash := _CRASH.search(text):
        return re.sub(r" \[recovered.*\]$", "", crash[0])
    if testify := re.search(r"^\s+Error:\s+(.*?)^\s+Test:", text, re.M | re.S):
        return " ".join(testify[1].split())
    # What t.Log prints looks the same, and mostly comes before the complaint.
    logged = re.findall(r"^\s+(\S+\.go:\d+: .*(?:\n {8}.*)*)", text, re.M)
    if cause or logged:
        return cause or " ".join(logged[-1].split())
    return " ".join(line.strip() for line in text.splitlines() if not line.lstrip().startswith("--- "))


def _failures(package: _Package) -> str:
    """Without -v, Go prints only the tests that failed, each with its heading first."""
    lines = []
    for name, test in package.tests.items():
        if test.action not in ("pass", "skip"):
            indent = "    " * name.count("/")
            headings = [line.lstrip() for line in test.output if line.lstrip().startswith("--- FAIL")]
            body = [line for line in test.output if line.lstrip() not in headings]
            lines += [indent + line for line in headings + body]
    return "".join(lines)
