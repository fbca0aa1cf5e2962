"""Where a model is, and what Otto shows there to be let in."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol

SHORTEST_SECRET = 8  # a local model's key is a placeholder such as "x" or "none", which any text may hold
Api = Literal["messages", "responses", "chat", "gemini"]  # Anthropic's, OpenAI's two, and Google's


class Credential(Protocol):
    def token(self) -> str:
        """Raises Outage if there is none that could work."""

    def headers(self) -> dict[str, str]:
        """What must go with the token."""

    def renew(self, refused: str) -> bool:
        """The service did not take that token. True if there is another now."""

    def is_in(self, text: str) -> bool: ...


@dataclass(frozen=True)
class Key:
    value: str = field(repr=False)

    def token(self) -> str:
        return self.value

    def headers(self) -> dict[str, str]:
        return {}

    def renew(self, refused: str) -> bool:
        return False

    def is_in(self, text: str) -> bool:
        return len(self.value) >= SHORTEST_SECRET and self.value in text


@dataclass(frozen=True)
class Service:
    provider: str  # as the price list calls it
    url: str  # a request's path is added to it
    credential: Credential
    other_urls: Mapping[Api, str] = field(default_factory=dict)  # where it serves an API elsewhere

    def url_for(self, api: Api) -> str:
        return self.other_urls.get(api, self.url).rstrip("/")
