"""Lists and counts, as Otto's sentences give them."""

from collections.abc import Iterable

from otto.model.observations import WHOLE_COMMAND, Family


def listed(items: Iterable[object], most: int = 5) -> str:
    texts = list(dict.fromkeys(map(str, items)))
    shown = ", ".join(texts[:most])
    return f"{shown} and {len(texts) - most:,} more" if len(texts) > most else shown


def counted(count: int, one: str, many: str = "") -> str:
    if count == 1:
        return f"1 {one}"
    return f"{count:,} {many or one + 's'}"


def quoted(source: str) -> str:
    line = " ".join(source.replace("`", "'").split())
    return f"`{line}`" if len(line) <= 120 else f"`{line[:119]}…`"


def named(family: Family) -> str:
    if family == WHOLE_COMMAND:
        return "the tests"
    path, _, name = family
    return f"{quoted(name)} in {path}" if path not in ("", ".") else quoted(name)
