"""The Faru card in a ticket's commits. It takes the place of nothing that is there."""

from otto.loop.claim import TicketClaim
from otto.model.answers import Triage
from otto.model.work import Progress
from otto.text import card

_FOLDER, _FILES = "040000", ("100644", "100755")


def path_for(claim: TicketClaim, triage: Triage) -> str:
    """Empty if the ticket gets none."""
    run, tip = claim.run, claim.tip
    if run.policy.docs == "none":
        return ""
    if claim.ledger.plan.card:
        return claim.ledger.plan.card
    config = claim.workspace.read(tip, card.CONFIG)
    under = card.folder(config)
    if run.policy.docs == "auto" and config is None and not claim.workspace.names(tip, under):
        return ""
    paths, kind = claim.workspace.paths(tip, under), triage.kind or "task"
    path = card.locate(
        claim.ticket, kind, run.meter.today, under, paths, lambda each: _read(claim, tip, each)
    )
    if in_the_way := _in_the_way(claim, tip, path):
        run.journal.emit("note", text=f"No card is written, since it would replace {in_the_way}.")
        return ""
    return path


def with_card(claim: TicketClaim, progress: Progress, tree: str, *, done: int) -> str:
    """The tree with the card up to date. The agent may format it, but no reviewer would see new words."""
    planned = claim.ledger.plan
    if not planned.triage or not _is_kept_up(claim, tree):
        return tree
    me, day, triage = claim.run.people.me, claim.run.meter.today, planned.triage
    ours = card.text(
        _read(claim, progress.base, planned.card), claim.ticket, triage, done=done, assigned=me, day=day
    )
    theirs = card.advanced(_read(claim, tree, planned.card), triage, done=done, assigned=me, day=day)
    text = theirs if card.says_the_same(ours, theirs) else ours
    return claim.workspace.edit(tree, {planned.card: text.encode(errors="surrogateescape")})


def undone(claim: TicketClaim, start: str, written: str, tree: str) -> dict[str, str]:
    """The card, if the agent reworded it between `start` and `written` and `tree` does not have that."""
    path = claim.ledger.plan.card
    if not _is_kept_up(claim, written):
        return {}
    theirs = _read(claim, written, path)
    is_kept = any(card.says_the_same(theirs, _read(claim, each, path)) for each in (start, tree))
    return {} if is_kept else {path: "the agent's edits to Otto's card"}


def _is_kept_up(claim: TicketClaim, tree: str) -> bool:
    path = claim.ledger.plan.card
    return bool(path) and not claim.ledger.delivery.pull and not _in_the_way(claim, tree, path)


def _in_the_way(claim: TicketClaim, tree: str, path: str) -> str | None:
    """A link, a submodule or a file where a folder must be, or anything but a file where the card must."""
    folder = ""
    for name in path.split("/"):
        here, mode = f"{folder}/{name}".lstrip("/"), claim.workspace.names(tree, folder).get(name)
        if mode and mode not in (_FILES if here == path else (_FOLDER,)):
            return here
        folder = here
    return None


def _read(claim: TicketClaim, commit: str, path: str) -> str:
    return (claim.workspace.read(commit, path) or b"").decode(errors="surrogateescape")
