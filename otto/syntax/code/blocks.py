"""Each changed block of code, and the file with that block alone taken out."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum

from tree_sitter import Node

from otto.model.source import Block
from otto.syntax.code import plain
from otto.syntax.code.change import paired
from otto.syntax.code.edits import Edit, apply
from otto.syntax.code.fit import Fit, is_retyped, suits_signature
from otto.syntax.code.hunks import Differ, Hunk
from otto.syntax.code.inline_tests import with_inline_tests
from otto.syntax.code.nodes import names_in, parts, raw
from otto.syntax.code.outline import Item, Source
from otto.syntax.code.pairing import Pairing
from otto.syntax.code.plan import emptied_function, is_dropped_override
from otto.syntax.code.renames import with_new_names
from otto.syntax.code.restore import Restorer
from otto.syntax.code.tangles import tangles
from otto.syntax.parse import language_of

MOST_BLOCKS = 60  # past that, the rest of each file is one block
_VERSION_NAME = re.compile(rb"_*(\w+_)?version(_info|_tuple)?_*|Version", re.IGNORECASE)
_VERSION = re.compile(rb"""["'(]v?\d+[.,] ?\d[\w.,+ -]*["')]""")


class Rank(IntEnum):
    """How much it tells if no test notices that the block is gone. The most telling comes first."""

    BROKEN_FILE = 0
    LOGIC = 1
    NEW_FUNCTION = 2
    VALUE = 3
    DELETION = 4
    SUPPORT = 5  # It serves other blocks, and is one itself only if the change has no other.


@dataclass
class Candidate:
    rank: Rank
    path: str
    offset: int
    edits: list[Edit]
    restored: list[Item] = field(default_factory=list)


def changed_blocks(old: Mapping[str, bytes], new: Mapping[str, bytes]) -> list[Block]:
    """The most telling first. An empty list means that the change alters no behaviour."""
    pairing, others = paired(old, new)
    finder = _Finder(with_new_names(pairing))
    found = finder.candidates()
    moved = {old[path] for path in others if path not in new} & {
        new[path] for path in others if path not in old
    }
    for path in others:
        if old.get(path, new.get(path)) not in moved:
            found += _in_plain_file(path, old.get(path), new.get(path))
    telling = [each for each in found if each.rank != Rank.SUPPORT]
    blocks = []
    for each in _bounded(_in_order(telling or found)):
        content = new.get(each.path, b"")
        if restorer := finder.restorers.get(each.path):
            texts = [*(edit.text for edit in each.edits), *(item.text for item in each.restored)]
            restored = dict.fromkeys([*each.restored, *restorer.needed_by(b" ".join(texts))])
            without = restorer.finished(each.edits, restored)
        else:
            without = apply(content, each.edits)
        line = content.count(b"\n", 0, min(each.offset, max(len(content) - 1, 0))) + 1
        blocks.append(Block(each.path, line, without))
    return blocks


def _in_order(found: list[Candidate]) -> list[Candidate]:
    """Within a rank the files take turns, so that a bound on the runs leaves no file untried."""
    turns: dict[tuple[Rank, str], int] = defaultdict(int)
    keyed = []
    for each in sorted(found, key=lambda each: (each.path, each.offset)):
        turns[each.rank, each.path] += 1
        keyed.append(((each.rank, turns[each.rank, each.path]), each))
    return [each for _, each in sorted(keyed, key=lambda pair: pair[0])]


def _bounded(found: list[Candidate]) -> list[Candidate]:
    rest: dict[str, Candidate] = {}
    for each in found[MOST_BLOCKS:]:
        merged = rest.setdefault(each.path, Candidate(each.rank, each.path, each.offset, []))
        merged.edits += each.edits
        merged.restored += each.restored
    return [*found[:MOST_BLOCKS], *rest.values()]


def _in_plain_file(path: str, old: bytes | None, new: bytes | None) -> list[Candidate]:
    rank = Rank.BROKEN_FILE if language_of(path) else Rank.VALUE
    hunks = plain.line_hunks(path, old or b"", new or b"")
    if hunks and new is None:
        return [Candidate(Rank.DELETION, path, 0, [Edit(0, 0, old or b"")])]
    if hunks and new and old is None:
        return [Candidate(rank, path, 0, [Edit(0, len(new), plain.emptied(path, new))])]
    if hunks and new and old and language_of(path):
        return [Candidate(rank, path, hunks[0][0], [Edit(0, len(new), with_inline_tests(path, old, new))])]
    return [Candidate(rank, path, offset, [edit]) for offset, edit in hunks]


class _Finder:
    def __init__(self, pairing: Pairing) -> None:
        self._pairing = pairing
        self._fit = Fit(pairing)
        self.restorers = {path: Restorer(pairing, self._fit, source) for path, source in pairing.new.items()}
        changed = [*pairing.changed, *pairing.added]
        self._used_now = _used_by(changed)
        self._used_before = _used_by([*(pairing.was[item] for item in pairing.changed), *pairing.deleted])

    def candidates(self) -> list[Candidate]:
        pairing = self._pairing
        found = []
        for path, source in pairing.new.items():
            if path not in pairing.old and self._is_script(source):
                content = with_inline_tests(path, b"", source.content)
                if not source.dialect.compiled:
                    found.append(Candidate(Rank.LOGIC, path, 0, [Edit(0, len(source.content), content)]))
                    continue
            for item in source.all_items:
                old = pairing.was.get(item)
                found += self._in_changed(old, item) if old else self._in_added(item)
            found += self._in_deleted(source) + self._in_imports(source)
        for path, source in pairing.old.items():
            gone = [item for item in source.all_items if item not in pairing.became and _has_behaviour(item)]
            if path not in pairing.new and gone:
                found.append(Candidate(self._deletion_rank(gone), path, 0, [Edit(0, 0, source.content)]))
        return found

    def _is_script(self, source: Source) -> bool:
        kinds = {item.kind for item in source.items}
        is_new = not any(item in self._pairing.was for item in source.items)
        return is_new and "statement" in kinds and not kinds & {"function", "group"}

    def _in_added(self, item: Item) -> list[Candidate]:
        path = item.source.path
        restorer = self.restorers[path]
        at = (item.core.child_by_field_name("name") or item.node).start_byte
        if item in self._pairing.copies or _is_version(item):
            return []
        if item.kind == "function" and item.body and item.source.shapes.children(item.body):
            edits = emptied_function(item, self._pairing)
            if is_dropped_override(item, self._pairing) or (not edits and item.parent in self._pairing.was):
                return [Candidate(Rank.NEW_FUNCTION, path, at, [restorer.removal(item)])]
            if edits and not _only_stores(item):
                return [Candidate(Rank.NEW_FUNCTION, path, at, edits)]
            return [Candidate(Rank.SUPPORT, path, at, edits or [restorer.removal(item)])]
        if item.kind == "statement":
            rank = (
                Rank.SUPPORT
                if self._used_now.intersection(item.binds) and not _is_macro(item)
                else Rank.VALUE
            )
            return [Candidate(rank, path, item.node.start_byte, [restorer.removal(item)])]
        in_old_group = item.parent in self._pairing.was
        if item.kind == "value" and not (item.parent and item.parent.name in (b"exports", b"default")):
            edits = item.source.dialect.emptied_value(path, item.core) if not item.parent else []
            is_support = item.name in self._used_now or (item.parent and not in_old_group)
            rank = Rank.SUPPORT if is_support else Rank.VALUE
            return [Candidate(rank, path, item.node.start_byte, edits or [restorer.removal(item)])]
        if (item.kind == "field" and in_old_group) or (
            item.kind == "group" and not item.source.dialect.compiled
        ):
            return [Candidate(Rank.SUPPORT, path, item.node.start_byte, [restorer.removal(item)])]
        return []

    def _in_changed(self, old: Item, new: Item) -> list[Candidate]:
        path = new.source.path
        restorer = self.restorers[path]
        if new.kind in ("type", "import", "preamble") or old.text == new.text or _is_version(new):
            return []
        if new.kind == "group":
            return self._in_group(old, new)
        if new.same_as(old):
            return []
        if new.kind == "field" or is_retyped(old, new):
            rank = Rank.SUPPORT if is_retyped(old, new) else Rank.VALUE
            return [Candidate(rank, path, new.node.start_byte, [restorer.replacement(new)])]
        differ = Differ(old, new, restorer)
        if old.body is None or new.body is None:
            if new.kind == "function":
                return [Candidate(Rank.SUPPORT, path, new.node.start_byte, [restorer.replacement(new)])]
            hunks = differ.hunks(old.core, new.core) if old.form.core and new.form.core else []
            hunks = hunks or differ.hunks(old.node, new.node)
            found = self._from_hunks(old, new, differ, hunks, Rank.VALUE)
            return found if hunks else [Candidate(Rank.VALUE, path, new.start, [restorer.replacement(new)])]
        if old.body.type != new.body.type and "arrow_function" not in (new.core.type,):
            return [Candidate(Rank.LOGIC, path, new.node.start_byte, [restorer.replacement(new)])]
        found = self._from_hunks(old, new, differ, differ.hunks(old.body, new.body), Rank.LOGIC)
        return found + self._in_header(old, new, differ)

    def _from_hunks(
        self, old: Item, new: Item, differ: Differ, hunks: list[Hunk], rank: Rank
    ) -> list[Candidate]:
        path = new.source.path
        found = []
        misfits = []
        for tangle, is_support in tangles(old, new, hunks):
            nodes = [node for hunk in tangle for node in hunk.old]
            shown = next((hunk for hunk in tangle if hunk.new), tangle[0])
            edits = [hunk.edit for hunk in tangle]
            candidate = Candidate(Rank.SUPPORT if is_support else rank, path, differ.place(shown), edits)
            suits = new.kind != "function" or not nodes or suits_signature(nodes, old, new)
            if suits and self._fit.allows(nodes, old, new):
                found.append(candidate)
            else:
                misfits.append(candidate)
        if misfits:
            # The old lines cannot stand here alone, so all that can be asked is whether the function matters.
            edits = emptied_function(new, self._pairing) if new.kind == "function" else []
            found.append(Candidate(Rank.DELETION, path, misfits[0].offset, edits or misfits[0].edits))
        return found

    def _in_header(self, old: Item, new: Item, differ: Differ) -> list[Candidate]:
        """Default values, decorators and attributes."""
        if old.header_shape == new.header_shape or old.body is None or new.body is None:
            return []
        path = new.source.path
        found = []
        defaults = {each.name: each.default for each in old.signature.parameters}
        for each in new.signature.parameters:
            if each.default and (default := defaults.get(each.name)):
                hunks = differ.hunks(default, each.default)
                found += [Candidate(Rank.LOGIC, path, differ.place(hunk), [hunk.edit]) for hunk in hunks]
        before, after = _decorations(old), _decorations(new)
        if old.source.shapes.of_all(before) != new.source.shapes.of_all(after):
            gap = b"\n" + new.source.indent_at(new.start)
            start = after[0].start_byte if after else new.node.start_byte
            edits = [Edit(start, start, b"".join(raw(each) + gap for each in before))]
            edits += [Edit(each.start_byte, _next_word(new.source, each.end_byte)) for each in after]
            found.append(Candidate(Rank.VALUE, path, start, edits))
        if found:
            return found
        return [Candidate(Rank.SUPPORT, path, new.node.start_byte, [self.restorers[path].replacement(new)])]

    def _in_group(self, old: Item, new: Item) -> list[Candidate]:
        path = new.source.path
        if old.header_shape != new.header_shape:
            header = old.source.content[old.start : old.core.start_byte]
            rank = Rank.SUPPORT if new.source.dialect.compiled else Rank.VALUE
            return [
                Candidate(rank, path, new.node.start_byte, [Edit(new.start, new.core.start_byte, header)])
            ]
        # The order of fields and variants gives them their numbers, or their places in a call.
        order = [
            self._pairing.was[each].start
            for each in new.members
            if each in self._pairing.was and each.kind == "field"
        ]
        if order != sorted(order) and ("enum" in new.node.type or new.source.dialect.indented):
            return [
                Candidate(Rank.SUPPORT, path, new.node.start_byte, [self.restorers[path].replacement(new)])
            ]
        return []

    def _in_deleted(self, source: Source) -> list[Candidate]:
        restorer = self.restorers[source.path]
        old = self._pairing.old.get(source.path)
        copied = {item.name for item in self._pairing.copies}
        found = []
        for item in old.all_items if old else []:
            if item in self._pairing.became or (item.parent and item.parent not in self._pairing.became):
                continue
            if item.kind in ("import", "preamble", "type") or item.name in copied or _is_version(item):
                continue
            if (
                item.kind == "group"
                and item.members
                and all(each in self._pairing.became for each in item.members)
            ):
                continue
            if item in restorer.missing and self._fit.allows(item.nodes, item, None):
                offset = _next_word(source, restorer.place_of(item))
                found.append(Candidate(self._deletion_rank([item]), source.path, offset, [], [item]))
            else:
                found.append(self._whole_file(source, 0))
        return found

    def _deletion_rank(self, gone: list[Item]) -> Rank:
        is_support = all(self._used_before.intersection(item.binds) or item.kind == "field" for item in gone)
        return Rank.SUPPORT if is_support else Rank.DELETION

    def _in_imports(self, source: Source) -> list[Candidate]:
        """A name that now comes from somewhere else, and a changed line at the top, can change behaviour."""
        old = self._pairing.old.get(source.path)
        if old is None:
            return []
        moved = {item.name for item in self._pairing.new_items if item.source is not source}
        had = {name: _plain(text) for item in old.items for name, text in item.imported.items()}
        for item in source.items:
            for name, text in item.imported.items():
                if name not in moved and had.get(name, _plain(text)) != _plain(text):
                    return [self._whole_file(source, item.node.start_byte)]
        return [self._whole_file(source, 0)] if _directives(old) != _directives(source) else []

    def _whole_file(self, source: Source, offset: int) -> Candidate:
        old = with_inline_tests(source.path, self._pairing.old[source.path].content, source.content)
        return Candidate(Rank.SUPPORT, source.path, offset, [Edit(0, len(source.content), old)])


def _used_by(items: list[Item]) -> set[bytes]:
    code = [item for item in items if item.kind in ("function", "value", "statement")]
    return {name for item in code for name in item.mentions.difference(item.binds)}


def _has_behaviour(item: Item) -> bool:
    return item.kind in ("function", "value", "statement")


def _is_macro(item: Item) -> bool:
    return item.source.dialect.compiled


def _is_version(item: Item) -> bool:
    return item.kind == "value" and bool(
        _VERSION_NAME.fullmatch(item.name) and _VERSION.fullmatch(raw(item.core))
    )


def _only_stores(function: Item) -> bool:
    """Whether it is a constructor that does no more than keep its arguments."""
    own = {b"self", *(each.name for each in function.signature.parameters)}
    own.update(function.source.dialect.fields_set(function.core))
    return function.is_constructor and set(names_in(function.body)) <= own


def _decorations(function: Item) -> list[Node]:
    nodes = [*function.nodes[:-1], *(each for each in parts(function.node) if each.type == "decorator")]
    return [each for each in nodes if function.source.shapes.counts(each)]


def _next_word(source: Source, offset: int) -> int:
    while source.content[offset : offset + 1].isspace():
        offset += 1
    return offset


def _plain(statement: bytes) -> list[bytes]:
    return [word for word in re.findall(rb"\w+", statement) if word not in (b"type", b"js", b"ts", b"pub")]


def _directives(source: Source) -> list[int]:
    """Such as `"use strict"`, a package's name and Go's build constraints."""
    nodes = [item.node for item in source.items if item.kind == "preamble" and b"__future__" not in item.text]
    nodes += [each for each in source.root.children if each.type == "comment"]
    nodes += [each for item in source.items if item.kind == "import" for each in item.nodes[:-1]]
    return [source.shapes.of(each) for each in nodes if source.shapes.counts(each)]
