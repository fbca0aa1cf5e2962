"""The events that Otto's branch and pull request cause, and the workflows that each one starts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from otto.model.tickets import PULL_LABELS
from otto.rules.ci.expressions import Facts
from otto.rules.ci.workflows import FOLDER, Table, Workflow, words

TRUSTED_COMMIT = "trusted-commit"  # stands for the name of a commit that holds none of the agent's code
_DEFAULT_TYPES = ("opened", "synchronize", "reopened")
_BY_OTHER_SERVICES = ("check_run", "check_suite", "deployment_status", "status")
_LONGEST_CHAIN = 3  # of workflow_run, by GitHub's own limit


@dataclass(frozen=True)
class Proposal:
    """The branch and the pull request that Otto is about to work on."""

    branch: str
    base: str
    default_branch: str
    repository: str = ""  # empty if it is not known, like `login`
    login: str = ""
    draft: bool = True
    labels: tuple[str, ...] = ()  # that are copied from the issue
    may_edit_workflows: bool = False


@dataclass(frozen=True)
class Event:
    name: str
    action: str
    ref: str  # that the run is for
    filtered_branch: str  # what `branches` is held against
    has_the_code: bool  # False: it depends on what the job checks out
    details: Facts


def started(
    on_branch: Sequence[Workflow], on_default: Sequence[Workflow], proposal: Proposal
) -> Iterator[tuple[Workflow, Event]]:
    """Servers differ in whether pull_request_target reads the base or the default branch, so both count."""
    both = [*on_branch, *(workflow for workflow in on_default if workflow not in on_branch)]
    events = [*_answers_of_other_services(proposal)]
    # What a workflow's own token does starts no run, or one that waits for a writer's approval.
    if proposal.login != "github-actions[bot]":
        events = [*_own_events(proposal), *events]
    runs = [
        (workflow, event)
        for event in events
        for workflow in (on_branch if event.has_the_code else both)
        if _starts(workflow, event, proposal)
    ]
    yield from runs
    for _ in range(_LONGEST_CHAIN):
        causes = sorted({(workflow.name, event.name, event.has_the_code) for workflow, event in runs})
        runs = [
            (workflow, event)
            for name, cause, has_the_code in causes
            for workflow in on_default
            if _follows(workflow, name)
            for event in _after_a_run(cause, has_the_code, proposal)
            if _starts(workflow, event, proposal)
        ]
        yield from runs


def facts(event: Event, proposal: Proposal) -> Facts:
    known: dict[str, object] = {
        "github.event_name": event.name,
        "github.ref": event.ref,
        "github.ref_name": event.ref.split("/", 2)[2],
        "github.ref_type": "branch",
        "github.head_ref": "",
        "github.base_ref": "",
        "github.event.repository.default_branch": proposal.default_branch,
        "always()": True,
    }
    absent = ("pull_request", "issue", "comment", "review", "label", "release", "workflow_run", "inputs")
    known |= {f"github.event.{part}": None for part in absent} | {"inputs": None}
    if not event.has_the_code and event.name != "deployment_status":
        known["github.sha"] = TRUSTED_COMMIT
    if proposal.repository:
        known["github.repository"] = known["github.event.repository.full_name"] = proposal.repository
        known["github.repository_owner"] = proposal.repository.partition("/")[0]
    if event.name not in _BY_OTHER_SERVICES:
        known["github.event.action"] = event.action or None
        if proposal.login:
            known["github.actor"] = known["github.event.sender.login"] = proposal.login
    present = {".".join(name.split(".")[:3]) for name in event.details}
    return {name: value for name, value in known.items() if name not in present} | dict(event.details)


def passes(patterns: Sequence[str], name: str) -> bool:
    """The last pattern that matches decides, and one that starts with ! excludes."""
    matching = [pattern for pattern in patterns if _matches(pattern.removeprefix("!"), name)]
    return bool(matching) and not matching[-1].startswith("!")


def _own_events(proposal: Proposal) -> Iterator[Event]:
    branch, ref = proposal.branch, f"refs/heads/{proposal.branch}"
    trusted, merge = f"refs/heads/{proposal.default_branch}", "refs/pull/1/merge"
    yield Event("push", "", ref, branch, True, {"github.event.ref": ref, "github.event.deleted": False})
    created = {"github.event.ref": branch, "github.event.ref_type": "branch"}
    yield Event("create", "", ref, branch, True, created)
    pull = _pull_request(proposal)
    actions = [(action, pull) for action in ("opened", "synchronize", "edited", "review_requested")]
    actions += [
        ("labeled", {**pull, "github.event.label.name": label}) for label in (*PULL_LABELS, *proposal.labels)
    ]
    for action, details in actions:
        details = {**details, "github.head_ref": branch, "github.base_ref": proposal.base}
        yield Event("pull_request", action, merge, proposal.base, True, details)
        for target in dict.fromkeys((trusted, f"refs/heads/{proposal.base}")):
            yield Event("pull_request_target", action, target, proposal.base, False, details)
    # Otto's comments hold no command for another bot. A reply in a thread is also an empty review.
    comment = {"github.event.comment.body": "<!-- otto:note -->"}
    review = {"github.event.review.body": "", "github.event.review.state": "commented"}
    yield Event("pull_request_review_comment", "created", merge, "", True, {**pull, **comment})
    yield Event("pull_request_review", "submitted", merge, "", True, {**pull, **review})
    on_the_pull = {**comment, "github.event.issue.state": "open"}
    yield Event("issue_comment", "created", trusted, "", False, on_the_pull)


def _answers_of_other_services(proposal: Proposal) -> Iterator[Event]:
    """Another CI reports on Otto's commit, or a host deploys a preview of it, whoever pushed it."""
    for name in _BY_OTHER_SERVICES:
        branch = proposal.branch if name == "deployment_status" else proposal.default_branch
        yield Event(name, "", f"refs/heads/{branch}", "", False, {})


