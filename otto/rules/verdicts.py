"""What becomes of an attempt. Otto computes it from evidence and findings, whatever an agent concludes."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from otto.model.answers import Finding
from otto.model.evidence import Problem
from otto.model.ledger import Ledger
from otto.model.policy import Conflict
from otto.model.work import Round, Verdict, Work
from otto.rules import markers

MOST_SHOWN = 20


def identify(findings: Sequence[Finding], rounds: Sequence[Round]) -> tuple[Finding, ...]:
    """Number the findings. One that is raised again keeps its id, so that a dispute follows it."""
    known = {finding.id: finding for past in rounds for finding in past.findings}
    result: dict[str, Finding] = {}
    for finding in findings:
        free = (old for old in known.values() if old.id not in result)
        id = next((old.id for old in free if _same(old, finding)), f"F{len(known) + 1}")
        result[id] = known[id] = finding.but(id=id)
    return tuple(result.values())


def _same(old: Finding, new: Finding) -> bool:
    # A reviewer may reuse an id for something else. Missing a match costs only another round.
    likeness = SequenceMatcher(None, old.text[:300].split(), new.text[:300].split()).ratio()
    return old.path == new.path and likeness > (0.4 if old.id == new.id else 0.7)


def critical(work: Work) -> list[Finding]:
    return [finding for finding in work.findings if finding.severity == "critical"]


def disputes(work: Work) -> dict[str, str]:
    """The author's reason, by id, for each finding that it disputed and the reviewer raised again."""
    last = {d.id: d for past in work.rounds for d in past.dispositions}
    return {f.id: last[f.id].why for f in work.findings if f.id in last and last[f.id].action == "disputed"}


def red(work: Work) -> list[Problem]:
    return [problem for problem in work.evidence.problems if problem.weight != "held"]


def held(work: Work) -> list[Problem]:
    return [p for p in work.evidence.problems if p.weight == "held" and p.text not in work.waived]


def approval_digest(work: Work) -> str:
    return markers.digest("change", work.commit, work.digest, work.serial)


def is_current(work: Work, ledger: Ledger) -> bool:
    """Whether it answers what the ticket asks for now."""
    return (work.serial, work.digest) == (ledger.serial, ledger.digest)


def is_this_budgets(work: Work, ledger: Ledger) -> bool:
    return is_current(work, ledger) and work.budgets == ledger.budgets


def has_passed(work: Work, ledger: Ledger) -> bool:
    return work.verdict == "ship" or (work.verdict == "hold" and approval_digest(work) in ledger.approved)


def is_accepted(work: Work, ledger: Ledger) -> bool:
    return is_current(work, ledger) and has_passed(work, ledger)


def with_history(work: Work, last: Work | None, past: Work | None, ledger: Ledger) -> Work:
    """What new work inherits from the `last` attempt at its step, or else from `past` steps and rounds."""
    before = last or past
    if before is None:
        return work
    work = work.but(
        **{name: getattr(before, name) for name in ("earlier", "rounds", "setbacks", "waived", "idle")}
    )
    if last:
        return work.but(fallback=last.but(fallback=None) if is_accepted(last, ledger) else last.fallback)
    approved = [problem.text for problem in held(before)] if has_passed(before, ledger) else []
    earlier = "\n\n".join(filter(None, (before.earlier, before.summary)))[:6000]
    return work.but(earlier=earlier, waived=(*before.waived, *approved))


def can_be_shown(work: Work) -> bool:
    """An approval covers only what fits in the comment that asks for it."""
    return len(work.evidence.problems) + len(critical(work)) <= MOST_SHOWN


def judge(work: Work, conflict: Conflict, *, last: bool) -> Verdict:
    """`last` says that no retry is left, or that another would only repeat this one."""
    if red(work):
        return "block" if last or work.questions else "retry"
    if serious := critical(work):
        disputed = all(finding.id in disputes(work) for finding in serious)
        if not disputed or conflict == "reviewer":
            return "block" if last or work.questions else "retry"
        if conflict == "ask":
            return "hold"
        if conflict == "strict-first" and not last:
            return "retry"
    if work.questions:
        return "hold"
    if held(work):
        return "hold" if last else "retry"
    return "ship"


UNPROVEN = "The change was not proven."
MAJOR = "The review had major findings."


def could_be_better(work: Work, *, final_step: bool) -> list[str]:
    """Reasons for one more round on work that could ship as it is. Each is good for one."""
    reasons = [
        UNPROVEN if final_step and work.evidence.proof == "unproven" else "",
        MAJOR if any(finding.severity == "major" for finding in work.findings) else "",
    ]
    return [reason for reason in reasons if reason and not any(reason in past for past in work.setbacks)]


def setback(work: Work) -> str:
    """Why the work cannot ship, in a line."""
    if problems := red(work) or held(work):
        fact, _, remedy = problems[0].text.rpartition(". ")  # the remedy speaks to the agent
        return f"{fact}." if fact else remedy
    return "The review had a critical finding." if critical(work) else "The agent has questions."


def fails_alike(one: Work, other: Work) -> bool:
    """With the same diff too, that is a spiral. A new dispute is progress."""

    def failure(work: Work) -> tuple[object, ...]:
        return [p.rule for p in work.evidence.problems], [f.id for f in critical(work)], [*disputes(work)]

    return failure(one) == failure(other)
