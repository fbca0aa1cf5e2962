"""What a lease says, and whether its holder may still be at work."""

import hashlib
import os
import socket
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path

from pydantic import ValidationError

from otto.model.record import Record

VERSION = 1
HELD_HERE: set[str] = set()  # the ids of the leases that this process is taking or holding


class Expiry(Record):
    """The part of a lease that every version has."""

    version: int
    expires: float  # by GitHub's clock; 0 once released


class Holder(Expiry):
    id: str = ""  # new each time that the lease is taken
    move: str = ""  # makes each commit unique
    host: str = ""
    pid: int = 0
    machine: str = ""  # a hash of boot, pid namespace and user: where `pid` means something
    process: str = ""  # a hash of the start time, since pids are used again
    day: str = ""  # UTC
    spent: float = 0

    def at_work(self, now: float) -> bool:
        if now >= self.expires:
            return False
        if self.version > VERSION or self.machine != _machine():
            return True
        if self.process != _process(self.pid):
            return False
        # This very process may have taken it in an earlier run, and failed to release it.
        return self.pid != os.getpid() or self.id in HELD_HERE


def parse(message: str) -> Holder | None:
    """None for anything that is no lease."""
    with suppress(ValidationError):
        return Holder.model_validate_json(message)
    with suppress(ValidationError):
        stated = Expiry.model_validate_json(message)
        if stated.version > VERSION:
            return Holder(version=stated.version, expires=stated.expires)
    return None


def this_process() -> Holder:
    return Holder(
        version=VERSION,
        expires=0,
        id=uuid.uuid4().hex,
        host=socket.gethostname(),
        pid=os.getpid(),
        machine=_machine(),
        process=_process(os.getpid()) or "",
    )


@cache
def _machine() -> str:
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text()
        return _hash(boot, Path("/proc/self/ns/pid").readlink(), os.getuid())
    except OSError:  # macOS
        import psutil

        return _hash(uuid.getnode(), socket.gethostname(), psutil.boot_time(), os.getuid())


def _process(pid: int) -> str | None:
    """A hash of its start time. None if there is no such process, or only its zombie."""
    if Path("/proc/self/stat").exists():
        with suppress(OSError):  # ticks since boot: unlike psutil's time, they survive a step of the clock
            state, *fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
            start_ticks = fields[18]
            return None if state in (b"Z", b"X") else _hash(_machine(), start_ticks)
        return None
    import psutil

    with suppress(psutil.Error, ValueError):
        process = psutil.Process(pid)
        return None if process.status() == psutil.STATUS_ZOMBIE else _hash(_machine(), process.create_time())
    return None


def _hash(*facts: object) -> str:
    return hashlib.sha256(" ".join(map(str, facts)).encode()).hexdigest()[:16]
