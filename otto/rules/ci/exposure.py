"""The jobs that would run with the agent's code, and the secrets that each of them is given.

A secret counts wherever its job names it. The runner gets them all before the first step, so neither a
step's `if` nor the order of the steps keeps one from code that ran in the same job.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from typing import Any

from otto.rules.ci import triggers
from otto.rules.ci.expressions import UNKNOWN, Facts, may_hold, secrets_in, value_of
from otto.rules.ci.triggers import TRUSTED_COMMIT, Event, Proposal
from otto.rules.ci.workflows import Table, Workflow, parse, steps, table, texts, word, words

ANY = "*"  # every secret of the repository
# A job's identity, for which a cloud or a vault hands out a login. No secret's name has a dash.
ID_TOKEN = "ID-TOKEN"
_UPLOADS_COVERAGE = re.compile(r"codecov/|qltysh/qlty-action/coverage@", re.IGNORECASE)
_TRADES_THE_ID_TOKEN = re.compile(
    r"(aws-actions/configure-aws-credentials|google-github-actions/auth|azure/login|hashicorp/vault-action"
    r"|pypa/gh-action-pypi-publish|rubygems/(release-gem|configure-rubygems-credentials)"
    r"|rust-lang/crates-io-auth-action)@",
    re.IGNORECASE,
)
# The job's own token, and tokens that can only upload a coverage report.
_HARMLESS = re.compile(
    r"GITHUB_TOKEN|CODECOV_(ORG_|UPLOAD_|REPO_)?TOKEN|COVERALLS_(REPO_)?TOKEN"
    r"|CC_TEST_REPORTER_ID|QLTY_COVERAGE_TOKEN"
)
_SWITCHES_FILES = re.compile(
    r"\bgit\b.*\b(checkout|switch|merge|pull|reset|restore|rebase|worktree|clone|cherry-pick|apply|am)\s"
)
_NAMES_THE_CHANGE = re.compile(
    r"head[._](sha|ref|branch)|merge_commit_sha|pull/.*/(head|merge)|(deployment|event)\.sha|deployment\.ref",
    re.IGNORECASE,
)
_DEEPEST_CALL = 10  # of reusable workflows, by GitHub's own limit


@dataclass(frozen=True, order=True)
class Deployment:
    environment: str
    ref: str  # what the environment's rules for branches are held against


@dataclass(frozen=True)
class Exposure:
    workflow: str
    job: str
    event: str
    secret: str
    behind: frozenset[Deployment]  # the job does not start if GitHub holds back any one of these


def exposures(
    on_branch: Mapping[str, str], on_default: Mapping[str, str], proposal: Proposal, accepted: Collection[str]
) -> list[Exposure]:
    """The mappings hold the text of each workflow by its path. `accepted` is the policy's `ci_secrets`."""
    accepted = {name.strip().upper() for name in accepted}
    if ANY in accepted:
        return []
    parsed = {file: parse(*file) for file in {*on_branch.items(), *on_default.items()}}
    branch, default = (
        {path: parsed[path, files[path]] for path in sorted(files)} for files in (on_branch, on_default)
    )
    found: list[Exposure] = []
    for workflow, event in triggers.started([*branch.values()], [*default.values()], proposal):
        beside = branch if branch.get(workflow.path) is workflow else default
        found += _Run(event, proposal, beside).exposures(workflow, triggers.facts(event, proposal), ())
    return [
        each
        for each in dict.fromkeys(found)
        if each.secret not in accepted and not _HARMLESS.fullmatch(each.secret)
    ]


