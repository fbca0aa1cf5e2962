"""What becomes of an attempt. Otto computes it from evidence and findings, whatever an agent concludes."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from otto.model.answers import Finding
from otto.model.evidence import Problem
from otto.model.ledger import Ledger
from otto.model.policy import Conflict
from otto.model.work import Round, Shortcoming, Work, WorkStatus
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
    return [p for p in work.evidence.problems if p.weight == "held" and p.key not in work.waived]


def keys(problems: Sequence[Problem]) -> tuple[str, ...]:
    """What an approval of these problems names."""
    return tuple(problem.key for problem in problems if problem.key and problem.weight == "held")


def approval_digest(work: Work) -> str:
    return markers.digest("change", work.commit, work.digest, work.serial)


def is_current(work: Work, ledger: Ledger) -> bool:
    """Whether it answers what the ticket asks for now."""
    return (work.serial, work.digest) == (ledger.attempts.serial, ledger.plan.digest)


def has_passed(work: Work, ledger: Ledger) -> bool:
    return work.status == "ship" or (
        work.status == "hold" and approval_digest(work) in ledger.approvals.given
    )


def waivers(work: Work, ledger: Ledger) -> tuple[str, ...]:
    """The held problems that later work may still have: exactly those that a writer has accepted."""
    approved = keys(held(work)) if has_passed(work, ledger) else ()
    return (*work.waived, *approved)


def with_history(work: Work, last: Work | None, past: Work | None, ledger: Ledger) -> Work:
    """What new work inherits from the `last` attempt at its task, or else from `past` tasks and rounds."""
    before = last or past
    if before is None:
        return work
    work = replace(
        work,
        earlier=before.earlier,
        earlier_sections=before.earlier_sections,
        rewritten=before.rewritten,
        last_pushed=before.last_pushed,
        rounds=before.rounds,
        setbacks=before.setbacks,
        retried_for=before.retried_for,
        waived=waivers(before, ledger),
        idle=before.idle,
    )
    if last is None:
        return replace(work, earlier=before.whole_summary[:6000], earlier_sections=before.sections)
    if not is_current(last, ledger):
        return work
    fallback = replace(last, status="ship", fallback=None) if last.status == "improve" else last.fallback
    return replace(work, fallback=fallback)


def given_up(work: Work) -> Work:
    """No pull request may tell of it, so only the words on what came before it are left."""
    return replace(work, summary="", is_whole=False, sections=work.earlier_sections)


def can_be_shown(work: Work) -> bool:
    """An approval covers only what fits in the comment that asks for it."""
    return len(work.evidence.problems) + len(critical(work)) <= MOST_SHOWN


def judge(work: Work, conflict: Conflict, *, last: bool) -> WorkStatus:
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
    if problems := held(work):
        return "retry" if not last and any(_can_be_mended(work, problem) for problem in problems) else "hold"
    return "ship"


def _can_be_mended(work: Work, problem: Problem) -> bool:
    """What was on the branch before this work is not the author's to undo, nor is a limit of the proof."""
    return problem.key not in work.standing and (problem.rule != "proof" or work.evidence.provable)


def shortcomings(work: Work, *, last_task: bool) -> dict[Shortcoming, str]:
    """Reasons for one more attempt at work that could ship as it is. Each counts once for a ticket."""
    found: dict[Shortcoming, str] = {}
    if last_task and work.evidence.proof == "unproven" and work.evidence.provable:
        found["unproven"] = "The change was not proven."
    if any(finding.severity == "major" for finding in work.findings):
        found["major-findings"] = "The review had major findings."
    return {kind: text for kind, text in found.items() if kind not in work.retried_for}


def setback(work: Work) -> str:
    """Why the work cannot ship, in a line."""
    if problems := red(work) or held(work):
        return problems[0].text
    return "The review had a critical finding." if critical(work) else "The agent has questions."


def failure_digest(work: Work) -> str:
    """Equal for two attempts that fail alike. A new dispute is progress, and so changes it."""
    rules = [problem.rule for problem in work.evidence.problems]
    return markers.digest(rules, [finding.id for finding in critical(work)], list(disputes(work)))


def repeats_itself(work: Work) -> bool:
    """The attempt before made the same change, and failed in the same way."""
    return work.same_as == failure_digest(work)
