"""Reading the house rules: how a repository wants titles, commits and pull requests written."""

from dataclasses import dataclass, replace

from otto.model.policy import Policy
from otto.model.style import Style
from otto.model.tickets import BranchRule, Repository
from otto.ports import GitHub, Workspace
from otto.rules.refusals import MESSAGES, SAMPLE_BRANCH, SIGNATURES
from otto.text import form
from otto.text.commit import Wording

GITHUBS_ADDRESS = "noreply@github.com"  # the committer of what GitHub signs
_LOOKED_AT = 200  # commits, of which bots may have made the most


@dataclass(frozen=True)
class House:
    """For the loop and for `otto doctor`."""

    github: GitHub
    workspace: Workspace
    repository: Repository
    policy: Policy

    def style(self, tip: str, base: str) -> Style:
        from otto.rules import style  # late, so that a run with nothing to do does not load YAML

        paths = (path for folder in style.FOLDERS for path in self._files(tip, folder))
        files = {path: self._read(tip, path) for path in paths if style.is_telling(path)}
        found = style.detect(files, self.workspace.log(tip, _LOOKED_AT))
        on_branch = self._rules(SAMPLE_BRANCH, MESSAGES)
        on_base = tuple(rule for rule in self._rules(base, MESSAGES) if rule not in on_branch)
        sources = (*found.sources, "a ruleset") if on_branch or on_base else found.sources
        return replace(found, sources=sources, branch_rules=on_branch, base_rules=on_base)

    def wording(self, style: Style, number: int, kind: str | None, agent: str) -> Wording:
        repository = self.repository
        return Wording(
            style=style,
            number=number,
            kind=kind,
            project=repository.name.partition("/")[2].lower(),
            agent=agent,
            signoff=f"{repository.login} <{repository.email}>" if self.policy.signoff else "",
            title_format=self.policy.title,
        )

    def template(self, tip: str) -> str:
        """The one that GitHub would put into a person's pull request."""
        paths = (path for folder in form.FOLDERS for path in self._files(tip, folder))
        path = next((path for path in paths if form.NAME.fullmatch(path.rpartition("/")[2])), None)
        return self._read(tip, path)[: form.LIMIT] if path else ""

    def demands_signatures(self, base: str) -> bool:
        """Even if Otto's account may bypass the rule, since whoever merges may not."""
        restrictions = self.repository.restrictions
        if restrictions.protection_demands_signatures and base == self.repository.default_branch:
            return True
        return bool(self._rules(SAMPLE_BRANCH, SIGNATURES) or self._rules(base, SIGNATURES))

    def signer(self, base: str) -> str | None:
        """The committer's address if the commits will be signed: the operator's, or else GitHub's."""
        if operator := self.workspace.signer():
            return operator
        is_bot = self.repository.login.endswith("[bot]")
        return GITHUBS_ADDRESS if is_bot and self.demands_signatures(base) else None

    def try_the_key(self, tip: str) -> None:
        """Raises if the operator's git is set to sign, and cannot."""
        if self.workspace.signer():
            self.workspace.sign(self.workspace.commit(tip, [], "A trial of the key"))

    def _rules(self, branch: str, type: str) -> tuple[BranchRule, ...]:
        return tuple(rule for rule in self.github.branch_rules(branch) if rule.type == type)

    def _files(self, tip: str, folder: str) -> list[str]:
        names = self.workspace.names(tip, folder)
        return [f"{folder}/{name}".lstrip("/") for name, mode in names.items() if mode.startswith("100")]

    def _read(self, tip: str, path: str) -> str:
        return (self.workspace.read(tip, path) or b"").decode("utf-8-sig", "replace").replace("\r\n", "\n")
