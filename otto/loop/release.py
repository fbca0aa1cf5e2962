"""After a person's merge: deploy, smoke test, promote, archive. GitHub's Deployments are the record."""

from otto.loop import approval, handling, reconcile
from otto.loop.endings import Blocked
from otto.loop.run import ENDS_THE_RUN, Run
from otto.model.evidence import Check
from otto.model.ledger import Ask, Filing, PendingIssue, TicketState
from otto.rules import markers, stages
from otto.rules.policy import release_order
from otto.text import clean


def release(run: Run) -> None:
    if run.policy.environments and not run.options.deploy:
        return  # left for an Otto that may deploy
    for state in list(run.backlog.states.values()):
        if run.policy.environments and run.concerns(state.number) and _was_left_undeployed(state):
            with run.passing_over_trouble(state.number):
                _take_over(run, state.number)
    releasing = [state for state in run.backlog.states.values() if state.ledger.stage == "releasing"]
    for state in sorted(releasing, key=lambda state: state.pull.merged_at if state.pull else 0):
        if not run.concerns(state.number):
            continue
        with run.passing_over_trouble(state.number):
            run.check_caps()
            run.take_lease()
            tip = run.tip_of(run.base)
            run.backlog.reread([state.number])
            reconcile.settle(run, state.number)
            if run.backlog[state.number].ledger.stage == "releasing":
                _release(run, state.number, tip)


def _was_left_undeployed(state: TicketState) -> bool:
    return state.ledger.stage == "done" and state.ledger.delivery.undeployed


def _take_over(run: Run, number: int) -> None:
    """Only the base's newest commit. People may have deployed a later one by hand, which this would undo."""
    run.take_lease()
    run.backlog.reread([number])
    state = run.backlog[number]
    if _was_left_undeployed(state):
        ledger = stages.with_undeployed(state.ledger, undeployed=False)
        if run.tip_of(run.base) == ledger.delivery.merged:
            ledger = stages.enter(state, "releasing", ledger)
        reconcile.transition(run, number, ledger)


def _release(run: Run, number: int, tip: str) -> None:
    merged = run.backlog[number].ledger.delivery.merged
    try:
        if _contains(run, tip, merged):
            record = _deploy_everywhere(run, number)
        else:  # promise 9
            record = [
                f"That commit has left the history of {clean.code(run.base)}, so the release ends here."
            ]
    except ENDS_THE_RUN:
        raise
    except Exception as error:
        handling.block(run, number, handling.as_blocked(run, error))
        return
    state = run.backlog[number]
    text = "\n".join([f"**The record of this ticket is closed.** It was merged as {merged}.\n", *record])
    reconcile.transition(run, number, stages.with_note(state, stages.enter(state, "done"), text))


def _contains(run: Run, commit: str, ancestor: str) -> bool:
    """A commit that has left the base's history may be missing from the mirror."""
    workspace = run.tools.workspace
    return workspace.has(commit) and workspace.has(ancestor) and workspace.contains(commit, ancestor)


def _deploy_everywhere(run: Run, number: int) -> list[str]:
    """Returns a line for each environment that it came to."""
    record = []
    for name in release_order(run.policy):
        went_well, sentence = _environment(run, number, name)
        record.append(f"- {clean.code(name)}: {sentence}")
        if not went_well:
            break
    return record


