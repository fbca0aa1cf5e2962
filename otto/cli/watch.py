"""What the daemon does for one repository at each wake-up."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from otto.cli import pace
from otto.cli.run import ending
from otto.cli.settings import Settings
from otto.cli.unexpected import keep_traceback
from otto.cli.wiring import Connection
from otto.github.poll import Poll
from otto.journal.report import Report
from otto.model.errors import Outage
from otto.ports import Clock


@dataclass
class Impatient:
    """A poll waits out no fault: the next one is its retry."""

    clock: Clock

    def time(self) -> float:
        return self.clock.time()

    def sleep(self, seconds: float, /) -> None:
        raise Outage("GitHub did not answer a poll.")


@dataclass
class Watch:
    repo: str
    settings: Settings
    clock: Clock
    period: float
    run: Callable[[str], Report | None]
    show: Callable[[Report], object]
    notify: Callable[[Report], bool]
    _poll: Poll | None = None
    _seen: str | None = None  # just before the last run, so that no change during it is missed
    _rest_until: float = 0
    _due: float = 0  # then there is a run, whatever the poll says
    _streak: tuple[str, int] = ("", 0)
    _told: set[str] = field(default_factory=set)  # the troubles reported since the last good run

    def wake(self) -> None:
        now = self.clock.time()
        if now < self._rest_until:
            return
        if now >= self._due:
            self._poll = None  # the token, its permissions or the repository's name may be new
        seen = self._look()
        if now < self._due and seen == self._seen:
            return
        self._seen = seen
        try:
            report = self.run(self.repo)
        except Exception as fault:
            report = Report(self.repo, [ending(self.repo, keep_traceback(fault, self.clock), self.clock)])
        if report:
            self._take_in(report, now)

    def _look(self) -> str | None:
        """None if the poll fails. That is a change too, and the run that follows says what is wrong."""
        with suppress(Exception):
            if not self._poll:
                self._poll = Poll(Connection(self.settings, self.repo, Impatient(self.clock)).github.client)
            return self._poll.look()
        return None

    def _take_in(self, report: Report, started: float) -> None:
        stopped, now = report.stopped, self.clock.time()
        progress = any(entry["outcome"] != "returned" for entry in report.json()["handled"])
        self._streak = stopped, 1 + self._streak[1] * (self._streak[0] == stopped)
        rest = pace.rest(*self._streak, self.period, now)
        self._rest_until = now + rest
        self._due = 0 if rest or (progress and stopped in pace.WORK_LEFT) else started + pace.FULL_READ
        with suppress(OSError):
            self.show(report)
        if stopped in pace.FAULTS + pace.SWITCHES + pace.WORK_LEFT:
            # The same trouble comes with other figures and commits each time.
            trouble = stopped + re.sub(r"\w*\d\w*", "", re.split(r"\. |\n", report.error)[0])
            is_new = trouble not in self._told and stopped != "interrupted"
            if (progress or is_new) and self.notify(report):
                self._told.add(trouble)
        else:
            if stopped != "busy":
                self._told.clear()
            if report.eventful:
                self.notify(report)
