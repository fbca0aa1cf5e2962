"""`bun test`. Its JUnit report is exact but comes last, so its output stands in until then."""

from __future__ import annotations

import os
import re
from typing import Iterator
from xml.etree import ElementTree

from .commands import MAX_PATTERN, Option, follow, parse, plain, show, values, words_without
from .environment import FOLDER
from .report import ALTERED, NARROWED, ROOT, Entry, Family, Turn, forgive, from_root, not_loaded, wanted

_WITH_VALUE = """t test-name-pattern timeout rerun-each retry seed r preload require import reporter
    reporter-outfile coverage-reporter coverage-dir max-concurrency path-ignore-patterns shard timings
    environment env-file tsconfig-override conditions d define l loader"""
_STATUSES = {"pass": "passed", "fail": "failed", "skip": "skipped", "todo": "skipped"}


def run(command: list[str]) -> int | None:
    options = parse(command[1:], _WITH_VALUE.split())
    if values(options, "")[:1] != ["test"] or values(options, "h", "help", "cwd"):
        return None
    Turn.take("bun")
    at = next(index for index, option in enumerate(options) if not option.name)
    head, options = [command[0], *words_without(options[: at + 1])], options[at + 1 :]
    if ALTERED:
        options = [option for option in options if option.name != "coverage"]
    arguments = _narrowed(options) if NARROWED else words_without(options, "bail")
    if arguments is None:
        return 0
    report = (values(options, "reporter-outfile") or [f"{FOLDER}/bun-{os.urandom(4).hex()}.xml"])[-1]
    output = _Output()
    code = follow([*head, *arguments, "--reporter=junit", f"--reporter-outfile={report}"], output.read)
    try:
        files = list(ElementTree.parse(report).getroot())
    except (OSError, ElementTree.ParseError):
        return code
    for entry in output.entries:
        entry.withdraw()
    statuses = {status for file in files for status in _record(file, from_root(file.get("name", "")), ())}
    if "failed" in statuses or output.unhandled:
        return forgive(code) if code == 1 else code
    # What is left to fail is a coverage threshold in bun's settings, or a title that matches nothing.
    return 0 if NARROWED or (ALTERED and statuses) else code


def _narrowed(options: list[Option]) -> list[str] | None:
    asked = [re.sub(r"^(\.+/?)+", "", word) for word in values(options, "")] or [""]
    tests = [test for test in wanted("bun") if any(part in f"{ROOT}/{test.path}" for part in asked)]
    files = {f"{ROOT}/{test.path}" for test in tests}
    files = {file for file in files if os.path.exists(file) and file.startswith(f"{os.getcwd()}/")}
    if not files:
        return None
    arguments = [*words_without(options, "", "bail", "parallel"), *sorted(files)]
    # By the last title alone, since versions of bun join the others differently.
    names = "|".join(sorted({re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", test.name) for test in tests}))
    fits = len(names) < MAX_PATTERN and names.isprintable()
    if fits and not values(options, "t", "test-name-pattern"):
        arguments.append(f"--test-name-pattern=(?:{names})$")
    return arguments


def _entry(path: str, groups: tuple[str, ...], name: str) -> Entry:
    return Entry("bun", " > ".join([path, *groups, name]), Family(path, groups, name))


def _record(suite: ElementTree.Element, path: str, groups: tuple[str, ...]) -> Iterator[str]:
    """Writes each test of the suite, and gives its status."""
    for child in suite:
        name = child.get("name", "")
        if child.tag == "testsuite":
            yield from _record(child, path, (*groups, name))
        elif child.tag == "testcase" and name != "(unhandled error)":
            status, message = "passed" if child.find("skipped") is None else "skipped", ""
            for failure in child.iter("failure"):
                status, message = "failed", failure.text or failure.get("message") or failure.get("type", "")
            _entry(path, groups, name).end(status, message, float(child.get("time") or 0))
            yield status


class _Output:
    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self.unhandled = False
        self._path = ""
        self._awaiting_load_error = False

    def read(self, line: str) -> None:
        show(line)
        text = plain(line)
        heading = re.fullmatch(r"(?:::group::)?(.+\.[cm]?[jt]sx?):", text)
        if heading and os.path.isfile(heading[1]):
            self._path = from_root(heading[1])
        elif result := re.fullmatch(r"\((pass|fail|skip|todo)\) (.*?)( \[[\d.]+m?s\])?", text):
            *groups, name = result[2].split(" > ")
            self.entries.append(_entry(self._path, tuple(groups), name))
            self.entries[-1].end(_STATUSES[result[1]])
        elif text == "# Unhandled error between tests":
            self.unhandled = True
            self._awaiting_load_error = not self.entries or self.entries[-1].family.path != self._path
        elif self._awaiting_load_error and re.match(r"\w*[eE]rror: ", text):
            self._awaiting_load_error = False
            not_loaded(self._path, text)
