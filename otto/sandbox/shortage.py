"""Tell when a job is about to exhaust the machine. There is no quota: a job may use whatever is free."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from otto.model.jobs import Resource
from otto.sandbox import headroom
from otto.sandbox.footprint import Footprint

RESERVE = 0.05  # of the most that was free during the job
SHORTEST, LONGEST = 0.02, 1.0  # seconds between two readings
EFFORT = 0.05  # the share of one core that a gauge may take, when reading it is slow


@dataclass(frozen=True)
class Scale:
    resource: Resource
    largest_reserve: int
    fastest: int  # how much a job can take in a second


MEMORY = Scale("memory", largest_reserve=512 << 20, fastest=8 << 30)
PROCESSES = Scale("processes", largest_reserve=1000, fastest=20_000)
DISK_SPACE = Scale("disk space", largest_reserve=1 << 30, fastest=4 << 30)
FILES = Scale("disk space", largest_reserve=20_000, fastest=100_000)


def above_reserve(scale: Scale, *, most_free: int, free: int) -> float:
    return free - min(most_free * RESERVE, scale.largest_reserve)


def is_to_blame(*, held: int, most_free: int, free: int) -> bool:
    """Whether the job has taken more than all other programs together, since it began."""
    return held > (most_free - free) / 2


@dataclass
class Gauge:
    scale: Scale
    free: Callable[[], int]
    held: Callable[[], int]
    most_free: int = 0
    due: float = 0

    def blames_job(self) -> bool:
        """Take a reading, and set the next for before the job could have reached the reserve."""
        began, margin, blamed = time.thread_time(), float("inf"), False
        with suppress(OSError):  # as when the job has removed the folder that is asked
            free = max(self.free(), 0)
            self.most_free = max(self.most_free, free)
            margin = above_reserve(self.scale, most_free=self.most_free, free=free)
            blamed = margin < 0 and is_to_blame(held=self.held(), most_free=self.most_free, free=free)
        pause = min(max(margin / self.scale.fastest, SHORTEST), LONGEST)
        self.due = time.monotonic() + max(pause, (time.thread_time() - began) / EFFORT)
        return blamed


def disks(folders: Sequence[Path]) -> dict[int, Path]:
    """One of the folders on each device."""
    found: dict[int, Path] = {}
    for folder in folders:
        with suppress(OSError):
            found.setdefault(folder.stat().st_dev, folder)
    return found


class ShortageWatch:
    """Made before the job starts, so that the first readings are of the machine without it."""

    def __init__(self, job: Footprint) -> None:
        self._gauges = [
            Gauge(MEMORY, headroom.memory, job.memory),
            Gauge(PROCESSES, headroom.processes, job.tasks),
        ]
        for device, folder in disks([*job.folders, Path("/tmp")]).items():
            self._gauges += [
                Gauge(DISK_SPACE, partial(headroom.disk_space, folder), partial(job.disk_space, device)),
                Gauge(FILES, partial(headroom.files, folder), partial(job.files, device)),
            ]
        self.verdict(at_once=True)

    @property
    def due(self) -> float:
        return min(gauge.due for gauge in self._gauges)

    def verdict(self, *, at_once: bool = False) -> Resource | None:
        """What the job is about to use up, by the readings that are due or by all."""
        now = time.monotonic()
        for gauge in self._gauges:
            if (at_once or now >= gauge.due) and gauge.blames_job():
                return gauge.scale.resource
        return None
