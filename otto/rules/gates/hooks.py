"""Whether a hook that fails does so because of the change."""

import re
from collections import Counter
from collections.abc import Collection

from otto.model.evidence import Check
from otto.rules.gates.words import quoted

_STARTS_WITH_A_PLACE = re.compile(r"\s*\d+:\d+\s")  # where the file's name is a heading, as with ESLint
_NAMES_A_PLACE = re.compile(r"(?:^|\s)(?:\./)?\w[\w./-]*\.\w+[:(]\d+\b")  # by a relative path


def new_complaints(on_change: Check, on_base: Check, paths: Collection[str]) -> list[str]:
    """The lines of a hook's output that blame the change, whose files are `paths`."""
    now, before = on_change.output.splitlines(), on_base.output.splitlines()
    found = _surplus(_about(paths, now), _about(paths, before))
    # A change may break a file that it leaves alone. But if it mends all that the base is faulted for,
    # the hook may only have gone on to the old faults of its next step.
    places, old_places = (list(filter(_NAMES_A_PLACE.search, lines)) for lines in (now, before))
    if set(map(_gist, places)).intersection(map(_gist, old_places)):
        found += _surplus(places, old_places)
    passed = _steps(before, "Passed")
    found += [line for step, line in _steps(now, "Failed").items() if step in passed]
    return list(dict.fromkeys(found))


def unchecked(name: str, on_base: Check) -> str:
    last_line = on_base.output.strip().rpartition("\n")[2]
    said = f" ({quoted(last_line)})" if last_line else ""
    return f"The hook {name}: it fails without the change too{said}, and names no new fault."


def _steps(lines: list[str], status: str) -> dict[str, str]:
    """pre-commit's lines with this status, by the name of their step."""
    return {line.removesuffix(status).rstrip("."): line for line in lines if line.endswith(f"...{status}")}


def _about(paths: Collection[str], lines: list[str]) -> list[str]:
    return [line for line in lines if _STARTS_WITH_A_PLACE.match(line) or any(path in line for path in paths)]


def _surplus(now: list[str], before: list[str]) -> list[str]:
    """The lines that stand more often than they did."""
    new = Counter(map(_gist, now)) - Counter(map(_gist, before))
    return [line for line in now if _gist(line) in new]


def _gist(line: str) -> str:
    """Without its numbers and spacing, since a change moves the lines below it."""
    return " ".join(re.sub(r"\d+", "", line).split())
