"""The daemon's decisions, with real runs against the stand-in and on its clock."""

import gc
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from otto.agents.runner import AgentRunner
from otto.daemon.night import Used
from otto.daemon.service import wake_through_outages
from otto.model.jobs import Usage
from otto.model.options import Options
from otto.sim.state import OWNER
from tests.world import BLOCKED, FIX, REVIEW, state

pytestmark = pytest.mark.slow

HOUR, DAY = 3600, 86400


def test_five_repositories_survive_a_bad_week_with_every_ticket_accounted_for(world, vigil):
    hub = world.hub
    repos = [world.create('docs = "none"\nproof = "off"', name=f"acme/r{n}") for n in range(5)]
    world.will("triage", when="Vague", verdict="ask", questions=["Which page?"])
    tickets = [repos[0].open_issue("Monday's")]

    def start():
        return [vigil.watch(repo.name, period=12 * HOUR) for repo in repos]

    def a_day_passes():
        """The troubles that were reported meanwhile."""
        vigil.notices.clear()
        for _ in range(2):
            for watch in watches:
                watch.wake()
            hub.sleep(12 * HOUR)
            for repo in repos:
                for pull in [pull for pull in repo.pulls.values() if pull.state == "open"]:
                    repo.merge(pull)
        return sorted(report.repo for report in vigil.notices if report.error)

    everywhere, watches = [repo.name for repo in repos], start()
    assert a_day_passes() == []

    outage = hub.faults.outage()
    tickets.append(repos[1].open_issue("During the outage"))
    assert a_day_passes() == everywhere
    outage.stop()
    assert a_day_passes() == []

    hub.revoke(hub.token)
    tickets.append(repos[2].open_issue("While the token is dead"))
    vague = repos[3].open_issue("Vague")
    assert a_day_passes() == everywhere
    assert all("token" in report.error for report in vigil.notices)
    world.environ["GITHUB_TOKEN"] = hub.token_for(OWNER)
    world.new_home()
    watches = start()
    assert a_day_passes() == []

    world.will("implement", exit=75)
    tickets.append(repos[4].open_issue("While the agent is over quota"))
    assert a_day_passes() == ["acme/r4"]
    assert state(tickets[-1]) == set()
    world.will("implement", FIX)
    assert a_day_passes() == []

    assert [(ticket.state, state(ticket)) for ticket in tickets] == [("closed", set())] * 4
    assert state(vague) == {BLOCKED}
    assert [len(repo.pulls) for repo in repos] == [1, 1, 1, 0, 1]
    shipped = [entry for report in vigil.reports for entry in report.json()["handled"] if entry["pull"]]
    assert [entry["retries"] for entry in shipped] == [0] * 4


def test_a_thousand_idle_polls_use_no_quota_and_no_memory(world, repo, vigil):
    hub, watch = world.hub, vigil.watch()
    repo.open_issue("Not for Otto", labels=[])
    vigil.wakes(watch, 50, every=0)

    def used():
        hub.requests.clear()
        sys._clear_type_cache()
        gc.collect()
        return hub.quota().used + hub.quota(resource="graphql").used, sys.getallocatedblocks()

    quota, blocks = used()
    assert vigil.wakes(watch, 1000, every=0.1) == []
    assert [request.status for request in hub.requests] == [304] * 1000
    quota_after, blocks_after = used()
    assert quota_after == quota
    assert blocks_after - blocks < 500  # one object kept for each poll would make 1,000


def test_an_idle_repository_gets_a_full_run_every_quarter_of_an_hour(repo, vigil):
    assert vigil.wakes(vigil.watch(), 31) == ["backlog-empty"] * 3
    assert vigil.notices == []


def test_a_ticket_that_arrives_during_a_run_is_not_missed(world, repo, vigil):
    vigil.options = Options(dry_run=True)
    world.hub.faults.on("graphql", lambda _: repo.open_issue("Just too late"), after=True)
    vigil.wakes(vigil.watch(), 5)
    assert [len(report.json()["eligible"]) for report in vigil.reports] == [0, 1]


@pytest.mark.parametrize("lacks", [(), ("checks",)])
def test_a_red_check_on_ottos_pull_request_wakes_it_and_waiting_for_one_is_free(world, repo, vigil, lacks):
    hub, repo.private, vigil.options = world.hub, True, Options(dry_run=True)
    world.environ["GITHUB_TOKEN"] = hub.token_for(OWNER, lacks=lacks)
    repo.commit("otto/cart", {"cart": ""})
    repo.open_pull("otto/cart", "Cart")
    repo.rename("acme/store")
    watch = vigil.watch()
    vigil.wakes(watch, 1)
    quota = hub.quota().used
    assert vigil.wakes(watch, 3) == []
    assert hub.quota().used == quota
    repo.set_check("otto/cart", "build", "failure", log="no")
    assert len(vigil.wakes(watch, 2)) == 1
    repo.set_status("otto/cart", "outside", "failure")
    assert len(vigil.wakes(watch, 2)) == 1


