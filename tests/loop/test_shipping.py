import os
import re
from unittest import mock

import pytest

from otto.cli.run import run_once
from otto.cli.settings import load
from otto.model.options import Options
from tests.world import AUTO, BLOCKED, BREAK, FILES, FIX, LABELS, REVIEW, notes, state, status


def test_a_labelled_issue_becomes_a_proven_draft(world, repo):
    issue = repo.open_issue("Add a cart", "People want one.", [AUTO, "bug"], by="writer")
    world.will("triage", verdict="go", kind="feature", tasks=["Write the cart"], cost=0.02)
    world.will("implement", FIX, summary="Adds the cart.", cost=0.4)
    main = repo.tip("main")

    result = world.run("--max", "1")

    pull = world.pull
    report = result.json
    assert [(item["kind"], item["pull"]) for item in report.pop("waiting")] == [("review", 2)]
    assert report == {
        "schema": 1,
        "repo": "acme/shop",
        "stopped": "max-tickets",
        "next": "Review #2.",
        "error": "",
        "handled": [
            {"number": 1, "outcome": "shipped", "pull": 2, "retries": 0, "proof": "proven", "cost_usd": 0.42}
        ],
        "eligible": [],
        "skipped": [{"number": 1, "reason": "Has pull request #2."}],
    }
    assert (pull.draft, pull.title, pull.base, pull.reviewers) == (
        True,
        "[Otto] Add a cart",
        "main",
        ["writer"],
    )
    assert re.fullmatch(r"otto/add-a-cart-\d{14}", pull.head)
    assert sorted(pull.labels) == ["needs-review", "otto-generated"]
    assert pull.body.startswith("**Proven.**")
    for text in (
        "Closes #1",
        "> Adds the cart.",
        "- Write the cart",
        "FAILED tests/test_1.sh",
        pull.head_sha,
    ):
        assert text in pull.body
    assert sorted(issue.labels) == ["bug", AUTO, REVIEW]
    assert issue.comments == [status(issue)]
    assert "- [x] Ship: #2" in status(issue).body
    assert repo.tip("main") == main
    assert len(repo.log(f"main..{pull.head}")) == 1
    assert len(world.hub.calls) <= 14
    assert len(world.hub.pushes) <= 4
    assert list((world.home / "work").iterdir()) == []
    world.run_quietly()


def test_the_plain_report_goes_to_stdout_and_progress_to_stderr(world, repo):
    repo.open_issue("Add a cart")
    result = world.otto()
    assert "#1 shipped" in result.out
    assert "Next: Review #2." in result.out
    assert "EXECUTE" in result.err
    assert "EXECUTE" not in result.out
    assert len((world.home / "autopilot.jsonl").read_text().splitlines()) == 1
    assert "FAILED tests/test_1.sh" in world.otto("replay").out
    assert world.otto("replay", "--html", "run.html").code == 0
    assert "Add a cart" in (world.folder / "cwd" / "run.html").read_text()


def test_the_policy_can_drop_the_card_and_sign_off(world):
    repo = world.create('docs = "None"\nsignoff = true', FILES | {"faru.config.json": "{}"})
    repo.open_issue("Ünïcödé 購物車 " + "long " * 30)
    world.run()
    assert not any("CARD" in path for path in repo.paths(world.pull.head))
    assert "Signed-off-by: maintainer <" in repo.log(world.pull.head)[0].message
    assert world.pull.title.startswith("[Otto] Ünïcödé 購物車")
    assert len(world.pull.title) < 70


def test_a_retry_gets_the_failure_and_keeps_the_work(world, repo):
    repo.open_issue("Add a cart")
    world.will("implement", f"{FIX}; {BREAK}; git add -A; git commit -qm wip")
    world.will("implement", "echo yes > src/open", when="FAILED tests/test_open.sh")

    assert world.run().json["handled"][0]["retries"] == 1
    assert repo.read(world.pull.head, "src/1") == "done\n"
    assert "Retry rounds: 1" in world.pull.body
    assert len(repo.log(f"main..{world.pull.head}")) == 1


def test_red_work_is_blocked_with_its_evidence_and_the_run_goes_on(world, repo):
    red, good = repo.open_issue("Break it"), repo.open_issue("Add a cart")
    world.will("implement", "echo no$$ > src/open", when="Break it")

    assert world.run().outcomes == {1: "blocked", 2: "shipped"}
    [note] = notes(red)
    assert all(text in note for text in ("3 attempts", "FAILED tests/test_open.sh", "refs/otto/work/1"))
    assert "/otto approve" not in note
    assert repo.read("refs/otto/work/1", "src/open").startswith("no")
    assert (state(red), state(good), len(world.branches)) == ({BLOCKED}, {REVIEW}, 1)

    repo.comment(red, "/otto approve")
    world.run("--open-prs", "2")
    assert (state(red), len(repo.pulls)) == ({BLOCKED}, 1)
    assert "Nothing here waits for an approval" in notes(red)[-1]
    world.run_quietly("--open-prs", "2")


