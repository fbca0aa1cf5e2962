"""One change before the gates: its files, the runs made for it, and all that they showed."""

import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from otto.gates.bench import SETUP, Bench
from otto.gates.shell import Result
from otto.model.evidence import Check, Problem
from otto.model.policy import Policy
from otto.ports import Journal, Workspace
from otto.rules import markers
from otto.rules.paths import Layout, Role, is_data
from otto.rules.suite import TestFile, parse, split_inline
from otto.rules.verify import Edit


@dataclass
class Trial:
    policy: Policy
    layout: Layout
    workspace: Workspace
    bench: Bench
    journal: Journal
    base: str
    commit: str
    edits: Sequence[Edit]
    checks: list[Check] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)

    @property
    def test(self) -> str:
        return self.policy.gates["test"]

    @property
    def is_red(self) -> bool:
        return any(problem.weight != "held" for problem in self.problems)

    @cached_property
    def roles(self) -> dict[str, set[Role]]:
        """What each edit touches. A source file may hold tests as well as code."""
        roles = {e.change.path: self.layout.touched(e.change.path, e.old, e.new) for e in self.edits}
        for edit in self.edits:
            path = edit.change.path
            old, new = split_inline(path, edit.old), split_inline(path, edit.new)
            if roles[path] == {"code"} and old[1] != new[1]:
                roles[path] = {"test"} if old[0].rstrip() == new[0].rstrip() else {"code", "test"}
        return roles

    def paths(self, *roles: Role) -> list[str]:
        return [path for path, touched in self.roles.items() if touched.intersection(roles)]

    @cached_property
    def old_tests(self) -> list[TestFile]:
        edits = [edit for edit in self._test_edits if edit.change.status != "added"]
        return [self._parse(edit.change.path, edit.old) for edit in edits]

    @cached_property
    def new_tests(self) -> list[TestFile]:
        edits = [edit for edit in self._test_edits if edit.change.status != "deleted"]
        return [self._parse(edit.change.path, edit.new) for edit in edits]

    @property
    def _test_edits(self) -> list[Edit]:
        paths = {*self.paths("test"), *self.layout.test_scripts}
        # Tests in the midst of a source file cannot be moved to other code, but they can be compared.
        rust = [edit for edit in self.edits if edit.change.path.endswith(".rs")]
        paths |= {e.change.path for e in rust if "#[test]" in split_inline(e.change.path, e.old)[0]}
        return [edit for edit in self.edits if edit.change.path in paths]

    def _parse(self, path: str, text: str) -> TestFile:
        """Data is not searched for tests, and a source file's own code is no part of them."""
        if is_data(path) or "\0" in text:
            return TestFile(path, text, (), (), parse(path, "").rest)
        file = parse(path, text)
        if self.layout.role(path) == "code":
            inline = parse(path, split_inline(path, text)[1])
            return TestFile(path, text, file.cases, inline.imports, inline.rest)
        return file

    def file(self, commit: str, path: str) -> TestFile:
        return self._parse(path, self._read(commit, path))

    def _read(self, commit: str, path: str) -> str:
        return decoded(self.workspace.read(commit, path))

    def mix(self, *, code: str, tests: str, texts: Mapping[str, str] | None = None) -> str:
        """A tree with the code of one side and the tests and their configuration of the other.

        Dependencies and documents go with the new tests, so that neither can be why those fail.
        """
        inline = [path for path in self.paths("test") if self.layout.role(path) == "code"]
        if code == self.base:
            tree = self.workspace.overlay(tests, code, [*self.paths("code"), *inline])
        else:
            paths = {path for path in self.paths("test", "runner") if "manifest" not in self.roles[path]}
            tree = self.workspace.overlay(code, tests, paths.difference(inline))
        texts = dict(texts or {})
        for path in inline:
            if own := self._read(code, path):
                other = texts.get(path) or self._read(tests, path)
                texts[path] = split_inline(path, own)[0] + split_inline(path, other)[1]
        return self.written(tree, texts)

    def written(self, tree: str, texts: Mapping[str, str]) -> str:
        files = {path: text.encode() for path, text in texts.items()}
        return self.workspace.edit(tree, files) if files else tree

    def narrowed(self, paths: Collection[str]) -> str:
        """The command for these test files alone, where the policy has one."""
        if not self.policy.test_files or not paths or any(self.layout.role(path) != "test" for path in paths):
            return self.test
        files = shlex.join(f"./{path}" if path.startswith("-") else path for path in sorted(paths))
        return self.policy.test_files.replace("{files}", files)

    def run(self, name: str, tree: str, command: str = "", *, once: bool = False) -> Result:
        """Run the tests on a tree of Otto's making. All share one history, so git tells them nothing."""
        commit = self.workspace.commit(tree, [self.base], self.workspace.message(self.commit))
        return self.bench.run(name, command or self.test, commit, self.base, once=once)

    def record(self, check: Check, *, passed: bool | None = None) -> Check:
        check = check if passed is None else check.but(passed=passed)
        self.checks.append(check)
        self.journal.emit("check", **check.model_dump())
        return check

    def hold(self, text: str, output: str = "") -> None:
        """Note a weakening of the tests."""
        digest = markers.digest(text, [(edit.change.path, edit.old, edit.new) for edit in self._test_edits])
        self.problems.append(
            Problem(rule="weakening", text=text, weight="held", output=output, digest=digest)
        )

    @cached_property
    def base_is_green(self) -> bool:
        check = self.bench.check_base("test", self.base)
        return check is None or check.passed


def failed(check: Check) -> bool:
    """The command itself failed. A setup that fails says nothing about the tests."""
    return check.code != 0 and check.name != SETUP


def decoded(content: bytes | None) -> str:
    return (content or b"").decode("utf-8-sig", errors="replace")
