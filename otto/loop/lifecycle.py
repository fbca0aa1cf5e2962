"""A run from PREFLIGHT to REPORT, whichever way it ends."""

from collections.abc import Callable
from contextlib import suppress

from otto.loop import report
from otto.loop.endings import Stop
from otto.loop.run import Run
from otto.model.errors import Interrupted, LeaseLost, OttoError, UsageError
from otto.ports import Journal
from otto.rules.switches import Stopped


def run_and_report(journal: Journal, preflight: Callable[[], Run], work: Callable[[Run], Stopped]) -> None:
    run, error = None, ""
    try:
        run = preflight()
        stopped = work(run)
    except Stop as stop:
        stopped, error = stop.stopped, stop.error
    except Interrupted:
        stopped = "interrupted"
    except LeaseLost:
        stopped = "busy"
    except UsageError as fault:
        journal.emit("run.ended", stopped="infrastructure", next="Correct the setting.", error=str(fault))
        raise
    except (OttoError, OSError) as fault:
        stopped, error = "infrastructure", str(fault)
    except Exception as fault:
        stopped, error = "infrastructure", journal.unexpected(fault)
    finally:
        if run and run.holds_lease:
            with suppress(Interrupted):  # the run is over, and its report is still due
                run.tools.lease.release()
    if run:
        error = error or run.bug
        with suppress(Interrupted):
            report.report(run)
    journal.emit("run.ended", stopped=stopped, next=report.next_action(run, stopped), error=error)
