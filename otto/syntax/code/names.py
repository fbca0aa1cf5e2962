"""The names that a change brings in."""

import re
from collections.abc import Mapping, Set

from otto.syntax.code.change import changed_paths, changed_sources, other_programs
from otto.syntax.code.others.functions import words
from otto.syntax.code.others.languages import other_language
from otto.syntax.code.pairing import Pairing
from otto.syntax.parse import language_of


def new_names(old: Mapping[str, bytes], new: Mapping[str, bytes]) -> frozenset[str]:
    """Of the functions, types and values that it adds, and of the functions that now give something else."""
    before, after, _ = changed_sources(old, new)
    pairing = Pairing(before, after)
    names = {item.name for item in pairing.added if item.kind in ("function", "group", "value", "field")}
    for item in pairing.changed:
        if item.kind == "function" and item.signature.key != pairing.was[item].signature.key:
            names.add(item.name)
    return _as_text(names | other_programs(old, new, frozenset()).new_names())


def changed_words(old: Mapping[str, bytes], new: Mapping[str, bytes]) -> frozenset[str]:
    """Those that only one version of a program has, where Otto may have missed that one is a name."""
    found: set[bytes] = set()
    for path in changed_paths(old, new):
        before, after = old.get(path, b""), new.get(path, b"")
        if not language_of(path) and other_language(path, after or before):
            found |= words(_without_prose(before)) ^ words(_without_prose(after))
    return _as_text(found)


def left_in(old: Mapping[str, bytes], new: Mapping[str, bytes], tested: Set[bytes]) -> list[str]:
    """The files with new code that Otto cannot take out without its names."""
    return other_programs(old, new, tested).left_in()


def _without_prose(content: bytes) -> bytes:
    """Less comments and strings, where "not found" would be two changed words."""
    return re.sub(rb"""(?m)"[^"\n ]* [^"\n]*"|'[^'\n ]* [^'\n]*'|(^|\s)(#|//|/?\*|--) .*""", b"", content)


def _as_text(names: Set[bytes]) -> frozenset[str]:
    return frozenset(name.decode(errors="replace") for name in names if name)
