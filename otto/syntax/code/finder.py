"""Finds the blocks in the files that parse: what was added, edited and deleted."""

import re
from collections import Counter
from collections.abc import Mapping

from otto.syntax.code.candidates import Candidate, Rank, whole_item
from otto.syntax.code.edited import EditedItem
from otto.syntax.code.edits import Edit, insertion
from otto.syntax.code.fit import Fit
from otto.syntax.code.inline_tests import with_inline_tests
from otto.syntax.code.nodes import names_in, raw
from otto.syntax.code.outline import Item, Source
from otto.syntax.code.pairing import Pairing
from otto.syntax.code.restore import Restorer

_VERSION_NAME = re.compile(rb"_*(\w+_)?version(_info|_tuple)?_*", re.IGNORECASE)
_VERSION = re.compile(rb"""["'(]v?\d+[.,] ?\d[\w.,+ -]*["')]""")
# Emptying such a body changes nothing that a test could be asked to notice.
_IDLE_BODY = re.compile(
    rb"""\{?(return)?(false|False|nil|null|None|undefined|0|""|''|Ok\(\(\)\))?;?\}?|raiseNotImplementedError.*"""
)


class Finder:
    def __init__(self, pairing: Pairing, old_files: Mapping[str, bytes]) -> None:
        self._pairing = pairing
        self._old_files = old_files  # as they were, with their old names
        self._fit = Fit(pairing)
        self.restorers = {path: Restorer(pairing, self._fit, source) for path, source in pairing.new.items()}
        self._used_now = _used_by([*pairing.changed, *pairing.added])
        self._used_before = _used_by([*(pairing.was[item] for item in pairing.changed), *pairing.deleted])

    def candidates(self) -> list[Candidate]:
        pairing = self._pairing
        found = [each for source in pairing.new.values() for each in self._in_file(source)]
        for path, source in pairing.old.items():
            gone = [item for item in source.all_items if self._is_gone(item) and item.has_code]
            if path not in pairing.new and gone:
                edit = insertion(0, source.content)
                found.append(Candidate(self._deletion_rank(gone), path, 0, [edit]))
        return found

    def _in_file(self, source: Source) -> list[Candidate]:
        if self._is_new_script(source):
            return [Candidate(Rank.LOGIC, source.path, 0, [Edit(0, len(source.content))])]
        found = []
        for item in source.all_items:
            if item in self._pairing.copies or _is_version(item):
                continue
            if item in self._pairing.was:
                edited = EditedItem(item, self._pairing, self._fit, self.restorers[source.path])
                found += edited.candidates() or self._in_renamed(item)
            else:
                found += self._in_added(item)
        if old := self._pairing.old.get(source.path):
            found += self._in_deleted(old, source) + self._in_top(old, source)
        return found

    def _is_new_script(self, source: Source) -> bool:
        if source.path in self._pairing.old or source.dialect.compiled:
            return False
        kinds = {item.kind for item in source.items}
        has_moved_code = any(item in self._pairing.was for item in source.items)
        return "statement" in kinds and not kinds & {"function", "group"} and not has_moved_code

    def _in_added(self, item: Item) -> list[Candidate]:
        restorer = self.restorers[item.source.path]
        in_old_group = item.parent in self._pairing.was
        if item.kind == "function" and item.body:
            edits = restorer.emptying(item)
            if not edits and item.is_constructor and in_old_group:
                return whole_item(Rank.NEW_FUNCTION, item, restorer.removal(item))
            if edits and not _does_next_to_nothing(item):
                return whole_item(Rank.NEW_FUNCTION, item, *edits)
            return whole_item(Rank.SUPPORT, item, restorer.removal(item))
        is_used = bool(self._used_now.intersection(item.binds))
        if item.kind == "statement":
            is_support = is_used and not item.source.dialect.compiled
            return whole_item(Rank.SUPPORT if is_support else Rank.VALUE, item, restorer.removal(item))
        if item.kind == "value" and not item.is_export:
            is_support = is_used or (item.parent is not None and not in_old_group)
            edits = restorer.emptying(item) or [restorer.removal(item)]
            return whole_item(Rank.SUPPORT if is_support else Rank.VALUE, item, *edits)
        if item.kind == "field" and in_old_group:
            return whole_item(Rank.SUPPORT, item, restorer.removal(item))
        if item.kind == "group" and (edits := _without_its_data(item)):
            return whole_item(Rank.VALUE, item, *edits)
        if item.kind == "group" and item.is_active:
            return whole_item(Rank.SUPPORT, item, restorer.removal(item))
        return []

    def _in_renamed(self, item: Item) -> list[Candidate]:
        """A method that nothing here calls may be found by its name, so a new name can be the whole fix."""
        if item.kind != "function" or not (item.parent or item.form.owner):
            return []
        if item.name in self._old_files[self._pairing.was[item].source.path]:
            return []
        if sum(source.words[item.name] for source in self._pairing.new.values()) > 1:
            return []
        return whole_item(Rank.SUPPORT, item, self.restorers[item.source.path].removal(item))

    def _is_gone(self, item: Item) -> bool:
        if item in self._pairing.became or item in self._pairing.copied or _is_version(item):
            return False
        return item.kind != "group" or not item.members or any(self._is_gone(each) for each in item.members)

    def _in_deleted(self, old: Source, source: Source) -> list[Candidate]:
        restorer = self.restorers[source.path]
        missing = set(restorer.missing)
        found = []
        for item in old.all_items:
            is_outermost = item.parent is None or item.parent in self._pairing.became
            if not is_outermost or item.kind in ("import", "preamble", "type") or item.is_export:
                continue
            if not self._is_gone(item):
                continue
            if item in missing and not self._fit.needs_other_files(item.nodes, item):
                offset = source.next_word(restorer.place_of(item))
                found.append(Candidate(self._deletion_rank([item]), source.path, offset, [], [item]))
            else:
                found.append(_old_file(old, source, 0))
        return found

    def _deletion_rank(self, gone: list[Item]) -> Rank:
        """What only served other deleted code comes back with that code."""
        for item in gone:
            names = {name for each in item.with_members() for name in each.binds}
            if item.kind != "field" and not names & self._used_before:
                return Rank.DELETION
        return Rank.SUPPORT

    def _in_top(self, old: Source, source: Source) -> list[Candidate]:
        """A name that now comes from somewhere else can change behaviour, and so can a directive."""
        for item in self._pairing.reimported(source).values():
            return [_old_file(old, source, item.offset)]
        # Go numbers its constants by their order.
        counted = [item for item in source.items if item.node.type == "const_spec" and not item.form.core]
        order = [self._pairing.was[item].start for item in counted if item in self._pairing.was]
        if order != sorted(order) or _directives(old) != _directives(source):
            return [_old_file(old, source, 0)]
        return []


