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
from pathlib import Path

from otto.cli.run import ending, run_once
from otto.cli.settings import load
from otto.cli.unexpected import keep_traceback
from otto.journal.words import Event
from otto.model.errors import Interrupted, OttoError
from otto.model.options import Options

GRACE = 80  # seconds for handing the ticket back. What is left then, the next run repairs.


def _interrupt(*_: object) -> None:
    signal.signal(signal.SIGTERM, lambda *_: None)
    raise Interrupted


def _obey(main_thread: int) -> None:
    os.read(0, 1)
    signal.alarm(GRACE)
    signal.pthread_kill(main_thread, signal.SIGTERM)


def _tell(event: Event) -> None:
    if event["kind"] not in ("agent.step", "agent.prompt"):
        print(json.dumps(event), flush=True)


def main(repo: str) -> None:
    with suppress(Interrupted, BrokenPipeError):
        signal.signal(signal.SIGTERM, _interrupt)
        orders = json.loads(sys.stdin.readline() or sys.exit())
        threading.Thread(target=_obey, args=(threading.get_ident(),), daemon=True).start()
        try:
            settings = load(orders["env_file"] and Path(orders["env_file"]))
            run_once(settings, repo, Options(**orders["options"]), time, _tell)
        except (OttoError, OSError) as error:
            _tell(ending(repo, str(error), time))
        except Exception as error:
            _tell(ending(repo, keep_traceback(error, time), time))
        signal.signal(signal.SIGTERM, signal.SIG_IGN)


if __name__ == "__main__":
    main(sys.argv[1])
