"""`otto daemon` as a process, with its workers."""

import json
import signal

import psutil
import pytest

from otto.rules.switches import HEADROOM
from tests import needs
from tests.world import REVIEW, WORKING, state, until


def at_work(world, *arguments):
    """A daemon whose agent is in the middle of a ticket, and that ticket."""
    ticket, started = world.repo.open_issue("Slow"), world.folder / "started"
    world.will("implement", f"touch {started}; sleep 600", when="Slow")
    daemon = world.start("daemon", "--every", "0.2s", "--json", *arguments)
    until(started.exists)
    assert state(ticket) == {WORKING}
    return daemon, ticket


def family(daemon):
    return psutil.Process(daemon.process.pid).children(recursive=True)


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_broken_repository_is_told_of_once_while_another_ships(world, mailbox):
    world.create("nonsense = 1", name="acme/broken")
    ticket = world.create().open_issue("Add a cart")
    (world.folder / "cwd" / "json.py").write_text("raise SystemExit('imported from the current directory')")
    daemon = world.start(
        *(
            "daemon",
            "--every",
            "1s",
            "--json",
            "--repo",
            "acme/broken",
            "acme/shop",
            "--notify",
            mailbox.url,
        ),
        OTTO_NOTIFY_URL=None,
    )
    until(lambda: family(daemon))
    assert not any("mailto" in word for word in family(daemon)[0].cmdline())
    until(lambda: state(ticket) == {REVIEW} and daemon.out.read_text().count("acme/broken") >= 2)
    daemon.signal(signal.SIGINT)
    result = daemon.wait()

    assert result.code == 0
    assert {json.loads(line)["repo"] for line in result.out.splitlines()} == {"acme/broken", "acme/shop"}
    broken, shipped = sorted(mailbox, key=lambda mail: mail["subject"])
    assert "`nonsense` is not a known key" in broken.get_body(["plain"]).get_content()
    assert "acme/shop: 1 shipped" in shipped["subject"]


def test_a_slow_repository_holds_up_no_other_and_on_sigterm_its_ticket_is_handed_back(world, mailbox):
    needs.need(psutil.virtual_memory().available > 2 * HEADROOM, "memory for two runs")
    world.create(name="acme/idle")
    world.create()
    daemon, ticket = at_work(world, "--notify", "email", "--jobs", "99", "--repo", "acme/shop", "acme/idle")
    until(lambda: "acme/idle" in daemon.out.read_text())
    others = family(daemon)
    daemon.signal(signal.SIGTERM)
    result = daemon.wait()
    last = json.loads(result.out.splitlines()[-1])
    assert (result.code, last["stopped"], last["handled"][0]["outcome"]) == (0, "interrupted", "returned")
    assert (state(ticket), mailbox) == (set(), [])
    assert all(map(gone, others))


def test_the_runs_of_a_killed_daemon_hand_their_tickets_back_and_end(world, repo):
    daemon, ticket = at_work(world)
    others = family(daemon)
    daemon.signal(signal.SIGKILL)
    until(lambda: all(map(gone, others)))
    assert state(ticket) == set()


def test_the_daemon_survives_a_killed_run(world, repo):
    daemon = world.start("daemon", "--every", "0.2s")
    until(lambda: any("otto.cli.worker" in child.cmdline() for child in family(daemon)))
    family(daemon)[0].kill()
    until(lambda: "backlog-empty" in daemon.out.read_text())
    daemon.signal(signal.SIGTERM)
    result = daemon.wait()
    assert result.code == 0
    assert "process died (status -9)" in result.out


@pytest.mark.parametrize(
    ("arguments", "environ", "named"),
    [
        (["--cron", "every night"], {}, "--cron"),
        (["--every", "1m", "--notify", "email"], {}, "OTTO_NOTIFY_URL"),
        (["--every", "1m"], {"OTTO_SANDBOX": "cardboard"}, "OTTO_SANDBOX"),
        (["--every", "1m"], {"OTTO_APP_ID": "1"}, "OTTO_APP_KEY_FILE"),
    ],
)
def test_wrong_settings_stop_it_at_the_start(world, arguments, environ, named):
    result = world.otto("daemon", *arguments, **environ)
    assert (result.code, world.hub.requests) == (2, [])
    assert named in result.err
