import re

import pytest

from tests.world import ATTEMPT_ENDED, AUTO, FIX, REVIEW, WORKING, state, status

pytestmark = pytest.mark.slow

OPEN_PULL = "POST .*/pulls$"


def test_gated_work_is_shipped_without_the_agent_after_github_was_down(world, repo):
    issue = repo.open_issue("Add a cart")
    world.will("review", cost=0.25)
    fault = world.hub.faults.fail(OPEN_PULL, 500, times=None)
    result = world.run(code=1)
    assert (result.outcomes, state(issue), len(world.branches)) == ({1: "returned"}, set(), 1)

    fault.stop()
    world.new_home()
    calls = len(world.prompts())
    [handled] = world.run().json["handled"]
    assert (handled["outcome"], handled["proof"], handled["cost_usd"]) == ("shipped", "proven", 0.25)
    assert len(world.prompts()) == calls


@pytest.mark.parametrize(
    "limit",
    [
        lambda faults: faults.secondary_limit(90, match=OPEN_PULL, status=429),
        lambda faults: faults.secondary_limit(90, match=OPEN_PULL, retry_after=False),
        lambda faults: faults.rate_limit(1800, match=OPEN_PULL),
        lambda faults: faults.rate_limit(1800, match="graphql"),
        lambda faults: faults.rate_limit(1800, match="graphql", type="RATE_LIMIT"),
        lambda faults: faults.secondary_limit(90, match="graphql", status=200),
    ],
    ids=["429", "secondary", "primary", "graphql", "graphql's other type", "graphql secondary"],
)
def test_a_rate_limit_after_good_work_is_waited_out(world, repo, limit):
    issue, faults = repo.open_issue("Add a cart"), []
    world.hub.faults.on(ATTEMPT_ENDED, lambda _: faults.append(limit(world.hub.faults)))
    assert world.run().outcomes == {1: "shipped"}
    assert 1 <= faults[0].hits <= 2
    assert (len(issue.comments), len(repo.pulls), len(world.prompts("implement"))) == (1, 1, 1)


def test_a_rate_limit_longer_than_the_run_ends_it_and_keeps_the_work(world, repo):
    repo.open_issue("Add a cart")
    world.hub.faults.on(ATTEMPT_ENDED, lambda _: world.hub.faults.rate_limit(3000) and None, after=True)
    assert "rate limit" in world.run("--max-hours", "0.5", code=1).err
    world.hub.sleep(3000)
    assert world.run().outcomes == {1: "shipped"}
    assert len(world.prompts("implement")) == 1


def test_a_page_that_is_too_heavy_is_asked_for_in_smaller_ones(world, repo):
    for number in range(70):
        repo.open_issue(f"Ticket {number}")
    world.hub.faults.heavy_pages(30)
    assert world.run("--dry-run").eligible == list(range(1, 71))


def test_a_ledger_behind_a_hundred_comments_is_found(world, repo):
    issue = repo.open_issue("Add a cart")
    for number in range(120):
        repo.comment(issue, f"Me too {number}")
    world.run()
    repo.unlabel(issue, REVIEW)
    world.run_quietly()


@pytest.mark.parametrize("mid_run", [False, True])
def test_a_renamed_repository_loses_no_write(world, repo, mid_run):
    issue = repo.open_issue("Add a cart")
    world.hub.faults.on(ATTEMPT_ENDED if mid_run else "", lambda _: repo.rename("acme/store"))
    world.run()
    assert (state(issue), len(repo.pulls)) == ({REVIEW}, 1)


def test_an_archived_repository_is_named(world, repo):
    repo.open_issue("Add a cart")
    repo.archive()
    assert "archived" in world.run_quietly(code=1).err


@pytest.mark.parametrize("how", ["delete", "transfer"])
def test_an_issue_that_vanishes_in_mid_run_ships_nothing_and_the_run_goes_on(world, repo, how):
    repo.open_issue("Add a cart")
    repo.open_issue("Add a till")
    other = world.hub.create("acme/other", {"README.md": ""})
    world.hub.faults.on(
        ATTEMPT_ENDED, lambda _: repo.delete_issue(1) if how == "delete" else repo.transfer(1, other)
    )
    assert world.run().outcomes == {1: "returned", 2: "shipped"}
    assert len(world.branches) == 1


def test_someone_elses_branch_of_the_same_name_is_left_alone(world, repo):
    issue, theirs = repo.open_issue("Add a cart"), {}

    def take_the_name(_):
        name = re.search(r"otto/[\w-]+", status(issue).body)[0]
        theirs[name] = repo.commit(name, {"mine": "x"})

    world.hub.faults.on(ATTEMPT_ENDED, take_the_name)
    assert world.run().outcomes == {1: "shipped"}
    [(name, commit)] = theirs.items()
    assert repo.tip(name) == commit
    assert world.pull.head != name


def test_an_older_enterprise_server_still_gets_ordered_parts(world, repo):
    world.hub.enterprise = True
    repo.atomic = False
    repo.open_issue("Build a shop")
    world.will(
        "triage", verdict="split", subtasks=[{"title": "Cart"}, {"title": "Till"}], when="Issue #1 follows"
    )
    world.environ["GITHUB_API_URL"] += "/api/v3"
    assert world.run().outcomes == {1: "split"}
    repo.label(2, AUTO)
    repo.label(3, AUTO)
    result = world.run("--open-prs", "2")
    assert (result.outcomes, result.skipped[3]) == ({2: "shipped"}, "Waits for #2.")


def test_an_issue_that_takes_no_comments_does_not_hold_up_the_queue(world, repo):
    repo.open_issue("Add a cart")
    repo.open_issue("Add a till")
    world.hub.faults.fail(
        "POST .*/issues/1/comments", 403, times=None, message="Unable to create comment: locked"
    )
    assert world.run().outcomes == {1: "returned", 2: "shipped"}


def test_writes_are_paced_once_they_come_in_numbers(world, repo):
    for number in range(45):
        repo.open_issue(f"Stuck {number}", labels=[WORKING])
    world.will("implement", FIX)
    world.run()
    times = [write.time for write in world.hub.writes if write.kind == "rest"]
    assert len(times) == 45
    assert sum(map(float, (world.folder / "slept").read_text().split())) > 5


def test_refs_that_cannot_be_deleted_leave_no_label_after_the_merge(world, repo):
    issue = repo.open_issue("Add a cart")
    world.run()
    repo.merge(world.pull)
    repo.ruleset = ["refs/otto/work/*"]
    world.run()
    assert (state(issue), "refs/otto/work/1" in repo.refs()) == (set(), True)
