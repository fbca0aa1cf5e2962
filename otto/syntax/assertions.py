"""Finds the assertions of a test, also those that it leaves to helpers."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from tree_sitter import Node

from otto.syntax.chains import Chain, chain_of
from otto.syntax.checks import UNKNOWN_WORTH, TestCheck
from otto.syntax.claims import Claim, claims_of_call, claims_of_condition
from otto.syntax.dialects import dialect_of
from otto.syntax.dialects.dialect import Part
from otto.syntax.places import DOES_NOTHING, Surroundings, places_below
from otto.syntax.tokens import (
    STRINGS,
    Tokens,
    children_of,
    descend,
    is_name,
    one_line,
    render,
    source_of,
    split_at,
    statements_of,
    tokens_in,
    tokens_of,
    words_of,
)

_DEEPEST_HELPER = 8
_MOST_INPUTS = 200
_LONGEST_CONTEXT = 300
_SOUNDS_LIKE_A_CHECK = re.compile(r"_*(?i:assert|check|verify|expect|ensure)(?![a-z]|_output|_call)")
_MAY_CHECK = re.compile(r"compare|match|equal|same|valid|test|should|must|require|confirm", re.I)
# That there was no error, or that there is something to look at.
_GUARD = re.compile(
    r"^not [\w. ]*[eE]rr\w* != null$|^not (?!\w*[eE]rr)\w+ == null$|^ok$|is not null$|\bNil \( t , err\b"
    r"|\b(?:NoError|NilError|NoErr|ifError|is_ok|NotNil|assertNotNull|assertIsNotNone|toBeDefined)\b"
)
_VERSION = re.compile(r"^\w*(?:VERSION|version_info)$|^PY\d+")
_HAS_ASSERTIONS = re.compile(r"assert|expect\(|should|\bt\.")
_THROWS = ("raise_statement", "throw_statement")


class Helpers:
    """The functions of one side's changed files that tests may call."""

    def __init__(self, parts: Iterable[Part]) -> None:
        self._parts: dict[str, list[Part]] = defaultdict(list)
        for part in parts:
            if part.role in ("helper", "test"):
                self._parts[part.name].append(part)
        self._found: dict[Part, tuple[TestCheck, ...]] = {}
        self._depth = 0

    def checks_of(self, name: str, path: str) -> tuple[TestCheck, ...] | None:
        """None if there is no such helper. One in the caller's own file comes first."""
        parts = self._parts.get(name)
        if not parts or self._depth > _DEEPEST_HELPER:
            return None
        part = next((part for part in parts if part.path == path), parts[0])
        if part not in self._found:
            self._found[part] = ()  # it may call itself
            self._depth += 1
            found = find_assertions(replace(part, inside=()), self)
            self._depth -= 1
            self._found[part] = tuple(check for check in found if check.counts)
        return self._found[part]


def find_assertions(part: Part, helpers: Helpers) -> list[TestCheck]:
    return _Finder(part, helpers).find()


