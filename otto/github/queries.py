"""Every GraphQL document that Otto sends. All of them are reads: writes go through REST."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

_WHO = """
fragment who on Actor { __typename login }
"""
_SAID = "id fullDatabaseId body createdAt lastEditedAt isMinimized authorAssociation author { ...who }"
_REACTIONS = "reactionGroups { content viewerHasReacted }"
COMMENT = _WHO + f"fragment comment on IssueComment {{ {_SAID} {_REACTIONS} }}"

_TICKET = """
fragment ticket on Issue {
  id fullDatabaseId number title body state locked createdAt lastEditedAt author { ...who } editor { ...who }
  labels(first: 100) { nodes { name } }
  userContentEdits(first: 20) { nodes { editedAt editor { ...who } } }
  opening: comments(first: 100) { nodes { ...comment } }
  comments(last: 100) { totalCount pageInfo { startCursor } nodes { ...comment } }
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
# One unknown field fails a whole query, and older Enterprise Servers lack these.
LINKS = {
    "blockedBy": "blockedBy(first: 50) { nodes { number state repository { nameWithOwner } } }",
    "issueDependenciesSummary": "issueDependenciesSummary { blockedBy }",
    "closedByPullRequestsReferences": """closedByPullRequestsReferences(first: 10) {
      nodes {
        number state createdAt headRefName isCrossRepository author { ...who } repository { nameWithOwner }
      }
    }""",
}

# What the first page asks besides, to find a refusal before it is paid for. Otto can do without each.
RESTRICTIONS = {
    "hasPullRequestsEnabled": "hasPullRequestsEnabled",
    "planFeatures": "planFeatures { draftPullRequests }",
    "refUpdateRule": "defaultBranchRef { refUpdateRule { requiresSignatures } }",
    "rulesets": """rulesets(first: 100) {
      totalCount nodes {
        databaseId enforcement target conditions { refName { include exclude } }
        rules(first: 50) {
          totalCount nodes {
            type
            parameters {
              ... on BranchNamePatternParameters { operator pattern negate }
              ... on CommitMessagePatternParameters { operator pattern negate }
              ... on CommitAuthorEmailPatternParameters { operator pattern negate }
              ... on CommitterEmailPatternParameters { operator pattern negate }
              ... on RequiredStatusChecksParameters { do_not_enforce_on_create: doNotEnforceOnCreate }
              ... on WorkflowsParameters { do_not_enforce_on_create: doNotEnforceOnCreate }
            }
          }
        }
      }
    }""",
}

_PULL = """
fragment pull on PullRequest {
  number state isDraft isCrossRepository headRefOid baseRefName mergeable mergedAt title body createdAt
  author { ...who }
  mergeCommit { oid }
  locked
  comments(last: 100) { totalCount nodes { ...comment } }
  reviews(last: 100) { totalCount nodes { SAID state publishedAt } }
  reviewThreads(last: 100) {
    totalCount
    nodes {
      isResolved path line
      comments(last: 30) {
        totalCount nodes { SAID REACTIONS state publishedAt diffHunk replyTo { fullDatabaseId } }
      }
    }
  }
  history: commits(last: 100) { nodes { commit { oid } } }
  commits(last: 1) { nodes { commit { statusCheckRollup { state } } } }
}
""".replace("SAID", _SAID).replace("REACTIONS", _REACTIONS)


def optional_field(error: Mapping[str, Any]) -> str | None:
    """The field that a GraphQL error is about, if it is one that a query can be sent without."""
    message, path = error.get("message", ""), error.get("path") or ()
    names = (*LINKS, *RESTRICTIONS)
    return next((name for name in names if name in path or f"'{name}'" in message), None)


def _query(variables: str, fields: str, fragments: str = "", top: str = "") -> str:
    return (
        f"query($owner: String!, $name: String!{variables}) {{ {top}\n"
        f"repository(owner: $owner, name: $name) {{ {fields} }} }}{fragments}"
    )


def _ticket(without: Collection[str]) -> str:
    return COMMENT + _TICKET % "\n".join(text for name, text in LINKS.items() if name not in without)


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
                     orderBy: {field: UPDATED_AT, direction: DESC}) { nodes { ...ticket } }
      active: issues(states: OPEN, first: 10,
                     orderBy: {field: UPDATED_AT, direction: DESC}) { nodes { ...ticket } }"""
    fields += "".join(f"\n{text}" for name, text in RESTRICTIONS.items() if name not in without)
    for index, path in enumerate(files):
        fields += f'\nfile{index}: object(expression: "HEAD:{path}") {{ ... on Blob {{ text isTruncated }} }}'
    variables += ", $states: [String!], $few: Int!"
    return _query(variables, fields, _ticket(without), "viewer { login databaseId }")


def tickets(numbers: Iterable[int], *, without: Collection[str]) -> str:
    fields = " ".join(f"n{number}: issue(number: {number}) {{ ...ticket }}" for number in numbers)
    return _query("", fields, _ticket(without))


def states(numbers: Sequence[Iterable[int]]) -> str:
    """Whether issues are closed: the first numbers in $owner0/$name0, the next in $owner1/$name1, ..."""
    closed = "{ ... on Issue { closed } ... on PullRequest { closed } }"
    variables = "".join(f", $owner{index}: String!, $name{index}: String!" for index in range(len(numbers)))
    repositories = (
        f"r{index}: repository(owner: $owner{index}, name: $name{index}) {{ "
        + " ".join(f"n{n}: issueOrPullRequest(number: {n}) {closed}" for n in each)
        + " }"
        for index, each in enumerate(numbers)
    )
    return _query(variables, "nameWithOwner", top=" ".join(repositories))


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

EARLIER_COMMENTS = _query(
    ", $number: Int!, $before: String",
    """issue(number: $number) {
      comments(last: 100, before: $before) { pageInfo { startCursor } nodes { ...comment } }
    }""",
    COMMENT,
)

RENDERED = _query(", $ids: [ID!]!", "nameWithOwner", top="nodes(ids: $ids) { ... on Comment { bodyHTML } }")
