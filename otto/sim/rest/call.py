"""What every REST handler is given: the caller, the repository, and ways to refuse and to page."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import urlencode

from otto.sim.hosting import Hosting
from otto.sim.repo import Repo
from otto.sim.state import Issue, Permission, SimPull, Token
from otto.sim.wire import Json, Refusal, Request, Response, not_found


class Route(NamedTuple):
    method: str
    path: str  # a regular expression for what follows /repos/OWNER/NAME; its groups go to the handler
    handler: Callable[..., Any]
    permission: str = "metadata"
    role: Permission = "none"

    def match(self, method: str, path: str) -> re.Match[str] | None:
        return re.fullmatch(self.path, path) if method == self.method else None


@dataclass
class RestCall:
    hub: Hosting
    request: Request
    token: Token
    repo: Repo
    tail: str

    @property
    def by(self) -> str:
        return self.token.user.login

    @property
    def query(self) -> dict[str, str]:
        return self.request.query

    @property
    def body(self) -> Json:
        return self.request.body if isinstance(self.request.body, dict) else {}

    @property
    def url(self) -> str:
        return f"{self.request.api}/repos/{self.repo.name}"

    def field(self, name: str, type: type = str) -> Any:
        if not isinstance(self.body.get(name), type):
            raise Refusal(422, f'Invalid request.\n\n"{name}" wasn\'t supplied, or is not of its type.')
        return self.body[name]

    def may(self, role: Permission) -> bool:
        return self.repo.may(self.token.user, role)

    def need_role(self, role: Permission) -> None:
        if not self.may(role):
            raise Refusal(403, f"Must have {role.replace('write', 'push')} access to the repository.")

    def need(self, permission: str) -> None:
        write = self.request.method != "GET"
        if not self.token.allows(permission, write=write):
            wanted = f"{permission}={'write' if write else 'read'}"
            raise Refusal(403, self.token.denial, headers={"x-accepted-github-permissions": wanted})

    def item(self, number: str) -> Issue:
        if int(number) in self.repo.gone:
            moved = self.repo.gone[int(number)]
            if not moved:
                raise Refusal(410, "This issue was deleted")
            if not moved.repo.visible_to(self.token.user):
                raise not_found()
            tail = self.tail.replace(number, str(moved.number), 1)
            raise redirect(self.request, moved.repo.id, tail)
        item = self.repo.pulls.get(int(number)) or self.repo.issues.get(int(number))
        if not item:
            raise not_found()
        self.need("pull_requests" if isinstance(item, SimPull) else "issues")
        return item

    def pull(self, number: str) -> SimPull:
        if int(number) not in self.repo.pulls:
            raise not_found()
        return self.repo.pulls[int(number)]

    def page(self, items: Sequence[Any], show: Callable[["RestCall", Any], Json], key: str = "") -> Response:
        """One page, under `key` if the endpoint wraps its list. Only "next" is linked."""
        size, page = min(self.number("per_page", 30), 100), self.number("page", 1)
        shown = [show(self, item) for item in items[(page - 1) * size : page * size]]
        links = self.link(page=str(page + 1)) if page * size < len(items) else {}
        return Response(200, {"total_count": len(items), key: shown} if key else shown, links)

    def number(self, name: str, default: int) -> int:
        given = self.query.get(name, "")
        return (int(given) if given.isdecimal() else 0) or default

    def link(self, **changes: str) -> dict[str, str]:
        url = f"{self.request.api}/repositories/{self.repo.id}{self.tail}?{urlencode(self.query | changes)}"
        return {"Link": f'<{url}>; rel="next"'}


def redirect(request: Request, repo_id: int, tail: str) -> Refusal:
    url = f"{request.api}/repositories/{repo_id}{tail}" + (
        f"?{urlencode(request.query)}" if request.query else ""
    )
    refusal = Refusal(301 if request.method == "GET" else 307, "Moved Permanently", headers={"Location": url})
    refusal.answer.body["url"] = url
    return refusal
