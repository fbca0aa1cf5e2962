"""One append-only file of JSON lines per run. Every other record of a run is a view of it."""

import json
import math
import os
import secrets
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from otto.journal.report import Report
from otto.journal.words import Event
from otto.model.errors import UsageError
from otto.model.events import Kind
from otto.ports import Clock
from otto.text.clean import cut, plain

VERSION = 1
KEEP_RUNS = 2000
KEEP_QUIET_RUNS = 20  # counted apart, so that an idle daemon never pushes real work out
KEEP_BYTES = 1 << 30
AUTOPILOT_BYTES = 20 << 20
LONGEST_TEXT = 500_000

Listener = Callable[[Event], None]


class EventLog:
    """The Journal of one run."""

    def __init__(
        self,
        home: Path,
        repo: str,
        *,
        clock: Clock,
        redact: Callable[[str], str],
        listeners: Iterable[Listener] = (),
    ) -> None:
        import structlog  # slow to import, and readers of the log do without it

        self._started = clock.time()
        moment = datetime.fromtimestamp(self._started, UTC)
        self.run = f"{moment:%Y%m%d-%H%M%S-%f}-{secrets.token_hex(2)}"
        self.path = home / "runs" / f"{self.run}.jsonl"
        self._home, self._clock, self._redact = home, clock, redact
        self._report = Report(repo)
        self._listeners = (self._report.add, *listeners)
        self._ticket: int | None = None
        self._lock = threading.RLock()
        self._closed = self._failed = False
        self._logger = structlog.wrap_logger(
            _Appender(self.path),
            processors=[self._stamp, self._tell, structlog.processors.JSONRenderer(ensure_ascii=False)],
            wrapper_class=structlog.BoundLogger,
        ).bind(v=VERSION, run=self.run, repo=repo)

    def emit(self, kind: Kind, **fields: Any) -> None:
        with self._lock:
            if kind == "ticket.started":
                self._ticket = fields.get("ticket")
            if self._ticket is not None and kind not in ("queue", "run.ended"):
                fields.setdefault("ticket", self._ticket)
            if kind == "ticket.done" and fields.get("ticket") == self._ticket:
                self._ticket = None
            try:
                self._logger.append(kind=kind, **self._scrub(fields))
            except OSError as error:
                # The log is a record of the work, and no reason to stop it.
                if not self._failed:
                    self._failed = True
                    self.emit("note", text=f"The log {self.path} is incomplete: {error.strerror}.")

    def report(self) -> Report:
        return self._report

    def close(self) -> None:
        """Enter the run in autopilot.jsonl, once, and remove the oldest logs."""
        with self._lock:
            if self._closed:
                return
            self._closed = True
        with suppress(OSError):
            if not self._report.eventful:
                self.path.with_suffix(".quiet").touch(mode=0o600)
        with suppress(OSError):
            _prune(self._home, keep=self.path)
        with suppress(OSError):
            autopilot = self._home / "autopilot.jsonl"
            if autopilot.exists() and autopilot.stat().st_size > AUTOPILOT_BYTES:
                autopilot.replace(self._home / "autopilot.old.jsonl")
            times = {"started": self._started, "ended": self._clock.time()}
            _Appender(autopilot).append(
                json.dumps({"v": VERSION, "run": self.run, **times, **self._report.summary()})
            )

    def _stamp(self, _logger: object, _method: str, event: Event) -> Event:
        return {"at": round(self._clock.time(), 3), **event}

    def _tell(self, _logger: object, _method: str, event: Event) -> Event:
        for listener in self._listeners:
            with suppress(OSError):  # a closed terminal or pipe
                listener(event)
        return event

    def _scrub(self, value: Any) -> Any:
        match value:
            case None | int():
                return value
            case float():
                return value if math.isfinite(value) else None
            case Mapping():
                return {self._redact(plain(str(key))): self._scrub(item) for key, item in value.items()}
            case list() | tuple():
                return [self._scrub(item) for item in value]
        return cut(self._redact(plain(str(value))), LONGEST_TEXT)


class _Appender:
    """Each line is one write to a private file in append mode, so that several Ottos never interleave."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def append(self, line: str) -> None:
        if not self._path.parent.exists():
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(self._path, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            torn = file.tell() and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n"
            file.write(("\n" * torn + line + "\n").encode())


def runs(home: Path) -> list[Path]:
    """The kept logs, oldest first. A file's stem is its run's id."""
    return sorted((home / "runs").glob("*.jsonl"))


def read(path: Path) -> Iterator[Event]:
    """The events of a log. A line that a kill or a full disk tore is passed over."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as lines:
            for line in lines:
                match _parsed(line):
                    case {"v": int(version)} if version > VERSION:
                        raise UsageError(
                            f"{path} is in log format {version}, and this Otto reads {VERSION}. Upgrade Otto."
                        )
                    case {"v": int(), "kind": str(), "at": int() | float()} as event:
                        yield event
    except OSError as error:
        raise UsageError(f"Cannot read the log {path}: {error.strerror}.") from error


def _parsed(line: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(line)


def _prune(home: Path, keep: Path) -> None:
    quiet = {marker.stem for marker in (home / "runs").glob("*.quiet")}
    room, size = {True: KEEP_QUIET_RUNS, False: KEEP_RUNS}, 0
    for path in reversed(runs(home)):
        with suppress(FileNotFoundError):  # another Otto is pruning too
            room[path.stem in quiet] -= 1
            size += path.stat().st_size
            if path != keep and (room[path.stem in quiet] < 0 or size > KEEP_BYTES):
                path.unlink()
                path.with_suffix(".quiet").unlink()
