"""One change, read by the parser, and the trees that mix its old and new parts."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping, Sequence

from otto.gates.screen import EMPTY_TREE
from otto.model.evidence import Location
from otto.model.observations import ChangeSummary, FileEdit, FileRole, as_text
from otto.model.source import Block
from otto.ports import Workspace
from otto.rules.paths import Layout, is_program
from otto.syntax.code import changed_blocks, split_inline_tests, with_inline_tests, without_behaviour
from otto.syntax.compare import compare_tests
from otto.syntax.doctests import compare_doctests, edited_doctests
from otto.syntax.parse import language_of

_FILE_MODES = ("100644", "100755", "000000")  # neither a link nor a submodule


class ChangeUnderTest:
    def __init__(
        self,
        workspace: Workspace,
        layout: Layout,
        base: str,
        commit: str,
        edits: Sequence[FileEdit],
        roles: Mapping[str, frozenset[FileRole]],
    ) -> None:
        self.workspace, self.layout, self.base, self.commit = workspace, layout, base, commit
        self.edits = {edit.path: edit for edit in edits}
        by_role = ChangeSummary(roles)
        self._code = [path for path in by_role.paths("code") if self.edits[path].change.mode in _FILE_MODES]
        links = [Block(path, 1, None) for path in by_role.paths("code") if path not in self._code]
        same_text = [self.edits[path] for path in self._code if self.edits[path].old == self.edits[path].new]
        modes = [Block(edit.path, 1, edit.old) for edit in same_text]
        self.blocks = [*changed_blocks(*self._sides(self._code)), *links, *modes]
        scripts = [path for path in by_role.paths("runner") if path in layout.test_scripts]
        tests = self._sides([*by_role.paths("test"), *scripts])
        with_examples = self._sides(by_role.paths("code", "doc", "test"))
        self.summary = ChangeSummary(
            roles=roles,
            added=frozenset(edit.path for edit in edits if edit.old is None),
            deleted=frozenset(edit.path for edit in edits if edit.new is None),
            tests=compare_tests(*tests),
            words_dropped=frozenset(_words(tests[0]) - _words(tests[1])),
            lost_doctests=compare_doctests(*with_examples),
            edited_doctests=edited_doctests(*with_examples),
            blocks=tuple(Location(path=block.path, line=block.line) for block in self.blocks),
            code_digest=self._digest(by_role.paths("code")),
        )

    @property
    def unparsed(self) -> list[str]:
        """The changed programs that have no grammar here. They lose their new names with their behaviour."""
        paths = dict.fromkeys(block.path for block in self.blocks)
        return [path for path in paths if is_program(path) and not language_of(path)]

    def old_code(self) -> str:
        """The change with the base's code. Dependencies and documents stay, so they fail no test."""
        code = self.summary.paths("code")
        tree = self.workspace.overlay(self.commit, self.base, code)
        return self.written(
            tree, {path: self._old_code_of(path) for path in code if self._has_inline_tests(path)}
        )

    def names_kept(self) -> str:
        """The change with its behaviour taken out, and with all that it defines still there."""
        files = without_behaviour(*self._sides(self._code))
        as_it_was = [path for path, content in files.items() if content == self.edits[path].old]
        if all(content == self._old_code_of(path) for path, content in files.items()):
            return self.old_code()
        # Laid over the change, so that a new file keeps its mode and a new link stays.
        tree = self.workspace.overlay(self.commit, self.base, as_it_was)
        return self.written(tree, {path: files[path] for path in files.keys() - set(as_it_was)})

    def without(self, block: Block) -> str:
        if block.path not in self._code or block.without == self.edits[block.path].old:
            return self.workspace.overlay(self.commit, self.base, [block.path])
        return self.written(self.commit, {block.path: block.without})

    def old_tests(self, tree: str | None = None) -> str:
        """The change, or this tree made from it, with the base's tests and its settings for the runner."""
        tree = tree or self.commit
        paths = [p for p in self.summary.paths("test", "runner") if "manifest" not in self.summary.roles[p]]
        files = {
            path: with_inline_tests(path, code, self.edits[path].old or b"")
            for path in paths
            if "code" in self.summary.roles[path] and (code := self.workspace.read(tree, path))
        }
        whole = [path for path in paths if "code" not in self.summary.roles[path]]
        return self.written(self.workspace.overlay(tree, self.base, whole), files)

    def written(self, tree: str, files: Mapping[str, bytes | None]) -> str:
        """None removes a file."""
        removed = [path for path, content in files.items() if content is None]
        if removed:
            tree = self.workspace.overlay(tree, EMPTY_TREE, removed)
        contents = {path: content for path, content in files.items() if content is not None}
        return self.workspace.edit(tree, contents) if contents else self.workspace.tree(tree)

    def _has_inline_tests(self, path: str) -> bool:
        return "test" in self.summary.roles[path]

    def _old_code_of(self, path: str) -> bytes | None:
        edit = self.edits[path]
        if edit.old is None or edit.new is None or not self._has_inline_tests(path):
            return edit.old
        return with_inline_tests(path, edit.old, edit.new)

    def _sides(self, paths: Sequence[str]) -> tuple[dict[str, bytes], dict[str, bytes]]:
        edits = [self.edits[path] for path in paths]
        old = {edit.path: edit.old for edit in edits if edit.old is not None}
        new = {edit.path: edit.new for edit in edits if edit.new is not None}
        return old, new

    def _digest(self, paths: Sequence[str]) -> str:
        digest = hashlib.sha256()
        for path in paths:
            code = split_inline_tests(path, self.edits[path].new or b"")[0]
            digest.update(path.encode(errors="replace") + hashlib.sha256(code).digest())
        return digest.hexdigest()[:16]


def _words(files: Mapping[str, bytes]) -> Counter[str]:
    return Counter(word for content in files.values() for word in re.findall(r"\w+", as_text(content)))
