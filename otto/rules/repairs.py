"""RECONCILE as a pure function: the next write that a ticket needs while nobody works on it.

The loop changes a ticket's stage by saving its ledger and then applying these same repairs,
so the path after a crash is the path of every run.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from otto.model.ledger import STAGE_LABELS, VERSION, Authorization, Ledger, TicketState
from otto.model.tickets import STATES, Comment, Label
from otto.rules import feedback, queue, stages, trust
from otto.rules.trust import People
from otto.rules.writes import Adopt, ChargeKill, FileIssues, Merged, Move, Post, Repair, Save


@dataclass(frozen=True)
class Context:
    people: People
    base: str
    has_environments: bool = False
    may_deploy: bool = False


def _posted(state: TicketState, people: People) -> dict[str, Comment]:
    return {key: comment for comment, key in people.ottos(stages.all_comments(state), "note")}


def _heard(ledger: Ledger, comment_id: int) -> Ledger:
    return replace(ledger, approvals=replace(ledger.approvals, heard=max(ledger.approvals.heard, comment_id)))


def _blocked(state: TicketState, why: str, detail: str = "", ledger: Ledger | None = None) -> Save:
    return Save(stages.block(state, why, detail, ledger=ledger), why)


def unposted_note(state: TicketState, context: Context) -> Repair | None:
    notes = state.ledger.outbox.comments
    posted = _posted(state, context.people) if notes else {}
    return next((Post(note) for note in notes if note.key not in posted), None)


def missing_label(state: TicketState, _: Context) -> Repair | None:
    label = STAGE_LABELS.get(state.ledger.stage)
    if label and state.ledger.stage != "working" and not stages.was_labelled(state):
        return Move(label, add=True)
    return None


def unrelayed_word(state: TicketState, _: Context) -> Repair | None:
    """The label that Otto is to move for a writer, unless it or anyone else has moved one since."""
    relay, events = state.ledger.approvals.relay, trust.vouching_events(state.ticket)
    if not relay or relay.after != (events[-1].id if events else ""):
        return None
    present = relay.label in state.ticket.labels
    if relay.label == Label.AUTO:
        return None if present else Move(Label.AUTO, add=True)
    return Move(Label.BLOCKED, add=False) if present and state.ledger.stage != "blocked" else None


def outranked_label(state: TicketState, _: Context) -> Repair | None:
    present = [label for label in STATES if label in state.ticket.labels]
    if state.ledger.stage == "releasing" and Label.REVIEW_NEEDED in present:
        return Move(Label.REVIEW_NEEDED, add=False)
    return Move(present[-1], add=False) if len(present) > 1 else None


def emptied_outbox(state: TicketState, context: Context) -> Repair | None:
    outbox = state.ledger.outbox
    if not outbox.comments:
        return None
    # Only a command that follows the question can answer it.
    posted = _posted(state, context.people)
    asked = max((posted[note.key].id for note in outbox.comments if not note.on_pull), default=0)
    return Save(replace(_heard(state.ledger, asked), outbox=replace(outbox, comments=())))


def unfiled_issues(state: TicketState, _: Context) -> Repair | None:
    return FileIssues() if state.ledger.outbox.filing else None


def killed_at_work(state: TicketState, _: Context) -> Repair | None:
    return ChargeKill() if state.ledger.spend.running else None


def unadopted_pull(state: TicketState, _: Context) -> Repair | None:
    ledger = state.ledger
    if not state.pull or ledger.stage not in ("queued", "working"):
        return None
    if not state.ticket.open and ledger.delivery.pull:
        return None
    adopted = stages.with_failure(stages.enter(state, "review"), "")
    return Adopt(replace(adopted, delivery=replace(ledger.delivery, pull=state.pull.number)))


def merged_pull(state: TicketState, context: Context) -> Repair | None:
    pull = state.pull
    if not pull or pull.state != "merged" or state.ledger.delivery.merged:
        return None
    # A person may have given it another base. Only the policy's base is released.
    is_to_be_deployed = context.has_environments and pull.base == context.base
    releases = is_to_be_deployed and context.may_deploy
    ledger = stages.without_round(stages.enter(state, "releasing" if releases else "done"))
    delivery = replace(ledger.delivery, pull=pull.number, merged=pull.merge_commit or pull.head)
    ledger = replace(ledger, delivery=delivery)
    if is_to_be_deployed and not releases:
        ledger = _left_undeployed(state, ledger)
    if Label.BLOCKED in state.ticket.labels:
        word = trust.last_word(state) or Authorization(by="", at=0)
        ledger = stages.relayed(state, ledger, word, Label.BLOCKED, context.people.me)
    reopened = any(event.kind == "reopened" and event.at >= pull.merged_at for event in state.ticket.events)
    return Merged(ledger, close=state.ticket.open and not reopened)


def _left_undeployed(state: TicketState, ledger: Ledger) -> Ledger:
    """The ticket is done, so no label waits for a run that may never come."""
    text = (
        f"**{ledger.delivery.merged} is not deployed,** since the run that saw the merge has no "
        "`OTTO_DEPLOY=1`. A run that has it will deploy this commit if it is still the newest on the base. "
        "Otherwise it goes out with the next merge that is deployed."
    )
    return stages.with_note(state, stages.with_undeployed(ledger, undeployed=True), text)


def blocked_by_hand(state: TicketState, _: Context) -> Repair | None:
    labelled = Label.BLOCKED in state.ticket.labels
    if state.status_id and labelled and state.ledger.stage not in ("blocked", "done"):
        return Save(replace(stages.enter(state, "blocked"), why=stages.BY_HAND, by_hand=True))
    return None


def abandoned_work(state: TicketState, _: Context) -> Repair | None:
    if state.ledger.stage != "working":
        return None
    labels = state.ticket.labels
    wanted = state.ticket.open and Label.AUTO in labels
    if wanted and stages.was_labelled(state) and labels.isdisjoint(STATES):
        return _blocked(state, f"A person removed {Label.IN_PROGRESS} while Otto was at work, so it stopped.")
    ledger = stages.enter(state, "queued")
    if state.ledger.why:  # it waits for another draft
        return Save(replace(ledger, why=state.ledger.why))
    return Save(ledger, "Handed back to the queue.")


def closed_pull(state: TicketState, _: Context) -> Repair | None:
    pull = state.pull
    if state.ledger.stage == "review" and state.ticket.open and pull and pull.state != "open":
        return _blocked(state, f"Pull request #{pull.number} was closed without a merge.")
    return None


def missing_pull(state: TicketState, _: Context) -> Repair | None:
    ledger = state.ledger
    if (
        ledger.stage not in ("queued", "review")
        or not state.ticket.open
        or Label.AUTO not in state.ticket.labels
    ):
        return None
    if ledger.delivery.pull and not state.pull:
        return _blocked(state, f"Otto cannot find its pull request #{ledger.delivery.pull} any more.")
    return None


def closed_ticket(state: TicketState, _: Context) -> Repair | None:
    """If it is reopened, its pull request is adopted again."""
    if (
        state.ledger.stage == "review"
        and not state.ticket.open
        and Label.REVIEW_NEEDED in state.ticket.labels
    ):
        return Save(replace(stages.enter(state, "queued"), why="The issue is closed."))
    return None


def reopened_ticket(state: TicketState, _: Context) -> Repair | None:
    ledger, pull = state.ledger, state.ledger.delivery.pull
    if ledger.stage == "done" and pull and state.ticket.open and Label.AUTO in state.ticket.labels:
        why = f"The issue was reopened after pull request #{pull} was merged."
        return _blocked(state, why, "Say what is still missing.", stages.without_pull(ledger))
    return None


def stale_label(state: TicketState, _: Context) -> Repair | None:
    labels, stage = state.ticket.labels, state.ledger.stage
    if Label.IN_PROGRESS in labels and stage != "releasing":
        return Move(Label.IN_PROGRESS, add=False)
    if Label.REVIEW_NEEDED in labels and state.status_id and (stage == "done" or not state.ticket.open):
        return Move(Label.REVIEW_NEEDED, add=False)
    return None


def unblocked_by_hand(state: TicketState, context: Context) -> Repair | None:
    if state.ledger.stage != "blocked" or Label.BLOCKED in state.ticket.labels:
        return None
    if trust.unvouched(state, context.people):
        return None
    ledger = stages.unblock(state, stages.fresh_budget(state.ledger))
    return Save(ledger, "A writer unblocked it: fresh budget.")


def _blocked_at(state: TicketState) -> float:
    added = (e.at for e in state.ticket.events if e.kind == "labeled" and e.label == Label.BLOCKED)
    return max(added, default=0)


def _unheard_orders(state: TicketState, people: People) -> list[tuple[Comment, trust.Order]]:
    """Those that follow Otto's question. Where a person blocked it, those that follow the label."""
    ledger = state.ledger
    orders = [(c, order) for c, order in trust.orders(state, people) if c.id > ledger.approvals.heard]
    if ledger.stage == "blocked" and not ledger.by_hand:
        return orders
    return [(c, order) for c, order in orders if c.at >= _blocked_at(state)]


