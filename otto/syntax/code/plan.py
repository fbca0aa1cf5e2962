"""Which items of the new code get their old behaviour back, which are emptied, and which stay as they are."""

from collections import defaultdict

from otto.syntax.code.edits import Edit
from otto.syntax.code.fit import Fit, is_retyped, suits_signature
from otto.syntax.code.nodes import compact, field, names_in, raw, walk
from otto.syntax.code.outline import Item, Source
from otto.syntax.code.pairing import Pairing
from otto.syntax.code.restore import Restorer


def adds_names(pairing: Pairing, source: Source) -> bool:
    """Whether a test of the new code could fail on the old file for want of a name or a signature."""
    old = pairing.old.get(source.path)
    if old is None:
        return any(item.binds for item in source.items)
    had = {(item.key[:-2], name) for item in old.all_items for name in item.binds}
    for item in source.all_items:
        was = pairing.was.get(item)
        if item.kind == "import" and not source.dialect.imports_are_names:
            names = [name for name in item.binds if name.startswith(b"export ")]
        else:
            names = list(item.binds)
        if any((item.key[:-2], name) not in had for name in names):
            return True
        if was is None and item.kind in ("function", "group", "field"):
            return True
        if was and was.text != item.text and _is_redeclared(was, item):
            return True
    return False


def _is_redeclared(old: Item, new: Item) -> bool:
    dialect = new.source.dialect
    if _visibility(old) != _visibility(new):
        return True
    if new.kind == "function":
        has_new_fields = new.is_constructor and set(dialect.fields_set(new.core)) - old.source.words.keys()
        is_generalised = dialect.compiled and compact(field(old.core, "type_parameters")) != compact(
            field(new.core, "type_parameters")
        )
        return old.signature.key != new.signature.key or is_generalised or bool(has_new_fields)
    if new.kind == "type":
        return not dialect.indented and names_in(old.node) != names_in(new.node)
    if new.kind == "group":
        return dialect.compiled and old.header_shape != new.header_shape
    return is_retyped(old, new)


def _visibility(item: Item) -> list[bytes]:
    start = raw(item.node)[:200].split()
    return [word for word in start[:3] if word.startswith((b"pub", b"export", b"private", b"protected"))]


def emptied_function(item: Item, pairing: Pairing) -> list[Edit]:
    in_old_class = item.parent in pairing.was and item not in pairing.was
    return item.source.dialect.emptied(item.source.path, item.core, in_old_class=in_old_class)


def is_dropped_override(item: Item, pairing: Pairing) -> bool:
    """Whether a new method can simply go, because its class inherited one before."""
    group = item.parent
    if group is None or group not in pairing.was or item in pairing.was:
        return False
    if group.header_shape != pairing.was[group].header_shape:
        return False
    if item.is_constructor and not item.source.dialect.compiled:
        return False
    if not item.source.dialect.is_override(item.core):
        return False
    return not any(other.name == item.name and other.body is None for other in pairing.added)


