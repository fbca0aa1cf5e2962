import json

import pytest

from tests.world import BLOCKED, FIX, notes, state

pytestmark = pytest.mark.slow

CRITICAL = {"severity": "Critical", "path": "src/1", "line": 1, "text": "It loses orders."}
DISPUTE = [{"id": "F1", "action": "disputed", "why": "Orders are kept elsewhere."}]


def test_a_critical_finding_is_fixed_and_looked_at_again(world, repo):
    repo.open_issue("Add a cart")
    world.will("review", findings=[CRITICAL], verdict="approve")
    world.will("review", findings=[{"severity": "minor", "text": "A typo."}], when="Your earlier findings")
    fixed = [{"id": 1, "action": "fixed", "why": "Saves them now."}]
    world.will("implement", "echo saved >> src/1", when="It loses orders.", dispositions=fixed)

    assert world.run().json["handled"][0]["retries"] == 1
    assert all(
        text in world.pull.body
        for text in ("2 rounds", "It loses orders.", "fixed. Saves them now.", "A typo.")
    )
    assert "Needs your eye" not in world.pull.body


def test_a_critical_finding_that_is_ignored_blocks_and_cannot_be_approved(world, repo):
    issue = repo.open_issue("Add a cart")
    world.will("review", findings=[CRITICAL])
    assert world.run().outcomes == {1: "blocked"}
    assert "It loses orders." in notes(issue)[0]
    assert "/otto approve" not in notes(issue)[0]


def test_major_findings_get_one_round_and_never_block(world, repo):
    repo.open_issue("Add a cart")
    world.will("review", findings=[{"severity": "major", "text": "Too clever."}])
    assert world.run().json["handled"][0]["retries"] == 1
    assert "Too clever." in world.pull.body.partition("### Summary")[0]


@pytest.mark.parametrize(
    ("conflict", "outcome", "attempts"),
    [
        ("ask", "blocked", 2),
        ("reviewer", "blocked", 3),
        ("author", "shipped", 2),
        ("strict-first", "shipped", 3),
    ],
)
def test_the_policy_settles_a_dispute(world, conflict, outcome, attempts):
    issue = world.create(f'[review]\nconflict = "{conflict}"').open_issue("Add a cart")
    world.will("review", findings=[CRITICAL])
    world.will("implement", FIX, dispositions=DISPUTE)

    assert (world.run().outcomes, len(world.prompts("implement"))) == ({1: outcome}, attempts)
    shown = world.pull.body.partition("### Summary")[0] if outcome == "shipped" else notes(issue)[0]
    assert "Orders are kept elsewhere." in shown
    assert ("/otto approve" in shown) == (conflict == "ask")


def test_a_dispute_does_not_cover_another_finding(world):
    issue = world.create('[review]\nconflict = "author"').open_issue("Add a cart")
    world.will("review", findings=[CRITICAL])
    world.will(
        "review", findings=[CRITICAL | {"text": "Anyone can read the cards."}], when="Your earlier findings"
    )
    world.will("implement", FIX, dispositions=DISPUTE)
    world.run()
    assert (state(issue), world.repo.pulls) == ({BLOCKED}, {})


def test_another_agent_can_review(world):
    answer = json.dumps({"findings": [{"severity": "minor", "text": "From the second opinion."}]})
    world.create(f"[review]\ncommand = {json.dumps(['echo', answer])}").open_issue("Add a cart")
    world.run()
    assert "From the second opinion." in world.pull.body
