"""The verify and full-local gates (promise 6): what the loop asks, in the order in which it is checked."""

import shlex
import uuid
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from otto.gates.bench import SETUP, Bench
from otto.gates.canary import check_runner
from otto.gates.expectations import check_expectations, disturbs_old_tests, may_be_vaguer
from otto.gates.memory import Memory
from otto.gates.proof import Verdict, prove
from otto.gates.shell import Shell
from otto.gates.trial import Trial, decoded
from otto.model.errors import Outage
from otto.model.evidence import Change, Check, Evidence, Problem
from otto.model.jobs import Hosts
from otto.model.policy import Policy
from otto.ports import Copy, Journal, Sandbox, Workspace
from otto.rules import verify, weakening
from otto.rules.paths import Layout, Role
from otto.rules.secrets import Secrets

NOT_FOUND = 127
EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"  # which git knows in every repository
_NOTICES: dict[Role, str] = {
    "manifest": "Dependencies or packaging changed",
    "runner": "The test runner's configuration changed",
    "checker": "A checker's configuration changed",
}


class Gates:
    """One for each run. `prepare` may be called while another thread is in `check_base`."""

    def __init__(
        self,
        *,
        policy: Policy,
        workspace: Workspace,
        sandbox: Sandbox,
        journal: Journal,
        secrets: Secrets,
        env: Mapping[str, str],
        cache: Path,
        scratch: Path,
    ) -> None:
        self._policy, self._workspace, self._journal, self._secrets = policy, workspace, journal, secrets
        self._layout = Layout(policy)
        self._shell = Shell(sandbox, secrets, env, policy.limits.gate_timeout, scratch)
        self._bench = Bench(policy, workspace, self._shell, self._layout, Memory(cache, policy.setup))

    @property
    def hosts(self) -> Hosts:
        """What everything after setup may reach."""
        return self._bench.hosts

    def check_base(self, base: str) -> Check | None:
        """The check that fails on the base, or None."""
        for name in sorted(self._policy.gates, key=lambda name: name != "test"):
            check = self._bench.check_base(name, base)
            if check and not self._emit(_found(check)).passed:
                return check
        return None

    def prepare(self, copy: Copy, base: str) -> None:
        """Run setup in the agent's copy. If it fails, `check_base` is the one to say so."""
        for _ in range(2 if self._policy.setup else 0):
            result = self._shell.run(SETUP, self._policy.setup or "", base, copy.place, None)
            self._bench.learn(result.reached)
            if _found(result.check).passed:
                break
        copy.prepared()

    def screen(self, base: str, commit: str, *, ignore: Collection[str] = ()) -> tuple[Problem, ...]:
        """The rules that need no command. Work with a forbidden problem is never pushed."""
        return self._cleaned(self._screen(base, commit, ignore)[0])

    def judge(self, base: str, commit: str, *, kind: str | None, ignore: Collection[str] = ()) -> Evidence:
        self._layout.follow(lambda path: decoded(self._workspace.read(base, path)))
        problems, edits = self._screen(base, commit, ignore)
        trial = Trial(
            self._policy, self._layout, self._workspace, self._bench, self._journal, base, commit, edits
        )
        trial.problems += problems
        verdict = Verdict("unproven", "The gates stopped before the proof.")
        if not trial.is_red and self._gate(trial, "test"):
            verdict = prove(trial, kind)
            if verdict.proof == "unproven" and self._policy.proof == "require":
                text = f"Proof is required. {verdict.reason} Add a test that the old code fails."
                trial.problems.append(Problem(rule="proof", text=text, weight="held", digest=commit))
            _check_weakening(trial)
        else:
            trial.unchecked.append("Proof and weakening: an earlier check failed.")
        for name in (name for name in self._policy.gates if name != "test"):
            if trial.is_red:
                trial.unchecked.append(f"The gate {name}: an earlier check failed.")
            else:
                self._gate(trial, name)
        return self._evidence(trial, verdict)

    def run(self, name: str, command: str, commit: str, *, env: Mapping[str, str]) -> Check:
        """Run a command exactly once, in a fresh copy, with the whole network. Setup gets no `env`."""
        copy = self._workspace.copy(f"run-{uuid.uuid4().hex[:8]}", commit)
        try:
            if self._policy.setup:
                setup = self._shell.run(SETUP, self._policy.setup, commit, copy.place, None).check
                if not setup.passed:
                    return self._emit(setup)
            shell = replace(self._shell, env={**self._shell.env, **env})
            return self._emit(shell.run(name, command, commit, copy.place, None).check)
        finally:
            copy.remove()

    def close(self) -> None:
        self._bench.close()

    def _screen(
        self, base: str, commit: str, ignore: Collection[str]
    ) -> tuple[list[Problem], list[verify.Edit]]:
        changes = self._workspace.changes(base, commit)
        counted = [change for change in changes if change.path not in ignore]
        found = [verify.empty(counted), verify.too_many(counted, self._policy.limits.files)]
        found += [verify.protected(change, self._layout) for change in counted]
        if too_big := verify.too_big(changes, self._policy.limits.files):
            return [too_big, *(problem for problem in found if problem and problem.rule != too_big.rule)], []
        edits = [self._edit(base, commit, change) for change in changes]
        for edit in edits:
            found += [verify.secret(edit, self._secrets, lambda: self._texts(base, edits))]
            found += [verify.link(edit), verify.submodule(edit)]
            found += [verify.conflict(edit)] if edit.change.path not in ignore else []
        return list(filter(None, found)), [edit for edit in edits if edit.change.path not in ignore]

    def _edit(self, base: str, commit: str, change: Change) -> verify.Edit:
        old = self._workspace.read(base, change.path) if change.status != "added" else None
        return verify.Edit(change, decoded(old), decoded(self._workspace.read(commit, change.path)))

    def _texts(self, base: str, edits: Sequence[verify.Edit]) -> Iterator[str]:
        yield from (edit.old for edit in edits)  # where a secret that merely moved is most likely to be
        yield self._workspace.diff(EMPTY_TREE, base).replace("\n+", "\n")

    def _gate(self, trial: Trial, name: str) -> bool:
        command = self._policy.gates[name]
        check = self._bench.run(name, command, trial.commit, trial.base).check
        if name == "test" and check.name != SETUP and self._bench.setup:
            trial.record(self._bench.setup)
        trial.record(check)
        if check.code == NOT_FOUND:
            # Missing on the base too: the machine's fault, not the change's.
            _found(self._bench.run(name, command, trial.base, trial.base, once=True).check)
        if not check.passed:
            text = f"`{check.command}` ({check.name}) fails with exit code {check.code}. Make it pass."
            trial.problems.append(Problem(rule=check.name, text=text, weight="red", output=check.output))
        return check.passed

    def _evidence(self, trial: Trial, verdict: Verdict) -> Evidence:
        problems = self._cleaned(trial.problems)
        for problem in problems:
            self._journal.emit("problem", **problem.model_dump())
        notices = [
            f"{text}: {', '.join(paths)}." for role, text in _NOTICES.items() if (paths := trial.paths(role))
        ]
        broken = {problem.rule for problem in problems}
        tested = any(check.name == "test" and check.passed for check in trial.checks)
        rules = [*verify.RULES, *(["weakening"] if tested else [])]
        passed = sum(rule not in broken for rule in rules) + sum(check.passed for check in trial.checks)
        return Evidence(
            base=trial.base,
            commit=trial.commit,
            checks=tuple(trial.checks),
            problems=problems,
            proof=verdict.proof,
            proof_reason=verdict.reason,
            old_failure=verdict.failure,
            notices=tuple(map(self._safe, [*trial.notices, *notices])),
            unchecked=tuple(trial.unchecked),
            repeat=tuple(map(self._safe, _repeat(trial, verdict))),
            score=(passed, len(rules) + len(trial.checks)),
            files=tuple(map(self._safe, trial.roles)),
        )

    def _cleaned(self, problems: Sequence[Problem]) -> tuple[Problem, ...]:
        """The first fifty, gravest first."""
        ranked = sorted(problems, key=lambda problem: ("forbidden", "red", "held").index(problem.weight))
        return tuple(problem.but(text=self._safe(problem.text)) for problem in ranked[:50])

    def _safe(self, text: str) -> str:
        """A file's name may hold a secret too, or bytes that are no text."""
        return self._secrets.redact(text.encode(errors="replace").decode())

    def _emit(self, check: Check) -> Check:
        self._journal.emit("check", **check.model_dump())
        return check


