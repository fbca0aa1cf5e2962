"""A stand-in GitHub, a scripted agent and an Otto that knows nothing of the user's own settings."""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, chdir, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from otto.journal import history, log
from otto.journal.words import LogEvent
from otto.model.errors import Interrupted, OttoError, UsageError
from otto.ports import Clock
from otto.sim import agent
from otto.sim.demo import shop
from otto.sim.demo.narrator import Narrator
from otto.sim.hub import Hub
from otto.sim.repo import Repo
from otto.sim.wire import Json

_KEPT = ("LANG", "LC_ALL", "LC_CTYPE", "TMPDIR", "LD_LIBRARY_PATH", "GIT_EXEC_PATH")


@dataclass(frozen=True)
class Otto:
    """What the stories need from the layers above."""

    command: Callable[[list[str], Clock], str]  # gives what it printed
    replay: Callable[[Path, Path], None]  # from Otto's directory to a page
    has_sandbox: Callable[[], bool]


@dataclass
class DemoStage:
    otto: Otto
    narrator: Narrator
    repo: Repo
    home: Path
    _read: set[Path] = field(default_factory=set)

    def ask(self, *argv: str) -> str:
        return self.otto.command([*argv], self.repo.hub)

    def run(self, *argv: str, deploy: bool = False) -> list[LogEvent]:
        os.environ["OTTO_DEPLOY"] = str(int(deploy))
        with self.narrator.waiting():
            report = self.ask(*argv)
        new = [path for path in log.runs(self.home) if path not in self._read]
        self._read.update(new)
        events = [event for path in new for event in log.read(path)]
        if events[-1]["stopped"] == "interrupted":
            raise Interrupted
        if events[-1]["stopped"] not in ("backlog-empty", "waiting-for-review"):
            raise OttoError(f"The demo cannot go on. {report.strip()}")
        return events

    def leave_replay(self) -> None:
        """The page is all that outlives the demo."""
        with tempfile.NamedTemporaryFile(prefix=history.DEMO_PAGE, suffix=".html", delete=False) as page:
            self.otto.replay(self.home, Path(page.name))
        self.narrator.link("Every prompt, check and cost is on the replay page:", Path(page.name))


@contextmanager
def stage(otto: Otto, narrator: Narrator, rules: Sequence[Json], policy: str = "") -> Iterator[DemoStage]:
    if not shutil.which("git"):
        raise UsageError("git is not on PATH. Install it, and run the demo again.")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="otto-demo-"))).resolve()
        hub = stack.enter_context(Hub(folder / "hub"))
        user, script = folder / "user", folder / "script.json"
        user.mkdir()
        script.write_text(json.dumps(rules))
        script.chmod(0o644)  # the sandbox shows an agent no private file
        command = json.dumps([sys.executable, "-SE", agent.__file__, str(script)], ensure_ascii=False)
        repo = hub.create("acme/shop", {**shop.FILES, "otto.toml": shop.POLICY.format(command) + policy})
        settings = {
            **{name: os.environ[name] for name in _KEPT if name in os.environ},
            "PATH": f"{Path(sys.executable).parent}:{os.environ.get('PATH', os.defpath)}",
            "HOME": str(user),
            "OTTO_HOME": str(folder / "otto"),
            "GITHUB_API_URL": hub.url,
            "GITHUB_TOKEN": hub.token,
            "GITHUB_REPOSITORY": repo.name,
        }
        stack.enter_context(_only(settings))
        stack.enter_context(chdir(user))
        sandboxed = otto.has_sandbox()
        os.environ["OTTO_SANDBOX"] = "auto" if sandboxed else "none"
        narrator.introduce(sandboxed=sandboxed)
        yield DemoStage(otto, narrator, repo, folder / "otto")


@contextmanager
def _only(variables: Mapping[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.clear()
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
