import pytest

from tests import needs
from tests.world import AUTO, BLOCKED, FILES, REVIEW, WORKING, notes, state

pytestmark = pytest.mark.slow


def test_a_dry_run_lists_1000_tickets_in_order_within_12_requests(world, repo):
    for number in range(1, 1001):
        repo.open_issue(f"Ticket {number}", labels=[AUTO, *(["priority: P1"] if number % 100 == 0 else [])])
    result = world.run_quietly("--dry-run")
    assert result.eligible == sorted(range(1, 1001), key=lambda number: number % 100 != 0)
    assert (result.stopped, result.json["next"]) == ("dry-run", "Otto would take #100.")
    assert len(world.hub.requests) <= 12


def test_priorities_are_read_as_people_spell_them(world, repo):
    repo.open_issue("None", "This is no priority, P0 or otherwise.", [AUTO, "p2p", "http2"])
    repo.open_issue("Three", labels=[AUTO, "p3"])
    repo.open_issue("Two", "### Priority\r\n\r\nP2 - soon")
    repo.open_issue("One", labels=[AUTO, "P1-high"])
    repo.open_issue("One too", "**Priority:** p1")
    repo.open_issue("Zero", "Priority: P3", [AUTO, "Priority/P0"])
    assert world.run_quietly("--dry-run").eligible == [6, 4, 5, 3, 2, 1]


def test_every_ticket_that_waits_has_its_reason(world, repo):
    plain = repo.open_issue("Not Otto's", labels=[])
    done = repo.open_issue("Done", labels=[])
    repo.close(done)
    repo.open_issue("A", "- depends on: #1, #2\r\n")
    repo.open_issue("B", "Blocked by #2\nDepends on #999")
    repo.add_blocker(repo.open_issue("C"), plain)
    repo.open_issue("D", labels=[AUTO, BLOCKED])
    repo.open_issue("E", by="stranger")

    result = world.run_quietly("--dry-run")
    assert result.eligible == [4]
    assert (result.skipped[3], result.skipped[5], result.skipped[6]) == (
        "Waits for #1.",
        "Waits for #1.",
        "Is blocked.",
    )
    assert "stranger" in result.skipped[7]
    assert world.run_quietly("--ticket", "#1").skipped == {1: f"Has no {AUTO} label."}


def test_an_empty_backlog_costs_one_request(world, repo):
    assert world.run_quietly().stopped == "backlog-empty"
    assert len(world.hub.requests) == 1


def test_the_queue_waits_for_a_merge_and_then_starts_from_the_new_tip(world, repo):
    first, _ = repo.open_issue("Add a cart"), repo.open_issue("Add a till")
    result = world.run()
    assert (result.stopped, result.eligible) == ("waiting-for-review", [2])
    assert world.run_quietly().stopped == "waiting-for-review"

    repo.merge(3)
    assert world.run().outcomes == {2: "shipped"}
    assert (first.state, first.labels) == ("closed", [AUTO])
    assert repo.read(repo.pulls[4].head, "src/1") == "done\n"
    assert not any(ref.endswith("/1") for ref in repo.refs() if ref.startswith("refs/otto/"))
    world.run_quietly()


def test_removing_review_needed_lets_the_queue_move_on(world, repo):
    first, _ = repo.open_issue("Add a cart"), repo.open_issue("Add a till")
    world.run()
    repo.unlabel(first, REVIEW)
    assert world.run().outcomes == {2: "shipped"}
    assert state(first) == set()
    world.run_quietly("--open-prs", "5")


def test_peoples_own_otto_branches_do_not_hold_up_the_queue(world, repo):
    repo.commit("otto/mine", {"mine": "x"})
    repo.label(repo.open_pull("otto/mine", "[Otto] Mine"), "otto-generated")
    repo.open_issue("Add a cart")
    assert world.run().outcomes == {2: "shipped"}


def test_a_closed_draft_blocks_its_ticket_once_and_the_queue_moves_on(world, repo):
    first, _ = repo.open_issue("Add a cart"), repo.open_issue("Add a till")
    world.run()
    repo.close(3)
    assert world.run().outcomes == {2: "shipped"}
    assert (first.state, state(first), len(notes(first))) == ("open", {BLOCKED}, 1)
    world.run_quietly()

    repo.unlabel(first, BLOCKED)
    world.hub.sleep(2)
    assert world.run("--open-prs", "2").outcomes == {1: "shipped"}
    assert (repo.pulls[3].state, len(world.branches)) == ("closed", 3)


@pytest.mark.parametrize("run_between", [True, False])
def test_a_ticket_reopened_after_its_merge_is_blocked_once(world, repo, run_between):
    issue = repo.open_issue("Add a cart")
    world.run()
    repo.merge(2)
    if run_between:
        world.run()
    repo.reopen(issue)
    world.run()
    assert (issue.state, state(issue), len(notes(issue)), len(repo.pulls)) == ("open", {BLOCKED}, 1, 1)
    world.run_quietly()


def test_otto_works_on_its_base_and_closes_what_github_did_not(world):
    repo = world.create('base = "dev"', default_branch="trunk")
    repo.commit("dev", {"only-on-dev": "x", "otto.toml": "not = read"})
    issue = repo.open_issue("Add a cart")
    world.run()
    assert (world.pull.base, repo.read(world.pull.head, "only-on-dev")) == ("dev", "x")

    repo.merge(world.pull, squash=True)
    assert issue.state == "open"
    world.run()
    assert (issue.state, issue.labels) == ("closed", [AUTO])


def test_every_combination_of_labels_settles_in_one_run(world, repo):
    names = (AUTO, WORKING, REVIEW, BLOCKED)
    issues = [
        repo.open_issue(f"T{n}", labels=[x for i, x in enumerate(names) if n >> i & 1]) for n in range(16)
    ]
    world.run("--open-prs", "9")
    for n, issue in enumerate(issues):
        expected = {BLOCKED} if n & 8 else {REVIEW} if n & 4 or n & 1 else set()
        assert state(issue) == expected
    assert len(repo.pulls) == 2
    for _ in range(10):
        world.run_quietly("--open-prs", "9")


def test_a_list_that_lags_makes_no_second_pull_request(world, repo):
    repo.open_issue("Add a cart")
    repo.open_issue("Add a till")
    repo.list_lag = 600
    for _ in range(2):
        world.run()
        world.new_home()
    assert (len(repo.pulls), len(world.prompts("implement"))) == (1, 1)


def test_closed_tickets_cost_nothing(world, repo):
    for number in range(1000):
        repo.close(repo.open_issue(f"Old {number}", labels=[AUTO, REVIEW]))
    repo.open_issue("Add a cart")
    world.hub.limits.update(core=100, graphql=100)
    assert world.run().outcomes == {1001: "shipped"}
    assert len(world.hub.calls) <= 16


def test_without_a_policy_the_stack_is_detected(world):
    needs.program("make")
    repo = world.create(files=FILES | {"Makefile": "test:\n\tsh run.sh\n"})
    repo.commit("main", {"otto.toml": world.policy().replace('[gates]\ntest = "sh run.sh"\n', "")})
    repo.open_issue("Add a cart")
    world.run()
    assert "`make test`" in world.pull.body
