"""Tickets that were split: queue the parts on one approval, and close the parent after them."""

from dataclasses import replace

from otto.loop import filing, reconcile
from otto.loop.run import Run
from otto.model.ledger import Authorization, TicketState
from otto.model.tickets import Label
from otto.rules import splits, stages, trust

MOST_MOVES = 20  # one for each of ten parts, and a few for the parent


def pursue_splits(run: Run) -> None:
    states = run.backlog.states
    parents = [state for state in states.values() if splits.is_parent(state) and run.concerns(state.number)]
    if unlisted := {number for state in parents for number in state.ledger.plan.parts} - states.keys():
        run.backlog.reread(unlisted)
    for state in parents:
        with run.passing_over_trouble(state.number):
            if _next_move(run, state.number):
                run.take_lease()
                run.backlog.reread([state.number, *state.ledger.plan.parts])
                reconcile.settle(run, state.number)
                _pursue(run, state.number)


def _parts(run: Run, parent: TicketState) -> splits.Parts:
    states = run.backlog.states
    return {number: states[number] for number in parent.ledger.plan.parts if number in states}


def _next_move(run: Run, number: int) -> splits.SplitMove | None:
    parent = run.backlog[number]
    return splits.next_move(parent, _parts(run, parent), run.people) if splits.is_parent(parent) else None


def _pursue(run: Run, number: int) -> None:
    for _ in range(MOST_MOVES):
        parent = run.backlog[number]
        match _next_move(run, number):
            case splits.QueuePart(child):
                part = run.backlog[child]
                filing.enqueue(run, part, trust.last_word(parent), part.ledger)
                reconcile.settle(run, child)
            case splits.StopAsking():
                word = trust.last_word(parent) or Authorization(by="", at=0)
                ledger = stages.unblock(parent, parent.ledger)
                reconcile.transition(
                    run, number, stages.relayed(parent, ledger, word, Label.BLOCKED, run.people.me)
                )
            case splits.FinishParent():
                _finish(run, parent)
            case splits.AskAboutReopening():
                ledger = replace(parent.ledger, plan=replace(parent.ledger.plan, parts=()))
                why = "The issue was reopened after its parts were closed."
                reconcile.transition(
                    run, number, stages.block(parent, why, "Say what is still missing.", ledger=ledger)
                )
            case None:
                return


def _finish(run: Run, parent: TicketState) -> None:
    if parent.ledger.stage != "done":
        results = "\n".join(f"- #{number}: {_result(part)}" for number, part in _parts(run, parent).items())
        text = f"**Every part is closed, so Otto closes this too.**\n\n{results}"
        reconcile.transition(run, parent.number, stages.with_note(parent, stages.enter(parent, "done"), text))
    run.github.close(parent.number, completed=True)
    run.backlog.put(replace(run.backlog[parent.number], ticket=replace(parent.ticket, open=False)))
    run.journal.emit("repair", ticket=parent.number, text="Closed, since all its parts are.")


def _result(part: TicketState) -> str:
    if part.ledger.delivery.merged or (part.pull and part.pull.state == "merged"):
        return f"merged in #{part.ledger.delivery.pull}"
    return "closed without a pull request of Otto's being merged"
