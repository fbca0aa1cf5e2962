"""Linux: the job gets its own files, processes and network, through bubblewrap."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from threading import Thread

from otto.model.errors import UsageError
from otto.model.jobs import ProcessSpec
from otto.sandbox import proxy
from otto.sandbox.base import WAY_OUT, Unconfined
from otto.sandbox.network import Address, authority, is_loopback, literal
from otto.sandbox.runner import Launch
from otto.sandbox.view import View, exists, real

PROXY_PORT = 61080  # above the range that the kernel hands out, and no common server's
UID, GID = os.getuid() or 1000, os.getgid() or 1000  # agents refuse to work unattended as root
ISOLATE = [
    *("--unshare-all", "--unshare-user", "--uid", str(UID), "--gid", str(GID), "--cap-drop", "ALL"),
    *("--hostname", "otto", "--die-with-parent", "--as-pid-1"),
]
PRIVATE = ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", "/var/tmp"]


def can_forward(address: Address) -> bool:
    """Without privileges, the keeper can listen only on loopback and above the reserved ports."""
    return address[1] >= 1024 and (is_loopback(address[0]) or not literal(address[0]))


def host_sockets() -> Iterator[Path]:
    """A read-only mount does not stop a connection to a socket in it."""
    for line in os.fsdecode(Path("/proc/net/unix").read_bytes()).splitlines():
        if (name := line.split(maxsplit=7)[-1]).startswith("/"):
            yield Path(name)


def mounts(view: View) -> Iterator[str]:
    covered = []
    for path, access in sorted(view.rules.items()):
        if access == view.access(path.parent) or not exists(path):
            continue
        if access != "hide":
            yield from ("--bind" if access == "write" else "--ro-bind", str(path), str(path))
        elif path.is_dir():
            yield from ("--tmpfs", str(path))
            covered.append(str(path))
        else:
            yield from ("--ro-bind", "/dev/null", str(path))
    for link, target in view.links.items():
        if view.access(link) == "hide":
            yield from ("--symlink", str(target), str(link))
    for folder in covered:
        yield from ("--remount-ro", folder)


class Bubblewrap(Unconfined):
    name = "bwrap"

    def check(self) -> None:
        program = shutil.which("bwrap", path=self.operator.environ.get("PATH")) or shutil.which("bwrap")
        if not program:
            raise UsageError(f"Otto's sandbox needs bubblewrap (`apt install bubblewrap`). {WAY_OUT}")
        self._program = program
        Thread(target=lambda: self.view, daemon=True).start()  # slow, so do it while Otto waits for git
        trial = [program, *ISOLATE, "--ro-bind", "/", "/", *PRIVATE[:4], "/bin/sh", "-c", ":"]
        tried = subprocess.run(trial, env={}, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
        if tried.returncode:
            raise UsageError(
                f"bubblewrap cannot make a sandbox here ({tried.stderr.strip()}). On Ubuntu 24.04 or later, "
                "allow it user namespaces with an AppArmor profile (deploy/bwrap.apparmor). "
                f"In a container, run Otto as root with OTTO_SANDBOX=user. {WAY_OUT}"
            )
        for service in self.services:
            if not can_forward(service):
                raise UsageError(
                    f"OTTO_SERVICES has {authority(service)}, which cannot be forwarded into the sandbox. "
                    "Give a host name or a loopback address, and a port from 1024 up."
                )

    def launch(self, job: ProcessSpec, stack: ExitStack) -> Launch:
        env = self.operator.prepare(job)
        way_out = self.proxy(job, stack)
        way_out.inside["127.0.0.1", PROXY_PORT] = None
        names = {"localhost": "127.0.0.1", "otto": "127.0.0.1"}
        for host, port in sorted(filter(can_forward, way_out.rules.forwarded)):
            ip = str(literal(host) or names.setdefault(host, f"127.0.2.{len(names)}"))
            way_out.inside.setdefault((ip, port), (host, port))
        direct = dict.fromkeys([*names, "::1", *(ip for ip, _ in way_out.inside)])
        env = {name: value for name, value in env.items() if name.lower() != "all_proxy"}
        env |= proxy.variables(PROXY_PORT, ",".join(direct)) | {"USER": "otto", "LOGNAME": "otto"}

        view = self.view.of(job)
        view.hide(host_sockets())
        shell = "/bin/bash" if exists(Path("/bin/bash")) else "/bin/sh"
        files = self.operator.system_settings | {
            Path("/etc/hosts"): "".join(f"{ip} {name}\n" for name, ip in names.items()),
            Path("/etc/passwd"): f"root:x:0:0::/:/bin/sh\notto:x:{UID}:{GID}::{job.place.home}:{shell}\n",
            Path("/etc/group"): f"root:x:0:\notto:x:{GID}:\n",
        }
        for path in files:
            view.rules.pop(real(path), None)
        wrapper, fds = [self._program, *ISOLATE, *PRIVATE, *mounts(view)], []
        for path, text in files.items():
            if exists(path) and view.access(real(path).parent) == "read":
                fds.append(fd := os.memfd_create(path.name))
                stack.callback(os.close, fd)
                os.pwrite(fd, os.fsencode(text), 0)
                wrapper += ["--ro-bind-data", str(fd), str(real(path))]
        return Launch(job.argv, env, job.place.path, [*wrapper, "--remount-ro", "/"], fds, proxy=way_out)
