"""The state as REST shows it."""

from urllib.parse import quote

from otto.sim.rest.call import RestCall
from otto.sim.state import Authored, Issue, SimComment, SimLabel, SimPull, User
from otto.sim.wire import Json, stamp


def account(user: User) -> Json:
    return {"login": user.login, "id": user.id, "type": "Bot" if user.is_bot else "User"}


def user(call: RestCall, login: str) -> Json:
    return account(call.hub.user(login))


def repository(call: RestCall) -> Json:
    repo, (owner, name) = call.repo, call.repo.name.split("/")
    rights = {"admin": call.may("admin"), "maintain": call.may("maintain"), "push": call.may("write")}
    rights |= {"triage": call.may("triage"), "pull": True}
    return {
        "id": repo.id,
        "name": name,
        "full_name": repo.name,
        "owner": {"login": owner, "type": "Organization"},
        "private": repo.private,
        "archived": repo.archived,
        "has_issues": repo.has_issues,
        "default_branch": repo.default_branch,
        "url": call.url,
        "html_url": f"{call.request.origin}/{repo.name}",
        "clone_url": f"{call.request.origin}/{repo.name}.git",
        "permissions": dict.fromkeys(rights, False) if call.token.user.is_bot else rights,
    }


def label(call: RestCall, label: SimLabel) -> Json:
    return {**vars(label), "url": f"{call.url}/labels/{quote(label.name)}"}


def labels(call: RestCall, issue: Issue, names: list[str] | None = None) -> list[Json]:
    return [label(call, issue.repo.labels[name]) for name in (issue.labels if names is None else names)]


def text(call: RestCall, text: Authored) -> Json:
    return {
        "id": text.id,
        "user": user(call, text.author),
        "body": text.body or None,
        "created_at": stamp(text.created_at),
        "updated_at": stamp(text.edits[-1][0] if text.edits else text.created_at),
    }


def page_of(call: RestCall, issue: Issue) -> str:
    kind = "pull" if isinstance(issue, SimPull) else "issues"
    return f"{call.request.origin}/{issue.repo.name}/{kind}/{issue.number}"


def comment(call: RestCall, comment: SimComment) -> Json:
    issue, _ = call.hub.comments[comment.id]
    return text(call, comment) | {
        "url": f"{call.url}/issues/comments/{comment.id}",
        "issue_url": f"{call.url}/issues/{issue.number}",
        "html_url": f"{page_of(call, issue)}#issuecomment-{comment.id}",
    }


def issue(call: RestCall, issue: Issue, listed: tuple[list[str], str] | None = None) -> Json:
    names, state = listed or (issue.labels, issue.state)
    home = f"{call.request.api}/repos/{issue.repo.name}"
    shown = text(call, issue) | {
        "number": issue.number,
        "title": issue.title,
        "state": state,
        "state_reason": issue.state_reason,
        "locked": issue.locked,
        "labels": labels(call, issue, names),
        "comments": len(issue.comments),
        "updated_at": stamp(issue.updated_at),
        "closed_at": stamp(issue.closed_at),
        "url": f"{home}/issues/{issue.number}",
        "repository_url": home,
        "html_url": page_of(call, issue),
    }
    if isinstance(issue, SimPull):
        link = {"url": f"{home}/pulls/{issue.number}", "merged_at": stamp(issue.merged_at)}
        return shown | {"draft": issue.draft, "pull_request": link}
    if not call.hub.enterprise:
        still_open = sum(blocker.state == "open" for blocker in issue.blockers)
        shown["issue_dependencies_summary"] = {
            "blocked_by": still_open,
            "total_blocked_by": len(issue.blockers),
        }
    return shown


def listed_pull(call: RestCall, pull: SimPull) -> Json:
    owner, name = call.repo.name.split("/")

    def end(owner: str, ref: str, sha: str | None) -> Json:
        return {"label": f"{owner}:{ref}", "ref": ref, "sha": sha, "repo": {"full_name": f"{owner}/{name}"}}

    absent = ("pull_request", "state_reason", "repository_url", "comments")
    return {key: value for key, value in issue(call, pull).items() if key not in absent} | {
        "url": f"{call.url}/pulls/{pull.number}",
        "issue_url": f"{call.url}/issues/{pull.number}",
        "head": end(pull.fork or owner, pull.head, pull.head_sha),
        "base": end(owner, pull.base, call.repo.tip(pull.base)),
        "merged_at": stamp(pull.merged_at),
        "merge_commit_sha": pull.merge_sha,
        "requested_reviewers": [user(call, login) for login in pull.reviewers],
    }


def pull(call: RestCall, pull: SimPull) -> Json:
    merged_by = pull.merged_by and user(call, pull.merged_by)
    return listed_pull(call, pull) | {
        "merged": pull.merged,
        "merged_by": merged_by,
        "mergeable": call.repo.mergeable(pull),
    }
