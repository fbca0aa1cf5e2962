"""A change's files, sorted by how well Otto can read them."""

from collections.abc import Mapping, Set

from otto.syntax.code.components import is_component
from otto.syntax.code.others.change import OtherPrograms
from otto.syntax.code.outline import Source
from otto.syntax.parse import language_of


def changed_paths(old: Mapping[str, bytes], new: Mapping[str, bytes]) -> list[str]:
    return [path for path in sorted({*old, *new}) if old.get(path) != new.get(path)]


def changed_sources(
    old: Mapping[str, bytes], new: Mapping[str, bytes]
) -> tuple[dict[str, Source], dict[str, Source], list[str]]:
    """The old and the new versions of the files that have a dialect, and the paths of the others."""
    changed = changed_paths(old, new)
    before = {path: Source(path, old[path]) for path in changed if path in old and language_of(path)}
    after = {path: Source(path, new[path]) for path in changed if path in new and language_of(path)}
    return before, after, [path for path in changed if not language_of(path)]


def other_programs(old: Mapping[str, bytes], new: Mapping[str, bytes], tested: Set[bytes]) -> OtherPrograms:
    paths = [path for path in changed_paths(old, new) if not language_of(path) and not is_component(path)]
    return OtherPrograms(old, new, paths, tested)
