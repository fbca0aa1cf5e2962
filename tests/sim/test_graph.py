import graphql
import pytest

from otto.github import queries
from otto.sim.graph import schema
from otto.sim.nodes import Nodes

BACKLOG = {"labels": ["ULK:auto", "other"], "size": 2, "states": ["ulk:auto"], "few": 5}


@pytest.mark.parametrize(
    "query",
    [
        queries.backlog(["README.md", "absent"], first_page=True, without=()),
        queries.tickets([1, 2], without=()),
        queries.states([[1, 3]]),
        queries.pulls(1),
    ],
    ids=["backlog", "tickets", "states", "pulls"],
)
def test_the_answer_is_that_of_the_reference_executor(hub, repo, ask, query):
    issue = repo.open_issue("Cart", "Old", by="ghost")
    repo.add_blocker(issue, repo.open_issue("First"))
    repo.edit_body(issue, "New", by="stranger")
    repo.retitle(issue, "Basket")
    repo.edit_comment(repo.comment(issue, "Hello", by="otto[bot]"), "Bye")
    repo.close(2)
    repo.commit("topic", {"a": "1"})
    repo.review(repo.open_pull("topic", "Topic"), "APPROVED", "Fine", [("a", 1, "Why?")], by="reviewer")
    repo.set_check("topic", "test", "failure")
    variables = {"owner": "acme", "name": "shop", "owner0": "acme", "name0": "shop", "b0": "topic", **BACKLOG}

    def resolve(node, info, **arguments):
        value = node[info.field_name]
        return value(**arguments) if callable(value) else value

    root = Nodes(hub, hub.tokens[hub.token], hub.url).query()
    expected = graphql.graphql_sync(schema(), query, root, variable_values=variables, field_resolver=resolve)

    assert not expected.errors
    assert ask(query, **variables) == {"data": expected.data}


def test_a_page_does_not_shift_when_earlier_tickets_close(repo, ask):
    for title in "abcd":
        repo.open_issue(title)
    query = queries.backlog([], first_page=False, without=())
    cursor = ask(query, **BACKLOG)["data"]["repository"]["open"]["pageInfo"]["endCursor"]
    repo.close(1)
    page = ask(query, after=cursor, **BACKLOG)["data"]["repository"]["open"]
    assert [node["number"] for node in page["nodes"]] == [3, 4]
    assert not page["pageInfo"]["hasNextPage"]


def test_a_missing_issue_and_forbidden_collaborators_leave_the_other_data(hub, repo, ask):
    repo.open_issue("Cart")
    fields = (
        "a: issue(number: 1) { title } b: issue(number: 9) { title } collaborators(first: 1) { totalCount }"
    )
    answer = ask(fields, hub.token_for("triager", "triage"))
    assert answer["data"]["repository"] == {"a": {"title": "Cart"}, "b": None, "collaborators": None}
    assert [(error["type"], error["path"][1]) for error in answer["errors"]] == [
        ("NOT_FOUND", "b"),
        ("FORBIDDEN", "collaborators"),
    ]


@pytest.mark.parametrize(
    "fields",
    [
        "issues { totalCount }",
        "issues(first: 101) { totalCount }",
        "issues(first: 100) { nodes { subIssues(first: 100) { nodes { labels(last: 99) { totalCount }}}}}",
        "stars",
    ],
)
def test_a_query_past_a_limit_or_with_an_unknown_field_gets_no_data(ask, fields):
    assert list(ask(fields)) == ["errors"]


def test_an_older_enterprise_server_has_no_blockers(hub, repo, ask, send):
    hub.enterprise = True
    repo.open_issue("Cart")
    assert "'blockedBy' doesn't exist" in ask(queries.tickets([1], without=()))["errors"][0]["message"]
    assert "errors" not in ask(queries.tickets([1], without=queries.LINKS))
    assert send("GET", "issues/1/sub_issues").status_code == 404
    meta = send("GET", "/api/v3/meta")
    assert "installed_version" in meta.json() and "x-ratelimit-limit" not in meta.headers


def test_a_bot_has_its_suffix_as_viewer_but_not_as_author(hub, repo, ask):
    repo.open_issue("Cart", by="otto[bot]")
    token = hub.token_for("otto[bot]")
    assert ask("{ viewer { login } }", token)["data"]["viewer"]["login"] == "otto[bot]"
    found = ask("viewerPermission issue(number: 1) { author { __typename login } }", token)["data"]
    author = {"__typename": "Bot", "login": "otto"}
    assert found["repository"] == {"viewerPermission": None, "issue": {"author": author}}


def test_mergeable_is_unknown_at_first_and_then_what_git_says(repo, ask):
    repo.lazy_mergeable = True
    repo.commit("topic", {"README.md": "Ours"})
    repo.open_pull("topic", "Topic")

    def twice():
        answers = [ask("pullRequest(number: 1) { mergeable }") for _ in range(2)]
        return [answer["data"]["repository"]["pullRequest"]["mergeable"] for answer in answers]

    assert twice() == ["UNKNOWN", "MERGEABLE"]
    repo.commit("main", {"README.md": "Theirs"})
    assert twice() == ["UNKNOWN", "CONFLICTING"]
