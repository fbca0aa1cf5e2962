import graphql
import pytest

from otto.github import queries
from otto.sim.graph import schema
from otto.sim.wire import Request
from tests import contract

DOCUMENTS = [
    *(
        queries.backlog(["a.md"], first_page=first, without=without)
        for first in (True, False)
        for without in ((), [*queries.LINKS, *queries.RESTRICTIONS])
    ),
    queries.tickets([1, 2], without=()),
    queries.states([[1, 2], [3]]),
    queries.pulls(2),
    *(value for value in vars(queries).values() if isinstance(value, str) and value.startswith("query")),
]


def test_the_served_schema_is_a_subset_of_githubs():
    real = contract.real_schema().type_map
    for name, ours in schema().type_map.items():
        theirs = real[name]
        assert type(ours) is type(theirs), name
        for key, field in getattr(ours, "fields", {}).items():
            assert str(field.type) == str(theirs.fields[key].type), (name, key)
            for argument, value in getattr(field, "args", {}).items():
                assert str(value.type) == str(theirs.fields[key].args[argument].type), (name, key)
        for part in ("values", "types", "interfaces"):
            assert set(map(str, getattr(ours, part, ()))) <= set(map(str, getattr(theirs, part, ()))), name


@pytest.mark.parametrize("query", DOCUMENTS, ids=range(len(DOCUMENTS)))
def test_each_of_ottos_documents_is_valid_for_github_and_for_the_stand_in(query):
    assert contract.graphql_problems(query, None) == []
    assert graphql.validate(schema(), graphql.parse(query)) == []


def call(method, path, body=None, **query):
    return Request(method, f"/repos/acme/shop/{path}", query, {}, b"", body=body)


def document(query, **variables):
    return Request("POST", "/graphql", {}, {}, b"", "graphql", body={"query": query, "variables": variables})


@pytest.mark.parametrize(
    "wrong",
    [
        call("GET", "tickets"),
        call("DELETE", "issues/1"),
        call("GET", "issues/None"),
        call("GET", "issues", label="a"),
        call("GET", "issues", state="OPEN"),
        call("POST", "issues/1/comments"),
        call("POST", "issues/1/comments", {"body": 1}),
        call("POST", "pulls", {"title": "a", "head": "b"}),
        call("POST", "pulls", {"head": "b", "base": "c", "labels": []}),
        call("POST", "deployments/1/statuses", {"state": "done"}),
        document("{ viewer { nickname } }"),
        document("{ viewer {"),
        document(queries.states([[1]]), owner="acme"),
        document(queries.EARLIER_COMMENTS, owner="acme", name="shop", number="1"),
    ],
    ids=str,
)
def test_a_wrong_call_is_rejected(wrong):
    with pytest.raises(AssertionError, match="would not accept"):
        contract.check([wrong])


def test_right_calls_pass():
    right = [
        call("GET", "issues", state="all", per_page="100"),
        call("POST", "issues/1/labels", {"labels": ["a"]}),
        call("DELETE", "issues/1/labels/area/cart"),
        call("PATCH", "issues/1", {"body": None}),
        call("PATCH", "issues/comments/1", {"body": "a"}),
        call("POST", "labels", {"name": "a", "description": "b"}),
        call("GET", "commits/otto/1/check-runs"),
        call("POST", "deployments", {"ref": "a", "description": "b", "required_contexts": [], "payload": {}}),
        document(queries.states([[1]]), owner="acme", name="shop", owner0="acme", name0="till"),
    ]
    assert [problem for request in right for problem in contract.problems(request)] == []
