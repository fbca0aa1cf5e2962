"""A scripted model on loopback, for driving the real agent CLIs with no key and no network.

It speaks the streaming forms of Anthropic's Messages, OpenAI's Responses and Chat Completions, and Gemini's
generateContent. It keeps no state: the tool results in a request's history say how far the script is.
"""

import json
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from otto.sim.wire import Json

INPUT, CACHED, OUTPUT = 100, 1000, 20  # the tokens of every reply: fresh input, cache reads, output


@dataclass(frozen=True)
class Script:
    commands: Sequence[str] = ()  # shell commands, one a turn
    text: str = "Done."  # the closing words
    status: int = 200  # any other is answered in place of the closing words
    error: Json = field(default_factory=dict)  # of that answer. With status 200, it breaks off the stream.
    headers: Mapping[str, str] = field(default_factory=dict)  # of that answer


@dataclass(frozen=True)
class ModelRequest:
    path: str
    headers: dict[str, str]  # names in lower case
    body: Json
    prompt: str  # all that the user's side said
    results: list[str]  # of the commands so far


class Model:
    """`with Model(lambda prompt: Script(["make"], "Built.")) as model:` serves at `model.url`."""

    def __init__(self, script: Callable[[str], Script]) -> None:
        self.script = script
        self.requests: list[ModelRequest] = []
        self.plain: dict[str, Json] = {}  # fixed answers by path, such as a login's refresh

    def __enter__(self) -> Self:
        self._server = _Server(self)
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    def __init__(self, model: Model) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model = model

    def handle_error(self, request: Any, client_address: Any) -> None:
        """CLIs hang up whenever they like."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: _Server

    def do_GET(self) -> None:
        self._fail(426 if self.headers["upgrade"] else 404)  # 426 turns Codex from WebSockets to HTTP

    def do_POST(self) -> None:
        model, path = self.server.model, self.path.partition("?")[0]
        try:
            body = json.loads(self._body())
        except ValueError:
            body = {}
        prompt, results = "\n".join(_said(body)), list(_results(body))
        headers = {name.lower(): value for name, value in self.headers.items()}
        model.requests.append(ModelRequest(path, headers, body, prompt, results))
        if path in model.plain:
            return self._send(200, "application/json", json.dumps(model.plain[path]))
        speak = next((speak for end, speak in _FORMATS.items() if path.endswith(end)), None)
        if not speak:
            return self._fail(404)
        script = model.script(prompt)
        command = next(iter(script.commands[len(results) :]), None)
        if command is None and script.status != 200:
            return self._fail(script.status, script.error, script.headers)
        events = list(speak(body, command, script.text))
        if command is None and script.error:
            events = _broken_off(events[0], script.error)
        frames = (
            (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
            for event in events
        )
        return self._send(200, "text/event-stream", "".join(frames))

    def _body(self) -> bytes:
        if self.headers["transfer-encoding"] != "chunked":
            return self.rfile.read(int(self.headers["content-length"] or 0))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def _fail(self, status: int, error: Json | None = None, headers: Mapping[str, str] = {}) -> None:
        usual = {"type": "api_error", "code": status, "message": self.responses.get(status, ["Failed"])[0]}
        self._send(
            status, "application/json", json.dumps({"type": "error", "error": error or usual}), headers
        )

    def _send(self, status: int, kind: str, text: str, headers: Mapping[str, str] = {}) -> None:
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text.encode())))
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        """`Model.requests` is the log."""


def _history(body: Json) -> Iterator[tuple[str, Json]]:
    """Each part of each turn, with whose turn it is."""
    for turn in body.get("messages") or body.get("input") or body.get("contents") or ():
        parts = turn.get("content") or turn.get("parts") or [turn]
        for part in [{"text": parts}] if isinstance(parts, str) else parts:
            yield turn.get("role", ""), part


def _said(body: Json) -> Iterator[str]:
    return (part["text"] for role, part in _history(body) if role == "user" and "text" in part)


def _results(body: Json) -> Iterator[str]:
    for role, part in _history(body):
        if role == "tool":
            yield part.get("text", "")
        elif part.get("type") in ("tool_result", "function_call_output") or "functionResponse" in part:
            result = part.get("content") or part.get("output") or part.get("functionResponse")
            yield result if isinstance(result, str) else json.dumps(result)


def _id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex}"


def _is_opencode(body: Json) -> bool:
    """Whatever the API, its shell is `bash`, with the argument `command`."""
    return '"name": "todowrite"' in json.dumps(body.get("tools"))


def _broken_off(first: Json, error: Json) -> list[Json]:
    if first.get("type") == "response.created":
        return [first, {"type": "response.failed", "response": {**first["response"], "error": error}}]
    if first.get("type") == "message_start":
        return [first, {"type": "error", "error": error}]
    return [{"error": error}]


def _anthropic(body: Json, command: str | None, text: str) -> Iterator[Json]:
    usage = {"input_tokens": INPUT, "cache_read_input_tokens": CACHED, "output_tokens": OUTPUT}
    message: Json = {
        "id": _id("msg"),
        "type": "message",
        "role": "assistant",
        "model": body.get("model"),
        "content": [],
    }
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": text}
    if command is not None:
        name = "bash" if _is_opencode(body) else "Bash"
        block = {"type": "tool_use", "id": _id("toolu"), "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command})}
    stop = "end_turn" if command is None else "tool_use"
    yield {"type": "message_start", "message": {**message, "usage": {**usage, "output_tokens": 1}}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
    yield {"type": "message_stop"}


def _openai(body: Json, command: str | None, text: str) -> Iterator[Json]:
    item: Json = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    if command is not None:
        name, argument = ("bash", "command") if _is_opencode(body) else ("exec_command", "cmd")
        item = {
            "type": "function_call",
            "call_id": _id("call"),
            "name": name,
            "arguments": json.dumps({argument: command}),
            "status": "completed",
        }
    usage = {
        "input_tokens": INPUT + CACHED,
        "input_tokens_details": {"cached_tokens": CACHED},
        "output_tokens": OUTPUT,
        "total_tokens": INPUT + CACHED + OUTPUT,
    }
    response = {"id": _id("resp")}
    item["id"] = _id("item")
    yield {"type": "response.created", "response": response}
    if command is None:
        yield {"type": "response.output_item.added", "output_index": 0, "item": {**item, "content": []}}
        yield {"type": "response.output_text.delta", "item_id": item["id"], "delta": text}
    else:
        yield {"type": "response.output_item.added", "output_index": 0, "item": item}
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    yield {"type": "response.completed", "response": {**response, "usage": usage}}


def _chat(body: Json, command: str | None, text: str) -> Iterator[Json]:
    function = {"name": "bash", "arguments": json.dumps({"command": command})}
    call = {"index": 0, "id": _id("call"), "type": "function", "function": function}
    delta = {"content": text} if command is None else {"tool_calls": [call]}
    yield {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    usage = {
        "prompt_tokens": INPUT + CACHED,
        "prompt_tokens_details": {"cached_tokens": CACHED},
        "completion_tokens": OUTPUT,
        "total_tokens": INPUT + CACHED + OUTPUT,
    }
    stop = "stop" if command is None else "tool_calls"
    yield {"choices": [{"index": 0, "delta": {}, "finish_reason": stop}], "usage": usage}


def _gemini(body: Json, command: str | None, text: str) -> Iterator[Json]:
    call = {"name": "bash" if _is_opencode(body) else "run_shell_command", "args": {"command": command}}
    part = {"text": text} if command is None else {"functionCall": call}
    usage = {
        "promptTokenCount": INPUT + CACHED,
        "cachedContentTokenCount": CACHED,
        "candidatesTokenCount": OUTPUT,
        "totalTokenCount": INPUT + CACHED + OUTPUT,
    }
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    yield {"candidates": [candidate], "usageMetadata": usage}


_FORMATS = {
    "/messages": _anthropic,
    "/responses": _openai,
    "/chat/completions": _chat,
    ":streamGenerateContent": _gemini,
}
