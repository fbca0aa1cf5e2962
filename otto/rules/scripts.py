"""Which of the repository's files a shell command starts, also by way of a Makefile or package.json."""

import json
import posixpath
import re
from collections.abc import Mapping

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")  # in the order in which make looks for them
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
    steps, text = _make_targets(recipes), command
    for name, script in _npm_scripts(recipes).items():
        steps[name] = f"{steps.get(name, '')}\n{script}\n: pre{name} post{name}"
    if re.search(r"\b(g?make|npm|pnpm|yarn|bun)\b", command):
        while names := steps.keys() & set(re.findall(r"[\w:./-]+", text)):
            text = "\n".join([text, *map(steps.pop, names)])
    # A recipe may well start the program that it tests, which is still code.
    return started_by(command) | {path for path in started_by(text) if _FOR_TESTS.search(path)}


def _make_targets(recipes: Mapping[str, str]) -> dict[str, str]:
    """Each target's prerequisites and commands, as lines of shell."""
    makefile = next((recipes[name] for name in MAKEFILES if recipes.get(name)), "")
    makefile = re.sub(r"\$[({](?:PY|SHELL|BASH|NODE)\w*[)}]", "sh", makefile)
    targets: dict[str, str] = {}
    for names, needs, recipe in re.findall(r"^([\w ./-]+)::?(?![:=])(.*)((?:\n\t.*)*)", makefile, re.M):
        commands = re.sub(r"\n\t[@+-]*", "\n", recipe)
        targets |= dict.fromkeys(names.split(), f": {needs}{commands}")
    return targets


def _npm_scripts(recipes: Mapping[str, str]) -> dict[str, str]:
    try:
        return dict(json.loads(recipes.get("package.json", ""))["scripts"])
    except (ValueError, TypeError, KeyError, RecursionError):
        return {}


def _paths(pattern: str, command: str) -> set[str]:
    return {posixpath.normpath(word) for word in re.findall(pattern, command)}