def _environment(run: Run, number: int, name: str) -> tuple[bool, str]:
    """Bring one environment to the merged commit, unless that was done or begun before."""
    github, ledger = run.github, run.backlog[number].ledger
    commit = ledger.delivery.merged
    key = markers.digest(number, commit, name, ledger.attempts.budgets)
    ours = [deployment for deployment in github.deployments(name) if deployment.key]
    for earlier in ours:
        covers = _contains(run, earlier.commit, commit)
        if covers and "success" in github.deployment_states(earlier.id):
            later = f"already has the later commit {earlier.commit}."
            return True, "deployed." if earlier.commit == commit else later
    deployment = next((found.id for found in ours if found.key == key), None)
    states = github.deployment_states(deployment) if deployment else []
    if deployment and key in ledger.outbox.filed:
        return False, _smoke_failed(run, number, deployment, key, states)
    if deployment and states:
        if states[-1] == "in_progress":
            github.mark_deployment(deployment, "error", "Otto was stopped in the middle of this deployment.")
            run.journal.emit("deployment", ticket=number, environment=name, commit=commit, state="cut-off")
        how = "failed" if states[-1] == "failure" else "was cut off midway"
        raise Blocked(
            f"The deployment to {clean.code(name)} {how}. Look at the environment before it is repeated."
        )
    _pass_gate(run, number, name, key)
    return _deploy(run, number, name, key, deployment or github.create_deployment(name, commit, key))


def _pass_gate(run: Run, number: int, name: str, key: str) -> None:
    place, commit = run.policy.environments[name], run.backlog[number].ledger.delivery.merged
    what = f"the deployment of {commit[:7]} to {clean.code(name)}"
    ask = Ask(gate="deployment", digest=markers.digest(key, place), what=what)
    if not (place.require_approval or place.promote_from or run.options.mode == "semi"):
        approval.record_pass(run, number, ask)
        return
    commands = clean.block("\n".join(filter(None, (place.deploy, place.smoke))), "sh")
    promoted = f"It is live in {clean.code(place.promote_from)}. " if place.promote_from else ""
    why = f"Otto waits for your approval of {what}."
    approval.require(run, number, ask, why, f"{promoted}From commit {commit}, Otto would run:\n\n{commands}")


def _deploy(run: Run, number: int, name: str, key: str, deployment: int) -> tuple[bool, str]:
    place, commit = run.policy.environments[name], run.backlog[number].ledger.delivery.merged
    gates = run.tools.gates
    run.github.mark_deployment(deployment, "in_progress", f"Otto is deploying issue {number}.")
    env = {**run.options.deploy_env, "OTTO_ENVIRONMENT": name, "OTTO_COMMIT": commit}
    deployed = gates.run(f"deploy to {name}", place.deploy, commit, env=env)
    smoked = (
        gates.run(f"smoke test of {name}", place.smoke, commit, env=env)
        if deployed.passed and place.smoke
        else deployed
    )
    run.journal.emit(
        "deployment",
        ticket=number,
        environment=name,
        commit=commit,
        state="success" if smoked.passed else "failure",
    )
    if smoked.passed:
        run.github.mark_deployment(
            deployment, "success", "Deployed, and the smoke test passed." if place.smoke else "Deployed."
        )
        return True, "deployed."
    if not deployed.passed:
        run.github.mark_deployment(deployment, "failure", f"The deploy command exited {deployed.code}.")
        raise Blocked(f"The deployment to {clean.code(name)} failed.", _shown(deployed))
    body = f"Commit {commit} failed its smoke test in {clean.code(name)}.\n\n{_shown(smoked)}"
    draft = PendingIssue(
        key=key, title=clean.title(f"Repair the failed smoke test in {name}", 200), body=body
    )
    filing = Filing(purpose="repair", drafts=(draft,))
    reconcile.transition(run, number, stages.with_filing(run.backlog[number].ledger, filing))
    return False, _smoke_failed(run, number, deployment, key, [])


def _smoke_failed(run: Run, number: int, deployment: int, key: str, states: list[str]) -> str:
    if "failure" not in states:
        run.github.mark_deployment(deployment, "failure", "The smoke test failed.")
    repair = run.backlog[number].ledger.outbox.filed[key]
    return f"its smoke test failed, so it went no further. The repair ticket is #{repair}."


def _shown(check: Check) -> str:
    return f"{clean.code(check.command)} exited {check.code}:\n\n{clean.block(check.output, 'text')}"
