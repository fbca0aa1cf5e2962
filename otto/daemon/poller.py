"""What the daemon does for one repository at each wake-up."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from otto.daemon import pace
from otto.daemon.night import NOTHING, Used
from otto.github.poll import Poll
from otto.journal.report import Report, failed_ending
from otto.model.errors import OttoError, Outage
from otto.ports import Clock


@dataclass
class NoWaiting:
    """The clock of a poll, which waits out no fault: the next poll is its retry."""

    clock: Clock

    def time(self) -> float:
        return self.clock.time()

    def sleep(self, seconds: float, /) -> None:
        raise Outage("GitHub did not answer a poll.")


@dataclass
class RepoPoller:
    repo: str
    clock: Clock
    period: float  # seconds between wake-ups
    open_poll: Callable[[str, Clock], Poll]
    run: Callable[[str, Used], Report | None]
    show: Callable[[Report], object]
    notify: Callable[[Report], bool]  # whether anybody heard of it
    unexpected: Callable[[Exception], str]  # keeps the traceback, and returns what to tell the user
    _poll: Poll | None = None
    _seen: str | None = None  # just before the last run, so that no change during it is missed
    _rest_until: float = 0
    _due: float = 0  # then there is a run, whatever the poll says
    _last_stopped: str = ""
    _in_a_row: int = 0  # how many runs have stopped for that reason
    _told: set[str] = field(default_factory=set)  # the troubles reported since the last good run

    @property
    def rests_after_an_outage(self) -> bool:
        return self._last_stopped == "infrastructure"

    def wake(self, used: Used = NOTHING) -> Used:
        """A run, if one is due, gets what `used` leaves of the caps. Returns what is used afterwards."""
        now = self.clock.time()
        if now < self._rest_until:
            return used
        if now >= self._due:
            self._poll = None  # the token, its permissions or the repository's name may be new
        seen = self._look()
        if now < self._due and seen == self._seen:
            return used
        self._seen = seen
        try:
            report = self.run(self.repo, used)
        except (OttoError, OSError) as error:
            report = self._failure(f"The run failed: {error}")
        except Exception as error:
            report = self._failure(self.unexpected(error))
        if not report:
            return used
        used = used.after(report, self.clock.time())
        self._plan_next_run(report, started=now)
        self._show(report)
        self._notify_if_new(report)
        return used

    def _look(self) -> str | None:
        """None if the poll fails. That is a change too, and the run that follows says what is wrong."""
        try:
            if not self._poll:
                self._poll = self.open_poll(self.repo, NoWaiting(self.clock))
            return self._poll.look()
        except (OttoError, OSError):
            return None
        except Exception as error:
            if self._seen is not None or self.clock.time() >= self._due:  # once for each run, not each poll
                self._show(self._failure(self.unexpected(error)))
            return None

    def _failure(self, error: str) -> Report:
        return Report(self.repo, [failed_ending(self.repo, error, self.clock.time())])

    def _show(self, report: Report) -> None:
        with suppress(OSError):  # a closed terminal
            self.show(report)

    def _plan_next_run(self, report: Report, started: float) -> None:
        if report.stopped != self._last_stopped:
            self._last_stopped, self._in_a_row = report.stopped, 0
        self._in_a_row += 1
        now = self.clock.time()
        rest = pace.rest(report.stopped, self._in_a_row, self.period, now)
        self._rest_until = now + rest
        if rest or (_made_progress(report) and report.stopped in pace.WORK_LEFT):
            self._due = 0
        else:
            self._due = started + pace.FULL_READ

    def _notify_if_new(self, report: Report) -> None:
        if report.stopped in pace.FAULTS + pace.SWITCHES + pace.WORK_LEFT:
            trouble = _trouble(report)
            is_new = trouble not in self._told and report.stopped != "interrupted"
            if (is_new or _made_progress(report)) and self.notify(report):
                self._told.add(trouble)
            return
        if report.stopped != "busy":
            self._told.clear()
        if report.eventful:
            self.notify(report)


def _made_progress(report: Report) -> bool:
    return any(entry["outcome"] != "returned" for entry in report.json()["handled"])


def _trouble(report: Report) -> str:
    """The same for the same trouble, which comes with other figures and commits each time."""
    first_sentence = re.split(r"\. |\n", report.error)[0]
    return report.stopped + re.sub(r"\w*\d\w*", "", first_sentence)
