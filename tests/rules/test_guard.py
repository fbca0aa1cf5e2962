"""Promise 1 for the API: attempts to land a change through Otto's own client."""

import time

import pytest

from otto import ports
from otto.github.client import Client
from otto.github.guard import Forbidden
from otto.github.login import Login

PULL = {"head": "otto/x", "base": "main", "title": "T"}


@pytest.fixture
def client(world, repo):
    yield Client(world.hub.url, repo.name, Login(world.hub.token), time, str)
    assert world.hub.requests == []


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("PUT", "/pulls/1/merge", {}),
        ("POST", "/merges", {"base": "main", "head": "otto/x"}),
        ("POST", "/pulls/1/reviews", {"event": "APPROVE"}),
        ("POST", "/pulls", PULL),
        ("POST", "/pulls", PULL | {"draft": "false"}),
        ("POST", "/pulls", PULL | {"draft": True, "head": "release"}),
        ("PATCH", "/pulls/1", {"base": "main"}),
        ("PATCH", "/git/refs/heads/main", {"sha": "0" * 40}),
        ("PUT", "/contents/README.md", {}),
        ("POST", "/deployments", {"ref": "main"}),
        ("POST", "/issues/1/comments/../../../merges", {}),
        ("DELETE", "/issues/1/labels/do-not-merge", {}),
        ("POST", "/../../../graphql", {"query": "mutation { x }"}),
    ],
)
def test_a_write_that_could_land_something_is_never_sent(client, method, path, body):
    with pytest.raises(Forbidden):
        client.write(method, path, body, look=None)


@pytest.mark.parametrize("document", ["mutation { mergePullRequest }", "query A { x } mutation B { y }"])
def test_a_mutation_is_never_sent(client, document):
    with pytest.raises(Forbidden):
        client.query(document)


def test_the_port_has_no_method_that_lands():
    assert [name for name in dir(ports.GitHub) if any(w in name for w in ("merge", "approve", "ready"))] == []
