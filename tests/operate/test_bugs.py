"""An unexpected error leaves a traceback without secrets, and the user is told where it is."""

import json
import os
import signal
import time
from pathlib import Path
from unittest import mock

import pytest

from otto.cli import main as entry
from otto.cli import worker
from otto.cli.unexpected import keep_traceback
from otto.daemon.night import NOTHING
from otto.journal import log
from otto.model.options import Options

SECRET = "hunter2-0f9e8d"


@pytest.fixture(autouse=True)
def home(tmp_path):
    environ = {"OTTO_HOME": str(tmp_path / "home"), "DATABASE_PASSWORD": SECRET}
    with mock.patch.dict(os.environ, environ, clear=True), mock.patch.object(signal, "signal"):
        yield tmp_path / "home"


def broken(*_, **__):
    raise KeyError(SECRET)


def traceback_named_in(message):
    [event] = log.read(Path(message.split()[-1]))
    assert SECRET not in message + json.dumps(event)
    return event["exception"]


def test_any_command_keeps_the_traceback_even_when_the_settings_are_wrong(home, capsys, monkeypatch):
    monkeypatch.setattr("otto.cli.survey.load", broken)
    os.environ["OTTO_SANDBOX"] = "cardboard"

    assert entry.main(["status"]) == 1
    told = capsys.readouterr().err
    assert "in broken" in traceback_named_in(told)
    assert log.runs(home) == []

    del os.environ["OTTO_SANDBOX"]
    assert entry.main(["replay", told.split()[-1]]) == 0
    assert "in broken" in capsys.readouterr().out


def test_a_worker_tells_the_daemon_where_its_traceback_is(capsys, monkeypatch):
    monkeypatch.setattr(worker, "run_once", broken)
    worker.work("acme/shop", worker.orders(Options(), None, "batch", NOTHING))

    ending = json.loads(capsys.readouterr().out)
    assert ending["stopped"] == "infrastructure"
    assert "in broken" in traceback_named_in(ending["error"])


def test_only_the_latest_tracebacks_are_kept(home, monkeypatch):
    monkeypatch.setattr(log, "KEEP_ERRORS", 2)
    told = [keep_traceback(KeyError(number), time) for number in range(3)]
    assert [Path(message.split()[-1]).exists() for message in told] == [False, True, True]


def test_a_traceback_that_cannot_be_written_is_not_promised(home):
    home.touch()
    assert "could not be written" in keep_traceback(KeyError("x"), time)
