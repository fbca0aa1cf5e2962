"""Every GraphQL document that Otto sends. All of them are reads: writes go through REST."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

_WHO = """
fragment who on Actor { __typename login }
"""
COMMENT = _WHO + "fragment comment on IssueComment { fullDatabaseId body createdAt author { ...who } }"

_TICKET = """
fragment ticket on Issue {
  fullDatabaseId number title body state locked createdAt lastEditedAt author { ...who } editor { ...who }
  labels(first: 100) { nodes { name } }
  userContentEdits(first: 20) { nodes { editedAt editor { ...who } } }
  comments(first: 100) { pageInfo { hasNextPage endCursor } nodes { ...comment } }
  timelineItems(last: 100, itemTypes: [LABELED_EVENT, UNLABELED_EVENT, RENAMED_TITLE_EVENT, REOPENED_EVENT]) {
    nodes {
      __typename
      ... on LabeledEvent { id createdAt actor { ...who } label { name } }
      ... on UnlabeledEvent { id createdAt actor { ...who } label { name } }
      ... on RenamedTitleEvent { createdAt actor { ...who } }
      ... on ReopenedEvent { createdAt actor { ...who } }
    }
  }
  %s
}
"""
_BLOCKERS = "blockedBy(first: 50) { nodes { number state repository { nameWithOwner } } }"

# What the first page asks besides, to find a refusal before it is paid for. Otto can do without each.
RESTRICTIONS = {
    "hasPullRequestsEnabled": "hasPullRequestsEnabled",
    "planFeatures": "planFeatures { draftPullRequests }",
    "refUpdateRule": "defaultBranchRef { refUpdateRule { requiresSignatures } }",
    "rulesets": """rulesets(first: 100) {
      totalCount nodes {
        rules(first: 1, type: REQUIRED_SIGNATURES) { totalCount }
        messages: rules(first: 1, type: COMMIT_MESSAGE_PATTERN) { totalCount }
      }
    }""",
}

_PULL = """
fragment pull on PullRequest {
  number state isDraft isCrossRepository headRefOid baseRefName mergeable mergedAt title body createdAt
  author { ...who }
  mergeCommit { oid }
  comments(last: 100) { nodes { ...comment } }
  reviews(last: 50) { nodes { fullDatabaseId state body submittedAt author { ...who } } }
  reviewThreads(last: 50) {
    nodes {
      isResolved path line
      comments(last: 20) {
        nodes { fullDatabaseId state body createdAt author { ...who } }
      }
    }
  }
  history: commits(last: 100) { nodes { commit { oid } } }
  commits(last: 1) { nodes { commit { statusCheckRollup { state } } } }
}
"""


def optional_field(error: Mapping[str, Any]) -> str | None:
    """The field that a GraphQL error is about, if it is one that a query can be sent without."""
    message, path = error.get("message", ""), error.get("path") or ()
    if "blockedBy" in message:
        return "blockedBy"
    return next((name for name in RESTRICTIONS if name in path or f"'{name}'" in message), None)


def _query(variables: str, fields: str, fragments: str = "", top: str = "") -> str:
    return (
        f"query($owner: String!, $name: String!{variables}) {{ {top}\n"
        f"repository(owner: $owner, name: $name) {{ {fields} }} }}{fragments}"
    )


def _ticket(without: Collection[str]) -> str:
    # One unknown field fails a whole query, and older Enterprise Servers have no blockers.
    return COMMENT + _TICKET % ("" if "blockedBy" in without else _BLOCKERS)


def backlog(files: Iterable[str], *, first_page: bool, without: Collection[str]) -> str:
    """A page of open tickets. The first also brings all else that a run needs to start."""
    fields = """
      open: issues(states: OPEN, labels: $labels, first: $size, after: $after,
                   orderBy: {field: CREATED_AT, direction: ASC}) {
        pageInfo { hasNextPage endCursor } nodes { ...ticket }
      }"""
    variables = ", $labels: [String!], $size: Int!, $after: String"
    if not first_page:
        return _query(variables, fields, _ticket(without))
    fields += """
      nameWithOwner url isArchived isPrivate viewerPermission defaultBranchRef { name }
      otto: ref(qualifiedName: "refs/heads/otto") { name }
      labels(first: 100, query: "ulk:") { nodes { name } }
      collaborators(first: 100) { pageInfo { hasNextPage } edges { permission node { login } } }
      root: object(expression: "HEAD:") { ... on Tree { entries { name } } }
      closed: issues(states: CLOSED, labels: $states, first: $few,
                     orderBy: {field: UPDATED_AT, direction: DESC}) { nodes { ...ticket } }
      lately: issues(states: CLOSED, labels: $labels, first: 10,
                     orderBy: {field: UPDATED_AT, direction: DESC}) { nodes { ...ticket } }"""
    fields += "".join(f"\n{text}" for name, text in RESTRICTIONS.items() if name not in without)
    for index, path in enumerate(files):
        fields += f'\nfile{index}: object(expression: "HEAD:{path}") {{ ... on Blob {{ text isTruncated }} }}'
    variables += ", $states: [String!], $few: Int!"
    return _query(variables, fields, _ticket(without), "viewer { login databaseId }")


def tickets(numbers: Iterable[int], *, without: Collection[str]) -> str:
    fields = " ".join(f"n{number}: issue(number: {number}) {{ ...ticket }}" for number in numbers)
    return _query("", fields, _ticket(without))


def states(numbers: Iterable[int]) -> str:
    closed = "{ ... on Issue { closed } ... on PullRequest { closed } }"
    return _query("", " ".join(f"n{n}: issueOrPullRequest(number: {n}) {closed}" for n in numbers))


def pulls(count: int) -> str:
    """The pull requests from the branches $b0, $b1, ..., in any state."""
    variables = "".join(f", $b{n}: String!" for n in range(count))
    fields = (
        f"b{n}: pullRequests(headRefName: $b{n}, last: 5) {{ nodes {{ ...pull }} }}" for n in range(count)
    )
    return _query(variables, " ".join(fields), COMMENT + _PULL)


def collaborators(count: int) -> str:
    """The permissions of the logins $u0, $u1, ..."""
    variables = "".join(f", $u{n}: String!" for n in range(count))
    edges = "{ edges { permission node { login } } }"
    return _query(
        variables, " ".join(f"u{n}: collaborators(login: $u{n}, first: 1) {edges}" for n in range(count))
    )


OTTO_PULLS = _query(
    ", $labels: [String!]",
    """labelled: pullRequests(labels: $labels, last: 100) { nodes { ...listed } }
    open: pullRequests(states: OPEN, last: 100) { nodes { ...listed } }""",
    _WHO + "fragment listed on PullRequest { number headRefName isCrossRepository body author { ...who } }",
)

MORE_COMMENTS = _query(
    ", $number: Int!, $after: String",
    """issue(number: $number) {
      comments(first: 100, after: $after) { pageInfo { hasNextPage endCursor } nodes { ...comment } }
    }""",
    COMMENT,
)
