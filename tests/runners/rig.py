"""A folder of files in which commands are recorded, in the real sandbox."""

import os
from dataclasses import dataclass

from otto.gates.runners import Recording
from otto.gates.runners.results import shortened
from otto.model.jobs import Place, ProcessSpec
from otto.model.results import Results
from tests import needs
from tests.gates.project import sandbox


@dataclass
class Ran:
    code: int
    output: str
    results: Results

    @property
    def statuses(self):
        return {test.id: test.status for test in self.results.tests}

    @property
    def ran(self):
        return sorted(test.id for test in self.results.tests if test.status != "skipped")

    def __getitem__(self, id):
        assert id in self.statuses, self.output
        return next(test for test in self.results.tests if test.id == id)


class Folder:
    def __init__(self, base, files):
        self.log = base / "log"
        self.env = {"PYTHONDONTWRITEBYTECODE": "1"}
        self.place = Place(base / "the copy", base / "the home", reads=(needs.NODE_MODULES.resolve(),))
        self.place.home.mkdir(parents=True)
        self.place.path.mkdir()
        self.write(files)

    def write(self, files):
        for path, text in files.items():
            (self.place.path / path).parent.mkdir(parents=True, exist_ok=True)
            (self.place.path / path).write_text(text)

    def with_node_modules(self, program):
        needs.pinned(f".bin/{program}")
        modules = self.place.path / "node_modules"
        modules.mkdir(exist_ok=True)
        for package in needs.NODE_MODULES.resolve().iterdir():
            if package.name == ".bin" or not package.name.startswith("."):
                (modules / package.name).symlink_to(package)
        return self

    def plain(self, command, timeout=120):
        """Without Otto's hooks."""
        job = ProcessSpec(["sh", "-c", command], self.place, frozenset(), timeout, self.log, env=self.env)
        return Ran(sandbox().run(job).code, os.fsdecode(self.log.read_bytes()), Results())

    def run(self, command, only=None, report_glob=None, **options):
        recording = Recording(self.place, only=only, report_glob=report_glob, **options)
        ran = self.plain(recording.script(command))
        return Ran(ran.code, ran.output, shortened(recording.results(self.log), str))

    def has(self, path):
        return (self.place.path / path).exists()
