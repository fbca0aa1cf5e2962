"""Which requests may go to the model: its own endpoints, with nothing that makes the vendor act elsewhere."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from otto.agents.gateway.service import Api
from otto.agents.stream import count, text_at

_GEMINI_MODEL = r"/models/(?P<model>\w[\w.-]*)"
# Each endpoint, its API, and whether a call of it is billed.
ENDPOINTS: tuple[tuple[str, Api, bool], ...] = (
    ("/messages", "messages", True),
    ("/messages/count_tokens", "messages", False),
    ("/responses(/compact)?", "responses", True),
    ("/chat/completions", "chat", True),
    (f"{_GEMINI_MODEL}:(generateContent|streamGenerateContent)", "gemini", True),
    (f"{_GEMINI_MODEL}:countTokens", "gemini", False),
)
_VERSION, _QUERY = r"(/v1|/v1beta|/v1alpha)?", r"(\?(beta=true|alt=sse))?"

# Names are compared in lower case and without underscores, since Google takes either spelling.
# These tools run in the CLI, or only choose among those that do. Any other runs at the vendor.
OWN_TOOLS = re.compile(
    r"function(declarations)?|custom|namespace|localshell|applypatch|toolsearch.*|(bash|texteditor|memory)\d+"
)
WEB_TOOLS = re.compile(r"web(search|fetch).*|googlesearch.*|urlcontext")
VENDOR_FIELDS = ("mcpservers", "container", "background", "prompt", "cachedcontent")
WEB_FIELDS = ("websearchoptions", "searchparameters", "plugins")
# The fields through which a request holds its messages. Under any other is the data of a tool.
HOLDERS = ("messages", "input", "contents", "content", "parts", "output", "system", "systeminstruction")
PARTS = ("source", "imageurl", "videourl", "file", "filedata", "functionresponse")
ADDRESSES = ("url", "imageurl", "fileurl", "fileuri", "filedata")

GREETING = "Answer with the word OK, and use no tool."
_SHORT_TALK: dict[Api, dict[str, Any]] = {
    "messages": {"messages": [{"role": "user", "content": GREETING}]},
    "chat": {"messages": [{"role": "user", "content": GREETING}]},
    "responses": {"input": [{"role": "user", "content": [{"type": "input_text", "text": GREETING}]}]},
    "gemini": {"contents": [{"role": "user", "parts": [{"text": GREETING}]}]},
}


class NotRelayed(Exception):
    """The status and the sentence that the CLI gets."""


@dataclass(frozen=True)
class ModelCall:
    """A request that was admitted."""

    api: Api
    path: str
    headers: Mapping[str, str]  # names in lower case
    body: bytes
    model: str
    billed: bool
    tier: Mapping[str, str]  # what it asks for that changes the price
    most_output: int  # tokens; 0 if it does not say

    def without_the_ticket(self) -> "ModelCall":
        """The same request, with a greeting in place of the conversation."""
        return replace(self, body=json.dumps(json.loads(self.body) | _SHORT_TALK[self.api]).encode())


def admit(path: str, headers: Mapping[str, str], body: bytes, *, web: bool) -> ModelCall:
    """`web` says that the network is open anyway. Raises NotRelayed."""
    api, billed, named = _endpoint(path)
    fields = _parsed(body)
    model = named or text_at(fields, "model")
    try:
        at_the_vendor = list(_vendor_features(api, fields))
        on_the_web = list(_web_features(api, fields, model))
    except RecursionError:
        raise NotRelayed(400, "The request is nested too deeply.") from None
    if at_the_vendor:
        raise NotRelayed(400, f"Otto does not relay {at_the_vendor[0][:80]}, which runs at the vendor.")
    if on_the_web and not web:
        raise NotRelayed(400, f"Otto relays {on_the_web[0][:80]} only with network.open.")
    tier = {name: text_at(fields, name) for name in ("service_tier", "speed") if fields.get(name)}
    most_output = count(fields, "max_tokens", "max_output_tokens", "max_completion_tokens")
    most_output += count(fields.get("generationConfig"), "maxOutputTokens")
    return ModelCall(api, path, headers, body, model, billed, tier, most_output)


def _endpoint(path: str) -> tuple[Api, bool, str]:
    for pattern, api, billed in ENDPOINTS:
        if match := re.fullmatch(_VERSION + pattern + _QUERY, path, re.ASCII):
            return api, billed, match.groupdict().get("model", "")
    raise NotRelayed(404, "Otto relays only the model's own endpoints.")


def _parsed(body: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(body, object_pairs_hook=_each_once)
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise NotRelayed(400, "The request is not a JSON object that names each field once.")
    return fields


def _each_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Of a field that is given twice, the vendor might read the one that Otto did not."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("a field is given twice")
    return fields


def _plain(name: str) -> str:
    return name.lower().replace("_", "")


def _vendor_features(api: Api, fields: dict[str, Any]) -> Iterator[str]:
    yield from (name for name, value in fields.items() if value and _plain(name) in VENDOR_FIELDS)
    for kind in _tool_kinds(api, fields):
        if not OWN_TOOLS.fullmatch(_plain(kind)) and not WEB_TOOLS.fullmatch(_plain(kind)):
            yield kind


def _web_features(api: Api, fields: dict[str, Any], model: str) -> Iterator[str]:
    yield from (name for name, value in fields.items() if value is not None and _plain(name) in WEB_FIELDS)
    yield from (kind for kind in _tool_kinds(api, fields) if WEB_TOOLS.fullmatch(_plain(kind)))
    if re.search(r":online|-search|sonar|compound", model):  # these search with no tool
        yield f"the model {model}"
    for part in _parts(fields):
        for name, value in part.items():
            if _plain(name) in ADDRESSES and isinstance(value, str) and re.match(r"\s*\w+://", value):
                yield "a file by its address"


def _parts(value: Any) -> Iterator[dict[str, Any]]:
    """The request, its messages, and what those are made of."""
    if isinstance(value, list):
        for item in value:
            yield from _parts(item)
    elif isinstance(value, dict):
        yield value
        for name, inner in value.items():
            is_data = name == "input" and value.get("type") == "tool_use"
            if _plain(name) in (*HOLDERS, *PARTS) and not is_data:
                yield from _parts(inner)


def _tool_kinds(api: Api, fields: dict[str, Any]) -> Iterator[str]:
    """OpenAI also takes tools among the messages."""
    for part in _parts(fields):
        yield from _kinds_in(api, part.get("tools"))


def _kinds_in(api: Api, tools: Any) -> Iterator[str]:
    for tool in tools if isinstance(tools, list) else [tools]:
        if not isinstance(tool, dict):
            continue
        if api == "gemini":  # it names the kind by a field
            yield from tool
        elif tool.get("type"):
            yield text_at(tool, "type")
        yield from _kinds_in(api, tool.get("tools"))
