"""`otto prove`: the gates, on commits of the clone that the user is in. No token, agent or GitHub."""

import json
import os
import sys
import time
from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from otto.cli.secrets import known_secrets
from otto.cli.settings import Settings, load
from otto.cli.unexpected import keep_traceback
from otto.gates.checkout import SETUP
from otto.gates.gates import Gates
from otto.journal.words import describe
from otto.model.errors import Interrupted, UsageError
from otto.model.events import EventKind
from otto.model.evidence import Evidence
from otto.model.observations import as_text
from otto.model.policy import Policy
from otto.ports import Clock, Workspace
from otto.rules import markers
from otto.rules import policy as policy_rules
from otto.sandbox import open_sandbox
from otto.text import proof_report
from otto.text.render import render
from otto.workspace.clone import Clone
from otto.workspace.scratch import scratch

WOULD_SHIP, COULD_NOT_JUDGE, WOULD_NOT_SHIP = 0, 1, 3


@dataclass(frozen=True)
class CommitToJudge:
    commit: str
    base: str
    subject: str = ""


class CheckProgress:
    """The gates' journal. It keeps no log, and says on stderr how each command ended."""

    def __init__(self) -> None:
        self._setup: dict[str, Any] = {}

    def emit(self, kind: EventKind, **fields: Any) -> None:
        if kind == "check" and fields != self._setup:  # one run of setup is in the evidence of many commits
            self._setup = fields if fields["name"] == SETUP else self._setup
            _say(f"  {describe({'kind': kind, **fields})}")

    def unexpected(self, error: BaseException) -> str:
        return keep_traceback(error, time)


def main(arguments: Namespace, clock: Clock) -> int:
    settings, clone = load(arguments.env_file), Clone(Path.cwd())
    changes = _changes(clone, arguments)
    try:
        with ExitStack() as stack:
            judged = _judge_all(changes, clone, settings, arguments, clock, stack)
    except (Interrupted, BrokenPipeError):  # exit code 0 would say that it ships
        _say("otto: stopped before the verdict.")
        return COULD_NOT_JUDGE
    if arguments.each:
        summary = proof_report.summary(judged)
        print(summary, file=sys.stderr if arguments.json else sys.stdout)
    if any(evidence.red_base for evidence in judged):
        return COULD_NOT_JUDGE
    return WOULD_NOT_SHIP if any(evidence.problems for evidence in judged) else WOULD_SHIP


def _changes(clone: Clone, arguments: Namespace) -> list[CommitToJudge]:
    if arguments.each:
        changes = [CommitToJudge(*row) for row in clone.commits(arguments.each)]
        if not changes:
            raise UsageError(f"{arguments.each} holds no commit. Write the older end first: main~5..main.")
        return changes
    name = arguments.base or clone.default_branch()
    if not name:
        raise UsageError("Otto cannot tell this clone's default branch. Name it with --base.")
    head, base = clone.resolve("HEAD"), clone.merge_base("HEAD", name)
    if head == base:
        raise UsageError(
            f"HEAD has no commit that {name} lacks. Commit your change on a branch, "
            "or judge the last commit with `otto prove --base HEAD~1`."
        )
    if clone.is_dirty():
        _say("Otto judges HEAD. What is not committed is left out.")
    return [CommitToJudge(head, base)]


def _judge_all(
    changes: Sequence[CommitToJudge],
    clone: Clone,
    settings: Settings,
    arguments: Namespace,
    clock: Clock,
    stack: ExitStack,
) -> list[Evidence]:
    hidden = [*settings.hidden, clone.root]
    sandbox = open_sandbox(
        settings.otto_sandbox, environ=os.environ, hidden=hidden, services=settings.otto_services
    )
    settings.otto_home.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = stack.enter_context(scratch(settings.otto_home / "work"))
    commits = {commit for change in changes for commit in (change.base, change.commit)}
    workspace = stack.enter_context(closing(clone.mirror(folder, commits)))
    in_use = stack.enter_context(ExitStack())
    judged, secrets = [], known_secrets(settings)
    policy: Policy | None = None
    for number, change in enumerate(changes, 1):
        previous, policy = policy, _policy(workspace, change.base, arguments.policy)
        if policy != previous:  # else the copy that is set up serves again
            in_use.close()
            gates = Gates(
                policy=policy,
                workspace=workspace,
                sandbox=sandbox,
                journal=CheckProgress(),
                secrets=secrets,
                clock=clock,
                env=settings.passed(settings.otto_gate_env),
                cache=settings.otto_home / "repos" / f"clone-{markers.digest(str(clone.root))}" / "gates",
                scratch=folder,
            )
            in_use.callback(gates.close)
            _say(secrets.redact(proof_report.commands(policy)))
        place = f"[{number}/{len(changes)}] " if arguments.each else ""
        subject = secrets.redact(change.subject)
        _say(f"{place}Judging {change.commit[:7]} against {change.base[:7]}. {subject}")
        judged.append(gates.judge(change.base, change.commit, kind=None))
        _report(judged[-1], subject, arguments, settings)
    return judged


def _policy(workspace: Workspace, base: str, file: Path | None) -> Policy:
    """The base's, so that no change sets its own terms. The operator may name a file instead."""
    root = {path.partition("/")[0] for path in workspace.paths(base)}
    contents = {name: workspace.read(base, name) for name in policy_rules.FILES}
    if file:
        try:
            contents[policy_rules.FILE] = file.read_bytes()
        except OSError as error:
            raise UsageError(f"--policy {file} cannot be read: {error.strerror}.") from None
    texts = {name: as_text(content) for name, content in contents.items() if content is not None}
    try:
        return policy_rules.load(root, texts, {})
    except UsageError as error:
        remedy = "" if file else f" To try a policy that {base[:7]} does not have, give --policy FILE."
        raise UsageError(f"{error}{remedy}") from None


def _report(evidence: Evidence, subject: str, arguments: Namespace, settings: Settings) -> None:
    if arguments.json:
        print(json.dumps(proof_report.as_json(evidence)), flush=True)
    else:
        print(proof_report.as_text(evidence, subject), end="\n\n" if arguments.each else "\n", flush=True)
    if settings.github_step_summary:
        with settings.github_step_summary.open("a", encoding="utf-8") as summary:
            verdict = proof_report.headline(evidence)
            summary.write(render("prove_summary", evidence=evidence, verdict=verdict, most=30) + "\n\n")


def _say(text: str) -> None:
    print(proof_report.for_a_terminal(text).rstrip(), file=sys.stderr, flush=True)
