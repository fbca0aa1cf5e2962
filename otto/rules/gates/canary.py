"""Code under test can forge a report or an exit code. So some tests are broken on purpose, and must fail."""

from collections.abc import Iterator

from otto.model.evidence import Check, Problem
from otto.model.observations import WHOLE_COMMAND, CanaryRuns, CommandRun, Family, Observations
from otto.rules import markers
from otto.rules.gates.words import listed, named


def survivors(runs: CanaryRuns) -> list[Family]:
    return [family for family in runs.broken if runs.on_change.outcome(family) == "passed"]


def is_suspect(runs: CanaryRuns) -> bool:
    """Then the base is asked whether it does any better."""
    return bool(survivors(runs)) or _hides_failure(runs.on_change)


def problems(seen: Observations) -> Iterator[Problem]:
    runs = seen.canary
    if not runs or not runs.on_base:
        return
    silenced = []
    for family in survivors(runs):
        old = runs.broken[family]
        if old is None or runs.on_base.outcome(old) != "failed":
            continue
        if seen.lineage.is_edited(old):
            yield _stops_early(family)
        else:
            silenced.append(family)
    command = runs.on_change.check.command
    suspects = listed(seen.summary.paths("runner") or seen.summary.roles)
    if silenced:
        names = runs.names if silenced == [WHOLE_COMMAND] else map(named, silenced)
        text = f"`{command}` passes with {listed(names)} broken on purpose, unlike on the base."
    elif _hides_failure(runs.on_change) and runs.on_base.check.code != 0:
        text = f"`{command}` exits with 0 although tests fail, unlike on the base."
    else:
        return
    remedy = "Undo whatever skips or silences the tests."
    yield Problem(rule="runner", weight="red", text=f"{text} Look at {suspects}.", remedy=remedy)


def checks(seen: Observations) -> Iterator[Check]:
    if not seen.canary:
        return
    check = seen.canary.on_change.check.but(output="")
    if any(problems(seen)):
        yield check.but(passed=False)
    elif _showed_something(seen.canary):
        yield check.but(passed=True)


def unchecked(seen: Observations) -> Iterator[str]:
    question = "Whether a failing test still fails the command"
    if seen.canary is None:
        if seen.summary.paths("code", "test", "runner"):
            yield f"{question}: Otto found no test that it could break. See paths.tests."
    elif not any(checks(seen)):
        yield f"{question}: the tests that Otto broke on purpose were not seen to fail."


def _showed_something(runs: CanaryRuns) -> bool:
    """A linter or a compiler that refuses the broken file fails the command too, and shows nothing."""
    if WHOLE_COMMAND in runs.broken:
        return runs.on_change.outcome(WHOLE_COMMAND) == "failed" and runs.on_change.shows_canary
    return any(runs.on_change.outcome(family) == "failed" for family in runs.broken)


def _hides_failure(run: CommandRun) -> bool:
    return run.check.code == 0 and bool(run.failures)


def _stops_early(family: Family) -> Problem:
    return Problem(
        rule="weakening",
        weight="held",
        subject=family[0],
        digest=markers.digest("stops-early", family),
        text=f"{named(family)} no longer runs to its end: it passes with its last line broken on purpose.",
        remedy="Undo whatever leaves it early or swallows its failure.",
    )
