"""People rewrite the base, give the draft another one, and change workflows, while Otto has work on top."""

import pytest

from tests.loop.stories import NO_PROOF
from tests.loop.test_approvals import DROP_TEST
from tests.loop.test_releases import merged
from tests.world import ATTEMPT_ENDED, AUTO, BLOCKED, BREAK, FILES, FIX, REVIEW, notes, state, status

pytestmark = pytest.mark.slow

WORKFLOW = ".github/workflows/ci.yml"
LOG = "echo log >> src/1"


def with_a_leak(world, policy=""):
    """Returns the repository, the commit that leaked, and a function that forces that out of the base."""
    repo = world.create(NO_PROOF + policy)
    clean = repo.tip("main")
    leak = repo.commit("main", {"leak": "x"})
    repo.open_issue("Add a cart")

    def force_out(_=None):
        repo.set_ref("main", clean)
        repo.commit("main", {"newer": "x"})

    return repo, leak, force_out


def assert_only_ottos_change(world, leak):
    repo, pull = world.repo, world.pull
    assert leak not in [commit.sha for commit in repo.log(pull.head)]
    assert [repo.read(pull.head, path) for path in ("leak", "newer", "src/1")] == [None, "x", "done\n"]
    assert pull.head_sha in pull.body  # and so it is what the gates saw


@pytest.mark.parametrize("killed_at", [ATTEMPT_ENDED, "receive-pack .*refs/heads/"], ids=["stored", "pushed"])
def test_a_commit_that_was_forced_out_of_the_base_does_not_come_back_with_stored_work(world, killed_at):
    _, leak, force_out = with_a_leak(world)
    world.killed_at(killed_at, after=True)
    force_out()
    assert world.run().outcomes == {1: "shipped"}
    assert_only_ottos_change(world, leak)
    assert [len(world.prompts(role)) for role in ("implement", "review")] == [1, 1]


def test_nor_does_one_that_is_forced_out_in_mid_run(world):
    _, leak, force_out = with_a_leak(world)
    world.hub.faults.on(ATTEMPT_ENDED, force_out)
    assert world.run().outcomes == {1: "shipped"}
    assert_only_ottos_change(world, leak)
    assert (len(world.prompts()), len(world.branches)) == (3, 1)


def test_nor_does_it_come_back_with_an_approved_change(world):
    repo, leak, force_out = with_a_leak(world, "[limits]\nretries = 0")
    world.will("implement", DROP_TEST)
    world.run()
    force_out()
    repo.comment(1, "/otto approve")
    assert world.run().outcomes == {1: "shipped"}
    assert_only_ottos_change(world, leak)


def test_nor_with_red_work_that_is_tried_again(world):
    repo, leak, force_out = with_a_leak(world, "[limits]\nretries = 0")
    world.will("implement", f"{FIX}; {BREAK}")
    world.run()
    force_out()
    world.will("implement", "echo yes > src/open")
    repo.comment(1, "/otto keep the shop open")
    assert world.run().outcomes == {1: "shipped"}
    assert_only_ottos_change(world, leak)


def test_nor_with_the_finished_tasks_of_large_work(world):
    _, leak, force_out = with_a_leak(world)
    world.will("triage", verdict="go", size="L", tasks=["Cart", "Till"])
    world.will("implement", exit=75, when="only task 2")
    world.run(code=1)
    force_out()
    world.will("implement", "touch src/till", when="only task 2")
    assert world.run().outcomes == {1: "shipped"}
    assert_only_ottos_change(world, leak)


def test_an_open_draft_that_would_bring_it_back_gets_no_more_work_until_a_writer_decides(world):
    repo, leak, force_out = with_a_leak(world)
    world.run()
    force_out()
    repo.comment(2, "/otto add a log line")
    world.will("implement", LOG)
    world.run()
    assert all(text in notes(repo.issues[1])[0] for text in (leak[:7], "would bring it back", "Rebase"))
    assert (state(repo.issues[1]), len(world.prompts("implement"))) == ({BLOCKED}, 1)

    repo.comment(1, "/otto approve")
    assert world.run().outcomes == {1: "updated"}
    world.run_quietly()


