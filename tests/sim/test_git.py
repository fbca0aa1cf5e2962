import random

import pytest

BOTH = ("--atomic", "HEAD:refs/heads/topic", "HEAD:refs/otto/lease")


@pytest.mark.parametrize("version", [0, 2])
def test_both_protocols_fetch_many_refs(repo, clone, version):
    # So many wants make git compress its request.
    shas = [repo.commit(f"b{number}", {"a": str(number)}) for number in range(25)]
    assert clone.run("-c", f"protocol.version={version}", "fetch").returncode == 0
    assert clone.run("rev-parse", "origin/b24").stdout.strip() == shas[-1]
    assert any(request.headers.get("content-encoding") == "gzip" for request in repo.hub.requests)


def test_a_large_push_is_one_write_and_moves_the_pull_request(hub, repo, clone):
    repo.commit("topic", {"a": "1"})
    pull = repo.open_pull("topic", "Topic")
    hub.sleep(5)
    clone.commit("big", data := random.Random(0).randbytes(1_200_000))
    assert clone.push("--force", *BOTH).returncode == 0
    [push] = hub.writes
    assert push.headers["transfer-encoding"] == "chunked"
    assert {update.ref for update in push.updates} == {"refs/heads/topic", "refs/otto/lease"}
    assert repo.read_bytes("refs/pull/1/head", "big") == data
    assert (pull.head_sha, pull.updated_at) == (repo.sha("topic"), hub.now())


def test_an_atomic_push_that_loses_a_race_moves_nothing(hub, repo, clone):
    hub.faults.on(lambda request: request.updates, lambda _: repo.set_ref("refs/otto/lease", "main"))
    clone.commit("a", b"1")
    assert clone.push(*BOTH).returncode != 0
    assert repo.tip("topic") is None


@pytest.mark.parametrize(
    ("setting", "value", "said"),
    [("ruleset", ["refs/heads/*"], "GH013"), ("atomic", False, "--atomic"), ("archived", True, "archived")],
)
def test_a_repository_can_refuse_a_push(repo, clone, setting, value, said):
    setattr(repo, setting, value)
    assert said in clone.push(*BOTH).stderr
    assert list(repo.refs()) == ["refs/heads/main"]


def test_a_push_needs_the_right(hub, repo, clone):
    assert "Authentication failed" in clone.push(*BOTH, token="wrong").stderr
    assert "denied to triager" in clone.push(*BOTH, token=hub.token_for("triager", "triage")).stderr
    assert "hidden ref" in clone.push("HEAD:refs/pull/1/head").stderr
    assert list(repo.refs()) == ["refs/heads/main"]


@pytest.mark.parametrize("branch", ["topic", "new"])
def test_a_workflow_file_needs_its_own_permission(hub, repo, clone, branch):
    token = hub.token_for("otto[bot]", lacks=["workflows"])
    clone.commit("a", b"1")
    assert clone.push(*BOTH, token=token).returncode == 0
    before = repo.refs()
    clone.commit(".github/workflows/ci.yml", b"on: push")
    assert "refusing to allow" in clone.push(f"HEAD:refs/heads/{branch}", token=token).stderr
    assert repo.refs() == before


@pytest.mark.parametrize("ref", ["refs/heads/new", "refs/otto/work/1"])
def test_a_new_ref_whose_workflows_are_older_than_the_default_branchs_needs_it_too(hub, repo, clone, ref):
    clone.commit(".github/workflows/ci.yml", b"on: push")
    assert clone.push("HEAD:refs/heads/main").returncode == 0
    repo.commit("main", {".github/workflows/ci.yml": "on: pull_request"})
    clone.commit("a", b"1")
    token = hub.token_for("otto[bot]", lacks=["workflows"])
    assert "refusing to allow" in clone.push(f"HEAD:{ref}", token=token).stderr


def test_a_person_commits_any_name_and_merges(repo):
    repo.commit("topic", {'ü "x"\n.txt': "é", "README.md": None}, "Rename", by="writer")
    repo.commit("main", {"b": b"\xff"})
    pull = repo.open_pull("topic", "Topic")
    assert repo.merge(pull) == repo.sha("main") == pull.merge_sha
    assert (repo.read("main", 'ü "x"\n.txt'), repo.read("main", "README.md")) == ("é", None)
    assert ("writer", "Rename") in [commit[1:] for commit in repo.log("main")]
