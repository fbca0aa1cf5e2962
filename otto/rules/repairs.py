"""RECONCILE as a pure function: the next write that a ticket needs while nobody works on it.

The loop changes a ticket's stage by saving its ledger and then applying these same repairs,
so the path after a crash is the path of every run.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from otto.model.ledger import STAGE_LABELS, VERSION, Authorization, Ledger, PendingComment, TicketState
from otto.model.policy import Limits
from otto.model.tickets import STATES, Comment, Event, Label
from otto.rules import markers, queue, stages, trust
from otto.rules.trust import People


@dataclass(frozen=True)
class Save:
    ledger: Ledger
    why: str = ""
    approval: tuple[str, str] | None = None  # the state and the writer, if this answers what was asked


@dataclass(frozen=True)
class Post:
    note: PendingComment


@dataclass(frozen=True)
class Move:
    label: Label
    add: bool


@dataclass(frozen=True)
class Adopt:
    """Label the pull request and ask for its review, then save."""

    ledger: Ledger


@dataclass(frozen=True)
class Merged:
    """Delete the ticket's refs and close it if need be, then save."""

    ledger: Ledger
    close: bool


@dataclass(frozen=True)
class File:
    """File the issues that the ledger lists."""


Repair = Save | Post | Move | Adopt | Merged | File
BY_HAND = "A person blocked it."


@dataclass(frozen=True)
class Context:
    people: People
    limits: Limits
    base: str
    deploys: bool = False


def _posted(case: TicketState, people: People) -> dict[str, Comment]:
    comments = case.ticket.comments
    if case.pull:
        comments += case.pull.comments + tuple(remark.comment for remark in case.pull.remarks)
    return {key: comment for comment, key in people.ottos(comments, "note")}


def unposted_note(case: TicketState, context: Context) -> Repair | None:
    posted = _posted(case, context.people) if case.ledger.outbox else {}
    return next((Post(note) for note in case.ledger.outbox if note.key not in posted), None)


def missing_label(case: TicketState, _: Context) -> Repair | None:
    label = STAGE_LABELS.get(case.ledger.stage)
    if label and case.ledger.stage != "working" and not stages.was_labelled(case):
        return Move(label, add=True)
    return None


def unrelayed_word(case: TicketState, _: Context) -> Repair | None:
    relay, events = case.ledger.relay, trust.vouching_events(case.ticket)
    if not relay or relay.after != (events[-1].id if events else ""):
        return None
    add = relay.label == Label.AUTO
    pending = (relay.label in case.ticket.labels) != add and (add or case.ledger.stage != "blocked")
    return Move(relay.label, add) if pending else None


def outranked_label(case: TicketState, _: Context) -> Repair | None:
    present = [label for label in STATES if label in case.ticket.labels]
    if case.ledger.stage == "releasing" and Label.REVIEW_NEEDED in present:
        return Move(Label.REVIEW_NEEDED, add=False)
    return Move(present[-1], add=False) if len(present) > 1 else None


def emptied_outbox(case: TicketState, context: Context) -> Repair | None:
    if not case.ledger.outbox:
        return None
    # Only a command that follows the question can answer it.
    posted = _posted(case, context.people)
    asked = [posted[note.key].id for note in case.ledger.outbox if not note.on_pull]
    return Save(case.ledger.but(outbox=(), heard=max([case.ledger.heard, *asked])))


def unfiled_issues(case: TicketState, _: Context) -> Repair | None:
    return File() if case.ledger.filing else None


def cut_off_attempt(case: TicketState, context: Context) -> Repair | None:
    ledger = case.ledger
    if ledger.running != "attempt":
        return None
    if not stages.was_labelled(case):  # the agent starts only after the label
        return Save(stages.refund(ledger))
    return Save(
        stages.charge_cut_off(ledger, context.limits), "Charged an estimate for an attempt that was cut off."
    )


def unadopted_pull(case: TicketState, _: Context) -> Repair | None:
    ledger = case.ledger
    if case.pull and ledger.stage in ("queued", "working") and (case.ticket.open or ledger.pull is None):
        return Adopt(stages.enter(case, "review").but(pull=case.pull.number, running="", failure=""))
    return None


