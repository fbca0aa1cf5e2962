"""Keeping the work on top of what people have done to its branch and its base (promise 9)."""

from dataclasses import replace

from otto.loop import plan
from otto.loop.claim import TicketClaim
from otto.model.evidence import Evidence
from otto.model.work import Progress, Work
from otto.rules import steps, verdicts


def merge_in(claim: TicketClaim, progress: Progress, commit: str) -> Progress:
    """Bring a newer commit into the files. Conflict markers are left for the author."""
    workspace = claim.workspace
    if workspace.contains(progress.start, commit):
        return progress
    tree, conflicts = workspace.merge(progress.start, commit)
    parents = (*(parent for parent in progress.parents if not workspace.contains(commit, parent)), commit)
    start = workspace.commit(tree, parents, "Work so far")
    return replace(progress, start=start, parents=parents, conflicts=progress.conflicts + conflicts)


def merge_in_tip(claim: TicketClaim, progress: Progress) -> Progress:
    return replace(merge_in(claim, progress, progress.tip), base=progress.tip)


def move_to_tip(claim: TicketClaim, progress: Progress, old_base: str) -> Progress:
    """`old_base` has left the base's history. A merge would bring it back, so only the change moves."""
    if progress.head:  # Otto never rewrites a branch (promise 1)
        plan.rename_branch(claim)
    tree, conflicts = claim.workspace.merge(progress.tip, progress.start, base=old_base)
    parents = (progress.tip,)
    start = claim.workspace.commit(tree, parents, "Work so far")
    work = progress.work and replace(progress.work, fallback=None)
    return replace(
        progress, base=progress.tip, start=start, parents=parents, head="", conflicts=conflicts, work=work
    )


def for_the_gates(claim: TicketClaim, progress: Progress) -> Progress:
    """The work as a new commit with the files as they are now. Its review and its approvals still hold."""
    work = progress.work
    assert work
    commit = claim.workspace.commit(progress.start, progress.parents, claim.workspace.message(work.commit))
    work = replace(
        work,
        status="pending",
        evidence=Evidence(base=progress.base, commit=commit),
        base_branch=claim.base_branch,
        parents=progress.parents,
        head=progress.head,
        waived=verdicts.waivers(work, claim.ledger),
    )
    return steps.with_work(replace(progress, start=commit), work)


def is_pushed(claim: TicketClaim, work: Work, head: str) -> bool:
    return bool(head) and claim.workspace.contains(head, work.commit)


def fits_the_pull(claim: TicketClaim, work: Work, head: str, tip: str) -> bool:
    """Whether pushing it would add no commit that people have since taken out of the branch or its base."""
    contains = claim.workspace.contains
    return all(contains(head, parent) or contains(tip, parent) for parent in work.parents)


def base_of(claim: TicketClaim, commit: str, tip: str) -> str:
    return claim.workspace.merge_base(commit, tip) or tip
