import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.world import ATTEMPT_ENDED, REVIEW, state


@pytest.mark.parametrize("early", [True, False])
def test_an_app_finishes_its_ticket_though_its_token_expires_in_mid_run(world, repo, early):
    hub, key, ticket = world.hub, world.folder / "app.pem", repo.open_issue("Add a cart")
    pem = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    key.write_bytes(rsa.generate_private_key(65537, 2048).private_bytes(*pem))
    repo.private = True
    if early:
        expiry = hub.faults.on(ATTEMPT_ENDED, lambda _: hub.expire_app_tokens())
    else:  # an hour passes while Otto waits
        expiry = hub.faults.rate_limit(3700, match="POST .*/pulls$")

    world.run(GITHUB_TOKEN=None, OTTO_APP_ID=str(hub.install_app()), OTTO_APP_KEY_FILE=str(key))

    assert (expiry.hits, state(ticket), world.pull.author) == (1, {REVIEW}, "otto[bot]")
    minted = [token for token in hub.tokens if token.startswith("ghs_")]
    assert len(minted) > 1
    assert not any(token in world.published() for token in minted)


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
