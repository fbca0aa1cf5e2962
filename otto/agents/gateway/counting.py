"""Reading a reply as it passes, for its tokens and its error, in bounded memory."""

import re
from dataclasses import astuple, dataclass
from typing import Any

from otto.agents.gateway.admission import ModelCall
from otto.agents.stream import count, parse, text_at, value_at

LARGEST_EVENT = 8 << 20  # far more than a model can say in one reply
BYTES_PER_TOKEN = 4
_TELLING = re.compile(rb'"(?:usage|error"|blockReason")')
_WORDS = re.compile(rb'"(?:text|delta|partial_json|thinking|content|arguments)": ?"((?:[^"\\]++|\\.)*+)"')


@dataclass(frozen=True)
class Tokens:
    input: int = 0  # with those that were read from the cache or written to it
    output: int = 0  # with those of thinking
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0  # of `cache_write`
    web_searches: int = 0


def _tokens_in(call: ModelCall, event: dict[str, Any]) -> Tokens:
    if call.api == "gemini":
        usage = event.get("usageMetadata")
        return Tokens(
            input=count(usage, "promptTokenCount", "toolUsePromptTokenCount"),
            output=count(usage, "candidatesTokenCount", "thoughtsTokenCount"),
            cache_read=count(usage, "cachedContentTokenCount"),
        )
    usage = _in_any_wrapping(event, "usage")
    if call.api == "messages":
        return Tokens(
            input=count(usage, "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
            output=count(usage, "output_tokens"),
            cache_read=count(usage, "cache_read_input_tokens"),
            cache_write=count(usage, "cache_creation_input_tokens"),
            cache_write_1h=count(value_at(usage, "cache_creation"), "ephemeral_1h_input_tokens"),
            web_searches=count(value_at(usage, "server_tool_use"), "web_search_requests"),
        )
    given, made = ("prompt", "completion") if call.api == "chat" else ("input", "output")
    details = value_at(usage, f"{given}_tokens_details")
    return Tokens(
        input=count(usage, f"{given}_tokens"),
        output=count(usage, f"{made}_tokens"),
        cache_read=count(details, "cached_tokens"),
        cache_write=count(details, "cache_write_tokens"),
    )


def _is_the_end(call: ModelCall, event: dict[str, Any]) -> bool:
    """Of an event that has figures. Anthropic and Google send some along the way."""
    if call.api == "gemini":
        return "finishReason" in text_at(event, "candidates")
    return event.get("type") != "message_start"


def _in_any_wrapping(event: dict[str, Any], name: str) -> Any:
    return event.get(name) or value_at(event, "message", name) or value_at(event, "response", name)


class ReplyReader:
    def __init__(self, call: ModelCall) -> None:
        self.call = call
        self.model = ""  # as the reply names it
        self.error: dict[str, Any] | None = None  # one that came in the middle of a stream
        self.streamed = True
        self.complete = False
        self._reported = Tokens()
        self._billed = call.billed
        self._said = 0  # bytes of the model's own words
        self._event = bytearray()

    def feed(self, block: bytes) -> None:
        *lines, rest = block.split(b"\n") if self.streamed else [block]
        for line in lines:
            self._event += line
            self._read_event()
        self._event += rest[: max(LARGEST_EVENT - len(self._event), 0)]

    def finish(self) -> None:
        self._read_event()

    def refused(self) -> None:
        """No reply began, so nothing is billed."""
        self._billed = False

    def tokens(self) -> tuple[Tokens, bool]:
        """And whether they are a guess from sizes, for a reply that was cut off or gave no figures."""
        reported = self._reported
        if not self._billed or (self.error and not self._said) or (self.complete and reported.input):
            return reported, False
        given = reported.input or len(self.call.body) // BYTES_PER_TOKEN
        return _highest(reported, Tokens(given, self._said // BYTES_PER_TOKEN)), True

    def _read_event(self) -> None:
        text, self._event = self._event, bytearray()
        if self.call.api != "responses" or b'.delta"' in text or not self.streamed:  # its other events repeat
            self._said += sum(map(len, _WORDS.findall(text)))
        if not _TELLING.search(text):  # nearly every event of a stream
            return
        event = parse(text.removeprefix(b"data:").decode(errors="replace")) or {}
        # Every API reports totals so far, and not what was added since its last event.
        reported = _tokens_in(self.call, event)
        self._reported = _highest(self._reported, reported)
        if reported != Tokens() and _is_the_end(self.call, event):  # a CLI may hang up right after it
            self.complete = True
        model = _in_any_wrapping(event, "model") or text_at(event, "modelVersion")
        if isinstance(model, str) and model:
            self.model = model
        if error := _in_any_wrapping(event, "error"):
            self.error = {"error": error}
        elif event.get("type") == "error":
            self.error = {"error": event}
        elif reason := text_at(event, "promptFeedback", "blockReason"):
            self.error = {"error": {"type": "content_filter", "message": f"The prompt is blocked: {reason}."}}


def _highest(one: Tokens, other: Tokens) -> Tokens:
    return Tokens(*map(max, astuple(one), astuple(other)))
