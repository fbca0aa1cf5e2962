"""More than one open draft: they are tried together, and the parts of a split go side by side."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from otto.model.answers import Part
from otto.rules.splits import prerequisites
from tests.loop import stories
from tests.world import AUTO, FIX, ledger, notes, state, status

pytestmark = pytest.mark.slow

ROOM = 'proof = "off"\n[limits]\nopen_prs = 3\nretries = 0'


def test_work_that_conflicts_with_a_draft_is_kept_and_ships_after_the_merge(world):
    repo = world.create(ROOM)
    _, till, _ = (repo.open_issue(title) for title in ("Cart", "Till", "Door"))
    world.will("implement", FIX + '; echo "$n" > src/shared')
    world.will("implement", FIX, when="Door")

    night = world.run()

    assert night.outcomes == {1: "shipped", 2: "returned", 3: "shipped"}
    assert "other open pull requests" not in repo.pulls[4].body
    assert f"Merges cleanly with #4 (at {repo.pulls[4].head_sha[:7]}), in either order." in repo.pulls[5].body
    assert (state(till), len(world.branches)) == (set(), 2)
    assert all(text in status(till).body for text in ("waits for #4", "[x] Gates", "[ ] Ship"))
    assert "#2 conflicts with it" in night.json["waiting"][0]["reason"]
    world.new_home()
    assert "waits for #4" in world.run_quietly().skipped[2]

    repo.merge(4)
    world.will("implement", "test -f src/2 && echo 1 2 > src/shared", when="conflict markers")
    assert world.run().outcomes == {2: "shipped"}
    assert "Merges cleanly with #5" in repo.pulls[6].body
    repo.merge(6)
    repo.merge(5)
    assert (repo.read("main", "src/shared"), len(world.prompts("triage"))) == ("1 2\n", 3)


def test_a_follow_up_is_tried_against_the_other_drafts_again(world):
    repo = world.create(ROOM)
    for title in ("Cart", "Till"):
        repo.open_issue(title)
    world.run()
    repo.review(4, "CHANGES_REQUESTED", "Mention the cart.", by="writer")
    world.will("implement", "echo other > src/1")
    assert world.run().outcomes == {2: "updated"}
    assert "Conflicts with #3" in repo.pulls[4].body


def test_kept_work_ships_unpaid_when_the_other_draft_is_closed(world):
    stories.conflicts_with_a_draft(world)
    world.run()
    calls = len(world.prompts())
    world.repo.close(2)
    assert world.run().outcomes == {3: "shipped"}
    assert (len(world.prompts()), ledger(world.repo.issues[3]).plan.waits_for) == (calls, ())


def test_an_outage_while_the_conflict_is_resolved_does_not_blame_the_merged_draft(world):
    stories.resolves_its_conflict(world)
    world.will("implement", when="conflict markers", exit=75)
    assert world.run(code=1).outcomes == {3: "returned"}
    assert not any(text in status(world.repo.issues[3]).body for text in ("waits for #2", "[x] Gates"))
    world.will("implement", "echo 1 3 > src/shared", when="conflict markers")
    assert world.run().outcomes == {3: "shipped"}


def test_work_that_cannot_be_kept_goes_out_and_names_its_conflict(world):
    stories.conflicts_with_a_draft(world)
    world.hub.faults.fail("receive-pack .*refs/otto/work/", 403, times=9)
    assert world.run().outcomes == {3: "shipped"}
    assert "Conflicts with #2" in world.repo.pulls[4].body


def split(world):
    parent = world.create(ROOM).open_issue("Build a shop")
    parts = [
        {"title": "Cart"},
        {"title": "Till", "after": []},
        {"title": "Door", "after": [1, "till"]},
        {"title": "Sign"},
    ]
    world.will("triage", verdict="split", subtasks=parts, when="Issue #1 follows")
    assert world.run().json["next"] == "Approve or reject #1."
    return parent


def test_one_approval_queues_the_parts_and_the_parent_closes_with_them(world):
    parent, repo = split(world), world.repo
    cart, till, door, sign = parent.sub_issues
    assert [part.blockers for part in parent.sub_issues] == [[], [], [cart, till], [door]]
    repo.comment(parent, "/otto approve", by="triager")
    world.run_quietly()

    repo.comment(parent, "/otto approve", by="writer")
    night = world.run()

    assert night.outcomes == {2: "shipped", 3: "shipped"}
    assert (night.skipped[4], night.skipped[5]) == ("Waits for #2, #3.", "Waits for #4.")
    assert (night.json["next"], state(parent)) == ("Review #6, #7.", set())
    repo.unlabel(sign, AUTO)
    repo.merge(6)
    repo.close(till)
    repo.close(door)
    world.run()
    assert (parent.state, sign.labels) == ("open", [])

    repo.close(sign)
    world.run()
    assert (parent.state, state(parent)) == ("closed", set())
    assert "- #2: merged in #6\n- #3: closed without" in notes(parent)[-1]
    world.hub.sleep(5)
    repo.reopen(parent)
    assert "reopened" in world.run().json["waiting"][0]["reason"]
    assert parent.state == "open"


def test_a_parent_whose_parts_people_queued_themselves_leaves_the_inbox(world):
    parent = split(world)
    for part in parent.sub_issues:
        world.repo.label(part, AUTO)
    assert world.run("--ticket", "1").json["waiting"] == []
    assert (parent.state, state(parent), len(world.prompts())) == ("open", set(), 1)


def test_a_rejected_split_queues_nothing_and_its_parent_stays(world):
    parent = split(world)
    world.repo.comment(parent, "/otto reject", by="writer")
    world.run()
    for part in parent.sub_issues:
        world.repo.close(part)
    world.run_quietly()
    assert (parent.state, [part.labels for part in parent.sub_issues]) == ("open", [[]] * 4)


NAMES = st.sampled_from(["a", "A", "b", "c", "2"])
AFTER = st.none() | NAMES | st.lists(st.integers(-1, 6) | NAMES, max_size=3)


@given(st.lists(st.builds(Part, title=NAMES, after=AFTER), max_size=6))
def test_whatever_triage_says_a_part_waits_only_for_earlier_ones(parts):
    needs = prerequisites(parts)
    assert set(needs) == {part.title.casefold() for part in parts}
    for place, title in enumerate(needs):
        assert set(needs[title]) <= set(list(needs)[:place])
