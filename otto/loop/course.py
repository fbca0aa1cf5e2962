"""A run from PREFLIGHT to REPORT, whichever way it ends."""

import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from otto.loop import report
from otto.loop.endings import Stop
from otto.loop.run import Run
from otto.model.errors import Interrupted, LeaseLost, OttoError, UsageError
from otto.model.events import Stopped
from otto.ports import Journal


def run_its_course(journal: Journal, preflight: Callable[[], Run], work: Callable[[Run], Stopped]) -> None:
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
        place = traceback.extract_tb(fault.__traceback__)[-1]
        where = f"{Path(place.filename).name}:{place.lineno}"
        stopped, error = "infrastructure", f"Otto has a bug, which is worth a report: {fault!r} at {where}."
    finally:
        if run and run.held:
            with suppress(Interrupted):  # the run is over, and its report is still due
                run.tools.lease.release()
    action = report.next_action(None, "infrastructure")
    with suppress(OttoError, Interrupted):  # a rule may have one more question for a GitHub that is down
        if run:
            report.report(run)
        action = report.next_action(run, stopped)
    journal.emit("run.ended", stopped=stopped, next=action, error=error)
