"""The one way to GitHub's API: the guard, the fence, pacing, rate limits and careful retries.

PyGithub's own retries and sleeps are off, because they re-send writes and wait without bound.
"""

import json
import re
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

from github import Github
from tenacity import RetryCallState, Retrying, retry_if_exception_type

from otto.github import guard, queries
from otto.github.login import Login, NoToken
from otto.model.errors import Gone, Outage, Refused
from otto.ports import Clock

T = TypeVar("T")
TRIES = 7
RENEWALS = 10  # enough to wait for a fresh token, replace it, and wait for that one
_BURST = 30  # writes within a minute, after which they go a second apart


class Unclear(Outage):
    """No usable answer came. A write may or may not have taken effect."""


class TooHeavy(Unclear):
    """GitHub gave up on a query. A smaller one may do."""


class NoAccess(Outage):
    """The token may not make this kind of write."""


class Limited(Outage):
    def __init__(self, wait: float | None) -> None:
        when = f" It resets in {wait / 60:.0f} min." if wait else ""
        super().__init__(f"GitHub's rate limit is used up, for longer than this run may wait.{when}")
        self.wait = wait


@dataclass(frozen=True)
class ApiResponse:
    status: int
    headers: Mapping[str, str]
    data: Any

    @property
    def message(self) -> str:
        data = self.data if isinstance(self.data, dict) else {}
        details = [
            e.get("message") or f"{e.get('field')} {e.get('code')}"
            for e in data.get("errors", ())
            if isinstance(e, dict)
        ]
        return ": ".join(filter(None, [data.get("message"), *details]))

    @property
    def shows_nothing(self) -> bool:
        """As for a token that has no access to the repository."""
        data = self.data.get("data") if isinstance(self.data, dict) else None
        return self.status in (403, 404) or (isinstance(data, dict) and not data.get("repository"))


