"""The installed `otto` in a fresh process, with its sandbox, against a slow stand-in."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from otto.journal import log
from otto.sim.hub import Hub
from tests.world import FILES, FIX, LABELS

LATENCY = 0.1
OTTO = Path(sys.executable).with_name("otto")
# Its first line tells, through Otto's log, when its process started.
AGENT = f"""date +%s.%N
case $OTTO_ROLE in
triage) echo '{{"verdict": "go", "kind": "fix"}}' ;;
review) echo '{{"findings": []}}' ;;
implement) {FIX} ;;
esac"""
POLICY = f"""[gates]
test = "sh run.sh"
[agent]
name = "command"
command = {json.dumps(["sh", "-c", AGENT])}
"""


class WeighingHub(Hub):
    """It adds up what git downloads."""

    fetched = 0

    def _serve(self, request):
        answer = super()._serve(request)
        if request.path.endswith("/git-upload-pack"):
            self.fetched += len(answer.encoded())
        return answer


class Rig:
    def __init__(self, hub, folder):
        self.hub, self.folder, self.home = hub, folder, folder / "otto"
        self.user = folder / "user"
        self.user.mkdir()
        self.environ = {
            "PATH": f"{OTTO.parent}:{os.environ['PATH']}",
            "HOME": str(self.user),
            "TMPDIR": str(folder),
            "LANG": "C.UTF-8",
            "GITHUB_API_URL": hub.url,
            "GITHUB_TOKEN": hub.token,
            "GITHUB_REPOSITORY": "acme/shop",
            "OTTO_HOME": str(self.home),
        }

    def create(self, tickets, files=None, labels=("ulk:auto",)):
        self.repo = self.hub.create("acme/shop", {**FILES, "otto.toml": POLICY, **(files or {})})
        for label in LABELS:
            self.repo.create_label(label)
        for number in range(1, tickets + 1):
            self.repo.open_issue(f"Ticket {number}", "Something is wrong. " * 20, labels)

    def otto(self, *arguments):
        """The figures of one command. What it printed is then in `out`."""
        result, calls, pushes = self.folder / "stopwatch", len(self.hub.calls), len(self.hub.pushes)
        stopwatch = [sys.executable, "-SE", Path(__file__).with_name("stopwatch.py"), result]
        done = subprocess.run(
            [*stopwatch, OTTO, *map(str, arguments)],
            env=self.environ,
            cwd=self.user,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(
                f"otto {arguments} exited {done.returncode}:\n{done.stdout}{done.stderr[-2000:]}"
            )
        self.out = done.stdout
        self.started, seconds, memory = map(float, result.read_text().split())
        return {
            "requests": len(self.hub.calls) - calls,
            "pushes": len(self.hub.pushes) - pushes,
            "s": seconds,
            "MB": memory,
        }

    def ship(self, tickets=1):
        figures = self.otto("--json", "--max", tickets, "--open-prs", 100)
        outcomes = [entry["outcome"] for entry in json.loads(self.out)["handled"]]
        assert outcomes == ["shipped"] * tickets, self.out
        return figures

    def events(self):
        return [event for path in log.runs(self.home) for event in log.read(path)]


@contextmanager
def rig():
    with (
        tempfile.TemporaryDirectory(prefix="otto-bench-") as folder,
        WeighingHub(Path(folder, "hub"), LATENCY) as hub,
    ):
        yield Rig(hub, Path(folder))
