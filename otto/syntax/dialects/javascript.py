"""Tests in JavaScript and TypeScript: Jest, Vitest, Mocha, bun, `node:test`, tape, tap, ava and uvu."""

import re
from functools import lru_cache

from tree_sitter import Node

from otto.syntax.dialects.dialect import Dialect, Part, PartRole, Scope
from otto.syntax.tokens import children_of, descend, field_text, source_of

_FUNCTIONS = frozenset({"arrow_function", "function_expression", "generator_function"})
_NAMES = ("identifier", "type_identifier", "shorthand_property_identifier_pattern")
_RENAMING = ("import_specifier", "pair_pattern")
_MODIFIERS = (
    r"(?:\.(?:only|skip|todo|each|for|concurrent|sequential|serial|parallel|shuffle|failing|fails|fixme|cb"
    r"|skipIf|failingIf|runIf|todoIf|if|prop))*"
)
_TEST = re.compile(rf"(?:(?:t|tap|Deno|QUnit)\.)?(?:[xf]?it|x?test|x?specify|tape){_MODIFIERS}")
_GROUP = re.compile(rf"(?:test\.)?(?:[xf]?describe|x?context|suite|QUnit\.module){_MODIFIERS}")
_WRAPPER = re.compile(r"(?:it|test|describe)[A-Z]\w*|\w+Test")  # a project's own function around those
_MAY_HOLD_TESTS = re.compile(rb"\b[xf]?(?:it|test|specify|tape|describe|context|suite)\s*[(.]")
_PLACEHOLDER = re.compile(r"%[sdifjoOp#$]|\$[\w#]+(?:\.\w+)*")
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "0": "\0", "b": "\b", "f": "\f", "v": "\v", "\n": ""}


def _read(nodes: tuple[Node, ...], scope: Scope) -> Part | None:
    node = nodes[-1].child_by_field_name("declaration") or nodes[-1]
    if node.type in ("empty_statement", "hash_bang_line"):
        return None
    call = node
    while call.type in ("expression_statement", "await_expression", "unary_expression") and children_of(call):
        call = children_of(call)[0]
    if part := _test_or_group(call, scope):
        return part
    if node.type == "import_statement":
        return _import(node, field_text(node, "source"), children_of(node), scope)
    declarators = [child for child in children_of(node) if child.type == "variable_declarator"]
    if len(declarators) == 1 and re.match(r"require\([^()]*\)[.\w]*$", field_text(declarators[0], "value")):
        return _import(node, field_text(declarators[0], "value"), children_of(declarators[0])[:1], scope)
    targets = [target for one in declarators or [node] if (target := one.child_by_field_name("name"))]
    values = [value for one in declarators if (value := one.child_by_field_name("value"))]
    role: PartRole = "value" if targets else "statement"
    if "function" in node.type or (len(values) == 1 and values[0].type in _FUNCTIONS):
        role = "helper"
    elif re.match(r"(?:\w+\.)?(?:before|after|setup|teardown)", _callee(call)):
        role = "hook"
    return Part(role, scope, nodes, tuple(_bound(targets)), inside=_blocks_of_tests(node, scope))


def _callee(call: Node) -> str:
    """`it.skip.each` for `it.skip.each(rows)(title)`."""
    names: list[str] = []
    node = call.child_by_field_name("function") if call.type == "call_expression" else None
    while node and node.type in ("call_expression", "member_expression"):
        if node.type == "member_expression":
            names.append(field_text(node, "property"))
        node = node.child_by_field_name("function") or node.child_by_field_name("object")
    return ".".join([source_of(node), *reversed(names)]) if node and node.type == "identifier" else ""


def _test_or_group(call: Node, scope: Scope) -> Part | None:
    callee = _callee(call)
    arguments = children_of(call.child_by_field_name("arguments")) if callee else []
    if not arguments:
        return None
    functions = [argument for argument in arguments if argument.type in _FUNCTIONS]
    body = functions[-1].child_by_field_name("body") if functions else None
    title = None if arguments[0] in functions else arguments[0]
    if _GROUP.fullmatch(callee) and body:
        name, pattern = _title(title, callee)
        return Part("group", scope, (call,), (name,), title, body, (body,), pattern)
    suite = _suites(scope.root).get(re.sub(r"\.(?:only|skip)$", "", callee))
    is_titled = len(arguments) > 1 or (title and title.type in ("string", "template_string"))
    if (suite is not None or _TEST.fullmatch(callee)) and (body or is_titled):
        name, pattern = _title(title, callee)
        return Part("test", scope, (call,), (name,), title, body, pattern=pattern, suite=suite or ())
    if body and title and title.type in ("string", "template_string") and _WRAPPER.fullmatch(callee):
        name, pattern = _title(title, callee)
        pattern = f"(?s:.*){pattern or re.escape(name)}(?s:.*)"  # it may add to the title
        if callee.startswith("describe"):
            return Part("group", scope, (call,), (name,), title, body, (body,), pattern)
        return Part("test", scope, (call,), (name,), title, body, pattern=pattern)
    return None


