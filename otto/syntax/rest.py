"""Compares the rest of each file: all that is not one of its tests."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePosixPath

from otto.model.source import Loss, SupportEdit
from otto.syntax.datafiles import rows_of_data
from otto.syntax.dialects.dialect import Part
from otto.syntax.parse import language_of
from otto.syntax.revisions import Revision, has_only_shrunk
from otto.syntax.rule_tester import without_added_cases
from otto.syntax.side import Side
from otto.syntax.successors import Test, find_successors
from otto.syntax.support import edit_around_tests, edit_of_other_file, patched_names, silencing_losses
from otto.syntax.tokens import source_of, words_of


def find_origins(before: Side, after: Side, successors: Mapping[Test, Test]) -> dict[str, str]:
    """Each changed path, and the path that the file had before."""
    gone = [path for path in sorted(before.files) if path not in after.files]
    come = [path for path in sorted(after.files) if path not in before.files]
    moves = Counter((old.path, new.path) for old, new in successors.items())
    leads = [move for move, _ in moves.most_common()]
    by_content = {after.files[path]: path for path in come}
    by_name = {PurePosixPath(path).name: path for path in come}
    leads += [(path, by_content.get(before.files[path], "")) for path in gone]
    leads += [(path, by_name.get(PurePosixPath(path).name, "")) for path in gone]
    origins = {path: path for path in sorted({*before.files, *after.files})}
    for old, new in leads:
        is_free = old in origins and origins.get(new) == new
        may_have_moved = old not in after.files and new not in before.files
        if is_free and may_have_moved and language_of(old) == language_of(new):
            origins[new] = old
            del origins[old]
    return origins


def revise_rest(origin: str, path: str, before: Side, after: Side) -> list[Revision]:
    """One revision for each helper that changed, and one for all else that is no test."""
    if origin in before.scripts or path in after.scripts:
        return [Revision(path, before.script(origin).checks, after.script(path).checks)]
    if not language_of(path):
        return _revise_data(path, before.files.get(origin, b""), after.files.get(path, b""))
    old = [part for part in before.parts[origin] if part.role not in ("test", "import")]
    new = [part for part in after.parts[path] if part.role not in ("test", "import")]
    if [part.source for part in old] == [part.source for part in new]:
        return []
    words = tuple(words_of(token for part in after.parts[path] for token in part.form))
    # A helper that is gone is missed by its callers, and is counted there.
    old_helpers, new_helpers = ([part for part in side if _is_called(part)] for side in (old, new))
    successors = find_successors(old_helpers, new_helpers)
    taken = set(successors.values())
    revisions = [
        Revision(
            path, before.checks([was]), after.checks([now]), now.form, has_only_shrunk(was.form, now.form)
        )
        for was, now in successors.items()
        if was.form != now.form
    ]
    # A check that moved into a helper lives on only if something calls that helper.
    added = after.checks([part for part in new_helpers if part not in taken and after.uses(part)])
    had = before.checks([part for part in old if not _is_called(part)])
    has = after.checks([part for part in new if not _is_called(part)])
    return [*revisions, Revision(path, had, has, words), Revision(path, (), added, words)]


def _is_called(part: Part) -> bool:
    """A function, or a class."""
    is_class = part.role == "value" and re.match(
        r"(?:export )?(?:class|impl|enum|trait)\b", source_of(part.nodes[-1])
    )
    return part.role == "helper" or bool(is_class)


def _revise_data(path: str, old: bytes, new: bytes) -> list[Revision]:
    had, has = rows_of_data(path, old), rows_of_data(path, new)
    # Data that cannot be read either fails its tests or is meant to be broken.
    return [] if had is None or has is None else [Revision(path, had, has)]


def support_edit(
    origin: str, path: str, before: Side, after: Side, kept: set[Part], losses: tuple[Loss, ...]
) -> SupportEdit | None:
    old_content, new_content = before.files.get(origin), after.files.get(path)
    if not language_of(path):
        if old_content == new_content and origin == path:
            return None
        edit = edit_of_other_file(path, old_content, new_content)
        former = edit_of_other_file(origin, old_content, new_content)
        was, now = before.script(origin), after.script(path)
        only_tests = bool(now.tests) and (old_content is None or was.rest == now.rest)
        return replace(edit, names=edit.names | former.names, losses=losses, only_adds_cases=only_tests)
    old, new = before.parts[origin], after.parts[path]
    around = edit_around_tests(path, old, new, old_content or b"", kept)
    old_sources, new_sources = {part.source for part in old}, {part.source for part in new}
    patches = patched_names(new, [part for part in new if part.source not in old_sources])
    patches -= patched_names(old, [part for part in old if part.source not in new_sources])
    losses += silencing_losses(path, old, new)
    if not (around or patches or losses):
        return None
    edit = around or SupportEdit(path, frozenset(), disturbs=False)
    if patches:
        edit = replace(edit, names=frozenset(), disturbs=True, patches=patches)
    elif edit.disturbs:
        rest = edit_around_tests(path, *without_added_cases(old, new), old_content or b"", kept)
        edit = replace(edit, only_adds_cases=not (rest and rest.disturbs))
    return replace(edit, losses=losses)
