"""The agent's code does not reach the secrets of the repository's CI."""

import pytest

from otto.daemon import pace
from otto.sim.protection import Ruleset, SimEnvironment
from tests.world import ATTEMPT_ENDED, AUTO, FILES, FIX, notes

pytestmark = pytest.mark.slow

CI = ".github/workflows/ci.yml"


def workflow(on="pull_request", job=""):
    return f"""\
on: {on}
jobs:
  test:
    {job}
    steps:
      - uses: actions/checkout@v4
      - run: make test
        env:
          KEY: ${{{{ secrets.DEPLOY_KEY }}}}
"""


def test_a_secret_within_reach_stops_the_run_until_it_is_accepted(world):
    repo = world.create(files=FILES | {CI: workflow()})
    issue = repo.open_issue("Add a cart")
    result = world.run(code=1)
    assert (result.stopped, world.prompts(), issue.labels, issue.comments) == ("ci-secrets", [], [AUTO], [])
    for said in (CI, "environment that needs approval", 'ci_secrets = ["DEPLOY_KEY"]'):
        assert said in result.err
    assert pace.rest(result.stopped, 10, 60, 0) == pace.HOUR  # a daemon does not spin on it

    repo.commit("main", {"otto.toml": world.policy('ci_secrets = ["deploy_key"]')})
    assert world.run().outcomes == {1: "shipped"}
    assert not any("/environments" in call.path for call in world.hub.calls)


@pytest.mark.parametrize(
    ("on", "environment", "classic", "ships"),
    [
        ("pull_request", SimEnvironment(reviewers=["writer"]), False, True),
        ("[push, pull_request]", SimEnvironment(branches=["main", "*"]), False, True),
        ("push", SimEnvironment(only_protected=True), True, True),
        ("push", SimEnvironment(only_protected=True), False, False),
        ("push", SimEnvironment(branches=["*/*"]), False, False),
        ("pull_request", SimEnvironment(branches=["refs/pull/*/merge"]), False, False),
        ("pull_request", SimEnvironment(), False, False),
        ("pull_request", None, False, False),
    ],
)
def test_an_environment_counts_only_if_github_would_hold_the_job_back(world, on, environment, classic, ships):
    repo = world.create(files=FILES | {CI: workflow(on, "environment: Live")})
    repo.open_issue("Add a cart")
    repo.environments = {"Live": environment} if environment else {}
    repo.protected = {"main": False} if classic else {}
    repo.rulesets = [Ruleset(["refs/heads/main"], {"deletion": {}})]
    world.will("triage", verdict="ask", questions=["Which cart?"])
    result = world.run(code=0 if ships else 1)
    assert (result.stopped == "ci-secrets", bool(world.prompts())) == (not ships, ships)


def test_a_follow_up_spends_nothing_either(world, repo):
    repo.open_issue("Add a cart")
    world.run()
    calls, head = len(world.prompts()), world.pull.head_sha
    repo.commit("main", {CI: workflow()})
    repo.review(world.pull, "CHANGES_REQUESTED", "Rename it.", by="writer")
    assert world.run(code=1).stopped == "ci-secrets"
    assert (len(world.prompts()), world.pull.head_sha) == (calls, head)


def test_a_workflow_that_arrives_in_mid_ticket_keeps_the_work_off_the_branch(world, repo):
    repo.open_issue("Add a cart")
    world.hub.faults.on(ATTEMPT_ENDED, lambda _: repo.commit("main", {CI: workflow()}))
    assert (world.run(code=1).stopped, world.branches) == ("ci-secrets", [])
    repo.commit("main", {CI: workflow("{push: {branches: [main]}}")})
    assert world.run().outcomes == {1: "shipped"}
    assert len(world.prompts("implement")) == 1


def test_an_agent_that_may_edit_workflows_cannot_help_itself_to_a_secret(world):
    repo = world.create('[paths]\nallowed = [".github/workflows/"]')
    issue = repo.open_issue("Add a cart")
    world.will("implement", f"{FIX}; mkdir -p .github/workflows; cat > {CI} <<'END'\n{workflow('push')}END")
    assert (world.run().outcomes, world.branches) == ({1: "blocked"}, [])
    assert "DEPLOY_KEY" in notes(issue)[0]


def test_a_goal_is_not_planned(world):
    world.create(files=FILES | {CI: workflow()})
    world.otto("goal", "Build a shop", "--days", "2")
    assert (world.run(code=1).stopped, world.prompts()) == ("ci-secrets", [])
