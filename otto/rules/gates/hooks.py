"""Whether a hook that fails does so because of the change."""

import re
from collections import Counter
from collections.abc import Collection

from otto.model.evidence import Check
from otto.rules.gates.words import quoted

_STARTS_WITH_A_PLACE = re.compile(r"\s*\d+:\d+\s")  # where the file's name is a heading, as with ESLint


def new_complaints(on_change: Check, on_base: Check, paths: Collection[str]) -> list[str]:
    """The lines about the changed `paths` that a hook prints more often than it does on the base."""
    now = _complaints(on_change.output, paths)
    new = Counter(map(_gist, now)) - Counter(map(_gist, _complaints(on_base.output, paths)))
    return [line for line in now if _gist(line) in new]


def unchecked(name: str, on_base: Check) -> str:
    last_line = on_base.output.strip().rpartition("\n")[2]
    said = f" ({quoted(last_line)})" if last_line else ""
    return f"The hook {name}: it fails without the change too{said}, and names no new fault in these files."


def _complaints(output: str, paths: Collection[str]) -> list[str]:
    return [
        line
        for line in output.splitlines()
        if _STARTS_WITH_A_PLACE.match(line) or any(path in line for path in paths)
    ]


def _gist(line: str) -> str:
    """Without its numbers and spacing, since a change moves the lines below it."""
    return " ".join(re.sub(r"\d+", "", line).split())
