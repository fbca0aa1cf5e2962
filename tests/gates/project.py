"""A repository with the real mirror, sandbox and gates around it."""

import os
import re
import subprocess
import sys
import time
import tomllib
from dataclasses import replace
from functools import cache
from pathlib import Path

from otto.gates.gates import Gates
from otto.model.policy import Policy
from otto.rules.secrets import Secrets
from otto.sandbox import available, open_sandbox
from otto.workspace.mirror import Mirror

MAIN = "refs/heads/main"
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


@cache
def sandbox():
    return open_sandbox("auto" if available() else "none", environ={**os.environ, "PATH": PATH}, hidden=())


class Project:
    """It is also the gates' journal and clock, and watches the jobs on their way to the sandbox."""

    name, owner = "watched", None

    def __init__(self, folder, files, **policy):
        self.folder, self.events, self.jobs = folder, [], []
        self.now, self.takes, self.runs = 0, lambda job: 0, 0
        origin = folder / "origin"
        for path, text in files.items():
            (origin / path).parent.mkdir(parents=True, exist_ok=True)
            (origin / path).write_bytes(text if isinstance(text, bytes) else text.encode())
        script = "git init -qb main && git add -A && git -c user.name=m -c user.email=m@m commit -qm Start"
        subprocess.run(["sh", "-c", script], cwd=origin, check=True, env={"PATH": PATH})
        author = ("Otto", "otto@example.invalid")
        self.mirror = Mirror(folder / "mirror", folder / "copies", str(origin), lambda: "", author, time)
        self.base = self.mirror.fetch(MAIN)[MAIN]
        self.policy = Policy.model_validate(tomllib.loads(files["otto.toml"]) | policy)
        self.secrets, self.env = Secrets(), {"FOR_GATES": "yes"}
        self.gates = self.new_gates()

    def next_run(self):
        """As a later run of Otto, which has a new folder of its own."""
        self.gates.close()
        self.runs += 1
        self.gates = self.new_gates()
        return self.gates

    def new_gates(self):
        return Gates(
            policy=self.policy,
            workspace=self.mirror,
            sandbox=self,
            journal=self,
            secrets=self.secrets,
            clock=self,
            env=self.env,
            cache=self.folder / "cache",
            scratch=self.folder / f"scratch{self.runs or ''}",
            prepared=self.folder / "prepared",
        )

    def emit(self, kind, **fields):
        self.events.append({"kind": kind, **fields})

    def run(self, job, on_line=None):
        self.jobs.append(job)
        finished, seconds = sandbox().run(job, on_line), self.takes(job)
        self.now += seconds
        return replace(finished, seconds=seconds or finished.seconds)

    def time(self):
        return self.now

    @property
    def commands(self):
        """The policy's, each without the part before it that records the tests."""
        lines = [job.argv[-1] for job in self.jobs if not job.argv[-1].startswith("head -c 1 ")]
        return [re.sub(r"^\. .*start\.sh'?; (export [^;]*; )*", "", line) for line in lines]

    def work(self, script):
        """The commit that an agent leaves by running `script`."""
        copy = self.mirror.copy("agent", self.base)
        subprocess.run(["sh", "-ec", script], cwd=copy.place.path, check=True, env={"PATH": PATH})
        return self.mirror.commit(copy.tree(), [self.base], "Do the work")

    def edit(self, files, base=None):
        tree = self.mirror.edit(base or self.base, {path: text.encode() for path, text in files.items()})
        return self.mirror.commit(tree, [base or self.base], "Edit")

    def judge(self, script, kind="fix", **options):
        return self.gates.judge(self.base, self.work(script), kind=kind, **options)


def verdict(evidence):
    return evidence.problems[0].weight if evidence.problems else evidence.proof
