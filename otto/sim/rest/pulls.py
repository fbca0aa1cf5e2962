"""Pull requests. Merging and approving work, so that a test can show that nobody did."""

from otto.sim.rest import shapes
from otto.sim.rest.call import RestCall, Route
from otto.sim.rest.issues import apply_edits, fresh
from otto.sim.state import SimComment, SimReview, Thread
from otto.sim.wire import Json, Refusal, Response, invalid, not_found


def list_pulls(call: RestCall) -> Response:
    query, home = call.query, call.repo.name.partition("/")[0]
    owner, colon, head = query.get("head", "").partition(":")  # without an owner the filter is ignored
    pulls = [
        pull
        for pull in call.repo.pulls.values()
        if query.get("state", "open") in ("all", pull.state)
        and query.get("base", pull.base) == pull.base
        and (not colon or ((pull.fork or home).lower(), pull.head) == (owner.lower(), head))
    ]
    if query.get("sort") == "updated":
        pulls.sort(key=lambda pull: pull.updated_at)
    direction = query.get("direction", "desc" if query.get("sort", "created") == "created" else "asc")
    return call.page(pulls if direction == "asc" else pulls[::-1], shapes.listed_pull)


def create_pull(call: RestCall) -> Response:
    if not call.repo.has_pulls:
        raise not_found()
    owner, _, head = call.field("head").rpartition(":")
    if owner.lower() not in ("", call.repo.name.partition("/")[0].lower()):
        raise invalid("PullRequest", "invalid", field="head")
    # Nobody has published whether GitHub says this before it looks at the branch, so here it says it last.
    if call.by == "github-actions[bot]" and not call.repo.actions_may_open_pulls and call.repo.tip(head):
        raise Refusal(403, "GitHub Actions is not permitted to create or approve pull requests.")
    title, body, draft = call.field("title"), call.body.get("body") or "", bool(call.body.get("draft"))
    pull = call.repo.open_pull(head, title, body, base=call.field("base"), draft=draft, by=call.by)
    return Response(201, shapes.listed_pull(call, pull) | {"merged": False, "mergeable": None})


def edit_pull(call: RestCall, number: str) -> Json:
    pull = call.pull(number)
    apply_edits(call, pull)
    if "base" in call.body:
        if not call.repo.tip(call.field("base")):
            raise invalid("PullRequest", "invalid", field="base")
        pull.base = call.body["base"]
    return shapes.pull(call, pull)


def request_reviewers(call: RestCall, number: str) -> Response:
    pull = call.pull(number)
    users = [call.hub.users.get(login.lower()) for login in call.field("reviewers", list)]
    if any(user and user.login == pull.author for user in users):
        raise Refusal(422, "Review cannot be requested from pull request author.")
    if not all(user and call.repo.role(user) != "none" for user in users):
        raise Refusal(422, "Reviews may only be requested from collaborators.")
    pull.reviewers = list(dict.fromkeys([*pull.reviewers, *(user.login for user in users if user)]))
    pull.updated_at = call.hub.now()
    return Response(201, shapes.listed_pull(call, pull))


def _inline(call: RestCall, thread: Thread, comment: SimComment) -> Json:
    first = thread.comments[0]
    answers = {} if comment is first else {"in_reply_to_id": first.id}
    return shapes.text(call, comment) | {"path": thread.path, "line": thread.line, **answers}


def list_inline(call: RestCall, number: str) -> Response:
    threads = {
        one: thread for thread in call.pull(number).threads for one in thread.comments if not one.pending
    }
    comments = fresh(call, sorted(threads, key=lambda one: one.id))
    return call.page(comments, lambda _, one: _inline(call, threads[one], one))


def reply(call: RestCall, number: str, id: str) -> Response:
    pull = call.pull(number)
    thread = next((one for one in pull.threads if any(c.id == int(id) for c in one.comments)), None)
    if not thread:
        raise not_found()
    if thread.comments[0].id != int(id):
        raise invalid("PullRequestReviewComment", message="Replies to replies are not supported.")
    comment = call.repo.reply(pull, thread, call.field("body"), by=call.by)
    return Response(201, _inline(call, thread, comment))


def _review(call: RestCall, review: SimReview) -> Json:
    return shapes.text(call, review) | {"state": review.state, "body": review.body}


def create_review(call: RestCall, number: str) -> Json:
    states = {"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED", "COMMENT": "COMMENTED"}
    state = states.get(call.body.get("event", ""), "PENDING")
    threads = [(one["path"], one.get("line"), one["body"]) for one in call.body.get("comments", [])]
    return _review(
        call, call.repo.review(call.pull(number), state, call.body.get("body", ""), threads, by=call.by)
    )


def merge(call: RestCall, number: str) -> Json:
    pull = call.pull(number)
    if pull.draft:
        raise Refusal(405, "Pull Request is still a draft")
    if call.body.get("sha", pull.head_sha) != pull.head_sha:
        raise Refusal(409, "Head branch was modified. Review and try the merge again.")
    sha = call.repo.merge(pull, squash=call.body.get("merge_method") == "squash", by=call.by)
    return {"sha": sha, "merged": True, "message": "Pull Request successfully merged"}


_ONE = r"/pulls/(\d+)"
ROUTES = [
    Route("GET", "/pulls", list_pulls, "pull_requests"),
    Route("POST", "/pulls", create_pull, "pull_requests", "read"),
    Route("GET", _ONE, lambda call, n: shapes.pull(call, call.pull(n)), "pull_requests"),
    Route("PATCH", _ONE, edit_pull, "pull_requests"),
    Route("POST", _ONE + "/requested_reviewers", request_reviewers, "pull_requests", "triage"),
    Route("GET", _ONE + "/comments", list_inline, "pull_requests"),
    Route("POST", _ONE + r"/comments/(\d+)/replies", reply, "pull_requests"),
    Route(
        "GET", _ONE + "/reviews", lambda call, n: call.page(call.pull(n).reviews, _review), "pull_requests"
    ),
    Route("POST", _ONE + "/reviews", create_review, "pull_requests"),
    Route("PUT", _ONE + "/merge", merge, "contents", "write"),
]
