"""One ticket, end to end, on a scratch repository. It overwrites otto.toml there, and closes what it opens.

OTTO_LIVE_REPO=you/scratch GITHUB_TOKEN=... pytest tests/test_live.py
"""

import base64
import json
import os
import subprocess
import sys
import uuid

import pytest
from github import Auth, Github

from otto.sandbox import available
from otto.sim.hub import Hub

AGENT = """\
case $OTTO_ROLE in
triage) echo '{"verdict": "go"}' ;;
review) echo '{"findings": []}' ;;
*) mkdir -p src tests; echo done > src/NAME; echo 'grep -q done src/NAME' > tests/test_NAME.sh ;;
esac
"""
FILES = {
    "otto.toml": '[agent]\ncommand = ["sh", "agent.sh"]\n[gates]\ntest = "sh run.sh"\n',
    "run.sh": 'for test in tests/*.sh; do sh "$test" || exit 1; done\n',
    "tests/test_base.sh": "test -f run.sh\n",
    "agent.sh": AGENT,
}


def one_ticket(environ, name, folder):
    token, word = environ["GITHUB_TOKEN"], uuid.uuid4().hex[:8]
    api = environ.get("GITHUB_API_URL", "https://api.github.com")
    github = Github(
        auth=Auth.Token(token), base_url=api, seconds_between_requests=None, seconds_between_writes=None
    )
    repo = github.get_repo(name)
    header = "Authorization: Basic " + base64.b64encode(f"x-access-token:{token}".encode()).decode()
    login = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "http.extraHeader", "GIT_CONFIG_VALUE_0": header}

    def git(*words):
        subprocess.run(["git", *words], cwd=folder, env=environ | login, check=True)

    git("clone", "-q", repo.clone_url, ".")
    for path, text in FILES.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text.replace("NAME", word))
    git("add", "-A")
    git(
        "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "commit", "-qm", "Set up Otto's test"
    )
    git("push", "-q", "origin", f"HEAD:refs/heads/{repo.default_branch}")
    issue = repo.create_issue(f"Add {word}", labels=["ulk:auto"])

    def otto():
        command = [sys.executable, "-m", "otto", "--repo", name, "--ticket", str(issue.number), "--json"]
        own = {"OTTO_HOME": f"{folder}-home", "OTTO_SANDBOX": "auto" if available() else "none"}
        return json.loads(
            subprocess.run(command, env=environ | own, stdout=subprocess.PIPE, check=True).stdout
        )

    try:
        [handled] = otto()["handled"]
        pull = repo.get_pull(handled["pull"])
        assert (handled["outcome"], handled["proof"], pull.draft) == ("shipped", "proven", True)
        assert otto()["handled"] == []
        assert {label.name for label in repo.get_issue(issue.number).labels} == {
            "ulk:auto",
            "ulk:review-needed",
        }
        pull.edit(state="closed")
    finally:
        issue.edit(state="closed")


@pytest.mark.skipif("OTTO_LIVE_REPO" not in os.environ, reason="set OTTO_LIVE_REPO and GITHUB_TOKEN")
def test_on_the_real_github(tmp_path):
    one_ticket(dict(os.environ), os.environ["OTTO_LIVE_REPO"], tmp_path)


def test_the_same_on_the_stand_in(tmp_path):
    with Hub(tmp_path / "hub") as hub:
        hub.create("acme/scratch", {"README.md": "Scratch"})
        (tmp_path / "clone").mkdir()
        environ = {"PATH": os.environ["PATH"], "GITHUB_API_URL": hub.url, "GITHUB_TOKEN": hub.token}
        one_ticket(environ, "acme/scratch", tmp_path / "clone")
