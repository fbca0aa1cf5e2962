"""Puts pieces of the old code into a file of the new."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from tree_sitter import Node

from otto.syntax.code.edits import Edit, apply, insertion
from otto.syntax.code.fit import Fit, can_restore
from otto.syntax.code.nodes import WORD
from otto.syntax.code.outline import Item, Source
from otto.syntax.code.pairing import Pairing
from otto.syntax.parse import parse

_COMMA_GROUPS = ("object", "enum_body", "enum_variant_list")


class Restorer:
    """For one file of the new code."""

    def __init__(self, pairing: Pairing, fit: Fit, source: Source) -> None:
        self._pairing = pairing
        self._fit = fit
        self.source = source
        self._old = pairing.old.get(source.path)

    def text(self, old: Item, nodes: Sequence[Node], at: int) -> bytes:
        """These nodes of an old item, ready to stand at that offset."""
        start = nodes[0].start_byte
        text = old.source.text(nodes, self.source.indent_at(at))
        completions = self._fit.completions(nodes, old)
        return apply(text, [Edit(each.start - start, each.end - start, each.text) for each in completions])

    def replacement(self, new: Item) -> Edit:
        old = self._pairing.was[new]
        if old.node.type != new.node.type and old.node.parent and new.node.parent:
            is_rehoused = old.node.parent.type != new.node.parent.type
            if is_rehoused and old.form.core and new.form.core:
                return Edit(*new.core.byte_range, self.text(old, [old.core], new.start))
        return Edit(new.start, new.end, self.text(old, old.nodes, new.start))

    def removal(self, item: Item) -> Edit:
        if _has_commas(item):
            comma = item.node.next_sibling
            return Edit(item.start, comma.end_byte if comma and comma.type == "," else item.end)
        return Edit(item.start, item.end, self.source.dialect.no_statement)

    @cached_property
    def missing(self) -> list[Item]:
        """The old items that this file no longer has, and that could come back."""
        if self._old is None:
            return []
        missing = []
        for item in self._old.all_items:
            successor = self._pairing.became.get(item)
            group = self._pairing.became.get(item.parent) if item.parent else None
            if item.parent and (group is None or group.source is not self.source):
                continue
            if item.kind in ("import", "preamble") or not can_restore(item):
                continue
            if successor and (item.parent or item.form.owner or successor.source is self.source):
                continue
            if item.kind == "statement" and successor:
                continue
            if not self._is_taken(item, group):
                missing.append(item)
        return missing

    def _is_taken(self, item: Item, group: Item | None) -> bool:
        if item.kind == "statement":
            return self.source.dialect.compiled and bool(
                set(item.binds) & {each.name for each in self._added}
            )
        if group:
            # Java tells methods of one name apart by their parameters.
            others = [each for each in group.members if not item.kind == each.kind == "function"]
            return any(set(each.binds) & set(item.binds) for each in others)
        return not item.form.owner and bool(self._scope.intersection(item.binds))

    @cached_property
    def _added(self) -> list[Item]:
        return [item for item in self.source.items if item not in self._pairing.was]

    @cached_property
    def _scope(self) -> set[bytes]:
        return self._pairing.scope(self.source)

    @cached_property
    def _missing_imports(self) -> list[tuple[bytes, Item]]:
        imports = [item for item in self._old.items if item.kind == "import"] if self._old else []
        return [(name, item) for item in imports for name in item.imported if name not in self._scope]

    def needed_by(self, text: bytes) -> list[Item]:
        """The missing items that this code uses, and those that they use."""
        words = set(WORD.findall(text))
        needed: dict[Item, None] = {}
        while more := [
            each for each in self.missing if each not in needed and words.intersection(each.binds)
        ]:
            needed |= dict.fromkeys(more)
            words.update(*(item.mentions for item in more))
        return [item for item in self.missing if item in needed]

    def finished(self, edits: list[Edit], restored: Iterable[Item], wanted: Iterable[bytes] = ()) -> bytes:
        """The file after these edits, with those items back, and with the imports that all this needs.

        `wanted` are names that old code in other files uses, which this file may have passed on.
        """
        back = [(item, self._put_back(item)) for item in restored]
        words = {word for edit in [*edits, *(edit for _, edit in back)] for word in WORD.findall(edit.text)}
        for name, item in self._missing_imports:
            if item.imported[name] and self._is_needed(name, item, words, wanted):
                statement = b"\n".join([*(each.text or b"" for each in item.nodes[:-1]), item.imported[name]])
                back.append((item, self._put_back(item, statement)))
        back.sort(key=lambda each: each[0].start)
        content = apply(self.source.content, [*(edit for _, edit in back), *edits])
        return repaired(self.source, content)

    def _is_needed(self, name: bytes, item: Item, words: set[bytes], wanted: Iterable[bytes]) -> bool:
        dialect = self.source.dialect
        if name.startswith(b"export "):
            return name.removeprefix(b"export ") in wanted and b" from " in item.imported[name]
        if name.split(b".")[0] in words:
            return True
        if not dialect.imports_are_names and not name.startswith(b"* "):
            return False
        # A wildcard, a module or a trait is used without being named.
        is_unnamed = name.startswith(b"* ") or (dialect.compiled and item.source.words[name] == 1)
        return (is_unnamed and bool(words)) or (name in wanted and item.source.words[name] == 1)

    def place_of(self, item: Item) -> int:
        return self._put_back(item).start

    def _put_back(self, item: Item, text: bytes | None = None) -> Edit:
        """After the nearest item above it that is still there."""
        group = self._pairing.became[item.parent] if item.parent else None
        members = group.members if group else self.source.items
        above = self._neighbour(item, group)
        near = above or next(iter(members), None)
        if text is None:
            text = self.text(item, item.nodes, near.start if near else 0)
        beside, text = self.source.dialect.standalone(item.node, text, above.node if above else None)
        gap = b"\n" + self.source.indent_at(near.start if near else 0)
        if _has_commas(item) and group:
            return insertion(group.core.start_byte + 1, gap + text + b",")
        if item.node.type.endswith("field_definition"):
            text += b";"
        if beside:
            return insertion(beside.end_byte, gap + text + b"\n" if self._is_crowded(beside) else gap + text)
        if near:
            return insertion(near.start, text + gap)
        return insertion(group.core.end_byte - 1 if group else len(self.source.content), gap + text + b"\n")

    def _is_crowded(self, node: Node) -> bool:
        following = node.next_named_sibling
        return bool(
            following
            and not self.source.dialect.indented
            and not self.source.starts_line(following.start_byte)
        )

    def _neighbour(self, item: Item, group: Item | None) -> Item | None:
        members = group.members if group else self.source.items
        for sibling in reversed(item.siblings[: item.siblings.index(item)]):
            successor = self._pairing.became.get(sibling)
            if successor and successor.source is self.source and successor.parent is group:
                if item.kind != "import" and successor.kind in ("import", "preamble"):
                    break
                if successor.kind != "preamble" and (item.kind != "import" or successor.kind == "import"):
                    return successor
        leading = None
        for member in members:
            if member.kind != "preamble" and (member.kind != "import" or item.kind == "import"):
                break
            leading = member
        return leading


def _has_commas(item: Item) -> bool:
    return item.node.parent is not None and item.node.parent.type in _COMMA_GROUPS


def repaired(source: Source, content: bytes) -> bytes:
    """An edited version of this file, with what its language needs so that it still builds."""
    if content == source.content:
        return content
    return apply(content, source.dialect.repairs(source.path, parse(source.path, content), source.root))