def merged_pull(case: TicketState, context: Context) -> Repair | None:
    pull, ledger = case.pull, case.ledger
    if not pull or pull.state != "merged" or pull.base != context.base or ledger.merged:
        return None
    ledger = stages.enter(case, "releasing" if context.deploys else "done")
    ledger = ledger.but(pull=pull.number, merged=pull.merge_commit or pull.head, round=())
    if Label.BLOCKED in case.ticket.labels:
        word = trust.last_word(case) or Authorization(by="", at=0)
        ledger = stages.relayed(case, ledger, word, Label.BLOCKED, context.people.me)
    reopened = any(event.kind == "reopened" and event.at >= pull.merged_at for event in case.ticket.events)
    return Merged(ledger, close=case.ticket.open and not reopened)


def blocked_by_hand(case: TicketState, _: Context) -> Repair | None:
    if (
        case.status_id
        and Label.BLOCKED in case.ticket.labels
        and case.ledger.stage not in ("blocked", "done")
    ):
        return Save(stages.enter(case, "blocked").but(why=BY_HAND))
    return None


def abandoned_work(case: TicketState, _: Context) -> Repair | None:
    if case.ledger.stage != "working":
        return None
    labels = case.ticket.labels
    if case.ticket.open and Label.AUTO in labels and stages.was_labelled(case) and labels.isdisjoint(STATES):
        why = f"A person removed {Label.IN_PROGRESS} while Otto was at work, so it stopped."
        return Save(stages.block(case, why), why)
    return Save(stages.enter(case, "queued"), "Handed back to the queue.")


def closed_pull(case: TicketState, _: Context) -> Repair | None:
    pull = case.pull
    if case.ledger.stage != "review" or not case.ticket.open or not pull or pull.state == "open":
        return None
    how = "closed without a merge" if pull.state == "closed" else "merged into another branch than the base"
    why = f"Pull request #{pull.number} was {how}."
    return Save(stages.block(case, why), why)


def closed_ticket(case: TicketState, _: Context) -> Repair | None:
    """If it is reopened, its pull request is adopted again."""
    if case.ledger.stage == "review" and not case.ticket.open and Label.REVIEW_NEEDED in case.ticket.labels:
        return Save(stages.enter(case, "queued").but(why="The issue is closed."))
    return None


def reopened_ticket(case: TicketState, _: Context) -> Repair | None:
    ledger = case.ledger
    if ledger.stage == "done" and ledger.pull and case.ticket.open and Label.AUTO in case.ticket.labels:
        why = f"The issue was reopened after pull request #{ledger.pull} was merged."
        return Save(
            stages.block(case, why, "Say what is still missing.", ledger=stages.without_pull(ledger)), why
        )
    return None


def stale_label(case: TicketState, _: Context) -> Repair | None:
    labels, stage = case.ticket.labels, case.ledger.stage
    if Label.IN_PROGRESS in labels and stage != "releasing":
        return Move(Label.IN_PROGRESS, add=False)
    if Label.REVIEW_NEEDED in labels and case.status_id and (stage == "done" or not case.ticket.open):
        return Move(Label.REVIEW_NEEDED, add=False)
    return None


def unblocked_by_hand(case: TicketState, context: Context) -> Repair | None:
    if case.ledger.stage != "blocked" or Label.BLOCKED in case.ticket.labels:
        return None
    if trust.unvouched(case, context.people):
        return None
    return Save(
        stages.unblock(case, stages.fresh_budget(case.ledger)), "A writer unblocked it: fresh budget."
    )