def _old_file(old: Source, source: Source, offset: int) -> Candidate:
    content = with_inline_tests(source.path, old.content, source.content)
    return Candidate(Rank.SUPPORT, source.path, offset, [Edit(0, len(source.content), content)])


def _without_its_data(group: Item) -> list[Edit]:
    """For a class that has no function, and so does what its tables say."""
    if any(member.kind == "function" for member in group.members):
        return []
    values = [each for each in group.members if each.kind == "value" and not each.name.startswith(b"__")]
    source = group.source
    edits = [edit for each in values for edit in source.dialect.emptied_value(source.path, each.core)]
    return [edit for edit in edits if edit.text != source.content[edit.start : edit.end]]


def _used_by(items: list[Item]) -> set[bytes]:
    code = [item for item in items if item.has_code and not item.is_export]
    return {name for item in code for name in item.mentions.difference(item.binds)}


def _is_version(item: Item) -> bool:
    if item.kind != "value" or not _VERSION_NAME.fullmatch(item.name):
        return False
    return bool(_VERSION.fullmatch(raw(item.core)))


def _does_next_to_nothing(function: Item) -> bool:
    """Whether it only returns a zero value, or is a constructor that only keeps its arguments."""
    statements = function.source.shapes.children(function.body) if function.body else []
    if statements and _IDLE_BODY.fullmatch(b"".join(b"".join(raw(each).split()) for each in statements)):
        return True
    own = {b"self", *(each.name for each in function.signature.parameters)}
    own.update(function.source.dialect.fields_set(function.core))
    return function.is_constructor and set(names_in(*statements)) <= own


def _directives(source: Source) -> Counter[int]:
    """Such as `"use strict"`, a package's name and Go's build constraints."""
    nodes = [item.node for item in source.items if item.kind == "preamble" and b"__future__" not in item.text]
    nodes += [each for each in source.root.children if each.type == "comment"]
    return Counter(source.shapes.of(each) for each in nodes if source.shapes.counts(each))
