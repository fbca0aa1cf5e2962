"""SHIP: reread the ticket and its branches, push exactly the gated commit, and open the draft."""

from dataclasses import replace

from otto.loop import delivery, describe, drafts, history, plan, reconcile, signing, storage
from otto.loop.claim import TicketClaim
from otto.loop.endings import Blocked, Stop, Withdrawn
from otto.loop.execute import execute
from otto.model.errors import Refused, RefusedForAll
from otto.model.tickets import Pull
from otto.model.work import Progress, Work
from otto.rules import stages, steps
from otto.text import clean, pull

CATCH_UPS = 3  # times that people may move a branch under finished work, in one run


def execute_and_push(claim: TicketClaim, progress: Progress) -> Progress:
    """Work that had to be moved onto newer commits goes back through the gates."""
    for _ in range(CATCH_UPS):
        progress = execute(claim, progress)
        with storage.stored_if_cut_short(claim, progress):
            progress = _push(claim, progress)
        if progress.delivered:
            return progress
    with storage.stored_if_cut_short(claim, progress):
        raise Withdrawn


def open_draft(claim: TicketClaim, work: Work) -> None:
    run, base, branch = claim.run, claim.base_branch, claim.ledger.plan.branch
    title = describe.title(claim, work.title)
    body = describe.body(claim, work, title, drafts.trial_merges(claim, work))
    try:
        number = run.github.open_draft(branch, base, title, body)
    except RefusedForAll as refusal:
        raise Stop("refused", f"{refusal} The work of #{claim.number} is kept on {branch}.") from None
    except Refused as refusal:
        url = f"{run.repository.url}/compare/{base}...{branch}"
        link = f"The work passed its gates and is on [{branch}]({url})."
        reason = clean.block(clean.cut(str(refusal), 1000), "text")
        raise Blocked("GitHub refused to open a draft pull request.", f"{reason}\n\n{link}") from None
    claim.update(stages.with_built_on(claim.ledger, work.base))
    run.backlog.put(replace(claim.state, pull=Pull(number, head=work.commit, base=base)))
    reconcile.settle(run, claim.number)


def refresh_pull(claim: TicketClaim, work: Work | None, said: str) -> bool:
    """Fit the body to `work` and the title to what the agent `said`, each unless a person has edited it.

    Returns whether the body is now that of `work`.
    """
    request, body = claim.state.pull, None
    assert request
    is_ottos = pull.has_ottos_title(request.title, request.body)
    new_title = describe.title(claim, said) if said and is_ottos else request.title
    if work:  # where a person's title stands, the body must not vouch for it
        fresh = describe.body(claim, work, new_title if is_ottos else "", drafts.trial_merges(claim, work))
        body = pull.refreshed(request.body, fresh)
    if new_title != request.title:
        claim.run.github.edit_pull(request.number, body or pull.retitled(request.body, new_title), new_title)
    elif body and body != request.body:
        claim.run.github.edit_pull(request.number, body)
    return body is not None


def _push(claim: TicketClaim, progress: Progress) -> Progress:
    claim.run.phase("SHIP")
    claim.confirm()
    work = progress.work
    if progress.answer is not None:
        return replace(progress, delivered=True)
    assert work
    head, tip = _tips(claim)
    if head and _is_someone_elses(claim, progress, work, head):
        plan.rename_branch(claim)
        head = ""
    progress = steps.starting_from(replace(progress, head=head, tip=tip), work.commit, work.parents)
    if moved := _moved_onto_peoples_commits(claim, progress, work):
        return history.for_the_gates(claim, moved)
    if to_resolve := drafts.make_room(claim, progress):
        return to_resolve
    if signing.is_overdue(claim, progress, work):
        return history.for_the_gates(claim, progress)
    delivery.check_ci(claim, tip, work.commit)
    if not history.is_pushed(claim, work, head):
        try:
            storage.push_to_branch(claim, work)
        except Refused as refusal:
            return _after_refusal(claim, progress, work, refusal)
    return replace(progress, delivered=True, store_due=False)


def _tips(claim: TicketClaim) -> tuple[str, str]:
    """Of Otto's branch, which may not exist yet, and of the base."""
    base_ref = f"refs/heads/{claim.base_branch}"
    tips = claim.workspace.fetch(claim.branch_ref, base_ref)
    if base_ref not in tips:
        raise Withdrawn
    return tips.get(claim.branch_ref, ""), tips[base_ref]


def _is_someone_elses(claim: TicketClaim, progress: Progress, work: Work, head: str) -> bool:
    """Without a pull request, a branch of that name is Otto's only if its work is on it."""
    if claim.ledger.delivery.pull or history.is_pushed(claim, work, head):
        return False
    return not progress.head or not claim.workspace.contains(head, progress.head)


def _moved_onto_peoples_commits(claim: TicketClaim, progress: Progress, work: Work) -> Progress | None:
    """None if the commit can go out as it is. A base that has merely moved on is left to GitHub's merge."""
    head, contains = progress.head, claim.workspace.contains
    if claim.ledger.delivery.pull:
        if not head or not history.fits_the_pull(claim, work, head, progress.tip):
            raise Withdrawn  # deleted or rewritten: the next run starts the round from what is there
    elif not contains(progress.tip, work.base):
        return history.move_to_tip(claim, progress, work.base)
    if head and not contains(head, work.commit) and not contains(work.commit, head):
        merged = history.merge_in(claim, progress, head)
        return replace(merged, base=history.base_of(claim, merged.start, progress.tip))
    return None


def _after_refusal(claim: TicketClaim, progress: Progress, work: Work, refusal: Refused) -> Progress:
    head, tip = _tips(claim)
    if head != progress.head:  # a person pushed at that moment, and the next try will see it
        return progress
    if isinstance(refusal, RefusedForAll) and not claim.ledger.delivery.pull:
        raise Stop("refused", f"{refusal}\nOtto has handed #{claim.number} back.") from None
    if head or claim.workspace.contains(work.commit, tip):
        raise refusal
    # GitHub may refuse a new branch whose workflows are older than the default branch's.
    progress = replace(progress, tip=tip)
    if not claim.workspace.contains(tip, work.base):
        return progress
    return history.for_the_gates(claim, history.merge_in_tip(claim, progress))
