"""Puts pieces of the old code into a file of the new."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from tree_sitter import Node

from otto.syntax.code.edits import Edit, apply, insertion
from otto.syntax.code.fit import Fit, can_restore
from otto.syntax.code.nodes import WORD, child, field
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
        if self.source.dialect.continues_line(nodes[0]):
            completions.append(insertion(start, b";"))
        return apply(text, [Edit(each.start - start, each.end - start, each.text) for each in completions])

    def replacement(self, new: Item) -> Edit:
        old = self._pairing.was[new]
        return Edit(new.start, new.end, self.text(old, old.nodes, new.start))

    def old_header(self, group: Item) -> Edit:
        old = self._pairing.was[group]
        if not self.source.dialect.indented:
            header = old.source.content[old.start : old.core.start_byte]
            return Edit(group.start, group.core.start_byte, header)
        # Up to the colon, after which a comment may stand.
        header = old.source.content[old.start : _colon(old)]
        had, has = [b"\n" + each.source.indent_at(each.start) for each in (old, group)]
        return Edit(group.start, _colon(group), header.replace(had, has))

    def removal(self, item: Item) -> Edit:
        node = self.source.dialect.whole(item.node)
        start = min(item.start, node.start_byte)
        if item.node.parent and item.node.parent.type in (*_COMMA_GROUPS, "field_declaration_list"):
            comma = node.next_sibling
            return Edit(start, comma.end_byte if comma and comma.type == "," else node.end_byte)
        return Edit(start, node.end_byte, self.source.dialect.no_statement)

    def emptying(self, item: Item) -> list[Edit]:
        """Makes a function do nothing, or a value hold nothing. No edits if that is not safe."""
        dialect, path = self.source.dialect, self.source.path
        if item.kind == "value" and item.form.core and not item.parent and not item.name.startswith(b"__"):
            return dialect.emptied_value(path, item.core)
        if item.kind != "function":
            return []
        in_old_class = item.parent in self._pairing.was and item not in self._pairing.was
        if in_old_class and self._was_inherited(item):
            return [self.removal(item)]
        return dialect.emptied(path, item.core, in_old_class=in_old_class)

    def _was_inherited(self, method: Item) -> bool:
        """Whether a new method can simply go, because its class had it from elsewhere before."""
        group = method.parent
        if group is None or not self.source.dialect.is_override(method.core):
            return False
        is_required = any(other.name == method.name and other.body is None for other in self._pairing.added)
        return not is_required and group.header_shape == self._pairing.was[group].header_shape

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
            if item.kind in ("import", "preamble") or not can_restore(item) or item in self._fit.unfit:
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
            return self.source.dialect.compiled and bool(self._scope.intersection(item.binds))
        if group:
            # Java tells methods of one name apart by their parameters.
            others = [each for each in group.members if not item.kind == each.kind == "function"]
            return any(set(each.binds) & set(item.binds) for each in others)
        return not item.form.owner and bool(self._scope.intersection(item.binds))

    @cached_property
    def _scope(self) -> set[bytes]:
        return self._pairing.scope(self.source)

    @cached_property
    def _missing_imports(self) -> list[tuple[bytes, Item]]:
        imports = [item for item in self._old.items if item.kind == "import"] if self._old else []
        return [(name, item) for item in imports for name in item.imported if name not in self._scope]

    def _with_needs(self, edits: list[Edit], restored: Iterable[Item]) -> list[Item]:
        """The restored items, and the missing ones that they and the edits use."""
        needed = dict.fromkeys(restored)
        words = {word for edit in edits for word in WORD.findall(edit.text)}
        pending = [*words, *(name for item in needed for name in item.mentions)]
        providers = defaultdict(list)
        for item in self.missing:
            for name in {item.form.owner, *item.binds} if item.kind == "group" else item.binds:
                providers[name].append(item)
        while pending:
            for item in providers.pop(pending.pop(), []):
                needed[item] = None
                pending += item.mentions
        return list(needed)

    def finished(self, edits: list[Edit], restored: Iterable[Item], wanted: Iterable[bytes] = ()) -> bytes:
        """The file after these edits, with those items back, and with the imports that all this needs.

        `wanted` are names that old code in other files uses, which this file may have passed on.
        """
        back = [(item, self._put_back(item)) for item in self._with_needs(edits, restored)]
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


def _colon(group: Item) -> int:
    colon = child(field(group.node, "definition") or group.node, ":")
    return colon.start_byte if colon else group.core.start_byte


def _has_commas(item: Item) -> bool:
    return item.node.parent is not None and item.node.parent.type in _COMMA_GROUPS


def repaired(source: Source, content: bytes) -> bytes:
    """An edited version of this file, with what its language needs so that it still builds."""
    if content == source.content:
        return content
    return apply(content, source.dialect.repairs(source.path, parse(source.path, content), source.root))
