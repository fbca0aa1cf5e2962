"""A change's files, sorted into those that can be parsed and the rest."""

from collections.abc import Mapping

from otto.syntax.code.outline import Source
from otto.syntax.code.pairing import Pairing
from otto.syntax.parse import language_of


def paired(old: Mapping[str, bytes], new: Mapping[str, bytes]) -> tuple[Pairing, list[str]]:
    """The items of the files that parse, and the paths of the other files that changed."""
    before, after, others = {}, {}, []
    for path in sorted({*old, *new}):
        if old.get(path) == new.get(path):
            continue
        if language_of(path) is None:
            others.append(path)
            continue
        was = Source(path, old[path]) if path in old else None
        now = Source(path, new[path]) if path in new else None
        # An error that was there before is likelier the grammar's than the file's.
        if now and now.root.has_error and not (was and was.root.has_error):
            others.append(path)
            continue
        if was:
            before[path] = was
        if now:
            after[path] = now
    return Pairing(before, after), others