def unheard_order(state: TicketState, context: Context) -> Repair | None:
    """A writer's last `/otto` command on a blocked ticket."""
    ledger, labelled = state.ledger, Label.BLOCKED in state.ticket.labels
    if not (labelled or ledger.stage == "blocked") or not (state.ticket.open or ledger.delivery.merged):
        return None
    unheard = _unheard_orders(state, context.people)
    if not unheard or (not labelled and trust.unvouched(state, context.people)):
        return None
    comment, order = unheard[-1]
    ledger, ask = _heard(ledger, comment.id), ledger.approvals.asking
    word, approval = Authorization(by=comment.author, at=comment.at), None
    if order == "instruct":
        ledger = stages.instructed(ledger)
    elif ask is None:
        text = f"Nothing here waits for an approval. {stages.RETRY_HINT}"
        return Save(stages.with_note(state, ledger, text))
    elif order == "reject":
        why = f"{word.by} rejected {ask.what}."
        return Save(replace(stages.rejected(ledger), why=why), why, ("rejected", word.by))
    else:  # it answers the question, and vouches for nothing that changed since
        ledger, approval = stages.with_approval(ledger, ask.digest, word.by), ("approved", word.by)
        word = word.but(at=min(word.at, _blocked_at(state)))
    ledger = stages.unblock(state, ledger)
    if labelled:
        ledger = stages.relayed(state, ledger, word, Label.BLOCKED, context.people.me)
    return Save(ledger, f"{word.by} answered, so Otto goes on.", approval)


