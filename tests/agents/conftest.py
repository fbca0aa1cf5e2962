import json
import subprocess

import pytest

from otto.agents.choose import open_agent
from otto.model.jobs import Place
from otto.model.policy import AgentPolicy
from otto.sandbox import open_sandbox
from tests.needs import program


class Bench:
    """An operator's home, a working copy, and a journal that keeps what it is told."""

    def __init__(self, root):
        self.root, self.operator, self.scratch = root, root / "operator", root / "scratch"
        self.place = Place(root / "copy", root / "home")
        self.steps = []
        for folder in (self.operator, self.place.path, self.place.home):
            folder.mkdir()
        subprocess.run(["git", "init", "-q", self.place.path], check=True)

    def emit(self, kind, **fields):
        assert kind == "agent.step"
        json.dumps(fields, ensure_ascii=False).encode()
        self.steps.append(fields)

    def ask(self, environ, role="implement", prompt="Fix it.", *, sandbox=None, extra_env=None, **policy):
        if not sandbox:
            program("bwrap")
            sandbox = open_sandbox("bwrap", environ=environ, hidden=[self.operator], services=[])
        agent = open_agent(
            AgentPolicy(**{"timeout": 60, **policy}),
            sandbox=sandbox,
            journal=self,
            environ=environ,
            extra_env=extra_env or {},
            scratch=self.scratch,
        )
        return agent.ask(role, prompt, self.place, frozenset())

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