class Plan:
    def __init__(self, pairing: Pairing, fit: Fit) -> None:
        self._pairing = pairing
        self._fit = fit
        self.restorers = {path: Restorer(pairing, fit, source) for path, source in pairing.new.items()}
        self.unfit = self._unfit_deletions()
        self.reverted = {item for item in pairing.changed if self._can_revert(item)}
        self.reverted |= {new for new, old in pairing.was.items() if self._has_new_bases(old, new)}
        self.emptied = {item for item in pairing.added if self._can_empty(item)}
        self.emptied |= {item for item in pairing.changed if self._is_as_good_as_new(item)}
        self._spare_what_is_used()

    def _unfit_deletions(self) -> set[Item]:
        """The deleted items that cannot come back. Code that uses them cannot either."""
        unfit: set[Item] = set()
        candidates = [item for item in self._pairing.deleted if item.kind not in ("import", "preamble")]
        while more := [item for item in candidates if item not in unfit and not self._can_come_back(item)]:
            unfit.update(more)
            defined = {item.name for item in self._pairing.new_items}
            self._fit.lost.update(name for item in more for name in item.binds if name not in defined)
        return unfit

    def _can_come_back(self, item: Item) -> bool:
        dialect = item.source.dialect
        if item.kind == "function" and dialect.compiled:
            deleted = [each for each in self._pairing.deleted if each.name == item.name and each.body is None]
            is_required = any(each.parent in self._pairing.became for each in deleted)
            if is_required and (item.body is None or dialect.is_override(item.core)):
                return False
        if (
            item.kind == "group"
            and dialect.compiled
            and any(each in self._pairing.became for each in item.members)
        ):
            return False
        return self._fit.allows(item.nodes, item, None)

    def _can_revert(self, new: Item) -> bool:
        old = self._pairing.was[new]
        if new.kind in ("import", "preamble", "type") or is_retyped(old, new):
            return False
        if new.kind == "function":
            if old.body is None or new.body is None:
                return False
            return suits_signature([old.body], old, new) and self._fit.allows([old.body], old, new)
        if set(new.binds) - set(old.binds) or (new.kind == "field" and _visibility(old) != _visibility(new)):
            return False
        return self._fit.allows(old.nodes, old, new)

    def _has_new_bases(self, old: Item, new: Item) -> bool:
        """In Python, the bases and decorators of a class are behaviour, and no test needs them to load."""
        if new.kind != "group" or not new.source.dialect.indented or old.text == new.text:
            return False
        is_in_place = old.source.path == new.source.path and old.source.indent_at(old.start) == b""
        has_same_members = all(each in self._pairing.was for each in new.members) and len(old.members) == len(
            new.members
        )
        is_block = new.source.starts_line(new.core.start_byte)
        return is_in_place and has_same_members and is_block and old.header_shape != new.header_shape

    def _can_empty(self, item: Item) -> bool:
        old = self._pairing.old.get(item.source.path)
        if item in self._pairing.copies:
            return False
        if old and item.parent is None and not item.form.owner and old.bound.intersection(item.binds):
            return False  # Old code uses this name, which was imported or was another kind of thing.
        if item.kind == "function":
            return is_dropped_override(item, self._pairing) or bool(emptied_function(item, self._pairing))
        if (
            item.kind == "value"
            and item.parent is None
            and item.form.core
            and not item.name.startswith(b"__")
        ):
            # A value that only got a name is no new behaviour.
            return not any(raw(item.core) in source.content for source in self._pairing.old.values())
        if item.kind == "statement":
            has_moved_code = old is None and any(each in self._pairing.was for each in item.source.items)
            return not item.binds and not has_moved_code and item.node.type != "return_statement"
        return False

    def _is_as_good_as_new(self, new: Item) -> bool:
        """Whether a function's old body cannot work under its signature, and no old code relies on it."""
        old = self._pairing.was[new]
        if (
            old.body is None
            or new.body is None
            or new.is_constructor
            or suits_signature([old.body], old, new)
        ):
            return False
        if old.source.shapes.of(old.body) == new.source.shapes.of(new.body):
            return False
        callers = [item for item in self._pairing.old_items if item.kind != "group" and item is not old]
        return not any(new.name in item.text and new.name in item.mentions for item in callers)

    def _spare_what_is_used(self) -> None:
        """New code that still runs needs the new code that it uses."""
        pairing = self._pairing
        by_name = defaultdict(list)
        for item in pairing.added:
            for name in item.binds:
                by_name[name].append(item)
            if item.kind == "statement" and item in self.emptied:
                for name in item.mentions & self._new_values:
                    by_name[name].append(item)
        for item in self.reverted:
            if item.is_constructor:
                fields = (
                    set(item.source.dialect.fields_set(item.core)) - pairing.was[item].source.words.keys()
                )
                for name in fields:
                    by_name[name].append(item)
        pending = [name for item in [*pairing.added, *pairing.changed] for name in self._still_runs(item)]
        while pending:
            for item in by_name.pop(pending.pop(), []):
                # The language itself calls a class's constructor and special methods.
                hooks = [each for each in item.members if each.is_constructor or each.name.startswith(b"__")]
                for each in hooks if item.kind == "group" else [item]:
                    self.emptied.discard(each)
                    self.reverted.discard(each)
                    pending += each.mentions if each.kind != "import" else ()

    @property
    def _new_values(self) -> set[bytes]:
        return {item.name for item in self._pairing.added if item.kind == "value"}

    def _still_runs(self, item: Item) -> set[bytes]:
        """The names that the new text of this item calls or reads, when all is done."""
        if item.kind in ("import", "preamble", "type", "field"):
            return set()
        if item.kind == "function" and (item in self.emptied or item in self.reverted):
            if item.source.dialect.compiled:
                return _constants_in(item, self._pairing) if item in self.emptied else set()
            is_replaced = (
                item in self.reverted and item.signature.key == self._pairing.was[item].signature.key
            )
            return set() if is_replaced and item.source.dialect.indented else run_on_loading(item)
        if item in self.emptied or item in self.reverted:
            return set()
        if item.kind == "function" and item.body is None:
            return set()
        if item.kind == "function" and item in self._pairing.added and item not in self._pairing.copies:
            return run_on_loading(item) | (item.mentions if item.parent in self._pairing.was else set())
        if item.kind in ("function", "statement") or item in self._pairing.was:
            return item.mentions - {item.name}
        return run_on_loading(item)


def _constants_in(function: Item, pairing: Pairing) -> set[bytes]:
    """The body of an emptied function is still compiled, and equal constants can make a `switch` invalid."""
    values = [item for item in function.source.items if item.kind == "value" and item not in pairing.was]
    return function.mentions & {item.name for item in values if item.core.type.endswith("string_literal")}


def run_on_loading(item: Item) -> set[bytes]:
    """The names that are called or read when the item is defined."""
    inside = item.body or (item.form.core if item.kind == "group" else None)
    if inside:
        nodes = [each for node in item.nodes for each in walk(node, skip=(inside.type, "type"))]
        names = {raw(each) for each in nodes if each.type == "identifier"}
        if item.kind == "function":
            names -= {each.name for each in item.signature.parameters}
        return names - {item.name}
    if item.core.type in ("identifier", "shorthand_property_identifier"):
        return set()  # It only passes the thing on, as an export does.
    return item.mentions - set(item.binds)
