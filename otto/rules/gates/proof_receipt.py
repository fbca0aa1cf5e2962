"""What the receipt says of the proof: the runs that were made, and what they left open."""

from collections.abc import Iterator, Sequence

from otto.model.evidence import Check
from otto.model.observations import CommandRun, Observations
from otto.rules.gates.lineage import idle_new_tests
from otto.rules.gates.proof import (
    CANNOT_TAKE_OUT,
    MOST_BLOCKS,
    ProofVerdict,
    is_noticed,
    runs_made,
    runs_needed,
)
from otto.rules.gates.words import counted, listed


def checks(seen: Observations, found: ProofVerdict) -> Iterator[Check]:
    runs = seen.new_tests
    if not runs or found.proof == "not-applicable":
        return
    if runs.names_kept:
        failed = any(runs.on_old_code.outcome(family) != "passed" for family in runs.tests)
        yield runs.on_old_code.check.but(passed=failed)
    yield _together(runs.taken_out).but(passed=found.is_proven)
    if not found.is_proven:
        return
    if runs.on_new_code:
        yield _together(runs.on_new_code).but(passed=True)
    for run in runs.without_block.values():
        noticed = is_noticed(runs, run)
        if noticed is not None and run is not runs.taken_out[0]:
            yield run.check.but(passed=noticed, output="")


def unchecked(seen: Observations, found: ProofVerdict) -> Iterator[str]:
    runs = seen.new_tests
    if not runs or not found.is_proven:
        return
    if runs.left_in:
        yield f"Whether the tests notice the new code in {listed(runs.left_in)}. {CANNOT_TAKE_OUT}"
    bound = f"the short runs may take {runs.seconds_allowed:.0f} s in all"
    made, needed = runs_made(runs), runs_needed(runs.coins)
    if made < needed:
        yield (
            f"Luck: {bound}, so the tests ran {made} times and not {needed}. "
            f"A test that passes by a coin toss gets through that once in {2**made:,}."
        )
    blocks = seen.summary.blocks
    if untried := [block for at, block in enumerate(blocks) if at not in runs.without_block]:
        yield (
            f"{counted(len(untried), 'changed block')}, since Otto tries {MOST_BLOCKS} at most and "
            f"{bound}: {listed(untried, 40)}."
        )
    if needed_to_load := [
        blocks[at] for at, run in runs.without_block.items() if is_noticed(runs, run) is None
    ]:
        places = listed(needed_to_load, 20)
        yield f"Whether the tests notice these blocks, without which they do not even run: {places}."


def notices(seen: Observations) -> Iterator[str]:
    idle = idle_new_tests(seen)
    if idle and (seen.new_tests or not seen.summary.blocks):
        yield f"New, and skipped or not run by the test command: {listed(idle)}."


def _together(runs: Sequence[CommandRun]) -> Check:
    first = runs[0].check
    if len(runs) == 1:
        return first
    seconds = round(sum(run.check.seconds for run in runs), 2)
    return first.but(name=f"{first.name} ({len(runs)} times)", seconds=seconds)
