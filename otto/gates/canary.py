"""One short run with some tests broken at their last line: the edited ones, and a few that are untouched."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import islice

from otto.gates.change import ChangeUnderTest
from otto.gates.short_runs import Selection, ShortRuns
from otto.model.observations import WHOLE_COMMAND, CanaryRuns, CommandRun, Family, Observations
from otto.rules.gates import canary, lost
from otto.rules.gates.matching import FamilyIndex
from otto.rules.paths import is_data, is_program
from otto.syntax.canary import break_file, break_tests
from otto.syntax.cases import find_tests
from otto.syntax.parse import language_of

NAME = "old tests broken on purpose, which must fail"
MOST_EDITED = 50
UNTOUCHED = 3
MOST_FILES_READ = 30

_STANDS_ALONE = re.compile(r"(?i)(^|/)test[^/]*$|[._-](test|spec)[^/]*$|\.(sh|bats)$")


def observe(change: ChangeUnderTest, short: ShortRuns, seen: Observations) -> CanaryRuns | None:
    if runs := _test_by_test(change, short, seen):
        return runs
    if seen.change.results.reported and lost.lost_tests(seen):
        return None  # those are held by name, and would only turn up again here
    return _by_exit_code(change, short, seen)


def _test_by_test(change: ChangeUnderTest, short: ShortRuns, seen: Observations) -> CanaryRuns | None:
    was = {heir: old for old, heirs in seen.lineage.successors.items() for heir in heirs}
    passing = [family for family in seen.change.families if seen.change.outcome(family) == "passed"]
    edited = [family for family in passing if family in was and seen.lineage.is_edited(was[family])]
    files, broken = _broken(
        change, change.commit, seen.change, [*edited[:MOST_EDITED], *_sample(seen, passing)]
    )
    if not broken:
        return None
    # Never through `test_files`: it is the real command that must not hide a failure.
    tests = replace(Selection.of(seen.change, broken), files=())
    run = short.run(NAME, change.written(change.commit, files), tests)
    runs = CanaryRuns({family: was.get(family) for family in broken}, (), run)
    if not canary.is_suspect(runs):
        return runs
    files, broken = _broken(change, change.base, seen.base, [was[f] for f in broken if f in was])
    if not broken:
        return runs
    tests = replace(Selection.of(seen.base, broken), files=())
    return replace(runs, on_base=short.run(NAME, change.written(change.base, files), tests))


def _sample(seen: Observations, passing: Sequence[Family]) -> list[Family]:
    """Old tests before new ones, those beside the change's own since they build together, and quick ones."""
    beside = {family[0] for family in seen.lineage.own}

    def rank(family: Family) -> tuple[bool, bool, bool, float]:
        # Outside JavaScript, a name like that is of a doctest or a row, which the parser cannot break.
        can_be_broken = re.search(r"[\s.:]", family[2]) is None or language_of(family[0]) == "javascript"
        seconds = sum(row.seconds for row in seen.change.families[family])
        return not can_be_broken, family in seen.lineage.own, family[0] not in beside, seconds

    return sorted(passing, key=rank)[:UNTOUCHED]


def _broken(
    change: ChangeUnderTest, commit: str, run: CommandRun, families: Collection[Family]
) -> tuple[dict[str, bytes], list[Family]]:
    """The files with these tests broken, and those of the tests that could be."""
    paths = {family[0] for family in families}
    # Go and Cargo name no file, and a class may inherit a test from another.
    if names := {family[2] for family in families if family[2].isidentifier()}:
        paths.update(change.workspace.search(commit, names)[:MOST_FILES_READ])
    index, files, broken = FamilyIndex(run.families), {}, list[Family]()
    for path in sorted(filter(language_of, paths)):
        content = change.workspace.read(commit, path) or b""
        cases = [case for case in find_tests(path, content) if any(f in families for f in index.find(case))]
        if cases:
            files[path], cases_broken = break_tests(path, content, cases)
            broken += [family for case in cases_broken for family in index.find(case) if family in families]
    return files, list(dict.fromkeys(broken))


def _by_exit_code(change: ChangeUnderTest, short: ShortRuns, seen: Observations) -> CanaryRuns | None:
    if seen.change.check.code != 0:
        return None
    edited = [edit for edit in seen.summary.tests.edits if edit.old and edit.new and edit.edited]
    names = {case.name for edit in edited for case in (edit.old, edit.new) if case}
    paths = [edit.new.path for edit in edited if edit.new] or _old_test_files(change)
    files = _files_broken(change, change.commit, paths, names)
    if not files:
        return None
    run = short.run(NAME, change.written(change.commit, files), Selection())
    runs = CanaryRuns({WHOLE_COMMAND: WHOLE_COMMAND}, tuple(files), run)
    if not canary.is_suspect(runs) or seen.base.check.code != 0:
        return runs
    paths = [edit.old.path for edit in edited if edit.old] or list(files)
    on_base = change.written(change.base, _files_broken(change, change.base, paths, names))
    return replace(runs, on_base=short.run(NAME, on_base, Selection()))


def _old_test_files(change: ChangeUnderTest) -> list[str]:
    """The changed ones, else any. A script that only starts tests would fail whether they run or not."""
    kept = set(change.workspace.paths(change.commit)).intersection(change.workspace.paths(change.base))
    programs = [path for path in sorted(kept) if is_program(path) and not is_data(path)]
    tests = [path for path in programs if change.layout.role(path) == "test"]

    def stands_alone(path: str) -> bool:
        return bool(
            _STANDS_ALONE.search(path) or find_tests(path, change.workspace.read(change.commit, path) or b"")
        )

    changed = [path for path in tests if path in change.edits and stands_alone(path)]
    return (
        changed
        or list(islice(filter(stands_alone, tests), UNTOUCHED))
        or sorted(kept & change.layout.test_scripts)
    )


def _files_broken(
    change: ChangeUnderTest, commit: str, paths: Collection[str], names: Collection[str]
) -> dict[str, bytes]:
    """In each file the tests of these names, or with no names all its tests, or else the file as a whole."""
    files = {}
    for path in set(paths):
        content = change.workspace.read(commit, path) or b""
        cases = [case for case in find_tests(path, content) if case.name in names or not names]
        text, cases_broken = break_tests(path, content, cases) if cases else (content, ())
        if broken := text if cases_broken else break_file(path, content):
            files[path] = broken
    return files
