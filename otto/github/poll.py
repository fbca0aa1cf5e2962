"""Whether anything changed, by conditional requests, which cost no quota while the answer is the same."""

import json
from collections.abc import Callable
from hashlib import sha256
from typing import Any

from otto.github.client import Client
from otto.model.errors import Outage

_HARMLESS = (None, "pending", "success", "neutral", "skipped")


class Poll:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._known: dict[str, tuple[str | None, Any]] = {}  # by path: the ETag, and the gist of the answer
        self._issues = ""  # a digest of the newest ones
        self._heads: list[str] = []  # of Otto's open pull requests
        # Under an old name each request is redirected, and a redirect is never free.
        client.repo = self._read("", lambda repo: repo["full_name"]) or client.repo

    def look(self) -> str:
        """A digest of what Otto might act on. It is not made of ETags, since those change with the token."""
        issues = self._read("/issues", _digest, state="all", sort="updated", per_page=20)
        if issues is None:
            raise Outage(f"GitHub does not list the issues of {self._client.repo}.")
        if issues != self._issues:  # pull requests are in that list too
            self._heads = self._read("/pulls", _heads, sort="updated", direction="desc", per_page=100) or []
            self._issues = issues
        return _digest([issues, *map(self._red, self._heads)])

    def _red(self, head: str) -> list[Any]:
        """The end of a check moves no `updated_at`."""
        checks = self._read(f"/commits/{head}/check-runs", _failed("check_runs", "conclusion"), per_page=100)
        if checks is None:  # a fine-grained token cannot read checks, but it can read Actions
            checks = self._read("/actions/runs", _failed("workflow_runs", "conclusion"), head_sha=head)
        return [checks, self._read(f"/commits/{head}/status", _failed("statuses", "state"), per_page=100)]

    def _read(self, path: str, gist: Callable[[Any], Any], **parameters: Any) -> Any:
        """None if it is refused. Each refusal costs quota, so that question is not asked again."""
        key = f"{path} {parameters}"
        etag, known = self._known.get(key, (None, ""))
        if known is not None and (answer := self._client.get(path, etag=etag, **parameters)).status != 304:
            known = gist(answer.data) if answer.status == 200 else None
            self._known[key] = answer.headers.get("etag"), known
        return known


def _digest(data: Any) -> str:
    return sha256(json.dumps(data).encode()).hexdigest()


def _heads(pulls: list[Any]) -> list[str]:
    return [pull["head"]["sha"] for pull in pulls if pull["head"]["ref"].startswith("otto/")]


def _failed(key: str, result: str) -> Callable[[Any], list[int]]:
    return lambda data: sorted(item["id"] for item in data[key] if item[result] not in _HARMLESS)
