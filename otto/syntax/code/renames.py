"""Gives the old code the names that the change gave it, so that a rename is no difference."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from tree_sitter import Node

from otto.syntax.code.edits import Edit, apply
from otto.syntax.code.nodes import WORD, field, is_name, names_in, raw, walk
from otto.syntax.code.outline import Item, Source
from otto.syntax.code.pairing import Pairing, alike

_SHORTHANDS = (
    "shorthand_property_identifier",
    "shorthand_property_identifier_pattern",
    "shorthand_field_identifier",
)
# Each with the field that holds a name which is no variable's.
_LABELLED = {
    "attribute": "attribute",
    "keyword_argument": "name",
    "method_invocation": "name",
    "field_access": "field",
}
_ROUNDS = 2  # a class's members can be compared only once the class has been recognised


def with_new_names(pairing: Pairing) -> Pairing:
    for _ in range(_ROUNDS):
        renames = _renamed_items(pairing)
        if not renames:
            break
        edits = {path: _rename_everywhere(source, renames) for path, source in pairing.old.items()}
        pairing = _edited(pairing, edits)
    edits = defaultdict(list)
    for item in pairing.changed:
        if item.kind == "function":
            old = pairing.was[item]
            edits[old.source.path] += _rename_locals(old, _renamed_locals(old, item))
    return _edited(pairing, edits)


def _edited(pairing: Pairing, edits: Mapping[str, list[Edit]]) -> Pairing:
    if not any(edits.values()):
        return pairing
    old = dict(pairing.old)
    for path, source in pairing.old.items():
        if edits.get(path):
            old[path] = Source(path, apply(source.content, edits[path]))
    return Pairing(old, pairing.new)


def _renamed_items(pairing: Pairing) -> dict[bytes, bytes]:
    """Only where the old name is gone from all code, and the new name was in none."""
    gone = [item for item in pairing.deleted if WORD.fullmatch(item.name)]
    come = [item for item in pairing.added if WORD.fullmatch(item.name)]
    if not gone or not come:
        return {}
    before = {name for source in pairing.old.values() for name in names_in(source.root)}
    after = {name for item in pairing.new_items if item.kind != "group" for name in item.mentions}
    after |= {item.name for item in pairing.new_items}
    places: dict[object, tuple[list[Item], list[Item]]] = defaultdict(lambda: ([], []))
    for item in gone:
        if item.name not in after:
            places[item.key[:-1]][0].append(item)
    for item in come:
        if item.name not in before:
            places[item.key[:-1]][1].append(item)
    renames: dict[bytes, bytes] = {}
    for old, new in places.values():
        for was, now in alike(old, new):
            if now.name not in renames.values() and _may_be_renamed(was, now):
                renames.setdefault(was.name, now.name)
    return renames


def _may_be_renamed(old: Item, new: Item) -> bool:
    if old.is_hook:
        return False  # The language calls it by that name.
    if old.source.dialect is not new.source.dialect:
        return False
    if old.kind in ("value", "field"):
        return raw(old.node).replace(old.name, new.name).split() == raw(new.node).split()
    if old.kind == "function":
        # Otherwise its old callers are better served by the old function, which then comes back.
        had, has = ([(each.type, each.rest) for each in item.signature.parameters] for item in (old, new))
        is_extended = all(each.optional for each in new.signature.parameters[len(had) :])
        return had == has[: len(had)] and is_extended and old.signature.result == new.signature.result
    return True


def _rename_everywhere(source: Source, renames: Mapping[bytes, bytes]) -> list[Edit]:
    if not any(name in source.words for name in renames):
        return []
    names = [node for node in walk(source.root) if is_name(node) and raw(node) in renames]
    return [Edit(node.start_byte, node.end_byte, renames[raw(node)]) for node in names]


def _renamed_locals(old: Item, new: Item) -> dict[bytes, bytes]:
    before = Counter(raw(node) for node in _variables(old.core))
    after = Counter(raw(node) for node in _variables(new.core))
    pairs = [(old.signature.receiver, new.signature.receiver)]
    if len(old.signature.parameters) <= len(new.signature.parameters):
        parameters = zip(old.signature.parameters, new.signature.parameters, strict=False)
        pairs += [(a.name, b.name) for a, b in parameters if a.rest == b.rest]
    taken = {each.name for each in old.signature.parameters}
    kept = {each.name for each in new.signature.parameters}
    renames = {a: b for a, b in pairs if a in before and a not in kept and b in after and b not in before}
    dialect = new.source.dialect
    come = [name for name in dialect.declared(new.core) if name not in before and name not in kept]
    for name in dialect.declared(old.core):
        if dialect.compiled and name in kept and name not in taken:
            renames[name] = name + b"_"  # It became a parameter, which it may not declare again.
        elif name not in after and name not in taken:
            match = next((each for each in come if after[each] == before[name]), None)
            if match:
                renames[name] = match
                come.remove(match)
    return {a: b for a, b in renames.items() if b != b"_"}


def _variables(function: Node) -> list[Node]:
    """The names in it that can be local: not those of attributes, keyword arguments or imports."""
    variables = []
    labels = set()
    for node in walk(function, skip=("import_statement", "import_from_statement")):
        if node.type in _LABELLED:
            labels.add(field(node, _LABELLED[node.type]))
        elif node.type in _SHORTHANDS or (node.type == "identifier" and node not in labels):
            variables.append(node)
    return variables


def _rename_locals(function: Item, renames: Mapping[bytes, bytes]) -> list[Edit]:
    if not renames:
        return []
    edits = []
    for node in _variables(function.core):
        if name := renames.get(raw(node)):
            if node.type in _SHORTHANDS or (
                node.parent and node.parent.type == "shorthand_field_initializer"
            ):
                name = raw(node) + b": " + name
            edits.append(Edit(node.start_byte, node.end_byte, name))
    for node in walk(function.core):
        # Rust's format strings name variables.
        if node.type == "string_literal" and node.parent and node.parent.type == "token_tree":
            text = re.sub(rb"(?<=\{)\w+(?=[}:])", lambda match: renames.get(match[0], match[0]), raw(node))
            edits.append(Edit(node.start_byte, node.end_byte, text))
    return edits
