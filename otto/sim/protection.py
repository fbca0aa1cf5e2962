"""Rulesets and environments, as a repository's settings hold them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from otto.sim.wire import Json

_WORDS = {
    "creation": "Cannot create ref due to creations being restricted.",
    "update": "Cannot update this protected ref.",
    "pull_request": "Changes must be made through a pull request.",
    "required_signatures": "Commits must have verified signatures.",
    "branch_name_pattern": "Branch name must match a given pattern.",
    "commit_message_pattern": "Commit message must match a given pattern.",
    "commit_author_email_pattern": "Commit author email address must match a given pattern.",
    "committer_email_pattern": "Committer email address must match a given pattern.",
}


@dataclass
class Ruleset:
    include: Sequence[str]  # globs of full names, "~ALL" or "~DEFAULT_BRANCH"
    rules: dict[str, Json]  # each type with its parameters
    bypass: dict[str, str] = field(default_factory=dict)  # by login: "always" or "pull_requests_only"
    exclude: Sequence[str] = ()
    enforcement: str = "active"

    def covers(self, ref: str, default_branch: str) -> bool:
        def names_it(pattern: str) -> bool:
            if pattern == "~ALL":
                return ref.startswith("refs/heads/")
            if pattern == "~DEFAULT_BRANCH":
                return ref == f"refs/heads/{default_branch}"
            return _matches(ref.split("/"), pattern.split("/"))

        is_named = any(map(names_it, self.include)) and not any(map(names_it, self.exclude))
        return is_named and self.enforcement == "active"

    def violations(self, ref: str, commits: Sequence[Sequence[str]], *, is_new: bool) -> Iterator[str]:
        """A commit is its author's address, its committer's, its message and any signature, unchecked."""
        texts = {
            "branch_name_pattern": [ref.removeprefix("refs/heads/")] if is_new else [],
            "commit_author_email_pattern": [commit[0] for commit in commits],
            "committer_email_pattern": [commit[1] for commit in commits],
            "commit_message_pattern": [commit[2] for commit in commits],
        }
        broken = {"creation": is_new, "update": not is_new, "pull_request": not is_new}
        broken["required_signatures"] = not all(commit[3] for commit in commits)
        for type, parameters in self.rules.items():
            if broken.get(type) or not all(_fits(text, parameters) for text in texts.get(type, ())):
                yield _WORDS[type]


def _matches(names: list[str], globs: list[str]) -> bool:
    """A star stays within one name of a path, and `**/` stands for any number of them."""
    if not names or not globs:
        return not names and not globs
    if globs[0] == "**" and len(globs) > 1:
        return _matches(names, globs[1:]) or _matches(names[1:], globs)
    return fnmatchcase(names[0], globs[0]) and _matches(names[1:], globs[1:])


def _fits(text: str, parameters: Json) -> bool:
    pattern: str = parameters["pattern"]
    literal = re.escape(pattern)
    regexes = {"starts_with": f"^{literal}", "ends_with": f"{literal}$", "contains": literal}
    found = re.search(regexes.get(parameters["operator"], pattern), text)
    return bool(found) != bool(parameters.get("negate"))


@dataclass
class SimEnvironment:
    reviewers: Sequence[str] = ()
    branches: Sequence[str] | None = None  # the patterns of those that may use it
    only_protected: bool = False
