"""Whether a change alters what a test needs in order to load: names, signatures and types."""

from otto.syntax.code.fit import is_retyped
from otto.syntax.code.nodes import compact, field, names_in
from otto.syntax.code.outline import Item, Source
from otto.syntax.code.pairing import Pairing


def adds_names(pairing: Pairing, source: Source) -> bool:
    """Whether a test of the new code could fail on the old file for want of a name or a signature."""
    old = pairing.old.get(source.path)
    if old is None:
        return any(item.binds for item in source.items)
    had = {(item.key[:-2], name) for item in old.all_items for name in item.binds}
    for item in source.all_items:
        was = pairing.was.get(item)
        if any((item.key[:-2], name) not in had for name in _reachable(item)):
            return True
        if was is None and item.kind in ("function", "group", "field"):
            return True
        if was and was.text != item.text and _is_redeclared(was, item):
            return True
    return False


def new_fields(old: Item, new: Item) -> list[bytes]:
    """The fields that a constructor now creates by assigning to them."""
    if not new.is_constructor or old.parent is None:
        return []
    return [name for name in new.source.dialect.fields_set(new.core) if name not in old.parent.mentions]


def _reachable(item: Item) -> list[bytes]:
    if item.kind == "import" and not item.source.dialect.imports_are_names:
        return [name for name in item.binds if name.startswith(b"export ")]
    return list(item.binds)


def _is_redeclared(old: Item, new: Item) -> bool:
    dialect = new.source.dialect
    if old.visibility != new.visibility:
        return True
    if new.kind == "function":
        generics = [compact(field(each.core, "type_parameters")) for each in (old, new)]
        return (
            old.signature.key != new.signature.key or generics[0] != generics[1] or bool(new_fields(old, new))
        )
    if new.kind == "type":
        # Python does not check its types.
        return not dialect.indented and (names_in(old.node) != names_in(new.node) or not new.binds)
    if new.kind == "group":
        return dialect.compiled and old.header_shape != new.header_shape
    return is_retyped(old, new)
