"""One version of a file: its functions, and the lines around them."""

import re
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from otto.syntax.code.edits import Edit, apply
from otto.syntax.code.nodes import COMMENTS, child, field, parts, raw, walk
from otto.syntax.code.others.languages import OtherLanguage
from otto.syntax.parse import parse_with

MARK = b"\x01"  # stands, with its name, where a function was cut out
_MAKES_METHODS = re.compile(rb"define_(singleton_)?method|(class|module)_eval")
_PARAMETER_LISTS = (
    "parameter_list",
    "formal_parameters",
    "method_parameters",
    "function_value_parameters",
    "preproc_params",
)


def words(text: bytes) -> set[bytes]:
    return set(re.findall(rb"[A-Za-z_\x80-\xff][\w\x80-\xff]*", text))


@dataclass(eq=False)
class Function:
    program: "Program"
    node: Node

    @cached_property
    def _name_node(self) -> Node | None:
        if name := field(self.node, "name"):
            return name
        declarators = (each for each in walk(self.node) if each.type == "function_declarator")
        return field(next(declarators, None), "declarator")

    @cached_property
    def name(self) -> bytes:
        """As a caller writes it: `size` for `Box::size`."""
        return raw(self._name_node).split(b"::")[-1]

    @cached_property
    def scope(self) -> tuple[bytes, ...]:
        """The names of the classes and modules around it, the nearest first."""
        names = [*raw(self._name_node).split(b"::")[-2::-1], raw(field(self.node, "object"))]
        holder = self.node.parent
        while holder:
            if field(holder, "body"):
                names.append(raw(field(holder, "name")))
            holder = holder.parent
        return tuple(filter(None, names))

    @cached_property
    def body(self) -> Node | None:
        return field(self.node, "body") or child(self.node, "function_body", "preproc_arg")

    @property
    def end(self) -> int:
        """A macro's node takes in the end of its line."""
        return self.node.start_byte + len(raw(self.node).rstrip())

    @cached_property
    def header(self) -> bytes:
        """Without comments: in Ruby, one that opens the body stands before it in the tree."""
        start = self.node.start_byte
        end = self.body.start_byte if self.body else self.node.end_byte
        comments = [each for each in self.node.children if each.type in COMMENTS and each.start_byte < end]
        cuts = [Edit(each.start_byte - start, each.end_byte - start) for each in comments]
        return b" ".join(apply(self.program.content[start:end], cuts).split())

    @cached_property
    def parameters(self) -> list[Node]:
        lists = (each for each in walk(self.node) if each.type in _PARAMETER_LISTS)
        first = next(lists, None)
        if first is None or (self.body and first.start_byte >= self.body.start_byte):
            return []
        return [each for each in parts(first) if raw(each) != b"void"]

    @property
    def required(self) -> int:
        """How many arguments a caller must give."""
        return sum(not re.search(rb"=|^[*&]|\.\.\.|^\w+: *\S", raw(each)) for each in self.parameters)

    @cached_property
    def mentions(self) -> set[bytes]:
        return words(raw(self.body))

    def emptying(self) -> list[Edit]:
        if self.body is None or self._name_node is None:
            return []
        before_name = self.program.content[self.node.start_byte : self._name_node.start_byte]
        return self.program.language.emptied(self.node, before_name, self.body)


class Program:
    def __init__(self, path: str, content: bytes, language: OtherLanguage) -> None:
        self.path, self.content, self.language = path, content, language

    @cached_property
    def _root(self) -> Node | None:
        return parse_with(*self.language.grammar, self.content) if self.language.grammar else None

    @cached_property
    def functions(self) -> list[Function]:
        """Less those within another."""
        types = self.language.functions
        nodes = walk(self._root, skip=types) if self._root else ()
        found = [Function(self, node) for node in nodes if node.type in types]
        return [function for function in found if function.name]

    @cached_property
    def outside(self) -> bytes:
        """Its text with a mark in the place of each function. Every offset stays what it was."""
        return apply(self.content, map(_marked, self.functions))

    @cached_property
    def may_hide_names(self) -> bool:
        """Whether it may define a name in a way that Otto does not see."""
        return not self.language.grammar or bool(_MAKES_METHODS.search(self.outside))

    def declarations(self, text: bytes) -> set[bytes]:
        """Of these lines of `outside`, those that declare a name, each without its value."""
        lines = (line.strip() for line in text.splitlines() if MARK not in line)
        found = (re.match(self.language.declares, line) for line in lines if not _is_comment(line))
        return {b" ".join(match[0].split()) for match in found if match}

    def still_parses(self, edits: list[Edit]) -> bool:
        """Macros give many a file errors to begin with."""
        return Program(self.path, apply(self.content, edits), self.language)._errors <= self._errors

    @cached_property
    def _errors(self) -> int:
        count, pending = 0, [self._root] if self._root else []
        while pending:
            node = pending.pop()
            count += node.is_error or node.is_missing
            pending += [each for each in node.children if each.has_error]
        return count


def _marked(function: Function) -> Edit:
    start, end = function.node.start_byte, function.end
    return Edit(start, end, (MARK + function.name).ljust(end - start)[: end - start])


def _is_comment(line: bytes) -> bool:
    return line.startswith((b"//", b"/*", b"* ", b"*/", b"# ", b"--"))
