import os
import subprocess

import pytest
import requests
from github import Auth, Github

from otto.sim.hub import Hub


@pytest.fixture
def hub(tmp_path):
    with Hub(tmp_path / "hub", frozen=True) as hub:
        yield hub


@pytest.fixture
def repo(hub):
    return hub.create("acme/shop", files={"README.md": "# Shop\n", "src/cart.py": "total = 0\n"})


@pytest.fixture
def client(hub):
    def connect(token=None, auth=None):
        quick = {"retry": None, "seconds_between_requests": None, "seconds_between_writes": None}
        return Github(base_url=hub.url, auth=auth or Auth.Token(token or hub.token), lazy=True, **quick)

    return connect


@pytest.fixture
def api(client, repo):
    return client().get_repo("acme/shop")


@pytest.fixture
def send(hub):
    """A bare request. A path without a leading slash is one in the repository."""
    with requests.Session() as session:
        session.trust_env = False

        def send(method, path, body=None, token=None, headers=None, **options):
            url = hub.url + (path if path.startswith("/") else f"/repos/acme/shop/{path}")
            headers = {"Authorization": f"token {token or hub.token}", **(headers or {})}
            return session.request(method, url, json=body, headers=headers, allow_redirects=False, **options)

        yield send


@pytest.fixture
def ask(send, repo):
    def ask(query, token=None, **variables):
        if not query.startswith(("query", "{")):
            query = f'{{ repository(owner: "acme", name: "shop") {{ {query} }} }}'
        body = {"query": query, "variables": {"owner": "acme", "name": "shop", **variables}}
        return send("POST", "/graphql", body, token).json()

    return ask


class Clone:
    def __init__(self, repo, path):
        self.repo, self.path = repo, path
        path.mkdir()
        self.run("clone", self.url(), ".")

    def url(self, token=None):
        return self.repo.clone_url.replace("//", f"//x-access-token:{token or self.repo.hub.token}@")

    def run(self, *arguments):
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_TERMINAL_PROMPT": "0"}
        command = ["git", "-c", "user.name=writer", "-c", "user.email=writer@example.com", *arguments]
        return subprocess.run(command, cwd=self.path, env=env, capture_output=True, text=True)

    def commit(self, path, data):
        (self.path / path).parent.mkdir(parents=True, exist_ok=True)
        (self.path / path).write_bytes(data)
        self.run("add", ".")
        self.run("commit", "-m", "Change")

    def push(self, *arguments, token=None):
        return self.run("push", self.url(token), *arguments)


@pytest.fixture
def clone(repo, tmp_path):
    return Clone(repo, tmp_path / "clone")
