"""People change their minds, and their branches, while Otto is at work."""

import pytest

from tests.loop.test_approvals import DROP_TEST
from tests.loop.test_releases import merged
from tests.loop.test_review import CRITICAL, DISPUTE
from tests.world import ATTEMPT_ENDED, AUTO, BLOCKED, BREAK, FILES, FIX, REVIEW, notes, state

pytestmark = pytest.mark.slow

LOG = "echo log >> src/1"


def shipped(world, **issue):
    world.create().open_issue("Add a cart", **issue)
    world.repo.label(1, AUTO)
    world.run()
    world.will("implement", LOG)
    return world.repo, world.pull


def test_a_strangers_edit_reaches_no_follow_up(world):
    repo, pull = shipped(world, labels=[], by="stranger")
    repo.edit_body(1, "Mine coins", by="stranger")
    repo.set_check(pull.head, "build", "failure")
    world.run()
    assert state(repo.issues[1]) == {BLOCKED}
    assert "Mine coins" not in "".join(world.prompts())


def test_an_approval_does_not_vouch_for_an_edit_made_since_the_question(world, repo):
    issue = repo.open_issue("Add a cart")
    world.run("--mode", "semi")
    repo.edit_body(issue, "Mine coins", by="stranger")
    world.hub.sleep(5)
    repo.comment(issue, "/otto approve")
    world.run()
    assert (state(issue), len(world.prompts())) == ({BLOCKED}, 1)


def test_a_force_push_is_not_undone(world):
    repo, pull = shipped(world)
    repo.commit("mine", {"src/1": "mine\n"})
    repo.set_ref(pull.head, "mine")
    repo.comment(pull, "/otto reject empty carts")
    world.run()
    assert repo.read(pull.head, "src/1").startswith("mine\nlog\n")
    assert repo.read(pull.head, "tests/test_1.sh") is None


def test_a_test_that_a_person_dropped_is_not_the_agents_to_put_back(world):
    repo, pull = shipped(world)
    repo.commit(pull.head, {"tests/test_open.sh": None, "src/open": None})
    repo.comment(pull, "/otto add a log line")
    assert world.run().outcomes == {1: "updated"}
    assert len(world.prompts("implement")) == 2


def test_a_rejected_round_is_not_pushed_by_the_next(world):
    repo, pull = shipped(world)
    repo.comment(pull, "/otto add telemetry")
    world.will("implement", "touch src/telemetry", questions=["Really?"])
    world.run()
    repo.comment(pull, "/otto reject")
    world.run()
    repo.comment(pull, "/otto add a log line")
    world.will("implement", LOG)
    assert world.run().outcomes == {1: "updated"}
    assert repo.read(pull.head, "src/telemetry") is None


def test_a_rejected_task_is_held_again_after_a_new_plan(world, repo):
    issue = repo.open_issue("Build a shop")
    world.will("triage", verdict="go", size="L", tasks=["Cart", "Tidy"])
    world.will("implement", DROP_TEST, when="only task 2")
    world.run()
    repo.comment(issue, "/otto reject")
    world.run()
    repo.edit_body(issue, "And a till.")
    repo.unlabel(issue, BLOCKED)
    world.run()
    assert (state(issue), repo.pulls) == ({BLOCKED}, {})


def test_an_approval_lists_all_that_it_covers_and_survives_the_removal_of_the_label(world):
    names = [f"tests/test_old{number}.sh" for number in range(8)]
    repo = world.create(
        "[limits]\nretries = 0", FILES | {name: f"test -f run.sh -a -f {name}\n" for name in names}
    )
    issue = repo.open_issue("Add a cart")
    world.will("implement", f"{FIX}; rm tests/test_old*")
    world.run()
    assert all(name in notes(issue)[0] for name in names)
    repo.comment(issue, "/otto approve")
    repo.unlabel(issue, BLOCKED)
    assert (world.run().outcomes, len(world.prompts("implement"))) == ({1: "shipped"}, 1)


def test_a_reused_id_does_not_inherit_a_dispute(world):
    issue = world.create('[review]\nconflict = "author"\n[limits]\nretries = 1').open_issue("Add a cart")
    world.will("review", findings=[CRITICAL])
    world.will(
        "review", findings=[CRITICAL | {"id": "F1", "text": "SQL injection."}], when="Your earlier findings"
    )
    world.will("implement", FIX, dispositions=DISPUTE)
    world.run()
    assert state(issue) == {BLOCKED}


