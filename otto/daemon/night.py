"""The runs of one scheduled wake-up share its caps (promise 5), however often an outage parts them."""

from otto.journal.report import Report
from otto.model.events import Outcome
from otto.model.record import Record


class Used(Record):
    """What the earlier runs of a wake-up took of its caps. The rests between them take nothing."""

    seconds: float = 0
    tokens: int = 0
    usd: float = 0
    outcomes: tuple[Outcome, ...] = ()  # a ticket that was handed back counts when it is taken again

    def after(self, report: Report, now: float) -> "Used":
        outcomes = (entry["outcome"] for entry in report.json()["handled"])
        return Used(
            seconds=self.seconds + (now - report.started if report.started else 0),
            tokens=self.tokens + report.tokens,
            usd=self.usd + report.cost_usd,
            outcomes=(*self.outcomes, *(each for each in outcomes if each != "returned")),
        )


NOTHING = Used()
