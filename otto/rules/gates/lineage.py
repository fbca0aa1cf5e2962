"""What became of each test of the base, and which tests are the change's own."""

from otto.model.observations import ChangeSummary, CommandRun, Family, Lineage, Observations
from otto.model.source import TestEdit
from otto.rules.gates.matching import FamilyIndex, is_in_file
from otto.rules.gates.words import named


def trace(summary: ChangeSummary, base: CommandRun, change: CommandRun) -> Lineage:
    before, after = FamilyIndex(base.families), FamilyIndex(change.families)
    lineage = Lineage({family: [family] if family in change.families else [] for family in base.families})
    explained: set[Family] = set()
    for edit in summary.tests.edits:
        heirs = _results_of(edit, after, base)
        explained.update(heirs)
        for old in before.find(edit.old) if edit.old else ():
            lineage.edits.setdefault(old, []).append(edit)
            lineage.successors[old] += _heirs_of(old, edit, heirs, change)
        if edit.new and (edit.edited or not edit.old):
            for family in heirs:
                lineage.own.setdefault(family, []).append(edit)
            if not heirs:
                lineage.not_run.append(edit.new)
    unexplained = [family for family in change.families if family not in base.families]
    unexplained = [family for family in unexplained if family not in explained]
    unexplained = _pair_the_rest(lineage, unexplained)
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


def _heirs_of(old: Family, edit: TestEdit, heirs: list[Family], change: CommandRun) -> list[Family]:
    """One test in the source may have many results, as when several classes inherit it."""
    if old in heirs:
        return []
    if old in change.families and edit.new and edit.new.pattern:
        return []
    return heirs


def _pair_the_rest(lineage: Lineage, unexplained: list[Family]) -> list[Family]:
    """Follow the tests that no parser sees: by their name, and then, as ids may vary, by their file."""
    for part in (2, 0):
        free: dict[object, list[Family]] = {}
        for family in unexplained:
            free.setdefault(family[part], []).append(family)
        for old, heirs in lineage.successors.items():
            if not heirs and old not in lineage.edits and free.get(old[part]):
                heirs.append(free[old[part]].pop(0))
        unexplained = [family for families in free.values() for family in families]
    return unexplained


def _with_new_rows(base: CommandRun, change: CommandRun) -> list[Family]:
    """Old tests that run more rows than before, as when a file of cases was added."""
    return [
        family
        for family, rows in change.families.items()
        if family in base.families and len(rows) > len(base.families[family])
    ]
