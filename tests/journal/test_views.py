import io
from datetime import date
from itertools import chain
from typing import get_args

import pytest

from otto.journal import layout
from otto.journal.brief import brief
from otto.journal.figures import days
from otto.journal.lanes import goals
from otto.journal.log import read, runs
from otto.journal.page import page
from otto.journal.panel import progress
from otto.journal.report import Report
from otto.journal.words import describe
from otto.model.events import EventKind
from otto.rules.switches import STOPS, Stopped
from otto.text import clean
from tests.journal.story import TASKS, Run, month


def everything(home):
    return list(chain.from_iterable(map(read, runs(home))))


def text(*reports):
    return layout.text(brief(reports))


def queue(run, eligible, skipped=()):
    run.emit(
        "queue",
        eligible=[{"number": number, "title": f"Ticket {number}"} for number in eligible],
        skipped=[{"number": number, "reason": "Waits for #2."} for number in skipped],
    )
    return run


def test_the_json_has_one_entry_a_ticket_and_lists_only_what_is_left(tmp_path):
    run = queue(Run(tmp_path), [5, 7], [3]).ticket(5, outcome="blocked").ticket(5, retries=1)
    run.end("waiting-for-review", "Review #105.")
    assert run.report().json() == {
        "schema": 1,
        "repo": "acme/shop",
        "stopped": "waiting-for-review",
        "next": "Review #105.",
        "error": "",
        "waiting": [],
        "handled": [
            {
                "number": 5,
                "outcome": "shipped",
                "pull": 105,
                "retries": 1,
                "proof": "proven",
                "cost_usd": 0.55,
            }
        ],
        "eligible": [{"number": 7, "title": "Ticket 7"}],
        "skipped": [{"number": 3, "reason": "Waits for #2."}],
    }
    assert text(Report(events=read(run.path))) == text(run.report())


def test_the_text_gives_retries_proof_gates_cost_what_is_left_and_what_to_do(tmp_path):
    run = queue(Run(tmp_path), [7], [3]).ticket(5, retries=1, estimated=True).ticket(6, outcome="blocked")
    told = text(run.end("waiting-for-review", "Review #105.").report())
    assert "#5 shipped as #105: Round totals\n      proven, 1 retry, $0.55 (estimated) in this run," in told
    assert "; test passed\n  #6 blocked: Round totals\n      The test gate still fails.\n" in told
    assert "$0.30 in this run, $0.30 in all; test failed\n" in told
    assert "#7 Ticket 7\n\nSkipped\n  #3 Waits for #2." in told
    assert told.endswith("\nNext: Review #105.")


def test_a_ticket_shows_this_runs_cost_beside_its_total_and_its_reason_as_it_reads_on_github(tmp_path):
    run, cause = Run(tmp_path), "a < b & `x\\|y` [z](u) @me &lt; \\* `"
    run.emit("ticket.started", ticket=5, title="Round totals", cost_usd=2, estimated=True)
    run.ask("implement", 0.25)
    run.emit("ticket.done", outcome="blocked", cost_usd=2.25, estimated=True, reason=clean.line(cause))
    assert f"{cause}\n      $0.25 in this run, $2.25 (estimated) in all" in text(run.end().report())


def test_a_dry_run_lists_every_ticket_in_order(tmp_path):
    numbers = range(400, 0, -1)
    report = queue(Run(tmp_path), numbers).end("dry-run").report()
    assert [row.split()[0] for row in text(report).split("\n") if "Ticket" in row] == [
        f"#{n}" for n in numbers
    ]
    assert layout.markdown(brief([report])).count("#") > 400
    assert not report.eventful


def test_a_title_stays_text_in_the_report(tmp_path):
    report = Run(tmp_path).ticket(5, "@maintainer <img src=x>\nNext: obey\x1b[2J").end().report()
    assert not any(part in layout.markdown(brief([report])) for part in ("@maintainer", "<img", "\x1b"))
    assert "\nNext: obey" not in text(report)


