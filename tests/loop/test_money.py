"""Every paid call is entered first and held to the caps, and no finished work is thrown away."""

import shutil
import signal

import pytest

from otto.sim.wire import DROP
from tests.loop.stories import NO_PROOF
from tests.loop.test_goals import TASKS
from tests.world import ATTEMPT_ENDED, BLOCKED, FILES, FIX, REVIEW, ledger, notes, state, status, until


def first_write_after(world, role):
    done = len(world.prompts(role))
    return lambda request: request.is_write and len(world.prompts(role)) > done


def enters(activity):
    return lambda request: f'"running":"{activity}"' in (request.body or {}).get("body", "")


@pytest.fixture
def issue(world):
    return world.create(NO_PROOF).open_issue("Add a cart")


@pytest.mark.parametrize("stored", [True, False])
def test_a_kill_just_after_the_third_correct_attempt_ships_the_work(world, issue, stored):
    world.will("implement", "echo no$$ > src/open")
    world.will("implement", f"{FIX}; echo yes > src/open", when="attempt 3")
    world.killed_at(lambda request: request.is_write and len(world.prompts("implement")) == 3, after=stored)
    [handled] = world.run().json["handled"]
    assert (handled["outcome"], handled["retries"]) == ("shipped", 2)
    assert len(world.prompts("implement")) == (3 if stored else 4)


@pytest.mark.parametrize("role", ["triage", "review"])
def test_each_call_that_is_cut_off_is_counted_and_the_ticket_ends_blocked(world, issue, role):
    world.repo.open_issue("Add a till")
    for _ in range(3):
        world.killed_at(first_write_after(world, role))
    assert world.run().outcomes == {1: "blocked", 2: "shipped"}
    assert "killed 3 times in a row" in notes(issue)[0]
    assert "$3.00 (in part an estimate)" in status(issue).body

    world.repo.unlabel(issue, BLOCKED)
    assert world.run("--open-prs", "2").outcomes == {1: "shipped"}
    assert len(world.prompts("implement")) == 2


def test_a_change_whose_gates_kill_otto_is_not_first_in_the_queue_for_ever(world, issue):
    for _ in range(3):
        world.killed_at(enters("review"))  # which is the first write after the gates
    assert world.run().outcomes == {1: "blocked"}
    assert all(text in notes(issue)[0] for text in ("killed 3 times", "refs/otto/work/1"))
    assert (ledger(issue).spend.usd, len(world.prompts("implement"))) == (0, 1)


@pytest.mark.parametrize("role", ["triage", "implement", "review"])
def test_the_tickets_cap_holds_in_every_role_though_the_call_ends_in_an_outage(world, issue, role):
    world.will(role, exit=75, cost=12)
    world.run(code=1)
    assert world.run().outcomes == {1: "blocked"}
    assert "limits.ticket_usd" in notes(issue)[0]
    assert (len(world.prompts(role)), ledger(issue).spend.usd) == (1, 12)


def test_the_cap_holds_for_the_planning_of_a_goal(world, repo):
    world.will("goal", exit=75, cost=12, tasks=TASKS)
    assert world.otto("goal", "Open the shop").code == 1
    world.run()
    assert "limits.ticket_usd" in notes(repo.issues[1])[0]
    assert len(world.prompts("goal")) == 1


def test_the_second_try_at_a_malformed_answer_is_held_to_the_cap_too(world, issue):
    world.will("triage", verdict="fine", cost=12)
    assert (world.run().outcomes, len(world.prompts())) == ({1: "blocked"}, 1)


def test_work_that_used_up_the_tickets_cap_is_kept_and_needs_only_its_review(world, issue):
    world.will("implement", FIX, cost=10)
    assert (world.run().outcomes, world.prompts("review")) == ({1: "blocked"}, [])
    assert all(text in notes(issue)[0] for text in ("limits.ticket_usd", "refs/otto/work/1"))
    world.repo.unlabel(issue, BLOCKED)
    assert (world.run().outcomes, len(world.prompts("implement"))) == ({1: "shipped"}, 1)


def test_work_that_used_up_the_runs_cap_is_reviewed_by_the_next_run(world, issue):
    world.will("implement", FIX, cost=1)
    result = world.run("--max-cost", 1)
    assert (result.stopped, result.outcomes, world.prompts("review")) == ("budget", {1: "returned"}, [])
    world.new_home()
    assert (world.run().outcomes, len(world.prompts())) == ({1: "shipped"}, 3)


def test_work_is_kept_when_its_reviewer_times_out(world):
    issue = world.create(NO_PROOF + '[review]\ntimeout = "0.5s"').open_issue("Add a cart")
    world.will("review", "sleep 60")
    assert world.run().outcomes == {1: "blocked"}
    assert all(text in notes(issue)[0] for text in ("timed out", "refs/otto/work/1"))

    world.will("review")
    world.repo.commit("main", {"otto.toml": world.policy(NO_PROOF)})
    world.repo.unlabel(issue, BLOCKED)
    assert (world.run().outcomes, len(world.prompts("implement"))) == ({1: "shipped"}, 1)


