import socket
import subprocess

import pytest

from tests.world import FILES, notes, state


def refused(result, code, *texts):
    assert result.code == code
    assert all(text in result.err + result.out for text in texts)


@pytest.mark.parametrize(
    ("arguments", "environ", "text"),
    [
        (["--max", "0"], {}, "--max"),
        (["--max-cost", "inf"], {}, "finite"),
        (["--max-hours", "nan"], {}, "--max-hours"),
        (["--confidence-threshold", "2"], {}, "from 0 to 1"),
        (["--repo", "shop"], {}, "OWNER/NAME"),
        (["--ticket", "99"], {}, "no issue #99"),
        (["--env-file", "absent.env"], {}, "absent.env"),
        ([], {"GITHUB_TOKEN": None}, "GITHUB_TOKEN"),
        ([], {"GITHUB_TOKEN": "two wörds"}, "GITHUB_TOKEN"),
        ([], {"GITHUB_REPOSITORY": None}, "--repo"),
        ([], {"GITHUB_API_URL": "github.example"}, "GITHUB_API_URL"),
        ([], {"OTTO_LEASE_SECONDS": "1"}, "OTTO_LEASE_SECONDS"),
        ([], {"OTTO_SANDBOX": "docker"}, "OTTO_SANDBOX"),
        ([], {"OTTO_SERVICES": "postgres"}, "host:port"),
        ([], {"OTTO_APP_ID": "1"}, "OTTO_APP_KEY_FILE"),
        ([], {"OTTO_AGENT_ENV": "LANG, GITHUB_TOKEN"}, "no agent or command may have"),
    ],
)
def test_a_wrong_setting_is_named_and_exits_2(world, repo, arguments, environ, text):
    repo.open_issue("Add a cart")
    refused(world.otto(*arguments, **environ), 2, text)
    assert world.hub.writes == []


@pytest.mark.parametrize(
    ("policy", "text"),
    [
        ("[limits]\nretrys = 1", "Did you mean `limits.retries`?"),
        ('stup = "x"', "Did you mean `setup`?"),
        ("[limits]\ntickets = 0", "limits.tickets"),
        ("[limits]\nhours = inf", "limits.hours"),
        ('[limits]\ngate_timeout = "soon"', '"30m"'),
        ('[gates]\nlint = "true"', "no test command"),
        ('[agent]\nname = "command"', "agent.command"),
        ('[agent]\nname = "clod"', "'claude'"),
        ("base = ", "line 1"),
        ('base = "absent"', "no branch `absent`"),
        ('[environments.live]\ndeploy = "x"\npromote_from = "live"', "circle"),
        ("#" * 200_000, "100,000"),
    ],
    ids=lambda value: value[:30],
)
def test_a_wrong_policy_is_named_and_exits_2(world, policy, text):
    world.create(policy).open_issue("Add a cart")
    refused(world.otto(), 2, text)
    assert world.hub.writes == []


def test_with_no_policy_and_no_test_command_otto_refuses_to_start(world):
    repo = world.create(files={"README.md": "Hello"})
    repo.commit("main", {"otto.toml": world.policy().replace('[gates]\ntest = "sh run.sh"\n', "")})
    repo.open_issue("Add a cart")
    refused(world.otto(), 2, "no test command", "otto init")
    assert world.prompts() == []


def test_files_as_windows_saves_them_work_like_clean_ones(world, repo):
    repo.commit("main", {"otto.toml": "\ufeff" + world.policy('docs = "NONE"\n\n').replace("\n", "\r\n")})
    repo.open_issue("Add a cart")
    file = world.folder / "otto.env"
    file.write_bytes(
        f'\ufeffexport GH_TOKEN = "{world.hub.token}"\r\n\r\n#\r\nGITHUB_REPOSITORY=Acme/Shop\r\n'.encode()
    )
    assert world.run("--env-file", file, GITHUB_TOKEN="", GITHUB_REPOSITORY=None).outcomes == {1: "shipped"}


def test_the_repository_is_the_origin_of_the_current_directory_which_is_left_alone(world, repo):
    cwd = world.folder / "cwd"
    subprocess.run(
        "git init -q && git remote add origin git@github.com:acme/shop.git", shell=True, cwd=cwd, check=True
    )
    before = {path: path.stat().st_mtime_ns for path in cwd.rglob("*")}
    repo.open_issue("Add a cart")
    assert world.run(GITHUB_REPOSITORY=None).outcomes == {1: "shipped"}
    assert {path: path.stat().st_mtime_ns for path in cwd.rglob("*")} == before


def test_a_bad_token_a_missing_repository_and_a_silent_github_exit_1(world, repo):
    refused(world.otto(GITHUB_TOKEN="ghp_wrong"), 1, "refused the token")
    refused(world.otto("--repo", "acme/absent"), 1, "no repository acme/absent")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        result = world.run(code=1, GITHUB_API_URL=f"http://127.0.0.1:{unused.getsockname()[1]}")
    assert result.stopped == "infrastructure"
    assert "could not be reached" in result.err


def test_one_broken_repository_does_not_hold_up_the_next(world, repo):
    repo.open_issue("Add a cart")
    result = world.run("--repo", "acme/absent", "acme/shop", code=1)
    assert len(result.out.splitlines()) == 2
    assert len(repo.pulls) == 1


def test_a_program_that_the_repository_needs_is_named_and_costs_no_attempt(world):
    issue = world.create('[gates]\ntest = "no-such-runner"', FILES).open_issue("Add a cart")
    refused(world.otto(), 1, "no-such-runner")
    assert (issue.comments, world.prompts()) == ([], [])


def test_a_missing_script_is_no_fault_of_the_ticket_and_doctor_names_it(world):
    issue = world.create('[agent]\ncommand = ["python3", "-u", "agent.py"]').open_issue("Add a cart")
    refused(world.otto(), 1, "agent.py")
    refused(world.otto("doctor"), 1, "agent.py is missing")
    assert (notes(issue), state(issue)) == ([], set())


def test_plain_configuration_that_is_passed_in_is_no_secret(world, repo):
    repo.open_issue("Document the smoke-tests mode, not battery-staple")
    world.run(OTTO_GATE_ENV="MODE,DB_PASSWORD", MODE="smoke-tests", DB_PASSWORD="battery-staple")
    assert world.pull.title == "[Otto] Document the smoke-tests mode, not [redacted]"
    assert "battery" not in world.pull.head


def test_status_shows_the_repositories_that_it_can_read(world, repo):
    repo.open_issue("Add a cart")
    refused(
        world.otto("status", "--repo", "acme/absent", "acme/shop"),
        1,
        "no repository acme/absent",
        "#1 Add a cart",
    )
