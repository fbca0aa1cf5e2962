import json
import re
import time

import pytest

from otto.journal import log
from tests.world import AUTO, BLOCKED, REVIEW, notes, state

pytestmark = pytest.mark.slow

DAY = 86_400
TASKS = [
    {"title": "Cart", "body": "Add it.", "lane": "build", "days": [1, 5], "rationale": "First things first."},
    {"title": "Launch", "body": "Do it.", "lane": "Release", "days": [3, 9], "approval": True},
]


@pytest.fixture
def goal(world, repo):
    world.will("goal", tasks=TASKS, cost=0.5)
    assert world.otto("goal", "Open the shop", "--days", "10").code == 0
    return repo.issues[1]


@pytest.mark.parametrize("login", ["maintainer", "otto[bot]"])
def test_a_goal_goes_from_its_plan_to_its_report(world, repo, login):
    world.environ["GITHUB_TOKEN"] = world.hub.token_for(login)
    world.will("goal", tasks=TASKS)
    for _ in range(2):
        assert world.otto("goal", "Open the shop", "--days", "10").code == 0
    goal = repo.issues[1]
    cart, launch = goal.sub_issues
    assert "First things first." in notes(goal)[0]
    world.run_quietly()

    repo.comment(goal, "/otto approve", by="writer")
    assert world.run().outcomes == {2: "shipped"}
    assert launch.labels == []
    repo.merge(4)
    world.hub.sleep(2 * DAY)
    assert world.run().outcomes == {}
    assert sorted(launch.labels) == [AUTO, BLOCKED]

    repo.unlabel(launch, BLOCKED)
    assert world.run().outcomes == {3: "blocked"}
    repo.comment(launch, "/otto approve", by="writer")
    assert world.run().outcomes == {3: "shipped"}
    repo.merge(5)
    world.run()
    assert (goal.state, len(repo.issues), state(cart)) == ("closed", 3, set())
    assert all(
        text in notes(goal)[-1] for text in ("Final report", "merged in #4", "merged in #5", "day 3 of 10")
    )
    world.run_quietly()


def test_a_blocked_task_brings_a_revised_plan_that_waits_for_approval(world, repo, goal):
    cart, launch = goal.sub_issues
    world.will("triage", verdict="refuse", when="Issue #2 follows")
    world.will("goal", tasks=[{"title": "Basket", "days": [1, 4]}, TASKS[1]], when="Task #2 is blocked")
    repo.comment(goal, "/otto approve")
    world.run()
    world.run()
    basket = repo.issues[4]
    assert (state(goal), basket.labels, cart.state) == ({BLOCKED}, [], "open")
    assert "Approving closes #2," in notes(goal)[-1]
    world.run_quietly()

    repo.comment(goal, "/otto approve")
    world.run()
    assert (cart.state_reason, state(basket), launch.state) == ("not_planned", {REVIEW}, "open")


def test_an_overdue_task_brings_one_revision(world, repo, goal):
    repo.comment(goal, "/otto approve")
    world.run()
    world.hub.sleep(6 * DAY)
    world.run()
    assert "Task #2 is overdue" in notes(goal)[-1]
    repo.comment(goal, "/otto approve")
    world.run()
    world.hub.sleep(DAY)
    world.run_quietly()
    assert (len(world.prompts("goal")), len(repo.issues)) == (2, 3)


def run_days_later(world, days):
    """Otto's own clock is the real one, so its log is moved to the stand-in's time."""
    world.hub.sleep(days * DAY)
    result, newest = world.run(), log.runs(world.home)[-1]
    ahead = world.hub.time() - time.time()
    newest.write_text("".join(json.dumps(e | {"at": e["at"] + ahead}) + "\n" for e in [*log.read(newest)]))
    return result


def lanes(world):
    """The goal as the replay page has it, and each task's state and days of delay."""
    page = world.folder / "page.html"
    assert world.otto("replay", "all", "--html", page).code == 0
    [shown] = json.loads(re.search(r'id="data"[^>]*>(.*?)</script>', page.read_text())[1])["goals"]
    return shown, [(task["state"], task["days_late"]) for task in shown["tasks"]]


def test_what_a_person_has_closed_is_not_late(world, repo, goal):
    cart, _ = goal.sub_issues
    world.will("triage", verdict="ask", questions=["Which cart?"])
    repo.comment(goal, "/otto approve")
    world.run()
    repo.close(cart, "not_planned")
    for _ in range(2):  # the second run finds the other task overdue
        assert 2 not in [item["number"] for item in run_days_later(world, 6).json["waiting"]]
        assert lanes(world)[1][0] == ("closed", 0)
    assert "overdue" in notes(goal)[-1]
    assert "#2 is overdue" not in notes(goal)[-1]

    repo.reopen(cart)
    run_days_later(world, 1)
    assert lanes(world)[1][0][1] > 0

    repo.close(goal)
    run_days_later(world, 1)
    shown, tasks = lanes(world)
    assert (shown["given_up"], [late for _, late in tasks]) == (True, [0, 0])


def test_an_instruction_instead_of_an_approval_brings_another_plan(world, repo, goal):
    repo.comment(goal, "/otto leave out the launch")
    world.will("goal", tasks=TASKS[:1], when="leave out the launch")
    world.run()
    assert (state(goal), world.prompts("implement")) == ({BLOCKED}, [])
    assert "Approving closes #3," in notes(goal)[-1]


def test_a_task_whose_body_is_revised_gets_a_new_issue_and_a_reopened_one_stays_open(world, repo, goal):
    repo.comment(goal, "/otto leave payments alone")
    world.will(
        "goal",
        tasks=[TASKS[0] | {"body": "No payments.", "days": [2, 99]}, {"title": "Launch", "days": [3, 9]}],
    )
    world.run()
    assert "| 2–10 |" in notes(goal)[-1]
    repo.comment(goal, "/otto approve")
    world.run()
    assert [issue.state for issue in goal.sub_issues] == ["closed", "open", "open"]
    assert "No payments." in repo.issues[4].body
    repo.reopen(2)
    world.run_quietly()
