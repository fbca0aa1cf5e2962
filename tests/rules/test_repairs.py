"""RECONCILE has a meaning for every combination of labels, ledger, history and pull request."""

from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from otto.model.ledger import STAGE_LABELS, Ask, Ledger, PendingComment, TicketState
from otto.model.policy import Limits
from otto.model.tickets import STATES, Comment, Event, Label, Pull, Ticket
from otto.rules import repairs, trust
from otto.rules.trust import People

PEOPLE = People("otto[bot]", frozenset({"writer"}))
people = st.sampled_from(["writer", "writer", "stranger"])


@st.composite
def cases(draw):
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
    if draw(st.integers(0, 4)) == 0:
        return TicketState(ticket)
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
    ledger = Ledger(
        stage=draw(st.sampled_from(["queued", "working", "review", "blocked", "releasing", "done"])),
        since=draw(st.sampled_from(["", *(event.id for event in events)])),
        branch="otto/t" if pull else draw(st.sampled_from(["", "otto/t"])),
        pull=draw(st.sampled_from([None, 2])) if pull else None,
        merged=draw(st.sampled_from(["", "abc"])) if pull and pull.state == "merged" else "",
        attempts=draw(st.integers(0, 3)),
        running=draw(st.sampled_from(["", "attempt", "gates"])),
        asking=draw(st.none() | st.just(Ask(gate="plan", digest="d", what="it"))),
        outbox=draw(st.sampled_from([(), (PendingComment(key="k", text="Why"),)])),
    )
    return TicketState(ticket, ledger, 1, pull)


def settled(case, context):
    made = []
    while repair := repairs.next_repair(case, context):
        made.append(repair)
        assert len(made) < 40, made
        case = repairs.after(case, repair, PEOPLE.me, 30, 100 + len(made))
    return case, made


@settings(max_examples=600)
@given(cases(), st.booleans())
def test_repairs_converge_on_a_state_that_makes_sense(before, deploys):
    context = repairs.Context(PEOPLE, Limits(), "main", deploys)
    case, made = settled(before, context)
    labels, ledger = case.ticket.labels, case.ledger

    assert repairs.next_repair(case, context) is None
    assert (Label.AUTO in labels) == (Label.AUTO in before.ticket.labels)
    assert ledger.cost_usd >= before.ledger.cost_usd
    if not before.status_id and Label.AUTO in labels and trust.unvouched(before, PEOPLE):
        assert made == []
        return
    assert len(labels & set(STATES)) <= 1
    assert Label.IN_PROGRESS not in labels or STAGE_LABELS.get(ledger.stage) == Label.IN_PROGRESS
    assert ledger.stage != "working"
    assert ledger.outbox == ()
    if ledger.approved:
        assert any((c.author, c.body) == ("writer", "/otto approve") for c in before.ticket.comments)


@given(cases())
def test_a_ledger_of_a_newer_otto_is_never_touched(case):
    newer = replace(case, ledger=Ledger(v=2), status_id=1)
    assert repairs.next_repair(newer, repairs.Context(PEOPLE, Limits(), "main")) is None
