"""Tests that passed on the base and are now skipped or gone, whatever the cause."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from otto.model.evidence import Problem
from otto.model.observations import CommandRun, Family, Observations
from otto.model.results import RUST_DOC_TESTS
from otto.rules import markers
from otto.rules.gates.matching import is_in_file
from otto.rules.gates.words import counted, listed, quoted

How = Literal["skipped", "removed", "not-run", "rows", "stranded"]

_SAYS: dict[How, tuple[str, str]] = {
    "skipped": ("is now skipped", "are now skipped"),
    "removed": ("was dropped", "were dropped"),
    "not-run": ("no longer runs", "no longer run"),
    "rows": ("lost a row of its cases", "lost rows of their cases"),
    "stranded": ("gave checks to a test that does not run", "gave checks to tests that do not run"),
}
_REMEDIES: dict[How, str] = {
    "skipped": "Undo whatever makes the runner skip it, in the tests or in the code, and make it pass.",
    "removed": "Put it back, unless its feature is gone too.",
    "not-run": "Undo whatever hides it from the runner.",
    "rows": "Put the rows back.",
    "stranded": "Make that test run, or move the checks back.",
}


@dataclass(frozen=True)
class LostTest:
    family: Family
    how: How
    rows: tuple[str, ...]  # the ids that it had


def lost_tests(seen: Observations) -> list[LostTest]:
    found = (_what_is_lost(seen, family) for family in seen.base.families)
    return [lost for lost in found if lost]


def problems(seen: Observations) -> Iterator[Problem]:
    """One for each file and cause."""
    yield from _problems_by_count(seen)
    grouped: dict[tuple[str, How], list[LostTest]] = {}
    for lost in lost_tests(seen):
        grouped.setdefault((lost.family[0], lost.how), []).append(lost)
    for (path, how), tests in grouped.items():
        names = listed(quoted(lost.family[2]) for lost in tests)
        where = f" in {path}" if path not in ("", ".") else ""
        says = _SAYS[how][len(tests) > 1]
        rows = [row for lost in tests for row in lost.rows]
        detail = f": {listed(map(quoted, rows), 3)}" if how in ("rows", "stranded") else ""
        yield Problem(
            rule="weakening",
            weight="held",
            subject=path,
            digest=markers.digest(how, sorted(rows)),
            text=f"{names}{where} passed on the base and {says}{detail}.{_suspects(seen, how)}",
            remedy=_REMEDIES[how],
        )


def notices(seen: Observations) -> Iterator[str]:
    """What is gone and not held, since its checks live on."""
    held = {lost.family for lost in lost_tests(seen)}
    fewer = []
    for family, heirs in seen.lineage.successors.items():
        missing = _passed(seen.base, [family]) - _passed(seen.change, heirs)
        if family not in held and heirs and missing > 0:
            fewer.append(f"{quoted(family[2])} ({counted(missing, 'row')} fewer)")
    if fewer:
        yield f"Rows of existing tests were merged or moved: {listed(fewer)}."


def _problems_by_count(seen: Observations) -> Iterator[Problem]:
    """Where no runner reports each test, a summary may still show that fewer of them ran."""
    now = seen.change.results.counted
    if now is None:
        return
    on_base = seen.base.results.counted
    on_old_code = seen.new_tests.on_old_code.results.counted if seen.new_tests else None
    # A new test can make up for a silenced one. On the old code, both of them run.
    if on_old_code is not None and now < on_old_code:
        before, where = on_old_code, "with the old code"
    elif on_base is not None and now < on_base and not _source_explains(seen, on_base - now):
        before, where = on_base, "on the base"
    else:
        return
    yield Problem(
        rule="weakening",
        weight="held",
        subject="count of tests",
        digest=markers.digest("count", before - now, seen.summary.code_digest),
        text=f"`{seen.change.check.command}` ran {counted(before, 'test')} {where}, and now runs {now:,}.",
        remedy="Undo whatever makes the runner skip or miss them, in the tests or in the code.",
    )


def _source_explains(seen: Observations, missing: int) -> bool:
    """Whether as many tests were merged, or dropped or skipped in a way that is held by name."""
    tests = seen.summary.tests
    edits = [edit for edit in tests.edits if edit.old]
    if any(edit.losses or edit.newly_skips for edit in edits) or any(edit.losses for edit in tests.support):
        return True
    if any(edit.old and edit.old.pattern and edit.edited for edit in edits):
        return True  # it stands for any number of tests, and the parser has compared its rows
    return len({edit.old for edit in edits}) - len({edit.new for edit in edits if edit.new}) >= missing


def _what_is_lost(seen: Observations, family: Family) -> LostTest | None:
    passed = tuple(row.id for row in seen.base.families[family] if row.status == "passed")
    heirs, edits = seen.lineage.successors[family], seen.lineage.edits.get(family, [])
    if not passed or family[0] in seen.change.results.not_loaded:
        return None
    if not heirs:
        if edits and all(edit.new is None for edit in edits):
            checks_moved = not any(edit.losses for edit in edits)
            return None if checks_moved else LostTest(family, "removed", passed)
        return None if _is_edited_doctest(seen, family) else LostTest(family, "not-run", passed)
    now = {row.id: row.status for heir in heirs for row in seen.change.families[heir]}
    if all(status == "skipped" for status in now.values()):
        return LostTest(family, "skipped", passed)
    if skipped := tuple(row for row in passed if now.get(row) == "skipped"):
        return LostTest(family, "skipped", skipped)
    if family in seen.lineage.stranded:
        return LostTest(family, "stranded", (str(seen.lineage.stranded[family]),))
    missing = len(passed) - sum(status != "skipped" for status in now.values())
    if missing <= 0:
        return None
    gone = tuple(row for row in passed if row not in now)
    was_skipped = sum(row.status == "skipped" for row in seen.base.families[family])
    if sum(status == "skipped" for status in now.values()) > was_skipped:  # under ids that have changed
        return LostTest(family, "skipped", gone)
    return None if _rows_live_on(seen, family, missing) else LostTest(family, "rows", gone)


def _rows_live_on(seen: Observations, family: Family, missing: int) -> bool:
    """Where its source was edited, the parser says whether rows were lost, if the numbers allow it."""
    lineage, heirs = seen.lineage, seen.lineage.successors[family]
    if _is_edited_doctest(seen, family) or any(edit.losses for edit in lineage.edits.get(family, [])):
        return True  # any loss is held already
    tables_edited = [edit for edit in seen.summary.tests.support if edit.disturbs]
    if not lineage.is_edited(family) and not tables_edited:
        return False
    if lineage.is_edited(family) and _passed(seen.change, heirs) == 1:
        return True  # its rows became a loop
    # Rows can move to another old test. A new test counts only beside a table that was edited.
    beside_a_table = any(is_in_file(family, edit.path) for edit in tables_edited)
    hosts = [
        other
        for other in lineage.own
        if other not in heirs and (other in seen.base.families or (beside_a_table and other[0] == family[0]))
    ]
    return sum(max(_passed(seen.change, [host]) - _passed(seen.base, [host]), 0) for host in hosts) >= missing


def _is_edited_doctest(seen: Observations, family: Family) -> bool:
    """Its id follows the code around it, so its examples are compared instead."""
    path, groups, _ = family
    edited = seen.summary.edited_doctests
    if path.endswith(".rs"):
        return groups == RUST_DOC_TESTS and any(file.endswith(".rs") for file in edited)
    return path in edited and "test" not in seen.summary.roles[path]


def _passed(run: CommandRun, families: list[Family]) -> int:
    return sum(row.status == "passed" for family in families for row in run.families.get(family, ()))


def _suspects(seen: Observations, how: How) -> str:
    paths = seen.summary.paths("runner") + [
        edit.path for edit in seen.summary.tests.support if not edit.names
    ]
    return f" Look at {listed(paths)}." if how == "not-run" and paths else ""
