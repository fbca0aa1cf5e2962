"""Today's Otto carries on from what the first release left on GitHub and on disk.

The files in version1/ were written by that release, run against the stand-in: for each scene the issues,
pull requests and deployments as JSON, and the repository as a `git fast-export` stream. They never change.
"""

import json
import shutil
import sys
from pathlib import Path

import pytest

from otto.model.ledger import VERSION
from otto.sim import agent
from otto.sim.state import Issue, SimComment, SimDeployment, SimEvent, SimPull
from tests.loop.test_goals import DAY
from tests.world import AUTO, BLOCKED, LABELS, REVIEW, ledger, notes, state, status

pytestmark = pytest.mark.slow

SCENES = Path(__file__).parent / "version1"


def load(world, scene):
    hub, saved = world.hub, json.loads((SCENES / f"{scene}.json").read_text())
    repo = world.repo = hub.create("acme/shop")
    repo.store.git("fast-import", "--quiet", data=(SCENES / f"{scene}.git-export").read_bytes())
    assert repo.refs() == saved["refs"]
    hub.sleep(saved["time"] + 600 - hub.time())  # a dead holder's lease has run out
    while hub.next_id() < saved["next_id"]:
        pass
    for label in LABELS:
        repo.create_label(label)
    for kind, items, place in ((Issue, saved["issues"], repo.issues), (SimPull, saved["pulls"], repo.pulls)):
        for fields in items:
            comments = [SimComment(**comment) for comment in fields.get("comments", ())]
            events = [SimEvent(**event) for event in fields.get("events", ())]
            item = kind(repo=repo, **fields | {"comments": comments, "events": events})
            place[item.number] = item
            hub.comments |= {comment.id: (item, comment) for comment in comments}
    for issue in repo.issues.values():
        issue.sub_issues = [repo.issues[number] for number in issue.sub_issues]
    repo.deployments = [SimDeployment(**fields) for fields in saved["deployments"]]
    repo._last_number = len(repo.issues) + len(repo.pulls)

    program = world.folder / "bin" / "scripted-agent"  # which the scenes' otto.toml names
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\nexec {sys.executable} -SE {agent.__file__} {world.script}\n")
    program.chmod(0o755)
    world.environ["PATH"] = f"{program.parent}:{world.environ['PATH']}"
    assert '"v":1,' in status(repo.issues[1]).body
    return repo, repo.issues[1]


def test_a_draft_in_review_is_followed_up_and_closed(world):
    repo, issue = load(world, "draft-in-review")
    assert world.run_quietly().json["next"] == "Review #2."

    repo.review(2, "CHANGES_REQUESTED", "Say who bought it.", by="writer")
    world.will("implement", "echo buyer >> src/1", summary="Names the buyer.", cost=0.1)
    [handled] = world.run().json["handled"]
    assert (handled["outcome"], handled["cost_usd"]) == ("updated", 0.7)
    assert "add a log line" not in world.prompts("implement")[0].partition("## Feedback")[2]
    assert all(text in world.pull.body for text in ("Adds the cart.", "Logs it.", "Names the buyer."))
    assert (ledger(issue).v, len(issue.comments), len(notes(world.pull))) == (VERSION, 1, 2)

    repo.merge(2)
    world.run()
    assert (issue.labels, issue.state) == ([AUTO], "closed")


def test_a_draft_whose_ledger_is_lost_is_found_by_its_closing_line(world):
    repo, issue = load(world, "draft-in-review")
    repo.delete_comment(status(issue))
    repo.unlabel(issue, REVIEW)
    world.run()
    assert (len(repo.pulls), ledger(issue).delivery.pull, world.prompts()) == (1, 2, [])


def test_a_held_change_ships_on_its_approval_exactly_as_it_was_shown(world):
    repo, issue = load(world, "held-change")
    shown = repo.refs()["refs/otto/work/1"]
    assert "otto approve 1" in world.otto("inbox").out

    repo.comment(issue, "/otto approve", by="writer")
    assert world.run().outcomes == {1: "shipped"}
    assert (world.pull.head_sha, world.prompts()) == (shown, [])
    assert "Approved by `writer`" in world.pull.body


