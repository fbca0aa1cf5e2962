"""Which item of the old code each item of the new code was."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Set
from functools import cached_property
from posixpath import dirname

from otto.syntax.code.align import likeness
from otto.syntax.code.nodes import raw
from otto.syntax.code.outline import Item, Source

ALIKE = 0.6  # two items with that share of their words in common are one item, edited
MOST_GUESSES = 20_000  # pairs of items that are compared by likeness
_TOKEN = re.compile(rb"\w+|[^\w\s,;()]")
_SPELLING = b"import from require var use pub crate super self type js ts node std core alloc".split()
_SMALLEST_COPY = 12  # tokens; shorter bodies are equal by chance


class Pairing:
    def __init__(self, old: Mapping[str, Source], new: Mapping[str, Source]) -> None:
        self.old = old
        self.new = new
        self.was: dict[Item, Item] = {}
        self.became: dict[Item, Item] = {}
        for path in new:
            if path in old:
                self._pair_members(old[path].items, new[path].items)
        # What is left may have moved to another file, or to another block of its own type.
        self._pair_by(
            lambda item: (item.key, item.shape), self._movable(self.deleted), self._movable(self.added)
        )
        self._pair_by(
            lambda item: item.name and item.key, self._movable(self.deleted), self._movable(self.added)
        )

    @property
    def old_items(self) -> list[Item]:
        return [item for source in self.old.values() for item in source.all_items]

    @property
    def new_items(self) -> list[Item]:
        return [item for source in self.new.values() for item in source.all_items]

    @property
    def added(self) -> list[Item]:
        return [item for item in self.new_items if item not in self.was]

    @property
    def deleted(self) -> list[Item]:
        return [item for item in self.old_items if item not in self.became]

    @cached_property
    def changed(self) -> list[Item]:
        """The new versions of the items that differ in themselves, not only in their members."""
        return [new for new, old in self.was.items() if new.kind != "group" and not new.same_as(old)]

    @cached_property
    def _copies(self) -> dict[Item, Item]:
        """New functions and values that hold what an old one no longer does, each with that old one."""
        added = [item for item in self.added if item.kind in ("function", "value")]
        left = [*self.deleted, *(self.was[item] for item in self.changed)] if added else []
        sources = {key: item for item in left for key in _substance(item, item in self.became)}
        return {item: sources[key] for item in added for key in _substance(item, False) if key in sources}

    @property
    def copies(self) -> Set[Item]:
        return self._copies.keys()

    @cached_property
    def copied(self) -> set[Item]:
        return set(self._copies.values())

    def reimported(self, source: Source) -> dict[bytes, Item]:
        """The names that this file now imports from somewhere else, though the change did not move them."""
        if source.path not in self.old:
            return {}
        had = defaultdict(list)
        for item in self.old[source.path].items:
            for name, statement in item.imported.items():
                had[name].append(_origin(statement))
        names = {}
        for item in source.items:
            for name, statement in item.imported.items():
                if name in had and _origin(statement) not in had[name] and name not in self._defined:
                    names[name] = item
        return names

    @cached_property
    def _defined(self) -> set[bytes]:
        names = {item.name for source in self.new.values() for item in source.items}
        return names | {b"export " + name for name in names}

    def scope(self, source: Source) -> set[bytes]:
        """The names that the top level of this file has in the new code."""
        if not source.dialect.folder_is_scope:
            return self.new[source.path].bound if source.path in self.new else set()
        names: set[bytes] = set()
        for path, other in self.new.items():
            if dirname(path) == dirname(source.path) and other.dialect is source.dialect:
                shared = [item for item in other.items if item.kind != "import" or path == source.path]
                names.update(name for item in shared if not item.form.owner for name in item.binds)
        return names

    def _movable(self, items: list[Item]) -> list[Item]:
        return [item for item in items if item.kind not in ("import", "preamble")]

    def _pair_members(self, old: list[Item], new: list[Item]) -> None:
        self._pair_by(lambda item: item.text, old, new)
        self._pair_by(lambda item: (item.key[-2:], item.shape), old, new)
        self._pair_by(_overload, old, new)
        self._pair_by(lambda item: item.name and (item.key[-2:], item.header_shape), old, new)
        self._pair_by(lambda item: item.name and item.key[-2:], old, new)
        statements = [[item for item in side if item.kind == "statement"] for side in (old, new)]
        gone = [item for item in statements[0] if item not in self.became]
        for before, after in alike(gone, [item for item in statements[1] if item not in self.was]):
            self._pair(before, after)

    def _pair_by(self, key: Callable[[Item], Hashable], old: list[Item], new: list[Item]) -> None:
        new = [item for item in new if item not in self.was]
        waiting = defaultdict(list)
        for item in reversed(old):
            if new and item not in self.became and (value := key(item)):
                waiting[item.kind, item.source.dialect, value].append(item)
        for item in new:
            if waiting and item not in self.was:
                found = waiting.get((item.kind, item.source.dialect, key(item)), [])
                while found and found[-1] in self.became:
                    found.pop()
                if found:
                    self._pair(found.pop(), item)

    def _pair(self, old: Item, new: Item) -> None:
        self.was[new] = old
        self.became[old] = new
        if new.kind == "group":
            self._pair_members(old.members, new.members)


def tokens(text: bytes) -> Counter[bytes]:
    return Counter(_TOKEN.findall(text))


def alike(old: Iterable[Item], new: Iterable[Item]) -> list[tuple[Item, Item]]:
    """Pairs of one kind that have most of their words in common, the closest first."""
    before, after = list(old), list(new)
    if not 0 < len(before) * len(after) <= MOST_GUESSES:
        return []
    words = {item: tokens(raw(item.node)) - tokens(item.name) for item in before + after}
    scores = [(likeness(words[a], words[b]), a, b) for a in before for b in after if a.kind == b.kind]
    pairs = []
    taken: set[Item] = set()
    for score, a, b in sorted(scores, key=lambda each: -each[0]):
        if score >= ALIKE and a not in taken and b not in taken:
            pairs.append((a, b))
            taken |= {a, b}
    return pairs


def _overload(item: Item) -> Hashable:
    if item.kind != "function":
        return None
    return item.key[-2:], item.signature.manner, tuple(each.type for each in item.signature.parameters)


def _substance(item: Item, is_still_there: bool) -> list[Hashable]:
    """What tells that its code has moved: a body that is not trivial, or any body under the same name."""
    node = item.body or item.form.core
    if node is None or item.kind == "group":
        return []
    shape = item.source.shapes.of(node)
    keys: list[Hashable] = [] if is_still_there else [(item.name, shape)]
    if tokens(raw(node)).total() >= _SMALLEST_COPY:
        keys.append(shape)
    return keys


def _origin(statement: bytes) -> list[bytes]:
    """What an import names, however it is spelled."""
    words = re.findall(rb"\w+", statement)
    return [word for word in words if word not in _SPELLING]
