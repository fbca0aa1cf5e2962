"""The GitHub port: the reads of `Reader`, and the few writes that Otto makes. None of them lands anything."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from typing import Any
from urllib.parse import quote

from otto.github import attachments, ci, protection, rulesets
from otto.github.client import Client, NoAccess
from otto.github.reader import Reader
from otto.model.errors import Gone, Outage, Refused, RefusedForAll
from otto.model.tickets import PALETTE, BranchRule, Deployment, Download, Ticket

_OF_ONE_PULL = re.compile(r"No commits between|already exists|too long|(head|base) invalid|no history in")


class Api(Reader):
    def __init__(self, client: Client) -> None:
        super().__init__(client)
        # Each is asked once in a run.
        self._ask_for_rules = cache(rulesets.ask_for_rules)
        self._may_bypass = cache(rulesets.may_bypass)
        self._holds_back = cache(protection.holds_back)
        self._pull_refusal = cache(self._try_a_pull)

    def bound(self, *, deadline: float | None = None, fence: Callable[[], None] | None = None) -> None:
        self.client.deadline = deadline or self.client.deadline
        self.client.fence = fence or self.client.fence

    def red_checks(self, commit: str, *, logs: bool) -> dict[str, str]:
        return ci.red_checks(self.client, commit, logs=logs)

    def download(self, attached: Mapping[str, str], most_bytes: int) -> Iterator[tuple[str, Download]]:
        return attachments.download(self, attached, most_bytes)

    def branch_rules(self, branch: str) -> list[BranchRule]:
        if self._rulesets is None:
            return self._ask_for_rules(self.client, branch)
        return [rule for ruleset in self._rulesets if ruleset.covers(branch) for rule in ruleset.rules]

    def may_bypass(self, ruleset: int, *, by_merging: bool = False) -> bool:
        return self._may_bypass(self.client, ruleset, by_merging=by_merging)

    def holds_back(self, environment: str, ref: str) -> bool:
        return self._holds_back(self.client, environment, ref)

    def pull_refusal(self) -> str | None:
        return self._pull_refusal()

    def _try_a_pull(self) -> str | None:
        """GitHub checks the permission first, and only then finds that there can be no such branch."""
        if (known := self.client.login.may_write("pull_requests")) is not None:
            return None if known else "The GitHub App needs Pull requests: write. Grant it in its settings."
        try:
            with suppress(Gone, Refused):
                self._repeatable("POST", "/pulls", title="", head="otto/..", base="..", draft=True)
        except NoAccess as refusal:
            return str(refusal)
        return None

    def create_labels(self, names: Iterable[str]) -> None:
        for name in names:
            color, description = PALETTE[name]
            with suppress(Refused):  # it exists, or adding it to an issue will say what is wrong
                self._repeatable("POST", "/labels", name=name, color=color, description=description)

    def add_labels(self, number: int, labels: Sequence[str]) -> None:
        self._repeatable("POST", f"/issues/{number}/labels", labels=[self._spelt(label) for label in labels])

    def remove_label(self, number: int, label: str) -> None:
        with suppress(Gone):
            self._repeatable("DELETE", f"/issues/{number}/labels/{quote(self._spelt(label), safe='')}")

    def comment(self, number: int, body: str, *, thread: int | None = None) -> int:
        listing = f"/pulls/{number}/comments" if thread else f"/issues/{number}/comments"
        path = f"{listing}/{thread}/replies" if thread else listing
        return int(self._create(path, listing, body=body)["id"])

    def react(self, id: int, *, inline: bool) -> None:
        with suppress(Gone, Refused):  # GitHub keeps one reaction of a kind, however often it is sent
            self._repeatable(
                "POST", f"/{'pulls' if inline else 'issues'}/comments/{id}/reactions", content="eyes"
            )

    def edit_comment(self, id: int, body: str) -> None:
        self._repeatable("PATCH", f"/issues/comments/{id}", body=body)

    def file_issue(self, title: str, body: str, labels: Sequence[str] = ()) -> int:
        return int(self._create("/issues", "/issues", title=title, body=body, labels=list(labels))["number"])

    def recent_issues(self) -> list[Ticket]:
        issues = self._list("/issues", state="all", sort="created", direction="desc")
        return [
            Ticket(
                issue["number"],
                issue["title"],
                issue["body"] or "",
                author=(issue["user"] or {}).get("login", ""),
            )
            for issue in issues
        ]

    def link(self, parent: int, child: Ticket, *, after: Ticket | None) -> None:
        # Refused if the link exists, or the server has no such links. The issue's text names them anyway.
        with suppress(Gone, Refused):
            self._repeatable("POST", f"/issues/{parent}/sub_issues", sub_issue_id=child.id)
        if after and "blockedBy" not in self._lacks:
            with suppress(Gone, Refused):
                self._repeatable("POST", f"/issues/{child.number}/dependencies/blocked_by", issue_id=after.id)

    def close(self, number: int, *, completed: bool) -> None:
        reason = "completed" if completed else "not_planned"
        self._repeatable("PATCH", f"/issues/{number}", state="closed", state_reason=reason)

    def open_draft(self, branch: str, base: str, title: str, body: str) -> int:
        def look() -> Any:
            return next(({"number": p.number} for p in self.pulls([branch])[branch] if p.base == base), None)

        fields = {"head": branch, "base": base, "title": title, "body": body, "draft": True}
        try:
            return int(self.client.write("POST", "/pulls", fields, look=look)["number"])
        except (Gone, NoAccess, Refused) as refusal:
            if found := look():  # an earlier run opened it
                return int(found["number"])
            if _OF_ONE_PULL.search(str(refusal)):
                raise
            raise RefusedForAll(str(refusal)) from None

    def edit_pull(self, number: int, body: str, title: str | None = None) -> None:
        self._repeatable("PATCH", f"/pulls/{number}", body=body, **({"title": title} if title else {}))

    def signed_commit(self, tree: str, parents: Sequence[str], message: str) -> str | None:
        fields = {"message": message, "tree": tree, "parents": list(parents)}
        made = self.client.write("POST", "/git/commits", fields, look=None)  # a second is as unreachable
        return str(made["sha"]) if (made.get("verification") or {}).get("verified") else None

    def request_review(self, number: int, login: str) -> None:
        if login and login != self.me:  # GitHub lets nobody review their own pull request
            with suppress(Refused):
                self._repeatable("POST", f"/pulls/{number}/requested_reviewers", reviewers=[login])

    def deployments(self, environment: str) -> list[Deployment]:
        found = self._list("/deployments", environment=environment)
        return [Deployment(item["id"], item["sha"], _key(item["payload"])) for item in found]

    def deployment_states(self, id: int) -> list[str]:
        statuses = self._list(f"/deployments/{id}/statuses")
        return [status["state"] for status in sorted(statuses, key=lambda status: status["id"])]

    def create_deployment(self, environment: str, commit: str, key: str) -> int:
        def look() -> Any:
            return next(
                ({"id": found.id} for found in self.deployments(environment) if found.key == key), None
            )

        fields = {"ref": commit, "environment": environment, "payload": {"otto": key}}
        safe: dict[str, Any] = {"auto_merge": False, "required_contexts": []}
        return int(self.client.write("POST", "/deployments", fields | safe, look=look)["id"])

    def mark_deployment(self, id: int, state: str, description: str) -> None:
        fields = {"state": state, "description": description[:140]}
        self.client.write(
            "POST", f"/deployments/{id}/statuses", fields, look=lambda: state in self.deployment_states(id)
        )

    def _repeatable(self, method: str, path: str, **fields: Any) -> None:
        self.client.write(method, path, fields, look=None)

    def _create(self, path: str, listing: str, **fields: Any) -> Any:
        """Post something that is known again by its first line, which for Otto's own texts is a marker."""
        since = datetime.fromtimestamp(self.now() - 2, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        start = fields["body"].partition("\n")[0]

        def is_it(item: Mapping[str, Any]) -> bool:
            mine = (item["user"] or {}).get("login") == self.me and item["created_at"] >= since
            return (
                mine and item.get("title") == fields.get("title") and (item["body"] or "").startswith(start)
            )

        return self.client.write(
            "POST", path, fields, look=lambda: next(filter(is_it, self._list(listing, since=since)), None)
        )

    def _list(self, path: str, **parameters: Any) -> list[Any]:
        answer = self.client.get(path, per_page=100, **parameters)
        if answer.status != 200:
            message = f"GitHub refused GET {path}: {answer.message}."
            raise Gone(message) if answer.status in (404, 410) else Outage(message)
        return list(answer.data)


def _key(payload: Any) -> str:
    return str(payload.get("otto", "")) if isinstance(payload, dict) else ""
