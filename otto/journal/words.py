"""An event in a line of words, for the panel and for replay."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from otto.text.clean import cut, plain

# Its fields in otto.model.events, and: v (the format), at (Unix time), run, repo, kind.
Event = Mapping[str, Any]

_SENTENCES = {
    "run.started": "Run on {repo}",
    "phase": "{name}",
    "ticket.started": "{title}",
    "agent.prompt": "Prompt to {agent} as {role}",
    "problem": "Problem ({rule}): {text}",
    "disposition": "Finding {id} {action}: {why}",
    "merged": "Pull request #{pull} was merged",
    "deployment": "Deployment of {commit:.7} to {environment}: {state}",
    "goal.plan": "Plan for the goal: {title}",
    "goal.done": "Goal done: {text}",
}
ENVELOPE = {"v", "at", "run", "repo", "kind", "ticket"}
_LONG = {"text", "output", "why", "reason", "error", "failure", "exception"}
_TONES = {
    **dict.fromkeys(("shipped", "updated", "merged", "approved", "success", "goal.done"), "good"),
    **dict.fromkeys(("blocked", "rejected", "failure", "cut-off", "critical"), "bad"),
    **dict.fromkeys(("returned", "asked", "major"), "warn"),
}


def describe(event: Event) -> str:
    return one_line(_sentence(defaultdict(str, {k: v for k, v in event.items() if v is not None})))


def details(event: Event) -> tuple[dict[str, str], str]:
    """What else an event holds: its short facts by name, and its long text."""
    facts, body = {}, []
    for name, value in event.items():
        if name in ENVELOPE or value in ("", None, []):
            continue
        if isinstance(value, list):
            entries = (entry.values() if isinstance(entry, dict) else [entry] for entry in value)
            body.append("\n  ".join([f"{name}:", *(" · ".join(map(str, entry)) for entry in entries)]))
        elif name in _LONG:
            body.append(str(value))
        else:
            facts[plain(name)] = plain(str(round(value, 4) if isinstance(value, float) else value))
    return facts, plain("\n\n".join(body))


def tone(event: Event) -> str:
    """Whether an event is "good" news, "bad" news, worth a look ("warn"), or none of these ("")."""
    if event["kind"] == "check":
        return ("warn" if event.get("flaky") else "good") if event.get("passed") else "bad"
    if event["kind"] == "problem" or any(event.get(name) for name in ("failure", "error", "exception")):
        return "bad"
    return _TONES.get(
        event.get("outcome") or event.get("state") or event.get("severity") or event["kind"], ""
    )


def one_line(text: str, limit: int = 240) -> str:
    return cut(re.sub(r"\s+", " ", plain(cut(text, limit * 10))).strip(), limit)


def money(usd: float, estimated: bool = False) -> str:
    return f"${usd:,.2f}" + " (estimated)" * estimated


def count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def verdict(check: Event) -> str:
    if check.get("passed") and check.get("code"):
        return "failed, as it must"
    return ("passed on a second try" if check.get("flaky") else "passed") if check.get("passed") else "failed"


def outcome(done: Event) -> str:
    pull = {"shipped": " as #{}", "updated": " in #{}"}.get(done["outcome"], " (#{})")
    return str(done["outcome"]) + (pull.format(done["pull"]) if done.get("pull") else "")


def _sentence(e: Event) -> str:
    match e["kind"]:
        case "queue":
            return f"Queue: {len(e['eligible']):,} eligible, {len(e['skipped']):,} skipped"
        case "attempt":
            return _joined(f"Attempt {e['number']}", e["task"])
        case "agent.step":
            return _joined(e["tool"] or "Agent says", e["text"])
        case "agent.done":
            cost = money(e["cost_usd"] or 0, bool(e["estimated"]))
            ending = "failed" if e["failure"] else "finished"
            return _joined(f"Agent ({e['role']}) {ending} in {e['seconds'] or 0:.0f} s, {cost}", e["failure"])
        case "check":
            return f"Check {e['name']}: {verdict(e)} (exit {e['code']}, {e['seconds'] or 0:.1f} s)"
        case "finding":
            place = _joined(e["path"], e["line"] or "", by=":")
            return _joined(_joined(f"Finding ({e['severity']})", place, by=" at "), e["text"])
        case "approval":
            return _joined(f"Approval ({e['gate']}) {e['state']}", e["by"], by=" by ")
        case "ticket.done":
            return _joined(outcome(e).capitalize(), e["reason"])
        case "run.ended":
            return _joined(f"Stopped ({e['stopped']})", e["error"] or e["next"])
    return _SENTENCES.get(e["kind"], "{text}").format_map(e) or str(e["kind"])


def _joined(*parts: object, by: str = ": ") -> str:
    return by.join(str(part) for part in parts if part != "")
