"""Whether a piece of the old code can still work among the new code's signatures and types."""

from collections import defaultdict
from collections.abc import Sequence

from tree_sitter import Node

from otto.syntax.code.dialect import Call, Dialect, Parameter, Signature
from otto.syntax.code.edits import Edit, insertion
from otto.syntax.code.nodes import compact, field, names_in, walk
from otto.syntax.code.outline import Item
from otto.syntax.code.pairing import Pairing


class Fit:
    def __init__(self, pairing: Pairing) -> None:
        self._pairing = pairing
        self.lost: set[bytes] = set()  # names that are gone for good, or now have another type
        self._resigned: dict[bytes, list[tuple[Signature, Signature]]] = defaultdict(list)
        self._grown: list[tuple[set[bytes], list[Item]]] = []  # a struct's old fields, and its new ones
        for item in pairing.changed:
            old = pairing.was[item]
            if item.kind == "function" and item.signature.key != old.signature.key:
                name = item.parent.name if item.parent and item.is_constructor else item.name
                self._resigned[name].append((old.signature, item.signature))
            elif is_retyped(old, item):
                self.lost.update(old.binds)
        for item in pairing.deleted:
            if item.kind == "field" and item.parent in pairing.became and not can_restore(item):
                self.lost.update(item.binds)
        for new, old in pairing.was.items():
            self._note_new_fields(old, new)

    def _note_new_fields(self, old: Item, new: Item) -> None:
        dialect = new.source.dialect
        fields = [each for each in new.members if each.kind == "field" and dialect.is_required(each.node)]
        added = [each for each in fields if each not in self._pairing.was]
        if added and dialect.compiled:
            self._grown.append(({each.name for each in old.members}, added))
        elif added:
            self._resigned[new.name].append((_made_of(old), _made_of(new)))

    def allows(self, nodes: Sequence[Node], old: Item, new: Item | None) -> bool:
        """Whether these nodes of `old` can stand in `new`, or come back if there is no `new`."""
        dialect = old.source.dialect
        names = set(names_in(*nodes))
        if names & self.lost and _reached(nodes, old) & self.lost:
            return False
        if new and new.source.path != old.source.path:
            needed = (names & old.source.bound) - {old.name}
            if needed - self._pairing.scope(new.source):
                return False
        if names & self._resigned.keys():
            calls = [call for node in nodes for each in walk(node) if (call := dialect.call(each))]
            if any(self._is_broken(call, dialect) for call in calls) or self._in_macro(nodes):
                return False
        return all(
            dialect.blank_field(each.node) for _, added in self._short_literals(nodes, old) for each in added
        )

    def completions(self, nodes: Sequence[Node], old: Item) -> list[Edit]:
        """Gives the new fields no value where the old code builds a struct."""
        edits = []
        for literal, added in self._short_literals(nodes, old):
            text = b"".join(b" %s," % old.source.dialect.blank_field(each.node) for each in added)
            edits.append(insertion(literal.start_byte + 1, text))
        return edits

    def _short_literals(self, nodes: Sequence[Node], old: Item) -> list[tuple[Node, list[Item]]]:
        if not self._grown:
            return []
        literals = [each for node in nodes for each in old.source.dialect.literals(node)]
        return [(node, added) for node, given in literals for had, added in self._grown if given == had]

    def _in_macro(self, nodes: Sequence[Node]) -> bool:
        """A macro's arguments are not parsed, so any call in them may be broken."""
        trees = [
            each for node in nodes for each in walk(node, skip=("token_tree",)) if each.type == "token_tree"
        ]
        return bool(set(names_in(*trees)) & self._resigned.keys())

    def _is_broken(self, call: Call, dialect: Dialect) -> bool:
        for old, new in self._resigned.get(call.name, []):
            if dialect.checks_arguments and not _accepts(old, call):
                continue  # It calls something else of that name.
            if _is_async(old) != _is_async(new) or not _in_same_order(old, new, call):
                return True
            if dialect.checks_arguments and not _accepts(new, call):
                return True
            if dialect.compiled and _types(old, call) != _types(new, call):
                return True
            if (
                old.result
                and new.result
                and not dialect.compiled
                and _outer(old.result) != _outer(new.result)
            ):
                return True
        return False


