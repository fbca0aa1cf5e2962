"""Goals: plan, ask for approval, release each task on its day, revise, and report."""

from dataclasses import replace

from otto.loop import approval, calls, delivery, filing, reconcile
from otto.loop.claim import TicketClaim
from otto.loop.endings import Blocked
from otto.loop.handling import claim_ticket, finish_or_let_go
from otto.loop.run import Run
from otto.model.answers import GoalPlan
from otto.model.events import EventKind
from otto.model.ledger import Ask, Filing, Goal, PendingIssue, TicketState
from otto.rules import goals, queue, stages, trust
from otto.text import clean
from otto.text.render import render


def pursue_goals(run: Run) -> None:
    for state in list(run.backlog.states.values()):
        with run.passing_over_trouble(state.number):
            if run.concerns(state.number):
                _look_after(run, state)


def _look_after(run: Run, state: TicketState) -> None:
    is_active, is_under_way = goals.is_active(state, run.people), goals.is_under_way(state)
    tasks = _tasks(run, state) if is_active or (is_under_way and state.ticket.open) else {}
    if is_under_way:  # no other event tells of what people have closed
        closed = [task.number for task in tasks.values() if not task.ticket.open]
        run.journal.emit("goal.seen", ticket=state.number, open=state.ticket.open, closed_tasks=closed)
    if is_active and goals.next_move(state, tasks, run.meter.today):
        claim = claim_ticket(run, state.number)
        if goals.is_active(claim.state, run.people):
            finish_or_let_go(claim, _pursue)


def _tasks(run: Run, state: TicketState) -> dict[str, TicketState]:
    run.backlog.reread(state.ledger.outbox.filed.values())
    return {
        key: run.backlog.states[n] for key, n in state.ledger.outbox.filed.items() if n in run.backlog.states
    }


def _pursue(claim: TicketClaim) -> None:
    run = claim.run
    for _ in range(goals.MOST_MOVES):
        tasks = _tasks(run, claim.state)
        match goals.next_move(claim.state, tasks, run.meter.today):
            case goals.MakePlan() as move:
                _plan(claim, tasks, move)
            case goals.AskAboutLostPlan():
                detail = "Close those of its sub-issues that should not be done. Otto will then plan anew."
                raise Blocked("This goal's plan was lost with Otto's status comment.", detail)
            case goals.SubmitPlan():
                _submit(claim, tasks)
            case goals.StartPlan():
                _start(claim)
            case goals.DropTask(number):
                run.github.close(number, completed=False)
            case goals.ReleaseTask(key):
                _release(claim, key, tasks[key])
            case goals.FinishGoal():
                _finish(claim, tasks)
                return
            case None:
                return


def _plan(claim: TicketClaim, tasks: dict[str, TicketState], move: goals.MakePlan) -> None:
    delivery.check_goal(claim)
    run, old = claim.run, claim.ledger.goal or Goal(tasks={})
    days, day = queue.goal_days(claim.state, run.people) or 1, goals.day_of(old, run.meter.today)
    so_far = [goals.describe(task, tasks.get(key)) for key, task in old.tasks.items()]
    prompt = calls.prompt(claim, "goal", days=days, day=day, reason=move.reason, tasks=so_far)
    answer = calls.answer(claim, "goal", prompt, claim.tip, GoalPlan)
    claim.confirm()
    planned = goals.merge_plan(claim.number, old, answer, tasks, day, days)
    drafts = tuple(
        PendingIssue(
            key=key,
            title=clean.title(task.title, 200),
            body=f"The agent wrote this task.\n\n{clean.prose(task.body, 3000)}",
        )
        for key, task in planned.items()
        if key not in claim.ledger.outbox.filed
    )
    goal = old.but(
        tasks=planned | {draft.key: goals.filed(planned[draft.key]) for draft in drafts},
        troubles=(*old.troubles, *move.troubles),
        reason=move.reason,
        revisions=old.revisions + 1 if old.tasks else old.revisions,
        budgets=claim.ledger.attempts.budgets,
    )
    ledger = stages.with_filing(replace(claim.ledger, goal=goal), Filing(purpose="goal", drafts=drafts))
    reconcile.transition(run, claim.number, ledger)


def _submit(claim: TicketClaim, tasks: dict[str, TicketState]) -> None:
    goal = claim.ledger.goal
    assert goal
    detail = render(
        "goal_plan", goal=goal, filed=claim.ledger.outbox.filed, dropped=goals.dropped(goal, tasks)
    )
    ask = Ask(gate="goal", digest=goals.digest(goal), what="the goal's plan")
    why = f"The {'revised plan' if goal.revisions else 'plan'} for this goal waits for your approval."
    _tell_plan(claim, "goal.proposed", goal)
    approval.require(claim.run, claim.number, ask, why, detail)


def _start(claim: TicketClaim) -> None:
    goal = claim.ledger.goal
    assert goal
    goal = goal.but(start=goal.start or claim.run.meter.today, running=goals.digest(goal))
    claim.save(replace(claim.ledger, goal=goal))
    _tell_plan(claim, "goal.plan", goal)


def _tell_plan(claim: TicketClaim, kind: EventKind, goal: Goal) -> None:
    tasks = [
        {"number": claim.ledger.outbox.filed[key], **task.model_dump(exclude={"body"})}
        for key, task in goal.tasks.items()
    ]
    start = goal.start or claim.run.meter.today
    claim.run.journal.emit(
        kind, ticket=claim.number, title=claim.state.ticket.title, start=start, tasks=tasks
    )


def _release(claim: TicketClaim, key: str, state: TicketState) -> None:
    run, goal = claim.run, claim.ledger.goal
    assert goal
    ledger = state.ledger
    if goal.tasks[key].approval:
        ask = stages.task_ask(state.ticket)
        ledger = stages.block(state, f"This task of goal #{claim.number} waits for your approval.", ask=ask)
        run.journal.emit(
            "approval", ticket=state.number, gate="task", state="asked", by="", digest=ask.digest
        )
    ledger = replace(ledger, approvals=replace(ledger.approvals, required=goal.tasks[key].approval))
    filing.enqueue(run, state, trust.last_word(claim.state), ledger)
    reconcile.settle(run, state.number)


def _finish(claim: TicketClaim, tasks: dict[str, TicketState]) -> None:
    run, goal = claim.run, claim.ledger.goal
    assert goal
    if claim.ledger.stage != "done":
        text = render(
            "goal_report",
            states=list(tasks.values()),
            day=goals.day_of(goal, run.meter.today),
            days=queue.goal_days(claim.state, run.people),
            planning_usd=claim.ledger.spend.usd,
            revisions=goal.revisions,
        )
        reconcile.transition(
            run, claim.number, stages.with_note(claim.state, stages.enter(claim.state, "done"), text)
        )
        run.journal.emit("goal.done", ticket=claim.number, text=text)
    run.github.close(claim.number, completed=True)
    run.backlog.reread([claim.number])
