"""JavaScript and TypeScript."""

import posixpath
import re
from dataclasses import replace

from tree_sitter import Node

from otto.syntax.code.dialect import CodeDialect, Form, Parameter, Signature, at_start, pattern_names
from otto.syntax.code.edits import Edit, insertion
from otto.syntax.code.nodes import child, compact, field, find, parts, raw

_FUNCTIONS = (
    "function_declaration",
    "generator_function_declaration",
    "function_expression",
    "generator_function",
    "arrow_function",
    "method_definition",
)
_GROUPS = ("class", "class_declaration", "abstract_class_declaration", "enum_declaration", "internal_module")
_TYPES = (
    "interface_declaration",
    "type_alias_declaration",
    "ambient_declaration",
    "function_signature",
    "method_signature",
    "abstract_method_signature",
    "index_signature",
)
_VARIABLES = ("lexical_declaration", "variable_declaration")
_WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression")
_EMPTY_VALUES = {"array": b"[]", "object": b"{}", "string": b'""', "number": b"0"}
_ENDING = re.compile(r"(/index)?(\.[cm]?[jt]sx?|\.json)?$")


class JavaScript(CodeDialect):
    checks_arguments = False
    constructors = (b"constructor",)
    hooks = (b"toJSON", b"toString", b"valueOf")
    no_statement = b";"
    prefixes = ("decorator",)
    annotations = (
        *_TYPES,
        "type_annotation",
        "type_predicate_annotation",
        "asserts_annotation",
        "type_parameters",
        "type_arguments",
        "accessibility_modifier",
        "override_modifier",
        "implements_clause",
        "readonly",
        "export",
        "empty_statement",
    )
    statement_lists = ("statement_block", "switch_body", "class_body")
    comma_lists = ("object", "array")
    unordered_lists = ("object",)
    declarations = (*_VARIABLES, "function_declaration")
    binders = {
        "variable_declarator": "name",
        "for_in_statement": "left",
        "catch_clause": "parameter",
        "function_declaration": "name",
        "arrow_function": "parameter",
    }
    calls = {"call_expression": "function", "new_expression": "constructor"}

    def form(self, node: Node) -> Form:
        if node.type == "hash_bang_line" or compact(node)[1:11] == b"usestrict" + raw(node)[:1]:
            return Form("preamble")
        if node.type == "import_statement":
            return Form("import" if child(node, "import_clause", "import_require_clause") else "statement")
        if node.type == "export_statement":
            if value := field(node, "value"):
                return _named_value(b"default", value)
            declaration = field(node, "declaration")
            if declaration is None:
                return Form("import")
            form = self.form(declaration)
            return replace(form, binds=(form.name, b"default")) if child(node, "default") else form
        if node.type in _VARIABLES:
            return _variables(node)
        if node.type == "expression_statement":
            return self._expression(parts(node)[0])
        name = raw(field(node, "name") or field(node, "key") or field(node, "property"))
        if node.type in _TYPES:
            return Form("type", name)
        if node.type in _FUNCTIONS or node.type in _GROUPS:
            return _named_value(name, node)
        if node.type == "shorthand_property_identifier":
            return Form("value", raw(node), node)
        if node.type == "property_identifier":
            return Form("field", raw(node))
        if node.type in ("pair", "field_definition", "public_field_definition", "enum_assignment"):
            value = field(node, "value")
            return _named_value(name, value) if value else Form("type", name)
        return Form("statement")

    def _expression(self, node: Node) -> Form:
        if node.type == "internal_module":
            return self.form(node)
        target, value = field(node, "left"), field(node, "right")
        if node.type == "assignment_expression" and target and value:
            if raw(target).startswith((b"exports.", b"module.exports")) and _is_reference(value):
                return Form("import")
            if owner := field(target, "object"):
                form = _named_value(raw(field(target, "property")) or raw(target), value)
                return Form(form.kind, form.name, form.core, owner=raw(owner))
        # A module that is wrapped in a function which is called at once.
        call = _unwrapped(field(node, "argument") or node)
        callee = field(call, "function")
        if callee and _unwrapped(callee).type in _FUNCTIONS:
            functions = [_unwrapped(each) for each in [callee, *parts(field(call, "arguments"))]]
            body = field([each for each in functions if each.type in _FUNCTIONS][-1], "body")
            if body and body.type == "statement_block":
                return Form("group", b"()", body)
        return Form("statement")

    def signature(self, function: Node) -> Signature:
        only = field(function, "parameter")
        parameters = []
        for node in [only] if only else parts(field(function, "parameters")):
            default = field(node, "value") or field(node, "right")
            pattern = field(node, "pattern") or field(node, "left") or node
            optional = bool(default) or node.type == "optional_parameter"
            rest = pattern.type == "rest_pattern"
            name = b",".join(pattern_names(pattern))
            parameters.append(Parameter(name, compact(field(node, "type")), default, optional, rest))
        manner = [
            raw(each) for each in function.children if each.type in ("async", "static", "get", "set", "*")
        ]
        return Signature(tuple(parameters), compact(field(function, "return_type")), b" ".join(manner))

    def imported(self, node: Node) -> dict[bytes, bytes]:
        source = raw(field(node, "source"))
        keyword = b"type " if child(node, "type") else b""
        if node.type == "export_statement":
            origin = b" from " + source if source else b""
            exports = {}
            for each in find(node, "export_specifier"):
                name = raw(field(each, "alias") or field(each, "name"))
                exports[b"export " + name] = b"export %s{ %s }%s;" % (keyword, raw(each), origin)
            return exports or {b"export " + compact(node): b""}
        if node.type == "expression_statement":
            return {b"export " + raw(field(parts(node)[0], "left")): raw(node)}
        if node.type in _VARIABLES:
            return _required(node)
        names = {}
        for clause in parts(child(node, "import_clause")):
            if clause.type != "named_imports":
                names[raw(clause).split()[-1]] = b"import %s%s from %s;" % (keyword, raw(clause), source)
            for each in find(clause, "import_specifier"):
                name = raw(field(each, "alias") or field(each, "name"))
                names[name] = b"import %s{ %s } from %s;" % (keyword, raw(each), source)
        return names

    def imports_file(self, importer: str, root: Node, path: str) -> bool:
        sources = [field(each, "source") for each in find(root, "import_statement", "export_statement")]
        sources += [field(each, "source") for each in find(root, "import_require_clause")]
        for call in find(root, "call_expression"):
            if raw(field(call, "function")) in (b"require", b"import", b"require.resolve"):
                sources += parts(field(call, "arguments"))[:1]
        target = _ENDING.sub("", "/" + path, count=1)
        for source in sources:
            name = raw(source)[1:-1].decode(errors="replace")
            if name.startswith("."):
                joined = posixpath.normpath(posixpath.join("/", posixpath.dirname(importer), name))
                if _ENDING.sub("", joined.rstrip("/"), count=1) == target:
                    return True
            elif "/" in name and target.endswith("/" + _ENDING.sub("", name.lstrip("@~#/"), count=1)):
                return True
        return False

    def is_inert(self, node: Node) -> bool:
        if node.type != "return_statement" or compact(node).rstrip(b";") not in (
            b"return",
            b"returnundefined",
        ):
            return False
        body = node.parent
        return bool(body and body.parent and body.parent.type in _FUNCTIONS and parts(body)[-1] == node)

    def continues_line(self, node: Node) -> bool:
        if node.type != "expression_statement" or not raw(node).startswith((b"(", b"[", b"`")):
            return False
        return node.parent is not None and node.parent.type in ("program", "statement_block")

    def can_restore(self, member: Node) -> bool:
        return True

    def fields_set(self, function: Node) -> list[bytes]:
        targets = [field(each, "left") for each in find(function, "assignment_expression")]
        return [raw(field(each, "property")) for each in targets if raw(field(each, "object")) == b"this"]

    def emptied(self, path: str, function: Node, *, in_old_class: bool) -> list[Edit]:
        body = field(function, "body")
        if body is None:
            return []
        nothing = _disguised(path, b"undefined")
        if body.type != "statement_block":
            return _instead(path, body, b"undefined")
        name = field(function, "name")
        if raw(name) == b"constructor":
            if in_old_class:
                return []
            calls = [each for each in parts(body) if raw(each).startswith(b"super(")]
            if calls:
                return [insertion(calls[0].end_byte, b"; if (%s) return;" % _always(path))]
            return at_start(body, b"if (%s) return;" % _always(path))
        if child(function, "set"):
            return at_start(body, b"if (%s) return;" % _always(path))
        is_method = function.type == "method_definition" and name and name.type == "property_identifier"
        if in_old_class and is_method and not child(function, "*"):
            # The method may override another, which is then the old behaviour.
            inherited = b"super." + raw(name)
            if not child(function, "get"):
                inherited += b"?.(...arguments)"
            nothing = _disguised(path, inherited)
        return at_start(body, b"if (%s) return %s;" % (_always(path), nothing))

    def emptied_value(self, path: str, value: Node) -> list[Edit]:
        if value.type not in _EMPTY_VALUES or raw(value.parent).endswith(b"as const"):
            return []
        return _instead(path, value, _EMPTY_VALUES[value.type])

    def repairs(self, path: str, root: Node, before: Node) -> list[Edit]:
        if not _is_typescript(path):
            return []
        # Tests are checked against the signatures, which are all there. The bodies need only run.
        first = root.children[0] if root.children else root
        if first.type == "hash_bang_line":
            return [insertion(first.end_byte, b"\n// @ts-nocheck")]
        return [insertion(first.start_byte, b"// @ts-nocheck\n")]


