"""What each changed file is. Its name suggests a role, and what the project does with it decides."""

import posixpath
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from otto.model.observations import FileEdit, FileRole, as_text
from otto.ports import Workspace
from otto.rules.gates.matching import FamilyIndex
from otto.rules.paths import Layout, is_program
from otto.syntax.cases import find_tests
from otto.syntax.code import imports_file, split_inline_tests
from otto.syntax.parse import language_of

MOST_READ = 500  # files that may use a changed one

_FOR_PEOPLE = re.compile(r"(?i)readme|change|history|news|licen[cs]e|contribut|authors|^\.")


@dataclass(frozen=True)
class RoleFinder:
    workspace: Workspace
    layout: Layout
    base: str
    commit: str
    reported: FamilyIndex | None  # the tests that a runner reported on either side

    def roles(self, edits: Sequence[FileEdit]) -> dict[str, frozenset[FileRole]]:
        roles = {edit.path: self._at_first_sight(edit) for edit in edits}
        in_doubt = [edit for edit in edits if self._is_in_doubt(edit, roles[edit.path])]
        users = {edit.path: _users_that_count(roles[edit.path]) for edit in in_doubt}
        # The base says what an old file is, so that no change can turn a test into code by importing it.
        old = {edit.path for edit in edits if edit.old is not None}
        used = self._in_use(self.base, {path: users[path] for path in users.keys() & old})
        used |= self._in_use(self.commit, {path: users[path] for path in users.keys() - old})
        for edit in in_doubt:
            if edit.path in used:
                roles[edit.path] = {"code"}
            elif self._holds_running_tests(edit):
                roles[edit.path] = {"test"}
        return {
            edit.path: _with_inline_tests(edit)
            if roles[edit.path] == {"code"}
            else frozenset(roles[edit.path])
            for edit in edits
        }

    def _at_first_sight(self, edit: FileEdit) -> set[FileRole]:
        touched = self.layout.touched(edit.path, edit.old_text, edit.new_text)
        is_asset = edit.change.mode == "120000" or b"\0" in (edit.new or edit.old or b"")
        return {"tooling"} if touched == {"code"} and is_asset and not is_program(edit.path) else touched

    def _is_in_doubt(self, edit: FileEdit, touched: set[FileRole]) -> bool:
        if self.layout.is_stated(edit.path) or edit.path.endswith("_test.go"):
            return False
        if touched == {"code"}:
            return not edit.path.endswith(".rs") and self._holds_running_tests(edit)
        if touched == {"test"}:
            return not self._holds_running_tests(edit)
        return touched in ({"doc"}, {"tooling"}) and not _FOR_PEOPLE.match(posixpath.basename(edit.path))

    def _holds_running_tests(self, edit: FileEdit) -> bool:
        if not self.reported:
            return self.layout.role(edit.path) == "test" and _has_tests(edit)
        return bool(self.reported.in_file(edit.path)) and _has_tests(edit)

    def _in_use(self, commit: str, paths: Mapping[str, Collection[FileRole]]) -> set[str]:
        """Those of the paths that a program of one of their given roles uses."""
        if not paths:
            return set()
        programs = filter(is_program, self.workspace.search(commit, {_word(path) for path in paths}))
        roles = {user: self.layout.role(user) for user in programs}
        wanted = {role for counting in paths.values() for role in counting}
        used: set[str] = set()
        for user in [user for user, role in roles.items() if role in wanted][:MOST_READ]:
            content = self.workspace.read(commit, user) or b""
            for path in paths.keys() - used - {user}:
                if roles[user] in paths[path] and self._uses(user, content, path):
                    used.add(path)
        return used

    def _uses(self, user: str, content: bytes, path: str) -> bool:
        if _word(path).encode(errors="replace") not in content:
            return False
        if language_of(path) and language_of(user) == language_of(path) and imports_file(user, content, path):
            return True
        # Test data often shares its name with the real thing, so its folder must be named too.
        name = (
            "/".join(path.split("/")[-2:]) if self.layout.role(path) == "test" else posixpath.basename(path)
        )
        code = as_text(split_inline_tests(user, content)[0])
        ending = "[\"'`]" if language_of(user) else r"(?![\w.-])"
        return bool(re.search(rf"^(?!\s*(?:#|//|/?\*)).*(?<![\w.-]){re.escape(name)}{ending}", code, re.M))


def _users_that_count(touched: set[FileRole]) -> tuple[FileRole, ...]:
    """Whose use of a file makes it code. An example or a script is code to the tests that are about it."""
    return ("code", "test") if touched == {"tooling"} else ("code",)


def _word(path: str) -> str:
    """What a file that uses this one must contain."""
    folder, name = posixpath.split(path)
    stem = name.partition(".")[0] or name
    is_named_by_folder = path.endswith(".go") or stem in ("__init__", "index", "mod")
    return posixpath.basename(folder) if is_named_by_folder and folder else stem


def _has_tests(edit: FileEdit) -> bool:
    return any(find_tests(edit.path, content) for content in (edit.new, edit.old) if content)


def _with_inline_tests(edit: FileEdit) -> frozenset[FileRole]:
    old_code, old_tests = split_inline_tests(edit.path, edit.old or b"")
    new_code, new_tests = split_inline_tests(edit.path, edit.new or b"")
    if old_tests == new_tests:
        return frozenset({"code"})
    return frozenset({"test"} if old_code.split() == new_code.split() else {"code", "test"})
