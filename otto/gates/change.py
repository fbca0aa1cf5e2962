"""One change, read by the parser, and the trees that mix its old and new parts."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property

from otto.gates.screen import EMPTY_TREE
from otto.model.evidence import Location
from otto.model.observations import ChangeSummary, FileEdit, FileRole, as_text
from otto.model.source import Block
from otto.ports import Workspace
from otto.rules.paths import Layout
from otto.syntax import code as syntax
from otto.syntax.code import split_inline_tests, with_examples, with_inline_tests
from otto.syntax.compare import compare_tests
from otto.syntax.doctests import compare_doctests, edited_doctests, with_new_doctests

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
        scripts = [path for path in by_role.paths("runner") if path in layout.test_scripts]
        tests = self._sides([*by_role.paths("test"), *scripts])
        self._tested = {word.encode() for word in _words(tests[1])}
        self.blocks = [*syntax.changed_blocks(*self._sides(self._code), self._tested), *links, *modes]
        documented = self._sides(by_role.paths("code", "doc", "test"))
        self.with_new_examples = with_new_doctests(*documented)
        self.summary = ChangeSummary(
            roles=roles,
            added=frozenset(edit.path for edit in edits if edit.old is None),
            deleted=frozenset(edit.path for edit in edits if edit.new is None),
            tests=compare_tests(*tests),
            words_dropped=frozenset(_words(tests[0]) - _words(tests[1])),
            lost_doctests=compare_doctests(*documented),
            edited_doctests=edited_doctests(*documented),
            blocks=tuple(Location(path=block.path, line=block.line) for block in self.blocks),
            code_digest=self._digest(by_role.paths("code")),
        )

    @cached_property
    def new_names(self) -> frozenset[str]:
        return syntax.new_names(*self._sides(self._code))

    @property
    def changed_words(self) -> frozenset[str]:
        return syntax.changed_words(*self._sides(self._code))

    @property
    def left_in(self) -> tuple[str, ...]:
        return tuple(syntax.left_in(*self._sides(self._code), self._tested))

    def old_code(self) -> str:
        """The change with the base's code. Dependencies and documents stay, so they fail no test."""
        code = self.summary.paths("code")
        tree = self.workspace.overlay(self.commit, self.base, code)
        files = {path: self._old_code_of(path) for path in code if self._has_inline_tests(path)}
        return self._with_new_doctests(self.written(tree, files))

    def names_kept(self) -> str:
        """The change with its behaviour taken out, and with all that it defines still there."""
        files = syntax.without_behaviour(*self._sides(self._code), self._tested)
        as_it_was = [path for path, content in files.items() if content == self.edits[path].old]
        if all(content == self._old_code_of(path) for path, content in files.items()):
            return self.old_code()
        # Laid over the change, so that a new file keeps its mode and a new link stays.
        tree = self.workspace.overlay(self.commit, self.base, as_it_was)
        rewritten = {path: files[path] for path in files.keys() - set(as_it_was)}
        return self._with_new_doctests(self.written(tree, rewritten))

    def without(self, block: Block) -> str:
        if block.path not in self._code or block.without == self.edits[block.path].old:
            tree = self.workspace.overlay(self.commit, self.base, [block.path])
        else:
            tree = self.written(self.commit, {block.path: block.without})
        return self._with_new_doctests(tree)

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

    def old_doctests(self, tree: str) -> str:
        """This tree, with the base's doctests."""
        return self._with_examples(tree, {path: self.edits[path].old for path in self.with_new_examples})

    def written(self, tree: str, files: Mapping[str, bytes | None]) -> str:
        """None removes a file."""
        removed = [path for path, content in files.items() if content is None]
        if removed:
            tree = self.workspace.overlay(tree, EMPTY_TREE, removed)
        contents = {path: content for path, content in files.items() if content is not None}
        return self.workspace.edit(tree, contents) if contents else self.workspace.tree(tree)

    def _with_new_doctests(self, tree: str) -> str:
        """Old code brings its old documentation along."""
        paths = [path for path in self.with_new_examples if path in self._code]
        return self._with_examples(tree, {path: self.edits[path].new for path in paths})

    def _with_examples(self, tree: str, sources: Mapping[str, bytes | None]) -> str:
        files: dict[str, bytes | None] = {}
        for path, source in sources.items():
            if content := self.workspace.read(tree, path):
                files[path] = with_examples(path, content, source or b"") if path in self._code else source
        return self.written(tree, files) if files else tree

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
