"""Rust."""

import posixpath
import re
from collections.abc import Iterable

from tree_sitter import Node

from otto.syntax.code.dialect import (
    CodeDialect,
    Form,
    Parameter,
    Signature,
    at_start,
    last_part,
    pattern_names,
)
from otto.syntax.code.edits import Edit, insertion
from otto.syntax.code.nodes import COMMENTS, child, compact, field, find, names_in, parts, raw

_TEST = re.compile(rb"#!?\[((\w+::)*(test|rstest|bench)[\](]|cfg\((test\)|all\(([^()]*,)?test[,)]))")
_IDLE_ATTRIBUTE = re.compile(
    rb"#!?\[(allow|warn|deny|forbid|expect|doc|inline|must_use|cold|deprecated|rustfmt)\b"
)
_COLLECTIONS = (b"String", b"Vec", b"VecDeque", b"BTreeMap", b"BTreeSet", b"PathBuf", b"OsString")
_ZEROS = {b"bool": b"false", b"char": b"'\\0'", b"f32": b"0.0", b"f64": b"0.0", b"str": b'""'}


class Rust(CodeDialect):
    compiled = True
    imports_are_names = True
    annotations = ("visibility_modifier",)
    prefixes = ("attribute_item",)
    statement_lists = ("block", "match_block")
    comma_lists = ("array_expression",)
    declarations = ("let_declaration", "use_declaration", "const_item", "function_item")
    binders = {
        "let_declaration": "pattern",
        "let_condition": "pattern",
        "match_arm": "pattern",
        "for_expression": "pattern",
        "closure_expression": "parameters",
        "const_item": "name",
        "function_item": "name",
    }
    calls = {"call_expression": "function"}

    def form(self, node: Node) -> Form:
        name, body = raw(field(node, "name")), field(node, "body")
        if node.type in ("inner_attribute_item", "shebang"):
            return Form("preamble")
        if node.type in ("use_declaration", "extern_crate_declaration") or (
            node.type == "mod_item" and not body
        ):
            return Form("import")
        if node.type in ("function_item", "function_signature_item"):
            return Form("function", name, node)
        if node.type == "impl_item":
            owner = last_part(raw(field(node, "type")))
            return Form(
                "group", b"impl %s for %s" % (_type_text(field(node, "trait")), owner), body, owner=owner
            )
        if node.type in ("mod_item", "trait_item", "struct_item", "enum_item", "union_item"):
            if body and body.type != "ordered_field_declaration_list":
                return Form("group", name, body)
            return Form("field", name)
        if node.type in ("const_item", "static_item", "macro_definition"):
            return Form("value", name, field(node, "value"))
        if node.type in ("field_declaration", "enum_variant", "type_item", "associated_type"):
            return Form("field", name)
        # A macro that is called among the items may define any of the names that it is given.
        return Form("statement", binds=tuple(names_in(*find(node, "token_tree")[:1])))

    def declared(self, node: Node) -> list[bytes]:
        variants = {
            name for each in find(node, "match_pattern") for name in names_in(each) if name[:1].isupper()
        }
        return [name for name in super().declared(node) if name not in variants]

    def signature(self, function: Node) -> Signature:
        parameters = []
        manner = compact(child(function, "function_modifiers")).replace(b"const", b"")
        for node in parts(field(function, "parameters")):
            if node.type == "self_parameter":
                manner += compact(node)
            elif node.type == "parameter":
                name = b",".join(pattern_names(field(node, "pattern")))
                parameters.append(Parameter(name, _type_text(field(node, "type"))))
        return Signature(tuple(parameters), _type_text(field(function, "return_type")), manner)

    def imported(self, node: Node) -> dict[bytes, bytes]:
        if node.type != "use_declaration":
            return {raw(field(node, "alias") or field(node, "name")): raw(node)}
        names = {}
        for path in _used_paths(node):
            name = path.split(b" as ")[-1].split(b"::")[-1]
            if name in (b"*", b"_"):
                name = b"* " + path
            names[name] = b"%s use %s;" % (raw(child(node, "visibility_modifier")), path)
        return names

    def imports_file(self, importer: str, root: Node, path: str) -> bool:
        folder, name = posixpath.split(importer)
        named = []
        for node in find(root, "macro_invocation", "attribute"):
            if raw(parts(node)[0]) in (b"include", b"include_str", b"include_bytes", b"path"):
                named += [posixpath.join(folder, _text(each)) for each in find(node, "string_content")]
        homes = [folder]
        if name not in ("lib.rs", "main.rs", "mod.rs"):
            homes.append(importer.removesuffix(".rs"))
            if posixpath.basename(folder) not in ("", "bin", "tests", "examples", "benches"):
                homes.remove(folder)
        for node in find(root, "mod_item"):
            if not field(node, "body"):
                modules = [posixpath.join(home, *_module_path(node)) for home in homes]
                named += [module + ending for module in modules for ending in (".rs", "/mod.rs")]
        return path in map(posixpath.normpath, named)

    def is_inert(self, node: Node) -> bool:
        return node.type.endswith("attribute_item") and bool(_IDLE_ATTRIBUTE.match(compact(node)))

    def is_test(self, prefixes: Iterable[Node]) -> bool:
        return any(_TEST.match(compact(each)) for each in prefixes)

    def is_override(self, function: Node) -> bool:
        return bool(function.parent and field(function.parent.parent, "trait"))

    def is_required(self, member: Node) -> bool:
        return member.type == "field_declaration"

    def literals(self, node: Node) -> list[tuple[Node, set[bytes]]]:
        lists = [
            each for each in find(node, "field_initializer_list") if not child(each, "base_field_initializer")
        ]
        fields = [[part for part in parts(each) if part.type != "attribute_item"] for each in lists]
        names = [{name for part in each for name in names_in(part)[:1]} for each in fields]
        return list(zip(lists, names, strict=True))

    def blank_field(self, member: Node) -> bytes:
        kind = field(member, "type")
        value = zero(kind) if kind else None
        return b"%s: %s" % (raw(field(member, "name")), value) if value else b""

    def emptied(self, path: str, function: Node, *, in_old_class: bool) -> list[Edit]:
        body, result = field(function, "body"), field(function, "return_type")
        if body is None:
            return []
        value = zero(result) if result else b""
        if value is None and _returns_self(function):
            value = b"self"
        if value is not None:
            return at_start(body, b"if true { return %s; }" % value)
        if [each.type for each in parts(body)] == ["struct_expression"]:
            return []  # It only fills in the fields. A panic here would fail every test of the new type.
        return at_start(body, b"if true { unimplemented!() }")

    def emptied_value(self, path: str, value: Node) -> list[Edit]:
        kind = field(value.parent, "type")
        empty = zero(kind) if kind and kind.type == "reference_type" else None
        return [Edit(value.start_byte, value.end_byte, empty)] if empty else []

    def repairs(self, path: str, root: Node, before: Node) -> list[Edit]:
        edits = []
        untouched = {raw(each) for each in parts(before)}
        for item in parts(root):
            if raw(item) not in untouched:
                edits += _complete_matches(item, raw(before))
        items = [each for each in parts(root) if each.type not in ("inner_attribute_item", "shebang")]
        if items:
            # After the file's own `deny`, and before the first item's documentation.
            first = items[0]
            while (
                (previous := first.prev_sibling)
                and previous.type in COMMENTS
                and not field(previous, "inner")
            ):
                first = previous
            edits.append(insertion(first.start_byte, b"#![allow(warnings, unused)] "))
        return edits


