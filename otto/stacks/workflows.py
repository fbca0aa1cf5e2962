"""What the repository's own CI runs. It is only evidence: single words are taken from it, and quoted."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, groupby
from typing import Any

import yaml

from otto.stacks.folder import Folder, strings, table

Words = tuple[str, ...]
CiJob = tuple[Words, ...]  # the commands that one job runs in one folder, in order

MAX_WORKFLOWS = 40
UNKNOWN = "$UNKNOWN"  # in place of an expression that only GitHub can work out
_NOT_FOR_TESTS = re.compile(
    r"release|publish|deploy|bench|fuzz|downstream|nightly|codeql|docs|e2e|windows|macos", re.IGNORECASE
)
_TRIGGERS = {"push", "pull_request", "merge_group", "workflow_call"}


@dataclass(frozen=True)
class _Command:
    folder: str
    words: Words


class Workflows:
    def __init__(self, root: Folder) -> None:
        paths = root.matching(r"\.github/workflows/[^/]+\.ya?ml")[:MAX_WORKFLOWS]
        self._jobs = [
            job
            for path in paths
            if "test" in path or not _NOT_FOR_TESTS.search(path)
            for job in _jobs(root[path])
        ]

    def jobs_in(self, folder: str) -> list[CiJob]:
        jobs = (tuple(command.words for command in job if command.folder == folder) for job in self._jobs)
        return [job for job in jobs if job]


def commands(line: str) -> list[Words]:
    """The simple commands of a line of shell, without the variables that are set before them."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=";&|")
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        return []
    parts = (part for is_operator, part in groupby(words, _is_operator) if not is_operator)
    found = (tuple(dropwhile(lambda word: re.match(r"\w+=", word), part)) for part in parts)
    return [words for words in found if words]


def values_of(words: Sequence[str], *options: str) -> list[str]:
    """What follows these options, as the next word or after `=`."""
    found = []
    for word, following in zip(words, [*words[1:], ""], strict=False):
        name, equals, value = word.partition("=")
        if name in options:
            found.append(value if equals else following)
    return [value for value in found if value and is_literal(value)]


def is_literal(word: str) -> bool:
    return not re.search(r"[$`{}\0]", word)


def _is_operator(word: str) -> bool:
    return word in ("&&", "||", ";", "|", "&")


def _jobs(text: str) -> Iterator[list[_Command]]:
    try:
        workflow = table(yaml.load(text, yaml.BaseLoader))  # every scalar stays a string
    except (yaml.YAMLError, RecursionError, ValueError):
        return
    if _TRIGGERS.isdisjoint([*table(workflow, "on"), *strings(workflow.get("on"))]):
        return
    for name, job in table(workflow, "jobs").items():
        if not _NOT_FOR_TESTS.search(name):
            defaults = table(workflow, "defaults", "run") | table(job, "defaults", "run")
            steps = table(job).get("steps")
            steps = steps if isinstance(steps, list) else []
            yield [command for step in steps for command in _step(defaults | table(step))]


def _step(step: dict[str, Any]) -> Iterator[_Command]:
    folder = "".join(strings(step.get("working-directory")))
    for line in strings(step.get("run")):
        for words in commands(re.sub(r"\$\{\{.{0,500}?\}\}", UNKNOWN, line)):
            if words[0] == "cd":
                folder = posixpath.join(folder, words[-1])
            else:
                path = posixpath.normpath(folder)
                yield _Command("" if path == "." else path, words)