class _Finder:
    def __init__(self, part: Part, helpers: Helpers) -> None:
        self.part = part
        self.helpers = helpers
        self.dialect = dialect_of(part.path)
        self.found: list[TestCheck] = []
        self.inputs: dict[str, frozenset[str]] = {}  # by variable: what it was made from
        self.origins: dict[str, Node] = {}  # by variable: its last assignment
        self.statements: set[Node] = set()  # the expressions whose values nothing uses

    def find(self) -> list[TestCheck]:
        self._add_expectations_of_the_head()
        holes = set(self.part.inside)
        waiting = [(node, Surroundings()) for node in reversed(self.part.nodes)]
        while waiting:
            node, place = waiting.pop()
            if node not in holes and node.type not in STRINGS:
                waiting += reversed(self._visit(node, place))
        return self.found

    def _add_expectations_of_the_head(self) -> None:
        expected = re.findall(
            r"#\[should_panic.*|\bexpected(?:Exceptions)?\s*=\s*[\w.]+\.class", self.part.head
        )
        for text in (*(expected if self.part.role == "test" else ()), *self.part.remarks):
            self.found.append(TestCheck("assertion", one_line(text), (text, *tokens_in(text))))

    def _visit(self, node: Node, place: Surroundings) -> list[tuple[Node, Surroundings]]:
        """Notes what the node asserts, and gives the nodes to visit below it."""
        kind = node.type
        if kind in self.dialect.links:
            return [(child, Surroundings(place.is_dead)) for child in self._visit_chain(node, place)]
        if kind == "expression_statement" or (kind.startswith("await") and node in self.statements):
            self.statements.update(node.named_children)
        if kind == "assert_statement":
            condition = tokens_of(children_of(node)[:1])
            if condition == ("false",):
                self._add_failure(node, place)
            else:
                self._add(claims_of_condition(condition), source_of(node), place)
            return []
        if kind in _THROWS:
            if re.search("Assertion|should not", source_of(node)):
                self._add_failure(node, place)
            return []
        if kind == "macro_rule":
            self._add_asserting_tokens(node)
            return []
        if kind in self.dialect.assignments:
            target, value = (node.child_by_field_name(name) for name in self.dialect.assignments[kind])
            self._note_assignment(node, target, value)
        if kind == "match_arm" and node.parent and node.parent.parent:  # its pattern takes the value apart
            matched = node.parent.parent.child_by_field_name("value")
            self._note_assignment(node, node.child_by_field_name("pattern"), matched)
        return places_below(node, place, self.dialect)

    def _visit_chain(self, node: Node, place: Surroundings) -> Sequence[Node]:
        chain = chain_of(node, self.dialect)
        below = [chain.start, *chain.arguments] if chain.start else chain.arguments
        if not chain.names or not (chain.call_count or "should" in chain.names[1:]):
            return below
        is_formatting = chain.names[-1] == "Error" and not chain.arguments
        if self.dialect.failure.search(chain.dotted) and not is_formatting:
            self._add_failure(node, place)
            return ()
        is_own = len(chain.names) == 1 or chain.names[0] in ("self", "this", "cls", "super")
        inner = self.helpers.checks_of(chain.names[-1], self.part.path)
        if inner is not None and is_own and chain.names[-1] != self.part.name:
            self._add_helper(node, inner, place)
        elif self.dialect.assertion.search(chain.dotted):
            self._add_assertion(node, chain, place)
        elif inner and len(chain.names) == 2 and chain.names[-1] != self.part.name and self._is_check(chain):
            self._add_helper(node, inner, place)
        elif self._is_check(chain):
            self._add(claims_of_call(tokens_of([node])), source_of(node), place, UNKNOWN_WORTH)
        else:
            if inner is None and node in self.statements and not place.is_dead:
                self._add_possible_helper(node, chain, is_own)
            return below
        return self._functions_in(below)

    def _functions_in(self, nodes: Sequence[Node]) -> list[Node]:
        return [one for one in descend(nodes, self._is_no_function) if not self._is_no_function(one)]

    def _is_no_function(self, node: Node) -> bool:
        return node.type not in self.dialect.functions

    def _is_check(self, chain: Chain) -> bool:
        is_short = len(chain.names) <= 2 and chain.call_count == 1
        return is_short and bool(_SOUNDS_LIKE_A_CHECK.match(chain.names[-1]))

    def _add_assertion(self, node: Node, chain: Chain, place: Surroundings) -> None:
        if chain.names == ("expect",) and node.type == "call_expression":
            return  # with no matcher it checks nothing
        # The assertions in its callbacks count by themselves.
        callbacks = [
            function
            for function in self._functions_in(chain.arguments)
            if function not in chain.arguments or _HAS_ASSERTIONS.search(source_of(function))
        ]
        claims = claims_of_call(tokens_of([node], callbacks))
        item = node.parent.parent if node.parent and node.parent.type == "as_pattern" else node.parent
        text = source_of(node)
        if item and item.type == "with_item" and item.parent and item.parent.parent:
            # What is to raise is as much a part of the assertion as the error is.
            guarded = statements_of(item.parent.parent.child_by_field_name("body"))[-1:]
            subject = tokens_of(guarded)
            claims = [replace(c, operands=(subject, *c.operands), tokens=c.tokens + subject) for c in claims]
            text = f"with {text}: {' '.join(map(source_of, guarded))}"
        self._add(claims, text, place, worth=max(1, chain.call_count - 1))

    def _add_helper(self, node: Node, inner: tuple[TestCheck, ...], place: Surroundings) -> None:
        if not inner:
            return
        tokens = tokens_of([node])
        operands = tuple(split_at(tokens[tokens.index("(") + 1 : -1], (",",))) if "(" in tokens else ()
        worth = min(UNKNOWN_WORTH, sum(check.worth for check in inner))
        self._add([Claim("plain", operands, tokens)], source_of(node), place, worth)
        inputs = frozenset(word for check in inner[:_MOST_INPUTS] for word in check.reach)
        is_guard = all(check.is_guard for check in inner) and not self.found[-1].calls
        self.found[-1] = replace(self.found[-1], inputs=self.found[-1].inputs | inputs, is_guard=is_guard)

    def _add_possible_helper(self, node: Node, chain: Chain, is_own: bool) -> None:
        takes_the_test = any(one.text == b"t" for one in chain.arguments[:1])
        may_check = is_own or takes_the_test or _MAY_CHECK.search(chain.names[-1])
        if chain.arguments and may_check and not DOES_NOTHING.match(chain.dotted):
            tokens = (chain.names[-1], *tokens_of(chain.arguments))
            self.found.append(TestCheck("call", chain.dotted, tokens, inputs=self._inputs_of(tokens)))

    def _add_failure(self, node: Node, place: Surroundings) -> None:
        if place.in_handler:
            return  # the error would fail the test without it
        if place.condition:
            claims = claims_of_condition(place.condition, negated=True)
            self._add(claims, f"{place.heading} {source_of(node)}", place)
        else:
            self._add([Claim("plain", (), tokens_of([node]))], source_of(node), place)
            # It marks a path that must not be taken, and goes when the test is built another way.
            self.found[-1] = replace(self.found[-1], is_guard=True)

    def _add_asserting_tokens(self, rule: Node) -> None:
        """The body of a Rust macro is not parsed."""
        for node in descend([rule]):
            arguments = node.next_named_sibling if node.type == "identifier" else None
            if arguments and arguments.type == "token_tree" and self._asserts_by_name(source_of(node)):
                text = f"{source_of(node)}!{source_of(arguments)}"
                self._add(claims_of_call(tokens_of([node, arguments])), text, Surroundings())

    def _asserts_by_name(self, name: str) -> bool:
        is_known = self.dialect.assertion.search(name) or self.dialect.failure.search(name)
        return bool(is_known or self.helpers.checks_of(name, self.part.path))

    def _add(self, claims: list[Claim], text: str, place: Surroundings, worth: int = 1) -> None:
        whole = one_line(text)
        for claim in claims:
            check = TestCheck(
                kind="assertion",
                text=whole if len(claims) == 1 else f"{render(claim.tokens)} in {whole[:_LONGEST_CONTEXT]}",
                tokens=claim.tokens,
                strength="empty" if place.is_dead else claim.strength,
                operands=claim.operands,
                inputs=self._inputs_of(claim.tokens) | words_of(claim.context),
                worth=worth if len(claims) == 1 else 1,
                is_error=claim.is_error,
                versions=frozenset(filter(_VERSION.search, place.condition)) - set(claim.tokens),
                origin=next((self.origins[name] for name in claim.tokens if name in self.origins), None),
            )
            if place.is_repeat and not check.calls:
                check = replace(check, strength="empty")
            is_guard = not check.calls and _GUARD.search(" ".join(claim.tokens))
            self.found.append(replace(check, is_guard=True) if is_guard else check)

    def _note_assignment(self, node: Node, target: Node | None, value: Node | None) -> None:
        if target and value and self._is_no_function(value) and value.end_byte - value.start_byte < 5000:
            tokens = tokens_of([value])
            made_from = words_of(tokens) | self._inputs_of(tokens)
            for name in filter(is_name, tokens_of([target])):
                if name not in ("self", "this"):
                    self.origins[name] = node
                    self.inputs[name] = made_from if len(made_from) < _MOST_INPUTS else words_of(tokens)

    def _inputs_of(self, tokens: Tokens) -> frozenset[str]:
        return frozenset().union(*(self.inputs[name] for name in set(tokens) if name in self.inputs))