def test_an_agent_that_changes_nothing_opens_no_pull_request(world, repo):
    issue = repo.open_issue("Add a cart")
    world.will("implement", summary="Done in commit 1234abc.")
    assert world.run().outcomes == {1: "blocked"}
    assert "othing changed" in notes(issue)[0]
    assert (repo.pulls, world.branches) == ({}, [])


@pytest.mark.parametrize("role", ["triage", "implement"])
def test_an_agent_that_always_exits_1_gets_one_comment_whose_advice_works(world, repo, role):
    issue = repo.open_issue("Add a cart")
    world.will(role, exit=1, answer=None)
    assert world.run().outcomes == {1: "blocked"}
    [note] = notes(issue)
    assert re.search(r"status 1\b", note)
    assert f"remove `{BLOCKED}`" in note
    world.run_quietly()

    del world.rules[0]
    world.will("implement", FIX)
    repo.unlabel(issue, BLOCKED)
    assert world.run().outcomes == {1: "shipped"}


def test_the_edits_of_an_agent_that_always_crashes_are_kept_and_never_ship(world, repo):
    issue = repo.open_issue("Add a cart")
    world.will("implement", f"{FIX}; echo more >> src/half; kill -9 $PPID")
    assert world.run().outcomes == {1: "blocked"}
    assert "SIGKILL" in notes(issue)[0]
    assert repo.read("refs/otto/work/1", "src/half") == "more\n" * 3
    assert [ref for ref in repo.refs() if ref.startswith("refs/heads/")] == ["refs/heads/main"]
    assert not repo.pulls


def test_the_next_attempt_goes_on_with_the_edits_of_one_that_crashed(world, repo):
    repo.open_issue("Add a cart")
    forbidden = "mkdir -p .github/workflows; touch .github/workflows/x.yml"
    world.will("implement", f"echo half > src/half; {forbidden}", exit=3)
    world.will("implement", FIX, when="Carry on")
    [handled] = world.run().json["handled"]
    assert (handled["outcome"], handled["retries"]) == ("shipped", 1)
    assert repo.read(world.pull.head, "src/half") == "half\n"
    assert repo.read(world.pull.head, ".github/workflows/x.yml") is None


def test_the_files_of_an_agent_that_filled_the_disk_are_not_stored_on_it(world, repo, monkeypatch):
    def verdict(watch, at_once=False):
        return "disk space" if any(world.home.rglob("filler")) else None

    monkeypatch.setattr("otto.sandbox.shortage.ShortageWatch.verdict", verdict)
    repo.open_issue("Add a cart")
    world.will("implement", "echo x > src/filler")
    world.will("implement", FIX, when="run out of disk space")
    with mock.patch.dict(os.environ, world.environ, clear=True):  # in this process, for the patch
        run_once(load(None), repo.name, Options(), world.hub, lambda event: None)
    assert repo.read(world.pull.head, "src/filler") is None


def test_an_unproven_change_is_retried_once_and_then_says_so_first(world, repo):
    repo.open_issue("Add a cart")
    world.will(
        "implement",
        "echo x > src/x; echo 'test -f run.sh' > tests/test_x.sh",
        summary="I verified everything.",
    )
    [handled] = world.run().json["handled"]
    assert (handled["proof"], handled["retries"]) == ("unproven", 1)
    assert "unproven" in world.pull.body.splitlines()[0]


def test_a_retry_for_proof_that_goes_red_ships_the_earlier_work(world, repo):
    repo.open_issue("Add a cart")
    world.will("implement", "echo x > src/x")
    world.will("implement", BREAK, when="went wrong")
    assert world.run().json["handled"][0]["proof"] == "unproven"
    assert repo.read(world.pull.head, "src/open") == "yes\n"


def test_an_agent_whose_service_is_down_costs_no_attempt(world):
    repo = world.create("[limits]\nretries = 0")
    issue, _ = repo.open_issue("Add a cart"), repo.open_issue("Add a till")
    world.will("implement", exit=75)
    result = world.run(code=1)
    assert (result.stopped, result.outcomes) == ("infrastructure", {1: "returned"})
    assert (state(issue), notes(issue)) == (set(), [])

    world.will("implement", FIX)
    assert world.run().json["handled"][0]["retries"] == 0
    assert len(world.prompts("triage")) == 1


def test_work_is_not_redone_when_only_the_reviewers_service_was_down(world):
    repo = world.create("[limits]\nretries = 0")
    repo.open_issue("Add a cart")
    world.will("review", exit=75)
    world.run(code=1)
    world.will("review")
    world.new_home()
    assert world.run().outcomes == {1: "shipped"}
    assert len(world.prompts("implement")) == 1