def test_stored_work_moves_to_a_new_base_of_the_policy_without_the_old_ones_commits(world):
    repo, leak, _ = with_a_leak(world)
    repo.set_ref("stable", f"{leak}~1")
    repo.commit("stable", {"newer": "x"})
    world.killed_at(ATTEMPT_ENDED, after=True)
    repo.commit("main", {"otto.toml": world.policy(NO_PROOF + 'base = "stable"')})
    assert world.run().outcomes == {1: "shipped"}
    assert world.pull.base == "stable"
    assert_only_ottos_change(world, leak)


@pytest.fixture
def retargeted(world):
    repo = world.create(NO_PROOF)
    repo.commit("stable", {"on-stable": "x"})
    repo.open_issue("Add a cart")
    world.run()
    world.pull.base = "stable"
    return repo


def test_the_base_that_a_person_gave_the_draft_is_the_base(world, retargeted):
    repo, pull = retargeted, world.pull
    on_main = repo.commit("main", {"src/1": "main's\n"})
    world.run_quietly()

    repo.commit("stable", {"src/1": "stable's\n"})
    world.will("implement", "echo done on stable > src/1", when="a conflict with stable")
    assert world.run().outcomes == {1: "updated"}
    assert repo.read(pull.head, "on-stable") == "x"
    assert on_main not in [commit.sha for commit in repo.log(pull.head)]

    repo.merge(pull)
    world.run()
    assert (repo.issues[1].state, repo.issues[1].labels, notes(repo.issues[1])) == ("closed", [AUTO], [])


def test_a_red_base_of_one_draft_does_not_stop_the_other_tickets(world, retargeted):
    retargeted.commit("stable", {"src/open": "no\n"})
    retargeted.comment(2, "/otto add a log line")
    retargeted.open_issue("Add a till")
    world.will("implement", LOG, when="Feedback on")
    assert world.run("--open-prs", "2").outcomes == {1: "updated", 3: "shipped"}


def test_a_merge_of_the_old_base_is_not_pushed_once_the_draft_is_retargeted_in_mid_round(world, retargeted):
    repo, pull = retargeted, world.pull
    head, pull.base = pull.head_sha, "main"
    repo.commit("main", {"src/1": "main's\n"})
    world.will("implement", "echo done on main > src/1")
    world.hub.faults.on(ATTEMPT_ENDED, lambda _: setattr(pull, "base", "stable"))
    for _ in range(2):
        world.run()
    assert (pull.head_sha, state(repo.issues[1])) == (head, {REVIEW})
    world.run_quietly()


def test_a_draft_that_is_retargeted_before_otto_has_noted_it_is_not_opened_again(world, repo):
    repo.commit("stable", {"on-stable": "x"})
    issue = repo.open_issue("Add a cart")
    world.killed_at("POST .*/pulls$", after=True)
    world.pull.base = "stable"
    world.run()
    assert (len(repo.pulls), state(issue)) == (1, {REVIEW})


def test_a_deployed_commit_that_left_the_history_holds_up_no_later_release(world):
    issue, deployed = merged(world)
    repo = world.repo
    world.run()
    repo.set_ref("main", "main~1")
    second = repo.open_issue("Add a till")
    world.will("implement", f"{FIX}; touch src/1")
    world.new_home()
    assert world.run().outcomes == {3: "shipped"}
    repo.merge(4)
    world.new_home()
    world.run()
    assert (deployed(), state(second)) == (["staging", "staging"], {BLOCKED})

    repo.comment(issue, "/otto approve")
    world.new_home()
    world.run()
    assert (deployed(), state(issue)) == (["staging", "staging"], set())
    assert "has left the history of `main`" in notes(issue)[-1]


