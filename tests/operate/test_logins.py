import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from otto.github.login import AppLogin
from otto.sim.protection import Ruleset
from otto.sim.wire import Response
from tests.world import ATTEMPT_ENDED, REVIEW, state


@pytest.fixture(scope="module")
def key():
    pem = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return rsa.generate_private_key(65537, 2048).private_bytes(*pem).decode()


def install_app(world, key, **options):
    (file := world.folder / "app.pem").write_text(key)
    app = str(world.hub.install_app(**options))
    world.environ |= {"GITHUB_TOKEN": None, "OTTO_APP_ID": app, "OTTO_APP_KEY_FILE": str(file)}
    return app


def minted(hub):
    return [secret for secret in hub.tokens if secret.startswith("ghs_")]


@pytest.mark.parametrize("early", [True, False])
def test_an_app_finishes_its_ticket_though_its_token_expires_in_mid_run(world, repo, key, early):
    hub, ticket = world.hub, repo.open_issue("Add a cart")
    install_app(world, key)
    repo.private = True
    if early:
        expiry = hub.faults.on(ATTEMPT_ENDED, lambda _: hub.expire_app_tokens())
    else:  # an hour passes while Otto waits
        expiry = hub.faults.rate_limit(3700, match="POST .*/pulls$")

    world.run()

    assert (expiry.hits, state(ticket), world.pull.author) == (1, {REVIEW}, "otto[bot]")
    assert len(minted(hub)) > 1
    assert not any(token in world.published() for token in minted(hub))


@pytest.mark.parametrize("signs", [False, True])
def test_an_app_keeps_to_its_requests_among_rulesets_and_strangers_commands(world, repo, key, signs):
    issue = repo.open_issue("Add a cart")
    install_app(world, key)
    repo.rulesets = [
        Ruleset(["~DEFAULT_BRANCH"], {"pull_request": {}} | ({"required_signatures": {}} if signs else {})),
        Ruleset(["~ALL"], {"commit_message_pattern": {"operator": "regex", "pattern": r"#\d+"}}),
    ]
    for number in range(30):
        repo.comment(issue, "/otto me too", by=f"fan{number}")
    assert world.run().outcomes == {1: "shipped"}

    paths = [call.path for call in world.hub.calls]
    entry_for_triage = paths.index("/repos/acme/shop/issues/1/comments")
    assert len(paths[: entry_for_triage + 1]) == 5
    assert paths.count("/repos/acme/shop/git/commits") == int(signs)
    assert (len(paths), len(world.hub.pushes)) == (17 if signs else 16, 4)


UNKNOWN = {"data": {"repository": None}, "errors": [{"type": "NOT_FOUND", "message": "Could not resolve"}]}


@pytest.mark.parametrize(
    ("match", "status", "body"),
    [("graphql", 401, {}), ("graphql", 200, UNKNOWN), ("info/refs", 403, {}), ("info/refs", 404, {})],
)
def test_a_fresh_token_that_github_does_not_know_yet_is_waited_for(world, repo, key, match, status, body):
    repo.open_issue("Add a cart")
    install_app(world, key)
    world.will("triage", verdict="ask", questions=["Which cart?"])
    fault = world.hub.faults.on(match, lambda _: Response(status, body))
    assert world.run().outcomes == {1: "blocked"}
    assert (fault.hits, len(minted(world.hub))) == (1, 1)


@pytest.mark.parametrize("renamed", [False, True])
def test_an_apps_token_is_for_one_repository_and_what_otto_needs(world, repo, key, renamed):
    repo.private = True
    if renamed:
        repo.rename("acme/store")
    install_app(world, key, lacks=["deployments", "workflows"])
    world.run()
    token = world.hub.tokens[minted(world.hub)[-1]]
    assert token.only == {repo.id}
    assert (token.allows("contents", write=True), token.allows("administration")) == (True, False)


def test_a_submodule_gets_a_token_of_its_own_that_only_reads(world, repo, key):
    hub, library = world.hub, world.hub.create("acme/library", {"a": ""})
    login = AppLogin(install_app(world, key), key, hub.url, "acme/shop", hub, lambda _: None)
    token = hub.tokens[login.for_reading("acme/library").token]
    assert token.only == {library.id}
    assert (token.allows("contents"), token.allows("contents", write=True)) == (True, False)
    assert [login.for_reading(name).token for name in ("acme/absent", "other/library")] == ["", ""]


def test_an_app_that_may_not_open_pull_requests_spends_nothing(world, repo, key):
    repo.open_issue("Add a cart")
    install_app(world, key, lacks=["pull_requests:write"])
    assert (world.run(code=1).stopped, world.prompts()) == ("refused", [])


def test_approve_uses_the_persons_token_where_runs_log_in_as_an_app(world, repo, key):
    issue = repo.open_issue("Add a cart")
    install_app(world, key)
    assert world.run("--mode", "semi").outcomes == {1: "blocked"}
    assert world.otto("approve", "1", GITHUB_TOKEN=world.hub.token_for("writer")).code == 0
    assert (issue.comments[-1].author, issue.comments[-1].body) == ("writer", "/otto approve")


def test_a_workflows_own_token_works_on_an_enterprise_server(world, repo):
    hub, ticket = world.hub, repo.open_issue("Add a cart")
    hub.enterprise = True
    world.environ |= {
        "GITHUB_TOKEN": hub.token_for("github-actions[bot]"),
        "GITHUB_API_URL": f"{hub.url}/api/v3/",
    }
    world.run()
    assert (state(ticket), world.pull.author) == ({REVIEW}, "github-actions[bot]")
    assert {request.prefix for request in hub.calls if request.kind == "rest"} == {"/api/v3"}
    world.new_home()
    world.run_quietly()
