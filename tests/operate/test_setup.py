"""`otto init`, `otto doctor` and `otto status`."""

import re
import subprocess
import tomllib
from urllib.parse import parse_qsl, urlsplit

import pytest

from otto.cli import ci_secrets
from otto.rules import policy
from otto.sim.model import Model
from otto.sim.protection import Ruleset
from otto.sim.state import OWNER
from tests import needs
from tests.agents import real
from tests.world import FILES, LABELS, until

WORKFLOW = "on: pull_request\njobs: {test: {steps: [{run: 'make KEY=${{ secrets.KEY }}'}]}}"


@pytest.fixture
def checkout(world):
    (world.folder / "cwd" / ".git").mkdir()
    return world.folder / "cwd"


def install(world, name, script="echo 1.2.3"):
    """A program of that name, first on a PATH that has no real agent."""
    (folder := world.folder / "bin").mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    world.environ["PATH"] = f"{folder}:/usr/bin:/bin"


def test_init_writes_a_policy_that_otto_accepts_and_creates_the_labels(world, checkout):
    repo = world.create(labels=["ULK:Auto"])
    install(world, "codex")
    (checkout / "package.json").write_text('\ufeff{"scripts": {"test": "node --test"}}')
    (checkout / ".husky").mkdir()
    (checkout / ".husky/pre-commit").write_text("npm test")

    assert world.otto("init", "--workflow").code == 0

    written = policy.load(["otto.toml"], {"otto.toml": (checkout / "otto.toml").read_text()}, {})
    assert (written.agent.name, written.gates["test"]) == ("codex", "npm test")
    assert '"$PWD/node_modules' in written.gates["husky"]
    assert sorted(map(str.lower, repo.labels)) == sorted(LABELS)
    workflow = (checkout / ".github/workflows/otto.yml").read_text()
    assert "secrets.CODEX_API_KEY" in workflow
    assert "claude" not in workflow


def test_init_replaces_nothing(world, repo, checkout):
    (checkout / "otto.toml").symlink_to(world.folder / "elsewhere")
    (workflow := checkout / ".github/workflows/otto.yml").parent.mkdir(parents=True)
    workflow.write_text("mine")
    assert world.otto("init", "--workflow").out.count("Kept") == 2
    assert workflow.read_text() == "mine"
    assert not (world.folder / "elsewhere").exists()


def test_init_without_a_token_or_tests_still_writes_the_file_and_says_what_is_left(world, checkout):
    install(world, "gh", "exit 1")
    result = world.otto("init", GITHUB_TOKEN=None)
    assert result.code == 0
    assert "first run" in result.out
    assert "Set `test`" in result.out
    assert tomllib.loads((checkout / "otto.toml").read_text())["gates"] == {}
    assert not (checkout / ".github").exists()


def test_init_claims_no_labels_that_github_refused(world, checkout):
    world.create(labels=[])
    assert "No labels yet" in world.otto("init", GITHUB_TOKEN=world.hub.token_for("triager")).out


def test_init_offers_the_line_that_accepts_the_secrets_of_ci(world, checkout):
    subprocess.run(["git", "init", "-q", "--initial-branch", "trunk"], cwd=checkout, check=True)
    (workflow := checkout / ".github/workflows/ci.yml").parent.mkdir(parents=True)
    workflow.write_text(WORKFLOW.replace("pull_request", "{pull_request: {branches: [trunk]}}"))
    line, steps = ci_secrets.offer(checkout, lambda _: True)
    assert (tomllib.loads(line), steps) == ({"ci_secrets": ["KEY"]}, [])

    install(world, "gh", "exit 1")
    assert "ci.yml, job `test`: KEY" in world.otto("init", GITHUB_TOKEN=None).out
    written = (checkout / "otto.toml").read_text()
    assert "ci_secrets" not in tomllib.loads(written)  # nobody was there to agree
    assert tomllib.loads(written.replace("# ci_secrets", "ci_secrets"))["ci_secrets"] == ["KEY"]


def test_doctor_names_the_test_command_that_it_detected(world):
    needs.program("make")
    world.hub.create("acme/shop", FILES | {"Makefile": "test:\n\tsh run.sh\n"})
    install(world, "gh")
    assert "Detected the test command `make test`." in world.otto("doctor").out


def failed(result):
    return re.findall(r"^  FAILED +(\w+)", result.out, re.M)


def test_doctor_tries_everything_in_the_sandbox_and_neither_writes_nor_spends(world):
    needs.sandbox()
    world.create('setup = "touch ready"\n[agent]\nname = "claude"').open_issue("Add a cart")
    with Model(lambda _: pytest.fail("The operator's model was called.")) as model:
        world.environ |= real.environ("claude", model.url, world.folder / "user")
        result = world.otto("doctor", OTTO_SANDBOX="auto")
    assert (result.code, failed(result), world.hub.writes, model.requests) == (0, [], [], [])
    assert "claude ran a shell command" in result.out
    assert "Green on main: setup, test." in result.out


