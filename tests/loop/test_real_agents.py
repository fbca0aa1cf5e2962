"""Each pinned CLI, in the sandbox, takes a ticket to a draft against a scripted model."""

import json
import signal
import time

import pytest

from otto.sim.model import CACHED, INPUT, OUTPUT, Model, Script
from tests import needs
from tests.agents import real
from tests.world import AUTO, BLOCKED, ledger, notes, state
from tests.world import status as status_comment

# Codex starts quickest, so it stands for all four in the default run.
each_cli = pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name == "codex" else pytest.mark.slow) for name in real.NAMES]
)
REPLY = INPUT + CACHED + OUTPUT
CODE, TEST = "echo done > src/cart", "echo 'grep -q done src/cart' > tests/test_cart.sh"
SUMMARY = json.dumps({"summary": "Adds the cart."})


def script(prompt, author=lambda prompt: Script([f"{CODE}; {TEST}"], SUMMARY)):
    if "You are triaging" in prompt:
        return Script(text='{"verdict": "go", "kind": "fix"}')
    if "You are reviewing" in prompt:
        return Script(text='Nothing.\n{"findings": []}')
    return author(prompt) if "You are changing" in prompt else Script(text="OK")


def stopped_half_way(first):
    """An author that writes the code, is stopped as `first` says, and later adds only the test."""
    return lambda prompt: script(
        prompt, lambda _: Script([TEST], SUMMARY) if "## Carry on" in prompt else first
    )


def usage_limit(name, seconds):
    """As each vendor words it."""
    at = int(time.time() + seconds)
    if name == "codex":
        return {"error": {"type": "usage_limit_reached", "message": "Limit reached", "resets_at": at}}
    if name == "gemini":
        details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{seconds}s"}]
        return {"error": {"status": "RESOURCE_EXHAUSTED", "message": "Limit reached", "details": details}}
    headers = {"anthropic-ratelimit-unified-reset": str(at)}
    return {"error": {"type": "rate_limit_error", "message": "Limit reached"}, "headers": headers}


def set_up(world, name, model, policy=""):
    needs.sandbox()
    world.environ |= real.environ(name, model.url, world.folder / "user") | {"OTTO_SANDBOX": "auto"}
    agent = f'[agent]\nname = "{name}"\nmodel = "{real.MODELS[name]}"'
    return world.create(f"{policy}\n{agent}").open_issue("Add a cart")


def assert_shipped_whole(world, issue):
    assert world.pull.body.startswith("**Proven.**")
    assert "src/cart" in world.pull.body and "tests/test_cart.sh" in world.pull.body
    assert (ledger(issue).attempts.used, ledger(issue).attempts.retries) == (1, 0)


@pytest.mark.parametrize("name", real.NAMES)
def test_a_real_cli_takes_a_ticket_to_a_draft_and_its_sandbox_holds_no_key(world, name):
    look = f"{real.LOOK_AROUND}; grep -o 'OTTO_ROLE=i[a-z]*\\|dummy-[a-z-]*' seen.txt | sort -u; rm seen.txt"
    author = Script([look, f"{CODE}; {TEST}"], SUMMARY)
    with Model(lambda prompt: script(prompt, lambda _: author)) as model:
        issue = set_up(world, name, model)
        [handled] = world.run("--max", "1").json["handled"]
    assert_shipped_whole(world, issue)
    seen = next(request.results[0] for request in model.requests if request.results)
    assert "OTTO_ROLE=implement" in seen and real.KEY not in seen
    assert handled["cost_usd"] > 0 and not ledger(issue).spend.estimated
    assert "Adds the cart." in world.pull.body
    assert all(real.KEY in str(request.headers) for request in model.requests)
    assert real.KEY not in world.published()
    assert world.hub.token not in str(model.requests)


@each_cli
def test_a_runaway_stops_within_one_reply_of_the_cap_and_the_next_run_goes_on(world, name):
    runaway = Script([CODE, *(f"echo {number}" for number in range(100))])
    with Model(stopped_half_way(runaway)) as model:
        issue = set_up(world, name, model)
        assert world.run("--max-tokens", 5000).stopped == "budget"
        assert 5000 <= len(model.requests) * REPLY < 5000 + REPLY
        assert (issue.labels, world.repo.pulls) == ([AUTO], {})
        world.new_home()
        world.run()
    assert_shipped_whole(world, issue)


