"""Compares files line by line: templates, data, and what no dialect reads of other programs."""

import re
from pathlib import PurePosixPath

from otto.syntax.code.align import differing
from otto.syntax.code.edits import Edit

_LIKE_C = (
    ".c .h .cc .cpp .cxx .hh .hpp .hxx .cs .kt .kts .scala .swift .dart .php .css .scss .proto .zig "
    ".jsonc .groovy"
)
_COMMENTS = {
    rb"#(?!!)": ".sh .bash .zsh .rb .rake .pl .pm .r .ex .yml .yaml .toml .cfg .ini .conf .tf .py .pyx .mk",
    rb"//|\*(/\s*$|\s*$| [^=;]*$)": _LIKE_C,  # stars go on with a comment that began after code
    rb"--": ".sql .lua .hs",
}
_BLOCK_COMMENT = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t]*/\*.*?(\*/|\Z)", re.MULTILINE | re.DOTALL)
_INDENTED = (".yml", ".yaml", ".py", ".pyx", ".mk", ".hs")
_VERSION = re.compile(rb"""\W*(\w+\s+)*\w*version\w*\W+v?\d+(\.\d+)+[\w.+-]*\W*""", re.IGNORECASE)


def emptied(path: str, content: bytes) -> bytes:
    """A new file with nothing in it, which its reader can still load."""
    if path.endswith(".json"):
        return b"[]\n" if content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"[") else b"{}\n"
    return b"<template><div></div></template>\n" if path.endswith(".vue") else b""


def line_hunks(path: str, old: bytes, new: bytes) -> list[tuple[int, Edit]]:
    """For each run of changed lines that says something, its line and what puts it back."""
    if b"\0" in old or b"\0" in new:
        return [(1, Edit(0, len(new), old))]
    before, after = _lines(path, old), _lines(path, new)
    hunks = []
    for gone, come in differing([line[0] for line in before], [line[0] for line in after]):
        text = old[before[gone.start][1] : before[gone.stop - 1][2]] if gone else b""
        if come:
            start, end = after[come.start][1], after[come.stop - 1][2]
        else:
            start = end = after[come.start - 1][2] if come.start else 0
        changed = [before[at][0] for at in gone] + [after[at][0] for at in come]
        if gone and come and all(len(line) < 200 and _VERSION.fullmatch(line) for line in changed):
            continue
        if text and end < len(new) and not text.endswith(b"\n"):
            text += b"\n"
        if start and new[start - 1 : start] != b"\n":
            text = b"\n" + text
        hunks.append((start, Edit(start, end, text)))
    if path.endswith(".json"):
        return [(start, _with_commas(new, edit)) for start, edit in hunks]
    return hunks


def _with_commas(new: bytes, edit: Edit) -> Edit:
    """In JSON, whether a line ends in a comma depends on the line after it."""
    start = len(new[: edit.start].rstrip(b" \t\r\n,"))
    end = len(new) - len(new[edit.end :].lstrip())
    previous, following = new[start - 1 : start], new[end : end + 1]
    text = b""
    for piece in (edit.text.strip().rstrip(b","), following):
        if piece and previous not in b"[{:" and piece[:1] not in b"]},":
            text += b","
        text += b"\n" + piece
        previous = piece[-1:] or previous
    return Edit(start, end + len(following), text)


def _lines(path: str, content: bytes) -> list[tuple[bytes, int, int]]:
    """What each line says, and where it starts and ends, less blank lines and comments."""
    suffix = PurePosixPath(path).suffix.lower()
    if not suffix and content.startswith(b"#!"):
        suffix = ".sh"
    comment = next((pattern for pattern, endings in _COMMENTS.items() if suffix in endings.split()), None)
    if suffix in _LIKE_C.split():
        content = _BLOCK_COMMENT.sub(_blanked, content)
    lines = []
    for match in re.finditer(rb"[^\n]*\n|[^\n]+", content):
        text = match[0].removeprefix(b"\xef\xbb\xbf").rstrip()
        if not text or (comment and re.match(comment, text.lstrip())):
            continue
        if suffix == ".json":
            text = text.lstrip().rstrip(b",")
        elif comment and suffix not in _INDENTED:
            text = text.lstrip()
        lines.append((text, match.start(), match.end()))
    return lines


def _blanked(comment: re.Match[bytes]) -> bytes:
    """As one run of spaces, so that code after its end takes it along. One that never ends is no comment."""
    return b" " * len(comment[0]) if comment[1] else comment[0]
