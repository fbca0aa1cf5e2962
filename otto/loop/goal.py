"""Goals: plan, ask for approval, release each task on its day, revise, and report."""

from otto.loop import approval, ask, claim, filing, reconcile
from otto.loop.endings import Blocked, Withdrawn
from otto.loop.job import Job
from otto.loop.run import Run
from otto.model.answers import GoalPlan
from otto.model.ledger import Ask, Filing, Goal, PendingIssue, TicketState
from otto.rules import goals, queue, stages, trust
from otto.text import clean
from otto.text.render import render


def pursue_goals(run: Run) -> None:
    for case in list(run.board.cases.values()):
        if not run.concerns(case.number) or not goals.is_active(case, run.people):
            continue
        if not goals.next_move(case, _tasks(run, case), run.meter.today):
            continue
        job = claim.claim(run, case.number)
        if job and goals.is_active(job.case, run.people):
            with reconcile.passing_over(run, case.number):
                _pursue(job)


def _tasks(run: Run, case: TicketState) -> dict[str, TicketState]:
    run.board.reread(case.ledger.filed.values())
    return {key: run.board.cases[n] for key, n in case.ledger.filed.items() if n in run.board.cases}


def _pursue(job: Job) -> None:
    run = job.run
    try:
        for _ in range(goals.MOST_MOVES):
            tasks = _tasks(run, job.case)
            match goals.next_move(job.case, tasks, run.meter.today):
                case goals.Plan() as move:
                    _plan(job, tasks, move)
                case goals.Submit():
                    _submit(job, tasks)
                case goals.Start():
                    _start(job)
                case goals.Drop(number):
                    run.github.close(number, completed=False)
                case goals.Release(key):
                    _release(job, key, tasks[key])
                case goals.Finish():
                    return _finish(job, tasks)
                case None:
                    return None
    except Blocked as ending:
        claim.block(run, job.number, ending)
    except Withdrawn:
        reconcile.settle(run, job.number)
    finally:
        job.close()


def _plan(job: Job, tasks: dict[str, TicketState], move: goals.Plan) -> None:
    run, old = job.run, job.ledger.goal or Goal(tasks={})
    run.check_budget()
    days, day = queue.goal_days(job.case, run.people) or 1, goals.day_of(old, run.meter.today)
    so_far = [goals.describe(task, tasks.get(key)) for key, task in old.tasks.items()]
    prompt = ask.prompt(job, "goal", days=days, day=day, reason=move.reason, tasks=so_far)
    answer = ask.answer(job, "goal", prompt, job.view(job.tip), GoalPlan)
    job.confirm()
    planned = goals.merge_plan(job.number, old, answer, tasks, day, days)
    drafts = tuple(
        PendingIssue(
            key=key,
            title=clean.title(task.title, 200),
            body=f"The agent wrote this task.\n\n{clean.prose(task.body, 3000)}",
        )
        for key, task in planned.items()
        if key not in job.ledger.filed
    )
    goal = old.but(
        tasks=planned | {draft.key: goals.filed(planned[draft.key]) for draft in drafts},
        troubles=(*old.troubles, *move.troubles),
        reason=move.reason,
        revisions=old.revisions + bool(old.tasks),
        budgets=job.ledger.budgets,
    )
    reconcile.transition(
        run, job.number, job.ledger.but(goal=goal, filing=Filing(purpose="goal", drafts=drafts))
    )


def _submit(job: Job, tasks: dict[str, TicketState]) -> None:
    goal = job.ledger.goal
    assert goal
    detail = render("goal_plan", goal=goal, filed=job.ledger.filed, dropped=goals.dropped(goal, tasks))
    ask = Ask(gate="goal", digest=goals.digest(goal), what="the goal's plan")
    why = f"The {'revised ' * bool(goal.revisions)}plan for this goal waits for your approval."
    approval.require(job.run, job.number, ask, why, detail)


def _start(job: Job) -> None:
    goal = job.ledger.goal
    assert goal
    goal = goal.but(start=goal.start or job.run.meter.today, running=goals.digest(goal))
    job.run.board.save(job.number, job.ledger.but(goal=goal))
    tasks = [
        {"number": job.ledger.filed[key], **task.model_dump(exclude={"body"})}
        for key, task in goal.tasks.items()
    ]
    job.run.journal.emit(
        "goal.plan", ticket=job.number, title=job.case.ticket.title, start=goal.start, tasks=tasks
    )


def _release(job: Job, key: str, case: TicketState) -> None:
    run, goal = job.run, job.ledger.goal
    assert goal
    ledger = case.ledger
    if goal.tasks[key].approval:
        ask = stages.task_ask(case.ticket)
        ledger = stages.block(case, f"This task of goal #{job.number} waits for your approval.", ask=ask)
        run.journal.emit("approval", ticket=case.number, gate="task", state="asked", by="", digest=ask.digest)
    filing.enqueue(run, case, trust.last_word(job.case), ledger.but(needs_approval=goal.tasks[key].approval))
    reconcile.settle(run, case.number)


def _finish(job: Job, tasks: dict[str, TicketState]) -> None:
    run, goal = job.run, job.ledger.goal
    assert goal
    if job.ledger.stage != "done":
        text = render(
            "goal_report",
            cases=list(tasks.values()),
            day=goals.day_of(goal, run.meter.today),
            days=queue.goal_days(job.case, run.people),
            planning_usd=job.ledger.cost_usd,
            revisions=goal.revisions,
        )
        reconcile.transition(
            run, job.number, stages.with_note(job.case, stages.enter(job.case, "done"), text)
        )
        run.journal.emit("goal.done", ticket=job.number, text=text)
    run.github.close(job.number, completed=True)
    run.board.reread([job.number])
