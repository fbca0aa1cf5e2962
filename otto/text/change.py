"""A change as its reviewer gets it: the code first, and what a tool wrote only by name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pathspec import GitIgnoreSpec

from otto.model.observations import FileRole
from otto.ports import Workspace
from otto.rules.paths import Layout
from otto.text import clean

DIFF = 90_000  # characters
_GENERATED = """
    *.lock *.lockb package-lock.json npm-shrinkwrap.json pnpm-lock.yaml packages.lock.json go.sum go.work.sum
    gradle.lockfile pylock.toml *.min.js *.min.css *.js.map *.css.map *_pb2.py *_pb2.pyi *.pb.go
"""
_ATTRIBUTE = re.compile(r"^([^\s#]\S*)[ \t].*?(-?)linguist-generated(=false)?", re.MULTILINE)
_FIRST: tuple[FileRole, ...] = ("code", "test", "workflow", "runner", "checker", "manifest", "tooling", "doc")
_SHORTEST = 500  # of a file's diff that is worth showing in part


@dataclass(frozen=True)
class ShownChange:
    diff: str
    generated: list[str]
    incomplete: list[str]


def for_review(
    workspace: Workspace, layout: Layout, base: str, commit: str, paths: Sequence[str]
) -> ShownChange:
    generated = _generated(workspace, base)
    written = sorted(
        (p for p in paths if not generated.match_file(p)), key=lambda p: _FIRST.index(layout.role(p))
    )
    diffs = {path: workspace.diff(base, commit, [path]) for path in written}
    shown, room = dict.fromkeys(written, ""), DIFF
    for role in _FIRST:
        # Within a role the short ones go first, so that one long file cannot crowd out the others.
        for path in sorted(
            (path for path in written if layout.role(path) == role), key=lambda p: len(diffs[p])
        ):
            if len(diffs[path]) <= room:
                shown[path] = diffs[path]
            elif room // 2 >= _SHORTEST:
                shown[path] = clean.cut(diffs[path], room // 2) + "\n"
            room -= len(shown[path])
    incomplete = [path for path in written if shown[path] != diffs[path]]
    return ShownChange("".join(shown.values()), [path for path in paths if path not in diffs], incomplete)


def _generated(workspace: Workspace, base: str) -> GitIgnoreSpec:
    """By the base's attributes, so that a change cannot hide itself."""
    attributes = (workspace.read(base, ".gitattributes") or b"").decode(errors="replace")
    stated = (f"!{path}" if unset or false else path for path, unset, false in _ATTRIBUTE.findall(attributes))
    return GitIgnoreSpec.from_lines([*_GENERATED.split(), *stated])
