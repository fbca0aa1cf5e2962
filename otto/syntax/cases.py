"""Takes a file apart into its tests and what stands around them."""

from collections.abc import Iterator

from tree_sitter import Node

from otto.model.source import TestCase
from otto.syntax.dialects import dialect_of
from otto.syntax.dialects.dialect import Part, Scope
from otto.syntax.parse import language_of, parse
from otto.syntax.tokens import children_of

_BLOCKS = ("module", "program", "source_file", "block", "statement_block", "declaration_list")


def find_tests(path: str, content: bytes) -> tuple[TestCase, ...]:
    return tuple(part.case for part in find_parts(path, content) if part.role == "test")


def find_parts(path: str, content: bytes) -> tuple[Part, ...]:
    """In the order of the source. None in a file of another language."""
    if not language_of(path):
        return ()
    root = parse(path, content)
    found = []
    waiting = [(root, Scope(path, root))]
    while waiting:
        for part in _parts_in(*waiting.pop()):
            found.append(part)
            within = Scope(path, root, (*part.scope.around, part))
            waiting += [(block, within) for block in part.inside]
    return tuple(sorted(found, key=lambda part: part.nodes[0].start_byte))


def _parts_in(block: Node, scope: Scope) -> Iterator[Part]:
    dialect = dialect_of(scope.path)
    is_block = block.type in _BLOCKS or block.type.endswith("_body")
    waiting = children_of(block)[::-1] if is_block else [block]
    attributes: list[Node] = []
    while waiting:
        node = waiting.pop()
        if node.is_error:  # what could not be parsed as a whole may still hold whole tests
            waiting += children_of(node)[::-1]
        elif node.type in dialect.attributes:
            attributes.append(node)
        else:
            if part := dialect.read((*attributes, node), scope):
                yield part
            attributes = []
