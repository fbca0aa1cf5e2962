"""Replay as one page that needs no network, and may use none."""

import base64
import hashlib
from collections.abc import Container, Sequence
from datetime import date
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined

from otto.journal.brief import brief, earlier
from otto.journal.documents import document_of, html_of, with_code
from otto.journal.figures import DayFigures, days
from otto.journal.lanes import goals
from otto.journal.report import Report
from otto.journal.words import LogEvent, describe, details, money, tone
from otto.rules.gates.words import counted


def page(events: Sequence[LogEvent], today: date, running: Container[str] = ()) -> str:
    """`running` has the ids of the runs that are still at work."""
    reports: dict[tuple[str, str], Report] = {}
    for event in events:
        run, repo = key = _run(event)
        if key not in reports:
            reports[key] = Report(repo, running=run in running)
        reports[key].add(event)
    places = {key: index for index, key in enumerate(reports)}
    by_day = days(events)
    style, script, template = (
        files(__package__).joinpath("assets", f"replay.{suffix}").read_text(encoding="utf-8")
        for suffix in ("css", "js", "html")
    )
    environment = Environment(autoescape=True, undefined=StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "default": str}
    environment.filters |= {"markdown": html_of, "with_code": with_code, "money": money}
    return environment.from_string(template).render(
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
        brief=brief(list(reports.values()), past=True),
        earlier=earlier(list(reports.values())),
        span=" to ".join(dict.fromkeys(str(day.day) for day in (by_day[0], by_day[-1]))),
        size=f"{counted(len(reports), 'run')} · {counted(len(events), 'event')}",
        figures=_figures(by_day),
        days=by_day,
        documents={index: html for index, event in enumerate(events) if (html := document_of(event))},
        data={
            "runs": list(reports),
            "events": [_row(event, places[_run(event)]) for event in events],
            "goals": goals(events, today),
        },
    )


def _run(event: LogEvent) -> tuple[str, str]:
    return event.get("run", ""), event.get("repo", "")


def _row(event: LogEvent, run: int) -> list[Any]:
    return [
        event["at"],
        run,
        event["kind"],
        event.get("ticket"),
        tone(event),
        describe(event),
        *details(event),
    ]


def _figures(by_day: list[DayFigures]) -> list[tuple[str, str, object, str, str]]:
    """Name, label, exact value, the value as shown, and a remark."""
    names = ("shipped", "merged", "blocked", "proven", "partly_proven", "unproven", "retries", "cost_usd")
    sums: dict[str, Any] = {name: sum(getattr(day, name) for day in by_day) for name in names}
    total = DayFigures(by_day[0].day, **sums)
    share = total.share_proven
    of_provable = f"{total.proven:,} of {total.provable:,} provable"
    if total.partly_proven:
        of_provable += f", {total.partly_proven:,} more in part"
    return [
        ("shipped", "Shipped", total.shipped, f"{total.shipped:,}", "as draft pull requests"),
        ("merged", "Merged", total.merged, f"{total.merged:,}", "by a person"),
        ("blocked", "Blocked", total.blocked, f"{total.blocked:,}", "and needed a person"),
        (
            "proven",
            "Proven",
            "" if share is None else round(share, 4),
            "–" if share is None else f"{share:.0%}",
            of_provable,
        ),
        ("retries", "Retries", total.retries, f"{total.retries:,}", "after a first attempt"),
        (
            "cost",
            "Cost",
            round(total.cost_usd, 6),
            money(total.cost_usd),
            "includes estimates" if any(day.estimated for day in by_day) else "as the agents reported it",
        ),
    ]


def _hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
