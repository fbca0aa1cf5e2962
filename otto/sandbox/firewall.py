"""Whether the container's firewall keeps a user in. deploy/entrypoint.sh sets it up; Otto only looks."""

import subprocess

from otto.sandbox.supervisor import PYTHON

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