def test_work_that_is_left_goes_on_at_the_next_wake_up(world, repo, vigil):
    vigil.options = Options(limits={"tickets": 1})
    world.will("triage", verdict="ask", questions=["Which page?"])
    tickets = [repo.open_issue("One"), repo.open_issue("Two")]
    assert vigil.wakes(vigil.watch(), 5) == ["max-tickets", "max-tickets", "backlog-empty"]
    assert [state(ticket) for ticket in tickets] == [{BLOCKED}] * 2
    assert len(vigil.notices) == 2


def test_an_outage_is_retried_less_and_less_and_told_once_the_notice_gets_through(world, repo, vigil):
    watch, vigil.delivers = vigil.watch(), False
    outage = world.hub.faults.outage()
    assert vigil.wakes(watch, 1) == ["infrastructure"]
    vigil.delivers = True
    assert len(vigil.wakes(watch, 60)) == 4
    assert len(vigil.notices) == 1
    outage.stop()
    assert vigil.wakes(watch, 10) == ["backlog-empty"]
    world.hub.faults.outage()
    vigil.wakes(watch, 10)
    assert len(vigil.notices) == 2


def test_a_bug_in_the_poll_is_shown_with_its_traceback_and_stops_no_run(world, repo, vigil):
    watch = vigil.watch()
    watch.open_poll = lambda repo, clock: 1 / 0

    assert vigil.wakes(watch, 5) == ["infrastructure", "backlog-empty"]
    assert "ZeroDivisionError" in Path(vigil.reports[0].error.rpartition(" ")[2]).read_text()


def test_a_spent_budget_leaves_the_lease_alone_and_ends_with_the_day(world, vigil):
    hub, repo = world.hub, world.create("[limits]\ndaily_usd = 1\nopen_prs = 2")
    hub.sleep(DAY - hub.time() % DAY + 21.5 * HOUR)
    world.will("review", cost=1)
    _, second = repo.open_issue("One"), repo.open_issue("Two")
    watch = vigil.watch()
    assert vigil.wakes(watch, 1) == ["budget"]
    pushes = len(hub.pushes)
    assert vigil.wakes(watch, 147) == ["budget"]
    assert len(hub.pushes) - pushes <= 2
    assert (len(vigil.notices), state(second)) == (1, set())
    vigil.wakes(watch, 4)
    assert state(second) == {REVIEW}


def test_under_cron_the_daemon_wakes_again_after_an_outage_until_it_works(world, vigil, repo):
    class Passing:
        """Stands for the daemon's stop signal, which never comes while the time passes."""

        def wait(self, seconds):
            world.hub.sleep(60)
            if len(world.prompts("implement")) == 2:
                world.will("implement", FIX)

    ticket = repo.open_issue("Add a cart")
    world.will("implement", "echo half > src/half", exit=75)

    wake_through_outages(vigil.watch(repo.name, period=60), Passing())

    assert state(ticket) == {REVIEW} and "src/half" in world.pull.body
    assert len(world.prompts("implement")) == 3


class NeverStopping:
    def __init__(self, hub):
        self.wait = lambda seconds: hub.sleep(60)


@pytest.mark.parametrize(
    ("options", "stopped"),
    [
        (Options(max_cost=3), "budget"),
        (Options(limits={"tokens": 3000}), "budget"),
        (Options(limits={"hours": 2.5}), "max-hours"),
    ],
)
def test_the_runs_of_one_wake_up_share_its_caps(world, vigil, repo, options, stopped, monkeypatch):
    ask = AgentRunner.ask

    def ask_for_an_hour(*arguments):
        world.hub.sleep(HOUR)
        return replace(ask(*arguments), usage=Usage(tokens=1000, cost_usd=1))

    monkeypatch.setattr(AgentRunner, "ask", ask_for_an_hour)
    repo.open_issue("Add a cart")
    world.will("implement", exit=75)
    vigil.options, watch = options, vigil.watch(repo.name)

    wake_through_outages(watch, NeverStopping(world.hub))

    assert (len(world.prompts()), vigil.reports[-1].stopped) == (3, stopped)
    world.hub.sleep(DAY)
    wake_through_outages(watch, NeverStopping(world.hub))
    assert len(world.prompts()) == 6


def test_tickets_before_an_outage_count_and_the_one_that_it_met_is_taken_again(world, vigil, repo):
    tickets = [repo.open_issue(title) for title in ("Add a cart", "Add a till", "Add a door")]
    world.will("implement", "echo half > src/half", when="Add a till", exit=75)
    world.will("implement", FIX, when="Carry on")
    vigil.options = Options(limits={"tickets": 2, "open_prs": 3})

    wake_through_outages(vigil.watch(repo.name), NeverStopping(world.hub))

    assert [report.stopped for report in vigil.reports] == ["infrastructure", "max-tickets"]
    assert [REVIEW in state(ticket) for ticket in tickets] == [True, True, False]


@pytest.mark.parametrize(("used", "stopped"), [(Used(seconds=1), "budget"), (Used(), "backlog-empty")])
def test_a_call_that_died_with_its_run_counts_against_that_wake_up_alone(world, vigil, repo, used, stopped):
    repo.open_issue("Add a cart")
    world.killed_at(lambda request: request.is_write and len(world.events("agent.done")) == 2)
    world.hub.sleep(HOUR)
    vigil.options = Options(max_cost=0.5)

    vigil.watch(repo.name).wake(used)

    assert [report.stopped for report in vigil.reports] == [stopped]
