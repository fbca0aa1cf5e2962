"""A file as a tree of items: its functions, classes, values, imports and statements."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from otto.syntax.code.dialect import CodeDialect, Form, Kind, Signature
from otto.syntax.code.go import Go
from otto.syntax.code.java import Java
from otto.syntax.code.javascript import JavaScript
from otto.syntax.code.nodes import COMMENTS, WORD, field, find, is_name, names_in
from otto.syntax.code.python import Python
from otto.syntax.code.rust import Rust
from otto.syntax.code.shapes import Shapes
from otto.syntax.parse import Language, language_of, parse

DIALECTS: dict[Language, CodeDialect] = {
    "python": Python(),
    "javascript": JavaScript(),
    "go": Go(),
    "rust": Rust(),
    "java": Java(),
}
DEEPEST_GROUP = 20  # a group below that counts as one statement


class Source:
    """One version of a file that has a language."""

    def __init__(self, path: str, content: bytes) -> None:
        self.path = path
        self.content = content
        self.dialect = DIALECTS[language_of(path) or "python"]
        self.root = parse(path, content)
        self.shapes = Shapes(self.dialect)

    @property
    def is_broken(self) -> bool:
        # Go's grammar wants a line end after the last declaration.
        return self.root.has_error and parse(self.path, self.content + b"\n").has_error

    @cached_property
    def items(self) -> list["Item"]:
        return _items(self, self.root, None)

    @cached_property
    def all_items(self) -> list["Item"]:
        return [each for item in self.items for each in item.with_members()]

    @cached_property
    def bound(self) -> set[bytes]:
        """The names that its top level defines or imports, when it runs."""
        items = [item for item in self.items if not item.form.owner and item.name != b"TYPE_CHECKING"]
        return {name for item in items for name in item.binds}

    @cached_property
    def words(self) -> Counter[bytes]:
        """A quick count of its names, which includes the words in comments and strings."""
        return Counter(WORD.findall(self.content))

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(b"\n", self.content))]

    def next_word(self, offset: int) -> int:
        while self.content[offset : offset + 1].isspace():
            offset += 1
        return offset

    def last_word(self, offset: int) -> int:
        """Where the last word before that offset ends."""
        while self.content[offset - 1 : offset].isspace():
            offset -= 1
        return offset

    def _before(self, offset: int) -> bytes:
        start = self._line_starts[bisect_right(self._line_starts, offset) - 1]
        return self.content[start : min(offset, start + 400)].removeprefix(b"\xef\xbb\xbf")

    def indent_at(self, offset: int) -> bytes:
        before = self._before(offset)
        return before[: len(before) - len(before.lstrip())]

    def starts_line(self, offset: int) -> bool:
        return not self._before(offset).strip()

    def text(self, nodes: Sequence[Node], indent: bytes) -> bytes:
        """From the first node to the last, for a place that is indented so."""
        start, end = nodes[0].start_byte, nodes[-1].end_byte
        had = self.indent_at(start)
        if had == indent or not self.dialect.indented:
            return self.content[start:end]
        strings = [each.byte_range for node in nodes for each in find(node, "string")]

        def shifted(match: re.Match[bytes]) -> bytes:
            in_string = any(first < start + match.start() < last for first, last in strings)
            return match[0] if in_string else b"\n" + indent

        return re.sub(b"\n" + had, shifted, self.content[start:end])


@dataclass(eq=False)
class Item:
    source: Source
    nodes: list[Node]  # its comments and attributes, and last the item itself
    form: Form
    parent: "Item | None"

    @property
    def node(self) -> Node:
        return self.nodes[-1]

    @property
    def kind(self) -> Kind:
        return self.form.kind

    @property
    def name(self) -> bytes:
        return self.form.name

    @property
    def start(self) -> int:
        return self.nodes[0].start_byte

    @property
    def end(self) -> int:
        return self.node.end_byte

    @property
    def text(self) -> bytes:
        return self.source.content[self.start : self.end]

    @property
    def core(self) -> Node:
        return self.form.core or self.node

    @property
    def body(self) -> Node | None:
        return field(self.core, "body") if self.kind == "function" else None

    @property
    def offset(self) -> int:
        """Where a reader would look for it: at its name, below any decorators."""
        name = field(self.node, "name") or field(self.node, "definition", "name")
        return (name or self.node).start_byte

    @property
    def has_code(self) -> bool:
        return self.kind in ("function", "value", "statement")

    @property
    def is_active(self) -> bool:
        """Whether a group does something by just being there, as a class or a trait's impl does."""
        return not self.source.dialect.compiled or field(self.node, "trait") is not None

    @property
    def is_export(self) -> bool:
        """Whether it is an entry of `module.exports` that only passes a name on."""
        in_exports = self.parent is not None and self.parent.name in (b"exports", b"default")
        return in_exports and self.kind == "value" and is_name(self.core)

    @property
    def visibility(self) -> list[bytes]:
        start = self.source.content[self.node.start_byte : min(self.end, self.node.start_byte + 200)]
        return re.findall(rb"\b(?:pub(?:\(\w+\))?|export|public|private|protected) ", start)[:1]

    @property
    def siblings(self) -> list["Item"]:
        return self.parent.members if self.parent else self.source.items

    @property
    def is_constructor(self) -> bool:
        if self.kind != "function" or self.parent is None:
            return False
        return self.name in self.source.dialect.constructors or self.name == self.parent.name

    @property
    def is_hook(self) -> bool:
        return bool(self.parent or self.form.owner) and self.name.startswith(self.source.dialect.hooks)

    @cached_property
    def key(self) -> tuple[bytes, ...]:
        """Its name, after those of what it belongs to."""
        return (*(self.parent.key if self.parent else ()), self.form.owner, self.name)

    @cached_property
    def members(self) -> list["Item"]:
        if self.kind != "group" or self.form.core is None:
            return []
        return _items(self.source, self.form.core, self)

    @cached_property
    def imported(self) -> dict[bytes, bytes]:
        return self.source.dialect.imported(self.node) if self.kind == "import" else {}

    @cached_property
    def binds(self) -> tuple[bytes, ...]:
        if self.kind == "import":
            # `import os.path` binds `os`, and is needed beside `import os`.
            return tuple(dict.fromkeys([*self.imported, *(name.split(b".")[0] for name in self.imported)]))
        if self.form.binds or not self.name:
            return self.form.binds
        return (self.name,)

    @cached_property
    def mentions(self) -> set[bytes]:
        return set(names_in(*self.nodes))

    @cached_property
    def signature(self) -> Signature:
        return self.source.dialect.signature(self.core)

    @cached_property
    def shape(self) -> int:
        return self.source.shapes.of_all(self.nodes)

    @cached_property
    def header_shape(self) -> int:
        """The shape of all but a function's body, a group's members or a value."""
        return self.source.shapes.around(self.nodes, self.body or self.form.core)

    def same_as(self, other: "Item") -> bool:
        return self.text == other.text or self.shape == other.shape

    def with_members(self) -> Iterator["Item"]:
        yield self
        for member in self.members:
            yield from member.with_members()


