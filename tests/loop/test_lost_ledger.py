"""Any ledger may be lost, foreign or stale. No ticket is then doubled or stuck, or stops the others."""

import pytest

from otto.sim.wire import Response
from tests.loop.stories import NO_PROOF
from tests.loop.test_goals import TASKS
from tests.loop.test_releases import merged
from tests.world import ATTEMPT_ENDED, AUTO, BLOCKED, FIX, REVIEW, ledger, notes, state, status

pytestmark = pytest.mark.slow

LOG = "echo log >> src/1"


@pytest.fixture
def issue(world):
    """Its draft is open, and was made by a bot."""
    world.environ["GITHUB_TOKEN"] = world.hub.token_for("old[bot]")
    issue = world.create(NO_PROOF).open_issue("Add a cart", by="writer")
    world.will("implement", FIX, cost=0.4)
    world.run()
    world.will("implement", LOG, when="Feedback on")
    return issue


def deleted(world, issue):
    world.repo.delete_comment(status(issue))


def damaged(world, issue):
    world.repo.edit_comment(status(issue), status(issue).body.replace('"stage"', "stage"))


def put_back(world, issue):
    [first, *_] = [call for call in world.hub.calls if call.path.endswith("/issues/1/comments")]
    world.repo.edit_comment(status(issue), first.body["body"])


def of_another_account(world, _):
    world.environ["GITHUB_TOKEN"] = world.hub.token_for("new[bot]")


@pytest.mark.parametrize("mishap", [deleted, damaged, put_back, of_another_account])
def test_otto_finds_its_draft_again(world, issue, mishap):
    repo = world.repo
    repo.comment(2, "/otto add a log line", by="writer")
    world.run()
    mishap(world, issue)
    repo.unlabel(issue, REVIEW)
    world.run()
    assert (len(repo.pulls), state(issue), len(world.prompts("implement"))) == (1, {REVIEW}, 2)

    world.hub.sleep(2)
    repo.comment(2, "/otto and another", by="writer")
    assert world.run().outcomes == {1: "updated"}
    assert repo.read(world.pull.head, "src/1") == "done\nlog\nlog\n"
    assert (len(notes(world.pull)), ledger(issue).spend.usd >= 0.4) == (2, True)
    assert "edited after" not in world.pull.body


@pytest.mark.parametrize("mishap", [deleted, of_another_account])
def test_no_label_is_stuck_after_a_merge_that_came_first(world, issue, mishap):
    mishap(world, issue)
    world.repo.merge(2)
    world.run()
    assert (issue.labels, issue.state) == ([AUTO], "closed")
    world.run_quietly()


def test_a_draft_that_a_person_closed_is_asked_about_and_not_opened_again(world, issue):
    deleted(world, issue)
    world.repo.close(2)
    world.repo.unlabel(issue, REVIEW)
    world.run()
    assert (state(issue), len(world.repo.pulls)) == ({BLOCKED}, 1)
    world.repo.unlabel(issue, BLOCKED)
    world.hub.sleep(2)
    assert world.run().outcomes == {1: "shipped"}


def test_a_draft_is_found_though_a_person_took_out_its_closing_line_and_labels(world, issue):
    deleted(world, issue)
    world.repo.edit_body(2, world.pull.body.replace("Closes #1", "Part of #1"))
    world.repo.unlabel(2, "otto-generated")
    world.run()
    assert ledger(issue).delivery.pull == 2


def test_a_strangers_pull_request_from_ottos_branch_is_not_adopted(world, repo):
    issue = repo.open_issue("Add a cart", labels=[AUTO, REVIEW])
    repo.commit("otto/old", {"old": "x"})
    repo.open_pull("otto/old", "Mine", "Closes #1", by="stranger")
    assert "Remove that" in world.run_quietly().skipped[issue.number]


def test_a_ledger_that_is_copied_to_another_issue_is_not_believed(world, issue):
    other = world.repo.open_issue("Add a till")
    world.repo.comment(other, status(issue).body, by="writer")
    assert world.run("--open-prs", "2").outcomes == {3: "shipped"}


def test_a_ledger_whose_pull_request_does_not_exist_blocks_with_a_way_on(world, repo):
    issue = repo.open_issue("Add a cart", labels=[AUTO, REVIEW])
    repo.comment(issue, '<!-- otto:ledger {"v":1,"stage":"review","pull":7,"branch":"otto/elsewhere"} -->')
    world.run()
    assert "cannot find its pull request #7" in notes(issue)[0]
    repo.unlabel(issue, BLOCKED)
    assert world.run().outcomes == {1: "shipped"}


