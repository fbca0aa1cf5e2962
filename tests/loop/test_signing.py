"""Signed commits: with real gpg and ssh keys that the tests make, and through the stand-in for a bot."""

import subprocess
import tempfile
from pathlib import Path

import pytest

from otto.sim.protection import Ruleset
from otto.sim.wire import Response
from tests import needs
from tests.world import ATTEMPT_ENDED, AUTO, FILES, FIX

pytestmark = pytest.mark.slow

ALL, MAIN, SIGNED = ["~ALL"], ["~DEFAULT_BRANCH"], {"required_signatures": {}}
ADDRESS, SIGNING = "operator@example.com", "POST .*/git/commits"
INDEX = {"src/index": "old\n"}


def configure(world, text):
    person = f"[user]\nname = Operator\nemail = {ADDRESS}\n[commit]\ngpgSign = True\n"
    (world.folder / "user/.gitconfig").write_text(person + text)


@pytest.fixture
def ssh_key(world):
    """Returns what git needs to verify it."""
    key = world.folder / "key"
    subprocess.run([needs.program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    configure(world, f"[gpg]\nformat = ssh\n[user]\nsigningKey = {key}\n")
    (allowed := world.folder / "allowed").write_text(f"{ADDRESS} {key.with_suffix('.pub').read_text()}")
    return ["-c", f"gpg.ssh.allowedSignersFile={allowed}"], {}


@pytest.fixture
def gpg_key(world):
    with tempfile.TemporaryDirectory() as home:  # a short path, for the agent's socket
        gpg = [needs.program("gpg"), "--homedir", home, "--batch", "-q", "--passphrase", ""]
        try:
            subprocess.run([*gpg, "--quick-generate-key", f"Operator <{ADDRESS}>", "ed25519"], check=True)
            configure(world, "")
            world.environ["GNUPGHOME"] = home
            yield [], {"GNUPGHOME": home}
        finally:
            subprocess.run(["gpgconf", "--homedir", home, "--kill", "gpg-agent"], check=True)


@pytest.fixture
def bot(world):
    world.environ["GITHUB_TOKEN"] = world.hub.token_for("github-actions[bot]")


def signatures(world):
    commits = world.repo.log(f"main..{world.pull.head}")
    return ["\ngpgsig " in world.repo.store.git("cat-file", "commit", each.sha) for each in commits]


def assert_the_gated_commit_was_pushed(world):
    gated = [event["commit"] for event in world.events("check") if event["name"] == "test"]
    assert gated[-1] == world.pull.head_sha
    assert f"the change is {world.pull.head_sha}" in world.pull.body


@pytest.mark.parametrize("key", ["ssh_key", "gpg_key"])
def test_the_operators_key_signs_every_commit_of_the_branch(world, repo, request, key):
    options, env = request.getfixturevalue(key)
    repo.rulesets.append(Ruleset(ALL, SIGNED))
    repo.open_issue("Add a cart")
    assert ADDRESS in world.otto("doctor").out
    assert world.run().outcomes == {1: "shipped"}
    assert_the_gated_commit_was_pushed(world)
    repo.review(world.pull, "CHANGES_REQUESTED", "More.", by="writer")
    world.will("implement", "echo more >> src/1")
    world.run()

    log = repo.store.git(*options, "log", "--format=%G? %an %ce", f"main..{world.pull.head}", **env)
    assert log == f"G maintainer {ADDRESS}\n" * 2


def test_a_key_that_does_not_work_is_found_before_anything_is_spent(world, repo):
    configure(world, "[gpg]\nformat = ssh\n[user]\nsigningKey = /no/such/key\n")
    issue = repo.open_issue("Add a cart")
    world.run(code=1)
    assert (world.prompts(), issue.labels) == ([], [AUTO])
    assert "set to sign commits, and could not" in world.events("run.ended")[-1]["error"]


def test_no_job_sees_a_key_that_lies_among_the_tools(world, repo, ssh_key):
    needs.sandbox()
    del world.environ["OTTO_SANDBOX"]
    (tools := world.folder / "tools").mkdir()
    key = Path(world.folder / "key").rename(tools / "key")
    (tools / "other").write_text("visible\n")
    configure(world, f"[gpg]\nformat = ssh\n[user]\nsigningKey = {key}\n")
    world.environ["PATH"] += f":{tools}"
    world.will("implement", f"{FIX}; cat {tools}/other {key} ~/.gitconfig | wc -c | tr -d ' ' > src/seen")
    repo.open_issue("Add a cart")
    world.run()
    assert (repo.read(world.pull.head, "src/seen"), signatures(world)) == ("8\n", [True])


@pytest.mark.usefixtures("bot")
@pytest.mark.parametrize("demand", ["branch", "base", "protection", None])
def test_github_signs_for_a_bot_where_a_rule_demands_it(world, repo, demand):
    repo.rulesets += [Ruleset(ALL if demand == "branch" else MAIN, SIGNED)] * (demand in ("branch", "base"))
    repo.protected["main"] = demand == "protection"
    repo.open_issue("Add a cart")
    main = repo.tip("main")
    assert world.run().outcomes == {1: "shipped"}
    assert (signatures(world), repo.tip("main")) == ([bool(demand)], main)
    assert_the_gated_commit_was_pushed(world)
    assert len(world.hub.pushes) <= 5
    assert len(world.hub.calls) <= 16


@pytest.mark.usefixtures("bot")
def test_what_a_hook_rewrites_is_in_the_signed_commit(world):
    repo = world.create(
        '[gates]\ntest = "sh run.sh"\npre-commit = "echo formatted > src/index"', FILES | INDEX
    )
    repo.rulesets.append(Ruleset(ALL, SIGNED))
    repo.open_issue("Add a cart")
    world.will("implement", f"{FIX}; echo raw > src/index")
    world.run()
    assert (repo.read(world.pull.head, "src/index"), signatures(world)) == ("formatted\n", [True])
    assert_the_gated_commit_was_pushed(world)
    assert len(world.hub.pushes) <= 5


@pytest.mark.usefixtures("bot")
def test_each_task_and_a_merge_of_the_base_are_signed_too(world, repo):
    repo.rulesets.append(Ruleset(ALL, SIGNED))
    repo.open_issue("Add a cart")
    world.will("triage", verdict="go", size="l", tasks=["One", "Two"])
    world.will("implement", "echo two > src/two", when="Do only task 2")
    world.run()
    repo.commit("main", {"src/two": "other\n"})
    world.will("implement", "echo both > src/two")
    assert world.run().outcomes == {1: "updated"}
    assert signatures(world) == [True] * 3


@pytest.mark.usefixtures("bot")
@pytest.mark.parametrize(
    ("match", "after"), [(SIGNING, False), (SIGNING, True), ("receive-pack .*refs/heads/", True)]
)
def test_a_kill_around_the_signing_doubles_nothing(world, repo, match, after):
    repo.rulesets.append(Ruleset(ALL, SIGNED))
    repo.open_issue("Add a cart")
    world.killed_at(match, after=after)
    world.hub.sleep(400)
    assert world.run().outcomes == {1: "shipped"}
    assert (signatures(world), len(world.branches), len(world.prompts("implement"))) == ([True], 1, 1)
    assert_the_gated_commit_was_pushed(world)


@pytest.mark.usefixtures("bot")
def test_work_that_passed_before_the_rule_came_is_signed_and_gated_again(world, repo):
    repo.open_issue("Add a cart")
    world.hub.faults.on(ATTEMPT_ENDED, lambda _: repo.rulesets.append(Ruleset(ALL, SIGNED)))
    assert world.run(code=1).stopped == "refused"
    calls = len(world.prompts())
    assert world.run().outcomes == {1: "shipped"}
    assert (signatures(world), len(world.prompts())) == ([True], calls)
    assert_the_gated_commit_was_pushed(world)


@pytest.mark.usefixtures("bot")
def test_tasks_that_were_finished_before_the_rule_came_ship_signed_as_one_commit(world, repo):
    repo.open_issue("Add a cart")
    world.will("triage", verdict="go", size="l", tasks=["One", "Two"])
    world.will("implement", when="Do only task 2", exit=75)
    world.run(code=1)
    repo.rulesets.append(Ruleset(ALL, SIGNED))
    world.will("implement", "echo two > src/two", when="Do only task 2")
    assert world.run().outcomes == {1: "shipped"}
    assert signatures(world) == [True]
    assert {"src/1", "src/two"} <= set(repo.paths(world.pull.head))
    assert_the_gated_commit_was_pushed(world)


@pytest.mark.usefixtures("bot")
@pytest.mark.parametrize("verified", [True, False])
def test_another_commit_or_an_unsigned_one_from_github_is_never_pushed(world, repo, verified):
    repo.rulesets.append(Ruleset(MAIN, SIGNED))
    repo.open_issue("Add a cart")
    answer = {"sha": repo.commit("other", {"src/other": "x"}), "verification": {"verified": verified}}
    world.hub.faults.on(SIGNING, lambda _: Response(201, answer))
    world.run(code=1)
    assert world.branches == []
    assert ("not the change" if verified else "did not sign") in world.events("run.ended")[-1]["error"]
    assert (world.run().outcomes, len(world.prompts("implement"))) == ({1: "shipped"}, 1)
