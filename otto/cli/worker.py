"""One of the daemon's runs, as a process of its own. Orders arrive on stdin, and events leave on stdout.

The end of stdin is the order to hand the ticket back. It also comes when the daemon is killed.
"""

import json
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path

from otto.cli.run import run_once
from otto.cli.settings import load
from otto.cli.unexpected import keep_traceback
from otto.daemon.night import NOTHING, Used
from otto.journal.report import failed_ending
from otto.journal.words import FOR_REPLAY_ONLY, LogEvent
from otto.loop import machine
from otto.loop.run import Run
from otto.model.errors import Interrupted, OttoError
from otto.model.jobs import Usage
from otto.model.options import Options
from otto.rules.switches import Stopped, TicketResult

GRACE = 80  # seconds for handing the ticket back. What is left then, the next run repairs.


def _interrupt(*_: object) -> None:
    signal.signal(signal.SIGTERM, lambda *_: None)
    raise Interrupted


def orders(options: Options, env_file: Path | None, batch: str, used: Used) -> str:
    """The line that the daemon sends to each worker."""
    file = str(env_file) if env_file else None
    return json.dumps(
        {"options": asdict(options), "env_file": file, "batch": batch, "used": used.model_dump()}
    )


def work_on_from(used: Used, run: Run) -> Stopped:
    """The run counts as its own what the earlier ones of its wake-up used."""
    if used != NOTHING:
        run.started -= used.seconds
        run.meter.share_caps(Usage(used.tokens, used.usd))
        run.results += map(TicketResult, used.outcomes)
    return machine.work(run)


def _interrupt_at_end_of_stdin(main_thread: int) -> None:
    os.read(0, 1)
    signal.alarm(GRACE)
    signal.pthread_kill(main_thread, signal.SIGTERM)


def _send(event: LogEvent) -> None:
    if event["kind"] not in FOR_REPLAY_ONLY:
        print(json.dumps(event), flush=True)


def work(repo: str, line: str) -> None:
    try:
        given = json.loads(line)
        settings = load(Path(given["env_file"]) if given["env_file"] else None)
        body = partial(work_on_from, Used.model_validate(given["used"]))
        run_once(settings, repo, Options(**given["options"]), time, _send, body, batch=given["batch"])
    except (OttoError, OSError) as error:
        _send(failed_ending(repo, str(error), time.time()))
    except Exception as error:
        _send(failed_ending(repo, keep_traceback(error, time), time.time()))


def main(repo: str) -> None:
    with suppress(Interrupted, BrokenPipeError):
        signal.signal(signal.SIGTERM, _interrupt)
        if line := sys.stdin.readline():
            threading.Thread(
                target=_interrupt_at_end_of_stdin, args=(threading.get_ident(),), daemon=True
            ).start()
            work(repo, line)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)


if __name__ == "__main__":
    main(sys.argv[1])
