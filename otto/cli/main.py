"""The entry point. A command's module, and so its libraries, load only when it runs."""

import atexit
import gc
import importlib
import signal
import sys
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from otto.cli.arguments import parse
from otto.model.errors import Interrupted, OttoError, exit_code

if TYPE_CHECKING:
    from otto.ports import Clock

_MODULES = {None: "run", "approve": "inbox", "reject": "inbox"}
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def _interrupt(*_: object) -> None:
    # Handing the ticket back takes a moment. A second Ctrl-C ends Otto at once, which loses nothing either.
    for number in _SIGNALS:
        signal.signal(number, lambda *_: None)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    raise Interrupted


def main(argv: Sequence[str] | None = None, clock: "Clock" = time) -> int:
    arguments = parse(argv)
    atexit.register(gc.freeze)  # or Python ends with a slow search of all that the libraries loaded
    for number in _SIGNALS:
        under_nohup = number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN
        if not under_nohup:
            signal.signal(number, _interrupt)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        module = importlib.import_module(f"otto.cli.{_MODULES.get(arguments.command, arguments.command)}")
        return int(module.main(arguments, clock))
    except (Interrupted, BrokenPipeError):
        return 0
    except Exception as error:
        print(f"otto: {_explain(error, clock)}", file=sys.stderr)
        return exit_code(error)


def _explain(error: Exception, clock: "Clock") -> str:
    from otto.cli.unexpected import keep_traceback
    from otto.text.clean import plain

    if isinstance(error, OttoError | OSError):
        return plain(str(error))
    return keep_traceback(error, clock)
