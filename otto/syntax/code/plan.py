"""Which items of the new code get their old behaviour back, which are emptied, and which stay as they are."""

from collections import defaultdict
from functools import cached_property

from otto.syntax.code.fit import Fit, is_retyped, suits_signature
from otto.syntax.code.interface import new_fields
from otto.syntax.code.nodes import raw, walk
from otto.syntax.code.outline import Item
from otto.syntax.code.pairing import Pairing
from otto.syntax.code.restore import Restorer


class Plan:
    def __init__(self, pairing: Pairing) -> None:
        self._pairing = pairing
        self.fit = Fit(pairing)
        self.restorers = {path: Restorer(pairing, self.fit, source) for path, source in pairing.new.items()}
        self.reverted = {item for item in pairing.changed if self._can_revert(item)}
        self.reverted |= {new for new, old in pairing.was.items() if self._has_new_bases(old, new)}
        self.emptied = {item for item in pairing.added if self._can_empty(item)}
        self.emptied |= {item for item in pairing.changed if self._is_as_good_as_new(item)}
        self._spare_what_is_used()

    def _can_revert(self, new: Item) -> bool:
        old = self._pairing.was[new]
        if new.kind in ("import", "preamble", "type") or is_retyped(old, new):
            return False
        if new.kind == "function":
            if old.body is None or new.body is None:
                return False
            suits = comes_back_whole(old, new) or suits_signature([old.body], old, new)
            return suits and self.fit.allows([old.body], old, new)
        if set(new.binds) - set(old.binds) or (new.kind == "field" and old.visibility != new.visibility):
            return False
        return self.fit.allows(old.nodes, old, new)

    def _has_new_bases(self, old: Item, new: Item) -> bool:
        """In Python, the bases and decorators of a class are behaviour, and no test needs them to load."""
        if new.kind != "group" or not new.source.dialect.indented or old.text == new.text:
            return False
        # New members may rest on the new header, as fields do on `@dataclass`.
        if [self._pairing.was.get(each) for each in new.members] != old.members:
            return False
        return old.header_shape != new.header_shape and self.fit.allows(old.nodes, old, new)

    def _can_empty(self, item: Item) -> bool:
        pairing = self._pairing
        old = pairing.old.get(item.source.path)
        if item in pairing.copies:
            return False
        if old and item.parent is None and not item.form.owner and old.bound.intersection(item.binds):
            return False  # Old code uses this name, which was imported or was another kind of thing.
        if item.kind == "statement":
            has_moved_code = old is None and item.source in self._with_moved_code
            return not item.binds and not has_moved_code and item.node.type != "return_statement"
        if not self.restorers[item.source.path].emptying(item):
            return False
        if item.kind == "value":
            # A value that only got a name is no new behaviour.
            return not any(raw(item.core) in source.content for source in pairing.old.values())
        return True

    @cached_property
    def _with_moved_code(self) -> set[object]:
        return {item.source for item in self._pairing.was}

    @cached_property
    def _called_before(self) -> set[bytes]:
        code = [item for item in self._pairing.old_items if item.has_code and not item.is_export]
        return {name for item in code for name in item.mentions - {item.name}}

    def _is_as_good_as_new(self, new: Item) -> bool:
        """Whether a function's old body cannot work under its signature, and no old code relies on it."""
        old = self._pairing.was[new]
        if old.body is None or new.body is None or new.is_constructor:
            return False
        if new.signature.is_within(old.signature) or suits_signature([old.body], old, new):
            return False
        if old.source.shapes.of(old.body) == new.source.shapes.of(new.body):
            return False
        return new.name not in self._called_before and bool(self.restorers[new.source.path].emptying(new))

    def _spare_what_is_used(self) -> None:
        """New code that still runs needs the new code that it uses."""
        items = [*self._pairing.added, *self._pairing.changed]
        settled = None
        while settled != len(self.reverted):
            settled = len(self.reverted)
            uses = {item: self._still_uses(item) for item in items}
            # Old code may call any method of an object that it is handed.
            serving = [name for item in items if self._serves_old_code(item) for name in uses[item]]
            self._spare(serving, whole=True)
            self._spare([name for item in items for name in uses[item]], whole=False)
            self._keep_readers_of_unset_fields()

    def _keep_readers_of_unset_fields(self) -> None:
        """A function that stays new no longer sets the fields that the change deleted."""
        pairing = self._pairing
        deleted = {item.name for item in pairing.deleted if item.kind == "field"}
        unset: set[bytes] = set()
        for new in set(pairing.changed) - self.reverted:
            old = pairing.was[new]
            if new.kind == "function":
                unset |= old.mentions & deleted
                unset.update(new_fields(new, old))
        if unset:
            self.reverted = {item for item in self.reverted if not pairing.was[item].mentions & unset}

    def _spare(self, pending: list[bytes], *, whole: bool) -> None:
        providers = self._providers()
        if whole:
            for item in self._pairing.added:
                if item.form.owner in self._new_types:
                    providers[item.form.owner].append(item)
            fields = {item.name for item in self._pairing.added if item.kind == "field"}
            for item in self.reverted if fields else ():
                for name in item.mentions & fields:
                    providers[name].append(item)  # It may be what sets the field.
        while pending:
            for item in providers.pop(pending.pop(), []):
                # The language itself calls a class's constructor and special methods.
                members = [each for each in item.members if whole or each.is_constructor or each.is_hook]
                for each in members if item.kind == "group" else [item]:
                    self.emptied.discard(each)
                    self.reverted.discard(each)
                    pending += each.mentions

    def _serves_old_code(self, item: Item) -> bool:
        """Whether it stays new, though it is or may be called by old code."""
        pairing = self._pairing
        if not item.has_code or item in self.emptied or item in self.reverted:
            return False
        is_new_constructor = item.is_constructor and item.parent in pairing.was
        return item in pairing.was or item in pairing.copies or is_new_constructor

    @cached_property
    def _new_types(self) -> set[bytes]:
        return {item.name for item in self._pairing.added if item.kind in ("group", "field", "function")}

    def _providers(self) -> dict[bytes, list[Item]]:
        """For each new name, the items that must stay as they are if it is to work."""
        providers = defaultdict(list)
        values = {item.name for item in self._pairing.added if item.kind == "value"}
        for item in [*self._pairing.added, *(self.emptied & self._pairing.was.keys())]:
            names = set(item.binds) if item.kind != "import" else set()
            if item.kind == "statement":
                names |= item.mentions & values
            for name in names:
                providers[name].append(item)
        for item in self.reverted:
            for name in new_fields(self._pairing.was[item], item):
                providers[name].append(item)
        return providers

    def _still_uses(self, item: Item) -> set[bytes]:
        """The names that the new text of this item calls or reads, when all is done."""
        if item.kind == "function":
            return self._function_still_uses(item)
        if (
            item.kind in ("import", "preamble", "type", "field")
            or item in self.emptied
            or item in self.reverted
        ):
            return set()
        if item.kind == "group":
            return _header_uses(item)
        if item.core.type in ("identifier", "shorthand_property_identifier"):
            return set()  # It only passes the thing on, as an export does.
        return item.mentions - {item.name}

    def _function_still_uses(self, item: Item) -> set[bytes]:
        pairing = self._pairing
        dialect = item.source.dialect
        if item in self.reverted:
            has_no_new_header = dialect.compiled or comes_back_whole(pairing.was[item], item)
            return set() if has_no_new_header else _header_uses(item)
        if item in self.emptied:
            # Its body is still compiled, and equal constants can make a `switch` invalid.
            return item.mentions & self._new_strings if dialect.compiled else _header_uses(item)
        if item.body is None:
            return set()
        return item.mentions - {item.name} if self._serves_old_code(item) else _header_uses(item)

    @cached_property
    def _new_strings(self) -> set[bytes]:
        values = [item for item in self._pairing.added if item.kind == "value"]
        return {item.name for item in values if item.core.type.endswith("string_literal")}


def comes_back_whole(old: Item, new: Item) -> bool:
    """Whether the old function can take the new one's place, as it can where no types are checked."""
    return new.source.dialect.indented and new.signature.is_within(old.signature)


def _header_uses(item: Item) -> set[bytes]:
    """The names that are called or read when a function or class is defined."""
    inside = item.body or item.core
    nodes = [each for node in item.nodes for each in walk(node, skip=(inside.type, "type"))]
    names = {raw(each) for each in nodes if each.type == "identifier"} - {item.name}
    if item.kind == "function":
        names -= {each.name for each in item.signature.parameters}
    return names
