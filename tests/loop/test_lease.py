import json
import signal

import psutil
import pytest

from tests.world import ATTEMPT_ENDED, AUTO, BLOCKED, BREAK, FIX, REVIEW, notes, state, status, until

pytestmark = pytest.mark.slow


@pytest.fixture
def slow(world):
    """An author that says when it has started, and waits to be let go."""
    started, go = world.folder / "started", world.folder / "go"
    world.will(
        "implement",
        f"{FIX}; sleep 600 & echo $! > {started}.new; mv {started}.new {started}; until [ -e {go} ]; "
        "do sleep 0.05; done",
    )
    return started, go


def test_eight_ottos_at_once_make_one_pull_request(world, repo):
    issue = repo.open_issue("Add a cart")
    repo.open_issue("Add a till")
    ottos = [world.start("--json", OTTO_HOME=str(world.folder / f"home-{n // 2}")) for n in range(8)]
    results = [otto.wait() for otto in ottos]
    assert [result.code for result in results] == [0] * 8
    assert (len(repo.pulls), len(issue.comments), len(world.prompts("implement"))) == (1, 1, 1)


def test_what_was_read_before_another_otto_let_go_is_read_again(world, repo):
    repo.open_issue("Add a cart")

    def another_otto_does_it_all(_):
        assert world.run(OTTO_HOME=str(world.folder / "home-other")).outcomes == {1: "shipped"}

    world.hub.faults.on("receive-pack", another_otto_does_it_all)
    assert world.run().outcomes == {}
    assert len(world.prompts()) == 3


def test_age_alone_frees_nothing(world, repo, slow):
    started, go = slow
    repo.open_issue("Add a cart")
    first = world.start("--json", OTTO_LEASE_SECONDS="2")
    until(started.exists)
    began = world.hub.time()
    until(lambda: world.hub.time() > began + 6)
    assert world.run(OTTO_LEASE_SECONDS="2").stopped == "busy"
    go.touch()
    assert first.wait().outcomes == {1: "shipped"}
    assert len(world.prompts("implement")) == 1


def test_a_holder_that_was_frozen_past_its_lease_pushes_and_opens_nothing(world, repo):
    issue = repo.open_issue("Add a cart")
    frozen = world.hub.faults.on(ATTEMPT_ENDED, lambda _: world.started[0].signal(signal.SIGSTOP), after=True)
    first = world.start("--json", OTTO_LEASE_SECONDS="2")
    until(lambda: frozen.hits)
    world.hub.sleep(10)
    world.new_home()
    assert world.run().outcomes == {1: "shipped"}
    refs, writes, ledger = repo.refs(), len(world.hub.writes), status(issue).body

    first.signal(signal.SIGCONT)
    assert first.wait().stopped == "busy"
    assert (repo.refs(), status(issue).body, len(repo.pulls), state(issue)) == (refs, ledger, 1, {REVIEW})
    assert [write for write in world.hub.writes[writes:] if write.kind == "rest"] == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_hands_the_ticket_back_and_leaves_no_process(world, repo, slow, number):
    started, go = slow
    issue = repo.open_issue("Add a cart")
    otto = world.start("--json")
    until(started.exists)
    family = [
        psutil.Process(int(started.read_text())),
        *psutil.Process(otto.process.pid).children(recursive=True),
    ]
    otto.signal(number)
    result = otto.wait()
    assert (result.code, result.stopped, result.outcomes) == (0, "interrupted", {1: "returned"})
    assert issue.labels == [AUTO]
    assert [process for process in family if process.is_running() and process.status() != "zombie"] == []

    go.touch()
    [handled] = world.run().json["handled"]
    assert (handled["retries"], handled["cost_usd"]) == (0, 1)


def test_kills_do_not_buy_more_attempts(world, repo):
    issue = repo.open_issue("Add a cart")
    world.will("implement", BREAK, exit=1)
    for attempt in (1, 2, 3):
        world.killed_at(
            lambda request, attempt=attempt: request.is_write and len(world.events("agent.done")) > attempt
        )
    world.run()
    assert (len(world.prompts("implement")), state(issue), len(notes(issue))) == (3, {BLOCKED}, 1)
    assert "$3.00 (in part an estimate)" in status(issue).body
    assert json.loads(repo.log("refs/otto/lease")[0].message)["spent"] == 3


def test_the_working_copies_of_a_killed_run_go_with_the_next(world, repo):
    repo.open_issue("Add a cart")
    home = world.home
    world.killed_at(ATTEMPT_ENDED)
    assert list((home / "work").iterdir())
    world.run(OTTO_HOME=str(home))
    assert list((home / "work").iterdir()) == []


def test_a_signal_just_after_the_draft_is_opened_still_reports_it(world, repo):
    issue = repo.open_issue("Add a cart")
    world.hub.faults.on("POST .*/pulls$", lambda _: world.started[0].signal(signal.SIGTERM), after=True)
    result = world.run()
    assert (result.stopped, result.outcomes, state(issue)) == ("interrupted", {1: "shipped"}, {REVIEW})


def test_a_lease_that_github_refuses_fails_the_run_and_blames_no_ticket(world, repo):
    issue = repo.open_issue("Add a cart")
    repo.ruleset = ["refs/otto/*"]
    result = world.run(code=1)
    assert (result.stopped, result.eligible, issue.comments) == ("infrastructure", [1], [])
    assert "GH013" in result.err
