"""Which tests a change concerns: those that it adds or edits, and those that rely on what it edits."""

import posixpath
from collections.abc import Collection, Iterable

from otto.gates import own_tests
from otto.gates.change import ChangeUnderTest
from otto.gates.short_runs import Selection
from otto.model.observations import CommandRun, Family, Observations
from otto.model.source import SupportEdit
from otto.rules.gates.matching import FamilyIndex
from otto.rules.paths import is_data, is_program
from otto.syntax.parse import language_of

SHARE_OF_TIME = 0.1  # of the time for all short runs, that the tests of one may take beyond the change's own


def new_tests(change: ChangeUnderTest, seen: Observations, seconds: float) -> Selection | None:
    if not seen.reported:
        return _by_exit_code(change, seen)
    written = dict.fromkeys([*seen.lineage.own, *own_tests.doctests(change, seen.change)])
    own = [family for family in written if seen.change.outcome(family) == "passed"]
    support = [
        edit for edit in seen.summary.tests.support if edit.disturbs or (not own and is_data(edit.path))
    ]
    relying = [
        family
        for family in _relying_on(change, support, seen.change)
        if not _always_failed(seen.base, family)
    ]
    if families := _within(seen.change, own, relying, seconds):
        return Selection.of(seen.change, families)
    # Beside a runner that reports, the command may start scripts that do not.
    scripts = [path for path in _test_programs(change) if not language_of(path)]
    return _by_exit_code(change, seen) if scripts else None


def old_tests(change: ChangeUnderTest, seen: Observations, seconds: float) -> tuple[Selection | None, int]:
    """Also how many are left out for want of time."""
    summary = seen.summary
    support = [edit for edit in summary.tests.support if edit.disturbs or edit.patches]
    runner_changed = any(summary.roles[path] == {"runner"} for path in summary.paths("runner"))
    if not summary.blocks and not summary.paths("manifest"):
        return None, 0
    if not seen.reported:
        is_edited = any(edit.old and edit.edited for edit in summary.tests.edits)
        is_needed = (is_edited or support or runner_changed) and seen.base.check.code == 0
        return Selection() if is_needed else None, 0
    passing = [family for family in seen.base.families if seen.base.outcome(family) == "passed"]
    edited = [family for family in passing if seen.lineage.is_edited(family)]
    relying = _relying_on(change, support, seen.base)
    if runner_changed:
        relying += passing
    # A test with no successor that passes is held, or red, whatever it would do here.
    wanted = [family for family in dict.fromkeys([*edited, *relying]) if _lives_on(seen, family)]
    families = _within(seen.base, [f for f in edited if _lives_on(seen, f)], wanted, seconds)
    return Selection.of(seen.base, families) if families else None, len(wanted) - len(families)


def _always_failed(base: CommandRun, family: Family) -> bool:
    """Then it would fail on the old code whatever was edited."""
    return base.outcome(family) == "failed" and all(row.status != "passed" for row in base.families[family])


def _lives_on(seen: Observations, family: Family) -> bool:
    return any(seen.change.outcome(heir) == "passed" for heir in seen.lineage.successors[family])


def _within(run: CommandRun, needed: list[Family], further: Iterable[Family], seconds: float) -> list[Family]:
    chosen, left = dict.fromkeys(needed), seconds * SHARE_OF_TIME
    for family in further:
        # A test that a JUnit report gives no file cannot be picked out, and so runs anyway.
        takes = sum(row.seconds for row in run.families[family] if row.path or row.runner != "junit")
        if family not in chosen and takes <= left:
            chosen[family], left = None, left - takes
    return list(chosen)


def _relying_on(change: ChangeUnderTest, support: Collection[SupportEdit], run: CommandRun) -> list[Family]:
    """The passing tests in the files that name what was edited, or else the nearest ones."""
    passing = [family for family in run.families if run.outcome(family) == "passed"]
    index, found = FamilyIndex(passing), list[Family]()
    for edit in support:
        names = edit.names | edit.patches
        files = change.workspace.search(change.commit, names) if names else [edit.path]
        stem = posixpath.basename(edit.path).partition(".")[0]  # CTest knows a test by its program's name
        namesakes = [family for family in passing if not family[0] and family[2] == stem]
        near = namesakes or _in_files(index, files)
        if not near and is_data(edit.path):  # a test may read all the files of a folder
            folder = posixpath.basename(posixpath.dirname(edit.path))
            near = _in_files(index, change.workspace.search(change.commit, [folder]) if folder else [])
        if not near and (edit.disturbs or is_data(edit.path)):
            near = _nearest(passing, edit.path)
        found += near
    return list(dict.fromkeys(found))


def _in_files(index: FamilyIndex, files: Collection[str]) -> list[Family]:
    return [family for file in files for family in index.in_file(file)]


def _nearest(families: list[Family], path: str) -> list[Family]:
    """Those under the closest folder that has any."""
    folder = posixpath.dirname(path)
    while folder:
        if under := [family for family in families if f"{family[0]}/".startswith(f"{folder}/")]:
            return under
        folder = posixpath.dirname(folder)
    return families


def _by_exit_code(change: ChangeUnderTest, seen: Observations) -> Selection | None:
    scripts = [path for path in seen.summary.paths("runner") if path in change.layout.test_scripts]
    present = [path for path in (*seen.summary.paths("test"), *scripts) if change.edits[path].new is not None]
    if seen.change.check.code != 0:
        return None
    if not present:
        return Selection() if change.with_new_examples and seen.base.check.code == 0 else None
    programs = _test_programs(change)
    if seen.base.check.code != 0:  # the old suite fails anyway, so only files that it lacks can show anything
        return Selection(files=tuple(path for path in programs if change.edits[path].old is None))
    with_tests = {edit.new.path for edit in seen.summary.tests.edits if edit.new}
    stand_alone = all(path in programs and (path in with_tests or not language_of(path)) for path in present)
    return Selection(files=tuple(programs) if stand_alone else ())


def _test_programs(change: ChangeUnderTest) -> list[str]:
    paths = [path for path, roles in change.summary.roles.items() if roles == {"test"}]
    return [p for p in paths if is_program(p) and not is_data(p) and change.edits[p].new is not None]
