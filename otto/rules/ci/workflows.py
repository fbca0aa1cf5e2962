"""A workflow file as data. Every scalar stays text, so the key `on` does not turn into true."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import yaml

FOLDER = ".github/workflows"
Table = Mapping[str, Any]


@dataclass(frozen=True)
class Workflow:
    path: str
    name: str
    events: Mapping[str, Table]  # each with its filters
    env: Any
    jobs: Mapping[str, Table]
    permissions: Any = None


def is_workflow(path: str) -> bool:
    return bool(re.fullmatch(rf"{re.escape(FOLDER)}/[^/]+\.ya?ml", path, re.IGNORECASE))


@lru_cache(maxsize=256)  # the same files are judged again before the push
def parse(path: str, text: str) -> Workflow:
    try:
        # GitHub takes tabs at the end of a line, and PyYAML does not.
        lines = (line.rstrip() for line in text.split("\n"))
        top = table(yaml.load("\n".join(lines), yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError):
        # GitHub may still be able to read it, so it counts as one job that every push starts.
        return Workflow(path, path, {"push": {}}, text, {"(not valid YAML)": {}})
    on = top.get("on")
    events = table(on) or dict.fromkeys(words(on))
    return Workflow(
        path,
        word(top.get("name")) or path,
        {event: table(filters) for event, filters in events.items()},
        top.get("env"),
        {name: table(job) for name, job in table(top.get("jobs")).items()},
        top.get("permissions"),
    )


def table(value: Any) -> Table:
    """With its keys in lower case. Anything but a mapping is an empty one."""
    return {key.lower(): item for key, item in value.items()} if isinstance(value, dict) else {}


def word(value: Any) -> str:
    return value if isinstance(value, str) else ""


def words(value: Any) -> list[str]:
    """A list, for which one item may stand."""
    return [item for item in (value if isinstance(value, list) else [value]) if word(item)]


def steps(job: Table) -> list[Table]:
    return [table(step) for step in job["steps"]] if isinstance(job.get("steps"), list) else []


def texts(value: Any) -> Iterator[str]:
    """Every scalar at any depth. What an alias repeats is read once."""
    waiting, seen = [value], set()
    while waiting:
        item = waiting.pop()
        if isinstance(item, str):
            yield item
        elif item and id(item) not in seen:
            seen.add(id(item))
            waiting += item.values() if isinstance(item, dict) else item
