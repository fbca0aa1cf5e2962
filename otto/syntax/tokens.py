"""A piece of a syntax tree as tokens, free of comments, layout and the kind of quotes."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence, Set

from tree_sitter import Node

Tokens = tuple[str, ...]

COMMENTS = frozenset({"comment", "line_comment", "block_comment", "line_continuation"})
STRINGS = frozenset(
    {
        "string",
        "concatenated_string",
        "template_string",
        "interpreted_string_literal",
        "raw_string_literal",
        "string_literal",
        "char_literal",
        "character_literal",
        "rune_literal",
        "regex",
    }
)
# Formatters add and remove the brackets of these.
_WRAPPERS = frozenset({"parenthesized_expression", "formal_parameters"})
# Their extent is not to be seen from the tokens that are left.
_NESTING = frozenset({"block", "binary_operator", "boolean_operator", "binary_expression", "not_operator"})
_QUOTED = re.compile(r"""[a-zA-Z]{0,3}(#*)(\"\"\"|'''|["'`])(.*)\2\1""", re.DOTALL)
_PREFIXES = {"<b>": "", "<r>": "\\", "<f>": "{"}  # each with what a string must have for it to matter
_CONSTANTS = {"True": "true", "False": "false", "None": "null", "nil": "null"}
_OPENERS, _CLOSERS = frozenset("([{"), frozenset(")]}")
_KEYWORDS = frozenset(
    {"if", "for", "while", "in", "is", "not", "and", "or", "return", "catch", "func", "function", "async"}
)
_LONGEST_LINE = 2000


def source_of(node: Node) -> str:
    return decode(node.text or b"")


def decode(content: bytes) -> str:
    """Bytes of any other encoding than UTF-8 stay distinct, as escapes."""
    return content.decode(errors="backslashreplace").removeprefix("\ufeff").replace("\r\n", "\n")


def field_text(node: Node, field: str) -> str:
    child = node.child_by_field_name(field)
    return source_of(child) if child else ""


def one_line(text: str) -> str:
    return " ".join(text.split())


def is_comment(node: Node) -> bool:
    """Docstrings and directives count as comments."""
    if node.type == "expression_statement":
        return node.children[0].type == "string" and node.named_child_count == 1
    return node.type in COMMENTS


def children_of(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if not is_comment(child)] if node else []


def statements_of(block: Node | None) -> list[Node]:
    found = children_of(block)
    if len(found) == 1 and found[0].type == "statement_list":
        return children_of(found[0])
    return found


def descend(nodes: Sequence[Node], enter: Callable[[Node], bool] = lambda _: True) -> Iterator[Node]:
    """These nodes and the named ones below them, in the order of the source."""
    stack = list(reversed(nodes))
    while stack:
        node = stack.pop()
        yield node
        if enter(node):
            stack.extend(reversed(node.named_children))


def tokens_of(nodes: Sequence[Node], without: Collection[Node] = (), *, nesting: bool = False) -> Tokens:
    """With `nesting`, two pieces have the same tokens only if they have the same structure."""
    found: list[str] = []
    left_out = {node.id for node in without}
    stack = list(reversed(nodes))
    while stack:
        node = stack.pop()
        kind = node.type
        if kind in COMMENTS or (kind == "expression_statement" and is_comment(node)) or node.id in left_out:
            continue
        if not node.is_named and not node.child_count and not node.is_missing:
            found.append(kind)  # a keyword or a sign is its own type, which is quicker to read than its text
        elif kind in STRINGS:
            found += _tokens_of_string(node)
        elif not node.child_count:
            text = source_of(node)
            found.append(_CONSTANTS.get(text, text))
        elif nesting and kind in _WRAPPERS:
            stack.extend(reversed(node.named_children))
        else:
            if nesting and kind in _NESTING:
                found.append(f"<{len(children_of(node))}>")
            stack.extend(reversed(node.children))
    return tuple(found)


def _tokens_of_string(node: Node) -> list[str]:
    """Its value, and a mark for each prefix that makes a difference."""
    value = string_value(node)
    prefix = source_of(node).replace("'", '"').partition('"')[0].lower()
    marks = [
        mark for mark, needs in _PREFIXES.items() if len(prefix) < 4 and mark[1] in prefix and needs in value
    ]
    return [f'"{value}"', *marks]


def tokens_in(text: str) -> Tokens:
    """For text that has no grammar here."""
    found = re.findall(
        r""""(?:\\.|[^"\\])*+"|'[^']*+'|\d[\w.]*|\w+|[=!<>]=+|&&|\|\||\S""", text[:_LONGEST_LINE]
    )
    return tuple(f'"{token[1:-1]}"' if token[0] == "'" and len(token) > 1 else token for token in found)


def string_value(node: Node) -> str:
    pieces = children_of(node) if node.type == "concatenated_string" else [node]
    texts = [source_of(piece) for piece in pieces]
    bare = "".join(quoted[3] if (quoted := _QUOTED.fullmatch(text)) else text for text in texts)
    return bare.replace("\\'", "'").replace('\\"', '"')


def render(tokens: Tokens) -> str:
    """Tokens as a line that reads like code."""
    tokens = tuple(token for token in tokens if token not in _PREFIXES)
    pieces = []
    for before, token in zip(("(", *tokens), tokens, strict=False):
        is_attached = token in (".", "::", ",", ")", "]", "?") or (
            token in ("(", "[", "!") and is_name(before)
        )
        pieces.append(token if is_attached or before in (".", "::", "(", "[", "!", "&") else f" {token}")
    return one_line("".join(pieces))


def without_separators(tokens: Iterable[str]) -> Tokens:
    return tuple(token for token in tokens if token not in (",", ";", "", "\n"))


def is_value(token: str) -> bool:
    return token[:1] == '"' or token[:1].isdigit() or token in ("true", "false", "null")


def is_name(token: str) -> bool:
    return token.isidentifier() and not is_value(token)


def words_of(tokens: Iterable[str]) -> frozenset[str]:
    """The names and values, without the punctuation."""
    return frozenset(token for token in tokens if is_value(token) or token.isidentifier())


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


def called_in(tokens: Tokens) -> frozenset[str]:
    bare = [token for token in tokens if token != "!"]  # Rust's macros are called too
    return (
        frozenset(bare[at - 1] for at in range(1, len(bare)) if bare[at] == "(" and is_name(bare[at - 1]))
        - _KEYWORDS
    )


def split_name(name: str) -> list[str]:
    """`assertNotEqual` and `assert_not_equal` both give assert, not, equal."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+", name)]


def outermost(tokens: Tokens) -> Iterator[tuple[int, str]]:
    """The tokens that are in no brackets, and those brackets themselves, each after its place."""
    depth = 0
    for at, token in enumerate(tokens):
        if token in _CLOSERS:
            depth -= 1
        if depth <= 0:
            yield at, token
        if token in _OPENERS:
            depth += 1


def split_at(tokens: Tokens, separators: Collection[str]) -> list[Tokens]:
    cuts = [-1, *(at for at, token in outermost(tokens) if token in separators), len(tokens)]
    pieces = [tokens[cuts[at] + 1 : cuts[at + 1]] for at in range(len(cuts) - 1)]
    return [piece for piece in pieces if piece]


def holds(whole: Tokens, piece: Tokens) -> bool:
    """Whether `piece` stands in `whole`, unbroken."""
    return bool(piece) and "\0".join(("", *piece, "")) in "\0".join(("", *whole, ""))


def likeness(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / (len(one | other) or 1)


def is_mostly_in(these: Set[str], those: Set[str], share: float) -> bool:
    return len(these & those) >= share * len(these)