def zero(kind: Node, depth: int = 0) -> bytes | None:
    """A value of this type with nothing in it, if one can be written."""
    name = last_part(raw(kind))
    arguments = [each for each in parts(field(kind, "type_arguments")) if each.type != "lifetime"]
    if depth > 8:
        return None
    if kind.type == "primitive_type":
        return _ZEROS.get(name, b"0")
    if kind.type == "reference_type":
        inner = field(kind, "type")
        if inner and inner.type == "array_type" and not field(inner, "length"):
            return b"&mut []" if child(kind, "mutable_specifier") else b"&[]"
        return b'""' if raw(inner) == b"str" else None
    if kind.type in ("tuple_type", "unit_type"):
        values = [zero(each, depth + 1) for each in parts(kind)]
        return None if None in values else b"(%s)" % b"".join(b"%s," % value for value in values)
    if kind.type not in ("type_identifier", "scoped_type_identifier", "generic_type"):
        return None
    if name == b"Result":
        value = zero(arguments[0], depth + 1) if arguments else b"()"
        return b"Ok(%s)" % value if value and (arguments or b"fmt" in raw(kind)) else None
    if name == b"Option":
        return b"None"
    if name in _COLLECTIONS:
        return b"<%s>::new()" % raw(kind)
    return b"Default::default()" if name in (b"HashMap", b"HashSet", b"Cow", b"Duration") else None


def _text(node: Node | None) -> str:
    return raw(node).decode(errors="replace")


def _type_text(kind: Node | None) -> bytes:
    """Less its lifetimes and paths, which do not decide whether a body fits."""
    return b"".join(re.sub(rb"<'\w+>|'\w+,?|\w+::", b"", raw(kind)).split())


def _returns_self(function: Node) -> bool:
    receiver = compact(child(field(function, "parameters"), "self_parameter"))
    result = compact(field(function, "return_type"))
    return (receiver, result) in ((b"self", b"Self"), (b"mutself", b"Self"), (b"&mutself", b"&mutSelf"))


def _used_paths(declaration: Node) -> list[bytes]:
    paths = []
    pending = [(b"", field(declaration, "argument"))]
    while pending:
        prefix, node = pending.pop()
        if node and node.type == "scoped_use_list":
            pending.append((prefix + raw(field(node, "path")) + b"::", field(node, "list")))
        elif node and node.type == "use_list":
            pending += [(prefix, each) for each in parts(node)]
        else:
            paths.append((prefix + raw(node)).replace(b"::self", b""))
    return paths


def _module_path(module: Node) -> list[str]:
    names = []
    node: Node | None = module
    while node:
        if node.type == "mod_item":
            names.append(_text(field(node, "name")).removeprefix("r#"))
        node = node.parent
    return names[::-1]


def _complete_matches(item: Node, before: bytes) -> list[Edit]:
    """An old `match` does not know the new variants."""
    edits = []
    for block in find(item, "match_block"):
        arms = parts(block)
        if arms and raw(field(arms[-1], "pattern")) != b"_" and raw(block) not in before:
            comma = b"" if raw(arms[-1]).endswith(b",") else b","
            edits.append(insertion(arms[-1].end_byte, comma + b" _ => unimplemented!(),"))
    return edits