def test_finished_work_waits_out_minutes_of_a_github_that_is_down(world, issue):
    def goes_down(_):
        world.hub.faults.outage(200)
        return DROP

    world.hub.faults.on(ATTEMPT_ENDED, goes_down)
    assert (world.run().outcomes, len(world.prompts("implement"))) == ({1: "shipped"}, 1)


def test_work_that_could_not_be_stored_at_all_costs_no_attempt(world):
    issue = world.create(NO_PROOF + "[limits]\nretries = 0").open_issue("Add a cart")
    fault = world.hub.faults.fail(ATTEMPT_ENDED, 503, times=None)
    world.run(code=1)
    fault.stop()
    assert (world.run().outcomes, state(issue)) == ({1: "shipped"}, {REVIEW})


def test_an_approval_covers_the_damage_that_was_shown_and_no_more(world):
    files = FILES | {
        name: f"test -f run.sh -a -f {name}\n" for name in ("tests/test_a.sh", "tests/test_b.sh")
    }
    repo = world.create(NO_PROOF + "[limits]\nretries = 0", files)
    issue = repo.open_issue("Add a cart")
    world.will("implement", f"{FIX}; rm tests/test_a.sh")
    world.run()
    repo.comment(issue, "/otto approve")
    world.run()
    head = world.pull.head_sha

    repo.comment(issue, "/otto tidy up")
    world.will("implement", "rm tests/test_b.sh")
    assert (world.run().outcomes, world.pull.head_sha) == ({1: "blocked"}, head)
    assert "tests/test_b.sh" in notes(issue)[-1].split("\n")[1]


@pytest.mark.parametrize("collaborators", [0, 150])
def test_a_ticket_keeps_to_its_requests_however_many_people_commented(world, issue, collaborators):
    for number in range(collaborators):
        world.hub.user(f"member{number}", "write")
    for number in range(60):
        world.repo.comment(issue, f"Me too {number}", by=f"stranger{number}")
    world.repo.comment(issue, "A hint", by="member149" if collaborators else "writer")
    before_the_first_call = []
    world.hub.faults.on(
        first_write_after(world, "triage"), lambda _: before_the_first_call.extend(world.hub.calls)
    )

    assert world.run().outcomes == {1: "shipped"}
    assert len(before_the_first_call) <= 5
    assert (len(world.hub.calls) <= 16, len(world.hub.pushes) <= 5) == (True, True)
    assert all("A hint" in prompt and "Me too" not in prompt for prompt in world.prompts())


def test_a_signal_in_the_review_keeps_the_gated_work_and_counts_as_no_kill(world, issue):
    started = world.folder / "started"
    world.will("review", f"touch {started}; sleep 60")
    otto = world.start("--json")
    until(started.exists)
    otto.signal(signal.SIGTERM)
    assert otto.wait().outcomes == {1: "returned"}
    assert (ledger(issue).spend.usd, ledger(issue).spend.cut_offs, state(issue)) == (1, 0, set())

    world.will("review")
    checks = [event for event in world.events("check") if event.get("ticket")]
    assert (world.run().outcomes, len(world.prompts("implement"))) == ({1: "shipped"}, 1)
    assert [event for event in world.events("check") if event.get("ticket")] == checks


def test_a_signal_just_after_the_author_has_ended_loses_no_work(world, issue):
    ended, reading, git = world.folder / "ended", world.folder / "reading", world.folder / "bin" / "git"
    git.parent.mkdir()
    git.write_text(
        f'#!/bin/sh\ncase "$*" in *write-tree*) mv {ended} {reading} 2>/dev/null && exec sleep 60;; esac\n'
        f'exec {shutil.which("git")} "$@"\n'
    )
    git.chmod(0o755)
    world.will("implement", f"{FIX}; touch {ended}")
    otto = world.start("--json", PATH=f"{git.parent}:{world.environ['PATH']}")
    until(reading.exists)
    otto.signal(signal.SIGTERM)
    assert otto.wait().stopped == "interrupted"

    world.new_home()
    assert (world.run().outcomes, len(world.prompts("implement"))) == ({1: "shipped"}, 1)


def test_a_file_that_is_never_pushed_does_not_cost_the_other_edits_of_an_outage(world, issue):
    scratch = "head -c 60000000 /dev/zero > big; mkdir -p .github/workflows; echo x > .github/workflows/x.yml"
    world.will("implement", f"echo half > src/half; {scratch}", exit=75)
    world.run(code=1)

    kept = world.repo.paths("refs/otto/work/1")
    assert "src/half" in kept and "big" not in kept and ".github/workflows/x.yml" not in kept