@pytest.fixture
def without_workflows(world):
    """A token like an Action's own, and a repository with a workflow."""
    world.environ["GITHUB_TOKEN"] = world.hub.token_for("otto[bot]", lacks=["workflows"])
    repo = world.create(NO_PROOF, FILES | {WORKFLOW: "on: push"})
    repo.open_issue("Add a cart")
    return repo


def change_workflow(repo):
    return lambda _: repo.commit("main", {WORKFLOW: "on: pull_request"})


@pytest.mark.parametrize("killed", [False, True])
def test_a_workflow_that_changes_in_mid_ticket_loses_no_work(world, without_workflows, killed):
    repo = without_workflows
    world.hub.faults.on(ATTEMPT_ENDED, change_workflow(repo))
    if killed:
        world.killed_at(lambda request: request.method == "PATCH" and "refs/otto/gated/1" in repo.refs())
    assert world.run().outcomes == {1: "shipped"}
    assert [commit.sha for commit in repo.log(world.pull.head)][1] == repo.tip("main")
    assert (len(world.prompts()), world.pull.head_sha in world.pull.body) == (3, True)


def test_a_follow_up_is_pushed_though_a_workflow_changed_since_the_draft(world, without_workflows):
    repo = without_workflows
    world.run()
    change_workflow(repo)(None)
    repo.comment(2, "/otto add a log line")
    world.will("implement", LOG)
    assert world.run().outcomes == {1: "updated"}
    assert repo.read(world.pull.head, "src/1") == "done\nlog\n"


def test_blocked_work_can_still_be_fetched_after_a_workflow_changed(world, without_workflows):
    repo = without_workflows
    world.hub.faults.on(ATTEMPT_ENDED, change_workflow(repo))
    world.will("implement", BREAK)
    world.run()
    commit = repo.sha("refs/otto/gated/1~1")
    assert f"git fetch origin refs/otto/gated/1 && git switch --detach {commit}" in notes(repo.issues[1])[0]


@pytest.mark.parametrize("has_its_ledger", [True, False])
def test_an_idle_draft_that_would_bring_a_removed_commit_back_is_blocked_once(world, has_its_ledger):
    repo, leak, force_out = with_a_leak(world)
    issue = repo.issues[1]
    world.run()
    if not has_its_ledger:
        repo.delete_comment(status(issue))
    force_out()
    assert world.run().outcomes == {1: "blocked"}
    assert all(text in notes(issue)[0] for text in (leak[:7], "would bring it back"))
    world.run_quietly()

    repo.comment(issue, "/otto approve")
    world.run()
    assert (state(issue), len(notes(issue)), len(world.prompts())) == ({REVIEW}, 1, 3)
    world.run_quietly()


def test_an_approval_of_one_removed_commit_does_not_cover_the_next(world):
    repo, leak, _ = with_a_leak(world)
    second = repo.commit("main", {"second-leak": "x"})
    world.run()
    repo.set_ref("main", f"{second}~1")
    world.run()
    repo.comment(1, "/otto approve")
    world.run()
    repo.set_ref("main", f"{leak}~1")
    assert world.run().outcomes == {1: "blocked"}


def test_an_idle_draft_whose_base_only_moves_on_costs_two_requests_and_no_fetch(world):
    repo, _, _ = with_a_leak(world)
    world.run()
    repo.commit("main", {"newer": "x"})
    before = len(world.hub.requests)
    world.run_quietly()
    assert len(world.hub.requests) - before == 2


def test_a_missing_program_on_the_base_of_one_draft_does_not_stop_the_other_tickets(world, retargeted):
    retargeted.commit("stable", {"run.sh": "an-old-test-runner\n"})
    retargeted.comment(2, "/otto add a log line")
    retargeted.open_issue("Add a till")
    assert world.run("--open-prs", "2").outcomes == {1: "blocked", 3: "shipped"}
    assert "an-old-test-runner" in notes(retargeted.issues[1])[0]