class Client:
    def __init__(
        self, api_url: str, repo: str, login: Login, clock: Clock, redact: Callable[[str], str]
    ) -> None:
        self.repo = repo
        self.login = login
        self.fence: Callable[[], None] = lambda: None  # raises when Otto may no longer write
        self.deadline = clock.time() + 3600
        self._api_url, self._clock, self._redact = api_url, clock, redact
        self._requester = Github(
            auth=login,
            base_url=api_url,
            timeout=30,
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
            api_version="2022-11-28",
            user_agent="otto-loop",
        ).requester
        self._skew = 0.0
        self._writes: deque[float] = deque(maxlen=_BURST)

    def now(self) -> float:
        """GitHub's time, whatever this machine's clock says."""
        return self._clock.time() + self._skew

    def query(self, document: str, *, shrinks: bool = False, **variables: Any) -> ApiResponse:
        """A GraphQL read, whose answer may hold both data and errors. With `shrinks`, TooHeavy is raised."""
        guard.admit_query(document)
        owner, name = self.repo.split("/")
        body = {"query": document, "variables": {"owner": owner, "name": name, **variables}}

        def once() -> ApiResponse | TooHeavy:
            try:
                return self._graphql(body)
            except TooHeavy as error:
                if shrinks:
                    return error
                raise

        answer = self._patiently(once)
        if isinstance(answer, TooHeavy):
            raise answer
        return answer

    def get(self, path: str, *, etag: str | None = None, **parameters: Any) -> ApiResponse:
        """A REST read below the repository. A refusal is an answer too."""
        headers = {"If-None-Match": etag} if etag else {}
        return self._patiently(lambda: self._send("GET", f"/repos/{self.repo}{path}", parameters, headers))

    def write(self, method: str, path: str, body: guard.Body, *, look: Callable[[], Any] | None) -> Any:
        """After an unclear answer, `look` finds what the write made. With None, a repeat is harmless."""
        guard.admit_write(method, path, body)
        clean = {key: self._redact(value) if isinstance(value, str) else value for key, value in body.items()}
        unclear = False

        def once() -> Any:
            nonlocal unclear
            if unclear and look and (found := look()):
                return found
            try:
                return self._write(method, path, clean)
            except Unclear:
                unclear = True
                raise

        return self._patiently(once)

    def _write(self, method: str, path: str, body: guard.Body) -> Any:
        if len(self._writes) == _BURST and self._clock.time() - self._writes[0] < 60:
            self._clock.sleep(max(0, self._writes[-1] + 1 - self._clock.time()))
        self._writes.append(self._clock.time())
        self.fence()
        answer = self._send(method, f"/repos/{self.repo}{path}", body=body or None)
        if answer.status in (301, 307):  # renamed in mid-run: the write did nothing
            renamed = self.get("").data.get("full_name", self.repo)
            if renamed == self.repo:
                raise Gone(f"The issue was moved out of {self.repo}.")
            self.repo = renamed
            return self._write(method, path, body)
        if answer.status in (404, 410):
            raise Gone(f"GitHub has no {path} in {self.repo}: {answer.message}.")
        if answer.status == 403 and (remedy := _remedy_for_all(answer)):
            raise NoAccess(f"GitHub refused {method} {path}: {answer.message.rstrip('.')}. {remedy}")
        if answer.status >= 300:
            raise Refused(f"GitHub refused {method} {path}: {answer.message}.")
        return answer.data

    def _graphql(self, body: guard.Body) -> ApiResponse:
        answer = self._send("POST", self._requester.graphql_url, body=body)
        if answer.status != 200 or not isinstance(answer.data, dict):
            raise Outage(
                f"{self._api_url} answered {answer.status} {answer.message}. "
                "Check GITHUB_API_URL and the token."
            )
        kinds = {error.get("type") for error in answer.data.get("errors", ())}
        if kinds & {"RATE_LIMITED", "RATE_LIMIT"} or "rate limit" in answer.message.lower():
            raise self._limited(answer)
        # Any other error may leave holes in the data. The reader deals with fields that it can do without.
        errors = (error for error in answer.data.get("errors", ()) if not queries.optional_field(error))
        if any(error.get("type") not in ("NOT_FOUND", "FORBIDDEN") for error in errors):
            raise TooHeavy(f"GitHub could not answer a query: {answer.message}")
        return answer

    def _send(
        self,
        method: str,
        url: str,
        parameters: Any = None,
        headers: Any = None,
        body: Any = None,
        renewals: int = RENEWALS,
    ) -> ApiResponse:
        try:
            status, received, text = self._requester.requestJson(method, url, parameters, headers, body)
            data = (
                json.loads(text)
                if text and status < 500 and "json" in received.get("content-type", "")
                else None
            )
        except (OSError, ValueError, RuntimeError, NoToken) as error:
            raise Unclear(
                f"GitHub could not be reached at {self._api_url} ({type(error).__name__}). "
                "Check the network and GITHUB_API_URL."
            ) from None
        if "date" in received:
            skew = parsedate_to_datetime(received["date"]).timestamp() + 0.5 - self._clock.time()
            if abs(skew - self._skew) > 1:  # less is noise, since Date counts whole seconds
                self._skew = skew
        answer = ApiResponse(status, received, data)
        if status == 429 or (
            status == 403 and ("retry-after" in received or "rate limit" in answer.message.lower())
        ):
            raise self._limited(answer)
        if status >= 500:
            message = f"GitHub keeps answering {status}. Try again later."
            raise TooHeavy(message) if status in (502, 504) else Unclear(message)
        is_refused = status == 401 or (self.login.is_untried and answer.shows_nothing)
        if is_refused and renewals and self.login.renew():
            return self._send(method, url, parameters, headers, body, renewals - 1)
        if status == 401:
            raise Outage(
                "GitHub refused the token (401). It is wrong, expired or revoked: set a new GITHUB_TOKEN."
            )
        self.login.is_untried = False
        return answer

    def _limited(self, answer: ApiResponse) -> Limited:
        if answer.headers.get("retry-after", "").isdigit():
            return Limited(float(answer.headers["retry-after"]))
        if answer.headers.get("x-ratelimit-remaining") == "0":
            return Limited(max(float(answer.headers.get("x-ratelimit-reset", 0)) - self.now(), 0) + 1)
        return Limited(None)

    def _patiently(self, call: Callable[[], T]) -> T:
        return Retrying(
            retry=retry_if_exception_type((Unclear, Limited)),
            wait=_pause,
            stop=self._gives_up,
            sleep=self._clock.sleep,
            reraise=True,
        )(call)

    def _gives_up(self, state: RetryCallState) -> bool:
        # The first minute past the deadline is for handing the ticket back.
        patience = max(self.deadline - self._clock.time(), 60)
        return state.attempt_number >= TRIES or _pause(state) > patience


def _remedy_for_all(answer: ApiResponse) -> str | None:
    """For a 403 that every ticket would meet."""
    if "not accessible" in answer.message:
        return f"The token needs {answer.headers.get('x-accepted-github-permissions', 'write access')}."
    if "not permitted" in answer.message:
        return "Allow it in the repository's settings, under Actions, General."
    if re.search("archived|SAML|IP allow list", answer.message):
        return "Otto needs a repository that its token may write to."
    return None


def _pause(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    doubled = 2.0 ** (state.attempt_number - 1)
    if isinstance(error, Limited):
        return 60 * doubled if error.wait is None else error.wait
    return doubled / 5
