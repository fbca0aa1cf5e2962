"""Linux: the job gets its own files, processes and network, through bubblewrap."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import count
from pathlib import Path

from otto.model.errors import UsageError
from otto.model.jobs import ProcessSpec
from otto.sandbox.base import WITHOUT_SANDBOX, Unconfined
from otto.sandbox.network import Address, authority, is_loopback, literal
from otto.sandbox.proxy import Proxy
from otto.sandbox.proxy_settings import proxy_variables
from otto.sandbox.runner import Launch
from otto.sandbox.view import FileView, exists, real

PROXY_PORT = 61080  # above the range that the kernel hands out, and no common server's
UID, GID = os.getuid() or 1000, os.getgid() or 1000  # agents refuse to work unattended as root
ISOLATE = [
    # Every namespace but that of control groups: Java crashes when their files belong to another one.
    *("--unshare-ipc", "--unshare-pid", "--unshare-net", "--unshare-uts", "--unshare-user"),
    *("--uid", str(UID), "--gid", str(GID), "--cap-drop", "ALL"),
    *("--hostname", "otto", "--die-with-parent", "--as-pid-1"),
]
OWN_DEVICES = ["--proc", "/proc", "--dev", "/dev"]
OWN_TMP = ["--tmpfs", "/tmp", "--tmpfs", "/var/tmp"]


def can_forward(address: Address) -> bool:
    """Without privileges, the supervisor can listen only on loopback and above the reserved ports."""
    host, port = address
    return port >= 1024 and (is_loopback(host) or not literal(host))


def proxy_port(proxy: Proxy) -> int:
    """The proxy's port in the sandbox. A forwarded service must keep its own."""
    taken = {port for _, port in proxy.rules.forwarded}
    return next(port for port in count(PROXY_PORT) if port not in taken)


def listen_inside(proxy: Proxy) -> dict[str, str]:
    """Give the proxy and each forwarded service an address in the sandbox. Returns the addresses by name."""
    proxy.inside["127.0.0.1", proxy_port(proxy)] = None
    names = {"localhost": "127.0.0.1", "otto": "127.0.0.1"}
    for host, port in sorted(filter(can_forward, proxy.rules.forwarded)):
        if not literal(host) and host not in names:
            names[host] = f"127.0.2.{len(names)}"
        ip = str(literal(host) or names[host])
        proxy.inside.setdefault((ip, port), (host, port))
    return names


def account_files(names: dict[str, str], home: Path) -> dict[Path, str]:
    """What the job reads in place of the machine's hosts, users and groups."""
    shell = "/bin/bash" if exists(Path("/bin/bash")) else "/bin/sh"
    return {
        Path("/etc/hosts"): "".join(f"{ip} {name}\n" for name, ip in names.items()),
        Path("/etc/passwd"): f"root:x:0:0::/:/bin/sh\notto:x:{UID}:{GID}::{home}:{shell}\n",
        Path("/etc/group"): f"root:x:0:\notto:x:{GID}:\n",
    }


def host_sockets() -> Iterator[Path]:
    """A read-only mount does not stop a connection to a socket in it."""
    for line in os.fsdecode(Path("/proc/net/unix").read_bytes()).splitlines():
        if (name := line.split(maxsplit=7)[-1]).startswith("/"):
            yield Path(name)


def mounts(view: FileView) -> Iterator[str]:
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
            raise UsageError(f"Otto's sandbox needs bubblewrap (`apt install bubblewrap`). {WITHOUT_SANDBOX}")
        self._program = program
        trial = [program, *ISOLATE, "--ro-bind", "/", "/", *OWN_DEVICES, "/bin/sh", "-c", ":"]
        tried = subprocess.run(trial, env={}, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
        if tried.returncode:
            raise UsageError(
                f"bubblewrap cannot make a sandbox here ({tried.stderr.strip()}). On Ubuntu 24.04 or later, "
                "allow it user namespaces with an AppArmor profile (deploy/bwrap.apparmor). "
                f"In a container, run Otto as root with OTTO_SANDBOX=user. {WITHOUT_SANDBOX}"
            )
        for service in self.services:
            if not can_forward(service):
                raise UsageError(
                    f"OTTO_SERVICES has {authority(service)}, which cannot be forwarded into the sandbox. "
                    "Give a host name or a loopback address, and a port from 1024 up."
                )

    def launch(self, job: ProcessSpec, stack: ExitStack) -> Launch:
        env = self.operator.prepare(job)
        proxy = self.open_proxy(job, stack)
        names = listen_inside(proxy)
        direct = dict.fromkeys([*names, "::1", *(ip for ip, _ in proxy.inside)])
        env = {name: value for name, value in env.items() if name.lower() != "all_proxy"}
        env |= proxy_variables(proxy_port(proxy), ",".join(direct)) | {"USER": "otto", "LOGNAME": "otto"}

        view = self.view.of(job)
        view.hide(host_sockets())
        files = self.operator.system_settings | account_files(names, job.place.home)
        for path in files:
            view.rules.pop(real(path), None)
        wrapper = [self._program, *ISOLATE, *OWN_DEVICES, *OWN_TMP, *mounts(view)]
        fds = []
        for path, text in files.items():
            if exists(path) and view.access(real(path).parent) == "read":
                fd = os.memfd_create(path.name)
                fds.append(fd)
                stack.callback(os.close, fd)
                os.pwrite(fd, os.fsencode(text), 0)
                wrapper += ["--ro-bind-data", str(fd), str(real(path))]
        return Launch(job.argv, env, job.place.path, [*wrapper, "--remount-ro", "/"], fds, proxy=proxy)
