import os
import pty
import re
import sys
import tempfile
import termios
import tty

import pytest

from otto.cli.replay import replay
from otto.model.errors import UsageError
from tests.journal.story import Run


@pytest.fixture
def three(tmp_path):
    return [
        Run(tmp_path, 1).ticket(5).end(),
        Run(tmp_path, 2).ticket(6, retries=1).end(),
        Run(tmp_path, 3).end(),
    ]


def test_the_latest_run_that_did_something_is_printed_whole(tmp_path, three, capsys):
    assert replay(tmp_path, None, None) == 0
    text = capsys.readouterr().out
    for part in ("── GATES", "Your role: implement.", "Edit: shop/cart.py", "│ E   assert 9.99", "as #106"):
        assert part in text
    assert "#5" not in text


def test_a_run_is_named_by_id_prefix_or_path_and_all_are_named_by_all(tmp_path, three, capsys):
    for name, expected in [(three[0].run, 1), ("20260302", 1), (str(three[0].path), 1), ("ALL", 3)]:
        replay(tmp_path, name, None)
        assert re.findall(r"UTC \((.*)\)", capsys.readouterr().out) == [run.run for run in three[:expected]]


@pytest.mark.parametrize("name", ["nope", "2026", "x" * 5000, "*"], ids=lambda name: name[:4])
def test_an_unknown_or_ambiguous_run_is_answered_with_the_latest(tmp_path, three, name):
    with pytest.raises(UsageError, match=three[2].run):
        replay(tmp_path, name, None)


def test_no_run_at_all_is_said_plainly_with_the_place_of_the_demos_page(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "otto-demo-x.html").touch()
    with pytest.raises(UsageError, match=r"No run is recorded.*otto-demo-x\.html"):
        replay(tmp_path, None, None)


def test_a_repository_that_has_no_run_is_named(tmp_path, three):
    with pytest.raises(UsageError, match="No run on acme/till"):
        replay(tmp_path, None, None, repos=["acme/till"])


@pytest.mark.parametrize("content", [b"", b"\xff[1]\n", b'{"v": 1, "at": 1e99, "kind": "note"}'])
def test_a_file_that_is_no_log_is_refused_and_no_page_is_written(tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(UsageError):
        replay(tmp_path, str(tmp_path / "file"), tmp_path / "page.html")
    assert not (tmp_path / "page.html").exists()


def test_the_page_never_replaces_a_log_or_a_folder(tmp_path, three):
    before = three[1].path.read_bytes()
    for target in (three[1].path, tmp_path):
        with pytest.raises(UsageError, match="--html"):
            replay(tmp_path, None, target)
    assert three[1].path.read_bytes() == before


def test_a_reader_that_leaves_early_is_no_error(tmp_path, three, monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as stdout:
        monkeypatch.setattr(sys, "stdout", stdout)
        assert replay(tmp_path, "all", None) == 0


def test_in_a_terminal_keys_step_through_the_phases(tmp_path, three, capsys, monkeypatch):
    keyboard, terminal = pty.openpty()
    tty.setcbreak(terminal)
    settings = termios.tcgetattr(terminal)
    os.write(keyboard, b"p\nxNpq")
    with os.fdopen(terminal) as stdin, os.fdopen(keyboard):
        monkeypatch.setattr(sys, "stdin", stdin)
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        replay(tmp_path, None, None)
        assert termios.tcgetattr(terminal) == settings
    text = capsys.readouterr().out
    assert re.findall(r"\[(\d+)/\d+\]", text) == ["1", "1", "2", "3", "2"]
    assert text.startswith("acme/shop: 1 shipped")
    assert "Shipped" not in text
