"""The state as GraphQL objects. A field that takes arguments, or is costly, is a function."""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from otto.sim import uploads
from otto.sim.hosting import Hosting
from otto.sim.protection import Ruleset
from otto.sim.repo import Repo
from otto.sim.state import (
    GHOST,
    Authored,
    Issue,
    SimComment,
    SimEvent,
    SimLabel,
    SimPull,
    SimReview,
    Thread,
    Token,
)
from otto.sim.wire import Json, stamp

_BLOB_LIMIT = 512_000
_REACTIONS = {"+1": "THUMBS_UP", "-1": "THUMBS_DOWN"} | {
    name: name.upper() for name in ("laugh", "hooray", "confused", "heart", "rocket", "eyes")
}


class FieldError(Exception):
    def __init__(self, type: str, message: str) -> None:
        super().__init__(message)
        self.type = type


def _node(type: str, /, **fields: Any) -> Json:
    fields["__typename"] = type
    return fields


def _page(
    type: str,
    items: Sequence[Any],
    show: Callable[[Any], Json],
    keys: Sequence[list[int]] | None = None,
    **window: Any,
) -> Json:
    """A cursor holds the sort key of its item, so a page does not shift when earlier items leave."""
    order = keys or [[index] for index in range(len(items))]
    start, end = 0, len(items)
    if "after" in window:
        after = _key(window["after"])
        start = sum(key <= after for key in order)
    if "before" in window:
        before = _key(window["before"])
        end = sum(key < before for key in order)
    if "first" in window:
        end = min(end, start + window["first"])
    else:
        start = max(start, end - window["last"])

    def cursor(index: int) -> str | None:
        return b64encode(json.dumps(order[index]).encode()).decode() if start < end else None

    info = _node("PageInfo", hasNextPage=end < len(items), hasPreviousPage=start > 0)
    info |= {"startCursor": partial(cursor, start), "endCursor": partial(cursor, end - 1)}
    shown = [show(item) for item in items[start:end]]
    return _node(f"{type}Connection", nodes=shown, edges=shown, pageInfo=info, totalCount=len(items))


def _key(cursor: str) -> list[int]:
    try:
        return [int(part) for part in json.loads(b64decode(cursor))]
    except (ValueError, TypeError):
        raise FieldError("INVALID_CURSOR_ARGUMENTS", f"`{cursor}` is not a valid cursor.") from None


def _label(label: SimLabel) -> Json:
    return _node("Label", name=label.name, color=label.color, description=label.description)


def _ruleset(entry: tuple[int, Ruleset]) -> Json:
    id, ruleset = entry
    refs = _node("RefNameConditionTarget", include=[*ruleset.include], exclude=[*ruleset.exclude])
    return _node(
        "RepositoryRuleset",
        databaseId=id,
        enforcement=ruleset.enforcement.upper(),
        target="BRANCH",
        conditions=_node("RepositoryRuleConditions", refName=refs),
        rules=partial(_page, "RepositoryRule", [*ruleset.rules.items()], _rule),
    )


def _rule(entry: tuple[str, Json]) -> Json:
    type, given = entry
    values = {"negate": False, "doNotEnforceOnCreate": given.get("do_not_enforce_on_create", False), **given}
    parameters = _node(f"{type.title().replace('_', '')}Parameters", **values) if given else None
    return _node("RepositoryRule", type=type.upper(), parameters=parameters)