def _pull_request(proposal: Proposal) -> Facts:
    known = {
        "draft": proposal.draft,
        "merged": False,
        "state": "open",
        "head.ref": proposal.branch,
        "base.ref": proposal.base,
        "base.sha": TRUSTED_COMMIT,
    }
    if proposal.repository:
        known["head.repo.full_name"] = known["base.repo.full_name"] = proposal.repository
    if proposal.login:
        known["user.login"] = proposal.login
    return {f"github.event.pull_request.{name}": value for name, value in known.items()}


def _after_a_run(cause: str, has_the_code: bool, proposal: Proposal) -> Iterator[Event]:
    is_for_the_branch = has_the_code or cause in ("pull_request_target", "deployment_status")
    branch = proposal.branch if is_for_the_branch else proposal.default_branch
    known = {"event": cause, "head_branch": branch}
    if not is_for_the_branch:
        known["head_sha"] = TRUSTED_COMMIT
    if proposal.repository:
        known["head_repository.full_name"] = proposal.repository
    details = {f"github.event.workflow_run.{name}": value for name, value in known.items()}
    for action in ("requested", "in_progress", "completed"):
        yield Event("workflow_run", action, f"refs/heads/{proposal.default_branch}", branch, False, details)


def _follows(workflow: Workflow, name: str) -> bool:
    if "workflow_run" not in workflow.events:
        return False
    named = [each.lower() for each in words(workflow.events["workflow_run"].get("workflows"))]
    return not named or name.lower() in named or passes(named, name.lower())


def _starts(workflow: Workflow, event: Event, proposal: Proposal) -> bool:
    if event.name not in workflow.events:
        return False
    filters = workflow.events[event.name]
    types = [each.lower() for each in words(filters.get("types"))]
    if event.name in ("pull_request", "pull_request_target"):
        if not proposal.may_edit_workflows and _only_for_workflow_files(filters):
            return False
        types = types or list(_DEFAULT_TYPES)
    if event.action and types and event.action not in types:
        return False
    takes_filters = event.name in ("push", "pull_request", "pull_request_target", "workflow_run")
    return not takes_filters or _admits_branch(filters, event)


def _only_for_workflow_files(filters: Table) -> bool:
    """Any other filter of paths may be met, since nobody knows yet what the agent will change."""
    paths = words(filters.get("paths"))
    return bool(paths) and all(path.startswith(("!", f"{FOLDER}/")) for path in paths)


def _admits_branch(filters: Table, event: Event) -> bool:
    if wanted := words(filters.get("branches")):
        return passes(wanted, event.filtered_branch)
    if ignored := words(filters.get("branches-ignore")):
        return not passes(ignored, event.filtered_branch)
    only_tags = "branches" not in filters and words(filters.get("tags") or filters.get("tags-ignore"))
    return event.name != "push" or not only_tags


def _matches(pattern: str, name: str) -> bool:
    """In these filters ? and + repeat the character before them, as in a regular expression."""
    wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "?", "+": "+"}
    parts = re.findall(r"\*\*/?|\\.|\[[\w-]+\]|.", pattern)
    regex = "".join(
        part if part[0] == "[" and part[1:] else wildcards.get(part) or re.escape(part[-1]) for part in parts
    )
    try:
        return bool(re.fullmatch(regex, name))
    except re.error:  # GitHub does not run a workflow with such a pattern
        return False
