"""The REST API: finds the repository and the handler, and answers what belongs to no repository."""

import json
import re
import time
from base64 import urlsafe_b64decode
from urllib.parse import unquote

from otto.sim.hosting import Hosting
from otto.sim.rest import commits, delivery, issues, protection, pulls, reactions, shapes
from otto.sim.rest.call import RestCall, Route, redirect
from otto.sim.state import Token
from otto.sim.wire import Json, Refusal, Request, Response, not_found, stamp

_REPO = re.compile(r"/(?:repos/([^/]+/[^/]+)|repositories/(\d+))(/.*)?")
_GRANTS = {"contents": "write", "issues": "write", "pull_requests": "write", "deployments": "write"}
_GRANTS |= {"workflows": "write", "metadata": "read", "checks": "read", "statuses": "read", "actions": "read"}
_GRANTS |= {"administration": "write"}  # more than Otto needs


def permission(call: RestCall, login: str) -> Json:
    user = call.hub.users.get(login.lower())
    if not user or user.login == "Copilot":
        raise Refusal(404, f"{login} is not a user")
    role: str = "none" if user.is_bot else call.repo.role(user)
    if role == "none" and not user.is_bot and not call.repo.private:
        role = "read"
    level = {"maintain": "write", "triage": "read"}.get(role, role)
    return {"permission": level, "role_name": "" if role == "none" else role, "user": shapes.account(user)}


_ROUTES = [
    Route("GET", "", shapes.repository),
    Route("GET", "/collaborators/([^/]+)/permission", permission, role="write"),
    *protection.ROUTES,
    *issues.ROUTES,
    *pulls.ROUTES,
    *commits.ROUTES,
    *reactions.ROUTES,
    *delivery.ROUTES,
]


def serve(hub: Hosting, request: Request, token: Token) -> Response:
    try:
        if request.data and request.body is None and request.data != b"null":
            raise Refusal(400, "Problems parsing JSON")
        found = _REPO.fullmatch(request.path)
        result = _in_repo(hub, request, token, *found.groups("")) if found else _general(hub, request, token)
    except Refusal as refusal:
        return refusal.answer
    return result if isinstance(result, Response) else Response(200, result)


def _in_repo(hub: Hosting, request: Request, token: Token, name: str, id: str, tail: str) -> object:
    repo = hub.repos.get(name.lower()) or next((one for one in hub.repos.values() if str(one.id) == id), None)
    if not repo or not token.sees(repo):
        raise not_found()
    if name and name.lower() != repo.name.lower():
        raise redirect(request, repo.id, tail)
    call = RestCall(hub, request, token, repo, tail)
    for route in _ROUTES:
        if found := route.match(request.method, tail):
            call.need(route.permission)
            call.need_role(route.role)
            if repo.archived and request.is_write:
                raise Refusal(403, "Repository was archived so is read-only.")
            return route.handler(call, *map(unquote, found.groups()))
    raise not_found()


def _general(hub: Hosting, request: Request, token: Token) -> Json:
    match request.method, request.path:
        case "GET", "/user" if token.user.is_bot:
            raise Refusal(403, token.denial)
        case "GET", "/user":
            return shapes.account(token.user)
        case "GET", "/meta":
            version = {"installed_version": "3.16.0"} if hub.enterprise else {}
            return {"verifiable_password_authentication": False, **version}
        case "GET", "/rate_limit" if hub.enterprise:
            raise Refusal(404, "Rate limiting is not enabled.")
        case "GET", "/rate_limit":
            budgets = {}
            for name, limit in hub.limits.items():
                quota = hub.quota(token.user.login, name)
                budgets[name] = {**vars(quota), "limit": limit, "remaining": max(0, limit - quota.used)}
            return {"resources": budgets, "rate": budgets["core"]}
    raise not_found()


def serve_app(hub: Hosting, request: Request, jwt: str) -> Response:
    """What a caller without a live token can do: as an App, find its installation and mint one."""
    try:
        claims = json.loads(urlsafe_b64decode(jwt.split(".")[1] + "=="))
        # The client signs by the real clock, however far the hub's has jumped.
        app = hub.apps[str(claims["iss"])] if claims["exp"] > time.time() else None
    except (ValueError, LookupError, TypeError):
        app = None
    if not app:
        raise Refusal(401, "Bad credentials" if jwt else "Requires authentication")
    id, slug, found = app.user.id, app.user.login.removesuffix("[bot]"), _REPO.fullmatch(request.path)
    grants = {
        name: level if app.allows(name, write=True) else "read"
        for name, level in _GRANTS.items()
        if app.allows(name)
    }
    installation = id + 7_000_000
    if (request.method, request.path) == ("GET", "/app"):
        return Response(200, {"id": id, "slug": slug, "name": slug, "permissions": grants})
    if request.method == "GET" and found and found[3] == "/installation":
        if found[1] and found[1].lower() not in hub.repos:
            raise not_found()
        return Response(200, {"id": installation, "app_id": id, "app_slug": slug, "permissions": grants})
    if request.method == "POST" and request.path.endswith("/access_tokens"):
        if request.path != f"/app/installations/{installation}/access_tokens":
            raise not_found()
        return _mint(hub, app, grants, request.body or {})
    raise Refusal(401, "Bad credentials")


def _mint(hub: Hosting, app: Token, grants: dict[str, str], asked: Json) -> Response:
    permissions = asked.get("permissions") or grants
    if any(name not in grants or level not in ("read", grants[name]) for name, level in permissions.items()):
        raise Refusal(422, "The permissions requested are not granted to this installation.")
    ids = set(asked.get("repository_ids", ()))
    for name in asked.get("repositories", ()):
        named = {repo.id for repo in hub.repos.values() if repo.name.lower().endswith(f"/{name.lower()}")}
        if not named:
            raise Refusal(422, "There is at least one repository that does not exist or is not accessible.")
        ids |= named
    lacks = {name for name in _GRANTS if name not in permissions}
    lacks |= {f"{name}:write" for name, level in permissions.items() if level == "read"}
    secret = hub.token_for(app.user.login, lacks=lacks - {"metadata", "metadata:write"})
    token = hub.tokens[secret]
    token.expires_at, token.only = hub.time() + hub.token_life, frozenset(ids) or None
    return Response(201, {"token": secret, "expires_at": stamp(token.expires_at), "permissions": permissions})