def _is_typescript(path: str) -> bool:
    return path.endswith(("ts", "tsx"))


def _always(path: str) -> bytes:
    return b"true as boolean" if _is_typescript(path) else b"true"


def _disguised(path: str, value: bytes) -> bytes:
    """A value that leaves the type which TypeScript infers as it was."""
    return value + b" as never" if _is_typescript(path) else value


def _instead(path: str, expression: Node, value: bytes) -> list[Edit]:
    text = b"((%s) ? %s : %s)" % (_always(path), _disguised(path, value), raw(expression))
    return [Edit(expression.start_byte, expression.end_byte, text)]


def _unwrapped(node: Node) -> Node:
    while node.type in _WRAPPERS and parts(node):
        node = parts(node)[0]
    return node


def _is_reference(value: Node) -> bool:
    return value.type == "identifier" or _is_require(value)


def _is_require(value: Node | None) -> bool:
    return raw(field(field(value, "object") or value, "function")) == b"require"


def _named_value(name: bytes, value: Node) -> Form:
    value = _unwrapped(value)
    while value.type == "assignment_expression" and (further := field(value, "right")):
        value = further
    if value.type in _FUNCTIONS:
        return Form("function", name, value)
    if value.type in _GROUPS:
        return Form("group", name, field(value, "body"))
    if value.type == "object":
        has_methods = any((field(each, "value") or each).type in _FUNCTIONS for each in parts(value))
        if has_methods or name in (b"exports", b"default"):
            return Form("group", name, value)
    return Form("value", name, value)


def _variables(node: Node) -> Form:
    declarators = parts(node)
    if all(_is_require(field(each, "value")) for each in declarators):
        return Form("import")
    names = [name for each in declarators for name in pattern_names(field(each, "name"))]
    value = field(declarators[0], "value")
    if not names:
        return Form("statement")
    if len(names) == 1 and value:
        return _named_value(names[0], value)
    return Form("value", names[0], None, tuple(names))


def _required(node: Node) -> dict[bytes, bytes]:
    names = {}
    for declarator in parts(node):
        target, value = field(declarator, "name"), raw(field(declarator, "value"))
        if target is None or target.type != "object_pattern":
            names[raw(target)] = b"var %s;" % raw(declarator)
            continue
        for each in parts(target):
            for name in pattern_names(each):
                names[name] = b"var { %s } = %s;" % (raw(each), value)
    return names
