"""An old test may fail on the new code only where the change's tests state what holds now."""

import re
from collections.abc import Iterable, Iterator

from otto.model.evidence import Check, Problem
from otto.model.observations import WHOLE_COMMAND, Family, Observations
from otto.rules import markers
from otto.rules.gates import proof
from otto.rules.gates.words import counted, listed, named

_DEPRECATION = re.compile(r"\b(?:\w*Deprecation|Future|RemovedIn\w+)Warning\b")
# How runners say that a name is missing.
_MISSING_NAME = re.compile(
    r"""(?:attribute|name|named|keyword argument|module) ['"]([^'"]+)['"]"""
    r"|([\w$]+)\)? is not (?:a function|a constructor|defined)"
)


def failing(seen: Observations) -> list[Family]:
    """The old tests that fail on the new code as the base has them, in every run."""
    runs = seen.old_tests
    if not runs:
        return []
    return [
        family
        for family in runs.tests
        if all(run.outcome(family) == "failed" for run in runs.on_new_code)
        and (runs.on_base is None or runs.on_base.outcome(family) == "passed")
    ]


def rejects_old_code(seen: Observations, families: Iterable[Family]) -> bool:
    runs = seen.new_tests
    if not runs:
        return False
    if WHOLE_COMMAND in runs.tests:
        # An exit code does not say which test rejects it. It cannot be an old one if all files are new.
        edits_old_tests = set(seen.summary.paths("test", "runner")) - seen.summary.added
        families = [WHOLE_COMMAND] if edits_old_tests else []
    for family in families:
        # With a name missing, a file may not load, and in JavaScript a test may even pass.
        on_old_code, names_kept = runs.on_old_code.outcome(family), runs.taken_out[0].outcome(family)
        if family in runs.tests and (on_old_code == "failed" or names_kept != "passed"):
            return True
    return False


def hidden(seen: Observations) -> list[Family]:
    """Of the failing old tests, those whose failure the change's edits only make go away."""
    return [family for family in _accept_both(seen) if not _is_explained(seen, family)]


def problems(seen: Observations) -> Iterator[Problem]:
    if not seen.old_tests:
        return
    output = seen.old_tests.on_new_code[0].check.output
    around: list[Family] = []
    for family in hidden(seen):
        if not seen.lineage.is_edited(family):
            around.append(family)
            continue
        yield Problem(
            rule="weakening",
            weight="held",
            subject=family[0],
            digest=markers.digest("accepts-both", family, _messages(seen, family)),
            text=(
                f"{named(family)} was loosened: as it stood it fails on the new code, "
                "and as edited it accepts the old code too."
            ),
            remedy="Fix the code, or make a test state the new behaviour exactly.",
            output=output,
        )
    if around:
        which = "" if around == [WHOLE_COMMAND] else f" ({listed(map(named, around))})"
        edited = listed(seen.summary.paths("test", "runner"))
        yield Problem(
            rule="weakening",
            weight="held",
            subject="old tests",
            digest=markers.digest(around, seen.summary.code_digest),
            text=f"Old tests fail on the new code{which}, and the edits to {edited} hide that.",
            remedy="Fix the code.",
            output=output,
        )


def notices(seen: Observations) -> Iterator[str]:
    accept_both, held = _accept_both(seen), hidden(seen)
    changed = [family for family in failing(seen) if family not in accept_both]
    edits = [edit for edit in seen.summary.tests.edits if edit.old and edit.new and edit.edited]
    if changed == [WHOLE_COMMAND]:
        where = listed([edit.new for edit in edits] or seen.summary.paths("test", "runner"))
        yield f"Changed expectation: the old tests fail on the new code. Edited: {where}."
        return
    if changed:
        yield f"Changed expectation: {listed(map(named, _as_they_are_now(seen, changed)), 10)}."
    if adapted := [family for family in accept_both if family not in held]:
        names = listed(map(named, _as_they_are_now(seen, adapted)), 10)
        yield f"Edited so as to pass, since as it stood it fails on the new code: {names}."
    told = {edit for family in failing(seen) for edit in seen.lineage.edits.get(family, ())}
    if others := [edit.new for edit in edits if edit not in told]:
        yield f"Existing tests were edited: {listed(others, 10)}."


def checks(seen: Observations) -> Iterator[Check]:
    runs = seen.old_tests
    if runs and any(runs.on_new_code[0].outcome(family) in ("passed", "failed") for family in runs.tests):
        check = runs.on_new_code[0].check.but(passed=not hidden(seen))
        is_named = check.passed and failing(seen)
        yield check.but(name=f"{check.name}, which fail where the change says so") if is_named else check


def unchecked(seen: Observations) -> Iterator[str]:
    runs = seen.old_tests
    if not runs:
        return
    silent = [f for f in runs.tests if runs.on_new_code[0].outcome(f) in ("not-loaded", "absent")]
    if silent:
        yield f"{counted(len(silent), 'old test')} on the new code, where as they stood they do not run."
    if runs.left_out:
        yield f"{counted(runs.left_out, 'old test')} that the edits could disturb, for want of time."


def _accept_both(seen: Observations) -> list[Family]:
    return [
        family
        for family in failing(seen)
        if not rejects_old_code(seen, seen.lineage.successors.get(family, []))
    ]


def _is_explained(seen: Observations, family: Family) -> bool:
    """The test used what is gone or deprecated, or the change's tests state the behaviour that breaks it."""
    if any(edit.patches for edit in seen.summary.tests.support):
        return False
    if all(_is_no_wrong_result(seen, message) for message in _messages(seen, family)):
        return True
    if family != WHOLE_COMMAND and proof.notices_every_block(seen):
        return True
    calls = {call for edit in seen.lineage.edits.get(family, ()) for call in edit.calls}
    return any(
        any(calls & edit.calls for edit in edits) and rejects_old_code(seen, [other])
        for other, edits in seen.lineage.own.items()
    )


def _is_no_wrong_result(seen: Observations, message: str) -> bool:
    """It is a deprecation, or a name is missing that the tests have stopped using."""
    if _DEPRECATION.search(message):
        return True
    names = (in_quotes or bare for in_quotes, bare in _MISSING_NAME.findall(message))
    return any(seen.summary.words_dropped.intersection(re.findall(r"\w+", name)) for name in names)


def _messages(seen: Observations, family: Family) -> list[str]:
    assert seen.old_tests
    run = seen.old_tests.on_new_code[0]
    if family == WHOLE_COMMAND:
        return [run.check.output]
    return [row.message for row in run.failures if row.family == family]


def _as_they_are_now(seen: Observations, families: list[Family]) -> list[Family]:
    return [heir for family in families for heir in seen.lineage.successors.get(family, [family])]
