"""Whatever people and agents write, reading it never raises anything but a clear error."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from otto.model.answers import GoalPlan, Implementation, Review, Triage
from otto.model.errors import UsageError
from otto.model.formats import load_ledger, load_work
from otto.model.ledger import Attempts, Ledger, Outbox, PendingComment
from otto.model.tickets import Ticket
from otto.rules import dependencies, markers, policy, queue, trust
from otto.text.status import status_comment

PIECES = [
    "/otto",
    " approve",
    "\r\n",
    "\n",
    "```",
    "<!--",
    "-->",
    "> ",
    "#",
    "12",
    "Depends on ",
    "Priority: P",
    "@a",
    '"',
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=20).map("".join)
KEYS = [
    "v",
    "stage",
    "verdict",
    "findings",
    "tasks",
    "title",
    "days",
    "severity",
    "limits",
    "agent",
    "command",
    "id",
]
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | texts
    | st.sampled_from(["go", "split", "minor"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=8,
)


@given(texts)
def test_a_ledger_comes_back_whole_and_nothing_in_it_shows(text):
    ledger = Ledger(
        attempts=Attempts(failure=text), outbox=Outbox(comments=(PendingComment(key="1", text=text),))
    )
    comment = status_comment(ledger)
    assert load_ledger(markers.marked(comment.replace("\n", "\r\n"), "ledger")) == ledger
    assert (comment.count("-->"), comment.count("@")) == (1, 0)


@given(texts | values.map(json.dumps))
def test_a_damaged_ledger_is_a_new_one(text):
    assert load_ledger(text).attempts.used == 0
    assert load_work(text) is None


@given(texts)
def test_a_quoted_or_fenced_command_is_none(text):
    assert trust.order_in("\n".join(f"> {line}" for line in text.split("\n"))) is None
    assert trust.order_in(f"~~~~\n{text.replace('~', '')}\n~~~~") is None


@pytest.mark.parametrize(
    ("text", "order"),
    [
        ("/otto approve", "approve"),
        ("\ufeff/Otto  APPROVE!\r\nThanks", "approve"),
        ("Looks right.\n\n/otto approve", "approve"),
        ("/otto approve if it is quick", "instruct"),
        ("/otto reject: too risky", "reject"),
        ("/otto\nUse red.", "instruct"),
        ("/ottoman approve", None),
        ("`/otto approve`", None),
        ("    /otto approve", None),
        ("<!--\n/otto approve\n-->", None),
    ],
)
def test_commands_are_read_as_people_type_them(text, order):
    assert trust.order_in(text) == order


@given(texts)
def test_any_body_has_a_priority_and_dependencies(text):
    ticket = Ticket(12, "T", text)
    assert 0 <= queue.priority(ticket) <= queue.NO_PRIORITY
    assert ("", 12) not in dependencies.depends_on(ticket)


@given(values, st.sampled_from([Triage, Implementation, Review, GoalPlan]))
def test_an_answer_is_valid_or_refused_and_a_valid_one_can_be_stored(value, shape):
    with suppress(ValidationError):
        answer = shape.model_validate(value)
        assert json.loads(answer.model_dump_json()).keys() == shape.model_fields.keys()


@given(st.lists(st.tuples(st.sampled_from(KEYS), st.sampled_from(KEYS), values), max_size=3), texts)
def test_a_policy_is_complete_or_refused_with_its_name(entries, junk):
    lines = [f"{table}.{key} = {json.dumps(value)}" for table, key, value in entries]
    for text in ("\n".join([*lines, 'gates.test = "x"']), junk):
        try:
            gates = policy.load({"otto.toml"}, {"otto.toml": text}, {}).gates
            assert "test" in gates or not gates  # without any, the commands are detected later
        except UsageError as error:
            assert "otto.toml" in str(error)
