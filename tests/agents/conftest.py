import json
import subprocess
import time

import pytest

from otto.agents.choose import open_agent
from otto.agents.runner import Surroundings
from otto.model.jobs import Allowance, Place
from otto.model.policy import AgentPolicy
from otto.sandbox import open_sandbox
from tests.needs import program


class Bench:
    """An operator's home, a working copy, and a journal and a clock that keep what they are told."""

    def __init__(self, root):
        self.root, self.operator, self.scratch = root, root / "operator", root / "scratch"
        self.place = Place(root / "copy", root / "home")
        self.steps, self.notes, self.guarded, self.slept, self.counts = [], [], [], [], []
        for folder in (self.operator, self.place.path, self.place.home):
            folder.mkdir()
        subprocess.run(["git", "init", "-q", self.place.path], check=True)

    def emit(self, kind, **fields):
        json.dumps(fields, ensure_ascii=False).encode()
        {"agent.step": self.steps, "note": self.notes}[kind].append(fields)

    def time(self):
        return time.time() + sum(self.slept)

    def sleep(self, seconds):
        self.slept.append(seconds)

    def ask(
        self,
        environ,
        role="implement",
        prompt="Fix it.",
        *,
        sandbox=None,
        extra_env=None,
        hosts=frozenset(),
        usd=10,
        tokens=10**7,
        **policy,
    ):
        if not sandbox:
            program("bwrap")
            sandbox = open_sandbox("bwrap", environ=environ, hidden=[self.operator], services=[])
        around = Surroundings(
            sandbox, self, self, environ, extra_env or {}, self.scratch, self.guarded.append
        )
        agent = open_agent(AgentPolicy(**{"timeout": 120, **policy}), around)
        return agent.ask(role, prompt, self.place, hosts, Allowance(usd, tokens, self.counts.append))

    def write(self, folder, files):
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))

    def files(self, folder):
        paths = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
        return {str(path.relative_to(folder)): path.read_text(errors="replace") for path in paths}


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)
