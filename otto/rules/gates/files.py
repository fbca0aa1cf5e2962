"""The rules that need no command. To add one, write a function like these and list it in RULES."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from otto.model.evidence import Change, Problem
from otto.model.observations import FileEdit
from otto.rules.paths import Layout

MAX_BYTES = 50_000_000  # of all changed files together; GitHub refuses a file of 100 MB
SEARCHED_PAST_LIMIT = 1000  # files beyond limits.files that are still searched for secrets

_CONFLICT_MARKER = re.compile(r"^(?:<{7}|>{7})(?: .*)?\r?$", re.MULTILINE)


@dataclass(frozen=True)
class Leak:
    """A file with a secret that the base lacks, or one that may hold a passed secret unseen."""

    path: str
    commit: str = ""  # if it is not the last one
    kind: str = ""  # of the secret
    closed: str = ""  # why the file cannot be searched

    @property
    def place(self) -> str:
        return f"{self.path}, in the earlier commit {self.commit[:7]}," if self.commit else self.path


@dataclass(frozen=True)
class ChangedFiles:
    edits: Sequence[FileEdit]  # the change's own
    others: Sequence[FileEdit]  # Otto's card, and what people committed on the branch
    leaks: Sequence[Leak]
    layout: Layout
    limit: int  # limits.files


def empty(files: ChangedFiles) -> Iterator[Problem]:
    if not files.edits:
        yield Problem(
            rule="empty",
            weight="red",
            text="The diff is empty: nothing changed.",
            remedy="Edit the files of the working copy; ignored files do not count.",
        )


def oversized(files: ChangedFiles) -> Iterator[Problem]:
    if len(files.edits) > files.limit:
        yield _too_many(len(files.edits), files.limit)


def protected(files: ChangedFiles) -> Iterator[Problem]:
    for edit in files.edits:
        if files.layout.protects(edit.path):
            yield Problem(
                rule="protected",
                weight="forbidden",
                subject=edit.path,
                text=f"{edit.path} is protected. A maintainer can edit it, or list it under paths.allowed.",
                remedy="Leave it as it was.",
            )


def secret(files: ChangedFiles) -> Iterator[Problem]:
    for leak in files.leaks:
        if leak.kind:
            yield Problem(
                rule="secret",
                weight="forbidden",
                subject=leak.path,
                text=f"{leak.place} holds {leak.kind}.",
                remedy="Take it out; a test can build a dummy value at run time.",
            )


def unsearchable(files: ChangedFiles) -> Iterator[Problem]:
    for leak in files.leaks:
        if leak.closed:
            yield Problem(
                rule="unsearchable",
                weight="forbidden",
                subject=leak.path,
                text=f"{leak.place} cannot be searched for the secrets passed in, because {leak.closed}.",
                remedy="Leave it out; a test can build such a file at run time.",
            )


def link(files: ChangedFiles) -> Iterator[Problem]:
    for edit in (*files.edits, *files.others):
        if edit.change.mode == "120000" and may_leave_the_tree(edit.path, edit.new_text):
            yield Problem(
                rule="link",
                weight="forbidden",
                subject=edit.path,
                text=f"{edit.path} is a link that may lead out of the repository.",
                remedy="Remove it, or use a file.",
            )


def submodule(files: ChangedFiles) -> Iterator[Problem]:
    for edit in (*files.edits, *files.others):
        if edit.change.mode == "160000":
            yield Problem(
                rule="submodule",
                weight="red",
                subject=edit.path,
                text=f"{edit.path} is a submodule or a nested repository.",
                remedy="Leave it as it was, or add plain files.",
            )


def conflict(files: ChangedFiles) -> Iterator[Problem]:
    for edit in files.edits:
        gained = len(_CONFLICT_MARKER.findall(edit.new_text)) - len(_CONFLICT_MARKER.findall(edit.old_text))
        if gained > 0 and "\0" not in edit.new_text:
            yield Problem(
                rule="conflict",
                weight="red",
                subject=edit.path,
                text=f"{edit.path} has conflict markers.",
                remedy="Resolve the conflict and remove them.",
            )


RULES: tuple[Callable[[ChangedFiles], Iterator[Problem]], ...] = (
    empty,
    oversized,
    protected,
    secret,
    unsearchable,
    link,
    submodule,
    conflict,
)


def too_big_to_read(changes: Sequence[Change], limit: int) -> Problem | None:
    """Too much even to search for secrets, and so never pushed. It is asked before any file is read."""
    if len(changes) > limit + SEARCHED_PAST_LIMIT:
        return _too_many(len(changes), limit).but(weight="forbidden")
    size = sum(change.size for change in changes)
    if size <= MAX_BYTES:
        return None
    largest = max(changes, key=lambda change: change.size)
    return Problem(
        rule="oversized",
        weight="forbidden",
        subject=largest.path,
        text=(
            f"The changed files hold {size:,} bytes, and the limit is {MAX_BYTES:,}. "
            f"The largest is {largest.path}."
        ),
        remedy="Leave large files out.",
    )


def may_leave_the_tree(path: str, target: str) -> bool:
    # A name before ".." may itself be a link, and then the way up leads somewhere else.
    after_the_way_up = re.sub(r"^(\.{0,2}/)*(\.\.$)?", "", target)
    if ".." in after_the_way_up.split("/"):
        return True
    resolved = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
    return resolved.casefold().split("/")[0] in ("", "..", ".git")


def _too_many(count: int, limit: int) -> Problem:
    return Problem(
        rule="oversized",
        weight="red",
        text=f"The change touches {count:,} files, and limits.files is {limit:,}.",
        remedy="Leave out generated files, or make the change smaller.",
    )
