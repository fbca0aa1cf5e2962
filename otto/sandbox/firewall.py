"""The container's firewall, which deploy/entrypoint.sh sets up: whether it is in force, and a job's ports."""

import re
import subprocess
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from otto.model.errors import Outage
from otto.sandbox.supervisor import PYTHON

CHAIN = "inet otto opened"
# Sends a datagram to itself, at the one loopback address that the rules close. So nothing leaves the machine,
# whether they are in force or not.
TRIAL = """
import os, socket, sys
os.setuid(int(sys.argv[1]))
own = socket.socket(type=socket.SOCK_DGRAM)
own.bind(("127.0.0.11", 0))
try:
    own.sendto(b"", own.getsockname())
except PermissionError:
    print("closed")
"""


def is_closed_to(uid: int) -> bool:
    command = [str(PYTHON), "-ISc", TRIAL, str(uid)]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).stdout == b"closed\n"


@contextmanager
def opened_to(uid: int, ports: Collection[int]) -> Iterator[None]:
    """Let this user reach these ports of the loopback, whoever listens on them."""
    rule = f"meta skuid {uid} tcp dport {{ {', '.join(map(str, sorted(ports)))} }} accept"
    added = _nft(f"add rule {CHAIN} {rule}")
    if not (handle := re.search(r"# handle (\d+)", added.stdout)):
        raise Outage(
            f"Otto could not open its proxy to a job ({' '.join(added.stderr.split())}). "
            "Start the container through this release's deploy/entrypoint.sh, and leave Otto NET_ADMIN."
        )
    try:
        yield
    finally:
        _nft(f"delete rule {CHAIN} handle {handle[1]}")


def _nft(command: str) -> subprocess.CompletedProcess[str]:
    argv, env = ["nft", "--echo", "--handle", command], {"PATH": "/usr/local/sbin:/usr/sbin:/sbin:/usr/bin"}
    return subprocess.run(argv, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
