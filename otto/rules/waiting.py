"""What waits for a person, and the one action that applies to each."""

from collections.abc import Sequence

from otto.model.ledger import TicketState
from otto.model.tickets import Label, Repository
from otto.model.waiting import Waiting, WaitKind
from otto.rules import feedback, queue, repairs, stages
from otto.rules.gates.words import counted
from otto.rules.repairs import Context

# For `next`, in this order.
_VERBS: dict[WaitKind, str] = {
    "review": "Review",
    "question": "Answer Otto on",
    "approval": "Approve or reject",
    "goal-plan": "Approve or reject the plan of",
    "deployment": "Look at the deployment of",
    "blocked": "Unblock or close",
}


def waiting(
    states: Sequence[TicketState], context: Context, repository: Repository, *, held_up: int
) -> list[Waiting]:
    """`held_up` is how many tickets Otto would take but for its open pull requests."""
    found = []
    for state in states:
        if is_unanswered(state, context):
            found.append(_blocked(state, context, repository))
        elif queue.awaits_review(state) and not is_being_followed_up(state, context):
            found.append(_review(state, states, repository, held_up))
    return sorted(found, key=lambda item: (list(_VERBS).index(item.kind), item.pull or item.number))


def is_unanswered(state: TicketState, context: Context) -> bool:
    """Blocked, and neither a writer's command nor a merge has settled it since."""
    if not queue.needs_a_person(state):
        return False
    return not (repairs.unheard_order(state, context) or repairs.merged_pull(state, context))


def is_being_followed_up(state: TicketState, context: Context) -> bool:
    return feedback.follows_up(state, context.people) and bool(feedback.asked_for(state, context.people))


def last_note(state: TicketState, context: Context) -> str:
    notes = context.people.ottos(state.ticket.comments, "note")
    return notes[-1][0].body.partition("\n")[2] if notes else ""


def sentences(items: Sequence[Waiting]) -> list[str]:
    """They name every item, such as "Review #4, #7." and "Answer Otto on #3."."""
    found = []
    for kind, verb in _VERBS.items():
        numbers = [item.pull if kind == "review" else item.number for item in items if item.kind == kind]
        if numbers:
            found.append(f"{verb} {', '.join(f'#{number}' for number in numbers)}.")
    return found


def _review(
    state: TicketState, states: Sequence[TicketState], repository: Repository, held_up: int
) -> Waiting:
    pull = state.pull
    assert pull
    facts = []
    if pull.red:
        facts.append("Its checks fail.")
    if held_up:
        facts.append(f"It holds up {counted(held_up, 'ticket')} (`limits.open_prs`).")
    behind = [each for each in states if each.ticket.open and pull.number in each.ledger.plan.waits_for]
    facts += (f"The finished work of #{each.number} conflicts with it, and waits." for each in behind)
    action = f"Review draft #{pull.number}." if pull.draft else f"Merge or close #{pull.number}."
    url = f"{repository.url}/pull/{pull.number}"
    return Waiting("review", state.number, state.ticket.title, url, " ".join(facts), action, pull.number)


def _blocked(state: TicketState, context: Context, repository: Repository) -> Waiting:
    ledger = state.ledger
    by_otto = ledger.stage == "blocked" and not ledger.by_hand
    kind = _kind(state) if by_otto else "blocked"
    action = _action(kind, state, repository) if by_otto else f"Remove `{Label.BLOCKED}` to let Otto go on."
    return Waiting(
        kind=kind,
        number=state.number,
        title=state.ticket.title,
        url=f"{repository.url}/issues/{state.number}",
        reason=ledger.why if by_otto else stages.BY_HAND,
        action=action,
        pull=ledger.delivery.pull,
        questions=_questions(state),
        comment=last_note(state, context) if by_otto else "",
    )


def _questions(state: TicketState) -> tuple[str, ...]:
    ask, triage = state.ledger.approvals.asking, state.ledger.plan.triage
    if not (ask and ask.gate == "plan" and triage):
        return state.ledger.questions
    if triage.verdict == "ask" and triage.reason and not triage.questions:
        return (triage.reason,)
    return triage.questions


def _kind(state: TicketState) -> WaitKind:
    if _questions(state):
        return "question"
    if ask := state.ledger.approvals.asking:
        return "goal-plan" if ask.gate == "goal" else "approval"
    return "deployment" if state.ledger.delivery.merged else "blocked"


def _action(kind: WaitKind, state: TicketState, repository: Repository) -> str:
    if kind == "question":
        return "Comment `/otto` with your answer."
    if state.ledger.approvals.asking:
        return f"Comment `/otto approve`, or run `otto approve {state.number} --repo {repository.name}`."
    if kind == "deployment":
        return f"Look at the environment, then remove `{Label.BLOCKED}` to try again."
    return "Comment `/otto` with how to go on, or close the issue."
