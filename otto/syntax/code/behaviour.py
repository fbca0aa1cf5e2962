"""The new code's names and signatures, with the old code's behaviour.

A test that fails on the result proves the change, so it must never fail for a reason that is made here. Where
the old code cannot be put back, the new code therefore stays, with all the new code that it uses.
"""

from collections.abc import Mapping
from pathlib import PurePosixPath

from otto.syntax.code import plain
from otto.syntax.code.change import paired
from otto.syntax.code.edits import Edit, apply, insertion
from otto.syntax.code.fit import Fit
from otto.syntax.code.inline_tests import with_inline_tests
from otto.syntax.code.outline import Item, Source
from otto.syntax.code.pairing import Pairing
from otto.syntax.code.plan import Plan, adds_names, emptied_function, is_dropped_override
from otto.syntax.code.renames import with_new_names
from otto.syntax.code.restore import Restorer, repaired


def without_behaviour(old: Mapping[str, bytes], new: Mapping[str, bytes]) -> dict[str, bytes | None]:
    """What to write over the new tree, for each path of the change. None deletes the file."""
    pairing, others = paired(old, new)
    files: dict[str, bytes | None] = {path: old.get(path) for path in {*old, *new}}
    for path in others:
        if path not in old:
            files[path] = plain.emptied(path, new[path])
    if any(adds_names(pairing, source) for source in pairing.new.values()):
        files |= _rewritten(with_new_names(pairing))
        others = [path for path in others if path in new]
    else:
        others = list(new)
    for path in others:
        if path.endswith(".rs"):
            files[path] = with_inline_tests(path, old.get(path, b""), new[path]) or files[path]
    return files


def _rewritten(pairing: Pairing) -> dict[str, bytes | None]:
    fit = Fit(pairing)
    plan = Plan(pairing, fit)
    wanted = {name for item in plan.reverted for name in pairing.was[item].mentions}
    wanted.update(*(item.mentions for item in pairing.deleted))
    files: dict[str, bytes | None] = {}
    for path, source in pairing.new.items():
        restorer = plan.restorers[path]
        edits = [edit for item in source.all_items for edit in _edits(item, pairing, plan, restorer)]
        restored = [
            item for item in restorer.missing if item not in pairing.became and item not in plan.unfit
        ]
        texts = [*(edit.text for edit in edits), *(item.text for item in restored)]
        restored += [item for item in restorer.needed_by(b" ".join(texts)) if item in pairing.became]
        files[path] = restorer.finished(edits, restored, wanted)
    for path, source in pairing.old.items():
        if path not in pairing.new:
            files[path] = _deleted_file(source, pairing, plan)
    return files


def _edits(item: Item, pairing: Pairing, plan: Plan, restorer: Restorer) -> list[Edit]:
    old = pairing.was.get(item)
    if item in plan.emptied:
        if item.kind == "value":
            return item.source.dialect.emptied_value(item.source.path, item.core)
        if item.kind == "statement" or is_dropped_override(item, pairing):
            return [restorer.removal(item)]
        return emptied_function(item, pairing)
    if old is None or item not in plan.reverted:
        return []
    if item.kind == "group":
        return [Edit(item.start, item.core.start_byte, _header(old, item))]
    if item.kind == "function":
        return _old_function(old, item, restorer) + _new_fields(old, item)
    if item.kind == "value" and old.form.core and item.form.core:
        return [Edit(*item.core.byte_range, restorer.text(old, [old.core], item.start))]
    return [restorer.replacement(item)]


def _header(old: Item, new: Item) -> bytes:
    header = old.source.content[old.start : old.core.start_byte].rstrip()
    return header + b"\n" + new.source.indent_at(new.core.start_byte)


def _old_function(old: Item, new: Item, restorer: Restorer) -> list[Edit]:
    dialect = new.source.dialect
    if old.body is None or new.body is None:
        return []
    is_crowded = dialect.indented and not new.source.starts_line(new.body.start_byte)
    if dialect.indented and (is_crowded or old.signature.key == new.signature.key):
        if old.signature.key == new.signature.key:
            return [restorer.replacement(new)]
        text = old.source.text([old.body], new.source.indent_at(new.start) + b"    ")
        edits = [Edit(*new.body.byte_range, b"\n" + new.source.indent_at(new.start) + b"    " + text)]
    else:
        text = restorer.text(old, [old.body], new.body.start_byte)
        if old.body.type != new.body.type and new.core.type != "arrow_function":
            text = b"{ return %s; }" % text
        edits = [Edit(*new.body.byte_range, text)]
    defaults = {each.name: each.default for each in old.signature.parameters}
    for each in new.signature.parameters:
        if each.default and (default := defaults.get(each.name)):
            edits.append(Edit(*each.default.byte_range, default.text or b""))
    return edits


def _new_fields(old: Item, new: Item) -> list[Edit]:
    """A field that the new constructor creates is a new name."""
    dialect = new.source.dialect
    if not new.is_constructor or old.body is None:
        return []
    taken = {each.name for each in new.siblings}
    names = [
        name for name in dialect.fields_set(new.core) if name not in old.source.words and name not in taken
    ]
    statements = dialect.blank_fields(new.core, names)
    if not statements or not old.source.starts_line(old.body.start_byte) or new.body is None:
        return []
    indent = new.source.indent_at(new.body.start_byte)
    if old.signature.key == new.signature.key:
        depth = old.source.indent_at(old.body.start_byte).removeprefix(old.source.indent_at(old.start))
        indent = new.source.indent_at(new.start) + depth
    return [insertion(new.end, b"\n" + indent + statements)]


def _deleted_file(source: Source, pairing: Pairing, plan: Plan) -> bytes | None:
    module = _module(source.path)
    if any(_module(path) == module for path in pairing.new):
        return None
    if not source.dialect.compiled:
        return source.content
    # A compiler refuses a second definition, and code that no longer fits.
    left_out = [item for item in source.all_items if item in pairing.became or item in plan.unfit]
    if all(item in left_out or item.kind in ("import", "preamble") for item in source.items):
        return None
    if source.path.endswith(".rs"):
        return source.content
    return repaired(source, apply(source.content, [Edit(item.start, item.end) for item in left_out]))


def _module(path: str) -> PurePosixPath:
    """The same for `a.js`, `a.ts` and `a/index.js`, of which only one may exist."""
    module = PurePosixPath(path).with_suffix("")
    return module.parent if module.name in ("mod", "index", "__init__") else module
