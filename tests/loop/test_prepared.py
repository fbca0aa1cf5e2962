"""Every role starts from what setup made, over tickets, runs and kills."""

import pytest

from tests.world import ATTEMPT_ENDED, FILES, FIX

TOOL = "mkdir env; pwd > env/where"
USE = '[ "$(cat env/where)" = "$PWD" ] && [ ! -e env/planted ] && [ ! -e ~/planted ]'


@pytest.fixture
def log(world):
    """Setup, and each agent that finds a clean and working copy, add a line to it."""
    log = world.folder / "log"
    world.create(
        f"setup = '{TOOL}; echo setup >> {log}'", FILES | {"tests/test_env.sh": USE, ".gitignore": "env/\n"}
    )
    spoil = f"{USE} && echo $OTTO_ROLE >> {log}; touch env/planted ~/planted; echo > env/where"
    world.will("implement", f"{FIX}; {spoil}")
    for role in ("triage", "review"):
        world.will(role, f"{spoil}; echo no > src/open")
    world.repo.open_issue("Add a cart")
    return log


def test_setup_runs_once_for_all_roles_tickets_and_runs(world, log):
    world.repo.open_issue("Add a till")
    assert world.run("--max", 1).outcomes == {1: "shipped"}
    world.repo.commit("main", {"README.md": "# A shop\n"}, "Reword")
    assert world.run("--open-prs", 2).outcomes == {2: "shipped"}

    assert log.read_text().split() == ["setup", *["triage", "implement", "review"] * 2]


def test_a_kill_costs_no_setup_and_leaves_nothing_of_the_agents_in_use(world, log):
    home = world.environ["OTTO_HOME"]
    world.killed_at(ATTEMPT_ENDED)

    assert world.run(OTTO_HOME=home).outcomes == {1: "shipped"}
    assert log.read_text().split() == ["setup", "triage", "implement", "implement", "review"]
