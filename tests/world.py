"""Otto as a user meets it: the real command, a repository on the stand-in, and a scripted agent."""

import copy
import itertools
import json
import os
import re
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from otto.journal import log
from otto.model.formats import load_ledger
from otto.rules import markers
from otto.sim import agent
from otto.sim.wire import Response
from tests import launcher

AUTO, WORKING, REVIEW, BLOCKED = "ulk:auto", "ulk:in-progress", "ulk:review-needed", "ulk:blocked"
LABELS = (AUTO, WORKING, REVIEW, BLOCKED, "otto-generated", "needs-review")
FILES = {
    "README.md": "# Shop\n",
    "run.sh": 'for test in tests/*.sh; do sh "$test" || { echo "FAILED $test"; exit 1; }; done\n',
    "src/open": "yes\n",
    "tests/test_open.sh": "grep -q yes src/open\n",
}
# A change for whichever ticket the prompt is about, with a test that fails without it.
NUMBER = "n=$(grep -o '^Issue #[0-9]*' | head -1 | tr -dc 0-9); "
FIX = NUMBER + 'echo done > src/$n; echo "grep -q done src/$n" > tests/test_$n.sh'
BREAK = "echo no > src/open"
ATTEMPT_ENDED = "receive-pack .*refs/otto/work/"  # the first write after the author has run


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def stopped(self):
        return self.json["stopped"]

    @property
    def outcomes(self):
        return {entry["number"]: entry["outcome"] for entry in self.json["handled"]}

    @property
    def skipped(self):
        return {entry["number"]: entry["reason"] for entry in self.json["skipped"]}

    @property
    def eligible(self):
        return [entry["number"] for entry in self.json["eligible"]]


@dataclass
class Running:
    process: object
    out: Path
    err: Path

    def signal(self, number=signal.SIGKILL):
        os.kill(self.process.pid, number)

    def wait(self, seconds=120, *, allow_bug=False):
        self.process.join(seconds)
        assert self.process.exitcode is not None, f"Otto still runs:\n{self.err.read_text()}"
        result = Result(self.process.exitcode, self.out.read_text(), self.err.read_text())
        print(result.err, result.out, sep="\n")
        assert allow_bug or not re.search("Traceback|has a bug|otto: unexpected", result.err + result.out)
        return result


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


