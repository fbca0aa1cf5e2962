"""macOS: the job runs under `srt`, Anthropic's sandbox runtime, with Otto's proxy as its way out."""

import json
import shutil
import signal
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from otto.model.errors import UsageError
from otto.model.jobs import Finished, ProcessSpec
from otto.sandbox.base import WITHOUT_SANDBOX, Unconfined
from otto.sandbox.network import parse_all
from otto.sandbox.proxy_settings import DIRECT, proxy_variables
from otto.sandbox.runner import Launch, OnLine, failed_to_start, run_job
from otto.sandbox.view import FileView, exists, real

# srt shows whatever it is not told to hide.
PERSONAL = ("/Users", "/Volumes", "/home", "/root", "/mnt", "/media", "/tmp", "/var/tmp")
TERMINALS = "/dev/ttys*"  # of macOS. Reading one takes what the operator types.
# srt itself runs outside the sandbox. So it gets a home, a directory and a PATH that no job could write, and
# this script puts the job's own in place. That also keeps srt's placeholder files out of the working copy.
# The exit code goes through a file, since srt reports a death by SIGTERM as success.
# On Linux the job has a loopback of its own, so socat brings Otto's services there, through the proxy.
SCRIPT = r"""
status=$1; shift
for port in $OTTO_PORTS; do
  socat "TCP-LISTEN:$port,bind=127.0.0.1,fork" "PROXY:127.0.0.1:127.0.0.1:$port,proxyport=${http_proxy##*:}" \
    >/dev/null 2>&1 &
  until grep -q ":$(printf %04X "$port") 00000000:0000 0A" /proc/net/tcp; do kill -0 $! || exit; done
done
echo started >>"$status"
(
  for name in $OTTO_NAMES; do eval "export $name=\"\$OTTO_SET_$name\"; unset OTTO_SET_$name"; done
  unset OTTO_NAMES OTTO_PORTS ALL_PROXY all_proxy
  cd "$OTTO_COPY" && exec "$@"
)
echo $? >>"$status"
"""


def literally(paths: Iterable[Path]) -> list[dict[str, object]]:
    return [{"path": str(path), "literal": True} for path in sorted(set(paths))]


def filesystem(view: FileView, scratch: Path) -> dict[str, object]:
    """What srt is to hide, to show inside what it hides, and to let the job write."""
    denied = {path for path, access in view.rules.items() if access == "hide" and exists(path)}
    denied |= {real(path) for path in map(Path, PERSONAL) if exists(path)}
    writable = [scratch / "tmp", scratch / "status"]
    writable += [path for path, access in view.rules.items() if access == "write"]
    shown = [scratch / "sockets", *writable]
    shown += [path for path, access in view.rules.items() if access == "read"]
    for link in view.links:
        if view.access(link) == "hide" and view.access(real(link)) != "hide":
            shown.append(link)
    return {
        "denyRead": [*literally(denied), TERMINALS],
        "allowRead": literally(path for path in shown if not denied.isdisjoint(path.parents)),
        "allowWrite": literally(writable),
        "denyWrite": [],
    }


def settings(job: ProcessSpec, view: FileView, scratch: Path, port: int) -> dict[str, object]:
    """srt's settings file. What is marked macOS has no effect on Linux."""
    writable = [scratch / "tmp", *(path for path, access in view.rules.items() if access == "write")]
    return {
        "network": {
            "httpProxyPort": port,
            "socksProxyPort": port,
            "allowedDomains": [],
            "deniedDomains": [],
            # macOS: test suites need servers of their own, and srt then opens every port of the loopback.
            "allowLocalBinding": True,
            # macOS: the sockets that the job makes itself, and none of the machine's.
            "allowUnixSockets": sorted(map(str, writable)),
            # macOS: where programs ask for the system's proxy. Some crash when they get no answer.
            "allowMachLookup": ["com.apple.SystemConfiguration.configd"],
        },
        "filesystem": filesystem(view, scratch),
        "allowPty": False,  # macOS: srt would open the operator's terminals along with the job's own
        # macOS: pip and Go verify certificates through trustd. That fetches addresses which a certificate
        # names, past the proxy, so it is a way out for data.
        "enableWeakerNetworkIsolation": job.installs,
    }


class Srt(Unconfined):
    name = "srt"

    def check(self) -> None:
        needed = ["srt", "node"]
        if sys.platform == "linux":
            needed += ["bwrap", "socat", "rg"]
        found = {name: shutil.which(name, path=self.operator.variables["PATH"]) for name in needed}
        if missing := [name for name in needed if not found[name]]:
            raise UsageError(
                f"Otto's sandbox needs {' and '.join(missing)} on PATH. With Node 22.12 or later, "
                f"`npm install -g @anthropic-ai/sandbox-runtime` installs srt. {WITHOUT_SANDBOX}"
            )
        self._program = str(found["srt"])

    def _run(self, job: ProcessSpec, on_line: OnLine, stack: ExitStack) -> Finished:
        scratch = real(Path(stack.enter_context(TemporaryDirectory(prefix="otto-", dir="/tmp"))))
        status = stack.enter_context((scratch / "status").open("w+", errors="replace"))
        finished = run_job(job, self._launch(job, stack, scratch), on_line)
        words = status.read(64).split()
        if finished.cut:
            return finished
        if not words:
            raise failed_to_start(job)
        code = int(words[-1]) if words[-1].isdecimal() else 128 + signal.SIGKILL
        if code - 128 in signal.valid_signals():  # how a shell reports a signal
            code = -(code - 128)
        return replace(finished, code=code)

    def _launch(self, job: ProcessSpec, stack: ExitStack, scratch: Path) -> Launch:
        temporary, sockets = scratch / "tmp", scratch / "sockets"
        temporary.mkdir()
        sockets.mkdir()
        proxy = self.open_proxy(job, stack)
        port = proxy.listen()
        env = {name: value for name, value in self.operator.prepare(job).items() if name.isidentifier()}
        env = {name: value for name, value in env.items() if not name.lower().endswith("_proxy")}
        env |= {"TMPDIR": str(temporary), "CLAUDE_CODE_TMPDIR": str(temporary)}  # on macOS it ignores TMPDIR
        direct, ports = DIRECT, []
        if sys.platform == "linux":
            services = parse_all(job.services)
            ports = sorted({str(number) for _, number in services})
            if proxy.rules.forwarded - services:  # only the proxy leads to the operator's own
                direct = ""
        else:  # the job connects to the proxy's own port
            env |= proxy_variables(port)
        env |= {"NO_PROXY": direct, "no_proxy": direct}
        (scratch / "srt.json").write_text(json.dumps(settings(job, self.view.of(job), scratch, port)))
        outer = {f"OTTO_SET_{name}": value for name, value in env.items()}
        outer |= {
            "OTTO_NAMES": " ".join(env),
            "OTTO_COPY": str(job.place.path),
            "OTTO_PORTS": " ".join(ports),
        }
        outer |= {"PATH": self.operator.variables["PATH"], "HOME": str(scratch), "TMPDIR": str(sockets)}
        argv = [self._program, "-s", "srt.json", "--", "/bin/sh", "-c", SCRIPT, "sh", str(scratch / "status")]
        return Launch([*argv, *job.argv], outer, scratch, proxy=proxy, temporary=temporary)
