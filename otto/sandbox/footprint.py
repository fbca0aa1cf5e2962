"""What one job holds. Finding out is slow, so it is done only when the machine runs short."""

import ctypes
import os
import stat
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from otto.sandbox.headroom import table, tasks_of
from otto.sandbox.view import entries, real

BLOCK_BYTES = 512  # the unit of st_blocks
TICK = 0.02  # the clock that stamps files can be this many seconds behind


@contextmanager
def reading_as(user: tuple[int, int] | None) -> Iterator[None]:
    """A container's root may not look into another user's processes. This changes one thread's identity."""
    if not user:
        yield
        return
    libc = ctypes.CDLL(None)
    try:
        libc.setfsgid(user[1])
        libc.setfsuid(user[0])
        yield
    finally:
        libc.setfsuid(os.geteuid())
        libc.setfsgid(os.getegid())


def memory_of(process: psutil.Process) -> tuple[int, int]:
    """The bytes that it has in use, and those that it maps of files in memory.

    A page that several processes share is divided between them. Where that cannot be read, as on macOS, each
    counts what it has resident.
    """
    with suppress(OSError, KeyError):
        kilobytes = table(Path(f"/proc/{process.pid}/smaps_rollup"))
        return (kilobytes["Pss_Anon"] + kilobytes["SwapPss"]) << 10, kilobytes["Pss_Shmem"] << 10
    with suppress(psutil.Error):
        resident = process.memory_info()
        return resident.rss - getattr(resident, "shared", 0), 0
    return 0, 0


def memory_disks(pid: int) -> dict[int, str]:
    """Where a process has a tmpfs mounted, by device."""
    found = {}
    with suppress(OSError):
        for line in os.fsdecode(Path(f"/proc/{pid}/mountinfo").read_bytes()).splitlines():
            if " - tmpfs " in line:
                _, _, device, _, folder, *_ = line.split(" ")
                found[os.makedev(*map(int, device.split(":")))] = folder
    return found


def device_of_memory_files() -> int:
    """The tmpfs that is mounted nowhere, and holds what memfd_create makes."""
    with os.fdopen(os.memfd_create("otto")) as file:
        return os.fstat(file.fileno()).st_dev


def everything_in(folders: Sequence[Path], devices: set[int]) -> Iterator[os.stat_result]:
    """Follows no link, and goes into no folder on another device."""
    waiting = [os.fspath(folder) for folder in folders]
    while waiting:
        path = waiting.pop()
        with suppress(OSError):
            status = os.lstat(path)
            yield status
            if stat.S_ISDIR(status.st_mode) and status.st_dev in devices:
                with os.scandir(path) as inside:
                    waiting += [entry.path for entry in inside]


def open_for_writing(pid: int) -> Iterator[os.stat_result]:
    """Deleted files too: that is where a test runner keeps the output that it captures."""
    for entry in entries(Path(f"/proc/{pid}/fd")):
        with suppress(OSError):
            if entry.stat(follow_symlinks=False).st_mode & stat.S_IWUSR:
                yield entry.stat()


class Footprint:
    def __init__(
        self,
        processes: Callable[[], list[psutil.Process]],
        folders: Sequence[Path],
        user: tuple[int, int] | None,
    ) -> None:
        """`folders` are those that only this job writes."""
        self._processes, self._user = processes, user
        self.folders = [real(folder) for folder in folders]
        self._started = time.time() - TICK

    def tasks(self) -> int:
        return sum(map(tasks_of, self._processes()))

    def memory(self) -> int:
        processes = self._processes()
        with reading_as(self._user):
            used = [memory_of(process) for process in processes]
        in_files = self._in_memory_files(processes) if sys.platform == "linux" else 0
        # A file that is mapped is in both of the last two.
        return sum(own for own, _ in used) + max(sum(mapped for _, mapped in used), in_files)

    def disk_space(self, device: int) -> int:
        return sum(self._written({device}, self._processes()))

    def files(self, device: int) -> int:
        return len(self._written({device}, self._processes()))

    def _written(self, devices: set[int], processes: Sequence[psutil.Process]) -> list[int]:
        """The size of each file that has changed since the job began, in its folders or open in it."""
        with reading_as(self._user):
            opened = [status for process in processes for status in open_for_writing(process.pid)]
        sizes = {}
        for statuses in (opened, everything_in(self.folders, devices)):
            for status in statuses:
                if status.st_dev in devices and status.st_ctime >= self._started:
                    sizes[status.st_dev, status.st_ino] = status.st_blocks * BLOCK_BYTES
        return list(sizes.values())

    def _in_memory_files(self, processes: Sequence[psutil.Process]) -> int:
        """All that is in the sandbox's own tmpfs, and what the job wrote to the machine's."""
        shared = {*memory_disks(os.getpid()), device_of_memory_files()}
        one_in_each_namespace, private = {}, {}
        for process in processes:
            with suppress(OSError):
                one_in_each_namespace[Path(f"/proc/{process.pid}/ns/mnt").readlink()] = process.pid
        for pid in one_in_each_namespace.values():
            for device, folder in memory_disks(pid).items():
                inside = Path(f"/proc/{pid}/root{folder}")
                with suppress(OSError):
                    if device not in shared and inside.stat().st_dev == device:
                        disk = os.statvfs(inside)
                        private[device] = (disk.f_blocks - disk.f_bfree) * disk.f_frsize
        return sum(private.values()) + sum(self._written(shared, processes))
