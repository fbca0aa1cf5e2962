"""Go."""

import posixpath
import re
from fnmatch import fnmatchcase

from tree_sitter import Node

from otto.syntax.code.dialect import CodeDialect, Form, Parameter, Signature, at_start
from otto.syntax.code.edits import Edit, insertion
from otto.syntax.code.nodes import child, compact, field, find, names_in, parts, raw
from otto.syntax.parse import text_of

_FUNCTIONS = ("function_declaration", "method_declaration")
_NIL_TYPES = ("pointer_type", "slice_type", "map_type", "channel_type", "function_type", "interface_type")
_BINDERS = {
    "short_var_declaration": "left",
    "range_clause": "left",
    "receive_statement": "left",
    "type_switch_statement": "alias",
    "var_spec": "name",
    "const_spec": "name",
}


class Go(CodeDialect):
    compiled = True
    folder_is_scope = True
    hooks = (b"Marshal", b"Unmarshal", b"String", b"GoString", b"Error", b"Unwrap")
    statement_lists = ("statement_list", "expression_switch_statement", "type_switch_statement")
    comma_lists = ("literal_value",)
    declarations = ("short_var_declaration", "var_declaration", "const_declaration")
    binders = _BINDERS
    calls = {"call_expression": "function"}

    def members(self, body: Node) -> list[Node]:
        """A `var (...)` or `const (...)` is no scope, so each of its lines counts as the file's."""
        members = []
        for node in parts(body):
            if node.type in ("var_declaration", "const_declaration", "type_declaration"):
                members += parts(child(node, "var_spec_list") or node)
            else:
                members.append(node)
        return members

    def whole(self, member: Node) -> Node:
        declaration = _declaration(member)
        return member if _is_list(declaration) else declaration

    def standalone(self, node: Node, text: bytes, beside: Node | None) -> tuple[Node | None, bytes]:
        if beside and beside.type == node.type and _is_list(_declaration(beside)):
            return beside, text
        if node.type.endswith(("_spec", "type_alias")):
            text = b"%s (\n%s\n)" % (node.type.split("_")[0].encode(), text)
        return _declaration(beside) if beside else None, text

    def form(self, node: Node) -> Form:
        if node.type == "package_clause":
            return Form("preamble")
        if node.type == "import_declaration":
            return Form("import")
        if node.type in _FUNCTIONS:
            name = raw(field(node, "name"))
            if name == b"init" and not field(node, "receiver"):
                return Form("statement")
            owner = b"".join(raw(each) for each in find(field(node, "receiver"), "type_identifier")[:1])
            return Form("function", name, node, owner=owner)
        names = [raw(each) for each in node.children_by_field_name("name") if each.is_named]
        if node.type in ("type_spec", "type_alias"):
            kind = field(node, "type")
            if kind and kind.type in ("struct_type", "interface_type"):
                return Form("group", names[0], child(kind, "field_declaration_list") or kind)
            return Form("field", names[0])
        if names == [b"_"]:
            return Form("type", compact(node))
        if node.type in ("var_spec", "const_spec"):
            values = parts(field(node, "value"))
            return Form("value", names[0], values[0] if len(values) == 1 else None, tuple(names))
        if node.type in ("field_declaration", "method_elem", "type_elem"):
            return Form("field", (names or names_in(node)[-1:] or [b""])[0], binds=tuple(names))
        return Form("statement")

    def signature(self, function: Node) -> Signature:
        receiver = b"".join(each.name for each in _parameters(field(function, "receiver")))
        result = b",".join(compact(each) for each in _results(function))
        return Signature(tuple(_parameters(field(function, "parameters"))), result, receiver=receiver)

    def imported(self, node: Node) -> dict[bytes, bytes]:
        return {_package_name(spec): b"import " + raw(spec) for spec in find(node, "import_spec")}

    def imports_file(self, importer: str, root: Node, path: str) -> bool:
        if not path.endswith(".go"):
            return _embeds(root, posixpath.relpath("/" + path, posixpath.dirname("/" + importer)))
        folder = posixpath.dirname(path)
        packages = [
            raw(field(spec, "path"))[1:-1].decode(errors="replace") for spec in find(root, "import_spec")
        ]
        return bool(folder) and any(package.endswith("/" + folder) for package in packages)

    def can_restore(self, member: Node) -> bool:
        return member.type != "method_elem"

    def emptied(self, path: str, function: Node, *, in_old_class: bool) -> list[Edit]:
        body = field(function, "body")
        if body is None:
            return []
        if any(each.name for each in _parameters(field(function, "result"))):
            return at_start(body, b"if true { return };")
        return at_start(body, b"if true { return %s };" % b", ".join(map(_zero, _results(function))))

    def emptied_value(self, path: str, value: Node) -> list[Edit]:
        kind, body = field(value, "type"), field(value, "body")
        if kind and body and kind.type in ("map_type", "slice_type"):
            return [Edit(body.start_byte, body.end_byte, b"{}")]
        if value.type.endswith("string_literal"):
            return [Edit(value.start_byte, value.end_byte, b'""')]
        return []

    def repairs(self, path: str, root: Node, before: Node) -> list[Edit]:
        untouched = {raw(each) for each in parts(before)}
        edits = _unused_imports(root, before)
        for node in parts(root):
            if raw(node) not in untouched:
                edits += _unused_variables(node)
        return edits


