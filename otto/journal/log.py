"""One append-only file of JSON lines per run. Every other record of a run is a view of it."""

import fcntl
import json
import math
import os
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import structlog

from otto.journal.report import Report
from otto.journal.words import ENVELOPE, LogEvent, one_line
from otto.model.errors import UsageError
from otto.model.events import EventKind
from otto.ports import Clock
from otto.text.clean import cut, plain

VERSION = 1
KEEP_RUNS = 2000
KEEP_QUIET_RUNS = 20  # counted apart, so that an idle daemon never pushes real work out
KEEP_ERRORS = 20
KEEP_BYTES = 1 << 30
AUTOPILOT_BYTES = 20 << 20
LONGEST_TEXT = 500_000

LogListener = Callable[[LogEvent], None]


class EventLog:
    """The Journal of one run."""

    def __init__(
        self,
        home: Path,
        repo: str,
        *,
        clock: Clock,
        redact: Callable[[str], str],
        listeners: Iterable[LogListener] = (),
        folder: str = "runs",
    ) -> None:
        self._started = clock.time()
        moment = datetime.fromtimestamp(self._started, UTC)
        self.run = f"{moment:%Y%m%d-%H%M%S-%f}-{secrets.token_hex(2)}"
        self.path = home / folder / f"{self.run}.jsonl"
        self._home, self._clock, self._redact = home, clock, redact
        self._report = Report(repo)
        self._listeners = (self._report.add, *listeners)
        self._closed = self._failed = False
        self._lock: int | None = None
        processors: list[Any] = [
            structlog.processors.format_exc_info,
            self._redact_fields,
            self._add_time,
            self._tell_listeners,
            structlog.processors.JSONRenderer(ensure_ascii=False),
        ]
        logger = structlog.wrap_logger(_LineFile(self.path), processors, structlog.BoundLogger)
        self._run_logger = logger.bind(v=VERSION, run=self.run, repo=repo)
        self._ticket_logger = self._run_logger  # with `ticket` bound, while one is being worked on

    def emit(self, kind: EventKind, **fields: Any) -> None:
        if kind == "ticket.started":
            self._ticket_logger = self._run_logger.bind(ticket=fields.get("ticket"))
        logger = self._run_logger if kind in ("queue", "run.ended") else self._ticket_logger
        current = structlog.get_context(logger).get("ticket")
        if kind == "ticket.done" and fields.get("ticket", current) == current:
            self._ticket_logger = self._run_logger
        try:
            logger.msg(kind=kind, **fields)
            if kind == "run.started":  # see `is_running`
                self._lock = os.open(self.path, os.O_WRONLY)
                fcntl.flock(self._lock, fcntl.LOCK_EX)
        except OSError as error:
            # The log is a record of the work, and no reason to stop it.
            if not self._failed:
                self._failed = True
                self.emit("note", text=f"The log {self.path} is incomplete: {error.strerror}.")

    def unexpected(self, error: BaseException) -> str:
        summary = one_line(scrubbed(f"{type(error).__name__}: {error}", self._redact)).rstrip(":.")
        self.emit("note", text=f"Unexpected {summary}", exc_info=error)
        where = "could not be written to" if self._failed else "is in"
        return f"Otto has a bug, which is worth a report: {summary}. The traceback {where} {self.path}"

    def report(self) -> Report:
        return self._report

    def close(self) -> None:
        """Enter the run in autopilot.jsonl, once, and remove the oldest logs."""
        if self._closed:
            return
        self._closed = True
        if self._lock is not None:
            os.close(self._lock)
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
            _LineFile(autopilot).msg(
                json.dumps({"v": VERSION, "run": self.run, **times, **self._report.summary()})
            )

    def _redact_fields(self, _logger: object, _method: str, event: LogEvent) -> LogEvent:
        return {
            name: value if name in ENVELOPE else scrubbed(value, self._redact)
            for name, value in event.items()
        }

    def _add_time(self, _logger: object, _method: str, event: LogEvent) -> LogEvent:
        return {"at": round(self._clock.time(), 3), **event}

    def _tell_listeners(self, _logger: object, _method: str, event: LogEvent) -> LogEvent:
        for listener in self._listeners:
            with suppress(OSError):  # a closed terminal or pipe
                listener(event)
        return event


def scrubbed(value: Any, redact: Callable[[str], str]) -> Any:
    """As JSON can hold it, with no secret and no escape in any string."""
    match value:
        case None | int():
            return value
        case float():
            return value if math.isfinite(value) else None
        case Mapping():
            return {redact(plain(str(key))): scrubbed(item, redact) for key, item in value.items()}
        case list() | tuple():
            return [scrubbed(item, redact) for item in value]
    return cut(redact(plain(str(value))), LONGEST_TEXT)


class _LineFile:
    """Where structlog writes: a private file, one write for each line, so that Ottos never interleave."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def msg(self, line: str) -> None:
        if not self._path.parent.exists():
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(self._path, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            if file.tell() and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n":
                line = "\n" + line  # a kill or a full disk tore the last one
            file.write(f"{line}\n".encode())


def log_error(home: Path, error: BaseException, *, clock: Clock, redact: Callable[[str], str]) -> str:
    """Keep the traceback of an error that belongs to no run. Returns what to tell the user."""
    log = EventLog(home, "", clock=clock, redact=redact, folder="errors")
    message = log.unexpected(error)
    with suppress(OSError):
        for old in sorted(log.path.parent.glob("*.jsonl"))[:-KEEP_ERRORS]:
            old.unlink()
    return message


def runs(home: Path) -> list[Path]:
    """The kept logs, oldest first. A file's stem is its run's id."""
    return sorted((home / "runs").glob("*.jsonl"))


def is_running(path: Path) -> bool:
    """A run holds a lock on its log, which ends with its process however that ends."""
    with suppress(OSError), path.open("rb") as log:
        try:
            fcntl.flock(log, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def read(path: Path) -> Iterator[LogEvent]:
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
    quiet_runs = busy_runs = size = 0
    for path in reversed(runs(home)):
        with suppress(FileNotFoundError):  # another Otto is pruning too
            if path.stem in quiet:
                quiet_runs += 1
                too_many = quiet_runs > KEEP_QUIET_RUNS
            else:
                busy_runs += 1
                too_many = busy_runs > KEEP_RUNS
            size += path.stat().st_size
            if path != keep and (too_many or size > KEEP_BYTES):
                path.unlink()
                path.with_suffix(".quiet").unlink(missing_ok=True)
