"""What became of each test of the base, and which tests are the change's own."""

from collections import deque
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath

from otto.model.observations import ChangeSummary, CommandRun, Family, Lineage, Observations
from otto.model.source import TestCase, TestEdit
from otto.rules.gates.matching import FamilyIndex, is_in_file
from otto.rules.gates.words import named
from otto.rules.paths import is_read_by_lines


def trace(summary: ChangeSummary, base: CommandRun, change: CommandRun) -> Lineage:
    before, after = FamilyIndex(base.families), FamilyIndex(change.families)
    lineage = Lineage({family: [family] if family in change.families else [] for family in base.families})
    results = {edit: _results_of(edit, after, base) for edit in summary.tests.edits}
    by_old_test: dict[TestCase, list[TestEdit]] = {}
    for edit, heirs in results.items():
        if edit.old:
            by_old_test.setdefault(edit.old, []).append(edit)
        if edit.new and (edit.edited or not edit.old) and not edit.inverted:
            for family in heirs:
                lineage.own.setdefault(family, []).append(edit)
            if not heirs and not is_read_by_lines(edit.new.path):  # CTest may know only its program
                lineage.not_run.append(edit.new)
    spare: list[Family] = []
    for case, edits in by_old_test.items():
        olds = before.find(case)
        for old in olds:
            lineage.edits.setdefault(old, []).extend(edits)
        heirs = list(dict.fromkeys(heir for edit in edits for heir in results[edit]))
        spare += _inherit(lineage, olds, heirs, is_one_now=_became_one_test(case, edits))
        idle = [edit.new for edit in edits if edit.new and _is_idle(change, results[edit])]
        if idle and not _is_idle(change, heirs):
            lineage.stranded.update(dict.fromkeys(olds, idle[0]))
    # A row of one table may have moved to another in its file.
    _pair(lineage, [old for old in lineage.edits if _is_still_a_table(lineage, old)], spare, by=_path)
    explained = {family for heirs in results.values() for family in heirs}
    unexplained = [f for f in change.families if f not in base.families and f not in explained]
    # Tests that no parser sees are followed by their name, and then, as ids may vary, by their file.
    untouched = [old for old in base.families if old not in lineage.edits]
    unexplained = _pair(lineage, untouched, unexplained, by=_name)
    unexplained = _pair(lineage, untouched, unexplained, by=_place)
    renamed = [old for old in untouched if _path(old) or _may_be_renamed(old, summary)]
    unexplained = _pair(lineage, renamed, unexplained, by=_path)
    if base.results.reported:
        for family in (*unexplained, *_with_new_rows(base, change)):
            lineage.own.setdefault(family, [])
    return lineage


def idle_new_tests(seen: Observations) -> list[str]:
    """The new tests that were skipped, or that the runner did not find."""
    if not seen.reported:
        return []
    new = {edit.new for edit in seen.summary.tests.edits if edit.old is None}
    skipped = [family for family in seen.lineage.added if seen.change.outcome(family) == "skipped"]
    return [*(str(case) for case in seen.lineage.not_run if case in new), *map(named, skipped)]


def _results_of(edit: TestEdit, after: FamilyIndex, base: CommandRun) -> list[Family]:
    """A test of the same name that was there all along is not what another one was moved to."""
    if not edit.new:
        return []
    stayed = edit.old is not None and (edit.old.path, edit.old.name) == (edit.new.path, edit.new.name)
    return [
        family
        for family in after.find(edit.new)
        if stayed or is_in_file(family, edit.new.path) or family not in base.families
    ]


def _inherit(lineage: Lineage, olds: list[Family], heirs: list[Family], *, is_one_now: bool) -> list[Family]:
    """One test in the source has many results if classes inherit it, or if its title is computed.

    Each needs an heir of its own, or a sibling would stand in for one that is lost. Returns the heirs left.
    """
    if len(olds) == 1 or is_one_now:
        for old in olds:
            lineage.successors[old] += [heir for heir in heirs if heir != old]
        return []
    free = [heir for heir in heirs if heir not in lineage.successors]
    free = _pair(lineage, olds, free, by=_groups)
    return _pair(lineage, olds, free, by=lambda _: "")  # then in their order


def _pair(
    lineage: Lineage, olds: Sequence[Family], free: Sequence[Family], by: Callable[[Family], object]
) -> list[Family]:
    """Give each old test that has no successor one that is the same `by` this. Returns those left."""
    waiting: dict[object, deque[Family]] = {}
    for family in free:
        waiting.setdefault(by(family), deque()).append(family)
    for old in olds:
        if not lineage.successors[old] and waiting.get(by(old)):
            lineage.successors[old].append(waiting[by(old)].popleft())
    return [family for families in waiting.values() for family in families]


def _became_one_test(case: TestCase, edits: Sequence[TestEdit]) -> bool:
    """As when a table of tests becomes a loop within one. The parser then says whether a row was lost."""
    return bool(case.pattern) and any(edit.new and not edit.new.pattern for edit in edits)


def _is_idle(change: CommandRun, families: Sequence[Family]) -> bool:
    return all(change.outcome(family) == "skipped" for family in families)


def _is_still_a_table(lineage: Lineage, old: Family) -> bool:
    return any(edit.new and edit.new.pattern for edit in lineage.edits[old])


def _may_be_renamed(old: Family, summary: ChangeSummary) -> bool:
    """For a test with no file, as CTest has them. Any new one could stand in for it, so there must be a sign.

    Either the code is as it was, or the test's own program is gone, and then its checks are compared.
    """
    return not summary.blocks or any(PurePosixPath(path).stem in _name(old) for path in summary.deleted)


def _place(family: Family) -> tuple[str, tuple[str, ...]]:
    return family[:2]


def _path(family: Family) -> str:
    return family[0]


def _groups(family: Family) -> tuple[str, ...]:
    return family[1]


def _name(family: Family) -> str:
    return family[2]


def _with_new_rows(base: CommandRun, change: CommandRun) -> list[Family]:
    """Old tests that run more rows than before, as when a file of cases was added."""
    return [
        family
        for family, rows in change.families.items()
        if family in base.families and len(rows) > len(base.families[family])
    ]
