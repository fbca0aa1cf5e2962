"""Proof: the change's tests, laid over the old code, turn it from green to red."""

from dataclasses import dataclass

from otto.gates.canary import run_broken
from otto.gates.trial import Trial, failed
from otto.model.evidence import Proof
from otto.rules.weakening import may_skip

ON_OLD_CODE = "proof: new tests on the old code, which must fail"
CONTROL = "proof: only the code swapped back, which must pass"


@dataclass(frozen=True)
class Verdict:
    proof: Proof
    reason: str
    failure: str = ""
    command: str = ""


def prove(trial: Trial, kind: str | None) -> Verdict:
    if trial.policy.proof == "off":
        trial.unchecked.append('Proof: the policy says proof = "off".')
        return Verdict("not-applicable", "Proof is switched off.")
    others = [touched for path, touched in trial.roles.items() if path not in trial.layout.test_scripts]
    if all(touched <= {"doc", "test"} for touched in others):
        return Verdict("not-applicable", "Only documents or tests changed.")
    if kind == "refactor" and trial.policy.proof != "require":
        return Verdict("not-applicable", "Triage called it a refactoring, which changes no behaviour.")
    if not trial.new_tests:
        return Verdict("unproven", "The change has no test that can be laid over the old code by itself.")
    if not trial.paths("code"):
        return Verdict(
            "unproven", "Only configuration changed with the tests, so there is no old code to fail."
        )
    files = [file for file in trial.new_tests if file.cases]
    if _green_before(trial):
        commands = dict.fromkeys([trial.narrowed([file.path for file in files]), trial.test])
    else:
        # The old suite fails anyway, so only files that it does not have can show anything.
        fresh = {file.path for file in files} - {file.path for file in trial.old_tests}
        moved = {case.name for file in trial.old_tests for case in file.cases}
        fresh -= {file.path for file in files if any(case.name in moved for case in file.cases)}
        commands = dict.fromkeys({trial.narrowed(fresh)} - {trial.test})
    verdict = Verdict("unproven", "The old code fails even without the change's tests, so they show nothing.")
    for command in commands:
        verdict, final = _lay_over(trial, command)
        if final:
            break
    return verdict


def _green_before(trial: Trial) -> bool:
    if not trial.paths("manifest"):
        return trial.base_is_green
    # A manifest may name a document, such as the readme, and not install without it.
    tree = trial.workspace.overlay(trial.base, trial.commit, trial.paths("manifest", "doc"))
    check = trial.run("old tests and code with the new dependencies", tree).check
    return check.passed and trial.record(check).passed


def _lay_over(trial: Trial, command: str) -> tuple[Verdict, bool]:
    """The verdict by one command, and whether the whole suite could add nothing to it."""
    old = trial.run(ON_OLD_CODE, trial.mix(code=trial.base, tests=trial.commit), command).check
    if not failed(old):
        trial.record(old, passed=False)
        reason = "The change's tests pass on the old code too."
        if old.flaky:
            reason = "The change's tests failed on the old code once and then passed."
        elif old.code:
            reason = "Setup failed on the old code, so the change's tests could not run there."
        return Verdict("unproven", reason), all(file.cases for file in trial.new_tests)
    # Green again afterwards, run in just the same way: so the code made the difference, and not luck or git.
    tree = trial.workspace.edit(trial.commit, {})
    control = trial.run(CONTROL, tree, command, once=True).check
    if not control.passed:
        return Verdict("unproven", "Run the same way, the change's tests fail on the new code too."), False
    if _all_skipped(trial):
        return Verdict("unproven", "The change's tests are skipped, so they show nothing."), True
    trial.record(old, passed=True)
    trial.record(control)
    reason = "The change's tests fail on the old code and pass on the new."
    return Verdict("proven", reason, old.output or f"[No output. Exit code {old.code}.]", command), True


def _all_skipped(trial: Trial) -> bool:
    """Their file can fail on the old code for an import alone. A skip may be for other machines, so ask."""
    old = {case.text for file in trial.old_tests for case in file.cases}
    new = {case: file for file in trial.new_tests for case in file.cases if case.text not in old}
    if not new or not all(may_skip(f"{case.text}\n{file.rest.text}") for case, file in new.items()):
        return False
    return run_broken(trial, trial.commit, list(new), once=True).check.passed
