"""How much the machine has left, or the container where that is less. A reading takes a few small files."""

import os
import resource
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

PROC, CGROUPS = Path("/proc"), Path("/sys/fs/cgroup")
PLENTY = 1 << 62


def number(file: Path) -> int:
    """A limit that is missing, or is the word "max", is none."""
    try:
        return int(file.read_text())
    except (OSError, ValueError):
        return PLENTY


def table(file: Path) -> dict[str, int]:
    """The lines of a file that have a name and then a number."""
    rows = (line.split() for line in file.read_text().splitlines())
    return {row[0].rstrip(":"): int(row[1]) for row in rows if row[1:] and row[1].isdecimal()}


def control_groups(controller: str) -> Iterator[Path]:
    """Otto's control group and those above it, in version 1 or 2. A container sees its own at the top."""
    with suppress(OSError):
        for line in (PROC / "self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if controllers in ("", controller):
                group = Path(name.lstrip("/"))
                yield from (CGROUPS / controllers / folder for folder in (group, *group.parents))


def left_under(limit: Path, usage: str) -> int:
    allowed = number(limit)
    return allowed - int(limit.with_name(usage).read_text()) if allowed < PLENTY else PLENTY


def memory_left_in(group: Path, swap: int) -> int:
    """A group's usage includes its cache of files, which the kernel gives up when it must."""
    if (left := left_under(group / "memory.max", "memory.current")) < PLENTY:
        left += min(swap, left_under(group / "memory.swap.max", "memory.swap.current"))
        caches = ["active_file", "inactive_file", "slab_reclaimable"]
    elif (left := left_under(group / "memory.limit_in_bytes", "memory.usage_in_bytes")) < PLENTY:
        with_swap = left_under(group / "memory.memsw.limit_in_bytes", "memory.memsw.usage_in_bytes")
        left = min(left + swap, with_swap)
        caches = ["total_active_file", "total_inactive_file"]
    else:
        return PLENTY
    counts = table(group / "memory.stat")
    return left + sum(counts.get(cache, 0) for cache in caches)


def memory() -> int:
    """In bytes, with swap."""
    swap = psutil.swap_memory().free
    in_groups = (memory_left_in(group, swap) for group in control_groups("memory"))
    return min([psutil.virtual_memory().available + swap, *in_groups])


def tasks_of(process: psutil.Process) -> int:
    """What a process counts against the limits. On Linux each thread counts."""
    with suppress(psutil.Error):
        return process.num_threads() if sys.platform == "linux" else 1
    return 0


def tasks_left_to_user(on_machine: int) -> int:
    """Under `ulimit -u`. Telling the user's from the rest is slow, so it is left until it can matter."""
    allowed, _ = resource.getrlimit(resource.RLIMIT_NPROC)
    if allowed == resource.RLIM_INFINITY or not os.getuid():  # root is not held to it
        return PLENTY
    if on_machine < allowed / 2:
        return allowed - on_machine
    own = 0
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.uids().real == os.getuid():
                own += tasks_of(process)
    return allowed - own


def processes() -> int:
    if sys.platform != "linux":
        return tasks_left_to_user(len(psutil.pids()))
    running = int((PROC / "loadavg").read_text().split()[3].partition("/")[2])
    left = [number(PROC / "sys/kernel" / limit) - running for limit in ("pid_max", "threads-max")]
    left += [left_under(group / "pids.max", "pids.current") for group in control_groups("pids")]
    return min([*left, tasks_left_to_user(running)])


def disk_space(folder: Path) -> int:
    disk = os.statvfs(folder)
    return disk.f_bavail * disk.f_frsize if disk.f_blocks else PLENTY


def files(folder: Path) -> int:
    """How many more the disk can hold. Some kinds of disk have no such limit."""
    disk = os.statvfs(folder)
    return disk.f_favail if disk.f_files else PLENTY
