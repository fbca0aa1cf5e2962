"""How many tests ran, by the summary that a runner prints. It is all there is where no hook reports."""

import re
from pathlib import Path

from otto.text.clean import plain

MAX_BYTES = 16 << 20  # of output; in more, nothing is counted
MAX_LINE = 500  # characters; a longer one is no summary

# The groups of each match add up to the tests that ran, but those that have a name are subtracted.
_SUMMARIES = (
    r"(\d+) runs, \d+ assertions, \d+ failures, \d+ errors, (?P<idle>\d+) skips",  # minitest
    r"(\d+) tests, \d+ assertions, .* (?P<idle>\d+) pendings, (?P<idle2>\d+) omissions, .*",  # test-unit
    # RSpec, Jasmine and ExUnit
    r"(?:\d+ doctests?, )?(\d+) (?:example|spec|test)s?, \d+ failures?(?:, (?P<idle>\d+) excluded)?"
    r"(?:, (?P<idle2>\d+) (?:pending|skipped).*)?",
    r"OK \((\d+) tests?, \d+ assertions?\)",  # PHPUnit
    r"Tests: (\d+), Assertions: \d+(?:.*Skipped: (?P<idle>\d+))?(?:.*Incomplete: (?P<idle2>\d+))?.*",
    r"(?:Passed|Failed)! +- Failed: +(\d+), Passed: +(\d+), Skipped: .*",  # dotnet
    r"(\d+) Tests \d+ Failures (?P<idle>\d+) Ignored",  # Unity
    r"\[  (?:PASSED|FAILED)  \] (\d+) tests?(?:\.|, listed below:)",  # GoogleTest
    r"Total: +(\d+)(?=\nPassed: )",  # uvu
    # These have a hook, which does not reach them everywhere.
    r"=* ?(?:(\d+) failed, )?(\d+) passed(?:, \d+ \w+)* in [\d.]+s.*",  # pytest
    r"Tests:? +(?:(\d+) failed(?:,| \|) )?(?:\d+ (?:skipped|todo), )*(\d+) passed.*",  # Jest, Vitest and Pest
    r"(\d+) (?:passing \(\w+\)|failing|pass|fail)",  # Mocha and bun
    r"test result: \w+\. (\d+) passed; (\d+) failed; .*",  # Cargo
)
# Where a summary counts assertions, or omits what passed: how the runner is known, and the line of a test.
_LISTS = (
    (r"# Subtest: .*", r"# Subtest: .*"),  # tap
    (r"TAP version \d+", r"# (?!SKIP |TODO |ok$|(?:tests|pass|fail|skip|todo) +\d+$).+"),  # tape
    (r"\d+ tests? (?:passed|failed)", r"(?:✔|✘ \[fail\]:) .*"),  # ava
)


def count_tests(log: Path) -> int | None:
    """None if the output has no summary that Otto knows."""
    if log.stat().st_size > MAX_BYTES:
        return None
    lines = plain(log.read_text(errors="replace")).split("\n")
    output = "\n".join(line.strip() for line in lines if len(line) <= MAX_LINE)
    counts = [_ran(summary) for pattern in _SUMMARIES for summary in _lines(pattern, output)]
    counts += [len(_lines(test, output)) for sign, test in _LISTS if _lines(sign, output)][:1]
    return sum(counts) if counts else None


def _lines(pattern: str, output: str) -> list[re.Match[str]]:
    return list(re.finditer(rf"^{pattern}$", output, re.MULTILINE))


def _ran(summary: re.Match[str]) -> int:
    idle = summary.re.groupindex.values()
    numbers = enumerate((int(number[:9]) for number in summary.groups("0")), start=1)
    return sum(-number if group in idle else number for group, number in numbers)