class Nodes:
    def __init__(self, hub: Hosting, token: Token, origin: str) -> None:
        self.hub, self.token, self.origin, self.viewer = hub, token, origin, token.user

    def query(self) -> Json:
        viewer = _node("User", login=self.viewer.login, databaseId=self.viewer.id)
        return _node(
            "Query",
            viewer=viewer,
            repository=lambda owner, name: self.repository(f"{owner}/{name}"),
            nodes=self.by_ids,
        )

    def by_ids(self, ids: list[str]) -> list[Json | None]:
        """Texts only, and with only the fields that all of them share."""
        repos = (repo for repo in set(self.hub.repos.values()) if self.token.sees(repo))
        texts = {f"T_{text.id}": (repo, text) for repo in repos for text in repo.texts()}
        return [self.text("IssueComment", *texts[id]) if id in texts else None for id in ids]

    def repository(self, name: str) -> Json:
        repo = self.hub.repos.get(name.lower())
        if not repo or not self.token.sees(repo):
            raise FieldError("NOT_FOUND", f"Could not resolve to a Repository with the name '{name}'.")
        role = repo.role(self.viewer).replace("none", "read").upper()

        def labels(query: str = "", **window: Any) -> Json:
            found = [label for label in repo.labels.values() if query.lower() in label.name.lower()]
            return _page("Label", found, _label, **window)

        def pulls(headRefName: str | None = None, **options: Any) -> Json:
            found = [pull for pull in repo.pulls.values() if headRefName in (None, pull.head)]
            return self.listing("PullRequest", repo, found, **options)

        return _node(
            "Repository",
            nameWithOwner=repo.name,
            url=f"{self.origin}/{repo.name}",
            isArchived=repo.archived,
            isPrivate=repo.private,
            hasIssuesEnabled=repo.has_issues,
            hasPullRequestsEnabled=repo.has_pulls,
            planFeatures=_node("RepositoryPlanFeatures", draftPullRequests=repo.drafts),
            rulesets=partial(_page, "RepositoryRuleset", [*repo.all_rulesets().items()], _ruleset),
            viewerPermission=None if self.viewer.is_bot else role,
            defaultBranchRef=partial(self.ref, repo, repo.default_branch),
            ref=partial(self.ref, repo),
            object=partial(self.object, repo),
            labels=labels,
            collaborators=partial(self.collaborators, repo),
            issue=partial(self.numbered, "an Issue", repo.issues),
            pullRequest=partial(self.numbered, "a PullRequest", repo.pulls),
            issueOrPullRequest=partial(self.numbered, "an issue or pull request", repo.issues, repo.pulls),
            issues=partial(self.listing, "Issue", repo, repo.issues.values()),
            pullRequests=pulls,
        )

    def need(self, permission: str, repo: Repo) -> None:
        if repo.private and not self.token.allows(permission):
            raise FieldError("FORBIDDEN", self.token.denial)

    def collaborators(self, repo: Repo, login: str | None = None, **window: Any) -> Json:
        if not repo.may(self.viewer, "write"):
            raise FieldError("FORBIDDEN", "You do not have permission to view repository collaborators.")
        users = [user for user in self.hub.users.values() if not user.is_bot and repo.role(user) != "none"]
        edges = [
            _node(
                "RepositoryCollaboratorEdge", permission=repo.role(user).upper(), node=self.actor(user.login)
            )
            for user in users
            if user.login not in repo.unlisted and (login is None or login.lower() == user.login.lower())
        ]
        return _page("RepositoryCollaborator", edges, dict, **window)

    def ref(self, repo: Repo, qualifiedName: str) -> Json | None:
        self.need("contents", repo)
        full = qualifiedName if qualifiedName.startswith("refs/") else f"refs/heads/{qualifiedName}"
        sha = repo.store.ref(full)
        name = full.split("/", 2)[-1]
        rule = (
            _node("RefUpdateRule", requiresSignatures=repo.protected[name])
            if name in repo.protected
            else None
        )
        return _node("Ref", name=name, target=self.commit(repo, sha), refUpdateRule=rule) if sha else None

    def object(self, repo: Repo, expression: str = "") -> Json | None:
        self.need("contents", repo)
        revision, colon, path = expression.partition(":")
        sha = repo.store.resolve(repo.default_branch if revision == "HEAD" else revision)
        if not sha or not colon:
            return self.commit(repo, sha) if sha else None
        tree, path = repo.store.tree(sha), path.rstrip("/")
        entry = tree.get(path)
        if entry and entry.type == "blob":
            data = repo.store.blob(entry.oid)
            binary = b"\0" in data[:8000]
            text = None if binary else data[:_BLOB_LIMIT].decode(errors="replace")
            facts = {"byteSize": len(data), "isBinary": binary, "isTruncated": len(data) > _BLOB_LIMIT}
            return _node("Blob", oid=entry.oid, text=text, **facts)
        if path and not entry:
            return None
        inside = {
            name.rpartition("/")[2]: one for name, one in tree.items() if name.rpartition("/")[0] == path
        }
        entries = [_node("TreeEntry", name=name, type=one.type) for name, one in inside.items()]
        return _node(
            "Tree", entries=entries, oid=lambda: repo.store.git("rev-parse", f"{sha}:{path}").strip()
        )

    def commit(self, repo: Repo, sha: str) -> Json:
        states = repo.outcomes(sha).values()
        worst = next((state for state in ("error", "failure", "pending", "success") if state in states), None)
        rollup = worst and _node("StatusCheckRollup", state=worst.upper())
        return _node("Commit", oid=sha, statusCheckRollup=rollup)

    def numbered(self, what: str, *tables: dict[int, Any], number: int) -> Json:
        for table in tables:
            if number in table:
                return self.item(table[number])
        raise FieldError("NOT_FOUND", f"Could not resolve to {what} with the number of {number}.")

    def listing(
        self,
        type: str,
        repo: Repo,
        items: Iterable[Issue],
        states: str | list[str] | None = None,
        labels: str | list[str] | None = None,
        orderBy: Json | None = None,
        **window: Any,
    ) -> Json:
        self.need("issues" if type == "Issue" else "pull_requests", repo)
        states = [states] if isinstance(states, str) else states
        wanted = {name.lower() for name in ([labels] if isinstance(labels, str) else labels or [])}
        stored = {name for name in repo.labels if name.lower() in wanted}
        order = orderBy or {"field": "CREATED_AT", "direction": "ASC"}
        sign = 1 if order["direction"] == "ASC" else -1
        rows = []
        for item in items:
            names, state = repo.listed(item)
            state = "MERGED" if isinstance(item, SimPull) and item.merged else state.upper()
            if (not states or state in states) and (labels is None or not stored.isdisjoint(names)):
                rank = item.created_at if order["field"] == "CREATED_AT" else item.updated_at
                rank = len(item.comments) if order["field"] == "COMMENTS" else rank
                rows.append(([sign * rank, sign * item.number], item))
        rows.sort(key=lambda row: row[0])
        keys = [key for key, _ in rows]
        return _page(type, rows, lambda row: self.item(row[1], repo.listed(row[1])), keys, **window)

    def actor(self, login: str | None) -> Json | None:
        if not login or login == GHOST:
            return None
        user = self.hub.users.get(login.lower()) or self.hub.user(login)
        return _node(
            "Bot" if user.is_bot else "User", login=user.login.removesuffix("[bot]"), databaseId=user.id
        )

    def text(self, type: str, repo: Repo, text: Authored) -> Json:
        at, editor = text.edits[-1] if text.edits else (None, None)
        # Newest first, and once there is an edit the original counts as one.
        history = [*reversed(text.edits), (text.created_at, text.author)] if text.edits else []
        return _node(
            type,
            id=f"T_{text.id}",
            fullDatabaseId=str(text.id),
            body=text.body,
            bodyHTML=partial(uploads.rendered, self.hub, repo, text.body),
            isMinimized=text.hidden,
            reactionGroups=partial(self.reactions, text),
            authorAssociation="NONE" if repo.role(self.hub.user(text.author)) == "none" else "COLLABORATOR",
            publishedAt=stamp(text.created_at),
            author=self.actor(text.author),
            editor=self.actor(editor),
            createdAt=stamp(text.created_at),
            lastEditedAt=stamp(at),
            viewerDidAuthor=text.author == self.viewer.login,
            userContentEdits=partial(_page, "UserContentEdit", history, self.edit),
        )

    def reactions(self, text: Authored) -> list[Json]:
        return [
            _node(
                "ReactionGroup", content=content, viewerHasReacted=(self.viewer.login, name) in text.reactions
            )
            for name, content in _REACTIONS.items()
        ]

    def edit(self, edit: tuple[int, str]) -> Json:
        return _node("UserContentEdit", editedAt=stamp(edit[0]), editor=self.actor(edit[1]))

    def event(self, event: SimEvent) -> Json:
        facts = {"id": f"E_{event.id}", "actor": self.actor(event.actor), "createdAt": stamp(event.at)}
        return _node(f"{event.kind}Event", label=_label(SimLabel(0, event.label)), **facts)

    def item(self, item: Issue, listed: tuple[list[str], str] | None = None) -> Json:
        repo, is_pull = self.hub.repos[item.repo.name.lower()], isinstance(item, SimPull)
        self.need("pull_requests" if is_pull else "issues", repo)
        labels, state = listed or (item.labels, item.state)
        node = self.text("PullRequest" if is_pull else "Issue", repo, item)
        node.update(
            number=item.number,
            title=item.title,
            state=state.upper(),
            closed=state == "closed",
            locked=item.locked,
            closedAt=stamp(item.closed_at),
            updatedAt=partial(stamp, item.updated_at),
            url=f"{self.origin}/{repo.name}/{'pull' if is_pull else 'issues'}/{item.number}",
            repository=partial(self.repository, repo.name),
            labels=partial(_page, "Label", [repo.labels[name] for name in labels], _label),
            comments=partial(_page, "IssueComment", item.comments, partial(self.text, "IssueComment", repo)),
        )
        return node | (self.pull(repo, item) if isinstance(item, SimPull) else self.issue(repo, item))

    def issue(self, repo: Repo, issue: Issue) -> Json:
        def timeline(itemTypes: list[str] | str | None = None, **window: Any) -> Json:
            types = [itemTypes] if isinstance(itemTypes, str) else itemTypes or []
            kinds = {name.removesuffix("_EVENT").title().replace("_", "") for name in types}
            events = [event for event in issue.events if not kinds or event.kind in kinds]
            return _page("IssueTimelineItems", events, self.event, **window)

        def related(issues: list[Issue], **window: Any) -> Json:
            return _page("Issue", [one for one in issues if self.token.sees(one.repo)], self.item, **window)

        def closing(**window: Any) -> Json:
            pulls = [pull for pull in repo.closing_pulls(issue) if pull.state == "open" or pull.merged]
            return _page("PullRequest", pulls, self.item, **window)

        open_blockers = sum(one.state == "open" for one in issue.blockers)  # also those that it may not see
        return {
            "closedByPullRequestsReferences": closing,
            "stateReason": issue.state_reason and issue.state_reason.upper(),
            "timelineItems": timeline,
            "blockedBy": partial(related, issue.blockers),
            "issueDependenciesSummary": _node("IssueDependenciesSummary", blockedBy=open_blockers),
            "subIssues": partial(related, issue.sub_issues),
            "parent": lambda: issue.parent and self.item(issue.parent),
        }

    def pull(self, repo: Repo, pull: SimPull) -> Json:
        def commits(**window: Any) -> Json:
            shas = [pull.head_sha]
            if window != {"last": 1} and repo.tip(pull.base):  # the usual question needs no git
                shas = [
                    one.sha for one in repo.store.log("--reverse", f"{pull.base}..{pull.head_sha}")
                ] or shas
            return _page(
                "PullRequestCommit",
                shas,
                lambda sha: _node("PullRequestCommit", commit=self.commit(repo, sha)),
                **window,
            )

        # A review that is not yet submitted shows only to its author.
        mine = self.viewer.login
        reviews = [one for one in pull.reviews if one.state != "PENDING" or one.author == mine]
        threads = [
            one for one in pull.threads if not one.comments[0].pending or one.comments[0].author == mine
        ]
        words = {None: "UNKNOWN", True: "MERGEABLE", False: "CONFLICTING"}
        return {
            "state": "MERGED" if pull.merged else pull.state.upper(),
            "isDraft": pull.draft,
            "isCrossRepository": pull.fork is not None,
            "headRefName": pull.head,
            "headRefOid": pull.head_sha,
            "baseRefName": pull.base,
            "mergeable": lambda: words[repo.mergeable(pull)],
            "merged": pull.merged,
            "mergedAt": stamp(pull.merged_at),
            "mergedBy": self.actor(pull.merged_by),
            "mergeCommit": pull.merge_sha and self.commit(repo, pull.merge_sha),
            "commits": commits,
            "reviews": partial(_page, "PullRequestReview", reviews, partial(self.review, repo)),
            "reviewThreads": partial(_page, "PullRequestReviewThread", threads, partial(self.thread, repo)),
        }

    def review(self, repo: Repo, review: SimReview) -> Json:
        at = None if review.state == "PENDING" else stamp(review.created_at)
        return self.text("PullRequestReview", repo, review) | {"state": review.state, "submittedAt": at}

    def thread(self, repo: Repo, thread: Thread) -> Json:
        def show(comment: SimComment) -> Json:
            state = "PENDING" if comment.pending else "SUBMITTED"
            first = thread.comments[0]
            facts = {"diffHunk": thread.hunk, "replyTo": None if comment is first else partial(show, first)}
            return self.text("PullRequestReviewComment", repo, comment) | {"state": state, **facts}

        facts = {"isResolved": thread.resolved, "path": thread.path, "line": thread.line}
        comments = partial(_page, "PullRequestReviewComment", thread.comments, show)
        return _node("PullRequestReviewThread", comments=comments, **facts)
