"""What a run, and the repository's day, have used so far."""

from collections.abc import Callable
from datetime import UTC, datetime

from otto.model.jobs import Usage


class Meter:
    def __init__(self, now: Callable[[], float]) -> None:
        self._now = now
        self._days: dict[str, float] = {}
        self.tokens = 0
        self.run_usd = 0.0
        self._shares_caps = False

    @property
    def today(self) -> str:
        """By GitHub's clock, in UTC, so that every machine agrees."""
        return datetime.fromtimestamp(self._now(), UTC).date().isoformat()

    @property
    def day_usd(self) -> float:
        return self._days.get(self.today, 0)

    @property
    def day(self) -> tuple[str, float]:
        return self.today, round(self.day_usd, 6)

    def learn(self, day: str, usd: float) -> None:
        """The lease and each ledger hold the day's total at their last write. The highest counts."""
        self._days[day] = max(self._days.get(day, 0), usd)

    def share_caps(self, earlier: Usage) -> None:
        """Count what earlier runs used, and from now on also the calls that were cut off with them."""
        self.tokens += earlier.tokens
        self.run_usd += earlier.cost_usd
        self._shares_caps = True

    def add(self, usage: Usage, *, this_run: bool) -> None:
        if this_run or self._shares_caps:
            self.tokens += usage.tokens
            self.run_usd += usage.cost_usd
        self.learn(self.today, self.day_usd + usage.cost_usd)