@lru_cache(maxsize=2)
def _suites(root: Node) -> dict[str, tuple[str, ...]]:
    """The file's own names for `test`, each with the suite that it stands for in uvu."""
    made = (
        r"""(\w+) = (?:suite(?:<.*>)?\((?:["'`](.*?)["'`])?|(?:test|it)\.extend\b|[^\n;]*\? *(?:it|test)\b)"""
    )
    found = re.findall(rf"\b(?:const|let|var) {made}", source_of(root))
    return {name: (title,) if title else () for name, title in found}


def _title(node: Node | None, callee: str) -> tuple[str, str]:
    """The title, and a pattern for it if it is computed."""
    if node is None:
        return "<anonymous>", ".*"
    pieces = _fixed_pieces(node)
    name = pieces[0] if len(pieces) == 1 else source_of(node).strip("`")
    if re.search(r"\.(?:each|for)\b", callee):
        pieces = [bit.replace("%%", "%") for piece in pieces for bit in _PLACEHOLDER.split(piece)]
    pattern = re.sub(r"(?:\0)+", "(?s:.*)", "\0".join(re.escape(piece) for piece in pieces))
    return name, pattern if len(pieces) > 1 else ""


def _fixed_pieces(title: Node) -> list[str]:
    """The text before, between and after what is computed."""

    def is_joined(node: Node) -> bool:
        return node.type in ("string", "template_string") or field_text(node, "operator") == "+"

    pieces = [""]
    for node in descend([title], is_joined):
        if node.type in ("string_fragment", "escape_sequence"):
            pieces[-1] += _unescape(source_of(node))
        elif not is_joined(node):
            pieces.append("")
    return pieces


def _unescape(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        if digits := escape[1] or escape[2] or escape[3]:
            return chr(int(digits, 16))
        return _ESCAPED.get(escape[4], escape[4])

    # Two escapes may be the halves of one character.
    return _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _blocks_of_tests(statement: Node, scope: Scope) -> tuple[Node, ...]:
    """The tests and groups within a loop, a condition or a function."""
    if not _MAY_HOLD_TESTS.search(statement.text or b""):
        return ()

    def is_part(node: Node) -> bool:
        return node.type == "call_expression" and _test_or_group(node, scope) is not None

    return tuple(filter(is_part, descend([statement], lambda node: not is_part(node))))


def _import(node: Node, source: str, targets: list[Node], scope: Scope) -> Part:
    module = re.sub(r"""require\(|["')]""", "", source)
    originals: dict[str, str] = {}
    for one in descend(targets, lambda one: one.type not in _RENAMING):
        if one.type in _RENAMING:
            both = children_of(one)
            originals[source_of(both[-1])] = source_of(both[0])
        elif one.type in _NAMES:
            originals[source_of(one)] = source_of(one)
    names = tuple(originals)
    origins = tuple(f"{module} {original}" for original in originals.values())
    return Part("import" if names else "statement", scope, (node,), names, origins=origins)


def _bound(targets: list[Node]) -> list[str]:
    return [source_of(node) for node in descend(targets) if node.type in _NAMES]


DIALECT = Dialect(
    read=_read,
    calls=frozenset({"call_expression"}),
    links={
        "call_expression": ("function", ""),
        "member_expression": ("object", "property"),
    },
    assignments={"variable_declarator": ("name", "value"), "assignment_expression": ("left", "right")},
    loops={"for_in_statement": "right"},
    lists=frozenset({"array", "object"}),
    functions=_FUNCTIONS | {"function_declaration", "method_definition"},
    assertion=re.compile(
        r"(?:^|\.)(?:assert(?!ions)\w*|should|expect(?:TypeOf|Type|Error|Assignable|NotAssignable)?)"
        r"(?:$|\.(?!assertions|hasAssertions|extend|addSnapshot))"
        r"|^(?:t|tt|st|t2|test|tap)\.(?:is|not|ok|true|false|truthy|falsy|like|regex|snapshot|same|match|type|has"
        r"|error|ifError|throws|rejects|resolves|equal|deep|strict|loose|doesNot)\w*$"
        r"|^(?:ok|equal|throws|rejects|(?:not)?(?:[dD]eep)?(?:[sS]trict)?Equal)$"
    ),
    failure=re.compile(r"^(?:(?:assert|t|expect|done|should)\.)?(?:fail|unreachable)$"),
    skip=re.compile(
        r"\b(?:it|test|describe|suite|context|this|t|ctx)(?:\.\w+)?\.(?:skip|todo|fixme|failing|fails|runIf)"
        r"|^x(?:it|test|describe|context)\b|\b(?:skip|todo):(?!false)"
    ),
    must_fail=re.compile(r"^[\w.]*\.(?:failing|failingIf|fails|todo)\b"),
    inverts=re.compile(r"^[\w.]*\.failing"),
    canary='if (Date.now()) throw new Error("{0}".concat("{1}"));',
    table_call=re.compile(r"\.(?:each|for|forEach|map)$"),
    swallows=re.compile("catch"),
    only=re.compile(r"^(?:[\w.]+\.only\b|f(?:it|describe)\b)|[{,]\s*only: *true"),
    shared_objects=frozenset({"global", "globalThis", "window", "process", "console", "Date", "Math"}),
)
