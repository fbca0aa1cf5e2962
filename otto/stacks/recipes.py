"""The named commands of a Makefile and of package.json, and what one of them leads to."""

import json
import re
from collections.abc import Mapping

from otto.stacks.folder import table

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")  # in the order in which make looks for them


def make_targets(files: Mapping[str, str]) -> dict[str, str]:
    """Each target's prerequisites and commands, as lines of shell."""
    makefile = next((files[name] for name in MAKEFILES if files.get(name)), "")
    makefile = re.sub(r"\$[({](?:PY|SHELL|BASH|NODE)\w*[)}]", "sh", makefile)
    targets: dict[str, str] = {}
    for names, needs, recipe in re.findall(r"^([\w ./-]+)::?(?![:=])(.*)((?:\n\t.*)*)", makefile, re.M):
        commands = re.sub(r"\n\t[@+-]*", "\n", recipe)
        targets |= dict.fromkeys(names.split(), f": {needs}{commands}")
    return targets


def npm_scripts(files: Mapping[str, str]) -> dict[str, str]:
    """Each script, with a last line that names those which run before and after it."""
    try:
        scripts = table(json.loads(files.get("package.json", "")), "scripts")
    except (ValueError, RecursionError):
        return {}
    return {
        name: f"{text}\n: pre{name} post{name}" for name, text in scripts.items() if isinstance(text, str)
    }


def reached_from(command: str, recipes: Mapping[str, str]) -> str:
    """The command, followed by every recipe that it names, however indirectly."""
    left, text = dict(recipes), command
    while names := left.keys() & set(re.findall(r"[\w:./-]+", text)):
        text = "\n".join([text, *map(left.pop, sorted(names))])
    return text
