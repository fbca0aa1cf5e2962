"""The report by email, or through any other service that Apprise knows. The URLs are secrets."""

import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from otto.cli.settings import Settings
from otto.journal import layout
from otto.journal.brief import brief
from otto.journal.report import Report
from otto.model.errors import UsageError

_MAIL = ("mailto://", "mailtos://")


class Notifier:
    def __init__(self, targets: Sequence[str], settings: Settings) -> None:
        """Raises UsageError, so that a wrong URL is found before the run and not after it."""
        urls = dict.fromkeys(_url(target.strip(), settings.otto_notify_url) for target in targets)
        self._services = [(url.lower().startswith(_MAIL), _service(url)) for url in urls]

    def send(self, report: Report) -> bool:
        """Whether anybody heard of it. A failed notice never fails a run."""
        sent = [_send(service, report, mail) for mail, service in self._services]
        return any(sent)


def _url(target: str, stored: str) -> str:
    if target.lower() == "email" and not stored.lower().startswith(_MAIL):
        raise UsageError(
            "--notify email needs a mailto:// URL in OTTO_NOTIFY_URL, "
            "such as mailtos://USER:PASSWORD@smtp.example.com?to=you@example.com"
        )
    return stored if target.lower() in ("email", "url") else target


def _service(url: str) -> Any:
    from apprise import Apprise

    if (service := Apprise.instantiate(url)) is None:
        raise UsageError(
            "--notify, or OTTO_NOTIFY_URL, is no URL that Apprise can use. See docs/overnight.md."
        )
    return service


def _send(service: Any, report: Report, mail: bool) -> bool:
    from apprise import Apprise, NotifyFormat

    counts = Counter(entry["outcome"] for entry in report.json()["handled"])
    news = "".join(f"{count} {outcome}, " for outcome, count in counts.items())
    subject = f"[Otto] {report.repo}: {news}{report.stopped}"
    told = brief([report])
    if service.notify_format == NotifyFormat.MARKDOWN:
        body, form = layout.markdown(told), NotifyFormat.MARKDOWN
    elif mail:
        body, form = layout.text(told), NotifyFormat.TEXT
    else:  # a chat finds its mentions in plain text too
        body, form = layout.text(told).replace("@", "@\u200b"), NotifyFormat.TEXT
    with suppress(Exception):  # not shown, since its message might hold the URL
        if Apprise(service).notify(body, subject, body_format=form):
            return True
    print(f"otto: the notice by {service.service_name} could not be sent. Check its URL.", file=sys.stderr)
    return False


class StepSummary:
    """In GitHub Actions, the brief goes on the page of the workflow's run."""

    def __init__(self, settings: Settings) -> None:
        self._path = settings.github_step_summary
        self._start: int | None = None  # what comes before it is not Otto's

    def write(self, reports: Sequence[Report]) -> None:
        """Anew after each repository, so that a kill leaves what was known."""
        if not self._path:
            return
        try:
            with self._path.open("ab") as summary:
                if self._start is None:
                    self._start = summary.tell()
                else:
                    summary.truncate(self._start)
                summary.write(f"{layout.markdown(brief(reports))}\n\n".encode(errors="replace"))
        except OSError as error:
            print(f"otto: GITHUB_STEP_SUMMARY cannot be written: {error.strerror}.", file=sys.stderr)