def test_a_ledger_that_otto_may_not_edit_is_followed_by_a_new_one(world, issue):
    world.hub.faults.fail(f"PATCH .*/comments/{status(issue).id}", 403, times=None, message="Not yours")
    world.repo.merge(2)
    world.run()
    assert (issue.labels, ledger(issue).stage, len(issue.comments)) == ([AUTO], "done", 2)


def test_a_second_reason_is_posted_though_the_ledger_forgot_the_first(world, repo):
    issue = repo.open_issue("Add a cart")
    world.will("triage", verdict="refuse")
    world.run()
    damaged(world, issue)
    repo.unlabel(issue, BLOCKED)
    world.run()
    assert (state(issue), len(notes(issue))) == ({BLOCKED}, 2)


def test_feedback_is_not_dropped_in_silence_once_the_writer_who_queued_the_ticket_has_left(world, issue):
    world.hub.user("writer", "none")
    world.run_quietly()
    world.repo.review(2, "CHANGES_REQUESTED", "Log it.")
    world.run()
    assert "No writer vouches" in notes(issue)[0]
    world.repo.unlabel(issue, BLOCKED)
    assert world.run().outcomes == {1: "updated"}


def test_a_release_that_waits_for_an_approval_is_asked_about_again(world):
    issue, deployed = merged(world)
    world.run()
    deleted(world, issue)
    world.run()
    assert (state(issue), deployed(), len(notes(issue))) == ({BLOCKED}, ["staging"], 2)
    world.repo.comment(issue, "/otto approve")
    world.run()
    assert (issue.labels, deployed()) == ([AUTO], ["staging", "production"])


def test_a_goal_that_lost_its_plan_asks_before_it_files_tasks_again(world, repo):
    world.will("goal", tasks=[TASKS[1]])
    world.otto("goal", "Open the shop")
    goal = repo.issues[1]
    repo.comment(goal, "/otto approve")
    world.run()
    deleted(world, goal)
    world.run()
    assert ("plan was lost" in notes(goal)[-1], len(world.prompts("goal"))) == (True, 1)

    repo.unlabel(goal, BLOCKED)
    world.run()
    assert ("waits for your approval" in notes(goal)[-1], len(repo.issues)) == (True, 2)


def unexpected(world):
    """A run that meets an error of Otto's own."""
    running = world.start("--json", "--open-prs", "2")
    return running.wait(allow_bug=True)


def test_a_goal_whose_ledger_makes_no_sense_stops_no_ticket_and_leaves_a_traceback(world, repo):
    world.will("goal", tasks=[TASKS[1]])
    world.otto("goal", "Open the shop")
    repo.comment(1, "/otto approve")
    world.run()
    start = ledger(repo.issues[1]).goal.start
    comment = status(repo.issues[1])
    repo.edit_comment(comment, comment.body.replace(f'"start":"{start}"', '"start":"soon"'))
    repo.open_issue("Add a till")

    result = unexpected(world)
    assert (result.code, result.outcomes) == (1, {3: "shipped"})
    assert f"The traceback is in {world.home}" in result.err
    assert any("fromisoformat" in event.get("exception", "") for event in world.events("note"))


def test_an_unexpected_error_in_one_ticket_blocks_it_with_its_work_kept_and_the_run_goes_on(world, repo):
    issue, _ = repo.open_issue("Add a cart"), repo.open_issue("Add a till")
    world.hub.faults.on("POST .*/pulls$", lambda _: Response(201, {}))  # no number in it
    result = unexpected(world)
    assert (result.code, result.outcomes) == (1, {1: "blocked", 2: "shipped"})
    assert "error of its own" in notes(issue)[0]
    assert str(world.home) not in notes(issue)[0]

    repo.unlabel(issue, BLOCKED)
    assert world.run("--open-prs", "2").outcomes == {1: "shipped"}
    assert len(world.prompts("implement")) == 2


def test_refs_that_a_person_deleted_or_overwrote_cost_only_the_work(world, repo):
    repo.open_issue("Add a cart")
    world.killed_at(ATTEMPT_ENDED, after=True)
    repo.set_ref("refs/otto/gated/1", "main")
    repo.set_ref("refs/otto/work/1", None)
    assert world.run().outcomes == {1: "shipped"}
