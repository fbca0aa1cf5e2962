"""Issues, with their comments, labels and relations."""

import re
from datetime import datetime
from typing import Any

from otto.sim.rest import shapes
from otto.sim.rest.call import RestCall, Route
from otto.sim.state import Issue, SimComment, SimPull
from otto.sim.wire import Json, Refusal, Response, invalid, not_found


def _since(call: RestCall) -> float:
    try:
        return datetime.fromisoformat(call.query["since"]).timestamp() if "since" in call.query else 0
    except ValueError:
        raise invalid("Issue", "invalid", field="since") from None


def list_issues(call: RestCall) -> Response:
    repo, query, since = call.repo, call.query, _since(call)
    wanted = {name.strip().lower() for name in query.get("labels", "").split(",") if name}
    sign, sort = 1 if query.get("direction") == "asc" else -1, query.get("sort", "created")
    if query.get("state", "open") not in ("open", "closed", "all"):
        raise invalid("Issue", "invalid", field="state")
    if "after" not in query and call.number("page", 1) > 10:
        raise Refusal(422, "Pagination with the page parameter is not supported for large datasets")

    def key(item: Issue) -> list[int]:
        rank = {"updated": item.updated_at, "comments": len(item.comments)}.get(sort, item.created_at)
        return [sign * rank, sign * item.number]

    def matches(item: Issue) -> bool:
        names, state = repo.listed(item)
        return (
            query.get("state", "open") in ("all", state)
            and item.updated_at >= since
            and query.get("creator", item.author).lower() == item.author.lower()
            and (not wanted or wanted <= {name.lower() for name in names})
        )

    items = sorted(filter(matches, [*repo.issues.values(), *repo.pulls.values()]), key=key)
    size, page = min(call.number("per_page", 30), 100), call.number("page", 1)
    if "after" in query:
        after = [int(part) for part in re.findall(r"-?\d+", query["after"])]
        items = [item for item in items if key(item) > after]
    else:
        items = items[(page - 1) * size :]
    links = {}
    if len(items) > size:
        links = call.link(page=str(page + 1), after="_".join(map(str, key(items[size - 1]))))
    return Response(200, [shapes.issue(call, item, repo.listed(item)) for item in items[:size]], links)


def _names(labels: Any) -> list[str]:
    if not isinstance(labels, list):
        raise invalid("Label", "invalid", field="labels")
    return [str(label["name"] if isinstance(label, dict) else label) for label in labels]


def create_issue(call: RestCall) -> Response:
    if not call.repo.has_issues:
        raise Refusal(410, "Issues has been disabled in this repository.")
    labels = _names(call.body.get("labels", [])) if call.may("triage") else []
    issue = call.repo.open_issue(call.field("title"), call.body.get("body") or "", labels, by=call.by)
    return Response(201, shapes.issue(call, issue))


def apply_edits(call: RestCall, item: Issue) -> None:
    repo, body = call.repo, call.body
    if item.author != call.by:
        call.need_role("write" if body.keys() & {"title", "body"} else "triage")
    if body.get("state", "open") not in ("open", "closed"):
        raise invalid("Issue", "invalid", field="state")
    if "body" in body:
        repo.edit_body(item, body["body"] or "", by=call.by)
    if "title" in body:
        repo.retitle(item, call.field("title"), by=call.by)
    if body.get("state") == "closed":
        repo.close(item, body.get("state_reason") or "completed", by=call.by)
    elif body.get("state") == "open":
        repo.reopen(item, by=call.by)


def edit_issue(call: RestCall, number: str) -> Json:
    item = call.item(number)
    apply_edits(call, item)
    if "labels" in call.body and call.may("triage"):
        _replace_labels(call, item, _names(call.body["labels"]))
    return shapes.issue(call, item)


def _replace_labels(call: RestCall, item: Issue, names: list[str]) -> None:
    call.repo.label(item, *names, by=call.by)
    for name in item.labels:
        if name.lower() not in map(str.lower, names):
            call.repo.unlabel(item, name, by=call.by)


def fresh(call: RestCall, comments: list[SimComment]) -> list[SimComment]:
    since = _since(call)
    return [one for one in comments if (one.edits[-1][0] if one.edits else one.created_at) >= since]


def list_comments(call: RestCall, number: str) -> Response:
    return call.page(fresh(call, call.item(number).comments), shapes.comment)


def create_comment(call: RestCall, number: str) -> Response:
    item = call.item(number)
    if item.locked and (call.token.user.is_bot or not call.may("write")):
        raise Refusal(403, "Unable to create comment because issue is locked.")
    return Response(201, shapes.comment(call, call.repo.comment(item, call.field("body"), by=call.by)))


