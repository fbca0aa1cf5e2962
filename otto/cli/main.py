"""The entry point. A command's module, and so its libraries, load only when it runs."""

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
        signal.signal(number, signal.SIG_DFL if number == signal.SIGINT else lambda *_: None)
    raise Interrupted


def main(argv: Sequence[str] | None = None, clock: "Clock" = time) -> int:
    arguments = parse(argv)
    for number in _SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP:  # nohup means it
            signal.signal(number, _interrupt)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        # Imports make many objects and no garbage. Collecting among them costs a fifth of the start-up.
        gc.disable()
        module = importlib.import_module(f"otto.cli.{_MODULES.get(arguments.command, arguments.command)}")
        gc.freeze()
        gc.enable()
        return int(module.main(arguments, clock))
    except (Interrupted, BrokenPipeError):
        return 0
    except Exception as error:
        from otto.text.clean import plain

        known = isinstance(error, OttoError | OSError)
        print(
            f"otto: {plain(str(error)) if known else f'unexpected {type(error).__name__}'}", file=sys.stderr
        )
        return exit_code(error)
