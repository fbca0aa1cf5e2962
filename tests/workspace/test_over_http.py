"""The mirror and the lease against the stand-in GitHub."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from otto.model.errors import Outage, Refused
from otto.sim.hub import Hub
from tests.workspace.origin import MAIN
from tests.world import World

BRANCH = "refs/heads/otto/fix"


@pytest.fixture
def hub(tmp_path):
    with Hub(tmp_path / "hub") as hub:
        yield hub


@pytest.fixture
def repo(hub):
    return hub.create("acme/shop", {"app.py": "one\n"})


@pytest.fixture
def mirror(hub, repo, open_mirror):
    return open_mirror(repo.clone_url, lambda: hub.token)


def test_a_fetch_and_a_take_are_five_requests_all_with_the_token(hub, lease):
    assert [(request.status, bool(request.login)) for request in hub.requests] == [(200, True)] * 5


def test_of_eight_takers_exactly_one_wins(hub, repo, open_mirror, new_lease):
    leases = [new_lease(open_mirror(repo.clone_url, lambda: hub.token)) for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(lambda lease: lease.take(), leases)) == 1


def test_an_app_token_that_is_revoked_just_before_a_push_is_replaced(tmp_path, hub):
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (tmp_path / "key.pem").write_bytes(key)
    world = World(hub, tmp_path)
    world.create().open_issue("Add a cart")
    hub.faults.on("receive-pack .*refs/heads/", lambda _: hub.expire_app_tokens())
    app = {"OTTO_APP_ID": str(hub.install_app()), "OTTO_APP_KEY_FILE": str(tmp_path / "key.pem")}

    assert world.run(GITHUB_TOKEN=None, **app).outcomes == {1: "shipped"}
    assert 401 in [request.status for request in hub.requests]


def test_a_ruleset_is_passed_on_and_not_tried_again(hub, repo, lease, fix):
    repo.ruleset.append("refs/heads/otto/*")
    with pytest.raises(Refused, match="GH013"):
        lease.push({BRANCH: fix})
    assert len(hub.pushes) == 2
    lease.push({"refs/otto/work/1": fix})


@pytest.mark.parametrize(
    ("lacks", "reason"), [("workflows", "refusing to allow"), ("contents:write", "denied")]
)
def test_a_missing_permission_is_named(hub, repo, mirror, base, lease, lacks, reason):
    hub.token = hub.token_for("limited", "write", lacks=[lacks])
    commit = mirror.commit(mirror.edit(base, {".github/workflows/ci.yml": b""}), [base], "CI")
    with pytest.raises(Refused, match=reason):
        lease.push({BRANCH: commit})
    assert BRANCH not in repo.refs()


@pytest.mark.parametrize("status", [0, 502])
def test_a_push_that_arrived_unseen_counts_though_the_branch_moved_on(hub, repo, lease, fix, status):
    hub.faults.on(BRANCH, lambda _: repo.commit("otto/fix", {"theirs": "x"}), after=True)
    hub.faults.fail(BRANCH, status, after=True)
    lease.push({BRANCH: fix})

    assert repo.sha("otto/fix~") == fix


def test_a_move_that_arrived_just_before_an_outage_is_still_ottos_own(hub, repo, lease, fix):
    outages = []
    hub.faults.on(BRANCH, lambda _: outages.append(hub.faults.outage()), after=True)
    hub.faults.fail(BRANCH, after=True)
    with pytest.raises(Outage, match="503"):
        lease.push({BRANCH: fix})
    outages[0].stop()

    lease.push({"refs/otto/work/1": fix})
    assert repo.refs()["refs/otto/work/1"] == fix


@pytest.mark.parametrize("seed", range(2))
def test_it_gets_through_when_one_request_in_five_fails(hub, repo, mirror, new_lease, seed):
    hub.faults.flaky(0.2, seed)
    base = mirror.fetch(MAIN)[MAIN]
    commit = mirror.commit(base, [base], "Work")
    lease = new_lease(mirror)
    assert lease.take()
    lease.push({BRANCH: commit})
    lease.release()

    assert repo.refs()[BRANCH] == commit
    assert lease.holder() is None


@pytest.mark.parametrize("atomic", [True, False])
@pytest.mark.parametrize("status", [0, 502])
def test_no_lost_answer_is_taken_for_a_rival_or_a_refusal(hub, repo, mirror, fix, new_lease, status, atomic):
    repo.atomic = atomic
    lease = new_lease(mirror)
    hub.faults.fail("refs/otto/lease", status, after=True)
    assert lease.take()
    hub.faults.fail(BRANCH, status, after=True)
    lease.push({BRANCH: fix})
    assert repo.refs()[BRANCH] == fix
