"""Every role starts from what setup made, over tickets, runs and kills."""

import json
import os
import sys
import tempfile
from pathlib import Path

import pytest

from tests import needs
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


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["auto", "user"])
def test_a_virtualenv_serves_a_later_run_in_each_sandbox_and_is_not_written_again(world, kind):
    if kind == "auto":
        needs.sandbox()
    elif sys.platform != "linux" or os.getuid():
        pytest.skip("needs root on Linux")
    setup = "python3 -m venv --without-pip .venv; pwd > .venv/where; ln .venv/where .venv/too"
    works = '[ "$(cat .venv/where)" = "$PWD" ] && .venv/bin/python -c pass'
    agent = f"""{works} && echo > .venv/too || exit 1
        case $OTTO_ROLE in
        triage) echo '{{"verdict": "go", "kind": "fix"}}' ;;
        review) echo '{{"findings": []}}' ;;
        implement) {FIX} ;;
        esac"""
    policy = f'setup = "{setup}"\nproof = "off"\n[network]\nopen = true\n'
    policy += f'[agent]\nname = "command"\ncommand = {json.dumps(["sh", "-c", agent])}'
    repo = world.create(policy, FILES | {"tests/test_env.sh": works})
    stamps, path = [], "/usr/local/bin:/usr/bin:/bin"  # with no toolchain in a home
    with tempfile.TemporaryDirectory(dir="/tmp") as home:  # not tmp_path, which no other user may enter
        for number in (1, 2):
            issue = repo.open_issue(f"Add cart {number}")
            result = world.run("--open-prs", 2, OTTO_SANDBOX=kind, OTTO_HOME=home, PATH=path)
            [work] = Path(home).glob("prepared/*/copy/work")
            stamps.append([(work / name).stat().st_ctime_ns for name in ("README.md", ".venv/pyvenv.cfg")])
            assert result.outcomes == {issue.number: "shipped"}
            assert ("Running setup" in result.err) == (number == 1)
    assert stamps[0] == stamps[1]
