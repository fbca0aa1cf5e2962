"""Reads what `cargo test` prints: Cargo's own messages as JSON, and those of the tests as text."""

from __future__ import annotations

import json
import os
import re
from typing import Any

from .commands import ask, plain, show
from .report import Entry, Family, from_root, not_loaded

DOC_GROUPS = ("doc tests",)
_STATUSES = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_RESULT = re.compile(r"test (.+?)(?: - (?:should panic|compile fail|compile))? \.\.\. (.*)")
_VERDICT = re.compile(r"(ok|FAILED|ignored)(?:, (.*)| \(.*\)| <.*>)?$")
_DOC_TEST = re.compile(r"(.+?) - (.*?) ?\(line (\d+)\)")
_ROW = re.compile(r"case_\d+(_\w+)?")  # as rstest names them
_PROGRESS = re.compile(r" +(Compiling|Finished|Running|Doc-tests|Blocking) |test .* \.\.\. (ok|ignored)")


class CargoOutput:
    def __init__(self, harness_arguments: list[str], *, quiet: bool, as_json: bool) -> None:
        self.broken: dict[str, str] = {}  # root files that did not compile, each with its first error
        self._arguments, self._quiet, self._as_json = harness_arguments, quiet, as_json
        self._built = False
        self._programs: dict[str, tuple[str, str]] = {}  # by file name: the whole path, and the root file
        self._libraries: dict[str, str] = {}  # root files by the crate's name
        self._suite: _Suite | None = None

    def read(self, line: str) -> None:
        if not self._built and line.startswith('{"reason":'):
            message = json.loads(line)
            show(line if self._as_json else message.get("message", {}).get("rendered") or "")
            self._read_message(message)
            return
        text = plain(line)
        if not (self._quiet and _PROGRESS.match(text)):
            show(line)
        docs = re.fullmatch(r" +Doc-tests (\S+)", text)
        crate = docs[1].replace("-", "_") if docs else ""
        if running := re.match(r" +Running .*?([^/\s()`]+-[0-9a-f]{16})\b", text):
            if running[1] in self._programs:
                program, path = self._programs.pop(running[1])
                self._suite = _Suite(path, [program, "--list", *self._arguments])
        elif crate in self._libraries:
            self._suite = _Suite(self._libraries.pop(crate), None)
        elif self._suite:
            self._suite.read(text)

    def _read_message(self, message: dict[str, Any]) -> None:
        if message["reason"] == "build-finished":
            self._built = True
        elif message["reason"] == "compiler-artifact":
            target, path = message["target"], from_root(message["target"]["src_path"])
            if message["executable"]:
                self._programs[os.path.basename(message["executable"])] = message["executable"], path
            if target["doctest"] and "path+" in message["package_id"]:
                self._libraries[target["name"].replace("-", "_")] = path
        elif message["reason"] == "compiler-message" and message["message"]["level"] == "error":
            path = from_root(message["target"]["src_path"])
            not_loaded(path, self.broken.setdefault(path, message["message"]["rendered"]))


class _Suite:
    """One test program, or one library's doc tests."""

    def __init__(self, path: str, lister: list[str] | None) -> None:
        self._path, self._lister = path, lister
        self._entries: dict[str, Entry] = {}
        self._listed = False
        self._awaited = ""  # a test whose own output came between its name and its verdict
        self._failure = ""  # the test whose captured output is being printed
        self._captured: list[str] = []

    def read(self, line: str) -> None:
        heading = re.fullmatch(r"---- (.+) stdout ----", line)
        if self._failure and (heading or line in ("failures:", "successes:")):
            self._entries[self._failure].end("failed", _message("\n".join(self._captured)))
            self._failure = ""
        if heading and heading[1] in self._entries and self._entries[heading[1]].status == "failed":
            self._failure, self._captured = heading[1], []
        elif self._failure:
            self._captured.append(line)
        elif re.fullmatch(r"running [1-9]\d* tests?", line):
            self._begin_all()
        elif result := _RESULT.search(line):
            self._awaited = result[1]
            self._read_verdict(result[2])
        elif self._awaited:
            self._read_verdict(line)

    def _begin_all(self) -> None:
        """Nothing says when one test begins. Only now is it known that the program takes --list."""
        if self._lister and not self._listed:
            names = re.findall(r"^(.+): test$", ask(self._lister), re.M)
            self._entries = {name: self._entry(name).begin() for name in names}
            self._listed = bool(names)

    def _read_verdict(self, text: str) -> None:
        verdict, name = _VERDICT.match(text), self._awaited
        if not verdict:
            return
        self._awaited = ""
        if name not in self._entries and not self._listed:
            self._entries[name] = self._entry(name)
        if name in self._entries:
            self._entries[name].end(_STATUSES[verdict[1]], verdict[2] or "")

    def _entry(self, name: str) -> Entry:
        if doc := _DOC_TEST.fullmatch(name):
            file, item, line = doc.groups()
            # rustdoc cuts a filter at spaces, so the name is one word.
            family = Family(self._path, DOC_GROUPS, re.split(r"[\s<]", item)[0] or file)
            return Entry(
                "cargo", f"{file} - {item} (doc test)" if item else f"{file} (doc test)", family, int(line)
            )
        parts = name.split("::")
        if len(parts) > 1 and _ROW.fullmatch(parts[-1]):
            parts.pop()
        return Entry("cargo", f"{self._path}::{name}", Family(self._path, tuple(parts[:-1]), parts[-1]))


def _message(captured: str) -> str:
    panic = re.search(r"panicked at (?:\S+:\n)?(.*?)(?=\n\n|\nnote: |\nstack backtrace|\Z)", captured, re.S)
    if panic:
        return " ".join(panic[1].split())
    error = re.search(r"^(Error|error\S*|note): .*", captured, re.M)
    return error[0] if error else captured
