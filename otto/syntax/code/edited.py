"""The blocks in an item that was there before."""

from tree_sitter import Node

from otto.syntax.code.candidates import Candidate, Rank, whole_item
from otto.syntax.code.edits import Edit, insertion
from otto.syntax.code.fit import Fit, is_retyped, suits_signature
from otto.syntax.code.hunks import Differ, Hunk
from otto.syntax.code.nodes import parts, raw
from otto.syntax.code.outline import Item
from otto.syntax.code.pairing import Pairing
from otto.syntax.code.restore import Restorer
from otto.syntax.code.tangles import tangles


class EditedItem:
    def __init__(self, new: Item, pairing: Pairing, fit: Fit, restorer: Restorer) -> None:
        self._old = pairing.was[new]
        self._new = new
        self._pairing = pairing
        self._fit = fit
        self._restorer = restorer
        self._differ = Differ(self._old, new, restorer)

    def candidates(self) -> list[Candidate]:
        old, new = self._old, self._new
        if new.kind in ("type", "import", "preamble") or old.text == new.text:
            return []
        if new.kind == "group":
            return self._in_group()
        if new.same_as(old):
            return []
        if is_retyped(old, new) and new.kind == "field":
            return self._as_it_was(Rank.SUPPORT)
        if new.kind == "function":
            return self._in_function()
        if new.kind == "field" or is_retyped(old, new):
            return self._as_it_was(Rank.VALUE)
        hunks = self._differ.hunks(old.core, new.core) if old.form.core and new.form.core else []
        hunks = hunks or self._differ.hunks(old.node, new.node)
        return self._from_hunks(hunks, Rank.VALUE) or self._as_it_was(Rank.VALUE)

    def _as_it_was(self, rank: Rank) -> list[Candidate]:
        return whole_item(rank, self._new, self._restorer.replacement(self._new))

    def _in_function(self) -> list[Candidate]:
        old, new = self._old.body, self._new.body
        if old is None or new is None:
            return self._as_it_was(Rank.SUPPORT)
        if old.type != new.type and self._new.core.type != "arrow_function":
            return self._as_it_was(Rank.LOGIC)
        return self._from_hunks(self._differ.hunks(old, new), Rank.LOGIC) + self._in_header()

    def _from_hunks(self, hunks: list[Hunk], rank: Rank) -> list[Candidate]:
        path = self._new.source.path
        found = []
        misfits = []
        for tangle, is_support in tangles(self._old, self._new, hunks):
            offset = self._differ.place(next((hunk for hunk in tangle if hunk.new), tangle[0]))
            edits = [hunk.edit for hunk in tangle]
            candidate = Candidate(Rank.SUPPORT if is_support else rank, path, offset, edits)
            if self._stands_alone([node for hunk in tangle for node in hunk.old]):
                found.append(candidate)
            else:
                misfits.append(candidate)
        if misfits:
            # The old lines cannot work here, so all that can be asked is whether the function matters.
            edits = self._restorer.emptying(self._new) or misfits[0].edits
            found.append(Candidate(Rank.DELETION, path, misfits[0].offset, edits))
        return found

    def _stands_alone(self, nodes: list[Node]) -> bool:
        old, new = self._old, self._new
        if not nodes:
            return True
        if new.kind == "function" and not suits_signature(nodes, old, new):
            return False
        return self._fit.allows(nodes, old, new) and not self._fit.needs_other_files(nodes, old)

    def _in_header(self) -> list[Candidate]:
        """Default values, decorators and attributes."""
        old, new = self._old, self._new
        if old.header_shape == new.header_shape:
            return []
        found = []
        for before, after in new.signature.defaults_beside(old.signature):
            for hunk in self._differ.hunks(before, after):
                found.append(Candidate(Rank.LOGIC, new.source.path, self._differ.place(hunk), [hunk.edit]))
        had, has = _decorations(old), _decorations(new)
        if old.source.shapes.of_all(had) != new.source.shapes.of_all(has):
            gap = b"\n" + new.source.indent_at(new.start)
            start = has[0].start_byte if has else new.node.start_byte
            edits = [insertion(start, b"".join(raw(each) + gap for each in had))]
            edits += [Edit(each.start_byte, new.source.next_word(each.end_byte)) for each in has]
            found.append(Candidate(Rank.VALUE, new.source.path, start, edits))
        return found or self._as_it_was(Rank.SUPPORT)

    def _in_group(self) -> list[Candidate]:
        old, new = self._old, self._new
        if old.header_shape != new.header_shape:
            rank = Rank.SUPPORT if new.source.dialect.compiled else Rank.VALUE
            return whole_item(rank, new, self._restorer.old_header(new))
        # The order of fields and variants gives them their numbers, or their places in a call.
        fields = [each for each in new.members if each.kind == "field" and each in self._pairing.was]
        order = [self._pairing.was[each].start for each in fields]
        if order != sorted(order) and ("enum" in new.node.type or new.source.dialect.indented):
            return self._as_it_was(Rank.SUPPORT)
        return []


def _decorations(function: Item) -> list[Node]:
    nodes = [*function.nodes[:-1], *(each for each in parts(function.node) if each.type == "decorator")]
    return [each for each in nodes if function.source.shapes.counts(each)]