class World:
    def __init__(self, hub, folder):
        self.hub, self.folder = hub, folder
        self.script = folder / "script.json"
        self.rules = []
        self.started = []
        self._homes = itertools.count()
        self._slept = folder / "slept"
        self._slept.touch()
        self._read = 0
        (folder / "cwd").mkdir()
        (folder / "user").mkdir()
        self.environ = {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "HOME": str(folder / "user"),
            "LANG": "C.UTF-8",
            "GITHUB_API_URL": hub.url,
            "GITHUB_TOKEN": hub.token,
            "GITHUB_REPOSITORY": "acme/shop",
            "OTTO_SANDBOX": "none",
        }
        hub.before.append(self._catch_up)
        hub.user("writer", "write")
        hub.user("triager", "triage")
        self.new_home()
        self.will("implement", FIX)

    def create(self, policy="", files=FILES, *, name="acme/shop", labels=LABELS, agent="", **options):
        """`policy` goes first in otto.toml, so it may hold keys and then tables. `agent` goes in [agent]."""
        self.repo = self.hub.create(name, {**files, "otto.toml": self.policy(policy, agent)}, **options)
        for label in labels:
            self.repo.create_label(label)
        return self.repo

    def policy(self, text="", in_agent=""):
        command = json.dumps([sys.executable, "-SE", agent.__file__, str(self.script)])
        gates = "" if "[gates]" in text else '[gates]\ntest = "sh run.sh"\n'
        own = "" if "[agent]" in text else f'[agent]\nname = "command"\ncommand = {command}\n{in_agent}\n'
        return f"{text}\n{gates}{own}"

    def will(self, role, shell=None, *, when=(), exit=0, cost=None, **answer):
        """Script the agent. The latest rule that fits wins. `answer=None` prints no answer at all."""
        rule = {"role": role, "when": [when] if isinstance(when, str) else when, "exit": exit}
        if cost is not None:
            answer = agent.DEFAULTS.get(role, {}) | answer
            answer["usage"] = {"input_tokens": 900, "output_tokens": 100, "cost_usd": cost}
        if answer:
            rule["answer"] = answer.get("answer", answer)
        self.rules.insert(0, rule | ({"shell": shell} if shell else {}))
        self.script.write_text(json.dumps(self.rules))

    def new_home(self):
        """As on another machine."""
        self.home = self.folder / f"home{next(self._homes)}"
        self.environ["OTTO_HOME"] = str(self.home)

    def start(self, *arguments, **environ):
        out, err = (self.folder / f"{name}{len(self.started)}" for name in ("out", "err"))
        out.touch()
        err.touch()
        environ = {name: value for name, value in (self.environ | environ).items() if value is not None}
        given = ([*map(str, arguments)], environ, self.folder / "cwd", out, err, self._slept)
        running = Running(launcher.CONTEXT.Process(target=launcher.child, args=given), out, err)
        self.started.append(running)
        running.process.start()
        return running

    def otto(self, *arguments, **environ):
        return self.start(*arguments, **environ).wait()

    def run(self, *arguments, code=0, **environ):
        result = self.otto("--json", *arguments, **environ)
        assert result.code == code
        return result

    def run_quietly(self, *arguments, **environ):
        """A run that must write nothing and start no agent."""
        before = len(self.hub.writes), len(self.prompts())
        result = self.run(*arguments, **environ)
        assert [str(write) for write in self.hub.writes[before[0] :]] == []
        assert len(self.prompts()) == before[1]
        return result

    def killed_at(self, match, *arguments, after=False, **environ):
        def kill(_):
            self.started[-1].signal()
            # Not a dropped connection: git outlives Otto by a moment, and would send its push again.
            return None if after else Response(503, {})

        fault = self.hub.faults.on(match, kill, after=after)
        result = self.otto("--json", *arguments, **environ)
        fault.stop()
        assert result.code == -signal.SIGKILL
        self.new_home()

    def checkpoint(self):
        """Returns a function that puts the repository and this world's files back as they are now."""
        hub, repo, saved = self.hub, self.repo, self.folder / "checkpoint"

        def copied(state):
            return copy.deepcopy(state, {id(shared): shared for shared in (hub, hub.repos, repo, repo.store)})

        def own():
            return [repo.store.path, *self.folder.glob("deployed*")]

        state, paths, homes = copied((vars(repo), hub.comments)), own(), set(self.folder.glob("home*"))
        saved.mkdir()
        subprocess.run(["cp", "-a", *paths, saved], check=True)

        def restore():
            with hub.lock:
                subprocess.run(["rm", "-r", *own(), *set(self.folder.glob("home*")) - homes], check=True)
                for path in paths:
                    subprocess.run(["cp", "-a", saved / path.name, path], check=True)
                repo.__dict__, hub.comments = copied(state)
            self.new_home()

        self.new_home()
        return restore

    def events(self, kind):
        logs = sorted(
            (path for home in self.folder.glob("home*") for path in log.runs(home)), key=os.path.getmtime
        )
        return [event for path in logs for event in log.read(path) if event["kind"] == kind]

    def prompts(self, role=None):
        return [event["text"] for event in self.events("agent.prompt") if role in (None, event["role"])]

    @property
    def pull(self):
        [pull] = self.repo.pulls.values()
        return pull

    @property
    def branches(self):
        return [
            ref.removeprefix("refs/heads/") for ref in self.repo.refs() if ref.startswith("refs/heads/otto/")
        ]

    def published(self):
        """All that Otto sent to the API or wrote to a log or a terminal."""
        files = [*self.folder.glob("out*"), *self.folder.glob("err*"), *self.folder.glob("home*/**/*.jsonl")]
        sent = [json.dumps(request.body, ensure_ascii=False) for request in self.hub.calls]
        return "\n".join([*sent, *(file.read_text() for file in files)])

    def close(self):
        for running in self.started:
            if running.process.is_alive():
                running.signal()
                running.process.join()

    def _catch_up(self, _):
        with self.hub.lock:
            waits = self._slept.read_text().split()
            self.hub.sleep(sum(map(float, waits[self._read :])))
            self._read = len(waits)


def state(issue):
    return {label.lower() for label in issue.labels} & {WORKING, REVIEW, BLOCKED}


def notes(issue):
    """Otto's comments, the status comment aside."""
    return [comment.body for comment in issue.comments if comment.body.startswith("<!-- otto:note")]


def status(issue):
    [comment] = [comment for comment in issue.comments if comment.body.startswith("<!-- otto:ledger")]
    return comment


def ledger(issue):
    """The newest one, or else an empty one."""
    found = [markers.marked(comment.body, "ledger") for comment in issue.comments]
    return load_ledger(next(filter(None, reversed(found)), ""))
