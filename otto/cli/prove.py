"""`otto prove`: the gates, on commits of the clone that the user is in. No token, agent or GitHub."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from otto.cli.local import LocalGates, say
from otto.cli.settings import Settings, load
from otto.model.errors import Interrupted, UsageError
from otto.model.evidence import Evidence
from otto.model.observations import as_text
from otto.model.policy import Policy
from otto.ports import Clock
from otto.rules import policy as policy_rules
from otto.text import proof_report
from otto.text.render import render
from otto.workspace.clone import Clone

WOULD_SHIP, COULD_NOT_JUDGE, WOULD_NOT_SHIP = 0, 1, 3


@dataclass(frozen=True)
class CommitToJudge:
    commit: str
    base: str
    subject: str = ""


def main(arguments: Namespace, clock: Clock) -> int:
    settings, clone = load(arguments.env_file), Clone(Path.cwd())
    changes = _changes(clone, arguments)
    commits = {commit for change in changes for commit in (change.base, change.commit)}
    try:
        with LocalGates(settings, clone, commits, clock) as local:
            judged = _judge_all(changes, local, settings, arguments)
    except (Interrupted, BrokenPipeError):  # exit code 0 would say that it ships
        say("otto: stopped before the verdict.")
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
        say("Otto judges HEAD. What is not committed is left out.")
    return [CommitToJudge(head, base)]


def _judge_all(
    changes: Sequence[CommitToJudge], local: LocalGates, settings: Settings, arguments: Namespace
) -> list[Evidence]:
    judged, secrets = [], local.journal.secrets
    previous: Policy | None = None
    for number, change in enumerate(changes, 1):
        policy, left_out = _policy(local, change.base, arguments.policy)
        if policy != previous:
            say(secrets.redact(proof_report.commands(policy)))
            previous = policy
        place = f"[{number}/{len(changes)}] " if arguments.each else ""
        subject = secrets.redact(change.subject)
        say(f"{place}Judging {change.commit[:7]} against {change.base[:7]}. {subject}")
        gates = local.maker(policy).gates_for(policy, left_out)
        # People edit workflows and the like on their own branches, and still want to see their proof.
        judged.append(gates.judge(change.base, change.commit, kind=None, despite="protected"))
        _report(judged[-1], subject, arguments, settings)
    return judged


def _policy(local: LocalGates, base: str, file: Path | None) -> tuple[Policy, tuple[str, ...]]:
    """The base's, so that no change sets its own terms. The operator may name a file instead."""
    try:
        content = file.read_bytes() if file else local.workspace.read(base, policy_rules.FILE)
    except OSError as error:
        raise UsageError(f"--policy {file} cannot be read: {error.strerror}.") from None
    remedy = "" if file else f" To try a policy that {base[:7]} does not have, give --policy FILE."
    with _adding(remedy):
        stated = policy_rules.load((), {policy_rules.FILE: as_text(content)}, {})
    maker = local.maker(stated)
    with _adding(remedy):
        return maker.complete(stated, base)


@contextmanager
def _adding(remedy: str) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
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
