"""Why a command failed on the base: whether a program, a version, a host or a service is missing."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from otto.model.observations import CommandRun

Missing = Literal["version", "program", "host", "service", "package"]

MISSING_PACKAGE = r"No module named|Cannot find (module|package)|ERR_MODULE_NOT_FOUND|fixture '\w+' not found"
# In this order, since a missing version or host leaves programs and packages missing too.
_SIGNS: dict[Missing, str] = {
    "version": r"""(?x)requires\ a\ different\ Python|No\ interpreter\ found\ for
        |pyenv:\ version\ .*not\ installed|Python\ version\ .*is\ not\ supported
        |The\ engine\ "node"\ is\ incompatible|ERR_PNPM_UNSUPPORTED_ENGINE
        |npm\ (error|ERR!)\ code\ EBADENGINE|requires\ at\ least\ Node|requires\ (go|rustc|php)\ [>\d^]
        |CMake\ \S+\ or\ higher\ is\ required|release\ version\ \d+\ not\ supported|invalid\ target\ release
        |Your\ Ruby\ version\ is|requires\ ruby\ version|NETSDK1045""",
    "host": r"""(?xi)The\ sandbox\ refused|Otto\ could\ not\ connect|sandbox\ does\ not\ allow
        |Could\ not\ resolve\ host|\bENOTFOUND|EAI_AGAIN|no\ such\ host
        |Name\ or\ service\ not\ known|failure\ in\ name\ resolution|UnknownHostException|Bad\ Gateway
        |tunnel(ing)?\ (connection|socket|failed|error)|Could\ not\ transfer\ artifact|Could\ not\ GET
        |Could\ not\ (reach\ host|fetch\ specs)|Failed\ to\ download|Unable\ to\ load\ the\ service\ index""",
    "program": r"""(?xm):\ (command\ )?not\ found$|executable\ file\ not\ found|spawn\ \S+\ ENOENT
        |^make.*:\ No\ such\ file\ or\ directory$|env:\ .*No\ such\ file|ensurepip\ is\ not
        |fatal\ error:\ \S+\.h:\ No\ such\ file|Could\ NOT\ find\ \w+|linker\ `\w+`\ not\ found""",
    "service": r"(?i)Connection refused|ECONNREFUSED|connect to the Docker daemon|Is the server running",
    "package": rf"{MISSING_PACKAGE}|No matching (distribution|version) found"
    r"|\.tgz\b.*\b404\b|Could not find gem",
}
_REMEDIES: dict[Missing, str] = {
    "version": "Install the version that the project asks for where Otto runs, and put it first on PATH.",
    "program": "Install it where Otto runs, or have `setup` in otto.toml install it into ~/.local/bin.",
    "host": "Setup reaches whatever this machine does, so check its network, proxy and mirrors. "
    "A host that the tests need goes into `network.allow` in otto.toml.",
    "service": "Start it where Otto runs, and name its host:port in OTTO_SERVICES. Containers cannot be "
    "started from the sandbox.",
    "package": "Have `setup` in otto.toml install it, from a registry or mirror that has it.",
}
_LONGEST_QUOTE = 200


@dataclass(frozen=True)
class Cause:
    missing: Missing
    line: str  # of the output


def cause_of(output: str) -> Cause | None:
    lines = [line.strip()[:2000] for line in output.splitlines()]
    for missing, sign in _SIGNS.items():
        for line in lines:
            if match := re.search(sign, line):
                start = match.start() if len(line) > _LONGEST_QUOTE else 0
                return Cause(missing, line[start : start + _LONGEST_QUOTE])
    return None


def telling_line(output: str) -> str:
    """The line that shows what is missing, or else the last."""
    cause = cause_of(output)
    return cause.line if cause else output.strip().rpartition("\n")[2][:_LONGEST_QUOTE]


def explain(run: CommandRun) -> str:
    """The step, what is missing and the remedy. Empty where the output shows nothing to be missing."""
    check = run.check
    messages = [*run.results.not_loaded.values(), *(test.message for test in run.failures)]
    # The output is an excerpt, which may lack the line that most of the tests failed with.
    commonest = [message for message, _ in Counter(messages).most_common(3)]
    if not (cause := cause_of("\n".join([*commonest, check.output]))):
        return ""
    step = check.name.removesuffix(" on the base")
    remedy = _REMEDIES[cause.missing]
    return f"The step `{step}` fails, and a {cause.missing} seems to be missing ({cause.line}). {remedy}"
