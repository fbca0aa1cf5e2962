"""An event in a line of words, for the panel and for replay."""

import html
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from otto.text.clean import BREAK, cut, plain

# Its fields in otto.model.events, and: v (the format), at (Unix time), run, repo, kind.
LogEvent = Mapping[str, Any]

FOR_REPLAY_ONLY = ("agent.step", "agent.prompt", "goal.seen")  # too many, or too long, for lines of progress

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
    "goal.proposed": "Plan proposed for the goal: {title}",
    "goal.done": "The goal is done, and has its final report",
}
ENVELOPE = {"v", "at", "run", "repo", "kind", "ticket"}
_LONG = {"text", "output", "why", "reason", "error", "failure", "exception"}
_ESCAPED = re.compile(r"(`+).*?\1|\\(\W)|(&(?:lt|amp|#96);)")  # a code span holds no escapes
_PROOFS = {"partly-proven": "partly proven", "not-applicable": "proof not applicable"}
_TONES = {
    **dict.fromkeys(("shipped", "updated", "merged", "approved", "success", "goal.done"), "good"),
    **dict.fromkeys(("blocked", "rejected", "failure", "cut-off", "critical"), "bad"),
    **dict.fromkeys(("returned", "asked", "major"), "warn"),
}


def describe(event: LogEvent) -> str:
    fields = {name: value for name, value in event.items() if value is not None}
    return one_line(_sentence(defaultdict(str, fields)))


def details(event: LogEvent) -> tuple[dict[str, str], str]:
    """What else an event holds: its short facts by name, and its long text."""
    facts: dict[str, str] = {}
    body: list[str] = []
    for name, value in event.items():
        if name in ENVELOPE or value in ("", None, []):
            continue
        if event["kind"] == "waiting" and name == "items":
            body += (f"#{item['number']} {item['title']}: {item['action']}" for item in value)
        elif isinstance(value, list):
            body.append("\n  ".join([f"{name}:", *map(_list_row, value)]))
        elif name in _LONG:
            body.append(str(value))
        else:
            shown = round(value, 4) if isinstance(value, float) else value
            facts[plain(name)] = plain(str(shown))
    return facts, plain("\n\n".join(body))


def _list_row(entry: object) -> str:
    if isinstance(entry, dict):
        return " · ".join(map(str, entry.values()))
    return str(entry)


def tone(event: LogEvent) -> str:
    """Whether an event is "good" news, "bad" news, worth a look ("warn"), or none of these ("")."""
    if event["kind"] == "check":
        if not event.get("passed"):
            return "bad"
        return "warn" if event.get("flaky") else "good"
    if event["kind"] == "problem" or any(event.get(name) for name in ("failure", "error", "exception")):
        return "bad"
    result = event.get("outcome") or event.get("state") or event.get("severity") or event["kind"]
    return _TONES.get(result, "")


def one_line(text: str, limit: int = 240) -> str:
    start = plain(cut(text, limit * 10))  # cut first, since a long text takes long to clean
    return cut(re.sub(r"\s+", " ", start).strip(), limit)


def unescaped(markdown: str) -> str:
    """A line that `text.clean` has made safe for GitHub, as it reads there."""
    return _ESCAPED.sub(
        lambda found: found[2] or html.unescape(found[3] or "") or found[0], markdown
    ).replace(BREAK, "")


def money(usd: float, estimated: bool = False) -> str:
    amount = f"${usd:,.2f}"
    return f"{amount} (estimated)" if estimated else amount


def proof_words(proof: str) -> str:
    return _PROOFS.get(proof, proof)


def verdict(check: LogEvent) -> str:
    if not check.get("passed"):
        return "did not fail" if check.get("short") and not check.get("code") else "failed"
    if check.get("excused"):
        return f"passed, but for {check['excused']} failing on the base"
    if check.get("code"):
        return "failed, as it must"
    return "passed on a second try" if check.get("flaky") else "passed"


def outcome(done: LogEvent) -> str:
    name, pull = str(done["outcome"]), done.get("pull")
    if not pull:
        return name
    if name == "shipped":
        return f"shipped as #{pull}"
    if name == "updated":
        return f"updated in #{pull}"
    return f"{name} (#{pull})"


def _sentence(e: LogEvent) -> str:
    match e["kind"]:
        case "queue":
            return f"Queue: {len(e['eligible']):,} eligible, {len(e['skipped']):,} skipped"
        case "waiting":
            return f"Waiting for a person: {len(e['items']):,}"
        case "goal.seen":
            return (
                f"Closed tasks of the goal: {len(e['closed_tasks']):,}" if e["open"] else "The goal is closed"
            )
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
            return _joined(outcome(e).capitalize(), unescaped(e["reason"]))
        case "run.ended":
            return _joined(f"Stopped ({e['stopped']})", e["error"] or e["next"])
    return _SENTENCES.get(e["kind"], "{text}").format_map(e) or str(e["kind"])


def _joined(*parts: object, by: str = ": ") -> str:
    return by.join(str(part) for part in parts if part != "")
