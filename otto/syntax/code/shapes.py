"""A number for each node, equal for code that differs only in comments, layout and annotations."""

from collections.abc import Sequence

from tree_sitter import Node

from otto.syntax.code.dialect import CodeDialect
from otto.syntax.code.nodes import COMMENTS, parts, raw

_PUNCTUATION = frozenset({",", "\n", '"', "'", "string_end"})
_TEXTS = frozenset({"string_content", "format_specifier"})  # their children leave out the plain text
_DIRECTIVES = (b"//go:build", b"//go:embed", b"// +build")
# These mean what their first part means.
_WRAPPERS = frozenset(
    {"parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression"}
)
# These mean what their part means, if they have only one.
_SINGLES = frozenset(
    {
        "export_statement",
        "statement_block",
        "block",
        "formal_parameters",
        "typed_parameter",
        "required_parameter",
        "optional_parameter",
    }
)
# An annotation brings these marks with it.
_MARKED = frozenset({"typed_parameter", "typed_default_parameter", "assignment", "optional_parameter"})
_ALIASES = {
    "const_spec": "var_spec",
    "const_declaration": "var_declaration",
    "typed_default_parameter": "default_parameter",
    "expression_list": "tuple",
    "pattern_list": "tuple_pattern",
}


class Shapes:
    def __init__(self, dialect: CodeDialect) -> None:
        self._dialect = dialect
        self._known: dict[int, int] = {}

    def counts(self, node: Node) -> bool:
        """Whether it can bear on behaviour."""
        kind = node.type
        if kind in COMMENTS:
            return raw(node).startswith(_DIRECTIVES)
        if kind == "jsx_text":
            return bool(raw(node).strip())
        return (
            kind not in _PUNCTUATION
            and kind not in self._dialect.annotations
            and not self._dialect.is_inert(node)
        )

    def children(self, node: Node) -> list[Node]:
        kind = node.type
        if kind in _TEXTS:
            return []
        children = [each for each in node.children if self.counts(each)]
        if kind == "call" and raw(children[0]) in (b"cast", b"t.cast", b"typing.cast"):
            return parts(children[-1])[1:]
        if kind in _MARKED:
            return [each for each in children if each.type not in (":", "?")]
        if kind in ("tuple", "tuple_pattern"):
            return [each for each in children if each.is_named]
        if children and children[-1].type == ";":
            children.pop()
        if kind in self._dialect.statement_lists:
            return [each for each in children if each.type != ";"]
        return children

    def of(self, root: Node) -> int:
        known = self._known
        pending: list[tuple[Node, list[Node] | None]] = [(root, None)]
        while pending:
            node, children = pending.pop()
            if children is not None:
                known[node.id] = self._combined(node, children)
            elif node.id in known:
                continue
            elif node.child_count == 0 or node.type in _TEXTS or node.type in COMMENTS:
                known[node.id] = hash(_leaf(node))
            else:
                children = self.children(node)
                pending.append((node, children))
                pending += [(each, None) for each in children]
        return known[root.id]

    def _combined(self, node: Node, children: list[Node]) -> int:
        kind = node.type
        if kind in _WRAPPERS or kind in _SINGLES:
            named = [each for each in children if each.is_named]
            if len(named) == 1 or (named and kind in _WRAPPERS):
                return self._known[named[0].id]
        shapes = [self._known[each.id] for each in children]
        if kind in self._dialect.unordered_lists and not any(_is_spread(each) for each in parts(node)):
            shapes.sort()
        return hash((_ALIASES.get(kind, kind), *shapes))

    def of_all(self, nodes: Sequence[Node]) -> int:
        return hash(tuple(self.of(node) for node in nodes if self.counts(node)))

    def around(self, nodes: Sequence[Node], hole: Node | None) -> int:
        """The shape of the nodes less one that is inside them."""
        shapes = []
        pending = [node for node in nodes if self.counts(node)]
        while pending:
            node = pending.pop()
            if hole is None or not node.start_byte <= hole.start_byte <= hole.end_byte <= node.end_byte:
                shapes.append(self.of(node))
            elif node != hole:
                pending += self.children(node)
        return hash(tuple(shapes))


def _is_spread(node: Node) -> bool:
    return node.type in ("spread_element", "dictionary_splat")


def _leaf(node: Node) -> bytes:
    text = raw(node)
    if node.type == "string_start":
        return text.rstrip(b"\"'").lower().replace(b"u", b"")
    if node.type == "jsx_text":
        return b" ".join(text.split())
    if node.type in ("let", "const"):
        return b"let"
    return text.replace(b"\r\n", b"\n")
