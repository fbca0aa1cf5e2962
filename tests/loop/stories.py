"""Scenes for the sweep of kills. Each leaves the world just before the run that is swept.

One that returns something returns that run's arguments.
"""

from tests.loop.test_goals import DAY, TASKS
from tests.loop.test_releases import ENVIRONMENTS
from tests.world import BREAK, FIX, NUMBER

NO_PROOF = 'proof = "off"\n'


def ships(world):
    world.create(NO_PROOF).open_issue("Add a cart", by="writer")


def is_blocked(world):
    world.create(NO_PROOF + "[limits]\nretries = 1").open_issue("Add a cart")
    world.will("implement", BREAK)


def is_retried(world):
    """Red, then green with a major finding, then better."""
    ships(world)
    world.will("implement", f"{FIX}; {BREAK}")
    world.will("implement", "echo yes > src/open", when="attempt 2")
    world.will("implement", "echo plain >> src/1", when="attempt 3")
    world.will("review", findings=[{"severity": "major", "text": "Too clever."}])


def is_large(world):
    ships(world)
    world.will("triage", verdict="go", size="L", tasks=["Cart", "Till"])
    world.will("implement", "touch src/till", when="only task 2")


def is_split(world):
    world.create(NO_PROOF).open_issue("Build a shop")
    world.will("triage", verdict="split", subtasks=[{"title": "Cart"}, {"title": "Till"}])


def has_its_split_approved(world):
    is_split(world)
    world.run()
    world.repo.comment(1, "/otto approve", by="writer")
    return "--ticket", "1"


def closes_with_its_parts(world):
    is_split(world)
    world.run()
    world.repo.close(2)
    world.repo.close(3)


def conflicts_with_a_draft(world):
    repo = world.create(NO_PROOF + "[limits]\nopen_prs = 2\nretries = 0")
    world.will("implement", FIX + '; echo "$n" > src/shared')
    repo.open_issue("Add a cart")
    world.run()
    repo.open_issue("Add a till")


def resolves_its_conflict(world):
    conflicts_with_a_draft(world)
    world.run()
    world.repo.merge(2)


def is_approved(world):
    issue = world.create(NO_PROOF + "[limits]\nretries = 0").open_issue("Add a cart")
    world.will("implement", f"{FIX}; rm tests/test_open.sh src/open")
    world.run()
    world.repo.comment(issue, "/otto approve", by="writer")


def is_followed_up(world):
    ships(world)
    world.run()
    world.repo.review(2, "CHANGES_REQUESTED", "Log it.", [("src/1", 1, "Rename this.")], by="writer")
    world.repo.commit("main", {"src/1": "other\n"})
    world.will("implement", NUMBER + "echo other done > src/$n")


def is_talked_to(world):
    """Commands in each place, a check that wants a label, and a command that Otto cannot act on."""
    ships(world)
    world.run()
    repo = world.repo
    repo.comment(1, "/otto is it documented?")
    repo.comment(2, "/otto approve")
    [thread] = repo.review(2, "COMMENTED", "", [("src/1", 1, "Off by one.")], by="linter[bot]").threads
    repo.reply(2, thread, "/otto fix this")
    repo.set_status(repo.pulls[2].head, "Require PR label", "failure")
    replies = [{"id": "R1", "text": "It is."}, {"id": "R2", "text": "Fixed."}]
    world.will("implement", "echo more >> src/1", replies=replies)


def is_released(world):
    record = world.folder / "deployed"
    record.touch()
    world.environ |= {"OTTO_DEPLOY": "1", "OTTO_DEPLOY_ENV": "DEPLOYED", "DEPLOYED": str(record)}
    world.create(NO_PROOF + ENVIRONMENTS).open_issue("Add a cart")
    world.run()
    world.repo.merge(2)


def is_promoted(world):
    is_released(world)
    world.run()
    world.repo.comment(1, "/otto approve")


def fails_its_smoke_test(world):
    is_released(world)
    (world.folder / "deployed.smoking").touch()
    world.repo.commit("main", {"src/open": "no\n"})  # a red base leaves the repair ticket in the queue


def plans_a_goal(world):
    world.create(NO_PROOF)
    world.will("goal", tasks=[task | {"days": [2, 9], "approval": True} for task in TASKS[:1]])
    return "goal", "Open the shop"


def releases_a_task(world):
    world.otto(*plans_a_goal(world))
    world.repo.comment(1, "/otto approve")
    world.run()
    world.hub.sleep(DAY)


def ends_a_goal(world):
    releases_a_task(world)
    world.repo.close(2)


STORIES = [
    ships,
    is_blocked,
    is_retried,
    is_large,
    is_split,
    has_its_split_approved,
    closes_with_its_parts,
    conflicts_with_a_draft,
    resolves_its_conflict,
    is_approved,
    is_followed_up,
    is_talked_to,
    is_released,
    is_promoted,
    fails_its_smoke_test,
    plans_a_goal,
    releases_a_task,
    ends_a_goal,
]
