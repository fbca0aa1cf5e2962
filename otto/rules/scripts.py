"""Which of the repository's files a shell command starts, also by way of a Makefile or package.json."""

import posixpath
import re
from collections.abc import Mapping

from otto.stacks.recipes import MAKEFILES, make_targets, npm_scripts, reached_from

RECIPES = (*MAKEFILES, "package.json")

_INTERPRETER = r"(?:[\w./-]*/)?\b(?:(?:ba|z)?sh|python[\d.]*|node|ruby|perl)\s+(?:-[A-Za-ln-z]\s+)*"
# The first word of a command, or the one after an interpreter.
_SCRIPT = rf"(?:(?:^|[;&|(\n])\s*(?!\s|{_INTERPRETER})|{_INTERPRETER})([\w./-]+)"
_FOR_TESTS = re.compile(r"test|check|spec|verify|\b(ci|run)\b")


def started_by(command: str) -> set[str]:
    return _paths(_SCRIPT, command)


def read_by_setup(command: str) -> set[str]:
    """Its scripts, its files of requirements and constraints, and the Makefile if it runs make."""
    paths = started_by(command) | _paths(r"-[rc]\s*([\w./-]+)", command)
    return paths.union(MAKEFILES) if re.search(r"\bmake\b", command) else paths


def started_by_tests(command: str, recipes: Mapping[str, str]) -> set[str]:
    steps, text = make_targets(recipes), command
    for name, script in npm_scripts(recipes).items():
        steps[name] = f"{steps.get(name, '')}\n{script}"
    if re.search(r"\b(g?make|npm|pnpm|yarn|bun)\b", command):
        text = reached_from(command, steps)
    # A recipe may well start the program that it tests, which is still code.
    return started_by(command) | {path for path in started_by(text) if _FOR_TESTS.search(path)}


def _paths(pattern: str, command: str) -> set[str]:
    return {posixpath.normpath(word) for word in re.findall(pattern, command)}
