import json

import pytest

from otto.cli.notify import Notifier
from otto.cli.settings import Settings
from otto.journal.report import Report
from otto.sim.server import Server
from otto.sim.wire import Response

TITLE = "<img src=x> @everyone Größe\r\nBcc: stranger@example.com"


def test_the_report_goes_by_mail_and_to_the_step_summary_with_foreign_text_as_text(world, repo, mailbox):
    repo.open_issue(TITLE)
    world.will("triage", verdict="ask", questions=["Which?"])
    summary = world.folder / "summary.md"
    world.run("--notify", "Email", GITHUB_STEP_SUMMARY=str(summary))

    [mail] = mailbox
    assert (mail["subject"], mail["bcc"]) == ("[Otto] acme/shop: 1 blocked, backlog-empty", None)
    assert "<img src=x> @everyone Größe" in mail.get_body(["plain"]).get_content()
    assert all(
        "<img" not in part.get_content() for part in mail.walk() if part.get_content_subtype() == "html"
    )
    assert "#1 blocked" in summary.read_text().replace("\\", "")
    assert "<img" not in summary.read_text()
    assert "mailto" not in world.published()


def test_a_quiet_night_and_a_dry_run_send_nothing_but_wrong_settings_do(world, repo, mailbox):
    world.run("--notify", "email")
    world.run("--notify", "email", "--dry-run", "--repo", "acme/missing", code=1)
    assert mailbox == []
    repo.commit("main", {"otto.toml": "="})
    assert world.otto("--notify", "url").code == 2
    assert len(mailbox) == 1


@pytest.fixture
def hook():
    """A webhook that refuses what it gets."""
    got = []
    server = Server(lambda request: got.append(json.loads(request.data)) or Response(500))
    yield server.url.replace("http", "json") + "/s3cret", got
    server.close()


def test_a_failed_notice_neither_fails_the_run_nor_shows_its_url(world, repo, hook):
    repo.open_issue(TITLE)
    world.will("triage", verdict="ask", questions=["Which?"])
    url, got = hook
    result = world.run("--notify", url, GITHUB_STEP_SUMMARY=str(world.folder / "no" / "such"))
    assert "could not be sent" in result.err
    assert "s3cret" not in world.published()
    assert "everyone" in got[0]["message"]
    assert "@everyone" not in got[0]["message"]


def test_one_failing_service_does_not_silence_another(mailbox, hook):
    assert Notifier([hook[0], mailbox.url], Settings()).send(Report("acme/shop"))
    assert len(mailbox) == 1


@pytest.mark.parametrize(("target", "stored"), [("email", "json://s3cret"), ("no://s3cret", "")])
def test_a_wrong_url_is_refused_before_the_run(world, repo, target, stored):
    result = world.otto("--notify", target, OTTO_NOTIFY_URL=stored)
    assert (result.code, world.hub.requests) == (2, [])
    assert "OTTO_NOTIFY_URL" in result.err
    assert "s3cret" not in result.err
