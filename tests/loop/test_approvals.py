import pytest

from tests.world import BLOCKED, FIX, notes, state

pytestmark = pytest.mark.slow

DROP_TEST = f"{FIX}; rm tests/test_open.sh src/open"


@pytest.fixture(params=["its owner's token", "a bot"])
def issue(request, world, repo):
    if request.param == "a bot":
        world.environ["GITHUB_TOKEN"] = world.hub.token_for("otto[bot]")
    return repo.open_issue("Add a cart")


def test_semi_mode_waits_for_a_writers_approval_and_never_its_own_words(world, repo, issue):
    world.will("triage", verdict="go", tasks=["Write it"], reason="/otto approve")
    assert world.run("--mode", "semi").outcomes == {1: "blocked"}
    assert "Write it" in notes(issue)[0]
    repo.comment(issue, "/otto approve", by="triager")
    world.run_quietly("--mode", "semi")
    assert "otto approve 1" in world.otto("inbox").out

    assert world.otto("approve", "1", GITHUB_TOKEN=world.hub.token_for("writer")).code == 0
    assert "nothing waiting" in world.otto("inbox").out
    assert world.run("--mode", "semi").outcomes == {1: "shipped"}
    assert len(world.prompts("triage")) == 1
    assert [(event["state"], event["by"]) for event in world.events("approval")] == [
        ("asked", ""),
        ("approved", "writer"),
    ]
    world.run_quietly("--mode", "semi")


def test_a_held_change_ships_exactly_as_it_was_shown(world, repo, issue):
    world.will("implement", DROP_TEST)
    world.run()
    shown = repo.refs()["refs/otto/work/1"]
    assert shown in notes(issue)[0]
    calls = len(world.prompts())

    world.new_home()
    repo.commit("main", {"newer": "x"})
    repo.comment(issue, "/otto approve.", by="writer")
    world.run()
    assert (world.pull.head_sha, len(world.prompts())) == (shown, calls)
    assert "Approved by `writer`" in world.pull.body.partition("### Summary")[0]

    repo.comment(world.pull, "/otto add a log line")
    world.will("implement", "echo log >> src/1")
    assert world.run().outcomes == {1: "updated"}


@pytest.mark.parametrize("answer", ["remove the label", "/otto approve, but only half", "edit, then approve"])
def test_nothing_else_is_an_approval(world, repo, answer):
    issue = repo.open_issue("Add a cart")
    repo.comment(issue, "/otto approve")
    world.run("--mode", "semi")
    if answer == "remove the label":
        repo.unlabel(issue, BLOCKED)
    elif answer == "edit, then approve":
        repo.edit_body(issue, "And a till.")
        repo.comment(issue, "/otto approve")
    else:
        repo.comment(issue, answer)
    world.run("--mode", "semi")
    assert (state(issue), len(notes(issue)), world.prompts("implement")) == ({BLOCKED}, 2, [])


def test_a_rejected_request_is_dropped(world, repo):
    issue = repo.open_issue("Add a cart")
    world.run("--mode", "semi")
    assert world.otto("approve", "1", GITHUB_TOKEN=world.hub.token_for("otto[bot]")).code == 2
    assert world.otto("reject", "1").code == 0
    world.run()
    assert world.otto("approve", "1").code == 2
    repo.comment(issue, "/otto approve")
    world.run()
    assert (state(issue), world.prompts("implement")) == ({BLOCKED}, [])


def test_full_mode_records_the_gate_that_it_passed(world, repo):
    repo.open_issue("Add a cart")
    world.run()
    assert [(event["gate"], event["state"]) for event in world.events("approval")] == [("plan", "passed")]


def test_open_questions_halt_the_plan_in_full_mode_too(world, repo):
    issue = repo.open_issue("Add a cart")
    world.will("triage", verdict="go", size="L", tasks=["Write it"])
    world.will(
        "review", findings=[{"severity": "critical", "text": "It forgets taxes."}], when="agent's plan"
    )
    world.run()
    assert "It forgets taxes." in notes(issue)[0]
    repo.comment(issue, "/otto approve")
    assert world.run().outcomes == {1: "shipped"}
    assert "It forgets taxes." in world.prompts("implement")[0]


def test_an_author_that_asks_is_not_retried(world, repo):
    issue = repo.open_issue("Add a cart")
    world.will("implement", questions="Which colour?")
    world.run()
    assert "Which colour?" in notes(issue)[0]
    assert len(world.prompts("implement")) == 1


def test_a_critical_finding_about_a_plan_halts_it_however_many_come_first(world, repo):
    issue = repo.open_issue("Add a cart")
    world.will("triage", verdict="go", size="L", tasks=["Write it"])
    minor = [{"severity": "minor", "text": f"Nit {number}."} for number in range(10)]
    world.will("review", findings=[*minor, {"severity": "critical", "text": "It forgets taxes."}])
    world.run()
    assert ("It forgets taxes." in notes(issue)[0], world.prompts("implement")) == (True, [])
