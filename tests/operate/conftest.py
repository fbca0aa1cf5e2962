import email
import email.policy
import os
import socket
from functools import partial
from unittest import mock

import pytest
from aiosmtpd.controller import Controller

from otto.cli.daemon import open_poll
from otto.cli.run import run_once
from otto.cli.settings import load
from otto.cli.unexpected import keep_traceback
from otto.cli.worker import work_on_from
from otto.daemon.poller import RepoPoller
from otto.model.options import Options


class Mailbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@pytest.fixture
def mailbox(world):
    """A real SMTP server, which OTTO_NOTIFY_URL names."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    box = Mailbox()
    server = Controller(box, hostname="127.0.0.1", port=port, server_hostname="mail")
    server.start()
    box.url = f"mailto://127.0.0.1:{port}?from=otto@example.com&to=maintainer@example.com"
    world.environ["OTTO_NOTIFY_URL"] = box.url
    yield box
    server.stop()


class Vigil:
    """The daemon's pollers on the stand-in's clock. Their runs are in this process, so that they share it."""

    def __init__(self, world):
        self.world, self.reports, self.notices = world, [], []
        self.options, self.delivers = Options(), True

    def watch(self, repo="acme/shop", period=60):
        os.environ.update(self.world.environ)
        settings, hub = load(None), self.world.hub

        def run(repo, used):
            return run_once(
                settings, repo, self.options, hub, lambda event: None, partial(work_on_from, used)
            )

        return RepoPoller(
            repo,
            hub,
            period,
            partial(open_poll, settings),
            run,
            self.reports.append,
            self._notify,
            partial(keep_traceback, clock=hub),
        )

    def _notify(self, report):
        self.notices += [report] * self.delivers
        return self.delivers

    def wakes(self, watch, times, every=60):
        """How the runs of so many wake-ups stopped."""
        before = len(self.reports)
        for _ in range(times):
            watch.wake()
            self.world.hub.sleep(every)
        return [report.stopped for report in self.reports[before:]]


@pytest.fixture
def vigil(world):
    with mock.patch.dict(os.environ, world.environ, clear=True):
        yield Vigil(world)
