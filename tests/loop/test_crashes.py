"""Kill the real process before and after every write, and lose the answer to each (promise 3).

The writes are whatever an undisturbed run makes, so a new one is swept without a word here.
"""

import itertools
import re
from collections import Counter

import pytest

from otto.sim.wire import DROP
from tests.loop.test_goals import DAY, TASKS
from tests.loop.test_releases import ENVIRONMENTS
from tests.world import BREAK, FIX, NUMBER


def ships(world):
    world.create().open_issue("Add a cart", by="writer")


def is_blocked(world):
    world.create("[limits]\nretries = 1").open_issue("Add a cart")
    world.will("implement", BREAK)


def is_split(world):
    world.create().open_issue("Build a shop")
    world.will("triage", verdict="split", subtasks=[{"title": "Cart"}, {"title": "Till"}])


def is_approved(world):
    issue = world.create("[limits]\nretries = 0").open_issue("Add a cart")
    world.will("implement", f"{FIX}; rm tests/test_open.sh src/open")
    world.run()
    world.repo.comment(issue, "/otto approve", by="writer")


def is_followed_up(world):
    ships(world)
    world.run()
    world.repo.review(2, "CHANGES_REQUESTED", "Log it.", [("src/1", 1, "Rename this.")], by="writer")
    world.repo.commit("main", {"src/1": "other\n"})
    world.will("implement", NUMBER + "echo other done > src/$n")


def is_released(world):
    record = world.folder / "deployed"
    record.touch()
    world.environ |= {"OTTO_DEPLOY": "1", "OTTO_DEPLOY_ENV": "DEPLOYED", "DEPLOYED": str(record)}
    world.create(ENVIRONMENTS).open_issue("Add a cart")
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
    world.create()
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
    is_split,
    is_approved,
    is_followed_up,
    is_released,
    is_promoted,
    fails_its_smoke_test,
    plans_a_goal,
    releases_a_task,
    ends_a_goal,
]


def end_state(world):
    """What people see, less what a second try may rightly change: commits, times, attempts and cost."""
    repo = world.repo

    def said(comments):
        return [re.match(r"<!-- otto:\w+|.*", comment.body)[0] for comment in comments]

    def files(commit):
        return {path: repo.read(commit, path) for path in repo.paths(commit)}

    def of_issue(issue):
        links = [[other.number for other in others] for others in (issue.sub_issues, issue.blockers)]
        return issue.number, issue.title, issue.state, sorted(issue.labels), said(issue.comments), links

    def of_pull(pull):
        threads = [said(thread.comments) for thread in pull.threads]
        code = files(pull.head_sha), len(repo.log(pull.head_sha))
        return of_issue(pull), pull.draft, pull.reviewers, threads, code

    issues, pulls = [*map(of_issue, repo.issues.values())], [*map(of_pull, repo.pulls.values())]
    refs = sorted(re.sub(r"\d{14}", "", ref) for ref in repo.refs())
    return issues, pulls, refs, [(each.environment, each.state) for each in repo.deployments]


def nth_write(index):
    count = itertools.count()
    return lambda request: request.is_write and next(count) == index


def first_tries():
    seen = set()

    def match(request):
        write = str(request), str(request.body), tuple(request.updates)
        is_new = write not in seen
        seen.add(write)
        return request.is_write and is_new

    return match


def undisturbed(world, story):
    """Set the scene and play it once. Returns a way back to the start, and what happened."""
    arguments = story(world) or ()
    restore = world.checkpoint()
    start = len(world.hub.writes)
    world.otto(*arguments)
    writes = world.hub.writes[start:]
    assert len(writes) > 3
    return arguments, restore, writes, end_state(world)


@pytest.mark.parametrize("story", STORIES, ids=lambda story: story.__name__)
def test_a_kill_at_any_write_loses_nothing(world, story):
    arguments, restore, writes, expected = undisturbed(world, story)
    calls = len(world.prompts("implement"))
    # Just before a write, GitHub is as it was just after the last, and Otto has more to lose. So the
    # three ends of a ticket are swept at both moments, and the other stories at the worse one.
    moments = (False, True) if story in (ships, is_blocked, is_split) else (False,)
    for (index, write), after in itertools.product(enumerate(writes), moments):
        restore()
        world.killed_at(nth_write(index), *arguments, after=after)
        world.otto(*arguments)
        check(world, expected, f"killed {'after' if after else 'before'} write {index}: {write}")
        if any("refs/heads/" in str(push) for push in writes[: index + after]):
            assert len(world.prompts("implement")) == calls, "pushed work was paid for twice"

    restore()
    world.hub.faults.on(first_tries(), lambda _: DROP, times=None, after=True)
    world.otto(*arguments)
    assert end_state(world) == expected, "with the answer to each write lost"


def check(world, expected, where):
    record = world.folder / "deployed"
    if record.exists():
        assert set(Counter(record.read_text().splitlines()).values()) <= {1}, where
    if any(deployment.state == "error" for deployment in world.repo.deployments):
        assert "cut off" in world.repo.issues[1].comments[-1].body, where  # reported, and not repeated
    else:
        assert end_state(world) == expected, where