def unheard_order(case: TicketState, context: Context) -> Repair | None:
    labelled = Label.BLOCKED in case.ticket.labels
    if not (labelled or case.ledger.stage == "blocked") or not (case.ticket.open or case.ledger.merged):
        return None
    added = (e.at for e in case.ticket.events if e.kind == "labeled" and e.label == Label.BLOCKED)
    blocked_at = max(added, default=0)
    # Where a person blocked it, there is no comment of Otto's to count from.
    since = blocked_at if case.ledger.why in ("", BY_HAND) else 0
    orders = trust.orders(case, context.people)
    unheard = [(c, order) for c, order in orders if c.id > case.ledger.heard and c.at >= since]
    if not unheard or (not labelled and trust.unvouched(case, context.people)):
        return None
    comment, order = unheard[-1]
    ledger, ask, word = (
        case.ledger.but(heard=comment.id),
        case.ledger.asking,
        Authorization(by=comment.author, at=comment.at),
    )
    if order == "instruct":
        ledger, approval = stages.fresh_budget(ledger).but(serial=ledger.serial + 1, round=()), None
    elif ask is None:
        return Save(
            stages.with_note(case, ledger, f"Nothing here waits for an approval. {stages.RETRY_HINT}")
        )
    elif order == "reject":
        ledger = stages.rejected(ledger).but(why=f"{word.by} rejected {ask.what}.")
        return Save(ledger, ledger.why, ("rejected", word.by))
    else:  # it answers the question, and vouches for nothing that changed since
        ledger, approval = (
            ledger.but(approved={**ledger.approved, ask.digest: word.by}),
            ("approved", word.by),
        )
        word = word.but(at=min(word.at, blocked_at))
    ledger = stages.unblock(case, ledger)
    if labelled:
        ledger = stages.relayed(case, ledger, word, Label.BLOCKED, context.people.me)
    return Save(ledger, f"{word.by} answered, so Otto goes on.", approval)


def edited_text(case: TicketState, context: Context) -> Repair | None:
    labels, stage = case.ticket.labels, case.ledger.stage
    in_play = (stage == "queued" and labels.isdisjoint(STATES)) or (
        stage == "review" and queue.awaits_review(case)
    )
    if not in_play or not case.ticket.open or Label.AUTO not in labels:
        return None
    editor = trust.edited_since_vouched(case, context.people)
    if not editor or trust.unvouched(case, context.people):
        return None
    why = f"The issue was edited by `{editor}` after a writer vouched for it."
    return Save(stages.block(case, why, "Read it as it stands now before you let Otto go on."), why)


# In order: what the ledger has announced, then what a dead run left, then what people did.
RULES: tuple[Callable[[TicketState, Context], Repair | None], ...] = (
    unposted_note,
    missing_label,
    unrelayed_word,
    outranked_label,
    emptied_outbox,
    unfiled_issues,
    cut_off_attempt,
    unadopted_pull,
    merged_pull,
    blocked_by_hand,
    abandoned_work,
    closed_pull,
    closed_ticket,
    reopened_ticket,
    stale_label,
    unheard_order,
    unblocked_by_hand,
    edited_text,
)


def next_repair(case: TicketState, context: Context) -> Repair | None:
    if case.ledger.v > VERSION:
        return None
    if not case.status_id and Label.AUTO in case.ticket.labels and trust.unvouched(case, context.people):
        return None  # a stranger's labels buy no write
    return next(filter(None, (rule(case, context) for rule in RULES)), None)


def after(
    case: TicketState, repair: Save | Post | Move | Adopt | Merged, me: str, now: float, comment_id: int
) -> TicketState:
    """The case as it stands once the repair is made, so that Otto need not read its own writes."""
    ticket = case.ticket
    if isinstance(repair, Move):
        labels = ticket.labels | {repair.label} if repair.add else ticket.labels - {repair.label}
        event = Event(
            "labeled" if repair.add else "unlabeled", me, now, repair.label, f"own-{len(ticket.events)}"
        )
        return replace(case, ticket=replace(ticket, labels=labels, events=(*ticket.events, event)))
    if isinstance(repair, Post):
        comment = Comment(comment_id, me, f"{markers.mark('note', repair.note.key)}\n{repair.note.text}", now)
        return replace(case, ticket=replace(ticket, comments=(*ticket.comments, comment)))
    if isinstance(repair, Merged) and repair.close:
        ticket = replace(ticket, open=False)
    return TicketState(ticket, repair.ledger, comment_id, case.pull if repair.ledger.branch else None)
