"""What the source of the change's tests says: which doctests are its own, and which tests check nothing."""

import re
from collections.abc import Iterable, Set

from otto.gates.change import ChangeUnderTest
from otto.model.observations import CommandRun, Family, Observations, as_text
from otto.model.results import RUST_DOC_TESTS
from otto.rules.paths import is_data
from otto.syntax.code import documented_examples
from otto.syntax.mere_calls import case_only_calls, example_only_calls, only_calls
from otto.syntax.parse import language_of

# Imports, and the line that opens a test, whose title may well say "should".
_HEADINGS = re.compile(r"(?m)^\s*(#include|require|use) .*|^.*?\b(function|def|void|fun) \w+")


def doctests(change: ChangeUnderTest, run: CommandRun) -> dict[Family, str]:
    """The results of the doctests that the change adds or edits, each with its documentation."""
    found = {}
    for path in change.with_new_examples:
        edit = change.edits[path]
        before, after = (documented_examples(path, side or b"") for side in (edit.old, edit.new))
        for family, name in _doctests_of(path, run):
            # One that is not named after a function or class is that of the file as a whole.
            name = name if name in dict(after) else ""
            texts = [text for each, text in after if each == name and (each, text) not in before]
            if texts or not after:
                found[family] = "\n".join(texts) or edit.new_text
    return found


def mere_calls(change: ChangeUnderTest, seen: Observations, families: Iterable[Family]) -> frozenset[Family]:
    """Those of these tests that call the change's new code, and check nothing of what it gives."""
    names = change.new_names
    if not names:
        return frozenset()
    examples = doctests(change, seen.change)

    def is_mere_call(family: Family) -> bool:
        if family in examples:
            return example_only_calls(examples[family], names)
        cases = [edit.new for edit in seen.lineage.own.get(family, ()) if edit.new]
        if cases and all(language_of(case.path) for case in cases):
            return all(case_only_calls(case, change.edits[case.path].new or b"", names) for case in cases)
        return _new_lines_only_call(change, family[0], names)

    return frozenset(filter(is_mere_call, families))


def _new_lines_only_call(change: ChangeUnderTest, path: str, names: Set[str]) -> bool:
    """For a test that no parser sees. A file of data beside it may hold what it is to print."""
    paths = [each for each in change.summary.paths("test") if change.edits[each].new is not None]
    lines = []
    for each in [path] if path in paths else paths:
        old_lines = set(as_text(change.edits[each].old).splitlines())
        lines += [line for line in change.edits[each].new_text.splitlines() if line not in old_lines]
    source = _HEADINGS.sub("", "\n".join(lines))
    has_data = any(is_data(each) or each.endswith(".expected") for each in paths)
    return only_calls(source, names, printing_checks=has_data)


def _doctests_of(path: str, run: CommandRun) -> list[tuple[Family, str]]:
    """Each with the last word of its name."""
    found = []
    for family, rows in run.families.items():
        if family[1] == RUST_DOC_TESTS:
            # Such an id is "src/lib.rs - Stack::push (doc test)", or "src/../README.md (doc test)".
            places = [re.split(r" - | \(doc test\)", row.id)[:2] for row in rows]
            names = [item for file, item in places if path.endswith(file.rpartition("../")[2])]
        else:
            names = [family[2]] if family[0] == path and not family[1] and not _is_function(family) else []
        found += [(family, re.split(r"\.|::", re.sub(r"<.*?>", "", name))[-1]) for name in names]
    return found


def _is_function(family: Family) -> bool:
    """A file may hold plain tests beside its doctests. A doctest's name starts with that of its module."""
    return family[2].startswith("test") and "." not in family[2]
