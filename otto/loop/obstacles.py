"""Looking for what would refuse a draft or leak a secret, before anything is spent on it (promise 11)."""

from dataclasses import dataclass

from otto.model.policy import Policy
from otto.model.tickets import BranchRule, Repository
from otto.ports import GitHub, Workspace
from otto.rules import refusals
from otto.rules.paths import Layout
from otto.rules.refusals import SAMPLE_BRANCH, Push


@dataclass(frozen=True)
class Obstacles:
    """For the loop and for `otto doctor`. Each method returns the reason with its remedy, or None."""

    github: GitHub
    workspace: Workspace
    repository: Repository
    policy: Policy

    def to_the_push(self, push: Push) -> str | None:
        """One sample stands for all of Otto's branches, since no ruleset can know their names."""
        for rule in self.github.branch_rules(SAMPLE_BRANCH):
            objection = refusals.objection(rule, push)
            if objection and not self.github.may_bypass(rule.ruleset):
                return (
                    f"GitHub would refuse Otto's push: {self._ruleset(rule)} {objection}. "
                    f"{refusals.REMEDIES.get(rule.type, '')}"
                    "Exclude `otto/*` from the ruleset, or add Otto's account to its bypass list."
                )
        return None

    def to_the_draft(self, *, signs: bool) -> str | None:
        """These rest on more than Otto can see, such as who will merge, so a named ticket is still tried."""
        restrictions, base = self.repository.restrictions, self.policy.base_of(self.repository)
        anyway = "To try all the same, name a ticket with --ticket."
        if not restrictions.has_drafts:
            return (
                f"The plan of {self.repository.name} has no draft pull requests, and Otto opens no others. "
                f"Make the repository public, or change its plan. {anyway}"
            )
        if signs:
            return None
        unsigned = f"demands signed commits on {base}. Otto cannot sign, so its drafts could not be merged."
        to_sign = refusals.REMEDIES[refusals.SIGNATURES]
        for rule in self.github.branch_rules(base):
            if rule.type == refusals.SIGNATURES and not self.github.may_bypass(rule.ruleset, by_merging=True):
                remedy = f"{to_sign}Or lift that rule, or let Otto's account bypass it."
                return f"The {self._ruleset(rule)} {unsigned} {remedy} {anyway}"
        if restrictions.protection_demands_signatures and base == self.repository.default_branch:
            remedy = f"{to_sign}Or lift that rule, or move it to a ruleset that Otto's account may bypass."
            return f"A branch protection rule {unsigned} {remedy} {anyway}"
        return None

    def in_ci(
        self,
        commit: str,
        default_tip: str,
        branch: str,
        base: str,
        *,
        draft: bool,
        labels: tuple[str, ...] = (),
    ) -> str | None:
        """By the workflows of `commit`. Only an environment that would hold a secret back costs a request."""
        # Imported late, so that a run with nothing to do does not load YAML.
        from otto.rules.ci import exposure, remedy, workflows
        from otto.rules.ci.triggers import Proposal

        def read(tip: str) -> dict[str, str]:
            paths = filter(workflows.is_workflow, self.workspace.paths(tip, workflows.FOLDER))
            return {path: (self.workspace.read(tip, path) or b"").decode(errors="replace") for path in paths}

        files, repository, layout = read(commit), self.repository, Layout(self.policy)
        proposal = Proposal(
            branch,
            base,
            repository.default_branch,
            repository.name,
            repository.login,
            draft=draft,
            labels=labels,
            may_edit_workflows=not all(map(layout.protects, files)),
        )
        on_default = files if commit == default_tip else read(default_tip)
        exposed = [
            each
            for each in exposure.exposures(files, on_default, proposal, self.policy.ci_secrets)
            if not any(self.github.holds_back(gate.environment, gate.ref) for gate in sorted(each.behind))
        ]
        return remedy.explain(exposed, self.policy.ci_secrets) if exposed else None

    def _ruleset(self, rule: BranchRule) -> str:
        return f"ruleset {self.repository.url}/rules/{rule.ruleset}"
