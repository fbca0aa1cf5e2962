"""A commit is signed before its gates, so that the one that is pushed is the one that passed them."""

from dataclasses import replace

from otto.loop import history, storage
from otto.loop.claim import TicketClaim
from otto.loop.describe import message_for_the_whole
from otto.loop.endings import Stop
from otto.model.evidence import Evidence
from otto.model.work import Progress, Work
from otto.rules import steps


def signed(claim: TicketClaim, progress: Progress) -> Progress:
    """Signing moves no ref. After a kill the stored work is signed anew, and the lost twin is unreachable."""
    work, workspace = progress.work, claim.workspace
    assert work
    if not _can_be_signed(claim, progress, work):
        return progress
    if _rests_on_unsigned_tasks(claim, progress, work):
        progress, work = _as_one_commit(claim, progress, work)
    if workspace.signer():
        twin = workspace.sign(work.commit)
    else:
        if not progress.stored_at:  # GitHub signs only files that it has
            progress = storage.store(claim, progress)
        if not progress.stored_at:
            return progress
        twin = _by_github(claim, work)
    work = replace(work, evidence=Evidence(base=work.base, commit=twin))
    return steps.with_work(replace(progress, start=twin), work)


def is_overdue(claim: TicketClaim, progress: Progress, work: Work) -> bool:
    """Whether work that passed its gates unsigned has to be signed by now, and can be."""
    return (
        claim.run.house.demands_signatures(claim.base_branch)
        and _can_be_signed(claim, progress, work)
        and bool(claim.workspace.signer() or progress.stored_at)
    )


def _can_be_signed(claim: TicketClaim, progress: Progress, work: Work) -> bool:
    return (
        claim.run.house.signer(claim.base_branch) is not None
        and not claim.workspace.is_signed(work.commit)
        and not history.is_pushed(claim, work, progress.head)  # Otto never rewrites a branch (promise 1)
    )


def _rests_on_unsigned_tasks(claim: TicketClaim, progress: Progress, work: Work) -> bool:
    """Signing began in the middle of large work."""
    workspace = claim.workspace
    own = (parent for parent in work.parents if not workspace.contains(work.base, parent))
    return not progress.head and not all(map(workspace.is_signed, own))


def _as_one_commit(claim: TicketClaim, progress: Progress, work: Work) -> tuple[Progress, Work]:
    parents = (work.base,)
    commit = claim.workspace.commit(work.commit, parents, message_for_the_whole(claim, work))
    work = replace(work, parents=parents, evidence=Evidence(base=work.base, commit=commit))
    return steps.with_work(replace(progress, start=commit, parents=parents), work), work


def _by_github(claim: TicketClaim, work: Work) -> str:
    workspace = claim.workspace
    message = workspace.message(work.commit)
    twin = claim.run.github.signed_commit(workspace.tree(work.commit), work.parents, message)
    if not twin:
        remedy = "Turn on its web commit signing, or set the git of Otto's user to sign."
        raise Stop("refused", f"A rule demands signed commits, and this server did not sign. {remedy}")
    workspace.fetch_twin(twin, work.commit)
    return twin
