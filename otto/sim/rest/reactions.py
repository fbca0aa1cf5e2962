"""Reactions to comments. REST has none for the body of a review."""

from collections.abc import Mapping

from otto.sim.rest import shapes
from otto.sim.rest.call import RestCall, Route
from otto.sim.state import Issue, SimComment, SimPull
from otto.sim.wire import Refusal, Response, not_found


def on_comment(call: RestCall, id: str) -> Response:
    return _react(call, call.hub.comments, int(id))


def on_inline_comment(call: RestCall, id: str) -> Response:
    threads = ((pull, thread) for pull in call.repo.pulls.values() for thread in pull.threads)
    return _react(call, {one.id: (pull, one) for pull, thread in threads for one in thread.comments}, int(id))


def _react(call: RestCall, comments: Mapping[int, tuple[Issue, SimComment]], id: int) -> Response:
    if id not in comments or comments[id][0].repo is not call.repo:
        raise not_found()
    item, comment = comments[id]
    call.need("pull_requests" if isinstance(item, SimPull) else "issues")
    if item.locked:
        raise Refusal(403, "Issue is locked")
    reaction = call.by, call.field("content")
    is_new = reaction not in comment.reactions
    if is_new:
        comment.reactions.append(reaction)
    return Response(201 if is_new else 200, {"user": shapes.user(call, call.by), "content": reaction[1]})


ROUTES = [
    Route("POST", r"/issues/comments/(\d+)/reactions", on_comment),
    Route("POST", r"/pulls/comments/(\d+)/reactions", on_inline_comment),
]