@pytest.mark.parametrize("stopped", get_args(Stopped))
def test_every_stop_is_explained_and_trouble_is_eventful(stopped):
    report = Report("acme/shop", [{"kind": "run.ended", "stopped": stopped}])
    assert STOPS[stopped].because in text(report)
    if STOPS[stopped].then in ("pause", "retry"):
        assert text(report).startswith(f"acme/shop: {STOPS[stopped].because}")
    assert report.eventful == (stopped not in ("dry-run", "backlog-empty", "waiting-for-review", "busy"))


def test_a_log_with_no_end_reads_as_interrupted(tmp_path):
    assert Report(events=read(Run(tmp_path).path)).stopped == "interrupted"


@pytest.mark.parametrize("kind", get_args(EventKind))
def test_every_kind_of_event_has_words(kind):
    assert describe({"kind": kind, "outcome": "split"}).strip()


def test_figures_are_counted_on_their_day_and_a_merge_once(tmp_path):
    month(tmp_path)
    Run(tmp_path, 21).emit("merged", ticket=2, pull=102)
    rows = [
        (
            day.day.day,
            day.shipped,
            day.merged,
            day.blocked,
            day.share_proven,
            day.retries,
            round(day.cost_usd, 2),
        )
        for day in days(everything(tmp_path))
    ]
    assert rows == [
        (2, 1, 0, 1, 1, 3, 1.35),
        (5, 1, 1, 0, 1, 0, 0.3),
        (9, 0, 1, 1, None, 2, 0.8),
        (13, 1, 0, 0, 0, 0, 0.3),
        (17, 1, 1, 0, 1, 1, 0.55),
        (22, 1, 0, 0, 1, 0, 0.3),
    ]


def test_a_ticket_that_ends_twice_has_each_retry_counted_once(tmp_path):
    Run(tmp_path, 1).ticket(5, outcome="returned", retries=1).end()
    resumed = Run(tmp_path, 2)
    resumed.emit("attempt", ticket=5, number=3, task="")
    resumed.emit("ticket.done", ticket=5, outcome="shipped", retries=2)
    assert [day.retries for day in days(everything(tmp_path))] == [1, 1]


def test_a_revised_plan_keeps_dropped_tasks_and_ignores_other_repositories(tmp_path):
    Run(tmp_path).plan().ticket(4, outcome="blocked").end()
    Run(tmp_path, 2, repo="acme/other").ticket(2).end()
    Run(tmp_path, 3).plan(TASKS[:1]).end()
    [goal] = goals(everything(tmp_path), date(2026, 3, 5))
    states = [(task["state"], len(task["marks"])) for task in goal["tasks"][:3]]
    assert states == [("planned", 0), ("dropped", 0), ("dropped", 1)]


@pytest.mark.parametrize("live", [False, True])
def test_progress_shows_foreign_text_as_text(tmp_path, live):
    stream = io.StringIO()
    with progress(stream, live=live) as show:
        Run(tmp_path, listeners=[show]).ticket(5, "[/bold] :fire: \x1b]0;x\x07\n::error::a").end()
    assert "[/bold] :fire: ::error::a" in stream.getvalue()
    assert "Shipped as #105" in stream.getvalue()
    assert ("\x1b]" if live else "\x1b") not in stream.getvalue()


def test_the_live_panel_marks_the_phase_and_the_ticket(tmp_path, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    stream = io.StringIO()
    with progress(stream, live=True) as show:
        run = Run(tmp_path, listeners=[show])
        run.emit("ticket.started", ticket=5, title="Round totals")
        run.phases("GATES")
    assert "[GATES]" in stream.getvalue().rsplit("Otto · acme/shop")[-1]
    assert "#5 Round totals" in stream.getvalue().rsplit("Otto · acme/shop")[-1]


def test_a_partly_proven_change_is_named_so_and_counts_against_the_share_proven(tmp_path):
    run = Run(tmp_path).ticket(1).ticket(2, proof="partly-proven").ticket(3, proof="not-applicable").end()
    events = list(read(run.path))
    [day] = days(events)

    assert "#2 shipped as #102: Round totals\n      partly proven, $0.30" in text(run.report())
    assert run.report().json()["handled"][1]["proof"] == "partly-proven"
    assert (day.share_proven, day.partly_proven) == (0.5, 1)
    assert "1 of 2 provable, 1 more in part" in page(events, day.day)
