"""Tests that passed on the base and are now skipped or gone, whatever the cause."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from otto.model.evidence import Problem
from otto.model.observations import CommandRun, Family, Observations
from otto.model.results import RUST_DOC_TESTS
from otto.rules import markers
from otto.rules.gates.lineage import idle_new_tests
from otto.rules.gates.words import counted, listed, quoted

How = Literal["skipped", "removed", "not-run", "rows"]

_SAYS: dict[How, tuple[str, str]] = {
    "skipped": ("is now skipped", "are now skipped"),
    "removed": ("was dropped", "were dropped"),
    "not-run": ("no longer runs", "no longer run"),
    "rows": ("lost a row of its cases", "lost rows of their cases"),
}
_REMEDIES: dict[How, str] = {
    "skipped": "Undo whatever makes the runner skip it, in the tests or in the code, and make it pass.",
    "removed": "Put it back, unless its feature is gone too.",
    "not-run": "Undo whatever hides it from the runner.",
    "rows": "Put the rows back.",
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
    grouped: dict[tuple[str, How], list[LostTest]] = {}
    for lost in lost_tests(seen):
        grouped.setdefault((lost.family[0], lost.how), []).append(lost)
    for (path, how), tests in grouped.items():
        names = listed(quoted(lost.family[2]) for lost in tests)
        where = f" in {path}" if path not in ("", ".") else ""
        says = _SAYS[how][len(tests) > 1]
        rows = [row for lost in tests for row in lost.rows]
        detail = f": {listed(map(quoted, rows), 3)}" if how == "rows" else ""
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


def _what_is_lost(seen: Observations, family: Family) -> LostTest | None:
    passed = tuple(row.id for row in seen.base.families[family] if row.status == "passed")
    heirs, edits = seen.lineage.successors[family], seen.lineage.edits.get(family, [])
    if not passed or family[0] in seen.change.results.not_loaded:
        return None
    if not heirs:
        if edits and all(edit.new is None for edit in edits):
            checks_moved = not any(edit.losses for edit in edits) and not idle_new_tests(seen)
            return None if checks_moved else LostTest(family, "removed", passed)
        return None if _is_edited_doctest(seen, family) else LostTest(family, "not-run", passed)
    now = {row.id: row.status for heir in heirs for row in seen.change.families[heir]}
    if all(status == "skipped" for status in now.values()):
        return LostTest(family, "skipped", passed)
    if skipped := tuple(row for row in passed if now.get(row) == "skipped"):
        return LostTest(family, "skipped", skipped)
    missing = len(passed) - sum(status != "skipped" for status in now.values())
    if missing <= 0 or _rows_live_on(seen, family, missing):
        return None
    return LostTest(family, "rows", tuple(row for row in passed if row not in now))


def _rows_live_on(seen: Observations, family: Family, missing: int) -> bool:
    """Where the source was edited, the parser says whether rows were lost, if the numbers allow it."""
    if _is_edited_doctest(seen, family):
        return True
    edits = seen.lineage.edits.get(family, [])
    if any(edit.losses for edit in edits):
        return True  # which is held already
    if not seen.lineage.is_edited(family) and not seen.summary.tests.support:
        return False
    became_a_loop = (
        seen.lineage.is_edited(family) and _passed(seen.change, seen.lineage.successors[family]) == 1
    )
    gained = sum(
        max(_passed(seen.change, [other]) - _passed(seen.base, [other]), 0) for other in seen.lineage.own
    )
    return became_a_loop or gained >= missing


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
