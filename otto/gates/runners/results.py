"""From what the runners said to results that can be compared between runs."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterable

from otto.gates.runners.events import RunnerEvent
from otto.model.jobs import Place
from otto.model.results import Results, TestResult
from otto.text.clean import cut, plain

MAX_ID = 500
MAX_MESSAGE = 300
_ADDRESS = re.compile(r"(?<= at 0x)[0-9a-f]{6,}|(?<=0x)c[0-9a-f]{9}\b")  # as Python and Go print them
_STACK = re.compile(r"\n\s+at \S")
# A line that only announces the next.
_HEADING = re.compile(r"(:|^Error|\bexpect\(.*\)( //.*)?)$")


class Portable:
    """Takes out of a text what is true only of this copy, or could not be stored; and puts it back."""

    def __init__(self, place: Place) -> None:
        folders = [(place.path, "<root>"), (place.home, "<home>")]
        folders += [(folder.resolve(), word) for folder, word in folders]
        self._words = {str(folder): word for folder, word in folders}
        self._folders = {word: str(folder) for folder, word in folders}

    def text(self, text: str) -> str:
        for folder in sorted(self._words, key=len, reverse=True):
            text = text.replace(folder, self._words[folder])
        return re.sub("[\ud800-\udfff]", lambda half: f"<U+{ord(half[0]):X}>", text)

    def as_reported(self, test: TestResult) -> dict[str, object]:
        """A test of an earlier run, as a hook will meet it in this one."""
        return {
            "runner": test.runner,
            "id": self._local(test.id),
            "path": self._local(test.path),
            "groups": [self._local(group) for group in test.groups],
            "name": self._local(test.name),
        }

    def _local(self, text: str) -> str:
        for word, folder in self._folders.items():
            text = text.replace(word, folder)
        return re.sub(r"<U\+(D[89A-F][0-9A-F]{2})>", lambda half: chr(int(half[1], 16)), text)


def assemble(events: Iterable[RunnerEvent], portable: Portable) -> Results:
    """The messages are still whole: see `shortened`."""
    tests: list[TestResult] = []
    not_loaded: dict[str, str] = {}
    ids = _Ids()
    for event in sorted(events, key=lambda event: event.order):
        path = portable.text(event.path)
        message = portable.text(event.message)
        if event.status == "not-loaded":
            not_loaded.setdefault(path, message)
        elif event.status != "withdrawn":
            test = TestResult(
                id=ids.unique(portable.text(event.id)),
                status=event.status,
                runner=portable.text(event.runner),
                path=path,
                groups=tuple(map(portable.text, event.groups)),
                name=portable.text(event.name),
                seconds=event.seconds,
                message=message,
            )
            tests.append(test)
    return Results(tests=tuple(tests), not_loaded=not_loaded)


def shortened(results: Results, redact: Callable[[str], str]) -> Results:
    """Each message as one line. Secrets go first, because a cut could leave half of one."""

    def short(message: str) -> str:
        return _one_line(redact(plain(message)))

    tests = (test.but(message=short(test.message)) if test.message else test for test in results.tests)
    not_loaded = {path: short(message) for path, message in results.not_loaded.items()}
    return results.but(tests=tuple(tests), not_loaded=not_loaded)


def _one_line(message: str) -> str:
    """The first line, with the next few if it says nothing by itself."""
    text = re.sub(r"(file://)?<root>/", "", message[: 20 * MAX_MESSAGE])
    text = _STACK.split(text)[0]
    lines = [" ".join(line.split()) for line in text.splitlines() if line.strip()]
    if lines and _HEADING.search(lines[0]):
        return cut(" ".join(lines[:6]), MAX_MESSAGE)
    return cut(lines[0], MAX_MESSAGE) if lines else ""


class _Ids:
    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._seen: Counter[str] = Counter()

    def unique(self, reported: str) -> str:
        steady = _ADDRESS.sub("…", reported)
        if len(steady) > MAX_ID:
            steady = f"{steady[:MAX_ID]}…{hashlib.sha256(steady.encode()).hexdigest()[:8]}"
        candidate = steady
        while candidate in self._taken:
            self._seen[steady] += 1
            candidate = f"{steady} #{self._seen[steady] + 1}"
        self._taken.add(candidate)
        return candidate
