"""The GraphQL endpoint.

graphql-core parses and validates. The walk over the data is done here, because the library's general
executor takes several times as long, and that would show in every benchmark.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import graphql
from graphql import FieldNode, FragmentDefinitionNode, FragmentSpreadNode, InlineFragmentNode

from otto.sim.hosting import Hosting
from otto.sim.nodes import FieldError, Nodes
from otto.sim.state import Token
from otto.sim.wire import Json, Request, Response, stamp

_SHARED = {
    "TEXT": """author: Actor, authorAssociation: CommentAuthorAssociation!, body: String!, bodyHTML: HTML!
        createdAt: DateTime!, editor: Actor, fullDatabaseId: BigInt, id: ID!, lastEditedAt: DateTime
        publishedAt: DateTime, reactionGroups: [ReactionGroup!]
        userContentEdits(PAGE): UserContentEditConnection, viewerDidAuthor: Boolean!""",
    "PAGE": "after: String, before: String, first: Int, last: Int",
    "COUNT": "pageInfo: PageInfo!, totalCount: Int!",
}
_NEWER = (
    "blockedBy",
    "issueDependenciesSummary",
    "closedByPullRequestsReferences",
    "subIssues",
    "parent",
    "hasPullRequestsEnabled",
)
_valid: set[tuple[str, bool]] = set()


@cache
def schema(enterprise: bool = False) -> graphql.GraphQLSchema:
    text = re.sub("#.*", "", files("otto.sim").joinpath("schema.graphql").read_text())
    for name, fields in _SHARED.items():
        text = re.sub(rf"\b{name}\b", fields, text)
    if enterprise:
        text = re.sub(rf"\n  ({'|'.join(_NEWER)})\b.*", "", text)
    return graphql.build_schema(text, no_location=True, assume_valid=True)


def outline(query: str) -> str:
    """The same for documents that differ only in the issues they ask for, which are equally valid."""
    seen: dict[str, int] = {}
    asked = re.compile(r"\b([a-z]+)(\d{1,9}): (\w+)\(number: \2\)")
    return asked.sub(lambda m: f"{m[1]}#{seen.setdefault(m[2], len(seen))}: {m[3]}", query)


@lru_cache(maxsize=512)
def _parse(query: str) -> graphql.DocumentNode:
    return graphql.parse(query, no_location=True)


def serve(hub: Hosting, request: Request, token: Token) -> tuple[Response, int]:
    """The answer, and its cost in points."""
    body = request.body if isinstance(request.body, dict) else {}
    query, variables, types = str(body.get("query", "")), body.get("variables") or {}, schema(hub.enterprise)
    try:
        document = _parse(query)
        if (key := (outline(query), hub.enterprise)) not in _valid:
            if errors := graphql.validate(types, document):
                return Response(200, {"errors": [_in_githubs_words(error.message) for error in errors]}), 1
            _valid.add(key)
        walk = _Walk(types, document, variables)
        cost = walk.cost()
    except graphql.GraphQLError as error:
        return Response(200, {"errors": [{"message": error.message}]}), 1
    except FieldError as error:
        return Response(200, {"errors": [{"type": error.type, "message": str(error)}]}), 1
    quota, limit = hub.quota(token.user.login, "graphql"), hub.limits["graphql"]
    budget = {
        "cost": cost,
        "limit": limit,
        "remaining": limit - quota.used - cost,
        "resetAt": stamp(quota.reset),
    }
    root = Nodes(hub, token, request.origin).query() | {"rateLimit": {"__typename": "RateLimit", **budget}}
    data = walk.complete(root, walk.root, ())
    return Response(200, {"data": data, "errors": walk.errors} if walk.errors else {"data": data}), cost


def _in_githubs_words(message: str) -> Json:
    if unknown := re.match(r"Cannot query field '(\w+)' on type '(\w+)'", message):
        field, type = unknown.groups()
        extensions = {"code": "undefinedField", "typeName": type, "fieldName": field}
        return {"message": f"Field '{field}' doesn't exist on type '{type}'", "extensions": extensions}
    return {"message": message}


class _Field:
    """One key of the answer, with the fields under it worked out once for each type."""

    def __init__(self, name: str, arguments: Json) -> None:
        self.name, self.arguments = name, arguments
        self.selections: list[graphql.SelectionNode] = []
        self.children: dict[str, dict[str, _Field]] = {}


class _Walk:
    def __init__(self, types: graphql.GraphQLSchema, document: graphql.DocumentNode, given: Json) -> None:
        operation = graphql.get_operation_ast(document)
        if not operation or operation.operation != graphql.OperationType.QUERY:
            raise graphql.GraphQLError("The stand-in serves one query at a time, and no mutations.")
        definitions = operation.variable_definitions or ()
        if isinstance(problems := graphql.get_variable_values(types, definitions, given), list):
            raise problems[0]
        defaults = {one.variable.name.value: one.default_value for one in definitions if one.default_value}
        self.variables = {
            name: graphql.value_from_ast_untyped(node) for name, node in defaults.items()
        } | given
        self.types = types
        self.fragments = {
            d.name.value: d for d in document.definitions if isinstance(d, FragmentDefinitionNode)
        }
        self.errors: list[Json] = []
        self.root = _Field("query", {})
        self.root.selections += operation.selection_set.selections

    def cost(self) -> int:
        connections = list(self._connections(self.root, "Query", 1))
        if (nodes := sum(parents * size for parents, size in connections)) > 500_000:
            message = (
                f"This query requests up to {nodes:,} possible nodes which exceeds the limit of 500,000."
            )
            raise FieldError("MAX_NODE_LIMIT_EXCEEDED", message)
        return max(1, round(sum(parents for parents, _ in connections) / 100))

    def complete(self, value: Any, field: _Field, path: tuple[str | int, ...]) -> Any:
        if value is None:
            return None
        if isinstance(value, list):
            return [self.complete(one, field, (*path, index)) for index, one in enumerate(value)]
        result = {}
        for key, child in self._children(field, value["__typename"]).items():
            found = value[child.name]
            try:
                if callable(found):
                    found = found(**child.arguments)
            except FieldError as error:
                self.errors.append({"type": error.type, "path": [*path, key], "message": str(error)})
                found = None
            result[key] = self.complete(found, child, (*path, key)) if child.selections else found
        return result

    def _connections(self, field: _Field, type: str, parents: int) -> Iterator[tuple[int, int]]:
        definition: Any = self.types.type_map[type]
        for child in self._children(field, type).values():
            if not child.selections:
                continue
            inner: Any = graphql.get_named_type(definition.fields[child.name].type)
            size = 1
            if inner.name.endswith("Connection"):
                size = _page_size(child)
                yield parents, size
            for one in self.types.get_possible_types(inner) if graphql.is_abstract_type(inner) else [inner]:
                yield from self._connections(child, one.name, parents * size)

    def _children(self, field: _Field, type: str) -> dict[str, _Field]:
        if type not in field.children:
            children = field.children[type] = {}
            for node in self._flatten(field.selections, type):
                key = (node.alias or node.name).value
                child = children.setdefault(key, _Field(node.name.value, self._arguments(node)))
                child.selections += node.selection_set.selections if node.selection_set else ()
        return field.children[type]

    def _flatten(self, selections: Any, type: str) -> Iterator[FieldNode]:
        for node in selections:
            switches = {one.name.value: self._arguments(one).get("if") for one in node.directives or ()}
            if switches.get("skip") or switches.get("include") is False:
                continue
            if not isinstance(node, FragmentSpreadNode | InlineFragmentNode):
                yield node
                continue
            fragment = self.fragments[node.name.value] if isinstance(node, FragmentSpreadNode) else node
            on: Any = self.types.type_map[
                fragment.type_condition.name.value if fragment.type_condition else type
            ]
            if on.name == type or (
                graphql.is_abstract_type(on) and self.types.is_sub_type(on, self.types.type_map[type])
            ):
                yield from self._flatten(fragment.selection_set.selections, type)

    def _arguments(self, node: Any) -> Json:
        values = {
            a.name.value: graphql.value_from_ast_untyped(a.value, self.variables)
            for a in node.arguments or ()
        }
        return {name: value for name, value in values.items() if value not in (None, graphql.Undefined)}


def _page_size(field: _Field) -> int:
    sizes: list[int] = [field.arguments[end] for end in ("first", "last") if end in field.arguments]
    if len(sizes) != 1:
        message = f"You must provide either `first` or `last` to paginate the `{field.name}` connection."
        raise FieldError("MISSING_PAGINATION_BOUNDARIES", message)
    if not 1 <= sizes[0] <= 100:
        message = f"Requesting {sizes[0]} records on `{field.name}` exceeds the limit of 100 records."
        raise FieldError("EXCESSIVE_PAGINATION", message)
    return sizes[0]
