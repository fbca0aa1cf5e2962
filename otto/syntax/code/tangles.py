"""Which hunks of a function can only be taken out together."""

from collections import defaultdict

from tree_sitter import Node

from otto.syntax.code.dialect import pattern_names
from otto.syntax.code.hunks import Hunk
from otto.syntax.code.nodes import field, names_in, parts
from otto.syntax.code.outline import Item


def tangles(old: Item, new: Item, hunks: list[Hunk]) -> list[tuple[list[Hunk], bool]]:
    """The hunks in groups, each with whether it only gives another hunk a name to use."""
    if not hunks:
        return []
    dialect = new.source.dialect
    before, after = set(dialect.declared(old.core)), set(dialect.declared(new.core))
    if new.kind == "function":
        before.update(each.name for each in old.signature.parameters)
        after.update(each.name for each in new.signature.parameters)
    users: dict[tuple[str, object], list[Hunk]] = defaultdict(list)
    for hunk in hunks:
        for name in set(names_in(*hunk.new)):
            users["new", name].append(hunk)
        for name in set(names_in(*hunk.old)):
            users["old", name].append(hunk)
        for node in hunk.old:
            users["shape", old.source.shapes.of(node)].append(hunk)
    groups = {hunk: [hunk] for hunk in hunks}
    support = set()
    for hunk in hunks:
        come, gone = _declared(hunk.new, new), _declared(hunk.old, old)
        # A compiler minds where a name is declared. Otherwise it is enough that it is declared somewhere.
        fresh = come - gone if dialect.compiled else come - before
        stale = gone - come if dialect.compiled else gone - after
        needing = [other for name in fresh for other in users["new", name] if other is not hunk]
        needed = [other for name in stale for other in users["old", name] if other is not hunk]
        moved = [other for node in hunk.new for other in users["shape", new.source.shapes.of(node)]]
        rivals = [other for name in fresh & before for other in users["old", name]]
        if needing and not (hunk.old or moved or rivals) and _only_declares(hunk.new, new):
            support.add(hunk)
            continue
        if not hunk.new and gone <= after | new.source.bound and _only_declares(hunk.old, old):
            support.add(hunk)
        for other in [*needing, *needed, *moved, *rivals]:
            _join(groups, hunk, other)
    distinct = {id(group): group for group in groups.values()}.values()
    ordered = [sorted(group, key=lambda hunk: hunk.edit.start) for group in distinct]
    return [(group, support.issuperset(group) or _only_fills_fields(group, old, new)) for group in ordered]


def _join(groups: dict[Hunk, list[Hunk]], one: Hunk, other: Hunk) -> None:
    smaller, larger = sorted([groups[one], groups[other]], key=len)
    if smaller is not larger:
        larger += smaller
        for hunk in smaller:
            groups[hunk] = larger


def _declared(nodes: list[Node], item: Item) -> set[bytes]:
    dialect = item.source.dialect
    names = {name for node in nodes for name in dialect.declared(node)}
    for node in nodes:
        # A hunk may be just the pattern of a loop or a case.
        holder = node.parent
        if holder and holder.type in dialect.binders and field(holder, dialect.binders[holder.type]) == node:
            names.update(pattern_names(node))
    return names


def _only_declares(nodes: list[Node], item: Item) -> bool:
    inner = [
        parts(node)[0] if node.type == "expression_statement" and parts(node) else node for node in nodes
    ]
    dialect = item.source.dialect
    return all(node.type in dialect.declarations and dialect.declared(node) for node in inner)


def _only_fills_fields(group: list[Hunk], old: Item, new: Item) -> bool:
    """Whether all that it does is to create a new field in a constructor, for other code to use."""
    if not new.is_constructor or any(hunk.old for hunk in group):
        return False
    for node in [node for hunk in group for node in hunk.new]:
        fields = new.source.dialect.fields_set(node) if node.type == "expression_statement" else []
        if not fields or any(name in old.source.words for name in fields):
            return False
    return True
