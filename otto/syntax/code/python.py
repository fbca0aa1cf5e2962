"""Python."""

import posixpath
from pathlib import PurePosixPath

from tree_sitter import Node

from otto.syntax.code.dialect import CodeDialect, Form, Parameter, Signature, last_part, pattern_names
from otto.syntax.code.edits import Edit
from otto.syntax.code.nodes import child, compact, field, find, names_in, parts, raw, walk

_SCOPES = ("function_definition", "class_definition", "lambda")
_IMPORTS = ("import_statement", "import_from_statement")
_TYPE_MAKERS = (b"TypeVar", b"ParamSpec", b"TypeVarTuple", b"NewType", b"Protocol", b"TypedDict")
_TYPE_ALIASES = (b"Union", b"Optional", b"Literal", b"Callable", b"tuple", b"Tuple", b"dict", b"Dict")
_PROPERTIES = (b"property", b"cached_property")
_MANNERS = (*_PROPERTIES, b"staticmethod", b"classmethod", b"setter", b"contextmanager")
_EMPTY_VALUES = {
    "dictionary": b"{}",
    "list": b"[]",
    "set": b"set()",
    "tuple": b"()",
    "string": b'""',
    "integer": b"0",
    "float": b"0.0",
}
# Python raises if these methods return None.
_RESULTS = {
    b"__len__": b"0",
    b"__hash__": b"0",
    b"__int__": b"0",
    b"__index__": b"0",
    b"__float__": b"0.0",
    b"__bool__": b"False",
    b"__str__": b'""',
    b"__repr__": b'""',
    b"__format__": b'""',
    b"__fspath__": b'""',
    b"__bytes__": b'b""',
    b"__dir__": b"[]",
    b"__iter__": b"iter(())",
    b"__reversed__": b"iter(())",
    b"__next__": b"next(iter(()))",
    b"__enter__": b"self",
    b"__aenter__": b"self",
    b"__aiter__": b"self",
}
# Without these, no object or class can be made, or a loop never ends.
_MACHINERY = (b"__new__", b"__init_subclass__", b"__class_getitem__", b"__getattribute__", b"__anext__")