def _items(source: Source, body: Node, parent: Item | None) -> list[Item]:
    dialect = source.dialect
    items = []
    prefixes: list[Node] = []
    for node in dialect.members(body):
        if node.type in dialect.prefixes:
            prefixes.append(node)
            continue
        if not dialect.is_test(prefixes):
            form = _form(dialect, node)
            if form.kind == "group" and parent and len(parent.key) > 2 * DEEPEST_GROUP:
                form = Form("statement")
            items.append(Item(source, with_comments(source, [*prefixes, node]), form, parent))
        prefixes = []
    return items


def _form(dialect: CodeDialect, node: Node) -> Form:
    # What the grammar cannot read may define any of the names in it.
    has_errors = node.is_error or any(each.is_error or each.is_missing for each in node.children)
    if has_errors and not field(node, "body"):
        return Form("statement", binds=tuple(names_in(node)))
    return dialect.form(node)


def with_comments(source: Source, nodes: list[Node]) -> list[Node]:
    """The nodes, after the comments on the lines right above them."""
    if source.dialect.indented:
        return nodes
    nodes = nodes[::-1]
    while (above := nodes[-1].prev_named_sibling) and above.type in COMMENTS and not field(above, "inner"):
        gap = source.content[above.end_byte - 1 : nodes[-1].start_byte]
        if gap.count(b"\n") > 1 or not source.starts_line(above.start_byte):
            break
        nodes.append(above)
    return nodes[::-1]
