"""Tests for `cargo test`, in a file of their own or beside the code."""

import re
from pathlib import PurePosixPath

from tree_sitter import Node

from otto.syntax.dialects.dialect import Dialect, Part, Scope
from otto.syntax.tokens import children_of, descend, field_text, source_of

_MARKS_A_TEST = re.compile(r"#\[\s*(?:\w+::)*(?:\w*test|test_case|quickcheck)\b")
_FOR_TESTS = re.compile(r"#!?\[cfg\((?:all\((?:[^()]*,\s*)?)?test\b")
_FILE_OF_TESTS = re.compile(r"(?:\w+_)?tests?(?:_\w+)?(?:\.rs)?|testsuite")


def _read(nodes: tuple[Node, ...], scope: Scope) -> Part | None:
    node = nodes[-1]
    if node.type == "expression_statement":
        node = node.children[0]
    attributes = " ".join(source_of(attribute) for attribute in nodes[:-1])
    title, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    names = (source_of(title),) if title else ()
    if node.type == "function_item" and _MARKS_A_TEST.search(attributes):
        return Part("test", scope, nodes, names, title, body)
    is_for_tests = _FOR_TESTS.search(attributes) or _holds_only_tests(scope)
    if node.type == "mod_item" and body and (is_for_tests or _MARKS_A_TEST.search(source_of(body))):
        return Part("group", scope, nodes, names, title, body, inside=(body,))
    if not is_for_tests or node.type == "empty_statement":
        return None
    if node.type in ("function_item", "macro_definition"):
        return Part("helper", scope, nodes, names, title, body)
    if node.type == "use_declaration":
        return _import(nodes, scope)
    if node.type == "macro_invocation" and (title := _name_of_made_test(node)):
        return Part("test", scope, nodes, (source_of(title),), title)
    if node.type == "impl_item":
        names = tuple(re.findall(r"\w+", field_text(node, "type"))[:1])
    return Part("value" if names else "statement", scope, nodes, names)


def _holds_only_tests(scope: Scope) -> bool:
    if any(_FILE_OF_TESTS.fullmatch(piece) for piece in PurePosixPath(scope.path).parts):
        return True
    return any(_FOR_TESTS.search(part.head) or _FILE_OF_TESTS.fullmatch(part.name) for part in scope.around)


def _name_of_made_test(call: Node) -> Node | None:
    """A macro that makes one test takes its name first, as in `parses!(empty, "")`."""
    arguments = call.named_children[-1].children
    if len(arguments) > 3 and arguments[1].type == "identifier" and arguments[2].type in (",", "{", "=>"):
        return arguments[1]
    return None


def _import(nodes: tuple[Node, ...], scope: Scope) -> Part:
    names, origins = [], []
    stack = [("", item) for item in nodes[-1].children_by_field_name("argument")]
    while stack:
        prefix, item = stack.pop()
        if item.type in ("scoped_use_list", "use_list"):
            items = children_of(item.child_by_field_name("list") or item)
            stack += [(f"{prefix}{field_text(item, 'path')}::", one) for one in items]
        else:
            names.append(source_of(list(descend([item]))[-1]))
            origins.append(prefix + source_of(item))
    return Part("import", scope, nodes, tuple(names), origins=tuple(origins))


DIALECT = Dialect(
    read=_read,
    calls=frozenset({"call_expression", "macro_invocation"}),
    links={
        "call_expression": ("function", ""),
        "macro_invocation": ("macro", ""),
        "generic_function": ("function", ""),
        "field_expression": ("value", "field"),
        "scoped_identifier": ("path", "name"),
    },
    assignments={
        "let_declaration": ("pattern", "value"),
        "const_item": ("name", "value"),
        "static_item": ("name", "value"),
    },
    loops={"for_expression": "value"},
    lists=frozenset({"array_expression", "token_tree"}),
    functions=frozenset({"function_item", "closure_expression"}),
    assertion=re.compile(r"(?:^|\.)(?:(?:debug_|prop_)?assert\w*|unwrap_err|expect_err)(?:\.|$)"),
    failure=re.compile(r"^(?:panic|unreachable)$"),
    skip=re.compile(r"#\[(?:cfg_attr\(.*)?ignore\b"),
    must_fail=re.compile(r"\bshould_panic\b"),
    canary='assert!(line!() == 0, "{{}}{{}}", "{0}", "{1}");',
    table_call=re.compile(r"\.for_each$"),
    attributes=frozenset({"attribute_item"}),
)
