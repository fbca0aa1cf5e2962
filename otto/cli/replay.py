"""`otto replay`: a past run, phase by phase in the terminal or as one page."""

import os
import sys
import tempfile
import termios
import time
import tty
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

from otto.cli.settings import load
from otto.journal import history, layout
from otto.journal.brief import brief
from otto.journal.log import is_running, read, runs
from otto.journal.words import LogEvent, describe, details, one_line
from otto.model.errors import UsageError
from otto.ports import Clock

_MOVES = {b"\n": 1, b"\r": 1, b"n": 1, b" ": 1, b"p": -1}
_QUIT = (b"q", b"\x04", b"")


def main(arguments: Namespace, clock: Clock) -> int:
    settings = load(arguments.env_file)
    repos = settings.repositories(arguments.repo) if arguments.repo else []
    return replay(settings.otto_home, arguments.run, arguments.html, repos=repos, clock=clock)


def replay(
    home: Path, run: str | None, html: Path | None, *, repos: Sequence[str] = (), clock: Clock = time
) -> int:
    try:
        paths = _find(home, (run or "").strip(), repos)
        events = chain.from_iterable(map(read, paths))
        if (first := next(events, None)) is None:
            raise UsageError(f"{paths[0]} holds no events. Is it one of Otto's logs?")
        events = chain([first], events)
        if html:
            _write_page(list(events), html, paths, clock)
            return 0
        reports = [report for report in map(history.report_of, paths) if report.repo or report.ended]
        steps = chain([layout.text(brief(reports, past=True)) + "\n\n"] if reports else [], _steps(events))
        if sys.stdin.isatty() and sys.stdout.isatty():
            _step_through(list(steps))
        else:
            sys.stdout.writelines(steps)
            sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`; Python would complain again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise UsageError(f"The log holds an event that Otto cannot have written ({error!r}).") from error
    return 0


def _find(home: Path, run: str, repos: Sequence[str]) -> list[Path]:
    kept = history.of_repositories(runs(home), repos)
    named = [path for path in kept if run and path.name.startswith(run.lower())]
    if len(named) == 1:
        return named
    if run.lower() not in ("", "all") and os.path.isfile(run):  # noqa: PTH113 (it takes a name of any length)
        return [Path(run)]
    if not kept and runs(home):
        raise UsageError(
            f"No run on {one_line(' or '.join(repos))} is recorded. Leave out --repo to see all."
        )
    if not kept:
        remedy = f"Run `otto` first, or give a log's path. {_where_the_demo_is()}"
        raise UsageError(f"No run is recorded in {home / 'runs'}. {remedy}")
    if run.lower() == "all":
        return kept
    if not run:
        return history.latest_batch(kept)
    trouble = f"{len(named)} runs begin with" if named else "No run or file is named"
    recent = "".join(f"\n  {path.stem}" for path in reversed((named or kept)[-10:]))
    raise UsageError(f'{trouble} "{one_line(run)}". Give "all", or one of the latest:{recent}')


def _where_the_demo_is() -> str:
    pages = []
    for path in Path(tempfile.gettempdir()).glob(f"{history.DEMO_PAGE}*.html"):
        if (facts := path.lstat()).st_uid == os.getuid():  # anybody can write to that folder
            pages.append((facts.st_mtime, path.as_uri()))
    if not pages:
        return "`otto demo` keeps no log, and ends with the address of its own page."
    return f"`otto demo` keeps no log, and its page is {max(pages)[1]}"


def _write_page(events: list[LogEvent], html: Path, logs: list[Path], clock: Clock) -> None:
    from otto.journal.page import page

    today = datetime.fromtimestamp(clock.time(), UTC).date()
    content = page(events, today, {path.stem for path in logs if is_running(path)}).encode(errors="replace")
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
