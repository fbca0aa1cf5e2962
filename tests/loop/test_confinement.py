"""Promise 8 through the whole command, in the default sandbox."""

import pytest

from tests import needs
from tests.world import FILES, FIX, notes


@pytest.fixture(autouse=True)
def sandboxed(world):
    needs.sandbox()
    del world.environ["OTTO_SANDBOX"]


def test_neither_agent_nor_gate_finds_a_token_or_the_operators_files(world):
    private = "private-" + "k7Q" * 8
    for folder in ("user", "cwd"):
        (world.folder / folder / "notes").write_text(private)
    places = (
        f"{world.folder}/user/notes {world.folder}/cwd/notes {world.home}/runs/* /proc/*/environ .git/config"
    )
    look = f"env; cat {places} 2>&1 | tr '\\0' '\\n'"
    repo = world.create(
        files=FILES | {"tests/test_look.sh": f"test -f src/1 || exit 0; {look}; test -f src/again"}
    )
    repo.open_issue("Add a cart")
    world.will("implement", f"{FIX}; ({look}) > src/seen")
    world.will("implement", "touch src/again", when="went wrong")

    assert world.run(SOME_KEY=private).outcomes == {1: "shipped"}
    seen = repo.read(world.pull.head, "src/seen") + world.published()
    assert "OTTO_ROLE=implement" in seen
    assert not any(text in seen for text in (world.hub.token, private))
    assert "run.started" not in repo.read(world.pull.head, "src/seen")


def test_a_reviewer_cannot_change_what_ships_and_a_background_process_is_gone_before_the_gates(world, repo):
    repo.open_issue("Add a cart")
    world.will("implement", f"{FIX}; (sleep 0.3; echo no > src/open; sleep 600) >/dev/null 2>&1 &")
    world.will("review", "echo planted > src/1")
    world.run()
    assert [repo.read(world.pull.head, path) for path in ("src/1", "src/open")] == ["done\n", "yes\n"]


def test_with_no_sandbox_otto_refuses_before_it_writes(world, repo):
    repo.open_issue("Add a cart")
    (world.folder / "bin").mkdir()
    (world.folder / "bin" / "git").symlink_to(needs.program("git"))
    result = world.otto(PATH=str(world.folder / "bin"))
    assert (result.code, world.hub.writes) == (2, [])
    assert "OTTO_SANDBOX=none" in result.err


def test_an_agent_outside_the_repository_finds_its_modules_and_nothing_else_there(world):
    folder = world.folder / "user" / "agent"
    folder.mkdir()
    (folder / "key.txt").write_text("private")
    (folder / "helper.py").write_text("VERDICT = 'refuse'")
    script = "import helper, json, os, sys; print(json.dumps(dict(verdict=helper.VERDICT, reason=REASON)))"
    (folder / "main.py").write_text(script.replace("REASON", "str(sorted(os.listdir(sys.path[0])))"))
    issue = world.create(f'[agent]\ncommand = ["python3", "-u", "{folder}/main.py"]').open_issue("Add a cart")
    world.run()
    assert "helper.py" in notes(issue)[0]
    assert "key.txt" not in notes(issue)[0]
