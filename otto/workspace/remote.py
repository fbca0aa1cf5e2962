"""Git's side of the network: the token, the operator's proxy, deadlines and bounded retries."""

import re
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, stop_after_delay, wait_exponential

from otto.model.errors import Outage
from otto.workspace.command import GitOutput, operator_settings, run

T = TypeVar("T")

ATTEMPTS = 16  # a fetch is three requests, so half of all fetches fail when one request in five does
PATIENCE = 180  # seconds after which no further attempt starts
STALLED = {"http.lowSpeedLimit": "1", "http.lowSpeedTime": "60"}
UNAUTHORIZED = re.compile(r"Authentication failed|could not read (Username|Password)|returned error: 401")
# GitHub may also answer so for some seconds after it has made a token.
DENIED = re.compile(r"returned error: 403|repository '.*' not found")
RENEWALS = 10  # enough to wait for a fresh token, replace it, and wait for that one
LASTING = re.compile(
    r"returned error: 4(?!08|29)|repository '.*' not found|does not appear to be a git"
    r"|certificate|No space left"
)


class PassingFailure(Outage):
    """A failure that may pass, and that may hide a success."""


class Remote:
    def __init__(
        self, url: str, token: Callable[[], str], renew: Callable[[], object], sleep: Callable[[float], None]
    ) -> None:
        self.url = url
        self._token, self._renew, self._sleep = token, renew, sleep

    def run(self, *args: str, settings: Mapping[str, str] | None = None, **options: Any) -> GitOutput:
        """Run git with the token. After a refusal, `renew` says whether another try may help."""
        result = self._run_once(args, settings or {}, options)
        for renewal in range(RENEWALS):
            if not result.code or not (UNAUTHORIZED.search(result.err) or DENIED.search(result.err)):
                break
            may_have_expired = renewal == 0 and UNAUTHORIZED.search(result.err)
            if not self._renew() and not may_have_expired:
                break
            result = self._run_once(args, settings or {}, options)
        if result.code and UNAUTHORIZED.search(result.err):
            raise Outage(
                f"GitHub refused the token for {self.url}. "
                "Check that it is valid and may use this repository."
            )
        return result

    def _run_once(self, args: Sequence[str], settings: Mapping[str, str], options: Any) -> GitOutput:
        token = self._token()
        basic = b64encode(f"x-access-token:{token}".encode()).decode()
        config = {**self._network, **STALLED, **settings}
        if token and self.url.startswith("http"):
            config[f"http.{self.url}.extraHeader"] = f"Authorization: Basic {basic}"
        result = run(*args, settings=config, **options)
        out, err = result.out, result.err
        if token:
            for secret in (basic, token):
                out, err = out.replace(secret.encode(), b"***"), err.replace(secret, "***")
        return GitOutput(result.code, out, err)

    def persist(self, attempt: Callable[[], T]) -> T:
        """Try again after each PassingFailure, within bounds."""
        return Retrying(
            retry=retry_if_exception_type(PassingFailure),
            stop=stop_after_attempt(ATTEMPTS) | stop_after_delay(PATIENCE),
            wait=wait_exponential(multiplier=0.05, exp_base=1.5, max=1),
            sleep=self._sleep,
            reraise=True,
        )(attempt)

    def insist(self, verb: str, *args: str, **options: Any) -> None:
        """Run git until it succeeds, within the bounds of `persist`. `verb` is for the message."""

        def attempt() -> None:
            result = self.run(*args, **options)
            if result.code:
                raise self.failure(verb, result)

        self.persist(attempt)

    def failure(self, verb: str, result: GitOutput) -> Outage:
        kind = Outage if LASTING.search(result.err) else PassingFailure
        return kind(f"git could not {verb} {self.url}: {result.err[-1000:]}")

    @cached_property
    def _network(self) -> dict[str, str]:
        return operator_settings(
            r"^http\.(.*\.)?(proxy|ssl|schannel|pinnedpubkey|version|curloptresolve)[a-z]*$"
        )