def edited_text(state: TicketState, context: Context) -> Repair | None:
    labels, stage = state.ticket.labels, state.ledger.stage
    queued = stage == "queued" and labels.isdisjoint(STATES)
    in_review = stage == "review" and queue.awaits_review(state)
    if not (queued or in_review) or not state.ticket.open or Label.AUTO not in labels:
        return None
    editor = trust.edited_since_vouched(state, context.people)
    if not editor or trust.unvouched(state, context.people):
        return None
    why = f"The issue was edited by `{editor}` after a writer vouched for it."
    return _blocked(state, why, "Read it as it stands now before you let Otto go on.")


def unvouched_follow_up(state: TicketState, context: Context) -> Repair | None:
    """A writer asks for a change, but whoever queued the ticket has since lost their permission."""
    if not queue.is_in_review(state):
        return None
    if trust.unvouched(state, context.people) and feedback.asked_for(state, context.people):
        why = "No writer vouches for this issue any more, so Otto cannot take up the feedback."
        return _blocked(state, why, "Read it as it stands now before you let Otto go on.")
    return None


# In order: what the ledger has announced, then what a dead run left, then what people did.
RULES: tuple[Callable[[TicketState, Context], Repair | None], ...] = (
    unposted_note,
    missing_label,
    unrelayed_word,
    outranked_label,
    emptied_outbox,
    unfiled_issues,
    killed_at_work,
    unadopted_pull,
    merged_pull,
    blocked_by_hand,
    abandoned_work,
    closed_pull,
    missing_pull,
    closed_ticket,
    reopened_ticket,
    stale_label,
    unheard_order,
    unblocked_by_hand,
    edited_text,
    unvouched_follow_up,
)


def next_repair(state: TicketState, context: Context) -> Repair | None:
    if state.ledger.v > VERSION:
        return None
    untouched = not state.status_id and not state.pull
    if untouched and Label.AUTO in state.ticket.labels and trust.unvouched(state, context.people):
        return None  # a stranger's labels buy no write
    return next(filter(None, (rule(state, context) for rule in RULES)), None)
