"""What the rest of this package needs to know about a language. Each language's file fills it in."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from tree_sitter import Node

from otto.syntax.code.edits import Edit, insertion
from otto.syntax.code.nodes import field, is_name, parts, raw, walk

Kind = Literal[
    "function",
    "group",  # has members: a class, struct, enum, impl or module
    "value",  # a constant, variable or table
    "field",  # a member with no value to compute: a field, a variant, a method without a body
    "type",  # only a type checker reads it
    "import",  # or an export
    "preamble",  # must stay at the top of the file
    "statement",
]


@dataclass(frozen=True)
class Form:
    """What one node of a file or class is."""

    kind: Kind
    name: bytes = b""
    core: Node | None = None  # the function itself, the group's list of members, or the value
    binds: tuple[bytes, ...] = ()  # the names that it defines, where that is not just `name`
    owner: bytes = b""  # the type of a method that is written outside it


@dataclass(frozen=True)
class Parameter:
    name: bytes
    type: bytes = b""
    default: Node | None = None
    optional: bool = False
    rest: bool = False  # it takes any number of arguments


@dataclass(frozen=True)
class Signature:
    parameters: tuple[Parameter, ...]
    result: bytes = b""
    manner: bytes = b""  # what else decides how it is called, such as `async` or `static`
    receiver: bytes = b""  # the name that Go gives to `self`

    @property
    def key(self) -> object:
        parameters = [(each.name, each.type, each.optional, each.rest) for each in self.parameters]
        return parameters, self.result, self.manner

    def is_within(self, old: "Signature") -> bool:
        """Whether the old function takes every call that this one does."""
        count = len(self.parameters)
        start = Signature(old.parameters[:count], old.result, old.manner)
        return start.key == self.key and all(each.optional for each in old.parameters[count:])

    def defaults_beside(self, old: "Signature") -> list[tuple[Node, Node]]:
        """The old and the new default value of each parameter that has both."""
        defaults = {each.name: each.default for each in old.parameters if each.default}
        shared = [each for each in self.parameters if each.name in defaults]
        return [(defaults[each.name], each.default) for each in shared if each.default]


@dataclass(frozen=True)
class Call:
    name: bytes
    positional: int | None  # None if arguments are spread
    keywords: frozenset[bytes] = frozenset()


class CodeDialect:
    compiled = False  # a wrong type or an unknown name stops the build
    indented = False  # indentation has meaning
    imports_are_names = False  # a test can reach what a file imports
    folder_is_scope = False  # the files of a folder share their names
    checks_arguments = True  # a call with too few or too many arguments fails
    constructors: tuple[bytes, ...] = ()
    hooks: tuple[bytes, ...] = ()  # how the names of methods start that the language or its library calls
    no_statement = b""  # stands where a statement was taken out

    # Types of node.
    prefixes: tuple[str, ...] = ()  # stand before the member that they belong to
    annotations: tuple[str, ...] = ()  # have no effect when the program runs
    statement_lists: tuple[str, ...] = ()
    comma_lists: tuple[str, ...] = ()
    unordered_lists: tuple[str, ...] = ()
    declarations: tuple[str, ...] = ()  # statements that may do no more than give a value a name
    binders: Mapping[str, str] = {}  # each with the field that holds the local names it declares
    calls: Mapping[str, str] = {}  # each with the field that holds what is called

    def form(self, node: Node) -> Form:
        raise NotImplementedError

    def signature(self, function: Node) -> Signature:
        raise NotImplementedError

    def imported(self, node: Node) -> dict[bytes, bytes]:
        """For each name that an import binds, a statement that imports it alone."""
        raise NotImplementedError

    def imports_file(self, importer: str, root: Node, path: str) -> bool:
        raise NotImplementedError

    def emptied(self, path: str, function: Node, *, in_old_class: bool) -> list[Edit]:
        """Makes a function do nothing. No edits if that is not possible."""
        raise NotImplementedError

    def emptied_value(self, path: str, value: Node) -> list[Edit]:
        return []

    def members(self, body: Node) -> list[Node]:
        return parts(body)

    def whole(self, member: Node) -> Node:
        """What must go if this member goes."""
        return member

    def standalone(self, node: Node, text: bytes, beside: Node | None) -> tuple[Node | None, bytes]:
        """The node after which a deleted member can come back near `beside`, and its text there."""
        return beside, text

    def literals(self, node: Node) -> list[tuple[Node, set[bytes]]]:
        """The lists in it that must give every field of a struct, and the fields that they give."""
        return []

    def blank_field(self, member: Node) -> bytes:
        """What gives this field no value in such a list, if anything can."""
        return b""

    def is_inert(self, node: Node) -> bool:
        """Whether running it does nothing, as with a docstring."""
        return False

    def continues_line(self, node: Node) -> bool:
        """Whether this statement would be read as the rest of one before it that has no semicolon."""
        return False

    def is_test(self, prefixes: Iterable[Node]) -> bool:
        return False

    def is_override(self, function: Node) -> bool:
        """Whether the language says that a method of this name is declared elsewhere."""
        return False

    def can_restore(self, member: Node) -> bool:
        """Whether a deleted field can come back without breaking code that does not know of it."""
        return False

    def is_required(self, member: Node) -> bool:
        """Whether all code that builds the group must give this field."""
        return False

    def fields_set(self, function: Node) -> list[bytes]:
        """The fields that a constructor creates by assigning to them."""
        return []

    def blank_fields(self, names: list[bytes]) -> bytes:
        """Statements, on one line, that create these fields with no value."""
        return b""

    def repairs(self, path: str, root: Node, before: Node) -> list[Edit]:
        """What a file that was made by editing `before` needs so that it still builds."""
        return []

    def call(self, node: Node) -> Call | None:
        callee = field(node, self.calls[node.type]) if node.type in self.calls else None
        if callee is None:
            return None
        while not is_name(callee) and callee.named_child_count:
            inner = field(callee, "function") or field(callee, "type")
            callee = inner or callee.named_children[-1]
        arguments = parts(field(node, "arguments"))
        if any("splat" in each.type or each.type == "spread_element" for each in arguments):
            return Call(raw(callee), None)
        keywords = {raw(field(each, "name")) for each in arguments if each.type == "keyword_argument"}
        return Call(raw(callee), len(arguments) - len(keywords), frozenset(keywords))

    def declared(self, node: Node) -> list[bytes]:
        """The local names that are declared in it, in order."""
        names = []
        for binder in walk(node):
            if binder.type in self.binders:
                for target in binder.children_by_field_name(self.binders[binder.type]):
                    names += pattern_names(target)
        return list(dict.fromkeys(names))


_NOT_BOUND = (
    "attribute",
    "subscript",
    "member_expression",
    "subscript_expression",
    "scoped_identifier",
    "call_expression",
    "field_expression",
    "binary_expression",
    "unary_expression",
)
_BOUND = ("identifier", "shorthand_property_identifier_pattern", "shorthand_field_identifier")


def pattern_names(pattern: Node | None) -> list[bytes]:
    """The names that an assignment to it binds."""
    if pattern is None or pattern.type in _NOT_BOUND:
        return []
    names = [each for each in walk(pattern, skip=_NOT_BOUND) if each.type in _BOUND]
    return [raw(each) for each in names if raw(each) != b"_" and field(each.parent, "type") != each]


def at_start(body: Node, statement: bytes) -> list[Edit]:
    """Puts a statement first in a body with braces. The rest stays, so all that it uses is still used."""
    return [insertion(body.start_byte + 1, b" " + statement)]


def last_part(name: bytes) -> bytes:
    """`Error` for `std::io::Error<T>`."""
    return name.split(b"<")[0].replace(b"::", b".").split(b".")[-1]
