"""The issues of a repository, and what people do to them.

These methods set the scene, so they do not ask whether `by` has the right: a stranger who opens a
labelled issue is one who used a template. Rights are checked where a client comes in, on the wire.
"""

import uuid
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from typing import Any, Self, TypeVar, cast
from urllib.parse import quote

from otto.sim.site import Site
from otto.sim.state import (
    OWNER,
    Authored,
    Issue,
    RepoProfile,
    SimComment,
    SimEvent,
    SimLabel,
    SimPull,
    Upload,
)
from otto.sim.wire import Refusal, invalid

Method = TypeVar("Method", bound=Callable[..., Any])


def locked(method: Method) -> Method:
    @wraps(method)
    def call(self: "Tracker", /, *arguments: Any, **options: Any) -> Any:
        with self.hub.lock:
            return method(self, *arguments, **options)

    return cast(Method, call)


def _limit(resource: str, field: str, size: int, most: int) -> None:
    if size > most:
        raise invalid(resource, field=field, message=f"{field} is too long (maximum is {most} characters)")


def _check_title(title: str) -> None:
    if not title.strip():
        raise invalid("Issue", "missing_field", field="title")
    _limit("Issue", "title", len(title), 1024)


class Tracker(RepoProfile):
    def __init__(self, hub: Site, repos: dict[str, Self], name: str) -> None:
        super().__init__(hub.next_id(), name)
        self.hub = hub
        self._repos = repos  # the hub's own table, not a copy: issues refer to those of other repositories
        self.archived = False
        self.has_issues = True
        self.issues: dict[int, Issue] = {}
        self.pulls: dict[int, SimPull] = {}
        self.gone: dict[int, Issue | None] = {}  # where an issue was transferred, or None if deleted
        self.list_lag = 0.0  # for this many seconds after a change, lists show the old labels and state
        self._lagging: dict[int, list[tuple[float, list[str], str]]] = {}
        self._last_number = 0

    def item(self, which: Issue | int) -> Issue:
        """An issue or a pull request: they share their numbers."""
        return which if isinstance(which, Issue) else self.pulls.get(which) or self.issues[which]

    def listed(self, issue: Issue) -> tuple[list[str], str]:
        """The labels and the state that a list shows."""
        for until, labels, state in self._lagging.get(issue.number, ()):
            if self.hub.time() < until:
                return labels, state
        return issue.labels, issue.state

    def find_label(self, name: str) -> SimLabel | None:
        return next((label for label in self.labels.values() if label.name.lower() == name.lower()), None)

    @locked
    def create_label(self, name: str, color: str = "ededed", description: str | None = None) -> SimLabel:
        if not name.strip():
            raise invalid("Label", "missing_field", field="name")
        _limit("Label", "name", len(name), 50)
        _limit("Label", "description", len(description or ""), 100)
        if self.find_label(name):
            raise invalid("Label", "already_exists", field="name")
        self.labels[name] = SimLabel(self.hub.next_id(), name, color, description)
        return self.labels[name]

    @locked
    def open_issue(
        self, title: str, body: str = "", labels: Iterable[str] = ("ulk:auto",), *, by: str = OWNER
    ) -> Issue:
        _limit("Issue", "body", len(body.encode()), 262_144)
        issue = Issue(**self._opening(title, body, by))
        self.label(issue, *labels, by=by)
        self.issues[issue.number] = issue
        return issue

    @locked
    def label(self, which: Issue | int, *names: str, by: str = OWNER) -> None:
        issue = self.item(which)
        for label in [self.find_label(name) or self.create_label(name) for name in names]:
            if label.name not in issue.labels:
                self._happen(issue, SimEvent("Labeled", by, self.hub.now(), label.name))
                issue.labels = [*issue.labels, label.name]

    @locked
    def unlabel(self, which: Issue | int, name: str, *, by: str = OWNER) -> None:
        issue, label = self.item(which), self.find_label(name)
        if not label or label.name not in issue.labels:
            raise Refusal(404, "Label does not exist")
        self._happen(issue, SimEvent("Unlabeled", by, self.hub.now(), label.name))
        issue.labels = [other for other in issue.labels if other != label.name]

    @locked
    def comment(self, which: Issue | int, body: str, *, by: str = OWNER) -> SimComment:
        issue = self.item(which)
        if len(issue.comments) >= 2500:
            raise Refusal(403, "Commenting is disabled on issues with more than 2500 comments")
        comment = self._remark(body, by)
        issue.comments.append(comment)
        issue.updated_at = comment.created_at
        self.hub.comments[comment.id] = issue, comment
        return comment

    @locked
    def attach(self, name: str, data: bytes) -> str:
        """Upload a file as the editor does, and give the Markdown for it."""
        is_image = name.lower().endswith((".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"))
        tail = f"assets/{uuid.uuid4()}" if is_image else f"files/{self.hub.next_id()}/{quote(name)}"
        self.hub.uploads[f"/user-attachments/{tail}"] = Upload(self, name, data)
        address = f"{self.hub.url}/user-attachments/{tail}"
        return f"![{name}]({address})" if is_image else f"[{name}]({address})"

    @locked
    def edit_comment(self, comment: Authored, body: str, *, by: str = OWNER) -> None:
        """Also for a review or an inline comment. The issue's `updated_at` stays, as it may on GitHub."""
        self._check_comment(body)
        self._edit(comment, body, by)

    @locked
    def delete_comment(self, comment: SimComment, *, by: str = OWNER) -> None:
        issue, _ = self.hub.comments.pop(comment.id)
        issue.comments.remove(comment)

    @locked
    def edit_body(self, which: Issue | int, body: str, *, by: str = OWNER) -> None:
        issue = self.item(which)
        if isinstance(issue, SimPull):
            _limit("Issue", "body", len(body), 65_536)
        _limit("Issue", "body", len(body.encode()), 262_144)
        if self._edit(issue, body, by):
            issue.updated_at = self.hub.now()

    @locked
    def retitle(self, which: Issue | int, title: str, *, by: str = OWNER) -> None:
        issue = self.item(which)
        _check_title(title)
        if title != issue.title:
            self._happen(issue, SimEvent("RenamedTitle", by, self.hub.now()))
            issue.title = title

    @locked
    def close(self, which: Issue | int, reason: str = "completed", *, by: str = OWNER) -> None:
        issue = self.item(which)
        if issue.state == "open":
            self._happen(issue, SimEvent("Closed", by, self.hub.now()))
            issue.state, issue.state_reason, issue.closed_at = "closed", reason, self.hub.now()

    @locked
    def reopen(self, which: Issue | int, *, by: str = OWNER) -> None:
        issue = self.item(which)
        if issue.state == "closed":
            self._happen(issue, SimEvent("Reopened", by, self.hub.now()))
            issue.state, issue.state_reason, issue.closed_at = "open", "reopened", None

    @locked
    def delete_issue(self, which: Issue | int, *, by: str = OWNER) -> None:
        issue = self.issues.pop(self.item(which).number)
        self.gone[issue.number] = None
        for comment in issue.comments:
            del self.hub.comments[comment.id]
        for other in issues_in(self._repos.values()):
            other.blockers = [blocker for blocker in other.blockers if blocker is not issue]
        if issue.parent:
            issue.parent.sub_issues.remove(issue)

    @locked
    def transfer(self, which: Issue | int, to: "Tracker", *, by: str = OWNER) -> Issue:
        issue = self.issues.pop(self.item(which).number)
        self.gone[issue.number] = issue
        to._last_number += 1
        issue.repo, issue.number = to, to._last_number
        issue.labels = [label.name for label in map(to.find_label, issue.labels) if label]
        to.issues[issue.number] = issue
        return issue

    @locked
    def add_blocker(self, which: Issue | int, blocker: Issue | int, *, by: str = OWNER) -> None:
        issue, blocker = self.item(which), self.item(blocker)
        if blocker is issue or blocker in issue.blockers or issue in blocker.blockers:
            raise invalid("Issue", message="Target issue has already been taken, or would form a cycle")
        issue.blockers.append(blocker)

    @locked
    def add_sub_issue(self, which: Issue | int, child: Issue | int, *, by: str = OWNER) -> None:
        issue, child = self.item(which), self.item(child)
        if child.parent or child is issue:
            raise invalid("Issue", field="sub_issue_id", message="Sub issue may only have one parent")
        if len(issue.sub_issues) >= 100:
            raise invalid(
                "Issue", field="sub_issue_id", message="Parent cannot have more than 100 sub-issues"
            )
        child.parent = issue
        issue.sub_issues.append(child)

    def _opening(self, title: str, body: str, by: str) -> dict[str, Any]:
        _check_title(title)
        self._last_number += 1
        text = self._text(body, by)
        return dict(text, repo=self, number=self._last_number, title=title, updated_at=text["created_at"])

    def _text(self, body: str, by: str) -> dict[str, Any]:
        author = self.hub.user(by).login
        return {"id": self.hub.next_id(), "author": author, "body": body, "created_at": self.hub.now()}

    def _remark(self, body: str, by: str) -> SimComment:
        self._check_comment(body)
        return SimComment(**self._text(body, by))

    def _check_comment(self, body: str) -> None:
        if not body.strip():
            raise invalid("IssueComment", "unprocessable", field="data", message="Body cannot be blank")
        if len(body.encode()) > 262_144:
            message = "Body is too long (maximum is 65536 characters)"
            raise invalid("IssueComment", "unprocessable", field="data", message=message)

    def _edit(self, text: Authored, body: str, by: str) -> bool:
        if body == text.body:
            return False
        text.body = body
        text.edits.append((self.hub.now(), self.hub.user(by).login))
        return True

    def _happen(self, issue: Issue, event: SimEvent) -> None:
        if self.list_lag:
            before = (self.hub.time() + self.list_lag, issue.labels, issue.state)
            self._lagging.setdefault(issue.number, []).append(before)
        self.hub.user(event.actor)
        event.id = self.hub.next_id()
        issue.events.append(event)
        issue.updated_at = event.at


def issues_in(trackers: Iterable[Tracker]) -> Iterator[Issue]:
    """Each once, though a renamed repository comes under each of its names."""
    return (issue for tracker in set(trackers) for issue in tracker.issues.values())
