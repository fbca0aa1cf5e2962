"""Progress on stderr: a live panel in a terminal, plain lines anywhere else."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TextIO

import structlog

from otto.journal.log import LogListener
from otto.journal.words import FOR_REPLAY_ONLY, LogEvent, describe


@contextmanager
def progress(stream: TextIO, *, live: bool) -> Iterator[LogListener]:
    """A listener for one EventLog, or for several at once."""
    if live:
        from otto.journal.live import LivePanels

        with LivePanels(stream) as panels:
            yield panels.show
    else:
        yield _lines(stream)


def _lines(stream: TextIO) -> LogListener:
    logger = structlog.wrap_logger(
        structlog.WriteLogger(stream), processors=[_render], wrapper_class=structlog.BoundLogger
    )

    def show(event: LogEvent) -> None:
        if event["kind"] not in (*FOR_REPLAY_ONLY, "waiting"):
            logger.info(**event)

    return show


def _render(_logger: object, _method: str, event: LogEvent) -> str:
    ticket = f" #{event['ticket']}" if event.get("ticket") else ""
    # GitHub Actions obeys its old `##[command]` form anywhere in a line.
    words = describe(event).replace("##[", "## [")
    return f"{datetime.fromtimestamp(event['at']):%Y-%m-%d %H:%M:%S} {event['repo']}{ticket} {words}"
