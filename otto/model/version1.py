"""Version 1 of the ledger and of stored work, as today's JSON. The result is checked like any other."""

from typing import Any

from otto.model.ledger import VERSION as LEDGER_VERSION
from otto.model.work import VERSION as WORK_VERSION

Fields = dict[str, Any]

# Version 1 knew these by their wording.
_BY_HAND = "A person blocked it."
_SHORTCOMINGS = {"unproven": "The change was not proven.", "major-findings": "The review had major findings."}


def _part(old: Fields, *same: str, **renamed: str) -> Fields:
    """The fields that keep their name, and those given as new="old"."""
    names = {name: name for name in same} | renamed
    return {new: old[name] for new, name in names.items() if name in old}


def upgrade_ledger(old: Fields) -> Fields:
    attempts = _part(old, "budgets", "serial", "retries", "failure", task="step", used="attempts")
    spend = _part(old, "estimated", "budget_from", "day", usd="cost_usd")
    spend |= {"calls": 1, "last_usd": {"implement": old.get("last_usd", 0)}}
    if old.get("running") == "attempt":  # it was counted before it began
        used = old.get("attempts", 1)
        spend["running"], attempts["used"] = "implement", max(used - 1, 0)
        if used > 1:
            attempts["retries"] = max(old.get("retries", 0) - 1, 0)
    elif old.get("running") == "gates" and old.get("last_usd"):
        # A reviewer may have been at work. Judged work, whose bill has one call, says what that cost.
        spend |= {"running": "review", "calls": 0}
        spend["last_usd"]["review"] = old["last_usd"]
    return {
        "v": LEDGER_VERSION,
        **_part(old, "stage", "since", "why", "goal"),
        "by_hand": old.get("why") == _BY_HAND,
        "plan": _part(old, "digest", "triage", "branch", "card"),
        "delivery": _part(old, "pull", "past_pulls", "merged"),
        "attempts": attempts,
        "spend": spend,
        "follow_ups": _part(old, "round", "handled", unasked="follow_ups"),
        "approvals": _part(old, "asking", "heard", "relay", required="needs_approval", given="approved"),
        "outbox": _part(old, "filing", "filed", numbered="notes", comments="outbox"),
    }


def upgrade_work(old: Fields) -> Fields:
    """`waived` is left behind: it held sentences, which match no key, so Otto asks again."""
    status, setbacks = old["verdict"], " ".join(old.get("setbacks", ()))
    if status == "ship" and old.get("waived") and old["evidence"].get("problems"):
        status = "hold"
    return {
        "v": WORK_VERSION,
        **_part(old, "branch", "serial", "budgets", "digest", "parents", "head", "evidence", task="step"),
        **_part(old, "summary", "earlier", "questions", "rounds", "setbacks", "idle"),
        "status": status,
        "reviewed": status in ("ship", "hold"),
        "retried_for": [kind for kind, sentence in _SHORTCOMINGS.items() if sentence in setbacks],
        "fallback": upgrade_work(old["fallback"]) if old.get("fallback") else None,
        "bill": {"calls": 0 if status == "pending" else 1, "usd": old.get("cost_usd", 0)},
    }
