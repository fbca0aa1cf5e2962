"""Ways for GitHub to go wrong, built on `hub.before` and `hub.after`.

A `match` is a predicate, or a regular expression to look for in `str(request)`, such as
"POST .*/comments" or "receive-pack .*refs/heads/". `times=None` means until `stop()`.
"""

import random
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus

from otto.sim.site import Site
from otto.sim.wire import DROP, Request, Response

Hook = Callable[[Request], object]  # a Response (or DROP) replaces the hub's own; all else is ignored
Match = str | Callable[[Request], object]


def _api(request: Request) -> bool:
    return request.kind != "git"


def _failure(status: int, message: str | None = None) -> Response:
    return Response(status, {"message": message or HTTPStatus(status).phrase}) if status else DROP


@dataclass(eq=False)
class Fault:
    hub: Site
    match: Match
    act: Hook
    times: int | None
    hits: int = 0

    def __call__(self, request: Request) -> object:
        if not (re.search(self.match, str(request)) if isinstance(self.match, str) else self.match(request)):
            return None
        with self.hub.lock:
            if self.times is not None and self.hits >= self.times:
                return None
            self.hits += 1
        return self.act(request)

    def stop(self) -> None:
        self.times = 0


class Faults:
    def __init__(self, hub: Site, before: list[Hook], after: list[Hook], closed: threading.Event) -> None:
        self._hub, self._before, self._after, self._closed = hub, before, after, closed

    def on(self, match: Match, act: Hook, *, times: int | None = 1, after: bool = False) -> Fault:
        """Do anything at a matching request, such as what a person does at the worst moment."""
        fault = Fault(self._hub, match, act, times)
        (self._after if after else self._before).append(fault)
        return fault

    def fail(
        self,
        match: Match = "",
        status: int = 502,
        *,
        times: int | None = 1,
        after: bool = False,
        message: str | None = None,
    ) -> Fault:
        """Status 0 drops the connection. With `after`, the request takes effect and its answer is lost."""
        return self.on(match, lambda _: _failure(status, message), times=times, after=after)

    def time_out(self, match: Match, seconds: float, *, times: int | None = 1, after: bool = False) -> Fault:
        """Say nothing for so many real seconds, then hang up."""

        def stall(_: Request) -> Response:
            self._closed.wait(seconds)
            return DROP

        return self.on(match, stall, times=times, after=after)

    def outage(self, seconds: float = float("inf"), status: int = 503) -> Fault:
        """Everything fails, git too, for so long on the hub's clock."""
        end = self._hub.time() + seconds
        return self.fail(lambda _: self._hub.time() < end, status, times=None)

    def rate_limit(
        self, seconds: int = 60, *, match: Match = _api, status: int = 403, type: str = "RATE_LIMITED"
    ) -> Fault:
        """The hourly budget is gone, from the first matching request until `seconds` later."""
        return self._window(match, seconds, lambda request, end: self.limited(request, end, status, type))

    def secondary_limit(
        self, seconds: int = 60, *, match: Match = _api, status: int = 403, retry_after: bool = True
    ) -> Fault:
        """GraphQL may also say so with status 200."""

        def refuse(request: Request, end: int) -> Response:
            said = {"message": "You have exceeded a secondary rate limit. Please wait a few minutes."}
            headers = {"Retry-After": str(end - self._hub.now())} if retry_after else {}
            return Response(status, {"errors": [said]} if status == 200 else said, headers)

        return self._window(match, seconds, refuse)

    def heavy_pages(self, above: int, variable: str = "size") -> Fault:
        """GraphQL gives up on a query whose page size is above this."""

        def heavy(request: Request) -> bool:
            return (
                request.kind == "graphql" and (request.body.get("variables") or {}).get(variable, 0) > above
            )

        return self.fail(heavy, 502, times=None)

    def flaky(self, rate: float, seed: int = 0, *, match: Match = "") -> tuple[Fault, Fault]:
        """About this share of requests fails, half of them after taking effect."""
        dice = random.Random(seed)

        def roll(_: Request) -> Response | None:
            return _failure(dice.choice([0, 500, 502, 503])) if dice.random() < rate / 2 else None

        return self.on(match, roll, times=None), self.on(match, roll, times=None, after=True)

    def limited(
        self, request: Request, reset: int, status: int = 403, type: str = "RATE_LIMITED"
    ) -> Response:
        """The answer to a client whose hourly budget is spent."""
        resource = "graphql" if request.kind == "graphql" else "core"
        limit = self._hub.limits[resource]
        facts = {"limit": limit, "remaining": 0, "used": limit, "reset": reset, "resource": resource}
        headers = {f"x-ratelimit-{name}": str(value) for name, value in facts.items()}
        said = {"message": f"API rate limit exceeded for {request.login}."}
        if resource == "core":
            return Response(status, said, headers)
        code = {"code": "graphql_rate_limit"} if type == "RATE_LIMIT" else {}
        return Response(200, {"errors": [{"type": type, **code, **said}]}, headers)

    def _window(self, match: Match, seconds: int, refuse: Callable[[Request, int], Response]) -> Fault:
        end = 0

        def act(request: Request) -> Response | None:
            nonlocal end
            end = end or self._hub.now() + seconds
            if self._hub.time() < end:
                return refuse(request, end)
            fault.hits -= 1  # this one goes through
            fault.stop()
            return None

        fault = self.on(match, act, times=None)
        return fault