@pytest.mark.slow
def test_the_tickets_cap_blocks_it_within_one_reply_and_keeps_the_edits(world):
    with Model(stopped_half_way(Script([CODE, *["true"] * 100]))) as model:
        issue = set_up(world, "codex", model, "[limits]\nticket_usd = 0.01")
        assert world.run().outcomes == {1: "blocked"}
        spent = ledger(issue).spend.usd
        assert 0.01 <= spent < 0.01 + spent / len(model.requests)
        assert "edits so far are kept" in notes(issue)[-1]
        world.repo.unlabel(issue, BLOCKED)
        world.run()
    assert_shipped_whole(world, issue)


@each_cli
def test_a_usage_limit_in_mid_attempt_hands_the_ticket_back_with_its_edits(world, name):
    with Model(stopped_half_way(Script([CODE], status=429, **usage_limit(name, 86400)))) as model:
        issue = set_up(world, name, model)
        result = world.run(code=1)
        assert result.stopped == "infrastructure" and "past the run's hours" in result.out + result.err
        assert (issue.labels, notes(issue), len(model.requests)) == ([AUTO], [], 3)
        world.new_home()
        world.run()
    assert_shipped_whole(world, issue)


@pytest.mark.parametrize("trouble", [{"status": 429, "headers": {"retry-after": "7000"}}, {"status": 529}])
def test_overload_and_a_limit_that_ends_within_the_runs_hours_are_waited_out(world, trouble):
    with Model(stopped_half_way(Script([CODE], **trouble))) as model:
        issue = set_up(world, "codex", model)
        assert world.run().outcomes == {1: "shipped"}
    assert_shipped_whole(world, issue)
    assert [note for note in world.events("note") if note["text"].startswith("Waiting until")]


@pytest.mark.slow
def test_a_ticket_that_is_closed_during_the_wait_costs_no_further_call(world):
    def closing(prompt):
        world.repo.close(1)
        return Script(status=429, headers={"retry-after": "7000"})

    with Model(closing) as model:
        set_up(world, "codex", model)
        assert world.run().outcomes == {1: "returned"}
    assert len(model.requests) == 1


@pytest.mark.slow
@pytest.mark.parametrize("status", [400, 429, 504])
def test_an_error_that_one_ticket_causes_blocks_that_ticket_alone(world, status):
    def picky(prompt):
        return Script(status=status) if "Add the licence" in prompt else script(prompt)

    with Model(picky) as model:
        first = set_up(world, "codex", model)
        world.repo.retitle(first, "Add the licence")
        world.repo.open_issue("Add a cart")
        assert world.run().outcomes == {1: "blocked", 2: "shipped"}
    assert state(first) == {BLOCKED} and f"answered {status}" in notes(first)[-1]


@pytest.mark.slow
@pytest.mark.parametrize("status", [400, 401, 429])
def test_a_model_that_refuses_everything_is_infrastructure_and_leaves_the_ticket_as_it_was(world, status):
    with Model(lambda _: Script(status=status)) as model:
        issue = set_up(world, "codex", model)
        assert world.run(code=1).stopped == "infrastructure"
    assert (issue.labels, notes(issue)) == ([AUTO], [])
    assert "in the queue" in status_comment(issue).body


@pytest.mark.slow
def test_a_signal_keeps_the_edits_and_charges_only_what_was_counted(world):
    def signalling(prompt):
        if len(model.requests) == 3:
            world.started[-1].signal(signal.SIGTERM)
        return stopped_half_way(Script([CODE, "sleep 60"]))(prompt)

    with Model(signalling) as model:
        issue = set_up(world, "codex", model)
        assert world.run().stopped == "interrupted"
        assert ledger(issue).spend.usd < 0.1
        world.new_home()
        world.run()
    assert_shipped_whole(world, issue)


@pytest.mark.slow
def test_a_killed_call_is_charged_what_was_counted(world):
    def killing(prompt):
        if len(model.requests) == 12:
            world.started[-1].signal()
        return script(prompt, lambda _: Script(["true"] * 100))

    with Model(killing) as model:
        issue = set_up(world, "codex", model, "[limits]\nticket_usd = 0.03")
        assert world.otto().code == -9
        paid, before = 11 * ledger(issue).spend.last_usd["triage"], ledger(issue).spend
        assert before.running == "implement" and before.counted > 0.03 / 10
        world.new_home()
        world.repo.unlabel(issue, AUTO)
        world.run()
    spend = ledger(issue).spend
    assert spend.estimated and paid * 0.9 <= spend.usd <= paid * 1.2
