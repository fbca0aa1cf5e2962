"""What an error of the model's service means, by its status and its type."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from otto.agents.stream import amount, head, text_at, value_at

Kind = Literal[
    "overload",  # it passes by itself
    "limit",  # too much was asked, or the plan's share is used up
    "unreachable",
    "account",  # a wrong key, or no credit: only the operator can mend it
    "ticket",  # this conversation is the cause
    "broken",  # the service failed, on this request or on all
    "refused",  # it turned down this request, or turns down all
]
PASSING: tuple[Kind, ...] = ("overload", "limit", "unreachable", "broken")  # worth sending again

TYPES: dict[Kind, str] = {
    "overload": "overloaded_error server_is_overloaded slow_down UNAVAILABLE",
    "account": (
        "authentication_error billing_error insufficient_quota usage_not_included api_spend_limit_exceeded "
        "model_not_found API_KEY_INVALID FAILED_PRECONDITION"
    ),
    "limit": "rate_limit_error rate_limit_exceeded usage_limit_reached RESOURCE_EXHAUSTED",
    "ticket": (
        "request_too_large context_length_exceeded content_policy_violation content_filter invalid_prompt"
    ),
}
# Anthropic gives these two the same status and type.
MESSAGES: dict[str, Kind] = {"credit balance is too low": "account", "content filtering policy": "ticket"}
STATUSES: dict[int, Kind] = {
    **dict.fromkeys((503, 529), "overload"),
    **dict.fromkeys((301, 302, 307, 308, 401, 402, 404, 407), "account"),
    408: "broken",
    413: "ticket",
    429: "limit",
}


@dataclass(frozen=True)
class Fault:
    kind: Kind
    text: str
    seconds: float | None = None  # until the service says that it is over
    suspect: bool = False  # other requests work, so it may be the ticket's

    @property
    def is_unclear(self) -> bool:
        """A limit with no end may be on the size of one request."""
        return self.kind in ("broken", "refused") or (self.kind == "limit" and not self.seconds)

    def on_this_ticket_alone(self) -> "Fault":
        """A refusal is then the ticket's for certain. Any other trouble may just have passed."""
        if self.kind == "refused":
            return replace(self, kind="ticket")
        return replace(self, suspect=True, seconds=self.seconds or 0)

    @property
    def over_in(self) -> float | None:
        """None unless waiting is known to help."""
        if self.kind in ("overload", "broken"):
            return self.seconds or 0
        return self.seconds if self.kind in PASSING else None


def judge(status: int, headers: Mapping[str, str], body: dict[str, Any] | None, now: float) -> Fault:
    """`status` is 200 for an error in the middle of a stream."""
    error = value_at(body, "error") or body
    message = error if isinstance(error, str) else text_at(error, "message") or text_at(error, "detail")
    answered = "broke off its reply" if status == 200 else f"answered {status}"
    text = (
        f"The model's service {answered}: {head(message)}" if message else f"The model's service {answered}."
    )
    seconds = _seconds_to_reset(headers, error, now)
    if status == 200:  # the service took the request, and the gateway could not wait for it
        seconds = seconds or 0
    return Fault(_kind(status, error, message), text, seconds)


def _kind(status: int, error: Any, message: str) -> Kind:
    named = {text_at(error, name) for name in ("type", "code", "status")}
    named |= {text_at(detail, "reason") for detail in _details(error)}
    for kind, types in TYPES.items():
        if named.intersection(types.split()):
            return kind
    for words, kind in MESSAGES.items():
        if words in message.lower():
            return kind
    return STATUSES.get(status, "refused" if 400 <= status < 500 else "broken")


def _details(error: Any) -> list[Any]:
    details = value_at(error, "details")
    return details if isinstance(details, list) else []


def _seconds_to_reset(headers: Mapping[str, str], error: Any, now: float) -> float | None:
    delays = [_retry_after(headers.get("retry-after", ""), now), amount(error, "resets_in_seconds")]
    delays += [amount(text_at(detail, "retryDelay").removesuffix("s")) for detail in _details(error)]
    moments = [amount(error, "resets_at")]
    if headers.get("anthropic-ratelimit-unified-status", "rejected") == "rejected":  # it is on every reply
        moments.append(amount(headers.get("anthropic-ratelimit-unified-reset", "")))
    delays += [moment - now for moment in moments if moment]
    return max((delay for delay in delays if delay and delay > 0), default=None)


def _retry_after(text: str, now: float) -> float | None:
    try:
        return parsedate_to_datetime(text).timestamp() - now
    except ValueError:
        return amount(text)
