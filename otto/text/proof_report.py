"""What `otto prove` prints."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from otto.model.evidence import Evidence, Problem, Proof
from otto.model.policy import Policy
from otto.rules.gates.words import counted
from otto.text.clean import plain
from otto.text.excerpt import excerpt

ShipVerdict = Literal["ship", "held", "red", "forbidden"]
MOST_SHOWN = 10

_VERDICTS: dict[ShipVerdict, str] = {
    "ship": "would ship",
    "held": "is held",
    "red": "is red",
    "forbidden": "is forbidden",
}
_PROOFS: dict[Proof, str] = {
    "proven": "Proven.",
    "partly-proven": "Partly proven.",
    "unproven": "Unproven.",
    "not-applicable": "No proof applies.",
}


def verdict(evidence: Evidence) -> ShipVerdict:
    """The problems stand gravest first."""
    return evidence.problems[0].weight if evidence.problems else "ship"


def headline(evidence: Evidence) -> str:
    state = "cannot be judged on a red base" if evidence.red_base else _VERDICTS[verdict(evidence)]
    return f"{evidence.commit[:7]} {state}."


def as_json(evidence: Evidence) -> dict[str, Any]:
    return {
        "schema": 1,
        "base": evidence.base,
        "commit": evidence.commit,
        "verdict": verdict(evidence),
        "proof": evidence.proof,
        "proving": [test.id for test in evidence.proving],
        "unnoticed": [{"path": place.path, "line": place.line} for place in evidence.unnoticed],
        "problems": [{"rule": problem.rule, "text": problem.text} for problem in _problems(evidence)],
        "notices": [*_notices(evidence), *(f"Not checked: {item}" for item in evidence.unchecked)],
    }


def as_text(evidence: Evidence, subject: str) -> str:
    lines = [f"{headline(evidence)} {subject}".strip(), f"{_PROOFS[evidence.proof]} {evidence.proof_reason}"]
    proving = [f"{test.id}\n      {test.failure}".strip() for test in evidence.proving]
    lines += _section("Proving tests, and how each fails without the change", proving)
    lines += _section("Its tests still pass with this taken out", map(str, evidence.unnoticed), most=50)
    lines += _section("Problems", map(_with_output, _problems(evidence)), most=50)
    lines += _section("Needs your eye", _notices(evidence), most=50)
    lines += _section("Not checked", evidence.unchecked)
    return for_a_terminal("\n".join(lines))


def summary(judged: Sequence[Evidence]) -> str:
    verdicts = Counter("on a red base" if each.red_base else verdict(each) for each in judged)
    proofs = Counter(each.proof for each in judged if verdict(each) == "ship")
    text = f"{counted(len(judged), 'commit')}: {_tally(verdicts)}."
    return f"{text} Of those that would ship: {_tally(proofs)}." if proofs else text


def commands(policy: Policy) -> str:
    named = {"setup": policy.setup, **policy.gates}
    return "\n".join(f"{name}: {command}" for name, command in named.items() if command)


def for_a_terminal(text: str) -> str:
    """GitHub Actions obeys `##[command]` anywhere in a line, and `::command` at its start."""
    lines = plain(text).replace("##[", "## [").split("\n")
    return "\n".join(
        line.replace("::", ": :", 1) if line.lstrip().startswith("::") else line for line in lines
    )


def _problems(evidence: Evidence) -> list[Problem]:
    if not (base := evidence.red_base):
        return list(evidence.problems)
    text = f"`{base.command}` exits {base.code} on the base, {evidence.base[:7]}, too. Make it pass there."
    red_base = Problem(rule="red-base", weight="red", text=text, output=base.output)
    return [red_base, *(problem.but(output="") for problem in evidence.problems)]


def _notices(evidence: Evidence) -> list[str]:
    notices = list(evidence.notices)
    if evidence.already_failing:
        notices.append(f"Failing on the base too: {', '.join(evidence.already_failing)}.")
    if evidence.by_exit_code:
        notices.append(
            "The test command reports no single tests, so it was judged by its exit code. "
            "`test_report` can name a JUnit report."
        )
    return notices


def _with_output(problem: Problem) -> str:
    output = [f"    | {line}" for line in excerpt(problem.output, 2000).splitlines()]
    return "\n".join([problem.text, *output])


def _section(title: str, items: Iterable[str], most: int = MOST_SHOWN) -> list[str]:
    entries = [f"  {item}" for item in items]
    if len(entries) > most:
        entries = [*entries[:most], f"  and {len(entries) - most:,} more"]
    return ["", f"{title}:", *entries] if entries else []


def _tally(counts: Counter[Any]) -> str:
    return ", ".join(f"{number} {name}" for name, number in counts.most_common())
