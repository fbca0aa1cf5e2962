import re
from pathlib import Path

import pytest

from otto.loop.conversation import MOST_BYTES, MOST_FILES
from otto.sim.server import Server
from otto.sim.wire import Response
from tests import needs
from tests.world import status

PNG = b"\x89PNG\r\n\x1a\n\xff\x00 pixels"
PATHS = r"""grep -o '`/[^`]*/attachments/[^`]*`' | tr -d '`'"""


def seen_by_triage(world, **environ):
    """The files that the agent could read, by the end of their name."""
    copies = world.folder / "copies"
    copies.mkdir()
    world.will("triage", f"cp $({PATHS}) {copies}", verdict="refuse")
    world.run(**environ)
    return {re.sub(r"^\w+-(\d+-[0-9a-f-]+)?", "", path.name): path.read_bytes() for path in copies.iterdir()}


def with_token(requests):
    return [request.path for request in requests if "authorization" in request.headers]


@pytest.mark.parametrize(
    ("private", "login", "gets_files"),
    [(False, "otto[bot]", True), (True, "maintainer", True), (True, "otto[bot]", False)],
    ids=["public", "private with a classic token", "private as an App"],
)
def test_a_screenshot_and_a_log_reach_the_agent_as_files(world, repo, private, login, gets_files):
    repo.private, token = private, world.hub.token_for(login)
    address = re.search(r"\((.*)\)", repo.attach("shot.png", PNG))[1]
    issue = repo.open_issue("It crashes", f'<img width="90" alt="Image" src="{address}" />')
    repo.comment(issue, f"See {repo.attach('crash 1.log', f'boom {token}'.encode())}.")
    repo.comment(issue, f"<!-- {repo.attach('hidden.txt', b'x')} -->Hello")
    repo.comment(issue, repo.attach("strangers.txt", b"x"), by="stranger")

    files = seen_by_triage(world, GITHUB_TOKEN=token)
    assert files.pop(".png") == PNG
    if gets_files:
        assert list(files) == ["crash_1.log"]
        assert (files["crash_1.log"][:4], token.encode() in files["crash_1.log"]) == (b"boom", False)
    else:
        assert files == {}
        assert all("only to a classic token" in told for told in (*world.prompts(), status(issue).body))
    assert with_token(world.hub.log_requests) == []
    assert bool(with_token(each for each in world.hub.requests if each.kind == "web")) == private


def test_what_is_not_fetched_is_named(world, repo):
    asked = []
    elsewhere = Server(lambda request: asked.append(request) or Response(200, b"x"))
    foreign = elsewhere.url.replace("127.0.0.1", "localhost")
    secret = world.hub.create("acme/secret")
    secret.private = True
    links = [
        f"![chart]({foreign}/user-attachments/files/1/chart.png)",
        repo.attach("moved.txt", b"x"),
        repo.attach("huge.bin", bytes(MOST_BYTES + 1)),
        secret.attach("salaries.csv", b"x"),
        *(repo.attach(f"{number}.txt", b"x") for number in range(MOST_FILES)),
    ]
    issue = repo.open_issue("It crashes", "\n".join(links))
    world.hub.faults.on("moved.txt", lambda _: Response(302, None, {"Location": f"{foreign}/x"}))
    try:
        assert len(seen_by_triage(world)) == MOST_FILES - 3
    finally:
        elsewhere.close()
    assert asked == []
    for reason in (
        "chart.png`: it is not attached on GitHub",
        "moved.txt`: GitHub sent Otto to an address that it does not fetch",
        "huge.bin`: it is larger than 25 MB",
        "salaries.csv`: GitHub did not hand it over",
        "9.txt`: Otto takes 10 files",
    ):
        assert all(reason in told for told in (*world.prompts(), status(issue).body))


def test_in_the_sandbox_every_role_reads_a_file_that_none_can_change(world, repo):
    needs.sandbox()
    repo.open_issue("It crashes", repo.attach("crash.log", b"boom"))
    world.will("triage", f"echo changed > $({PATHS})", verdict="go")
    world.will("implement", f"cat $({PATHS}) > src/seen; echo 'test -s src/seen' > tests/test_seen.sh")
    world.run(OTTO_SANDBOX=None)
    assert repo.read(world.pull.head, "src/seen") == "boom"
    [path] = {re.search(r"is `(/.*crash.log)`", prompt)[1] for prompt in world.prompts()}
    assert (len(world.prompts()), len(world.hub.log_requests), Path(path).exists()) == (3, 1, False)
