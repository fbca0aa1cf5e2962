"""Which language a file is in, and its syntax tree."""

import importlib
from functools import cache
from pathlib import PurePosixPath
from typing import Literal

import tree_sitter

Language = Literal["python", "javascript", "go", "rust", "java"]  # TypeScript's trees read as JavaScript's

# By a file's ending: its language, the package with its grammar, and that package's function for it.
_GRAMMARS: dict[str, tuple[Language, str, str]] = {
    ".py": ("python", "tree_sitter_python", "language"),
    ".js": ("javascript", "tree_sitter_javascript", "language"),
    ".cjs": ("javascript", "tree_sitter_javascript", "language"),
    ".mjs": ("javascript", "tree_sitter_javascript", "language"),
    ".jsx": ("javascript", "tree_sitter_javascript", "language"),
    ".ts": ("javascript", "tree_sitter_typescript", "language_typescript"),
    ".cts": ("javascript", "tree_sitter_typescript", "language_typescript"),
    ".mts": ("javascript", "tree_sitter_typescript", "language_typescript"),
    ".tsx": ("javascript", "tree_sitter_typescript", "language_tsx"),
    ".go": ("go", "tree_sitter_go", "language"),
    ".rs": ("rust", "tree_sitter_rust", "language"),
    ".java": ("java", "tree_sitter_java", "language"),
}


def language_of(path: str) -> Language | None:
    grammar = _GRAMMARS.get(PurePosixPath(path).suffix)
    return grammar[0] if grammar else None


def parse(path: str, content: bytes) -> tree_sitter.Node:
    """The root of the tree of a file that has a language."""
    _, package, function = _GRAMMARS[PurePosixPath(path).suffix]
    return parse_with(package, function, content)


def parse_with(package: str, function: str, content: bytes) -> tree_sitter.Node:
    """The root of the tree, by the grammar that this function of this package gives."""
    return _parser(package, function).parse(content).root_node


def text_of(node: tree_sitter.Node) -> str:
    return (node.text or b"").decode(errors="replace")


@cache
def _parser(package: str, function: str) -> tree_sitter.Parser:
    grammar = getattr(importlib.import_module(package), function)()
    return tree_sitter.Parser(tree_sitter.Language(grammar))
