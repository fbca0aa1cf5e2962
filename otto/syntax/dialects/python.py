"""Tests for pytest and unittest."""

import re

from tree_sitter import Node

from otto.syntax.dialects.dialect import Dialect, Part, PartRole, Scope
from otto.syntax.tokens import children_of, descend, field_text, source_of

_HOOK = re.compile(r"(?:async)?(?:set_?up|tear_?down)|pytest_|load_tests$|run$|__getattr__$", re.I)
_READ_BY_THE_RUNNER = re.compile(r"pytest|collect_ignore|__test__$")
_COMPOUND = ("if_statement", "try_statement", "with_statement", "for_statement")


def _read(nodes: tuple[Node, ...], scope: Scope) -> Part | None:
    node = nodes[-1].child_by_field_name("definition") or nodes[-1]
    title, body = node.child_by_field_name("name"), node.child_by_field_name("body")
    names = (field_text(node, "name"),)
    if node.type == "function_definition":
        return Part(_role(names[0], nodes[-1]), scope, nodes, names, title, body)
    if node.type == "class_definition" and body:
        return Part("group", scope, nodes, names, title, body, inside=(body,))
    if node.type in ("import_statement", "import_from_statement"):
        return _import(node, scope)
    if node.type in _COMPOUND and re.search(rb"\b(?:def|class|import) ", node.text or b""):
        below = descend(nodes, lambda child: child.type != "block")
        return Part("statement", scope, nodes, inside=tuple(one for one in below if one.type == "block"))
    if node.type == "pass_statement":
        return None
    target = node.children[0].child_by_field_name("left") if node.type == "expression_statement" else None
    if target and target.type == "identifier" and not _READ_BY_THE_RUNNER.match(source_of(target)):
        return Part("value", scope, nodes, (source_of(target),))
    return Part("statement", scope, nodes)


def _role(name: str, node: Node) -> PartRole:
    decorators = " ".join(source_of(child) for child in node.children if child.type == "decorator")
    if re.search(r"@[\w.]*fixture\b", decorators):
        return "hook" if "autouse" in decorators else "helper"
    if name.startswith("test") or name == "runTest":
        return "test"
    return "hook" if _HOOK.match(name) else "helper"


def _import(node: Node, scope: Scope) -> Part:
    if any(child.type == "wildcard_import" for child in children_of(node)):
        return Part("statement", scope, (node,))
    module = field_text(node, "module_name")
    names, origins = [], []
    for item in node.children_by_field_name("name"):
        original = field_text(item, "name") or source_of(item)
        name = field_text(item, "alias") or original.partition(".")[0]
        names.append(name)
        # `import a.b` binds the same `a` as `import a` does.
        origins.append(f"{module} {original if item.type == 'aliased_import' else name}")
    return Part("import", scope, (node,), tuple(names), origins=tuple(origins))


DIALECT = Dialect(
    read=_read,
    calls=frozenset({"call"}),
    links={"call": ("function", ""), "attribute": ("object", "attribute")},
    assignments={"assignment": ("left", "right"), "augmented_assignment": ("left", "right")},
    loops={"for_statement": "right"},
    lists=frozenset({"list", "tuple", "set", "dictionary", "expression_list"}),
    functions=frozenset({"function_definition", "lambda"}),
    assertion=re.compile(
        r"(?:^|\.)(?:_?assert\w*|fail(?:If|Unless)\w*|raises|warns|deprecated_call|fnmatch_lines)(?:\.|$)"
        r"|^expect\.|^(?:eq|ok)_$"
    ),
    failure=re.compile(r"^(?:self|pytest)\.fail$"),
    skip=re.compile(
        r"(?:@|\b(?:mark|pytest|unittest|self)\.)(?:skip\w*|importorskip|xfail|expectedFailure)|SkipTest"
    ),
    must_fail=re.compile(r"\b(?:xfail|expectedFailure)\b"),
    canary='raise AssertionError("{0}" + "{1}")',
    table_call=re.compile(r"(?:^|\.)(?:parametrize|parameterized|expand|product|fixture|data)$"),
    swallows=re.compile(r"^except\s*:|\b(?:AssertionError|Exception|BaseException)\b"),
    last_definition_wins=True,
)
