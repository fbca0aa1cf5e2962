"""The label otto:NAME picks the agent of [agents.NAME] for one ticket."""

import json
import sys

import pytest

from otto.sim import agent
from tests.world import AUTO, BLOCKED, FIX


@pytest.fixture
def repo(world):
    script = world.folder / "deep.json"
    script.write_text(json.dumps([{"role": "implement", "shell": f"{FIX}; touch src/deep"}]))
    command = json.dumps([sys.executable, "-SE", agent.__file__, str(script)])
    tables = f'[agents.Deep]\ncommand = {command}\n[agents.absent]\ncommand = ["no-such-agent"]'
    return world.create(f'proof = "off"\n[limits]\nopen_prs = 3\n{tables}')


def by_the_deep_agent(repo):
    return [pull.title for pull in repo.pulls.values() if "src/deep" in repo.paths(pull.head_sha)]


def test_a_label_picks_the_author_of_its_ticket_alone_and_not_the_reviewer(world, repo):
    repo.open_issue("Hard", labels=[AUTO, "Otto: deep"])
    repo.open_issue("Easy")
    world.will("review", findings=[{"severity": "minor", "text": "The usual reviewer."}])
    assert world.run().outcomes == {1: "shipped", 2: "shipped"}
    [title] = by_the_deep_agent(repo)
    assert "Hard" in title
    assert all("The usual reviewer." in pull.body for pull in repo.pulls.values())


def test_a_label_that_cannot_be_obeyed_blocks_its_ticket_for_nothing(world, repo):
    for labels in (["otto:depe"], ["otto:deep", "otto:absent"], ["otto:absent"]):
        repo.open_issue("Hard", labels=[AUTO, *labels])
    unknown, both, absent = (item["reason"] for item in world.run().json["waiting"])
    assert "[agents.depe], which otto.toml lacks. It has absent, deep." in unknown
    assert "Keep one" in both
    assert "no-such-agent was not found" in absent
    assert world.prompts() == []


def test_a_label_from_someone_who_cannot_write_counts_once_a_writer_has_seen_it(world, repo):
    issue = repo.open_issue("Hard")
    world.hub.sleep(5)
    repo.label(issue, "otto:deep", by="triager")
    assert (world.run().outcomes, world.prompts()) == ({1: "blocked"}, [])
    world.hub.sleep(5)
    repo.unlabel(issue, BLOCKED, by="writer")
    world.run()
    assert len(by_the_deep_agent(repo)) == 1


def test_a_wrong_key_in_a_table_is_named(world):
    world.create('[agents.deep]\nmodle = "large"')
    result = world.otto()
    assert (result.code, "Did you mean `agents.deep.model`?" in result.err) == (2, True)
