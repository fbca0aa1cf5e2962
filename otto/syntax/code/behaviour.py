"""The new code's names and signatures, with the old code's behaviour.

A test that fails on the result proves the change, so it must never fail for a reason that is made here. Where
the old code cannot be put back, the new code therefore stays, with all the new code that it uses.
"""

from collections.abc import Mapping, Set
from pathlib import PurePosixPath

from otto.syntax.code import plain
from otto.syntax.code.change import changed_sources, other_programs
from otto.syntax.code.components import Component, is_component
from otto.syntax.code.edits import Edit, apply, insertion
from otto.syntax.code.inline_tests import with_inline_tests
from otto.syntax.code.interface import adds_names, new_fields
from otto.syntax.code.nodes import raw
from otto.syntax.code.others.languages import is_build_file
from otto.syntax.code.outline import Item, Source
from otto.syntax.code.pairing import Pairing
from otto.syntax.code.plan import Plan, comes_back_whole
from otto.syntax.code.renames import with_new_names
from otto.syntax.code.restore import Restorer, repaired


def without_behaviour(
    old: Mapping[str, bytes], new: Mapping[str, bytes], tested: Set[bytes] = frozenset()
) -> dict[str, bytes | None]:
    """What to write over the new tree, for each path of the change. None deletes the file."""
    before, after, others = changed_sources(old, new)
    files: dict[str, bytes | None] = {path: old.get(path) for path in sorted({*old, *new})}
    for path in others:
        if is_component(path) and path in new:
            files[path] = _component(Component(path, old.get(path), new[path]))
        elif path not in old:
            files[path] = plain.emptied(path, new[path])
    programs = other_programs(old, new, tested)
    if programs.paths:
        files |= programs.without_behaviour()
        files |= {path: new.get(path) for path in others if is_build_file(path)}
    pairing = Pairing(before, after)
    if any(adds_names(pairing, source) for source in after.values()):
        return files | _rewritten(with_new_names(pairing))
    for path, source in after.items():
        if path in old:
            files[path] = with_inline_tests(path, old[path], source.content)
        else:
            # It defines nothing, but a test may load it.
            files[path] = source.content if source.dialect.compiled else b""
    return files


def _component(component: Component) -> bytes:
    script = without_behaviour(component.old_script, component.new_script)[component.script_path]
    return component.with_old_markup(script or b"")


def _rewritten(pairing: Pairing) -> dict[str, bytes | None]:
    plan = Plan(pairing)
    old_code = [*(pairing.was[item] for item in plan.reverted), *pairing.deleted]
    wanted = {name for item in old_code for name in item.mentions}
    files: dict[str, bytes | None] = {}
    for path, source in pairing.new.items():
        restorer = plan.restorers[path]
        edits = [edit for item in source.all_items for edit in _edits(item, pairing, plan, restorer)]
        deleted = [item for item in restorer.missing if item not in pairing.became]
        files[path] = restorer.finished(edits, deleted, wanted)
    for path, source in pairing.old.items():
        if path not in pairing.new:
            files[path] = _deleted_file(source, pairing, plan)
    return files


def _edits(item: Item, pairing: Pairing, plan: Plan, restorer: Restorer) -> list[Edit]:
    if item in plan.emptied:
        return [restorer.removal(item)] if item.kind == "statement" else restorer.emptying(item)
    if item not in plan.reverted:
        return []
    old = pairing.was[item]
    if item.kind == "group":
        return [restorer.old_header(item)]
    if item.kind == "function":
        return _old_function(old, item, restorer)
    if item.kind == "value" and old.form.core and item.form.core and old.core != old.node:
        if item.core == item.node:
            return [Edit(item.start, item.end, item.name + b": " + raw(old.core))]
        return [Edit(*item.core.byte_range, restorer.text(old, [old.core], item.start))]
    return [restorer.replacement(item)]


def _old_function(old: Item, new: Item, restorer: Restorer) -> list[Edit]:
    if old.body is None or new.body is None:
        return []
    if comes_back_whole(old, new):
        depth = old.source.indent_at(old.body.start_byte).removeprefix(old.source.indent_at(old.start))
        return [restorer.replacement(new), *_blank_fields(old, new, depth)]
    if new.source.dialect.indented:
        depth = b"    "
        indent = new.source.indent_at(new.start) + depth
        start = new.source.last_word(new.body.start_byte)
        text = b"\n" + indent + old.source.text([old.body], indent)
        edits = [Edit(start, new.body.end_byte, text), *_blank_fields(old, new, depth)]
    else:
        text = restorer.text(old, [old.body], new.body.start_byte)
        if old.body.type != new.body.type and new.core.type != "arrow_function":
            text = b"{ return %s; }" % text
        edits = [Edit(*new.body.byte_range, text)]
    for before, after in new.signature.defaults_beside(old.signature):
        edits.append(Edit(*after.byte_range, raw(before)))
    return edits


def _blank_fields(old: Item, new: Item, depth: bytes) -> list[Edit]:
    """A field that the new constructor creates is a new name, and so stays."""
    names = [name for name in new_fields(old, new) if name not in {each.name for each in new.siblings}]
    if not names or not depth:
        return []
    statements = new.source.dialect.blank_fields(names)
    return [insertion(new.end, b"\n" + new.source.indent_at(new.start) + depth + statements)]


def _deleted_file(source: Source, pairing: Pairing, plan: Plan) -> bytes | None:
    if any(_module(path) == _module(source.path) for path in pairing.new):
        return None
    if not source.dialect.compiled:
        return source.content
    # A compiler refuses a second definition, and code that no longer fits.
    left_out = {item for item in source.all_items if item in pairing.became or item in plan.fit.unfit}
    if all(item in left_out or item.kind in ("import", "preamble") for item in source.items):
        return None
    if source.path.endswith(".rs"):
        return source.content  # It is built only if old code needs its `mod` back.
    restorer = Restorer(pairing, plan.fit, source)
    return repaired(source, apply(source.content, [restorer.removal(item) for item in left_out]))


def _module(path: str) -> PurePosixPath:
    """The same for `a.js`, `a.ts` and `a/index.js`, of which only one may exist."""
    module = PurePosixPath(path).with_suffix("")
    return module.parent if module.name in ("mod", "index", "__init__") else module
