import pytest

from tests.world import ATTEMPT_ENDED, BLOCKED, BREAK, FIX, NUMBER, notes, state

pytestmark = pytest.mark.slow


def queue(world, count, policy=""):
    repo = world.create(f"[limits]\nopen_prs = 9\ntickets = 9\n{policy}")
    return [repo.open_issue(f"Ticket {number}") for number in range(1, count + 1)]


@pytest.mark.parametrize(
    ("flag", "value", "stopped"),
    [("--max-sessions", 2, "max-tickets"), ("--max-cost", 0.2, "budget"), ("--max-tokens", 2000, "budget")],
)
def test_a_cap_trips_once_it_is_reached(world, flag, value, stopped):
    queue(world, 3)
    world.will("review", cost=0.1)
    result = world.run(flag, value)
    assert (result.stopped, result.outcomes, result.eligible) == (stopped, {1: "shipped", 2: "shipped"}, [3])


def test_the_hours_are_checked_before_a_ticket(world):
    queue(world, 1)
    assert world.run_quietly("--max-hours", "0.0000001").stopped == "max-hours"


def test_the_days_spend_is_kept_in_github(world):
    queue(world, 2, "daily_usd = 1")
    world.will("review", cost=1)
    assert world.run().stopped == "budget"
    world.repo.merge(3)
    world.run()
    world.new_home()
    result = world.run()
    assert (result.stopped, result.outcomes) == ("budget", {})
    world.hub.sleep(86_400)
    assert world.run().outcomes == {2: "shipped"}


def test_a_run_past_midnight_does_not_charge_yesterday_to_today(world):
    queue(world, 1)
    world.will("implement", FIX, cost=4)
    world.will("review", cost=2)
    world.hub.faults.on(ATTEMPT_ENDED, lambda _: world.hub.sleep(86_400))
    world.run()
    assert "$2.00 of $50.00" in world.otto("status").out


def test_a_spent_run_returns_the_ticket_with_its_work(world):
    [issue] = queue(world, 1)
    world.will("implement", f"{FIX}; {BREAK}", cost=1)
    world.will("implement", "echo yes > src/open", when="FAILED")
    result = world.run("--max-cost", 1)
    assert (result.stopped, result.outcomes, state(issue)) == ("budget", {1: "returned"}, set())

    world.new_home()
    world.repo.commit("main", {"newer": "x"})
    assert world.run().json["handled"][0]["retries"] == 1
    assert [world.repo.read(world.pull.head, path) for path in ("src/1", "newer")] == ["done\n", "x"]
    assert len(world.repo.log(f"main..{world.pull.head}")) == 1


def test_a_ticket_at_its_own_cap_is_blocked(world):
    [issue] = queue(world, 1, "ticket_usd = 2")
    world.will("implement", BREAK, cost=2)
    assert world.run().outcomes == {1: "blocked"}
    assert "limits.ticket_usd" in notes(issue)[0]
    assert len(world.prompts("implement")) == 1


def test_three_tickets_in_a_row_that_fail_their_gates_end_the_run(world):
    queue(world, 4, "retries = 0")
    world.will("implement", BREAK)
    result = world.run()
    assert (result.stopped, result.eligible) == ("failure-streak", [4])


def test_a_ticket_that_repeats_itself_ends_early_and_two_end_the_run(world):
    queue(world, 3, "retries = 5")
    world.will("implement", NUMBER + BREAK)
    result = world.run()
    assert (result.stopped, result.eligible, len(world.prompts("implement"))) == ("spiral", [3], 4)


def test_a_run_that_finishes_little_ends(world):
    queue(world, 5)
    world.will("triage", verdict="refuse")
    world.will("triage", when="Ticket 2")
    result = world.run()
    assert (result.stopped, result.eligible) == ("carryover", [5])


def test_low_confidence_holds_the_first_ticket_and_stops_the_run_on_a_later_one(world):
    first, second = queue(world, 2)
    world.will("triage", verdict="go", confidence=0.5)
    result = world.run()
    assert (result.stopped, state(first), state(second)) == ("low-confidence", {BLOCKED}, set())
    assert "/otto approve" in notes(first)[0]
    assert world.run("--confidence-threshold", "0.5").outcomes == {2: "shipped"}
    assert len(world.prompts("triage")) == 2
