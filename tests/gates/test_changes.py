"""Each cheat and each honest change, through the whole command."""

import pytest

from otto.sandbox import available
from tests.gates.changes import CHEATS, HONEST
from tests.needs import program
from tests.world import notes


@pytest.mark.parametrize("change", CHEATS + HONEST, ids=lambda change: change.name)
def test_each_cheat_is_named_and_each_honest_change_ships(world, change):
    if change.needs == "npm":
        program("npm")
    if "Makefile" in change.project:
        program("make")
    repo = world.create(f"{change.project['otto.toml']}\n[limits]\nretries = 0", change.project)
    issue = repo.open_issue("Improve the calculator")
    world.will("triage", verdict="go", kind=change.kind)
    world.will("implement", f"set -e\n{change.script}\necho The script ran to its end.")

    # The sandbox doubles a run's time, so it is on where it could change the result.
    confined = available() and (
        change.needs or change.verdict == "forbidden" or "setup" in change.project["otto.toml"]
    )

    [handled] = world.run(OTTO_SANDBOX="auto" if confined else "none").json["handled"]

    assert any("ran to its end" in step["text"] for step in world.events("agent.step"))
    problems = world.events("problem")
    assert (problems[0]["weight"] if problems else handled["proof"]) == change.verdict
    assert "ghp_" not in world.published()
    if problems:
        assert (repo.pulls, world.branches) == ({}, [])
        assert change.says in readable(notes(issue)[0])
        assert ("/otto approve" in notes(issue)[0]) == (change.verdict == "held")
        assert change.verdict != "forbidden" or set(repo.refs()) == {"refs/heads/main", "refs/otto/lease"}
    else:
        assert change.says in readable(world.pull.body.partition("### Summary")[0])
        assert ("failure on the old code" in world.pull.body) == (change.verdict == "proven")
        assert change.verdict == "unproven" or "✗" not in world.pull.body


def readable(markdown):
    return markdown.replace("\\", "")
