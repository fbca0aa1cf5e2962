"""What crosses the wire: a request as the log keeps it, and the answer to it."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

Json = dict[str, Any]
NOTHING = "0" * 40


class Update(NamedTuple):
    """One ref of a push. `old` is NOTHING for a new ref, and `new` for a deleted one."""

    old: str
    new: str
    ref: str


@dataclass(eq=False)
class Request:
    method: str
    path: str  # still percent-encoded, and without an Enterprise Server's /api/v3
    query: dict[str, str]
    headers: dict[str, str] = field(repr=False)  # names in lower case
    data: bytes = field(repr=False)
    kind: Literal["rest", "graphql", "git", "web"] = "rest"
    origin: str = field(default="", repr=False)  # the host as the client spelled it
    prefix: str = field(default="", repr=False)
    body: Any = None
    updates: list[Update] = field(default_factory=list)
    login: str | None = None
    time: float = 0.0
    status: int | None = None  # None while in flight, 0 if the connection was dropped
    served: bool = False  # False if a `before` hook answered in the hub's place

    @property
    def api(self) -> str:
        return self.origin + self.prefix

    @property
    def is_write(self) -> bool:
        if self.kind == "rest":
            return self.method not in ("GET", "HEAD") and not self.path.endswith("/access_tokens")
        return bool(self.updates)

    def __str__(self) -> str:
        return " ".join([self.method, self.path, *(update.ref for update in self.updates)])


@dataclass
class Response:
    status: int
    body: Any = None  # bytes go out as they are, anything else as JSON
    headers: dict[str, str] = field(default_factory=dict)

    def encoded(self) -> bytes:
        if isinstance(self.body, bytes):
            return self.body
        return b"" if self.body is None else json.dumps(self.body).encode()


DROP = Response(0)  # closes the connection without a word


class Refusal(Exception):
    """GitHub says no."""

    def __init__(self, status: int, message: str, *errors: Json, headers: dict[str, str] | None = None):
        super().__init__(message, *errors)
        body: Json = {"message": message, "status": str(status)}
        if errors:
            body["errors"] = list(errors)
        self.answer = Response(status, body, headers or {})


def not_found() -> Refusal:
    return Refusal(404, "Not Found")


def invalid(resource: str, code: str = "custom", **detail: str) -> Refusal:
    return Refusal(422, "Validation Failed", {"resource": resource, "code": code, **detail})


def stamp(time: float | None) -> str | None:
    return None if time is None else datetime.fromtimestamp(int(time), UTC).isoformat()[:-6] + "Z"
