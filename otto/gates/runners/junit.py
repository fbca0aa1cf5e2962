"""JUnit XML, for the runners that Otto has no hook for."""

import math
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import ParseError, fromstring

from junitparser import Error, Failure, Skipped, TestCase

from otto.gates.runners.events import RunnerEvent
from otto.gates.runners.files import read_untrusted
from otto.model.results import Status
from otto.rules.policy import report_spec

MAX_BYTES = 64 << 20  # of all reports together
MAX_ENTRIES = 1_000_000  # that the search for them looks at
KNOWN_REPORTS = {
    "maven": "**/target/surefire-reports/TEST-*.xml",
    "failsafe": "**/target/failsafe-reports/TEST-*.xml",
    "gradle": "**/build/test-results/**/TEST-*.xml",
}
_PHPUNIT_HEADING = re.compile(r"\A\s*[\w\\]+::\w+(?: with data set .*)?\n")  # the test's own name
_NEVER_ENTERED = (".git", "node_modules", ".venv")
_JVM_SOURCES = (".java", ".kt", ".groovy", ".scala")


class Reports:
    """Made before a run, so that it can tell the reports of that run from those that were there."""

    def __init__(self, root: Path, glob: str | None) -> None:
        self._root = root
        self._specs = {runner: report_spec(known) for runner, known in KNOWN_REPORTS.items()}
        if glob:
            self._specs["junit"] = report_spec(glob)
        # Searching a large tree twice for each run is wasted where no such report can appear.
        self.expected = bool(glob) or _has_jvm_build(root)
        self._before = self._stamps(self._files())

    def read(self, hooked: Sequence[RunnerEvent]) -> list[RunnerEvent]:
        """The new reports' tests. `hooked` are known already, and a report of nothing else is passed over."""
        files = self._files()
        sources = _Sources(files)
        known = {name for event in hooked for name in _spellings(event)}
        events: list[RunnerEvent] = []
        left = MAX_BYTES
        for path, stamp in sorted(self._stamps(files).items()):
            if self._before.get(path) != stamp:
                content = read_untrusted(self._root, path, left)
                left -= len(content)
                found = [self._event(case, path, sources) for case in _cases(content)]
                if not all(_letters(event.name) in known for event in found):
                    events += found
        return events

    def _files(self) -> list[str]:
        files: list[str] = []
        folders = [""] if self.expected else []
        while folders and len(files) + len(folders) < MAX_ENTRIES:
            folder = folders.pop()
            for entry in _entries(self._root / folder):
                if not entry.is_dir(follow_symlinks=False):
                    files.append(folder + entry.name)
                elif entry.name not in _NEVER_ENTERED:
                    folders.append(f"{folder}{entry.name}/")
        return files

    def _runner(self, path: str) -> str | None:
        return next((runner for runner, spec in self._specs.items() if spec.match_file(path)), None)

    def _stamps(self, files: list[str]) -> dict[str, tuple[int, ...]]:
        stamps: dict[str, tuple[int, ...]] = {}
        for path in filter(self._runner, files):
            try:
                status = (self._root / path).lstat()
            except OSError:
                continue
            # Not ctime: a sandbox may hand the files to another user.
            stamps[path] = (status.st_mtime_ns, status.st_size, status.st_ino)
        return stamps

    def _event(self, case: TestCase, report: str, sources: "_Sources") -> RunnerEvent:
        title, owner = case.name or "", case.classname or ""
        runner = self._runner(report) or "junit"
        source = sources.of_class(owner, report)
        file = case._elem.get("file", "").removeprefix(f"{self._root}/").removeprefix("./")
        status, message = _outcome(case)
        if source and title in ("", "initializationError", "classMethod", owner) and status != "skipped":
            return RunnerEvent(key="", status="not-loaded", path=source, message=message)
        # `adds(int)[1]`, `adds[1]` and PHPUnit's `adds with data set #1` are rows of `adds`.
        function = re.match(r"[\w$]+(?=[(\[{]| with data set )", title)
        return RunnerEvent(
            key="",
            status=status,
            runner=runner,
            id=f"{owner}.{title}" if owner and owner != title else title,
            path=source or file,
            groups=tuple(owner.rpartition(".")[2].split("$")) if source else tuple(filter(None, [owner])),
            name=function[0] if function else title,
            seconds=_seconds(case),
            message=message,
        )


class _Sources:
    def __init__(self, files: list[str]) -> None:
        self._by_name: dict[str, list[str]] = {}
        for path in files:
            if path.endswith(_JVM_SOURCES):
                self._by_name.setdefault(Path(path).stem, []).append(path)

    def of_class(self, name: str, report: str) -> str:
        """Of the files named after the class, the one in its package and nearest to the report."""
        outer = name.partition("$")[0]

        def fit(path: str) -> tuple[bool, int]:
            in_package = f"/{path}".rpartition(".")[0].endswith(f"/{outer.replace('.', '/')}")
            return in_package, len(os.path.commonpath([path, report]))

        return max(sorted(self._by_name.get(outer.rpartition(".")[2], [])), key=fit, default="")


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def _has_jvm_build(root: Path) -> bool:
    level = _entries(root)
    for _ in range(3):
        if any(entry.name == "pom.xml" or ".gradle" in entry.name for entry in level):
            return True
        folders = [each for each in level if each.is_dir(follow_symlinks=False)]
        level = [
            entry for each in folders if each.name not in _NEVER_ENTERED for entry in _entries(Path(each))
        ]
    return False


def _cases(content: bytes) -> Iterator[TestCase]:
    if b"<!ENTITY" in content.replace(b"\0", b""):  # a few lines of them can fill any memory
        return
    try:
        root = fromstring(content)
    except (ParseError, ValueError, LookupError):
        return
    for element in root.iter("testcase"):
        yield TestCase.fromelem(element)  # type: ignore[no-untyped-call]


def _outcome(case: TestCase) -> tuple[Status, str]:
    kinds: tuple[tuple[type, Status], ...] = ((Failure, "failed"), (Error, "errored"), (Skipped, "skipped"))
    for kind, status in kinds:
        for result in case.result:
            if isinstance(result, kind):
                text = _PHPUNIT_HEADING.sub("", result.text or "")
                return status, result.message or text or result.type or ""
    return "skipped" if case._elem.get("status") in ("notrun", "disabled") else "passed", ""


def _seconds(case: TestCase) -> float:
    try:
        seconds = case.time or 0
    except ValueError:
        return 0
    return seconds if math.isfinite(seconds) and seconds > 0 else 0


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text)


def _spellings(event: RunnerEvent) -> set[str]:
    """What a JUnit reporter may call a test that a hook has recorded."""
    row = event.id[max(event.id.rfind(event.name), 0) :]
    names = (event.name, row, "".join([*event.groups, event.name]), row.rpartition(" > ")[2])
    return {_letters(re.split(r"(?<=\w)[(\[{]", name)[0]) for name in names} | set(map(_letters, names))