class Python(CodeDialect):
    indented = True
    imports_are_names = True
    constructors = (b"__init__",)
    hooks = (b"__",)
    no_statement = b"pass"
    annotations = ("type", "type_parameter", "->")
    statement_lists = ("block",)
    comma_lists = ("dictionary", "list", "set", "tuple")
    unordered_lists = ("dictionary", "set")
    declarations = ("assignment", "function_definition", *_IMPORTS)
    binders = {
        "assignment": "left",
        "for_statement": "left",
        "for_in_clause": "left",
        "named_expression": "name",
        "as_pattern": "alias",
        "function_definition": "name",
    }
    calls = {"call": "function"}

    def form(self, node: Node) -> Form:
        inner = field(node, "definition") or node
        name = raw(field(inner, "name"))
        if inner.type == "function_definition":
            if b"overload" in _decorators(inner):
                return Form("type", name)
            return Form("function", name, inner)
        if inner.type == "class_definition":
            if set(names_in(field(inner, "superclasses"))) & set(_TYPE_MAKERS) and not find(inner, "call"):
                return Form("type", name)
            return Form("group", name, field(inner, "body"))
        if node.type == "future_import_statement" or self.is_inert(node):
            return Form("preamble")
        if node.type in _IMPORTS:
            return Form("import")
        if node.type == "type_alias_statement":
            return Form("type", names_in(node)[0])
        if raw(node).startswith(b"__all__"):
            return Form("import")
        assignment = child(node, "assignment")
        if assignment and (names := pattern_names(field(assignment, "left"))):
            return _assignment(assignment, names)
        binds = tuple(self._bound_by(node))
        if raw(field(node, "condition")).endswith(b"TYPE_CHECKING") and not field(node, "alternative"):
            return Form("type", b"TYPE_CHECKING", binds=binds)
        return Form("statement", binds=binds)

    def _bound_by(self, statement: Node) -> list[bytes]:
        names: list[bytes] = []
        for node in walk(statement, skip=_SCOPES):
            if node.type in _IMPORTS:
                names += self.imported(node)
            elif node.type in _SCOPES:
                names += names_in(field(node, "name"))
            elif node.type == "assignment":
                names += pattern_names(field(node, "left"))
        return names

    def declared(self, node: Node) -> list[bytes]:
        shared = names_in(*find(node, "global_statement", "nonlocal_statement"))
        imported = [name for each in find(node, *_IMPORTS) for name in self.imported(each)]
        return [name for name in super().declared(node) + imported if name not in shared]

    def signature(self, function: Node) -> Signature:
        parameters = []
        for node in parts(field(function, "parameters")):
            if not node.type.endswith("_separator"):
                default = field(node, "value")
                name = b"".join(names_in(node)[:1])
                parameters.append(Parameter(name, b"", default, bool(default), raw(node).startswith(b"*")))
        manner = [name for name in _decorators(function) if name in _MANNERS]
        if _class_of(function) and b"staticmethod" not in manner:
            parameters = [each for at, each in enumerate(parameters) if at or each.rest]
        return Signature(tuple(parameters), manner=b" ".join([raw(child(function, "async")), *manner]))

    def imported(self, node: Node) -> dict[bytes, bytes]:
        if node.type not in _IMPORTS:
            return {b"export " + raw(each): b"" for each in find(node, "string_content")}
        module = field(node, "module_name")
        start = b"from %s import " % raw(module) if module else b"import "
        if child(node, "wildcard_import"):
            return {b"* " + raw(module): raw(node)}
        names = node.children_by_field_name("name")
        return {raw(field(each, "alias") or each): start + raw(each) for each in names}

    def imports_file(self, importer: str, root: Node, path: str) -> bool:
        if not path.endswith(".py"):
            return False
        target = path.removesuffix(".py").removesuffix("/__init__")
        for node in find(root, *_IMPORTS):
            module = raw(field(node, "module_name")).decode(errors="replace")
            dots = len(module) - len(module.lstrip("."))
            names = [field(each, "name") or each for each in node.children_by_field_name("name")]
            for name in [raw(each).decode(errors="replace") for each in names] or [""]:
                steps = [step for step in f"{module}.{name}".split(".") if step]
                for length in range(0 if dots else 1, len(steps) + 1):
                    if _is_module(importer, dots, steps[:length], target):
                        return True
        return False

    def is_inert(self, node: Node) -> bool:
        if node.type == "pass_statement":
            return True
        if node.type == "expression_statement":
            only = node.named_children[0]
            if only.type == "assignment":
                return not field(only, "right") and _holder(node) == "function_definition"
            return only.type in ("string", "ellipsis") and not find(only, "interpolation")
        if node.type == "return_statement" and compact(node) in (b"return", b"returnNone"):
            return _holder(node) == "function_definition" and parts(node.parent)[-1] == node
        return False

    def is_required(self, member: Node) -> bool:
        return True

    def fields_set(self, function: Node) -> list[bytes]:
        targets = [field(each, "left") for each in find(function, "assignment")]
        own = [each for each in targets if raw(field(each, "object")) == b"self"]
        return list(dict.fromkeys(raw(field(each, "attribute")) for each in own))

    def blank_fields(self, names: list[bytes]) -> bytes:
        # A base class may have set it already. Tests do not reach the names that Python mangles.
        statement = b'hasattr(self, "%s") or setattr(self, "%s", None)'
        return b"; ".join(statement % (name, name) for name in names if not name.startswith(b"__"))

    def emptied(self, path: str, function: Node, *, in_old_class: bool) -> list[Edit]:
        name = raw(field(function, "name"))
        statements = [each for each in parts(field(function, "body")) if not self.is_inert(each)]
        if not statements or name in _MACHINERY:
            return []
        if name == b"__init__" and (b"__init__" in names_in(*statements) or in_old_class):
            return []
        start, end = statements[0].start_byte, statements[-1].end_byte
        parameters = field(function, "parameters")
        if not in_old_class or not parameters or not _may_override(function):
            return [Edit(start, end, self._empty_body(function))]
        # What it overrides is the old behaviour, and gets just the arguments that the caller gave.
        if set(_decorators(function)) & set(_PROPERTIES):
            return [Edit(start, end, b'return getattr(super(), "%s", None)' % name)]
        inherited = b'getattr(super(), "%s", lambda *_, **__: %s)' % (name, _RESULTS.get(name, b"None"))
        if _yields(function):
            inherited = b'getattr(super(), "%s", lambda *_, **__: iter(()))' % name
        if child(function, "async"):
            inherited = b'None if not hasattr(super(), "%s") else await super().%s' % (name, name)
        return [
            Edit(*parameters.byte_range, b"(self, /, *args, **kwargs)"),
            Edit(start, end, b"return %s(*args, **kwargs)" % inherited),
        ]

    def _empty_body(self, function: Node) -> bytes:
        name = raw(field(function, "name"))
        if name == b"__init__":
            return self.blank_fields(self.fields_set(function)) or b"pass"
        if name == b"__getattr__":
            return b"raise AttributeError"
        if not _yields(function):
            return b"return " + (_RESULTS.get(name) or _harmless_wrapper(function))
        if any(each.endswith(b"contextmanager") for each in _decorators(function)):
            return b"yield"
        return b"return; yield"

    def emptied_value(self, path: str, value: Node) -> list[Edit]:
        if value.type not in _EMPTY_VALUES:
            return []
        return [Edit(value.start_byte, value.end_byte, _EMPTY_VALUES[value.type])]


