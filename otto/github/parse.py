"""From GraphQL's nodes to Otto's data."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, Literal

from otto.model.tickets import (
    ClosingPull,
    Comment,
    Event,
    Pull,
    PullReview,
    Restrictions,
    ReviewThread,
    Ticket,
)

Node = Mapping[str, Any]
_ACQUAINTED = ("OWNER", "MEMBER", "COLLABORATOR", "CONTRIBUTOR")
_EVENTS: dict[str, Literal["labeled", "unlabeled", "edited", "reopened"]] = {
    "LabeledEvent": "labeled",
    "UnlabeledEvent": "unlabeled",
    "RenamedTitleEvent": "edited",
    "ReopenedEvent": "reopened",
}


def nodes(connection: Node | None) -> list[Node]:
    return [node for node in (connection or {}).get("nodes") or () if node]


def login(actor: Node | None) -> str:
    """GraphQL drops a bot's suffix, which would let the App "octo" pass for the user "octo"."""
    if not actor:
        return ""
    name: str = actor["login"]
    return name.removesuffix("[bot]") + "[bot]" if actor["__typename"] == "Bot" else name


def _time(text: str | None) -> float:
    return datetime.fromisoformat(text).timestamp() if text else 0


def comment(node: Node) -> Comment:
    reactions = node.get("reactionGroups") or ()
    return Comment(
        id=int(node["fullDatabaseId"]),
        author=login(node["author"]),
        body=node["body"],
        at=_time(node.get("publishedAt") or node["createdAt"]),  # a review is drafted before it is sent
        edited=_time(node["lastEditedAt"]),
        hidden=node["isMinimized"],
        acquainted=node["authorAssociation"] in _ACQUAINTED,
        has_reaction=any(each["content"] == "EYES" and each["viewerHasReacted"] for each in reactions),
        node=node["id"],
    )


def _unread(connection: Node | None) -> int:
    return int(connection["totalCount"]) - len(connection["nodes"]) if connection else 0


def _events(issue: Node) -> Iterator[Event]:
    for node in nodes(issue["timelineItems"]):
        label = node.get("label", {}).get("name", "").lower()
        yield Event(
            _EVENTS[node["__typename"]],
            login(node["actor"]),
            _time(node["createdAt"]),
            label,
            node.get("id", ""),
        )
    for node in nodes(issue["userContentEdits"]):
        if node["editedAt"] != issue["createdAt"]:  # the first version is listed as an edit too
            yield Event("edited", login(node["editor"]), _time(node["editedAt"]))
    if issue["lastEditedAt"]:
        yield Event("edited", login(issue["editor"]), _time(issue["lastEditedAt"]))


def _reference(issue: Node, repo: str) -> str:
    home = issue["repository"]["nameWithOwner"]
    return f"#{issue['number']}" if home == repo else f"{home}#{issue['number']}"


def _closing_pulls(issue: Node, repo: str) -> Iterator[ClosingPull]:
    for pull in nodes(issue.get("closedByPullRequestsReferences")):
        is_here = pull["repository"]["nameWithOwner"] == repo and not pull["isCrossRepository"]
        if pull["state"] == "OPEN" and not (is_here and pull["headRefName"].startswith("otto/")):
            yield ClosingPull(_reference(pull, repo), login(pull["author"]), _time(pull["createdAt"]))


def ticket(node: Node, comments: list[Node], repo: str) -> Ticket:
    blockers = [blocker for blocker in nodes(node.get("blockedBy")) if blocker["state"] == "OPEN"]
    linked = (node.get("issueDependenciesSummary") or {}).get("blockedBy", 0)  # open ones, seen or not
    return Ticket(
        number=node["number"],
        title=node["title"],
        body=node["body"],
        id=int(node["fullDatabaseId"]),
        open=node["state"] == "OPEN",
        locked=node["locked"],
        created=_time(node["createdAt"]),
        author=login(node["author"]),
        labels=frozenset(label["name"].lower() for label in nodes(node["labels"])),
        comments=tuple(map(comment, comments)),
        events=tuple(_events(node)),
        blockers=tuple(_reference(blocker, repo) for blocker in blockers),
        unseen_blockers=max(0, linked - len(blockers)),
        closing_pulls=tuple(_closing_pulls(node, repo)),
        unread=max(0, node["comments"]["totalCount"] - len(comments)),
        repo=repo,
        node=node["id"],
    )


def _reviews(pull: Node) -> Iterator[PullReview]:
    for review in nodes(pull["reviews"]):
        # GitHub wraps each reply to a thread in a review without a body.
        if review["state"] not in ("PENDING", "DISMISSED") and review["body"].strip():
            yield PullReview(comment(review), review["state"].lower())


def _threads(pull: Node) -> Iterator[ReviewThread]:
    for thread in nodes(pull["reviewThreads"]):
        if said := [node for node in nodes(thread["comments"]) if node["state"] != "PENDING"]:
            yield ReviewThread(
                id=int((said[0]["replyTo"] or said[0])["fullDatabaseId"]),
                where=f"{thread['path']}:{thread['line']}" if thread["line"] else thread["path"],
                hunk=said[0]["diffHunk"],
                resolved=thread["isResolved"],
                comments=tuple(map(comment, said)),
                unread=_unread(thread["comments"]),
            )


def pull(node: Node) -> Pull:
    rollups = [commit["commit"]["statusCheckRollup"] or {} for commit in nodes(node["commits"])]
    return Pull(
        number=node["number"],
        state=node["state"].lower(),
        head=node["headRefOid"],
        base=node["baseRefName"],
        draft=node["isDraft"],
        may_conflict=node["mergeable"] != "MERGEABLE",  # UNKNOWN too: git has the last word
        red=any(rollup.get("state") in ("FAILURE", "ERROR") for rollup in rollups),
        merged_at=_time(node["mergedAt"]),
        merge_commit=(node["mergeCommit"] or {}).get("oid", ""),
        title=node["title"],
        body=node["body"],
        author=login(node["author"]),
        created=_time(node["createdAt"]),
        comments=tuple(map(comment, nodes(node["comments"]))),
        reviews=tuple(_reviews(node)),
        threads=tuple(_threads(node)),
        unread=sum(_unread(node[key]) for key in ("comments", "reviews", "reviewThreads")),
        locked=node["locked"],
        commits=tuple(each["commit"]["oid"] for each in nodes(node["history"])),
    )


def restrictions(repo: Node) -> Restrictions:
    """A field that is missing or was refused restricts nothing."""
    protection = repo["defaultBranchRef"].get("refUpdateRule") or {}
    is_admin = repo["viewerPermission"] == "ADMIN"
    return Restrictions(
        has_otto_branch=repo["otto"] is not None,
        has_pulls=repo.get("hasPullRequestsEnabled", True),
        has_drafts=not repo["isPrivate"] or (repo.get("planFeatures") or {}).get("draftPullRequests", True),
        protection_demands_signatures=protection.get("requiresSignatures", False) and not is_admin,
    )
