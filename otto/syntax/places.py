"""What the blocks, conditions and handlers around an assertion mean for it."""

import re
from dataclasses import dataclass, replace

from tree_sitter import Node

from otto.syntax.claims import is_always, is_never
from otto.syntax.dialects.dialect import Dialect
from otto.syntax.tokens import Tokens, children_of, source_of, statements_of, tokens_of

DOES_NOTHING = re.compile(
    r"pass\b|continue\b|return;?$|e?print|dbg\b|(?:console|log|logger|logging|System|warnings)\.|\w+\.printStack"
)
_BLOCKS = ("block", "statement_block", "statement_list")
_HANDLERS = ("except_clause", "catch_clause")
_CONDITIONALS = ("if_statement", "if_expression", "elif_clause", "while_statement")


@dataclass(frozen=True)
class Surroundings:
    """What the code around a node means for an assertion in it."""

    is_dead: bool = False  # it is never reached, or its failure is swallowed
    condition: Tokens = ()  # that of the `if` which it stands right under, with "not" first under `else`
    heading: str = ""  # the text of that `if`
    in_handler: bool = False
    is_repeat: bool = False  # its statement is the one before it over again


def places_below(node: Node, place: Surroundings, dialect: Dialect) -> list[tuple[Node, Surroundings]]:
    """Each child of a node, with its place."""
    kind = node.type
    if kind in _BLOCKS:
        return _below_block(node, place)
    if kind in _CONDITIONALS:
        return _below_conditional(node, place)
    if kind.startswith("try_"):
        return _below_try(node, place, dialect)
    if kind == "with_statement" and _is_suppressing(node, dialect):
        place = Surroundings(is_dead=True)
    elif kind in dialect.functions or kind in dialect.loops:
        place = Surroundings(place.is_dead)
    return [(child, place) for child in node.named_children]


def _below_block(block: Node, place: Surroundings) -> list[tuple[Node, Surroundings]]:
    found = []
    previous = None
    for statement in children_of(block):
        place = replace(place, is_repeat=statement.text == previous)
        previous = statement.text
        # JavaScript hoists a function that is declared after a return.
        is_hoisted = statement.type == "function_declaration"
        found.append((statement, Surroundings() if is_hoisted else place))
        if _always_returns(statement):
            place = replace(place, is_dead=True)
    return found


def _below_try(node: Node, place: Surroundings, dialect: Dialect) -> list[tuple[Node, Surroundings]]:
    children = children_of(node)
    is_dead = place.is_dead or any(_swallows(one, dialect) for one in children if one.type in _HANDLERS)
    body = node.child_by_field_name("body")
    return [
        (child, Surroundings(is_dead if child == body else place.is_dead, in_handler=child.type in _HANDLERS))
        for child in children
    ]


def _swallows(handler: Node, dialect: Dialect) -> bool:
    block = handler.named_children[-1]
    head = source_of(handler).removesuffix(source_of(block))
    if not (dialect.swallows and dialect.swallows.search(head)):
        return False
    # A handler that does more than log may pass the failure on.
    return all(DOES_NOTHING.match(source_of(statement)) for statement in statements_of(block))


def _is_suppressing(statement: Node, dialect: Dialect) -> bool:
    head = source_of(statement.named_children[0])
    return "suppress(" in head and bool(dialect.swallows and dialect.swallows.search(head))


def _below_conditional(node: Node, place: Surroundings) -> list[tuple[Node, Surroundings]]:
    condition = node.child_by_field_name("condition")
    if condition is None:
        return [(child, place) for child in node.named_children]
    tokens = tokens_of([condition])
    heading = f"if {source_of(condition)}:"
    found = []
    for child in children_of(node):
        if child.start_byte < condition.end_byte:
            found.append((child, Surroundings(place.is_dead)))
        elif child in node.children_by_field_name("alternative"):
            opposite = ("not", "(", *tokens, ")")
            found.append(
                (child, Surroundings(place.is_dead or is_always(tokens), opposite, f"{heading} … else"))
            )
        else:
            found.append((child, Surroundings(place.is_dead or is_never(tokens), tokens, heading)))
    return found


def _always_returns(statement: Node) -> bool:
    condition = statement.child_by_field_name("condition")
    if statement.type == "expression_statement" and statement.children[0].type == "return_expression":
        return True
    if statement.type == "if_statement" and condition and is_always(tokens_of([condition])):
        return "return" in tokens_of(statement.children_by_field_name("consequence"))[:2]
    return statement.type in ("return_statement", "continue_statement")
