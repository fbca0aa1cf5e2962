"""Reads a change's files for the rules that need no command."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from otto.model.evidence import Change, Problem
from otto.model.observations import FileEdit
from otto.ports import Workspace
from otto.rules.gates import files
from otto.rules.paths import Layout
from otto.rules.secrets import MASK, Secrets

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
        if too_big := files.too_big_to_read(changes, self.limit):
            return Screening((too_big,))
        edits = [self._read(base, commit, change) for change in changes]
        changed = files.ChangedFiles(
            edits=[edit for edit in edits if edit.path not in ignore],
            others=[edit for edit in edits if edit.path in ignore],
            new_secrets=self._new_secrets(base, edits),
            layout=self.layout,
            limit=self.limit,
        )
        problems = [problem for rule in files.RULES for problem in rule(changed)]
        return Screening(tuple(problems), tuple(changed.edits))

    def _read(self, base: str, commit: str, change: Change) -> FileEdit:
        old = None if change.status == "added" else self.workspace.read(base, change.path)
        return FileEdit(change, old, self.workspace.read(commit, change.path))

    def _new_secrets(self, base: str, edits: Sequence[FileEdit]) -> list[tuple[str, str]]:
        """A secret that the base has already, in any file, is not the change's doing."""
        texts = {edit.path: _searched_text(edit) for edit in edits}
        suspect = {path: text for path, text in texts.items() if self.secrets.find(text)}
        if not suspect:
            return []
        on_base = [edit.old_text for edit in edits]
        on_base.append(self.workspace.diff(EMPTY_TREE, base).replace("\n+", "\n"))
        found = []
        for path, text in suspect.items():
            for value in self._secret_values(text):
                if any(value in old for old in on_base):
                    text = text.replace(value, " ")
            if kind := self.secrets.find(text):
                found.append((path, kind))
        return found

    def _secret_values(self, text: str) -> list[str]:
        """Whatever lies between the pieces that redaction leaves."""
        first, *pieces = self.secrets.redact(text).split(MASK)
        values, start = [], len(first)
        for piece in pieces:
            end = text.find(piece, start + 1) if piece else len(text)
            values.append(text[start:end])
            start = end + len(piece)
        return [value for value in dict.fromkeys(values) if self.secrets.find(value)]


def _searched_text(edit: FileEdit) -> str:
    name = edit.path if edit.change.status == "added" else ""
    return f"{name}\n{edit.new_text}".replace("\0", "")  # without its zeros, UTF-16 reads as it is meant