def can_restore(item: Item) -> bool:
    dialect = item.source.dialect
    if item.kind == "field":
        return item.parent is None or dialect.can_restore(item.node)
    return True


def is_retyped(old: Item, new: Item) -> bool:
    """Whether a compiler sees another type in a field or value of the same name."""
    if not new.source.dialect.compiled or new.kind not in ("field", "value"):
        return False
    return _declared_type(old) != _declared_type(new)


def _declared_type(item: Item) -> bytes:
    node = item.node
    if node.type in ("var_declaration", "const_declaration", "type_declaration"):
        node = node.named_children[-1]
    if node.type == "method_elem":
        return compact(node)
    if node.type == "enum_constant":
        return b""
    kind = field(node, "type") or field(node, "body") or field(item.form.core, "type")
    return compact(field(kind, "element") or kind)


def suits_signature(nodes: Sequence[Node], old: Item, new: Item) -> bool:
    """Whether these nodes of a function's old body can stand under its new signature."""
    before, after = old.signature, new.signature
    if before.key == after.key:
        return True
    compiled = new.source.dialect.compiled
    used = set(names_in(*nodes))
    types = {name: each.type for each in after.parameters for name in each.name.split(b",")}
    for each in before.parameters:
        for name in used.intersection(each.name.split(b",")):
            if name not in types or (compiled and types[name] != each.type):
                return False
    if compiled:
        return before.result == after.result and before.manner in after.manner
    has_lost_self = b"static" in after.manner and b"static" not in before.manner
    is_rebound = (b"classmethod" in before.manner) != (b"classmethod" in after.manner)
    return not (has_lost_self or is_rebound or (_is_async(before) and not _is_async(after)))


def _reached(nodes: Sequence[Node], old: Item) -> set[bytes]:
    """The names in them that are not the function's own variables."""
    if old.kind != "function":
        return set(names_in(*nodes))
    own = {*old.source.dialect.declared(old.core), *(each.name for each in old.signature.parameters)}
    dotted = [field(each, "field") or field(each, "attribute") for node in nodes for each in walk(node)]
    labels = [
        each for node in nodes for each in walk(node) if "field_" in each.type and each.type.endswith("er")
    ]
    return (set(names_in(*nodes)) - own) | set(names_in(*dotted, *labels))


def _made_of(group: Item) -> Signature:
    """The signature of a class that takes its fields as arguments."""
    members = [each for each in group.members if each.kind in ("field", "value")]
    return Signature(tuple(Parameter(each.name, optional=each.kind == "value") for each in members))


def _is_async(signature: Signature) -> bool:
    return b"async" in signature.manner


def _outer(result: bytes) -> tuple[bool, bool]:
    """Enough of a TypeScript type to tell that callers must treat the result in another way."""
    return result.startswith((b":[", b":{")), result.endswith(b"[]")


def _accepts(signature: Signature, call: Call) -> bool:
    if call.positional is None:
        return True
    named = [each for each in signature.parameters if not each.rest]
    missing = [
        each for each in named[call.positional :] if not each.optional and each.name not in call.keywords
    ]
    has_extra = call.positional > len(named) or call.keywords - {each.name for each in named}
    return not missing and (not has_extra or len(named) < len(signature.parameters))


def _in_same_order(old: Signature, new: Signature, call: Call) -> bool:
    names = [each.name.split(b",")[0] for each in new.parameters]
    passed = [each.name.split(b",")[0] for each in old.parameters[: call.positional] if not each.rest]
    is_shifted = len(new.parameters) < len(passed) or len(new.parameters) < len(old.parameters)
    return all(names.index(name) == at if name in names else not is_shifted for at, name in enumerate(passed))


def _types(signature: Signature, call: Call) -> tuple[object, ...]:
    return [each.type for each in signature.parameters[: call.positional]], signature.result, signature.manner
