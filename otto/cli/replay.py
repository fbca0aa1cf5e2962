"""`otto replay`: a past run, phase by phase in the terminal or as one page."""

import os
import sys
import termios
import tty
from argparse import Namespace
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

from otto.cli.settings import load
from otto.journal.log import read, runs
from otto.journal.report import Report
from otto.journal.words import LogEvent, describe, details, one_line
from otto.model.errors import UsageError
from otto.ports import Clock

_MOVES = {b"\n": 1, b"\r": 1, b"n": 1, b" ": 1, b"p": -1}
_QUIT = (b"q", b"\x04", b"")


def main(arguments: Namespace, _: Clock) -> int:
    return replay(load(arguments.env_file).otto_home, arguments.run, arguments.html)


def replay(home: Path, run: str | None, html: Path | None) -> int:
    try:
        paths = _find(home, (run or "").strip())
        events = chain.from_iterable(map(read, paths))
        if (first := next(events, None)) is None:
            raise UsageError(f"{paths[0]} holds no events. Is it one of Otto's logs?")
        events = chain([first], events)
        if html:
            _write_page(list(events), html, paths)
        elif sys.stdin.isatty() and sys.stdout.isatty():
            _step_through(list(_steps(events)))
        else:
            sys.stdout.writelines(_steps(events))
            sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`; Python would complain again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise UsageError(f"The log holds an event that Otto cannot have written ({error!r}).") from error
    return 0


def _find(home: Path, run: str) -> list[Path]:
    kept = runs(home)
    named = [path for path in kept if run and path.name.startswith(run.lower())]
    if len(named) == 1:
        return named
    if run.lower() not in ("", "all") and os.path.isfile(run):  # noqa: PTH113 (it takes a name of any length)
        return [Path(run)]
    if not kept:
        raise UsageError(f"No run is recorded in {home / 'runs'}. Run `otto` first, or give a log's path.")
    if run.lower() == "all":
        return kept
    if not run:
        return [_latest_eventful(kept)]
    trouble = f"{len(named)} runs begin with" if named else "No run or file is named"
    recent = "".join(f"\n  {path.stem}" for path in reversed((named or kept)[-10:]))
    raise UsageError(f'{trouble} "{one_line(run)}". Give "all", or one of the latest:{recent}')


def _latest_eventful(kept: list[Path]) -> Path:
    """Or the very latest, if nothing happened in any."""
    for path in reversed(kept):
        if next(read(path), None) and Report(events=read(path)).eventful:
            return path
    return kept[-1]


def _write_page(events: list[LogEvent], html: Path, logs: list[Path]) -> None:
    from otto.journal.page import page

    content = page(events).encode(errors="replace")
    try:
        if html.exists() and any(map(html.samefile, logs)):
            raise UsageError(f"--html would overwrite the log {html}. Name another file.")
        html.parent.mkdir(parents=True, exist_ok=True)
        html.touch(mode=0o600)  # it holds all that the private logs hold
        html.write_bytes(content)
    except OSError as error:
        raise UsageError(f"Cannot write {html}: {error.strerror}. Give --html another file.") from error
    print(html)


def _steps(events: Iterable[LogEvent]) -> Iterator[str]:
    """The text of each phase. One in which nothing happened goes with the next."""
    lines: list[str] = []
    happened = False
    for event in events:
        if event["kind"] in ("phase", "run.started") and happened:
            yield "\n".join([*lines, ""])
            lines, happened = [], False
        happened |= event["kind"] not in ("phase", "run.started")
        lines += _lines(event)
    yield "\n".join([*lines, ""])


def _lines(event: LogEvent) -> list[str]:
    moment, words = datetime.fromtimestamp(event["at"], UTC), describe(event)
    if event["kind"] == "run.started":
        return [f"══ {words}, {moment:%Y-%m-%d %H:%M} UTC ({one_line(event.get('run', ''))})"]
    if event["kind"] == "phase":
        return [f"── {words}"]
    facts, body = details(event)
    more = [f"$ {one_line(facts['command'], 2000)}"] if "command" in facts else []
    if body not in words:
        more += body.split("\n")
    ticket = f"#{event['ticket']:d} " if event.get("ticket") else ""
    return [f"{moment:%H:%M:%S} {ticket}{words}", *(f"         │ {line}" for line in more)]


def _step_through(steps: list[str]) -> None:
    keyboard, index = sys.stdin.fileno(), 0
    settings = termios.tcgetattr(keyboard)
    try:
        tty.setcbreak(keyboard, termios.TCSANOW)
        while index < len(steps):
            prompt = f"[{index + 1}/{len(steps)}] Enter or n: next · p: previous · q: quit"
            print(steps[index] + prompt, end="", flush=True)
            while (key := os.read(keyboard, 1).lower()) not in (*_MOVES, *_QUIT):
                continue
            print("\r" + " " * len(prompt), end="\r")
            if key in _QUIT:
                return
            index = max(0, index + _MOVES[key])
    finally:
        termios.tcsetattr(keyboard, termios.TCSADRAIN, settings)
