"""From observations to evidence: the problems, the proof, the notices and the score."""

from collections.abc import Callable, Iterator, Sequence

from otto.model.evidence import Evidence, Problem
from otto.model.observations import FileRole, Observations
from otto.model.policy import Policy
from otto.rules.gates import canary, expectations, files, lost, proof, proof_receipt, suite, weakening
from otto.rules.gates.proof import ProofVerdict
from otto.rules.gates.words import listed, named

MOST_PROBLEMS = 50
MOST_TESTS_NAMED = 200

_ROLE_NOTICES: dict[FileRole, str] = {
    "workflow": "A workflow changed",
    "manifest": "Dependencies or packaging changed",
    "runner": "The test runner's configuration changed",
    "checker": "A checker's configuration changed",
}


def no_weakening(seen: Observations) -> Iterator[Problem]:
    yield from lost.problems(seen)
    yield from weakening.problems(seen)
    yield from weakening.problems_without_a_report(seen)
    yield from expectations.problems(seen)
    yield from canary.problems(seen)


# The rules for a change whose suite passes. To add one, write a function like the one above and list it.
RULES: tuple[Callable[[Observations], Iterator[Problem]], ...] = (no_weakening,)


def _role_notices(seen: Observations) -> Iterator[str]:
    for role, text in _ROLE_NOTICES.items():
        if paths := seen.summary.paths(role):
            yield f"{text}: {listed(paths, 10)}."


def _flaky_notices(seen: Observations) -> Iterator[str]:
    if seen.flaky:
        yield f"Flaky, failing in one run and passing in another: {listed(map(named, seen.flaky))}."


NOTICES: tuple[Callable[[Observations], Iterator[str]], ...] = (
    _role_notices,
    expectations.notices,
    weakening.notices,
    lost.notices,
    proof_receipt.notices,
    _flaky_notices,
)


def is_red(seen: Observations) -> bool:
    """Then nothing more is run."""
    return any(problem.weight != "held" for problem in _problems(seen))


def judge(seen: Observations, policy: Policy, kind: str | None, screened: Evidence) -> Evidence:
    """`screened` is what stood before any test ran: the commits, the files and their problems."""
    checks = suite.checks(seen)
    problems, notices, unchecked = [*screened.problems, *_problems(seen)], [], []
    rules_asked = len(files.RULES)
    if suite.passes(seen.base, seen.change):
        rules_asked += len(RULES)
        found = _proof(seen, policy, kind)
        if found.proof == "unproven" and policy.proof == "require":
            problems.append(_proof_is_required(seen, found))
        checks += [*proof_receipt.checks(seen, found), *expectations.checks(seen), *canary.checks(seen)]
        notices += [text for notice in NOTICES for text in notice(seen)]
        unchecked += [
            *proof_receipt.unchecked(seen, found),
            *expectations.unchecked(seen),
            *canary.unchecked(seen),
        ]
    else:
        found = ProofVerdict("unproven", "The gates stopped before the proof.")
        unchecked.append("Proof and weakening: an earlier check failed.")
    if policy.proof == "off":
        unchecked.append('Proof: the policy says proof = "off".')
    checks += [gate.on_change.check for gate in seen.other_gates]
    ran = {"test", *(gate.name for gate in seen.other_gates)}
    unchecked += [f"The gate {name}: an earlier check failed." for name in policy.gates if name not in ran]
    evidence = screened.but(
        checks=tuple(checks),
        problems=gravest_first(problems),
        proof=found.proof,
        proof_reason=found.reason,
        provable=found.provable,
        proving=found.proving[:MOST_TESTS_NAMED],
        unnoticed=found.unnoticed,
        already_failing=suite.already_failing(seen)[:MOST_TESTS_NAMED],
        by_exit_code=not seen.reported and bool(seen.canary or seen.new_tests or seen.old_tests),
        red_base=suite.red_base(seen),
        old_failure=found.old_failure,
        notices=tuple(notices),
        unchecked=tuple(unchecked),
        repeat=(f"git switch --detach {screened.commit}", f"otto prove --base {screened.base}"),
    )
    return _scored(evidence, rules_asked)


def stopped_before_the_tests(screened: Evidence) -> Evidence:
    evidence = screened.but(
        problems=gravest_first(screened.problems),
        proof="unproven",
        proof_reason="The gates stopped before the proof.",
        unchecked=("The tests, the proof and every other gate: an earlier check failed.",),
    )
    return _scored(evidence, len(files.RULES))


def gravest_first(problems: Sequence[Problem]) -> tuple[Problem, ...]:
    """If there are too many to show, one stands for the rest, so that none is approved unseen."""
    ranked = sorted(dict.fromkeys(problems), key=lambda p: ("forbidden", "red", "held").index(p.weight))
    if len(ranked) <= MOST_PROBLEMS:
        return tuple(ranked)
    rest = ranked[MOST_PROBLEMS - 1 :]
    more = Problem(rule=rest[0].rule, weight=rest[0].weight, text=f"There are {len(rest):,} more problems.")
    return (*ranked[: MOST_PROBLEMS - 1], more)


def _scored(evidence: Evidence, rules_asked: int) -> Evidence:
    """Each rule that was asked and each command that ran is one point."""
    commands = {check.name for check in evidence.checks}
    rules_broken = {problem.rule for problem in evidence.problems} - commands
    passed = rules_asked - len(rules_broken) + sum(check.passed for check in evidence.checks)
    return evidence.but(score=(passed, rules_asked + len(evidence.checks)))


def _problems(seen: Observations) -> list[Problem]:
    if not suite.passes(seen.base, seen.change):
        return list(suite.failing_tests(seen))
    return [*(problem for rule in RULES for problem in rule(seen)), *suite.failing_gates(seen)]


def _proof(seen: Observations, policy: Policy, kind: str | None) -> ProofVerdict:
    if reason := proof.why_none_applies(seen.summary, policy, kind):
        return ProofVerdict("not-applicable", reason)
    return proof.verdict(seen)


def _proof_is_required(seen: Observations, found: ProofVerdict) -> Problem:
    return Problem(
        rule="proof",
        weight="held",
        digest=seen.summary.code_digest,
        text=f"Proof is required. {found.reason}",
        remedy="Add a test that fails on the old code and passes on yours." if found.provable else "",
    )