@dataclass(frozen=True)
class _Run:
    event: Event
    proposal: Proposal
    workflows: Mapping[str, Workflow]  # those that it can call
    inherits_id_token: bool = False  # from the job that called the workflow

    def exposures(self, workflow: Workflow, facts: Facts, callers: tuple[str, ...]) -> Iterator[Exposure]:
        for name, job, behind in self._jobs_that_may_run(workflow, facts):
            called = self.workflows.get(re.sub(r"^[.$]/", "", word(job.get("uses"))))
            has_id_token = self._has_id_token(workflow, job)
            if called and called.path not in callers and len(callers) < _DEEPEST_CALL:
                run = replace(self, inherits_id_token=has_id_token)
                inside = run.exposures(called, _with_inputs(facts, job, called), (*callers, called.path))
                for each in inside:
                    for secret in _passed_as(each, job):
                        yield replace(each, secret=secret, behind=each.behind | behind)
            elif self.event.has_the_code or self._fetches_the_code(workflow, job, facts):
                secrets = _secrets_of(workflow, job)
                if has_id_token and not _only_uploads_coverage(job):
                    secrets.append(ID_TOKEN)
                for secret in secrets:
                    yield Exposure(workflow.path, name, self.event.name, secret, behind)

    def _has_id_token(self, workflow: Workflow, job: Table) -> bool:
        """Any code in such a job can ask for the token, whatever the steps are."""
        permissions = job.get("permissions", workflow.permissions)
        if permissions is None:
            return self.inherits_id_token
        return word(permissions) == "write-all" or word(table(permissions).get("id-token")) == "write"

    def _jobs_that_may_run(
        self, workflow: Workflow, facts: Facts
    ) -> Iterator[tuple[str, Table, frozenset[Deployment]]]:
        needs = {
            name: [need.lower() for need in words(job.get("needs")) if need.lower() in workflow.jobs]
            for name, job in workflow.jobs.items()
        }
        try:
            order = list(TopologicalSorter(needs).static_order())
        except CycleError:  # GitHub runs none of it
            return
        running: dict[str, frozenset[Deployment]] = {}
        for name in order:
            job = workflow.jobs[name]
            condition, known = word(job.get("if")), dict(facts)
            for skipped in (need for need in needs[name] if need not in running):
                known |= {"success()": False, f"needs.{skipped}.result": "skipped"}
                known[f"needs.{skipped}.outputs"] = None
            if not may_hold(condition, known):
                continue
            behind = self._deployment(job, known)
            if not may_hold(condition, known | {"success()": False}):  # it waits for what they wait for
                behind = behind.union(*(running.get(need, ()) for need in needs[name]))
            running[name] = behind
            yield name, job, behind

    def _deployment(self, job: Table, facts: Facts) -> frozenset[Deployment]:
        given = job.get("environment")
        name = value_of(word(given) or word(table(given).get("name")), facts)
        return frozenset([Deployment(name, self.event.ref)] if word(name) else [])

    def _fetches_the_code(self, workflow: Workflow, job: Table, facts: Facts) -> bool:
        """For a run that does not count by its event alone."""
        trusted = [None, "", TRUSTED_COMMIT]
        for branch in (self.proposal.base.lower(), self.proposal.default_branch.lower()):
            trusted += [branch, f"refs/heads/{branch}"]
        names_it = any(map(_NAMES_THE_CHANGE.search, texts([workflow.env, job])))
        for step in steps(job):
            script, ref = word(step.get("run")), word(table(step.get("with")).get("ref"))
            is_checkout = "checkout" in word(step.get("uses")).lower()
            if is_checkout and not ref and self.event.name == "deployment_status":
                return True  # its own commit is the one that was deployed
            if is_checkout and "${{" in ref and value_of(ref, facts) not in trusted:
                return True
            if re.search(r"\bpr checkout\b", script) or (names_it and _SWITCHES_FILES.search(script)):
                return True
        return "uses" in job and names_it  # a workflow in another repository is told where the code is


def _secrets_of(workflow: Workflow, job: Table) -> list[str]:
    if "uses" in job:  # a called workflow does not get the caller's `env`
        return [ANY] if _inherits(job) else _named_in(job)
    return _named_in([workflow.env, {**job, "steps": [*map(_without_upload_token, steps(job))]}])


def _only_uploads_coverage(job: Table) -> bool:
    """Whether a coverage service is the one use of the job's identity that its steps show."""
    if any(_TRADES_THE_ID_TOKEN.match(word(step.get("uses"))) for step in steps(job)):
        return False
    uploads = (
        table(step.get("with")) for step in steps(job) if _UPLOADS_COVERAGE.match(word(step.get("uses")))
    )
    return any(
        word(given.get("use_oidc") or given.get("oidc")).lower() not in ("", "false") for given in uploads
    )


def _without_upload_token(step: Table) -> Table:
    """Whatever it is called, what Codecov's own actions take as `token` can only upload."""
    if not word(step.get("uses")).lower().startswith("codecov/"):
        return step
    return {**step, "with": {**table(step.get("with")), "token": ""}}


def _named_in(value: Any) -> list[str]:
    return sorted({name for text in texts(value) for name in secrets_in(text)})


def _inherits(job: Table) -> bool:
    return word(job.get("secrets")).lower() == "inherit"


def _passed_as(inside: Exposure, caller: Table) -> Iterable[str]:
    """The caller's names for a secret that a called workflow reads."""
    passed = table(caller.get("secrets"))
    if _inherits(caller) or inside.secret == ID_TOKEN:
        return [inside.secret]
    if inside.secret == ANY:
        return _named_in(passed)
    own = [inside.secret] if inside.behind else []  # an environment brings secrets of its own
    return _named_in(passed.get(inside.secret.lower())) or own


def _with_inputs(facts: Facts, caller: Table, called: Workflow) -> Facts:
    known = {name: value for name, value in facts.items() if name.partition(".")[0] != "inputs"}
    given = table(caller.get("with"))
    for name, declared in table(called.events.get("workflow_call", {}).get("inputs")).items():
        value = value_of(word(given.get(name, table(declared).get("default"))), facts)
        kind = word(table(declared).get("type"))
        if kind == "boolean" and isinstance(value, str):
            value = value == "true"
        elif kind != "boolean" and not (kind == "string" and isinstance(value, str)):
            value = UNKNOWN  # a number, or what Actions would turn into text
        known[f"inputs.{name}"] = value
    return known
