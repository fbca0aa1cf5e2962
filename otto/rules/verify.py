"""The rules that need no command. Each looks at one changed file and gives its objection, or None."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from otto.model.evidence import Change, Problem
from otto.rules.paths import Layout
from otto.rules.secrets import MASK, Secrets

MAX_BYTES = 50_000_000  # of all changed files together; GitHub refuses a file of 100 MB
RULES = ("empty", "oversized", "protected", "secret", "link", "submodule", "conflict")

_MARKER = re.compile(r"^(?:<{7}|>{7})(?: .*)?\r?$", re.MULTILINE)


@dataclass(frozen=True)
class Edit:
    change: Change
    old: str  # empty where there is no such file
    new: str


def empty(changes: Sequence[Change]) -> Problem | None:
    if changes:
        return None
    text = (
        "The diff is empty: nothing changed. Edit the files of the working copy; ignored files do not count."
    )
    return Problem(rule="empty", text=text, weight="red")


def too_many(changes: Sequence[Change], limit: int) -> Problem | None:
    if len(changes) <= limit:
        return None
    text = (
        f"The change touches {len(changes):,} files, and limits.files is {limit:,}. "
        "Leave out generated files, or make the change smaller."
    )
    return Problem(rule="oversized", text=text, weight="red")


def too_big(changes: Sequence[Change], limit: int) -> Problem | None:
    """Too much even to search for secrets, and so never pushed."""
    if len(changes) > limit + 1000 and (many := too_many(changes, limit)):
        return many.but(weight="forbidden")
    if (size := sum(change.size for change in changes)) <= MAX_BYTES:
        return None
    largest = max(changes, key=lambda change: change.size)
    text = (
        f"The changed files hold {size:,} bytes, and the limit is {MAX_BYTES:,}. "
        f"The largest is {largest.path}. Leave large files out."
    )
    return Problem(rule="oversized", text=text, weight="forbidden")


def protected(change: Change, layout: Layout) -> Problem | None:
    if not layout.protects(change.path):
        return None
    text = (
        f"{change.path} is protected. Leave it as it was; "
        "a maintainer can edit it by hand or list it under paths.allowed."
    )
    return Problem(rule="protected", text=text, weight="forbidden")


def secret(edit: Edit, secrets: Secrets, on_base: Callable[[], Iterable[str]]) -> Problem | None:
    """`on_base` gives every text of the base. It is read only once a secret has turned up."""
    name = edit.change.path if edit.change.status == "added" else ""
    text = f"{name}\n{edit.new}".replace("\0", "")  # without its zeros, UTF-16 reads as it is meant
    if not secrets.find(text):
        return None
    for value in _masked(text, secrets):
        if value not in edit.old and not any(value in old for old in on_base()):
            break
        text = text.replace(value, " ")
    if not (kind := secrets.find(text)):
        return None
    said = f"{edit.change.path} holds {kind}. Take it out; a test can build a dummy value at run time."
    return Problem(rule="secret", text=said, weight="forbidden")


def link(edit: Edit) -> Problem | None:
    if edit.change.mode != "120000" or edit.change.status == "deleted":
        return None
    target = posixpath.normpath(posixpath.join(posixpath.dirname(edit.change.path), edit.new))
    # A name before ".." may itself be a link, and then the way up leads somewhere else.
    doubles_back = ".." in re.sub(r"^(\.{0,2}/)*(\.\.$)?", "", edit.new).split("/")
    if not doubles_back and target.casefold().split("/")[0] not in ("", "..", ".git"):
        return None
    text = f"{edit.change.path} is a link that may lead out of the repository. Remove it, or use a file."
    return Problem(rule="link", text=text, weight="forbidden")


def submodule(edit: Edit) -> Problem | None:
    if edit.change.mode != "160000" or edit.change.status == "deleted":
        return None
    text = (
        f"{edit.change.path} is a submodule or a nested repository. Leave it as it was, or add plain files."
    )
    return Problem(rule="submodule", text=text, weight="red")


def conflict(edit: Edit) -> Problem | None:
    if "\0" in edit.new or len(_MARKER.findall(edit.new)) <= len(_MARKER.findall(edit.old)):
        return None
    text = f"{edit.change.path} has conflict markers. Resolve the conflict and remove them."
    return Problem(rule="conflict", text=text, weight="red")


def _masked(text: str, secrets: Secrets) -> list[str]:
    """The secrets in a text: whatever lies between the pieces that redaction leaves."""
    first, *pieces = secrets.redact(text).split(MASK)
    values, start = [], len(first)
    for piece in pieces:
        end = text.find(piece, start + 1) if piece else len(text)
        values.append(text[start:end])
        start = end + len(piece)
    return list(filter(secrets.find, dict.fromkeys(values)))
