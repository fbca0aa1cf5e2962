"""Results for each test, from whatever runner a command starts. See docs/runners.md.

Hooks ride into the sandbox on PATH, PYTHONPATH and NODE_OPTIONS. The one that finds itself in a test runner
takes them all out of the environment again, and appends to one file of events, which is read here.
"""

import json
import shlex
import shutil
import sys
from collections.abc import Collection
from pathlib import Path
from tempfile import mkdtemp

from otto.gates.runners import maven
from otto.gates.runners.events import read_events
from otto.gates.runners.junit import Reports
from otto.gates.runners.linters import LINTERS
from otto.gates.runners.results import Portable, assemble
from otto.gates.runners.summaries import count_tests
from otto.model.jobs import Place
from otto.model.results import Results, TestResult

_SOURCE = Path(__file__).parent


class Recording:
    """One run of a command.

    `only` narrows it to the families of those tests.
    `forgiving` lets the command go on: a runner that records a failure and ends normally exits with 0.
    `altered` says that the code was altered on purpose, as it is in any narrowed run, so that linters
    are skipped and coverage thresholds do not apply.
    """

    def __init__(
        self,
        place: Place,
        *,
        only: Collection[TestResult] | None,
        report_glob: str | None,
        forgiving: bool = False,
        altered: bool = False,
    ) -> None:
        self._forgiving = forgiving
        self._altered = altered or only is not None
        self._place = place
        self._portable = Portable(place)
        place.home.mkdir(parents=True, exist_ok=True)
        # A new name, because whatever ran here before could have left a link under a known one.
        self._folder = Path(mkdtemp(prefix=".otto-", dir=place.home.resolve()))
        if only is not None and any(test.runner == "junit" for test in only):
            only = None  # nothing says which of the command's runners wrote that report
        self._reports = Reports(place.path, report_glob)
        # A failure that Maven or Gradle ignores would be lost where nobody looks for their reports.
        self._forgiving_jvm = forgiving and self._reports.expected
        self._maven = maven.settings(only or (), forgiving=self._forgiving_jvm, altered=self._altered)
        self._install_hooks()
        self._write_plan(only)

    def script(self, command: str) -> str:
        """What to give to `sh -c` in place of the command."""
        return f". {shlex.quote(str(self._folder / 'start.sh'))}; {self._maven}{command}"

    def results(self, log: Path) -> Results:
        """What was reported so far, however the run ended. `log` has the command's output."""
        events = read_events(self._place.home, f"{self._folder.name}/events")
        results = assemble([*events, *self._reports.read(events)], self._portable)
        return results if results.reported else results.but(counted=count_tests(log))

    def _install_hooks(self) -> None:
        folder = self._folder
        python = folder / "python"
        shutil.copytree(_SOURCE / "python", python / "otto_hooks", ignore=shutil.ignore_patterns("__py*"))
        (python / "otto_hooks/sitecustomize.py").rename(python / "sitecustomize.py")
        # Coverage tools leave out whatever lies in a node_modules.
        shutil.copytree(_SOURCE / "node", folder / "node_modules/otto-hooks")
        (folder / "bin").mkdir()
        (folder / "events").touch()
        if self._altered:
            (folder / "altered").touch()  # so that a starting Python need not read the plan
        (folder / "otto.pth").write_text(
            f"import os, sys; {str(folder)!a} in os.environ.get('PATH', '') and sys.version_info >= (3, 8) "
            f"and (sys.path.insert(0, {str(python)!a}), __import__('otto_hooks.start').start.start())\n"
        )
        values = {
            "@FOLDER@": str(folder),
            "@PYTHON@": str(Path(sys.executable).resolve()),
            "@FORGIVING@": json.dumps(self._forgiving_jvm),
            "@LINTERS@": " ".join(LINTERS) if self._altered else "",
        }
        for script in (_SOURCE / "shell").iterdir():
            text = script.read_text()
            for name, value in values.items():
                text = text.replace(name, shlex.quote(value))
            (folder / script.name).write_text(text)
            (folder / script.name).chmod(0o755)

    def _write_plan(self, only: Collection[TestResult] | None) -> None:
        plan = {
            "root": str(self._place.path.resolve()),
            "only": None if only is None else [self._portable.as_reported(test) for test in only],
            "forgiving": self._forgiving,
            "altered": self._altered,
            "linters": LINTERS if self._altered else {},
        }
        (self._folder / "plan.json").write_text(json.dumps(plan))
