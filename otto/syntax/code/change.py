"""A change's files, sorted into those that have a grammar and the rest."""

from collections.abc import Mapping

from otto.syntax.code.outline import Source
from otto.syntax.parse import language_of


def changed_sources(
    old: Mapping[str, bytes], new: Mapping[str, bytes]
) -> tuple[dict[str, Source], dict[str, Source], list[str]]:
    """The old and the new versions of the files that have a grammar, and the paths of the others."""
    changed = [path for path in sorted({*old, *new}) if old.get(path) != new.get(path)]
    before = {path: Source(path, old[path]) for path in changed if path in old and language_of(path)}
    after = {path: Source(path, new[path]) for path in changed if path in new and language_of(path)}
    return before, after, [path for path in changed if not language_of(path)]
