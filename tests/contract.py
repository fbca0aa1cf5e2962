"""Holds what a client sent against GitHub's published GraphQL schema and REST description.

The stand-in could share a mistake with Otto. These two files come from GitHub, so they cannot.
"""

import json
import os
import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import graphql
from jsonschema import Draft4Validator

from otto.sim.graph import outline
from tests.needs import NODE_MODULES, pinned

# Parameters whose values may hold a raw slash.
_SLASHED = {"ref", "branch", "name", "path", "basehead"}
_NOISE = {"description", "example", "examples"}
_documents = {}


def check(requests):
    """Fail if GitHub's descriptions do not allow one of the requests that a hub has logged."""
    found = {f"{request}: {problem}" for request in list(requests) for problem in problems(request)}
    assert not found, "GitHub would not accept:\n" + "\n".join(sorted(found))


def problems(request):
    if request.kind == "graphql":
        body = request.body or {}
        return graphql_problems(body.get("query", ""), body.get("variables") or {})
    return _rest_problems(request) if request.kind == "rest" else []


def graphql_problems(query, variables=None):
    key = outline(query)
    if key not in _documents:
        _documents[key] = _validated(query)
    errors, definitions = _documents[key]
    if errors or variables is None:
        return errors
    coerced = graphql.get_variable_values(real_schema(), definitions, variables)
    return [error.message for error in coerced] if isinstance(coerced, list) else []


def _validated(query):
    try:
        document = graphql.parse(query, no_location=True)
    except graphql.GraphQLError as error:
        return [error.message], ()
    if errors := graphql.validate(real_schema(), document):
        return [error.message for error in errors], ()
    return [], graphql.get_operation_ast(document).variable_definitions or ()


@cache
def real_schema():
    text = _distilled("@octokit/graphql-schema/schema.graphql", _without_prose)
    return graphql.build_schema(text, no_location=True, assume_valid=True)


def _without_prose(text):
    return re.sub(r"\s+", " ", re.sub(r'(?s)""".*?"""', "", text))


def _rest_problems(request):
    # GitHub's own redirects and page links name a repository by its id.
    path = re.sub(r"^/repositories/\d+", "/repos/owner/name", request.path)
    operation = _operation(request.method, path)
    if not operation:
        return ["no such operation"]
    found = []
    for name, value in request.query.items():
        if name in operation["query"]:
            schema = operation["query"][name]
            found += _violations(schema, _typed(value, schema))
        elif not (name == "after" and path != request.path):  # the cursor of a page link
            found.append(f"no such query parameter: {name}")
    if request.body is None:
        return found + (["a JSON body is required"] if operation["required"] else [])
    if operation["body"] is None:
        return found + (["takes no body"] if request.body else [])
    if isinstance(request.body, dict) and (known := _fields(operation["body"])):
        # GitHub ignores an unknown field, which would hide a misspelt one.
        found += [f"no such field: {name}" for name in request.body.keys() - known]
    return found + _violations(operation["body"], request.body)


def _violations(schema, value):
    return [error.message[:300] for error in Draft4Validator(schema).iter_errors(value)]


def _typed(value, schema):
    if schema.get("type") == "integer" and value.isdecimal():
        return int(value)
    return {"true": True, "false": False}.get(value, value) if schema.get("type") == "boolean" else value


def _fields(schema):
    options = [option for key in ("oneOf", "anyOf", "allOf") for option in schema.get(key, [])]
    return set(schema.get("properties", {})).union(*map(_fields, options))


@cache
def _operation(method, path):
    parts = [unquote(part) for part in path.split("/")]
    fitting = [one for one in _operations() if one["method"] == method and _fits(one["path"], parts, one)]
    return max(fitting, key=lambda one: sum("{" not in part for part in one["path"]), default=None)


def _fits(template, parts, operation):
    if not template or not parts:
        return not template and not parts
    if not template[0].startswith("{"):
        return template[0] == parts[0] and _fits(template[1:], parts[1:], operation)
    name = template[0].strip("{}")
    if not parts[0] or (name in operation["numbers"] and not parts[0].isdecimal()):
        return False
    widths = range(1, len(parts) + 1) if name in _SLASHED else [1]
    return any(_fits(template[1:], parts[width:], operation) for width in widths)


@cache
def _operations():
    return json.loads(_distilled("@octokit/openapi/generated/api.github.com.json", _requests_only))


def _requests_only(text):
    description = json.loads(text)

    def plain(node, names=False):
        """References followed, prose dropped, and OpenAPI's `nullable` said in JSON Schema."""
        if isinstance(node, list):
            return [plain(one) for one in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            _, section, kind, name = node["$ref"].split("/")
            return plain(description[section][kind][name])
        kept = {key: value for key, value in node.items() if names or key not in _NOISE}
        kept = {key: plain(value, key == "properties" and not names) for key, value in kept.items()}
        return {"anyOf": [kept, {"type": "null"}]} if kept.get("nullable") is True else kept

    operations = []
    for path, methods in description["paths"].items():
        for method, operation in methods.items():
            given, body = plain(operation.get("parameters", [])), plain(operation.get("requestBody", {}))
            operations.append(
                {
                    "method": method.upper(),
                    "path": path.split("/"),
                    "numbers": [one["name"] for one in given if one["schema"].get("type") == "integer"],
                    "query": {one["name"]: one["schema"] for one in given if one["in"] == "query"},
                    "required": body.get("required", False),
                    "body": body.get("content", {}).get("application/json", {}).get("schema"),
                }
            )
    return json.dumps(operations)


def _distilled(source, distil):
    """Made once for each version of the source and of this file, and shared by all test processes."""
    path = pinned(source)
    version = f"{path.stat().st_size}-{path.stat().st_mtime_ns}-{Path(__file__).stat().st_mtime_ns}"
    kept = NODE_MODULES / ".cache" / f"{path.name}-{version}"
    if not kept.exists():
        kept.parent.mkdir(exist_ok=True)
        draft = kept.with_name(f"{kept.name}.{os.getpid()}")
        draft.write_text(distil(path.read_text(encoding="utf-8")), encoding="utf-8")
        draft.replace(kept)
    return kept.read_text(encoding="utf-8")
