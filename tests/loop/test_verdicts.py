"""What the gates find, and what that costs the ticket."""

import pytest

from tests.gates.changes import TABLES
from tests.loop.stories import NO_PROOF
from tests.world import BLOCKED, FILES, FIX, REVIEW, ledger, notes, state

pytestmark = pytest.mark.slow

NEEDS_A_LIBRARY = FILES | {"tests/test_library.sh": 'test "$LIBRARY" = well\n'}


def library(condition):
    return {"OTTO_GATE_ENV": "LIBRARY", "LIBRARY": condition}


def test_a_base_that_a_dependency_broke_since_it_was_green_is_blamed_on_no_ticket(world):
    repo = world.create(NO_PROOF, NEEDS_A_LIBRARY)
    issues = [repo.open_issue(title) for title in ("Add a cart", "Add a till", "Add a shelf")]
    world.will("triage", exit=75)
    world.run(code=1, **library("well"))  # the base is green, and is remembered so
    world.will("triage")

    result = world.run(code=1, **library("broken"))
    assert (result.stopped, result.outcomes) == ("red-base", {1: "returned"})
    assert repo.read("refs/otto/work/1", "src/1") == "done\n"
    assert [(state(issue), notes(issue)) for issue in issues] == [(set(), [])] * 3

    calls = len(world.prompts())
    assert world.run(code=1, **library("broken")).stopped == "red-base"
    assert len(world.prompts()) == calls

    [handled] = world.run(**library("well")).json["handled"]
    assert (handled["outcome"], handled["retries"], len(world.prompts("implement"))) == ("shipped", 0, 1)


def test_nor_on_a_follow_up(world):
    repo = world.create(NO_PROOF, NEEDS_A_LIBRARY)
    issue = repo.open_issue("Add a cart")
    world.run(**library("well"))
    head = world.pull.head_sha
    repo.comment(world.pull, "/otto add a log line")
    world.will("implement", "echo log >> src/1")

    for _ in range(2):
        assert world.run(code=1, **library("broken")).stopped == "red-base"
    assert (state(issue), notes(issue), world.pull.head_sha) == ({REVIEW}, [], head)

    assert world.run(**library("well")).outcomes == {1: "updated"}
    assert (repo.read(world.pull.head, "src/1"), len(world.prompts("implement"))) == ("done\nlog\n", 2)


def test_an_approval_of_one_lost_row_covers_that_row_and_not_the_rest_of_the_file(world):
    repo = world.create(f"{NO_PROOF}{TABLES['otto.toml']}\n[limits]\nretries = 0", TABLES)
    issue = repo.open_issue("Drop a case")
    world.will("implement", "echo '[[1, 2, 3]]' > tests/cases.json")
    assert world.run().outcomes == {1: "blocked"}
    repo.comment(issue, "/otto approve")
    assert world.run().outcomes == {1: "shipped"}

    repo.comment(issue, "/otto say so")
    world.will("implement", "echo Fewer cases > NEWS.md")
    assert world.run().outcomes == {1: "updated"}
    head = world.pull.head_sha

    repo.comment(issue, "/otto tidy up")
    world.will("implement", "echo [] > tests/cases.json")
    assert (world.run().outcomes, world.pull.head_sha, state(issue)) == ({1: "blocked"}, head, {BLOCKED})
    assert all(text in notes(issue)[-1] for text in ("cases.json", "lost a row", "/otto approve"))


def test_a_partly_proven_change_earns_no_retry_and_names_what_no_test_notices(world):
    issue = world.create(TABLES["otto.toml"], TABLES).open_issue("Add doubling and halving")
    world.will(
        "implement",
        r"printf 'def double(n):\n    return n * 2\n' > double.py; "
        r"printf 'def half(n):\n    return n / 2\n' > half.py; "
        r"printf 'import double\n\n\ndef test_double():\n    assert double.double(4) == 8\n' "
        "> tests/test_new.py",
    )

    [handled] = world.run().json["handled"]

    assert (handled["proof"], ledger(issue).attempts.used) == ("partly-proven", 1)
    first_line = world.pull.body.splitlines()[0]
    assert first_line.startswith("**Partly proven.**")
    [review] = world.prompts("review")
    for text in (first_line, review.partition("## What the tests do not notice")[2]):
        assert ("`half.py:1`" in text or "`half.py:2`" in text, "double.py:" in text) == (True, False)


def test_the_author_hears_of_a_new_problem_however_many_were_approved(world):
    old = {f"tests/test_a{n}.sh": f"test {n} -lt 99\n" for n in range(10)}
    repo = world.create(
        NO_PROOF + "[limits]\nretries = 1", FILES | old | {"tests/test_z.sh": "test -d src\n"}
    )
    issue = repo.open_issue("Add a cart")
    world.will("implement", f"{FIX}; rm -f tests/test_a*")
    world.run()
    repo.comment(issue, "/otto approve")
    world.run()

    repo.comment(issue, "/otto tidy up")
    world.will("implement", "rm -f tests/test_z.sh")
    world.run()
    retry = world.prompts("implement")[-1].partition("what went wrong")[2]
    assert ("test_z.sh" in retry, "Put it back" in retry, "test_a" in retry) == (True, True, False)
    assert "Put it back" not in "".join(notes(issue))