def test_an_approval_that_was_stored_as_text_is_asked_for_again_and_then_holds(world):
    repo, issue = load(world, "approved-as-text")
    head = world.pull.head_sha
    world.will("implement", "echo more >> src/1")
    repo.comment(2, "/otto log more")
    assert world.run().outcomes == {1: "blocked"}
    assert all(text in notes(issue)[-1] for text in ("tests/test_open.sh", "/otto approve"))
    assert (world.pull.head_sha, len(world.prompts("implement"))) == (head, 1)

    repo.comment(issue, "/otto approve")
    assert world.run().outcomes == {1: "updated"}
    repo.comment(2, "/otto log still more")
    assert world.run().outcomes == {1: "updated"}
    assert (state(issue), repo.read(world.pull.head, "tests/test_open.sh")) == ({REVIEW}, None)


def test_work_that_was_cut_off_in_the_gates_ships_without_another_attempt(world):
    repo, _ = load(world, "killed-in-the-gates")
    stored = repo.refs()["refs/otto/work/1"]
    [handled] = world.run().json["handled"]
    assert (handled["outcome"], handled["retries"], handled["cost_usd"]) == ("shipped", 0, 0.8)
    assert (world.pull.head_sha, world.prompts()) == (stored, world.prompts("review"))


def test_an_attempt_that_was_cut_off_is_charged_and_made_again(world):
    load(world, "killed-in-an-attempt")
    [handled] = world.run().json["handled"]
    assert (handled["outcome"], handled["retries"], handled["cost_usd"]) == ("shipped", 0, 1)
    assert world.prompts("triage") == []


def test_a_goal_goes_on_under_the_approval_that_it_has(world):
    repo, goal = load(world, "goal")
    world.run_quietly()
    repo.merge(4)
    world.hub.sleep(2 * DAY)
    world.run()
    assert state(repo.issues[3]) == {BLOCKED}
    repo.comment(3, "/otto approve", by="writer")
    assert world.run().outcomes == {3: "shipped"}
    repo.merge(5)
    world.run()
    assert (goal.state, len(repo.issues), world.prompts("goal")) == ("closed", 3, [])
    assert all(text in notes(goal)[-1] for text in ("merged in #4", "merged in #5", "$0.50"))


def test_a_release_goes_on_from_the_environment_that_it_had_reached(world):
    repo, issue = load(world, "release-midway")
    record = world.folder / "deployed"
    world.environ |= {"OTTO_DEPLOY": "1", "OTTO_DEPLOY_ENV": "DEPLOYED", "DEPLOYED": str(record)}
    repo.comment(issue, "/otto approve", by="writer")
    world.run()
    assert record.read_text() == f"production {world.pull.merge_sha}\n"
    assert (issue.labels, [each.state for each in repo.deployments]) == ([AUTO], ["success", "success"])


@pytest.mark.parametrize("source", ["the lease", "the ledger"])
def test_the_days_spend_still_counts(world, source):
    repo, issue = load(world, "day-spent")
    if source == "the lease":
        repo.delete_issue(issue)
    else:
        repo.set_ref("refs/otto/lease", None)
    assert (world.run().stopped, world.prompts()) == ("budget", [])
    assert "$3.00 of $3.00" in world.otto("status").out
    world.hub.sleep(DAY)
    assert world.run().outcomes == {2: "shipped"}


def test_its_logs_are_replayed_and_added_to(world):
    load(world, "draft-in-review")
    shutil.copytree(SCENES / "home", world.home)
    before = (world.home / "autopilot.jsonl").read_text()
    assert "Logs it." in world.otto("replay").out
    assert "#1 updated" in world.otto("status").out
    assert world.otto("replay", "--html", "run.html").code == 0
    assert "Add a cart" in (world.folder / "cwd" / "run.html").read_text()
    world.run()
    after = (world.home / "autopilot.jsonl").read_text()
    assert (after.startswith(before), len(after.splitlines())) == (True, 3)
