"""The part of a command's output that matters: where it first went wrong, and how it ended."""

import io
import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from otto.text.clean import cut, plain

_FAILURE = re.compile(
    r"FAIL|ERROR|Error\b|Exception\b|Traceback|\b(?:error|fatal|panic|panicked|failed|assert)\b"
    r"|^E  |^not ok|[✕✖✗●]"
)
# A test that passed or was skipped, whatever its title says.
_NO_FAILURE = re.compile(
    r"^\s*(?:[✓✔↓○]|ok \d|1\.\.\d+$|# Subtest:|--- (?:PASS|SKIP)|=== RUN|\(pass\))| \.\.\. ok$"
    r"|(?:^|%\] |(?:::| > ).{0,300} )(?:PASSED|SKIPPED|XFAIL)\b"
)
_NO_HEADING = re.compile(r"FAIL|[✕✖✗●]|^\s*(?:not ok|\d+\) )|^\[… ")  # a failed test, or the mark of a cut
_TAP_DETAILS = re.compile(r"(?m)^( *)(ok \d.*)\n\1  ---\n(?:\1  .*\n)*?\1  \.\.\.$")
_CONTEXT, _TAP_CONTEXT = 3, 30  # lines kept after a failure's
_LONGEST = 16_384  # characters kept of one line
_MARK = 32  # room for the mark of one cut


def excerpt(text: str, limit: int = 4000) -> str:
    """At most `limit` characters of `text`, without terminal escapes and with each cut marked."""
    return _choose(io.StringIO(text, newline=None), limit)


def without_passed_tests(text: str) -> str:
    """Nor the headings under which every test passed."""
    kept: list[str] = []
    depth_of_kept = depth_below = 0  # of the nearest lines further down that are not blank
    for line in reversed(_TAP_DETAILS.sub(r"\1\2", plain(text)).splitlines()):
        if not line.strip():
            kept.append("")
            continue
        depth = len(line) - len(line.lstrip())
        is_empty_heading = depth_of_kept <= depth < depth_below
        if not _NO_FAILURE.search(line) and not (is_empty_heading and not _NO_HEADING.search(line)):
            kept.append(line)
            depth_of_kept = depth
        depth_below = depth
    return re.sub(r"\n{3,}", "\n\n", "\n".join(reversed(kept))).strip("\n") or text


def read_excerpt(path: Path, limit: int = 4000) -> str:
    """The excerpt of a file of any size."""
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        return _choose(stream, limit)


def _choose(stream: TextIO, limit: int) -> str:
    failures: dict[int, str] = {}
    tail: deque[tuple[int, str]] = deque()
    room, tail_size, wanted_until = limit // 2, 0, -1
    for number, line in enumerate(_lines(stream)):
        tail.append((number, line))
        tail_size += len(line) + 1
        while tail_size > limit + 1 and len(tail) > 1:
            tail_size -= len(tail.popleft()[1]) + 1
        if room > 0 and _FAILURE.search(line) and not _NO_FAILURE.search(line):
            wanted_until = max(wanted_until, number + _CONTEXT)
        if line.lstrip().startswith("not ok "):  # TAP gives the details below, and ends them with three dots
            wanted_until = number + _TAP_CONTEXT
        elif line.lstrip() == "..." and line.startswith(" "):
            wanted_until = min(wanted_until, number)
        if room > 0 and number <= wanted_until:
            short = _ends(line, limit // 8)
            room -= len(short) + 1 + (0 if number - 1 in failures else _MARK)
            if room >= 0:
                failures[number] = short
    if not tail or (tail[0][0] == 0 and tail_size <= limit + 1):
        return "\n".join(line for _, line in tail).strip("\n")
    return cut(_join(_with_end(failures, tail, limit)), limit)


def _with_end(failures: dict[int, str], tail: deque[tuple[int, str]], limit: int) -> dict[int, str]:
    kept = dict(failures)
    room = limit - len(_join(failures)) - _MARK - 1
    for number, line in reversed(tail):
        if number not in kept:
            short = _ends(line, limit // 3)
            room -= len(short) + 1
            if room < 0:
                break
            kept[number] = short
    return kept


def _join(kept: dict[int, str]) -> str:
    lines, expected = [], 0
    for number in sorted(kept):
        if gap := number - expected:
            lines.append(f"[… {gap:,} {'line' if gap == 1 else 'lines'} cut …]")
        lines.append(kept[number])
        expected = number + 1
    return "\n".join(lines)


def _lines(stream: TextIO) -> Iterator[str]:
    while line := stream.readline(_LONGEST):
        while not line.endswith("\n") and (more := stream.readline(_LONGEST)):
            line = _ends(line + more, _LONGEST)
        yield plain(line).rstrip()


def _ends(line: str, limit: int) -> str:
    """A long line without its middle."""
    if len(line) <= limit:
        return line
    # Reversed, the end is cut between words as the start is, so that no half of a secret is left.
    end = cut(line[::-1], limit // 2)[::-1]
    return cut(line, limit // 2) + end.replace("…", " ", 1)