def _embeds(root: Node, relative: str) -> bool:
    lines = [text_of(each).split() for each in find(root, "comment")]
    patterns = [
        word.strip('"').removeprefix("all:") for line in lines if line[0] == "//go:embed" for word in line[1:]
    ]
    return any(fnmatchcase(relative, each) or fnmatchcase(relative, each + "/*") for each in patterns)


def _is_list(declaration: Node) -> bool:
    return declaration.type.endswith("_declaration") and bool(child(declaration, "(", "var_spec_list"))


def _declaration(node: Node) -> Node:
    """The whole `var (...)` for one of its lines."""
    while node.parent and node.type.endswith(("_spec", "_spec_list", "type_alias")):
        node = node.parent
    return node


def _parameters(node: Node | None) -> list[Parameter]:
    if node is None or node.type != "parameter_list":
        return []
    parameters = []
    for each in parts(node):
        names = [raw(name) for name in each.children_by_field_name("name")] or [b""]
        rest = each.type.startswith("variadic")
        parameters += [Parameter(name, compact(field(each, "type")), rest=rest) for name in names]
    return parameters


def _results(function: Node) -> list[Node]:
    result = field(function, "result")
    if result is None or result.type != "parameter_list":
        return [result] if result else []
    types = []
    for each in parts(result):
        for _ in each.children_by_field_name("name") or [each]:
            types.append(field(each, "type") or each)
    return types


def _zero(kind: Node) -> bytes:
    if kind.type in _NIL_TYPES or raw(kind) in (b"error", b"any"):
        return b"nil"
    return b"*new(%s)" % raw(kind)


def _package_name(spec: Node) -> bytes:
    name = raw(field(spec, "name"))
    if name in (b"_", b"."):
        return compact(spec)
    path = re.sub(rb"[/.]v\d+$", b"", raw(field(spec, "path"))[1:-1])
    return name or path.split(b"/")[-1].removeprefix(b"go-").removesuffix(b"-go").replace(b"-", b"")


def _uses_package(root: Node, name: bytes) -> bool:
    for match in re.finditer(rb"(?<![\w.])%s\s*\." % re.escape(name), raw(root).replace(b"...", b"   ")):
        start = root.start_byte + match.start()
        node = root.descendant_for_byte_range(start, start + len(name))
        if node and node.type in ("identifier", "package_identifier"):
            return True
    return False


def _unused_imports(root: Node, before: Node) -> list[Edit]:
    # A package's name is guessed from its path. If the file never used that name, the guess was wrong.
    had = {_package_name(spec) for node in parts(before) for spec in _import_specs(node)}
    edits = []
    for spec in [spec for node in parts(root) for spec in _import_specs(node)]:
        name = _package_name(spec)
        if not _uses_package(root, name) and (name not in had or _uses_package(before, name)):
            edits.append(Edit(spec.start_byte, spec.end_byte, b"_ " + raw(field(spec, "path"))))
    return edits


def _import_specs(node: Node) -> list[Node]:
    return find(node, "import_spec") if node.type == "import_declaration" else []


def _unused_variables(declaration: Node) -> list[Edit]:
    """Reads each local variable, because it may have no reader left."""
    edits = []
    for binder in find(declaration, *_BINDERS):
        names = names_in(*binder.children_by_field_name(_BINDERS[binder.type]))
        if binder.type == "var_spec" or child(binder, ":="):
            edits += _after_declaring(binder, b"; ".join(b"_ = " + name for name in names if name != b"_"))
    return edits


def _after_declaring(binder: Node, text: bytes) -> list[Edit]:
    statement = _declaration(binder)
    holder = statement if binder.type == "type_switch_statement" else statement.parent
    if holder and holder.type in ("for_clause", "labeled_statement"):
        holder = holder.parent
    if holder is None or not text:
        return []
    if holder.type == "statement_list":
        return [insertion(statement.end_byte, b"; " + text)]
    case = child(holder, "expression_case", "type_case", "default_case") or holder
    opening = child(field(holder, "body") or field(holder, "consequence") or case, "{", ":")
    return [insertion(opening.end_byte, b" %s;" % text)] if opening else []
