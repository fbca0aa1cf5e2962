"""Failures that say nothing of behaviour: a name is missing, or Otto's own empty function is to blame."""

import re
from collections.abc import Set
from typing import Literal

from otto.model.observations import WHOLE_COMMAND, CommandRun, Family, NewTestRuns
from otto.model.results import FAILING

Excuse = Literal["missing-name", "mere-call"]

_DOES_NOT_BUILD = re.compile(
    r"""(?xm)^\S+:\d+:\d+:\ (fatal\ )?error\b|undefined\ reference\ to|Undefined\ symbols|ld\ returned\ 1
    |\berror\ [CF]S\d{4}|^e:\ .*\.kts?\b|^error\[E\d+\]|Compilation\ (error|failed)|CompileError
    |No\ rule\ to\ make\ target|^CMake\ Error|(PHP\ )?Parse\ error:\ .*\.php"""
)
_MISSING = re.compile(
    r"(?i)undefined|undeclared|uninitialized|unresolved|unknown|not (been )?(found|defined)|does not exist"
    r"|no such|no (member|method|attribute)|can(not|'t) (find|locate|load)|could not find"
    r"|is not a function|attempt to (call|index)|private method|has no"
)
# Such a line names a method too, but what is missing is the object.
_OF_NOTHING = r"NoneType|\bfor nil\b|\bon null\b|\bof (undefined|null)\b"
# How a test crashes on what an emptied function gives: no value, an empty one, or Otto's own panic.
_NOTHING_RETURNED = re.compile(
    rf"""(?x)(?-x:{_OF_NOTHING})|nil\ (pointer|map|into|can't)|NullPointer|NullReference|null\ given
    |on\ a\ `None`\ value|(?i:(is|received)\ undefined)|undefined\ is\ not|is\ not\ (iterable|a\ function)
    |(?i:index\ out\ of)|IndexError|KeyError|StopIteration|values\ to\ unpack|by\ zero|with\ overflow
    |SEGFAULT|SIGSEGV|Segmentation\ fault
    |not\ implemented|ILLEGAL|SIGILL|Illegal\ instruction|SIGTRAP|Trace/\w+\ trap"""
)


def excuse(runs: NewTestRuns, run: CommandRun, family: Family) -> Excuse | None:
    """Why this test's failure in this run shows nothing, if that is so."""
    if run.outcome(family) != "failed":
        return None
    if _lacks_a_name(run, family, runs.changed_words):
        return "missing-name"
    if family in runs.mere_calls and run is not runs.on_old_code:
        # A report may say no more than that the test failed.
        said = "\n".join([*_messages(run, family), run.check.output])
        return "mere-call" if _NOTHING_RETURNED.search(said) else None
    return None


def does_not_build(run: CommandRun) -> bool:
    return bool(_DOES_NOT_BUILD.search(run.check.output))


def _lacks_a_name(run: CommandRun, family: Family, names: Set[str]) -> bool:
    def says_so(message: str) -> bool:
        lines = [line for line in message.splitlines() if _MISSING.search(line)]
        named = [line for line in lines if not names.isdisjoint(re.findall(r"\w+", line))]
        is_missing = any(not re.search(_OF_NOTHING, line) for line in named)
        # A single test that was seen to run may well expect a compiler's words.
        is_built_apart = family == WHOLE_COMMAND or message.startswith("error[E")
        return is_missing or (is_built_apart and bool(_DOES_NOT_BUILD.search(message)))

    return all(map(says_so, _messages(run, family)))


def _messages(run: CommandRun, family: Family) -> list[str]:
    if family == WHOLE_COMMAND:
        return [run.check.output]
    return [row.message for row in run.families.get(family, ()) if row.status in FAILING]
