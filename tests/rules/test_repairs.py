"""RECONCILE has a meaning for every combination of labels, ledger, history and pull request."""

from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from otto.model.ledger import (
    STAGE_LABELS,
    VERSION,
    Approvals,
    Ask,
    Attempts,
    Delivery,
    Ledger,
    Outbox,
    PendingComment,
    Spend,
    TicketPlan,
    TicketState,
)
from otto.model.policy import Limits
from otto.model.tickets import STATES, Comment, Event, Label, Pull, Ticket
from otto.rules import repairs, spending, trust, writes
from otto.rules.trust import People

PEOPLE = People("otto[bot]", frozenset({"writer"}))
people = st.sampled_from(["writer", "writer", "stranger"])


@st.composite
def states(draw):
    labels, events = set(), []
    for at, (label, actor) in enumerate(
        draw(st.lists(st.tuples(st.sampled_from([*Label, None]), people), max_size=8))
    ):
        if label is None:
            events.append(Event(draw(st.sampled_from(["edited", "reopened"])), actor, at))
        else:
            events.append(Event("unlabeled" if label in labels else "labeled", actor, at, label, f"e{at}"))
            labels ^= {label}
    said = st.tuples(people, st.sampled_from(["/otto approve", "/otto reject", "/otto go on", "Hello"]))
    comments = tuple(Comment(10 + n, *each, at=20) for n, each in enumerate(draw(st.lists(said, max_size=2))))
    ticket = Ticket(
        1, "T", open=draw(st.booleans()), labels=frozenset(labels), events=tuple(events), comments=comments
    )
    pull = draw(
        st.none()
        | st.builds(
            Pull,
            st.just(2),
            st.sampled_from(["open", "closed", "merged"]),
            st.just("abc"),
            st.sampled_from(["main", "main", "other"]),
        )
    )
    if draw(st.integers(0, 4)) == 0:  # it has no ledger, or lost it
        return TicketState(ticket, Ledger(plan=TicketPlan(branch="otto/t" if pull else "")), None, pull)
    ledger = Ledger(
        stage=draw(st.sampled_from(["queued", "working", "review", "blocked", "releasing", "done"])),
        since=draw(st.sampled_from(["", *(event.id for event in events)])),
        plan=TicketPlan(branch="otto/t" if pull else draw(st.sampled_from(["", "otto/t"]))),
        delivery=Delivery(
            pull=draw(st.sampled_from([None, 2])),
            merged=draw(st.sampled_from(["", "abc"])) if pull and pull.state == "merged" else "",
        ),
        attempts=Attempts(used=draw(st.integers(0, 3))),
        spend=Spend(running=draw(st.sampled_from([None, "triage", "implement", "gates"]))),
        approvals=Approvals(asking=draw(st.none() | st.just(Ask(gate="plan", digest="d", what="it")))),
        outbox=Outbox(comments=draw(st.sampled_from([(), (PendingComment(key="k", text="Why"),)]))),
    )
    return TicketState(ticket, ledger, 1, pull)


def settled(state, context):
    made = []
    while repair := repairs.next_repair(state, context):
        made.append(repair)
        assert len(made) < 40, made
        if isinstance(repair, writes.ChargeKill):
            repair = writes.Save(spending.after_kill(state, None, Limits()))
        state = writes.after(state, repair, PEOPLE.me, 30, 100 + len(made))
    return state, made


@settings(max_examples=600)
@given(states(), st.booleans())
def test_repairs_converge_on_a_state_that_makes_sense(before, deploys):
    context = repairs.Context(PEOPLE, "main", has_environments=True, may_deploy=deploys)
    state, made = settled(before, context)
    labels, ledger = state.ticket.labels, state.ledger

    assert repairs.next_repair(state, context) is None
    assert (Label.AUTO in labels) == (Label.AUTO in before.ticket.labels)
    assert ledger.spend.usd >= before.ledger.spend.usd
    if not before.status_id and not before.pull and Label.AUTO in labels and trust.unvouched(before, PEOPLE):
        assert made == []
        return
    assert len(labels & set(STATES)) <= 1
    assert Label.IN_PROGRESS not in labels or STAGE_LABELS.get(ledger.stage) == Label.IN_PROGRESS
    assert ledger.stage != "working"
    assert (ledger.outbox.comments, ledger.spend.running) == ((), None)
    if ledger.approvals.given:
        assert any((c.author, c.body) == ("writer", "/otto approve") for c in before.ticket.comments)


@given(states())
def test_a_ledger_of_a_newer_otto_is_never_touched(state):
    newer = replace(state, ledger=Ledger(v=VERSION + 1), status_id=1)
    assert repairs.next_repair(newer, repairs.Context(PEOPLE, "main")) is None