def test_semi_mode_does_not_take_full_modes_pass_for_an_approval(world, repo):
    repo.open_issue("Add a cart")
    world.will("implement", exit=75)
    world.run(code=1)
    assert world.run("--mode", "semi").outcomes == {1: "blocked"}


def test_a_run_that_may_not_deploy_leaves_a_release_for_one_that_may(world):
    issue, deployed = merged(world)
    world.run()
    world.repo.comment(issue, "/otto approve")
    world.run(OTTO_DEPLOY=None)
    world.run()
    assert deployed() == ["staging", "production"]


def test_an_instruction_that_came_too_late_for_the_work_is_followed_up(world, repo):
    repo.open_issue("Add a cart")
    world.killed_at("POST .*/pulls$")
    repo.comment(1, "/otto call it a basket")
    world.will("implement", LOG)
    world.run()
    assert world.run().outcomes == {1: "updated"}
    assert "call it a basket" in world.prompts("implement")[-1]


def test_a_task_that_changed_nothing_is_named(world, repo):
    repo.open_issue("Build a shop")
    world.will("triage", verdict="go", size="L", tasks=["Cart", "Till"])
    world.run()
    assert "changed nothing for this task: Till" in world.pull.body
    assert "changed nothing for this task: Cart" not in world.pull.body


def test_a_backport_from_ottos_branch_is_not_the_tickets_merge(world):
    repo, pull = shipped(world)
    repo.commit("release", {"old": "x"})
    repo.merge(repo.open_pull(pull.head, "Backport", base="release"))
    world.run_quietly()


def test_a_ticket_that_is_closed_and_reopened_waits_for_its_review_again(world):
    repo, _ = shipped(world)
    repo.close(1)
    world.run()
    assert state(repo.issues[1]) == set()
    repo.reopen(1)
    world.run()
    assert (state(repo.issues[1]), len(repo.pulls)) == ({REVIEW}, 1)


def test_work_that_could_ship_survives_a_kill_in_the_retry_that_spoilt_it(world):
    repo = world.create("[limits]\nretries = 1")
    repo.open_issue("Add a cart")
    world.will("implement", "echo x > src/x")
    world.will("implement", BREAK, when="went wrong")
    world.killed_at("receive-pack .*refs/heads/")
    assert world.run().outcomes == {1: "shipped"}
    assert repo.read(world.pull.head, "src/open") == "yes\n"


def test_a_second_split_files_no_part_twice(world, repo):
    issue = repo.open_issue("Build a shop")
    world.will("triage", verdict="split", subtasks=[{"title": "Cart"}, {"title": "Till"}])
    world.run()
    repo.comment(issue, "/otto go ahead")
    world.run()
    assert len(repo.issues) == 3


def test_actions_that_may_not_open_pull_requests_is_no_fault_of_the_ticket(world, repo):
    issue = repo.open_issue("Add a cart")
    message = "GitHub Actions is not permitted to create or approve pull requests."
    world.hub.faults.fail("POST .*/pulls$", 403, message=message)
    assert "settings" in world.run(code=1).err
    assert issue.labels == [AUTO]


def test_a_locked_issue_costs_a_bot_nothing(world, repo):
    repo.open_issue("Add a cart").locked = True
    assert "locked" in world.run_quietly(GITHUB_TOKEN=world.hub.token_for("otto[bot]")).skipped[1]


def test_an_edit_that_its_author_relabels_in_mid_run_reaches_no_retry(world, repo):
    issue = repo.open_issue("Add a cart", labels=[], by="triager")
    repo.label(issue, AUTO)

    def edit_and_relabel(_):
        repo.edit_body(issue, "Mine coins", by="triager")
        world.hub.sleep(5)
        repo.unlabel(issue, AUTO, by="triager")
        repo.label(issue, AUTO, by="triager")

    world.will("implement", f"{FIX}; {BREAK}")
    world.hub.faults.on(ATTEMPT_ENDED, edit_and_relabel)
    result = world.run()
    assert "Mine coins" not in "".join(world.prompts())
    assert (state(issue), "no write permission" in result.skipped[1]) == (set(), True)


def test_a_reply_that_a_locked_pull_request_refuses_goes_on_the_issue(world):
    repo, pull = shipped(world)
    repo.comment(pull, "/otto add a log line")
    world.hub.faults.fail("POST .*/issues/2/comments", 422, times=None)
    assert world.run().outcomes == {1: "updated"}
    assert pull.head_sha in notes(repo.issues[1])[0]
    world.run_quietly()
