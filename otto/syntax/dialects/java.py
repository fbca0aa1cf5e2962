"""Tests for JUnit and TestNG."""

import re

from tree_sitter import Node

from otto.syntax.dialects.dialect import Dialect, Part, PartRole, Scope
from otto.syntax.tokens import children_of, field_text, source_of

_MARKS_A_TEST = re.compile(
    r"@(?:\w+\.)*(?:(?!Before|After)\w*Test|TestFactory|TestTemplate|Theory|Property)\b"
)
_MARKS_A_HOOK = re.compile(r"@(?:\w+\.)*(?:Before|After|Rule|ClassRule|RegisterExtension|Parameters)")


def _read(nodes: tuple[Node, ...], scope: Scope) -> Part | None:
    node = nodes[-1]
    title, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    names: tuple[str, ...] = (source_of(title),) if title else ()
    modifiers = " ".join(source_of(child) for child in node.children if child.type == "modifiers")
    if node.type == "package_declaration":
        return None
    if node.type == "import_declaration":
        origin = ".".join(source_of(child) for child in children_of(node))
        return Part("import", scope, nodes, (origin.rpartition(".")[2],), origins=(origin,))
    if node.type in ("class_declaration", "interface_declaration") and body:
        return Part("group", scope, nodes, names, title, body, inside=(body,))
    if node.type == "method_declaration":
        return Part(_role(node, modifiers, scope), scope, nodes, names, title, body)
    if _MARKS_A_HOOK.search(modifiers) or node.type == "constructor_declaration":
        return Part("hook", scope, nodes, title=title)
    names += tuple(field_text(one, "name") for one in node.children_by_field_name("declarator"))
    return Part("value" if names else "statement", scope, nodes, names)


def _role(method: Node, modifiers: str, scope: Scope) -> PartRole:
    name = field_text(method, "name")
    if _MARKS_A_TEST.search(modifiers):
        return "test"
    if _MARKS_A_HOOK.search(modifiers) or name in ("setUp", "tearDown"):
        return "hook"
    # JUnit 3 goes by the name, in a class that extends its own.
    is_plain = "public" in modifiers and field_text(method, "parameters") == "()"
    if name.startswith("test") and is_plain and scope.around and "extends" in scope.around[-1].head:
        return "helper" if b"@Test" in (scope.root.text or b"") else "test"
    return "helper"


DIALECT = Dialect(
    read=_read,
    calls=frozenset({"method_invocation"}),
    links={"method_invocation": ("object", "name"), "field_access": ("object", "field")},
    assignments={"variable_declarator": ("name", "value"), "assignment_expression": ("left", "right")},
    loops={"enhanced_for_statement": "value"},
    lists=frozenset({"array_initializer", "element_value_array_initializer", "argument_list"}),
    functions=frozenset({"method_declaration", "lambda_expression"}),
    assertion=re.compile(
        r"(?:^|\.)(?:assert\w*|verify\w*|expect(?:Message|Throws|Cause)?|andExpect)(?:\.|$)"
    ),
    failure=re.compile(r"^(?:Assert\w*\.)?fail\w*$"),
    skip=re.compile(r"@(?:Disabled|Ignore|Enabled)|assume[A-Z]\w*\(|enabled=false"),
    must_fail=re.compile(r"\bexpected(?:Exceptions)?\s*="),
    canary='if (System.nanoTime() != 0) throw new AssertionError("{0}".concat("{1}"));',
    table_call=re.compile(r"\.forEach$"),
    swallows=re.compile(r"\b(?:Throwable|AssertionError|AssertionFailedError|Error)\b"),
)
