"""The daemon's pure rules: how long to rest after a run, and how many runs fit on the machine."""

import math

from otto.rules.switches import HEADROOM, STOPS

FULL_READ = 15 * 60  # for what no poll shows: a base that moved, an edited comment, a goal's next day
HOUR, DAY = 3600, 86400
FAULTS = tuple(name for name, reason in STOPS.items() if reason.then == "retry")
SWITCHES = tuple(name for name, reason in STOPS.items() if reason.then == "pause")
WORK_LEFT = tuple(name for name, reason in STOPS.items() if reason.then == "go-on")


def rest(stopped: str, in_a_row: int, period: float, now: float) -> float:
    """Seconds without a run or a poll, once so many runs in a row have stopped for this reason."""
    doubled = 2.0 ** min(in_a_row, 20)
    if stopped == "busy":
        return min(period * doubled, FULL_READ)
    if stopped in FAULTS:
        return min(period * doubled, HOUR)
    if stopped in SWITCHES:  # trying again costs money
        pause = min(HOUR / 2 * doubled, 8 * HOUR)
        if stopped == "budget":  # a day's budget is new at midnight, UTC
            return min(pause, DAY - now % DAY)
        return pause
    return 0


def room(ceiling: int, *, free_bytes: int, load_per_core: float, other_ottos: int) -> int:
    """One run may always start: its own kill switch says when even that is too much."""
    by_load = math.ceil(ceiling / max(load_per_core, 1))
    return max(1, min(by_load - other_ottos, free_bytes // HEADROOM))
