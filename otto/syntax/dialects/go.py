"""Tests for `go test`, also with testify and its like."""

import re

from tree_sitter import Node

from otto.syntax.dialects.dialect import Dialect, Part, PartRole, Scope
from otto.syntax.tokens import descend, field_text, one_line, source_of

_TEST = re.compile(r"(?:Test|Example|Fuzz)(?![a-z])")
_HOOK = re.compile(r"(?:init|TestMain|(?:Setup|SetUp|TearDown|Before|After)(?:Sub)?(?:Test|Suite))$")
_SPECS = ("var_spec", "const_spec", "type_spec", "type_alias")


def _read(nodes: tuple[Node, ...], scope: Scope) -> Part | None:
    node = nodes[-1]
    if node.type in ("function_declaration", "method_declaration"):
        return _function(node, scope)
    if node.type == "import_declaration":
        return _import(node, scope)
    if node.type == "package_clause":
        return None
    specs = [one for one in descend(nodes, lambda one: one.type not in _SPECS) if one.type in _SPECS]
    names = tuple(source_of(name) for spec in specs for name in spec.children_by_field_name("name"))
    return Part("value" if names and "_" not in names else "statement", scope, nodes, names)


def _function(node: Node, scope: Scope) -> Part | None:
    name, body = field_text(node, "name"), node.child_by_field_name("body")
    if name.startswith("Benchmark"):
        return None  # `go test` only compiles it
    role: PartRole = "helper"
    if _HOOK.match(name):
        role = "hook"
    elif _TEST.match(name):
        role = "test"
    remarks: tuple[str, ...] = ()
    if name.startswith("Example"):
        output = re.search(r"// *(?:unordered )?output:.*", source_of(node), re.I | re.DOTALL)
        if not output:
            return None  # it is not run either
        remarks = (one_line(output[0].rstrip("}")),)
    return Part(role, scope, (node,), (name,), node.child_by_field_name("name"), body, remarks=remarks)


def _import(node: Node, scope: Scope) -> Part:
    specs = [one for one in descend([node]) if one.type == "import_spec"]
    origins = tuple(field_text(spec, "path").strip('"`') for spec in specs)
    packages = [re.sub(r"[/.]v\d+$", "", origin).rpartition("/")[2] for origin in origins]
    names = tuple(field_text(spec, "name") or package for spec, package in zip(specs, packages, strict=True))
    return Part("import", scope, (node,), names, origins=origins)


DIALECT = Dialect(
    read=_read,
    calls=frozenset({"call_expression"}),
    links={"call_expression": ("function", ""), "selector_expression": ("operand", "field")},
    assignments={
        "short_var_declaration": ("left", "right"),
        "assignment_statement": ("left", "right"),
        "var_spec": ("name", "value"),
    },
    loops={"for_statement": "right"},
    lists=frozenset({"literal_value"}),
    functions=frozenset({"function_declaration", "method_declaration", "func_literal"}),
    assertion=re.compile(
        r"^(?:assert|require|is|must|qt)\.(?!New$)|(?:^|\.)(?:Assert|Require|Expect|So)(?:\.|$)|^c\.Check$"
        r"|^(?:s|suite)\.(?:Not?)?(?:Equal|Error|Nil|True|False|Len|Contains|Empty)\w*$"
    ),
    failure=re.compile(
        r"^(?!fmt|errors|xerrors|log|status|http)\w+(?:\.[tT])?\.(?:Errorf?|Fatalf?|Fail|FailNow)$"
    ),
    skip=re.compile(r"\.Skip(?:f|Now)?\("),
    canary='{handle}.Error("{0}" + "{1}")',  # a panic would keep the later tests from running
)
