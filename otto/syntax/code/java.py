"""Java."""

import posixpath

from tree_sitter import Node

from otto.syntax.code.dialect import CodeDialect, Form, Parameter, Signature, at_start
from otto.syntax.code.edits import Edit, insertion
from otto.syntax.code.nodes import child, compact, field, find, names_in, parts, raw

_GROUPS = ("class_declaration", "interface_declaration", "enum_declaration", "record_declaration")
_FUNCTIONS = ("method_declaration", "constructor_declaration")
_ZEROS = {"void_type": b"", "boolean_type": b"false", "integral_type": b"0", "floating_point_type": b"0"}
_IDLE_ANNOTATIONS = (b"Override", b"SuppressWarnings", b"Deprecated", b"SafeVarargs", b"FunctionalInterface")


class Java(CodeDialect):
    compiled = True
    statement_lists = ("block", "constructor_body", "switch_block", "class_body")
    comma_lists = ("array_initializer",)
    declarations = ("local_variable_declaration",)
    binders = {
        "variable_declarator": "name",
        "enhanced_for_statement": "name",
        "catch_formal_parameter": "name",
        "resource": "name",
    }
    calls = {"method_invocation": "name", "object_creation_expression": "type"}

    def members(self, body: Node) -> list[Node]:
        members = []
        for node in parts(body):
            members += parts(node) if node.type == "enum_body_declarations" else [node]
        return members

    def form(self, node: Node) -> Form:
        name = raw(field(node, "name"))
        if node.type == "package_declaration":
            return Form("preamble")
        if node.type == "import_declaration":
            return Form("import")
        if node.type in _GROUPS or (node.type == "enum_constant" and field(node, "body")):
            return Form("group", name, field(node, "body"))
        if node.type in _FUNCTIONS:
            return Form("function", name, node)
        if node.type in ("enum_constant", "annotation_type_declaration"):
            return Form("field", name)
        if declarators := node.children_by_field_name("declarator"):
            names = tuple(raw(field(each, "name")) for each in declarators)
            value = field(declarators[0], "value")
            return Form("value" if value else "field", names[0], value, names)
        return Form("statement")

    def signature(self, function: Node) -> Signature:
        parameters = []
        for node in parts(field(function, "parameters")):
            kind = field(node, "type") or next(iter(parts(node)[-2:]), None)
            parameters.append(
                Parameter(b"".join(names_in(node)[-1:]), compact(kind), rest=node.type == "spread_parameter")
            )
        manner = raw(child(child(function, "modifiers"), "static")) + compact(child(function, "throws"))
        return Signature(tuple(parameters), compact(field(function, "type")), manner)

    def imported(self, node: Node) -> dict[bytes, bytes]:
        if child(node, "asterisk"):
            return {b"* " + compact(node): raw(node)}
        return {name: raw(node) for name in names_in(node)[-1:]}

    def imports_file(self, importer: str, root: Node, path: str) -> bool:
        if not path.endswith(".java"):
            return False
        target = "/" + path.removesuffix(".java")
        folder, name = posixpath.split(target)
        is_used = name.encode() in names_in(root)
        for node in find(root, "import_declaration", "package_declaration"):
            steps = [each.decode(errors="replace") for each in names_in(node)]
            if any(target.endswith("/" + "/".join(steps[:length])) for length in range(2, len(steps) + 1)):
                return True
            if node.type == "import_declaration" and child(node, "asterisk"):
                is_visible = folder.endswith("/" + "/".join(steps))
                if is_used and is_visible:
                    return True
        return is_used and path != importer and posixpath.dirname(importer) == posixpath.dirname(path)

    def is_inert(self, node: Node) -> bool:
        is_annotation = node.type in ("marker_annotation", "annotation")
        if node.type == "modifiers":
            return all(self.is_inert(each) for each in node.children)
        return node.type in ("final", "public", "protected", "private") or (
            is_annotation and raw(field(node, "name")) in _IDLE_ANNOTATIONS
        )

    def is_override(self, function: Node) -> bool:
        return b"Override" in names_in(child(function, "modifiers"))

    def can_restore(self, member: Node) -> bool:
        return member.type != "enum_constant"

    def emptied(self, path: str, function: Node, *, in_old_class: bool) -> list[Edit]:
        body, result = field(function, "body"), field(function, "type")
        if body is None:
            return []
        if result:
            return at_start(body, b"if (true) return %s;" % _ZEROS.get(result.type, b"null"))
        if call := child(body, "explicit_constructor_invocation"):
            return [insertion(call.end_byte, b" if (true) return;")]
        return at_start(body, b"if (true) return;")

    def repairs(self, path: str, root: Node, before: Node) -> list[Edit]:
        """A constructor that is old or empty may leave a final field unset, which does not compile."""
        edits = []
        for node in find(root, "field_declaration"):
            final = child(child(node, "modifiers"), "final")
            if final and not field(node, "declarator", "value"):
                edits.append(Edit(final.start_byte, final.end_byte))
        return edits
