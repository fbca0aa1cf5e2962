"""The rows of a file of test data."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

import yaml

from otto.syntax.checks import TestCheck
from otto.syntax.tokens import decode, one_line, tokens_in

# Less of what the code is to put out, or of a sample project's settings, is a changed expectation.
_NO_ROWS = re.compile(
    r"expect|golden|snap|output|result|\.out\.|baseline|schema|config|lock\b|package\.json|cargo\.toml|pyproject",
    re.I,
)
_HOLDS_ROWS = re.compile(r"(?:cases?|tests?|valid|examples|vectors|scenarios|rows)(?![a-z])", re.I)


class _Loader(yaml.BaseLoader):
    """Leaves aliases as their names, so that a small file cannot grow without bound."""

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        if self.check_event(yaml.AliasEvent):
            return yaml.ScalarNode("alias", self.get_event().anchor)  # type: ignore[no-untyped-call]
        return super().compose_node(parent, index)


def _load_yaml(text: str) -> object:
    documents = list(yaml.load_all(text, _Loader))
    return documents[0] if len(documents) == 1 else documents


_LOADERS: dict[str, Callable[[str], object]] = {
    ".json": json.loads,
    ".toml": tomllib.loads,
    ".yaml": _load_yaml,
    ".yml": _load_yaml,
}
_LINES = {
    ".jsonl": r".",
    ".ndjson": r".",
    ".csv": r"[^#]",
    ".tsv": r"[^#]",
    ".feature": r"\||Scenario|Example:|Then ",
}


def rows_of_data(path: str, content: bytes) -> list[TestCheck] | None:
    """None if the file cannot be read as what its name says."""
    file = PurePosixPath(path)
    suffix = file.suffix.lower()
    if _NO_ROWS.search("/".join(file.parts[-2:])) and suffix != ".feature":
        return []
    if suffix in _LINES:
        lines = [one_line(line) for line in decode(content).split("\n")]
        return [_row(line) for line in lines if re.match(_LINES[suffix], line)]
    if suffix not in _LOADERS or not content.strip():
        return []
    try:
        data = _LOADERS[suffix](decode(content))
        rows = _rows_in(data, bool(_HOLDS_ROWS.search(file.stem)))
        return [_row(json.dumps(row, ensure_ascii=False, sort_keys=True, default=str)) for row in rows]
    except (ValueError, RecursionError, yaml.YAMLError):
        return None


def _rows_in(data: object, is_table: bool) -> Iterator[object]:
    """The items of the outermost lists, or of the lists of cases that those hold."""
    if isinstance(data, list):
        # Strings among records are comments.
        has_records = any(isinstance(item, dict) for item in data)
        for item in data:
            if has_records and isinstance(item, str):
                continue
            inner = list(_rows_in(item, False)) if isinstance(item, dict) else []
            yield from inner or [item]
    elif isinstance(data, dict):
        for key, value in data.items():
            holds_rows = is_table or bool(_HOLDS_ROWS.search(str(key)))
            if isinstance(value, list) and holds_rows:
                yield from _rows_in(value, False)
            elif isinstance(value, dict):
                inner = list(_rows_in(value, holds_rows and not is_table))
                yield from inner or ([{key: value}] if is_table else [])
            elif is_table:
                yield {key: value}


def _row(text: str) -> TestCheck:
    tokens = tokens_in(text)
    # Only the start of a very long row is taken apart, so its whole text tells it from the others.
    return TestCheck("row", text, (*tokens, f" {text}") if len(text) > 1000 else tokens)