@pytest.mark.parametrize(
    ("lacks", "checks"),
    [
        ("checks", []),
        ("contents:write", ["push"]),
        ("issues:write", ["issues"]),
        ("pull_requests:write", ["pulls"]),
    ],
)
def test_doctor_names_the_permission_that_is_missing_and_changes_nothing(world, repo, lacks, checks):
    refs = repo.refs()
    result = world.otto("doctor", GITHUB_TOKEN=world.hub.token_for(OWNER, lacks=[lacks]))
    assert (result.code, failed(result)) == (len(checks), checks)
    assert (repo.refs(), repo.issues, repo.pulls) == (refs, {}, {})


def test_doctor_says_what_a_personal_token_costs_and_links_to_an_app(world, repo):
    result = world.otto("doctor")
    assert (result.code, "neither approve" in result.out) == (0, True)
    link = urlsplit(re.search(r"\S+/settings/apps/new\S+", result.out)[0])
    assert f"{link.scheme}://{link.netloc}{link.path}".endswith("/organizations/acme/settings/apps/new")
    asked = dict(parse_qsl(link.query))
    assert (asked["pull_requests"], asked["checks"], asked["webhook_active"]) == ("write", "read", "false")
    assert "administration" not in asked
    as_a_bot = world.otto("doctor", GITHUB_TOKEN=world.hub.token_for("github-actions[bot]")).out
    assert "settings/apps" not in as_a_bot
    assert "A title looks like `[Otto] Add a cart`." in as_a_bot


def test_doctor_shows_a_rule_an_exposed_secret_and_a_token_that_is_blind_to_ci(world):
    repo = world.create(files=FILES | {".github/workflows/ci.yml": WORKFLOW})
    repo.rulesets = [Ruleset(["~ALL"], {"required_signatures": {}})]
    result = world.otto("doctor", GITHUB_TOKEN=world.hub.token_for(OWNER, lacks=["checks", "actions"]))
    assert (result.code, failed(result)) == (1, ["rules", "ci"])
    for said in ("signed commits", 'ci_secrets = ["KEY"]', "read access to Actions."):
        assert said in result.out


def test_doctor_does_not_take_an_agent_that_starts_for_one_that_can_run_a_command(world):
    world.create('[agent]\nname = "claude"')
    install(world, "claude", """echo '{"type": "result", "subtype": "success", "result": "Done."}'""")
    assert failed(world.otto("doctor", ANTHROPIC_API_KEY="dummy")) == ["agent"]


def test_doctor_goes_on_after_a_failure(world):
    world.create('[agent]\nname = "claude"', FILES | {"src/open": "no"})
    install(world, "claude", "echo cannot find node; exit 1")
    result = world.otto("doctor", ANTHROPIC_API_KEY="dummy")
    assert (result.code, failed(result)) == (1, ["agent", "gates"])
    assert "cannot find node" in result.out
    assert "FAILED tests/test_open.sh" in result.out

    result = world.otto("doctor", GITHUB_TOKEN="ghp_wrong", OTTO_SERVICES="*:5432", OTTO_NOTIFY_URL="x")
    assert (result.code, failed(result)) == (2, ["token", "sandbox", "agent", "notify"])


def test_doctor_blames_the_agent_only_for_what_it_has_seen(world):
    world.create('[agent]\ncommand = ["sh", "/no/such/agent.sh"]')
    install(world, "gh")
    assert failed(world.otto("doctor")) == ["agent"]
    result = world.otto("doctor", GITHUB_TOKEN="ghp_wrong")
    assert (result.code, failed(result)) == (1, ["token"])


def test_status_shows_the_queue_the_holder_the_pull_requests_and_the_spend(world):
    repo, started = world.create("[limits]\nopen_prs = 2"), world.folder / "started"
    world.will("review", cost=1.25)
    for title in ("Cart", "Slow", "Last \x1b[31mone"):
        repo.open_issue(title)
    world.run("--max", "1")
    writes = len(world.hub.writes)
    shown = re.sub(r" +", " ", world.otto("status").out)
    assert len(world.hub.writes) == writes
    for fact in ("order\n #2 Slow\n #3 Last one", "#4 for #1", "Lease: free", "$1.25 of $50", "#1 shipped"):
        assert fact in shown

    world.will("triage", f"touch {started}; sleep 600")
    running = world.start()
    until(started.exists)
    assert f"held by process {running.process.pid}" in world.otto("status").out
