import json
import tracemalloc
from pathlib import Path

import pytest

from otto.journal import layout, log
from otto.journal.brief import brief
from otto.journal.log import read, runs
from otto.model.errors import UsageError
from otto.rules.secrets import Secrets
from tests.journal.story import Run


def test_each_event_is_on_disk_at_once_and_only_the_operator_can_read_it(tmp_path):
    run = Run(tmp_path)
    run.emit("note", text="hello")
    last = list(read(run.path))[-1]
    assert last == {**last, "v": 1, "run": run.run, "repo": "acme/shop", "kind": "note", "text": "hello"}
    run.end()
    assert [path for path in tmp_path.rglob("*") if path.stat().st_mode & 0o077] == []


def test_the_ticket_is_implied_until_it_is_done(tmp_path):
    run = Run(tmp_path)
    run.emit("ticket.started", ticket=5, title="A")
    run.emit("merged", ticket=2, pull=3)
    run.emit("ticket.done", outcome="blocked")
    run.emit("note", text="after")
    assert [event.get("ticket") for event in read(run.path)][-4:] == [5, 2, 5, None]


def test_no_secret_reaches_the_file_a_listener_or_the_report(tmp_path):
    secret, heard = "hunter2-0f9e8d", []
    run = Run(tmp_path, redact=Secrets([secret]).redact, listeners=[heard.append])
    run.emit("queue", eligible=({"number": 1, "title": f"a {secret}"},), skipped=[])
    run.emit("note", text="hunter2\x1b[0m-0f9e8d", path=Path(secret))
    run.end("infrastructure", error=f"Bad key {secret}")
    stored = "".join(path.read_text() for path in tmp_path.rglob("*.jsonl"))
    assert "hunter2" not in stored + str(heard) + layout.text(brief([run.report()]))
    assert "a [redacted]" in stored


def test_an_unexpected_error_leaves_its_traceback_without_secrets_and_says_where(tmp_path):
    secret = "hunter2-0f9e8d"
    run = Run(tmp_path, redact=Secrets([secret]).redact)
    with pytest.raises(KeyError) as caught:
        {}[secret]
    told = run.unexpected(caught.value)

    kept = list(read(run.path))[-1]["exception"]
    assert kept.startswith("Traceback") and "test_log.py" in kept
    assert told.endswith(f"KeyError: '[redacted]'. The traceback is in {run.path}")
    assert secret not in run.path.read_text()


def test_odd_values_still_make_strict_json(tmp_path):
    run = Run(tmp_path)
    run.emit("note", text="é\ud800\u2028\n日本", seconds=float("nan"))
    last = list(read(run.path))[-1]
    assert (last["text"], last["seconds"]) == ("é\u2028\n日本", None)


def test_a_torn_line_costs_that_event_alone(tmp_path):
    run = Run(tmp_path)
    before = list(read(run.path))
    with run.path.open("ab") as file:
        file.write(b'{"v": 1, "text": "\xc3')
    assert list(read(run.path)) == before
    run.emit("note", text="after")
    assert list(read(run.path))[-1]["text"] == "after"


def test_a_newer_format_is_refused_with_the_remedy(tmp_path):
    (tmp_path / "log").write_text('{"v": 2}\n')
    with pytest.raises(UsageError, match=r"format 2.*Upgrade"):
        list(read(tmp_path / "log"))


def test_a_disk_that_takes_nothing_is_mentioned_once_and_fails_no_run(tmp_path):
    (tmp_path / "home").touch()
    heard = []
    run = Run(tmp_path / "home", listeners=[heard.append]).ticket(5).end()
    assert run.report().json()["handled"][0]["outcome"] == "shipped"
    assert len([event for event in heard if "is incomplete" in event.get("text", "")]) == 1


def test_each_run_adds_one_line_to_the_autopilot_file(tmp_path):
    first, second = Run(tmp_path).ticket(5).end(), Run(tmp_path).end("busy")
    first.close()
    lines = [json.loads(line) for line in (tmp_path / "autopilot.jsonl").read_text().splitlines()]
    assert [(line["v"], line["run"], line["stopped"], line["cost_usd"]) for line in lines] == [
        (1, first.run, "backlog-empty", 0.3),
        (1, second.run, "busy", 0),
    ]


def test_idle_runs_never_push_out_runs_that_did_something(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "KEEP_RUNS", 2)
    monkeypatch.setattr(log, "KEEP_QUIET_RUNS", 1)
    busy = [Run(tmp_path, day).ticket(day).end() for day in (1, 2, 3)]
    idle = [Run(tmp_path, day).end() for day in (4, 5, 6)]
    assert runs(tmp_path) == [busy[1].path, busy[2].path, idle[2].path]
    assert len(list((tmp_path / "runs").iterdir())) == 4


def test_logs_beyond_the_size_bound_go_but_never_the_run_s_own(tmp_path, monkeypatch):
    monkeypatch.setattr(log, "KEEP_BYTES", 10)
    Run(tmp_path, 1).ticket(1).end()
    latest = Run(tmp_path, 2).ticket(2).end()
    assert runs(tmp_path) == [latest.path]


def test_memory_does_not_grow_with_the_events(tmp_path):
    run = Run(tmp_path)
    tracemalloc.start()
    for number in range(300):
        run.emit("agent.step", role="implement", tool="Read", text=f"{number} " * 2000)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 200_000
