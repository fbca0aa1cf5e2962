"""Progress on stderr: a live panel in a terminal, plain lines anywhere else."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TextIO

from otto.journal.log import Listener
from otto.journal.words import Event, describe


@contextmanager
def progress(stream: TextIO, *, live: bool) -> Iterator[Listener]:
    """A listener for one EventLog, or for several at once."""
    if live:
        from otto.journal.live import Board

        with Board(stream) as board:
            yield board.show
    else:
        yield _lines(stream)


def _lines(stream: TextIO) -> Listener:
    import structlog

    logger = structlog.wrap_logger(
        structlog.WriteLogger(stream), processors=[_render], wrapper_class=structlog.BoundLogger
    )

    def show(event: Event) -> None:
        if event["kind"] not in ("agent.step", "agent.prompt"):  # these are for replay
            logger.info(**event)

    return show


def _render(_logger: object, _method: str, event: Event) -> str:
    ticket = f" #{event['ticket']}" if event.get("ticket") else ""
    # GitHub Actions obeys its old `##[command]` form anywhere in a line.
    words = describe(event).replace("##[", "## [")
    return f"{datetime.fromtimestamp(event['at']):%Y-%m-%d %H:%M:%S} {event['repo']}{ticket} {words}"
