"""The file to which all hooks append, one JSON object a line.

A hook writes a test when it begins, as "errored", and again under the same key when it ends.
The last word on a key counts, so the file is right at whatever moment the run is killed.
"""

import io
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import Field

from otto.gates.runners.files import read_untrusted
from otto.model.record import Record
from otto.model.results import Status

MAX_BYTES = 256 << 20  # about half a million tests
MAX_LINE = 1 << 20


class RunnerEvent(Record):
    key: str
    # "withdrawn" takes back what was said under the key. "not-loaded" is about the file at `path`.
    status: Status | Literal["withdrawn", "not-loaded"]
    runner: str = ""
    id: str = ""
    path: str = ""
    groups: tuple[str, ...] = ()
    name: str = ""
    seconds: float = Field(default=0, ge=0)
    message: str = ""  # may have many lines
    order: int = 0  # among tests with the same id, where they do not begin in a steady order


def read_events(home: Path, path: str) -> list[RunnerEvent]:
    """The last event for each key, in the order in which the keys first appeared."""
    latest = {event.key: event for event in _parse(read_untrusted(home, path, MAX_BYTES))}
    return [event for event in latest.values() if event.status != "withdrawn"]


def _parse(content: bytes) -> Iterator[RunnerEvent]:
    for line in io.BytesIO(content):
        if line.startswith(b"{") and len(line) <= MAX_LINE:
            # Not pydantic's own parser, which refuses half a surrogate pair in a title.
            with suppress(ValueError, RecursionError):
                yield RunnerEvent.model_validate(json.loads(line))