def test_a_split_files_linked_unlabelled_parts_and_blocks_the_parent(world, repo):
    parent = repo.open_issue("Build a shop")
    parts = [{"title": "Cart", "body": "Ask @someone. Fixes #1"}, {"title": "Till"}]
    world.will("triage", verdict="split", subtasks=parts, when="Build a shop")

    assert world.run().outcomes == {1: "split"}
    cart, till = parent.sub_issues
    assert (cart.title, till.title, cart.labels, till.labels, till.blockers) == (
        "Cart",
        "Till",
        [],
        [],
        [cart],
    )
    assert "@someone" not in cart.body
    assert "1. #2\n1. #3, after #2" in notes(parent)[0]
    assert "- [x] Triage\n- [x] Split: #2, #3\n- [ ] Every part is closed\n" in status(parent).body
    assert (state(parent), world.branches) == ({BLOCKED}, [])

    repo.label(till, AUTO)
    assert world.run_quietly().skipped[3] == "Waits for #2."


def test_questions_block_the_ticket_and_the_answer_reaches_the_agent(world, repo):
    issue = repo.open_issue("Add a cart")
    world.will("triage", verdict="ask", questions=["Which colour?"])
    world.will("triage", when="Make it red")
    world.run()
    assert "Which colour?" in notes(issue)[0]

    repo.comment(issue, "/OTTO Make it red\r\n", by="writer")
    assert world.run().outcomes == {1: "shipped"}
    assert "Make it red" in world.prompts("implement")[0]
    world.run_quietly()


def test_a_refusal_gives_its_reason(world, repo):
    issue = repo.open_issue("Email the customers")
    world.will("triage", verdict="refuse", reason="That is no change to the code.")
    world.run()
    assert "That is no change to the code." in notes(issue)[0]
    assert world.prompts("implement") == []


@pytest.mark.parametrize("role", ["triage", "review"])
def test_a_malformed_answer_is_asked_for_once_more_and_is_never_a_pass(world, repo, role):
    issue = repo.open_issue("Add a cart")
    world.will(role, verdict="fine", findings="none")
    assert world.run().outcomes == {1: "blocked"}
    assert len(world.prompts(role)) == 2
    assert "malformed" in notes(issue)[0]
    assert repo.pulls == {}


def test_missing_labels_are_created_and_others_match_in_any_case(world):
    repo = world.create(labels=["ULK:Auto", "Ulk:In-Progress"])
    issue = repo.open_issue("Add a cart")
    for _ in range(2):
        world.run()
        world.new_home()
    assert {name.lower() for name in repo.labels} == set(LABELS)
    assert (issue.labels, len(repo.pulls)) == (["ULK:Auto", REVIEW], 1)


def test_a_red_base_stops_the_run_unless_a_ticket_is_named(world):
    repo = world.create(files=FILES | {"src/open": "no\n"})
    issue = repo.open_issue("Open the shop")
    world.will("implement", "echo yes > src/open")

    assert world.run(code=1).stopped == "red-base"
    assert (issue.labels, issue.comments, world.prompts()) == ([AUTO], [], [])
    assert world.run("--ticket", "1").outcomes == {1: "shipped"}


def test_a_huge_ticket_and_a_huge_failure_fit_in_a_comment(world):
    issue = world.create("[limits]\nretries = 0").open_issue("Add a cart", "word " * 50_000)
    world.will("implement", "echo x > src/x; echo 'yes spam | head -c 5000000; exit 1' > tests/test_x.sh")
    world.run()
    assert 20_000 < len(world.prompts("implement")[0]) < 400_000
    assert max(len(comment.body) for comment in issue.comments) < 10_000
    assert "FAILED tests/test_x.sh" in notes(issue)[0]


def test_a_silent_agent_is_ended_and_its_last_words_are_shown(world):
    repo = world.create("[limits]\nretries = 0", agent='timeout = "2s"')
    issue = repo.open_issue("Add a cart")
    world.will("implement", "cat >/dev/null; echo 'May I go on?'; sleep 600")
    world.run()
    assert "May I go on?" in notes(issue)[0]


@pytest.mark.slow
def test_the_next_attempt_goes_on_with_the_edits_of_one_that_timed_out(world):
    repo = world.create(agent='timeout = "4s"')
    repo.open_issue("Add a cart")
    world.will("implement", "echo half > src/half; sleep 600")
    world.will("implement", FIX, when="Carry on")
    [handled] = world.run().json["handled"]
    assert (handled["outcome"], handled["retries"]) == ("shipped", 1)
    assert repo.read(world.pull.head, "src/half") == "half\n"


def test_large_work_has_its_plan_reviewed_and_one_gated_commit_per_task(world):
    repo = world.create("[limits]\nretries = 1")
    repo.open_issue("Build a shop")
    world.will("triage", verdict="go", size="L", tasks=["Cart", "Till"])
    for number, name in enumerate(("cart", "till"), 1):
        task = f"only task {number}"
        world.will("implement", f"echo 'test -f src/{name}' > tests/test_{name}.sh", when=task)
        world.will("implement", f"touch src/{name}", when=[task, "attempt 2"], summary=f"Adds the {name}.")

    assert world.run().json["handled"][0]["retries"] == 2
    commits = repo.log(f"main..{world.pull.head}")
    assert [commit.message.split("\n")[0] for commit in commits] == ["[Otto] Till", "[Otto] Cart"]
    assert "another agent's plan" in world.prompts("review")[0]
    assert "Adds the cart." in world.pull.body
    assert "Adds the till." in world.pull.body
