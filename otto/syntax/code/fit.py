"""Whether a piece of the old code can still work among the new code's signatures and types."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from tree_sitter import Node

from otto.syntax.code.dialect import Call, CodeDialect, Parameter, Signature, last_part
from otto.syntax.code.edits import Edit, insertion
from otto.syntax.code.nodes import compact, field, names_in, parts, raw, walk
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
        for source in pairing.new.values():
            self.lost.update(pairing.reimported(source))
        self._note_what_rests_on_lost_types()
        self.unfit = self._unfit_deletions()

    def _note_what_rests_on_lost_types(self) -> None:
        if self.lost:
            typed = [item for item in self._pairing.became if item.kind in ("field", "value")]
            compiled = [item for item in typed if item.source.dialect.compiled]
            self.lost.update([item.name for item in compiled if item.mentions & self.lost])

    def _unfit_deletions(self) -> set[Item]:
        """The deleted items that cannot come back. Code that uses them cannot either."""
        unfit: set[Item] = set()
        candidates = [item for item in self._pairing.deleted if item.kind not in ("import", "preamble")]
        defined = {(item.kind, item.name) for item in self._pairing.new_items}
        while more := [item for item in candidates if item not in unfit and not self._can_come_back(item)]:
            more = [each for item in more for each in item.with_members() if each not in self._pairing.became]
            unfit.update(more)
            self.lost.update(name for item in more for name in item.binds if (item.kind, name) not in defined)
        return unfit

    def _can_come_back(self, item: Item) -> bool:
        became = self._pairing.became
        dialect = item.source.dialect
        if item.parent in became and became[item.parent].source.path != item.source.path:
            return False
        if item.has_code and item.name and (item.source.path, item.key) in self._of_another_kind[item.kind]:
            return False
        if dialect.compiled and self._would_clash(item):
            return False
        return self.allows(item.nodes, item, None)

    def _would_clash(self, item: Item) -> bool:
        if item.kind == "group":
            return any(each in self._pairing.became for each in item.members) or self._is_derived_now(item)
        if item.kind == "function" and item.name in self._no_longer_required:
            # The types that implement its interface no longer have it.
            return item.body is None or item.source.dialect.is_override(item.core)
        return False

    @cached_property
    def _of_another_kind(self) -> dict[str, set[object]]:
        """For functions and for values, the places where the other kind now stands."""
        places: dict[str, set[object]] = defaultdict(set)
        for item in self._pairing.added:
            if item.kind in ("function", "value") and not (item.kind == "value" and _may_be_callable(item)):
                places["value" if item.kind == "function" else "function"].add((item.source.path, item.key))
        return places

    @cached_property
    def _no_longer_required(self) -> set[bytes]:
        gone = [item for item in self._pairing.deleted if item.kind == "function" and item.body is None]
        return {item.name for item in gone if item.parent in self._pairing.became}

    def _is_derived_now(self, impl: Item) -> bool:
        trait = last_part(raw(field(impl.node, "trait")))
        types = [item for item in self._pairing.new_items if item.name == impl.form.owner] if trait else []
        return any(trait in names_in(*item.nodes[:-1]) for item in types)

    def needs_other_files(self, nodes: Sequence[Node], old: Item) -> bool:
        """Whether these nodes use what the change deleted from another file."""
        used = set(names_in(*nodes)) & self._deleted_from.keys()
        return any(old.source.path not in self._deleted_from[name] for name in used)

    @cached_property
    def _deleted_from(self) -> dict[bytes, set[str]]:
        paths = defaultdict(set)
        defined = {item.name for item in self._pairing.new_items}
        for item in self._pairing.deleted:
            if item.kind in ("function", "value", "group", "field") and item.name not in defined:
                paths[item.name].add(item.source.path)
        return paths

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
        if old.parent and old.parent.form.owner in self.lost:
            return False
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

    def _is_broken(self, call: Call, dialect: CodeDialect) -> bool:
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


def _may_be_callable(value: Item) -> bool:
    return value.core.type not in ("string", "integer", "number", "dictionary", "list", "object", "array")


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
    if node.type == "macro_definition":
        return b"".join(compact(field(rule, "left")) for rule in parts(node))
    if node.type == "method_elem":
        return compact(node)
    if node.type == "enum_constant":
        return b""
    kind = field(node, "type") or field(node, "body") or field(item.form.core, "type")
    return node.type.encode() + compact(field(kind, "element") or kind)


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
