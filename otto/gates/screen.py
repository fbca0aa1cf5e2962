"""Reads a change's files for the rules that need no command."""

from collections.abc import Collection
from dataclasses import dataclass

from otto.gates.leaks import LeakSearch
from otto.model.evidence import Change, Problem
from otto.model.observations import FileEdit
from otto.ports import Workspace
from otto.rules.gates import files
from otto.rules.paths import Layout
from otto.rules.secrets import Secrets

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"  # which git knows in every repository


@dataclass(frozen=True)
class Screening:
    problems: tuple[Problem, ...]
    edits: tuple[FileEdit, ...] = ()


@dataclass(frozen=True)
class Screen:
    workspace: Workspace
    secrets: Secrets
    layout: Layout
    limit: int

    def look(self, base: str, commit: str, ignore: Collection[str]) -> Screening:
        changes = self.workspace.changes(base, commit)
        earlier = self._earlier(base, commit)
        for each in (changes, *(own for _, own in earlier.values())):
            if too_big := files.too_big_to_read(each, self.limit):
                return Screening((too_big,))
        edits = [self._read(base, commit, change) for change in changes]
        search = LeakSearch(self.workspace, self.secrets, edits, lambda: self._all_text(base))
        leaks = list(search.in_files(edits))
        searched = {(edit.path, edit.new) for edit in edits}
        for name, (parent, own) in earlier.items():
            since_changed = (self._read(parent, name, change) for change in own)
            leaks += search.in_files([e for e in since_changed if (e.path, e.new) not in searched], name)
        changed = files.ChangedFiles(
            edits=[edit for edit in edits if edit.path not in ignore],
            others=[edit for edit in edits if edit.path in ignore],
            leaks=leaks,
            layout=self.layout,
            limit=self.limit,
        )
        problems = [problem for rule in files.RULES for problem in rule(changed)]
        return Screening(tuple(problems), tuple(changed.edits))

    def _read(self, base: str, commit: str, change: Change) -> FileEdit:
        old = None if change.status == "added" else self.workspace.read(base, change.path)
        return FileEdit(change, old, self.workspace.read(commit, change.path))

    def _all_text(self, commit: str) -> str:
        return self.workspace.diff(EMPTY_TREE, commit).replace("\n+", "\n")

    def _earlier(self, base: str, commit: str) -> dict[str, tuple[str, list[Change]]]:
        """The other commits that a push would carry, each with its first parent and what it changed."""
        earlier = {}
        for name, (first, *others) in self.workspace.unpushed(base, commit).items():
            if name != commit:
                changes = self.workspace.changes(first, name)
                for other in others:  # what a merge takes from either side is not its own
                    differing = {change.path for change in self.workspace.changes(other, name)}
                    changes = tuple(change for change in changes if change.path in differing)
                earlier[name] = (first, list(changes))
        return earlier