def _assignment(assignment: Node, names: list[bytes]) -> Form:
    value = field(assignment, "right")
    if value is None:
        return Form("field", names[0])
    if names[0] == b"__slots__":
        return Form("type", names[0])
    made_by = last_part(raw(field(value, "function") or field(value, "value")))
    is_alias = value.type == "subscript" and made_by in _TYPE_ALIASES
    if is_alias or made_by in _TYPE_MAKERS or raw(field(assignment, "type")).endswith(b"TypeAlias"):
        return Form("type", names[0])
    while value.type == "assignment" and (further := field(value, "right")):
        names += pattern_names(field(value, "left"))
        value = further
    return Form("value", names[0], value, tuple(names))


def _holder(statement: Node) -> str:
    """The type of the node whose body it is in."""
    block = statement.parent
    return block.parent.type if block and block.parent else ""


def _class_of(function: Node) -> Node | None:
    holder = function.parent
    while holder and holder.type in ("decorated_definition", "block"):
        holder = holder.parent
    return holder if holder and holder.type == "class_definition" else None


def _decorators(function: Node) -> list[bytes]:
    if function.parent is None or function.parent.type != "decorated_definition":
        return []
    return [last_part(raw(each)[1:].split(b"(")[0].strip()) for each in parts(function.parent)[:-1]]


def _yields(function: Node) -> bool:
    return any(each.type == "yield" for each in walk(function, skip=_SCOPES))


def _may_override(method: Node) -> bool:
    name = raw(field(method, "name"))
    if not set(_decorators(method)) <= {*_PROPERTIES, b"classmethod", b"override"} or name == b"__getattr__":
        return False
    if child(method, "async") and (_yields(method) or name in _RESULTS):
        return False
    has_bases = bool(parts(field(_class_of(method), "superclasses")))
    return name.endswith(b"__") or has_bases


def _harmless_wrapper(function: Node) -> bytes:
    """What it returns when empty. A test file may use it as a decorator, and must still load."""
    inner = _returned_function(function)
    if inner is None:
        return b"None"
    first = b"".join(names_in(field(function, "parameters"))[:1])
    if any(raw(field(call, "function")) == first for call in find(inner, "call")):
        return first
    return b"(lambda first=None, *_, **__: first if callable(first) else None)"


def _returned_function(function: Node) -> Node | None:
    statements = parts(field(function, "body"))
    returned = names_in(*[each for each in statements if each.type == "return_statement"])
    inner = [field(each, "definition") or each for each in statements]
    return next(
        (each for each in inner if each.type in _SCOPES and raw(field(each, "name")) in returned), None
    )


def _is_module(importer: str, dots: int, steps: list[str], target: str) -> bool:
    if dots:
        return posixpath.normpath(posixpath.join(importer, *[".."] * dots, *steps)) == target
    roots = [*PurePosixPath(importer).parents, PurePosixPath("src"), PurePosixPath("lib")]
    return any(str(root.joinpath(*steps)) == target for root in roots)
