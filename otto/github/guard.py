"""Promise 1 for the API: the writes that Otto may send. Nothing else gets past the client."""

import re
from collections.abc import Callable, Mapping
from typing import Any

Body = Mapping[str, Any]


class Forbidden(RuntimeError):
    """A fault in Otto itself: it tried a request that could land a change."""


def _only(*keys: str) -> Callable[[Body], bool]:
    return lambda body: body.keys() <= set(keys)


_WRITES: tuple[tuple[str, Callable[[Body], bool]], ...] = (
    (r"POST /labels", _only("name", "color", "description")),
    (r"POST /issues", _only("title", "body", "labels")),
    (r"PATCH /issues/\d+", _only("state", "state_reason")),
    (r"POST /issues/\d+/comments|PATCH /issues/comments/\d+", _only("body")),
    # Only the eyes: some bots take a thumb for an approval.
    (r"POST /(issues|pulls)/comments/\d+/reactions", lambda body: body == {"content": "eyes"}),
    (r"POST /issues/\d+/labels|DELETE /issues/\d+/labels/(?i:ulk%3A[a-z-]+)", _only("labels")),
    (r"POST /issues/\d+/sub_issues", _only("sub_issue_id")),
    (r"POST /issues/\d+/dependencies/blocked_by", _only("issue_id")),
    (r"POST /pulls", lambda body: body.get("draft") is True and str(body.get("head")).startswith("otto/")),
    (r"PATCH /pulls/\d+", _only("title", "body")),
    (r"POST /git/commits", _only("message", "tree", "parents")),  # it moves no ref
    (r"POST /pulls/\d+/comments/\d+/replies", _only("body")),
    (r"POST /pulls/\d+/requested_reviewers", _only("reviewers")),
    # Left to its default, auto_merge merges the default branch into the ref.
    (r"POST /deployments", lambda body: body.get("auto_merge") is False),
    (r"POST /deployments/\d+/statuses", _only("state", "description")),
)


def admit_write(method: str, path: str, body: Body) -> None:
    """`path` is below the repository's own."""
    if not any(re.fullmatch(route, f"{method} {path}") and allows(body) for route, allows in _WRITES):
        raise Forbidden(f"Otto never sends {method} {path} with {sorted(body)}.")


def admit_query(document: str) -> None:
    if not document.startswith("query") or re.search(r"\bmutation\b", document):
        raise Forbidden("Otto only reads through GraphQL.")