def _check_weakening(trial: Trial) -> None:
    code = [edit for edit in trial.edits if trial.layout.role(edit.change.path) == "code"]
    # Taken together, because a doctest moves with its function.
    lost, dropped = weakening.lost_examples(
        "\n\n".join(e.old for e in code), "\n\n".join(e.new for e in code)
    )
    for edit in trial.edits:
        changed, fewer = weakening.lost_examples(edit.old, edit.new)
        if fewer and dropped and edit in code:
            trial.hold(f"A doctest in {edit.change.path} was dropped or skipped. Put it back.")
        elif changed and (lost or edit not in code):
            trial.notices.append(f"Changed expectation: a doctest in {edit.change.path}.")
    if all(touched == {"doc"} for touched in trial.roles.values()):
        return
    found = weakening.compare(trial.old_tests, trial.new_tests)
    objections = weakening.objections(
        trial.old_tests, trial.new_tests, found, partial(may_be_vaguer, trial, found)
    )
    trial.problems += objections.values()
    disturbed = disturbs_old_tests(trial, found)
    check_runner(trial, found, excused={case.path for case in objections}, disturbed=disturbed)
    if disturbed:
        check_expectations(trial, found, weakened=bool(objections) or trial.is_red)


def _repeat(trial: Trial, verdict: Verdict) -> Iterator[str]:
    yield from filter(None, [trial.policy.setup, *trial.policy.gates.values()])
    if verdict.proof != "proven":
        return
    if any(trial.roles[path] != {"code"} for path in trial.paths("code")):
        yield "# For the proof, put back the base's code above each #[cfg(test)] module, and run the tests."
        return
    code = shlex.join(trial.paths("code"))
    yield f"git restore --source={trial.base} --staged --worktree -- {code}"
    yield f"{verdict.command}  # fails on the old code"
    yield f"git restore --source={trial.commit} --staged --worktree -- {code}"


def _found(check: Check) -> Check:
    if check.code == NOT_FOUND:
        said = check.output.strip().rpartition("\n")[2]
        raise Outage(
            f"`{check.command}` needs a program that is missing ({said}). Install it where Otto runs."
        )
    return check