def _comment(call: RestCall, id: str) -> SimComment:
    item, comment = call.hub.comments.get(int(id), (None, None))
    if not item or not comment or item.repo is not call.repo:
        raise not_found()
    call.need("pull_requests" if isinstance(item, SimPull) else "issues")
    if call.request.method != "GET" and comment.author != call.by:
        call.need_role("write")
    return comment


def edit_comment(call: RestCall, id: str) -> Json:
    comment = _comment(call, id)
    call.repo.edit_comment(comment, call.field("body"), by=call.by)
    return shapes.comment(call, comment)


def delete_comment(call: RestCall, id: str) -> Response:
    call.repo.delete_comment(_comment(call, id), by=call.by)
    return Response(204)


def add_labels(call: RestCall, number: str) -> list[Json]:
    item, names = call.item(number), _names(call.body.get("labels", call.request.body))
    if not all(map(call.repo.find_label, names)):
        call.need_role("write")
    if call.request.method == "PUT":
        _replace_labels(call, item, names)
    else:
        call.repo.label(item, *names, by=call.by)
    return shapes.labels(call, item)


def remove_label(call: RestCall, number: str, name: str) -> list[Json]:
    item = call.item(number)
    call.repo.unlabel(item, name, by=call.by)
    return shapes.labels(call, item)


def get_label(call: RestCall, name: str) -> Json:
    label = call.repo.find_label(name)
    if not label:
        raise not_found()
    return shapes.label(call, label)


def create_label(call: RestCall) -> Response:
    color = str(call.body.get("color", "ededed"))
    if not re.fullmatch("[0-9a-fA-F]{6}", color):
        raise invalid("Label", "invalid", field="color")
    label = call.repo.create_label(call.field("name"), color, call.body.get("description"))
    return Response(201, shapes.label(call, label))


def _related(call: RestCall, number: str) -> Issue:
    if call.hub.enterprise:
        raise not_found()
    return call.item(number)


def _by_id(call: RestCall, field: str) -> Issue:
    id = call.field(field, int)
    issue = next((issue for issue in call.hub.all_issues() if issue.id == id), None)
    if not issue:
        raise not_found()
    return issue


def add_sub_issue(call: RestCall, number: str) -> Response:
    issue = _related(call, number)
    call.repo.add_sub_issue(issue, _by_id(call, "sub_issue_id"), by=call.by)
    return Response(201, shapes.issue(call, issue))


def add_blocker(call: RestCall, number: str) -> Response:
    issue = _related(call, number)
    call.repo.add_blocker(issue, _by_id(call, "issue_id"), by=call.by)
    return Response(201, shapes.issue(call, issue))


# Where no permission is named, `RestCall.item` asks for that of an issue or of a pull request.
_ONE = r"/issues/(\d+)"
_BLOCKERS = _ONE + "/dependencies/blocked_by"
ROUTES = [
    Route("GET", "/issues", list_issues, "issues"),
    Route("POST", "/issues", create_issue, "issues"),
    Route("GET", _ONE, lambda call, n: shapes.issue(call, call.item(n))),
    Route("PATCH", _ONE, edit_issue),
    Route("GET", _ONE + "/comments", list_comments),
    Route("POST", _ONE + "/comments", create_comment),
    Route("GET", r"/issues/comments/(\d+)", lambda call, id: shapes.comment(call, _comment(call, id))),
    Route("PATCH", r"/issues/comments/(\d+)", edit_comment),
    Route("DELETE", r"/issues/comments/(\d+)", delete_comment),
    Route("GET", _ONE + "/labels", lambda call, n: shapes.labels(call, call.item(n))),
    Route("POST", _ONE + "/labels", add_labels, role="triage"),
    Route("PUT", _ONE + "/labels", add_labels, role="triage"),
    Route("DELETE", _ONE + "/labels/(.+)", remove_label, role="triage"),
    Route("GET", "/labels", lambda call: call.page(list(call.repo.labels.values()), shapes.label)),
    Route("GET", "/labels/(.+)", get_label),
    Route("POST", "/labels", create_label, "issues", "write"),
    Route("GET", _ONE + "/sub_issues", lambda call, n: call.page(_related(call, n).sub_issues, shapes.issue)),
    Route("POST", _ONE + "/sub_issues", add_sub_issue, role="triage"),
    Route("GET", _BLOCKERS, lambda call, n: call.page(_related(call, n).blockers, shapes.issue)),
    Route("POST", _BLOCKERS, add_blocker, role="triage"),
]
