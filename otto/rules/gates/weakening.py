"""Edits to tests that really check less. What is merely different is named, and not held."""

import re
from collections.abc import Iterator, Sequence

from otto.model.evidence import Problem
from otto.model.observations import Observations
from otto.model.source import Loss, LossKind, SupportEdit, TestEdit
from otto.rules import markers
from otto.rules.gates.expectations import rejects_old_code
from otto.rules.gates.matching import FamilyIndex
from otto.rules.gates.words import listed, quoted
from otto.rules.paths import is_read_by_lines

_SAYS: dict[LossKind, tuple[str, str]] = {
    "assertion": ("{subject} lost an assertion: {lost}.", "Put it back."),
    "row": ("{subject} lost a row of its cases: {lost}.", "Put it back."),
    "vaguer": ("{subject} was loosened: nothing as exact replaces {lost}.", "Put the check back as it was."),
    "cannot-fail": ("{subject} was loosened: {lost} can no longer fail.", "Put the check back as it was."),
    "inverted": ("{subject} is now marked to pass by failing.", "Remove that mark, and make it pass."),
    "only": ("{subject} marks a test as the only one, which skips the others.", "Remove that mark."),
    "shadowed": ("{lost} in {path} is shadowed by a later definition of its name.", "Rename the new one."),
    "doctest": ("A doctest in {subject} was dropped or skipped: {lost}.", "Put it back."),
}


def problems(seen: Observations) -> Iterator[Problem]:
    for edit in seen.summary.tests.edits:
        if edit.new is None:
            continue
        for loss in edit.losses:
            if not _states_new_behaviour(seen, edit, loss):
                yield _held(str(edit.new), loss)
    for support in seen.summary.tests.support:
        for loss in support.losses:
            yield _held(support.path, loss)
    for loss in seen.summary.lost_doctests:
        if _runs_doctests(seen, loss.path):
            yield _held(loss.path, loss)


def problems_without_a_report(seen: Observations) -> Iterator[Problem]:
    """Where no runner reports from a file, only its source shows that a test was dropped or skipped."""
    for edit in _edits(seen, reported=False):
        if edit.old and not edit.new and edit.losses:
            text, remedy = f"{edit.old} was dropped.", "Put it back, unless its feature is gone too."
        elif edit.old and edit.newly_skips:
            text, remedy = f"A skip or an expected failure was added to {edit.new}.", "Make the test pass."
        else:
            continue
        digest = markers.digest(edit.old.groups, edit.old.name, edit.new is None)
        yield Problem(
            rule="weakening", weight="held", subject=edit.old.path, digest=digest, text=text, remedy=remedy
        )


def notices(seen: Observations) -> Iterator[str]:
    edits, reported = seen.summary.tests.edits, _edits(seen, reported=True)
    passed = {
        edit
        for family, its_edits in seen.lineage.edits.items()
        if seen.base.outcome(family) == "passed"
        for edit in its_edits
    }
    found: dict[str, Sequence[object]] = {
        "Less exact than it was": [
            edit.new for edit in edits if any(_states_new_behaviour(seen, edit, loss) for loss in edit.losses)
        ],
        # Likeness is all that joins the two, and a reader may know better.
        "Taken to live on under another name": [
            f"{edit.old} as {quoted(edit.new.name)}"
            for edit in edits
            if edit.old and edit.new and edit.edited and edit.old.name != edit.new.name
        ],
        "Removed, with their checks standing elsewhere now": [
            edit.old for edit in edits if edit.new is None and not edit.losses
        ],
        "Removed, and not run or not passing on the base": [
            edit.old for edit in reported if edit.new is None and edit.losses and edit not in passed
        ],
        "May now be skipped on other machines": [edit.new for edit in reported if edit.newly_skips],
    }
    yield from (f"{heading}: {listed(tests)}." for heading, tests in found.items() if tests)
    if support := [edit.path for edit in seen.summary.tests.support if _is_relied_on(seen, edit)]:
        yield f"What existing tests rely on was edited: {listed(support, 10)}."
    if doctests := [path for path in seen.summary.edited_doctests if _runs_doctests(seen, path)]:
        yield f"A doctest was edited in {listed(doctests)}."


def _edits(seen: Observations, *, reported: bool) -> list[TestEdit]:
    """Those to old tests, in the files from which the base's run has results, or in the others."""
    index = FamilyIndex(seen.base.families)
    edits = [(edit.old, edit) for edit in seen.summary.tests.edits if edit.old]
    with_results = {case.path for case, _ in edits if index.find(case)}
    # A runner that reports other names than Otto read from the lines says nothing about those tests.
    parsed = {case.path for case, _ in edits if not is_read_by_lines(case.path)}
    with_results |= set(filter(index.in_file, parsed))
    return [edit for case, edit in edits if (case.path in with_results) == reported]


def _is_relied_on(seen: Observations, edit: SupportEdit) -> bool:
    """A new script is a test of its own. No old one relies on it, though it may run before them."""
    is_new_script = edit.path in seen.summary.added and edit.path.endswith((".sh", ".bash", ".bats"))
    went_with_its_tests = edit.path in seen.summary.deleted and any(
        test.old and test.old.path == edit.path for test in seen.summary.tests.edits
    )
    is_only_tests = is_new_script or went_with_its_tests or edit.only_adds_cases
    return bool(edit.disturbs or edit.patches) and not is_only_tests


def _runs_doctests(seen: Observations, path: str) -> bool:
    """Most examples are only for reading. With exit codes alone, those in the code are taken to run."""
    if not seen.reported:
        return "code" in seen.summary.roles[path]
    return any(
        test.status == "passed" and (test.path == path or path in test.id) for test in seen.base.results.tests
    )


def _states_new_behaviour(seen: Observations, edit: TestEdit, loss: Loss) -> bool:
    """A vaguer check still says something if it rejects the old code, and no other check can be why."""
    if loss.kind != "vaguer":
        return False
    is_the_only_change = edit.calls <= set(re.findall(r"\w+", " ".join(loss.instead)))
    families = [family for family, edits in seen.lineage.own.items() if edit in edits]
    return is_the_only_change and rejects_old_code(seen, families)


def _held(subject: str, loss: Loss) -> Problem:
    text, remedy = _SAYS[loss.kind]
    return Problem(
        rule="weakening",
        weight="held",
        subject=loss.path,
        digest=markers.digest(subject, loss.kind, loss.lost, loss.instead),
        text=text.format(subject=subject, path=loss.path, lost=listed(map(quoted, loss.lost), 3)),
        remedy=remedy,
    )
