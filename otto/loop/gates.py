"""GATES: Otto's own checks on the commit, then a fresh agent's review of work that passed them."""

from dataclasses import replace

from otto.loop import calls, guard, history, signing, storage
from otto.loop.attempt import mark_as_working
from otto.loop.claim import TicketClaim
from otto.model.answers import Review
from otto.model.evidence import Evidence
from otto.model.work import MOST_PATHS, Progress, Work
from otto.rules import spending, steps, verdicts
from otto.rules.gates.words import listed
from otto.rules.paths import Layout
from otto.text.change import for_review


def run_gates(claim: TicketClaim, progress: Progress) -> Progress:
    run, work = claim.run, progress.work
    assert work
    run.phase("GATES")
    mark_as_working(claim)
    calls.enter(claim, "gates")
    progress = signing.signed(claim, _formatted(claim, progress, work))
    work = progress.work or work
    evidence = _judge(claim, progress, work)
    work = _with_problems_of_the_branch(claim, progress, replace(work, evidence=evidence))
    claim.update(spending.running(claim.ledger, None))
    if evidence.red_base and guard.needs_green_base(claim):
        # The work is not to blame, and stays pending. A newer base may have the cure.
        if progress.base == progress.tip:
            raise guard.red_base(claim, evidence.red_base)
        return history.for_the_gates(claim, history.merge_in_tip(claim, progress))
    return steps.after_gates(replace(progress, work=work), evidence, claim.ledger, run.policy)


def review(claim: TicketClaim, progress: Progress) -> Progress:
    work, ledger = progress.work, claim.ledger
    assert work
    mark_as_working(claim)
    prompt = calls.prompt(
        claim,
        "review",
        base=work.base,
        evidence=work.evidence,
        change=for_review(
            claim.workspace, Layout(claim.run.policy), work.base, work.commit, work.evidence.files
        ),
        task=ledger.task if work.task < len(ledger.tasks) - 1 else "",
        replies=work.replies,
        earlier=work.rounds[-1] if work.rounds else None,
    )
    answer = calls.answer(claim, "review", prompt, work.commit, Review)
    findings = verdicts.identify(answer.findings, work.rounds)
    for finding in findings:
        claim.run.journal.emit("finding", **finding.model_dump())
    return steps.after_review(progress, findings, claim.ledger, claim.run.policy)


def _formatted(claim: TicketClaim, progress: Progress, work: Work) -> Progress:
    """What the repository's hooks rewrite goes into the commit, at no attempt."""
    if history.is_pushed(claim, work, progress.head):  # Otto never rewrites a branch (promise 1)
        return progress
    ignore = storage.not_the_authors(claim, progress, work)
    commit = claim.run.tools.gates.format(work.base, work.commit, work.parents, ignore=ignore)
    if commit == work.commit:
        return progress
    paths = claim.run.secrets.redact_all([each.path for each in claim.workspace.changes(work.commit, commit)])
    claim.run.journal.emit("note", text=f"The repository's hooks rewrote {listed(paths)}.")
    rewritten = tuple(sorted({*work.rewritten, *paths}))[:MOST_PATHS]
    work = replace(work, evidence=Evidence(base=work.base, commit=commit), rewritten=rewritten)
    return steps.with_work(replace(progress, start=commit), work)


def _judge(claim: TicketClaim, progress: Progress, work: Work) -> Evidence:
    triage, ignore = claim.ledger.plan.triage, storage.not_the_authors(claim, progress, work)
    return claim.run.tools.gates.judge(
        work.base, work.commit, kind=triage.kind if triage else None, ignore=ignore
    )


def _with_problems_of_the_branch(claim: TicketClaim, progress: Progress, work: Work) -> Work:
    """What people committed on the branch is their decision (promise 9), not the author's to undo."""
    if not progress.head or not verdicts.held(work) or verdicts.red(work):
        return work
    branch = Evidence(base=history.base_of(claim, progress.head, progress.tip), commit=progress.head)
    on_the_branch = _judge(claim, progress, replace(work, evidence=branch))
    keys = verdicts.keys(on_the_branch.problems)
    if progress.head == work.last_pushed:  # Otto's own, under an approval that it can no longer match
        return replace(work, standing=keys)
    return replace(work, waived=(*work.waived, *keys))
