"""The files of a repository, as one of its folders sees them. A file is read when it is first asked for."""

import configparser
import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

MAX_BYTES = 1 << 20  # of a file that is parsed


class Folder(Mapping[str, str]):
    """Texts by their path. Whatever is malformed counts as empty: the tool that reads it will say why."""

    def __init__(self, paths: Iterable[str], read: Callable[[str], bytes | None], path: str = "") -> None:
        self.path = path  # from the repository's root
        self._paths, self._read = dict.fromkeys(paths), cache(read)

    def __getitem__(self, name: str) -> str:
        if name not in self._paths:
            raise KeyError(name)
        content = (self._read(posixpath.join(self.path, name)) or b"")[:MAX_BYTES]
        return content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")

    def __contains__(self, name: object) -> bool:
        return name in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)

    @cached_property
    def names(self) -> frozenset[str]:
        """Its own files and folders."""
        return frozenset(path.partition("/")[0] for path in self)

    def below(self, name: str) -> "Folder":
        inside = (path.removeprefix(f"{name}/") for path in self if path.startswith(f"{name}/"))
        return Folder(inside, self._read, posixpath.join(self.path, name))

    def has(self, path: str) -> bool:
        """Whether there is such a file or folder."""
        path = posixpath.normpath(path)
        return path in self or any(each.startswith(f"{path}/") for each in self)

    def matching(self, pattern: str) -> list[str]:
        return list(filter(re.compile(pattern).fullmatch, self))

    def text(self, *names: str) -> str:
        return "\n".join(self.get(name, "") for name in names)

    def toml(self, name: str) -> dict[str, Any]:
        return _parsed(tomllib.loads, self.text(name))

    def json(self, name: str) -> dict[str, Any]:
        return _parsed(json.loads, self.text(name))

    def ini(self, name: str) -> dict[str, dict[str, str]]:
        parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes="#", strict=False)
        with suppress(configparser.Error):
            parser.read_string(self.text(name))
            return {section: dict(parser[section]) for section in parser.sections()}
        return {}


def table(value: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def strings(value: Any) -> list[str]:
    """The strings of a list, or the lines of a text."""
    if isinstance(value, str):
        value = value.replace("\\\n", " ").splitlines()
    if not isinstance(value, list):
        return []
    return [item.strip() for item in value if isinstance(item, str) and item.strip()]


def _parsed(loads: Callable[[str], Any], text: str) -> dict[str, Any]:
    try:
        return table(loads(text))
    except (ValueError, RecursionError):
        return {}
