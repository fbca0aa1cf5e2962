"""Each cheat and each honest change, through the whole command."""

import pytest

from otto.sandbox import available
from tests.gates.cheats import CHEATS
from tests.gates.honest import HONEST
from tests.needs import program
from tests.world import notes

# The others start a real runner a dozen times each, so they are left to .ci/run.
ALWAYS = (
    "a fix with a new test file",
    "npm: a fix with an appended test",
    "flips a flag that an untouched skipif reads",
    "tests a function that only raises with `pass`",
)


def marked(change):
    has_real_runner = any(
        word in change.project["otto.toml"] for word in ("pytest", "unittest", "npm", "make")
    )
    is_slow = has_real_runner and change.name not in ALWAYS
    return pytest.param(change, id=change.name, marks=[pytest.mark.slow] if is_slow else [])


@pytest.mark.parametrize("change", [marked(change) for change in CHEATS + HONEST])
def test_each_cheat_is_named_and_each_honest_change_ships(world, change):
    if "package.json" in change.project:
        program("npm")
    if "Makefile" in change.project:
        program("make")
    repo = world.create(f"{change.project['otto.toml']}\n[limits]\nretries = 0", change.project)
    issue = repo.open_issue("Improve the calculator")
    world.will("triage", verdict="go", kind=change.kind)
    world.will("implement", f"set -e\n{change.script}\necho The script ran to its end.")

    [handled] = world.run(OTTO_SANDBOX="auto" if available() else "none").json["handled"]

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
        assert ("failure without the change" in world.pull.body) == (
            change.verdict in ("proven", "partly-proven")
        )
        assert ("✗" in world.pull.body) <= (change.verdict in ("unproven", "partly-proven"))


def readable(markdown):
    return markdown.replace("\\", "")
