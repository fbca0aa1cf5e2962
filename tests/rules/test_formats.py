"""Every field that a released Otto stored opens in today's formats."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from otto.model.formats import dump_ledger, dump_work, load_ledger, load_work
from otto.model.ledger import Ask, Ledger
from otto.rules import verdicts

STORED = Path(__file__).parent / "stored"
LEDGER = json.loads((STORED / "ledger-1.json").read_text())
WORK = json.loads((STORED / "work-1.json").read_text())
LEDGER_FIELDS = {
    "stage": "stage",
    "since": "since",
    "why": "why",
    "digest": "plan.digest",
    "triage": "plan.triage",
    "branch": "plan.branch",
    "card": "plan.card",
    "pull": "delivery.pull",
    "past_pulls": "delivery.past_pulls",
    "merged": "delivery.merged",
    "budgets": "attempts.budgets",
    "serial": "attempts.serial",
    "step": "attempts.task",
    "attempts": "attempts.used",
    "retries": "attempts.retries",
    "failure": "attempts.failure",
    "cost_usd": "spend.usd",
    "estimated": "spend.estimated",
    "last_usd": "spend.last_usd.implement",
    "budget_from": "spend.budget_from",
    "day": "spend.day",
    "round": "follow_ups.round",
    "handled": "follow_ups.handled",
    "follow_ups": "follow_ups.unasked",
    "needs_approval": "approvals.required",
    "asking": "approvals.asking",
    "approved": "approvals.given",
    "heard": "approvals.heard",
    "relay": "approvals.relay",
    "notes": "outbox.numbered",
    "outbox": "outbox.comments",
    "filing": "outbox.filing",
    "filed": "outbox.filed",
    "goal": "goal",
}
WORK_FIELDS = {"step": "task", "verdict": "status", "cost_usd": "bill.usd"}


def at(data, path):
    for name in path.split("."):
        data = data[name]
    return data


def holds(new, old):
    """A record may have gained fields."""
    if isinstance(old, dict):
        return all(holds(new[name], value) for name, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_a_ledger_of_version_1_opens_whole():
    ledger = load_ledger(json.dumps(LEDGER))
    whole = json.loads(TypeAdapter(Ledger).dump_json(ledger))
    assert LEDGER.keys() - LEDGER_FIELDS.keys() == {"v", "running"}
    for old, new in LEDGER_FIELDS.items():
        assert holds(at(whole, new), LEDGER[old]), old
    assert (ledger.v, ledger.spend.running) == (3, "review")
    assert load_ledger(dump_ledger(ledger)) == ledger


def test_an_attempt_that_version_1_counted_ahead_is_counted_only_once_it_ends():
    ledger = load_ledger(json.dumps(LEDGER | {"running": "attempt"}))
    assert (ledger.spend.running, ledger.attempts.used, ledger.attempts.retries) == ("implement", 1, 0)


def test_what_version_1_knew_by_its_wording_becomes_data():
    assert load_ledger(json.dumps(LEDGER | {"why": "A person blocked it."})).by_hand
    work = load_work(json.dumps(WORK | {"setbacks": ["The change was not proven."]}))
    assert work.retried_for == ("unproven",)


def test_work_of_version_1_opens_whole():
    work = load_work(json.dumps(WORK))
    whole = json.loads(dump_work(work))
    for name in WORK.keys() - {"v", "waived", "stamp", "fallback"}:
        assert holds(at(whole, WORK_FIELDS.get(name, name)), WORK[name]), name
    assert work.fallback.commit == WORK["fallback"]["evidence"]["commit"]
    assert load_work(dump_work(work)) == work


def test_work_that_could_ship_only_by_an_approval_stored_as_text_is_held_again():
    problem = {"rule": "weakening", "text": "A test was dropped.", "weight": "held"}
    evidence = WORK["evidence"] | {"problems": [problem]}
    work = load_work(
        json.dumps(WORK | {"verdict": "ship", "waived": [problem["text"]], "evidence": evidence})
    )
    assert (work.status, len(verdicts.held(work))) == ("hold", 1)


@pytest.mark.parametrize(
    ("name", "load", "dump"), [("ledger", load_ledger, dump_ledger), ("work", load_work, dump_work)]
)
def test_version_2_opens_whole(name, load, dump):
    stored = json.loads((STORED / f"{name}-2.json").read_text())
    assert holds(json.loads(dump(load(json.dumps(stored)))), stored | {"v": 3})


def test_a_newer_format_is_not_guessed_at():
    assert load_ledger('{"v": 4, "stage": ["unknown"]}') == replace(Ledger(), v=4)
    assert load_work(json.dumps(json.loads(dump_work(load_work(json.dumps(WORK)))) | {"v": 4})) is None


@given(st.sampled_from([*LEDGER, *WORK]), st.sampled_from([None, "x", -1, 1e999, [1], {"a": []}]))
def test_a_field_that_a_person_spoilt_never_raises_or_brings_an_endless_amount(name, value):
    ledger = load_ledger(json.dumps(LEDGER | {"running": "attempt", name: value}))
    work = load_work(json.dumps(WORK | {name: value}))
    assert ledger.spend.usd < 100
    assert work is None or work.bill.usd < 100


def test_a_change_to_a_record_is_checked():
    ask = Ask(gate="plan", digest="d", what="the plan")
    with pytest.raises(TypeError, match="wat"):
        ask.but(wat="it")
    with pytest.raises(ValueError, match="gate"):
        ask.but(gate="other")
