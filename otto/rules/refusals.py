"""Which of GitHub's rules would refuse Otto's branch (promise 11). What is in doubt refuses nothing."""

import re
import warnings
from dataclasses import dataclass

from otto.model.tickets import BranchRule, Repository

SAMPLE_BRANCH = "otto/example-20300101000000"
SIGNATURES = "required_signatures"
_OF_ANY_PUSH = {
    SIGNATURES: "demands signed commits, and Otto does not sign",
    "required_status_checks": "demands that checks have passed on a commit before it is pushed",
    "workflows": "demands that workflows have passed on a commit before it is pushed",
}
_OF_A_NEW_BRANCH = {"creation": "restricts who may create the branch"}
_OF_A_LATER_PUSH = {
    "update": "restricts who may update the branch",
    "pull_request": "admits changes to the branch only through a pull request",
}


@dataclass(frozen=True)
class Push:
    branch: str
    email: str
    message: str | None  # None: it is not known yet
    is_new: bool = True


def objection(rule: BranchRule, push: Push) -> str | None:
    """Ends a sentence whose subject is the ruleset."""
    patterned = {
        "branch_name_pattern": ("branch name", push.branch if push.is_new else None),
        "commit_message_pattern": ("commit message", push.message),
        "commit_author_email_pattern": ("author's address", push.email),
        "committer_email_pattern": ("committer's address", push.email),
    }
    if rule.type in patterned:
        what, text = patterned[rule.type]
        if text is None or _admits(rule, text) or _admits(rule, text.strip()):
            return None
        must = f"{'must not' if rule.negate else 'must'} {_VERBS[rule.operator]}"
        return f"refuses the {what} `{text.splitlines()[0]}`, which {must} `{rule.pattern}`"
    if push.is_new and rule.spares_creation:
        return None
    return (_OF_ANY_PUSH | (_OF_A_NEW_BRANCH if push.is_new else _OF_A_LATER_PUSH)).get(rule.type)


def of_the_repository(repository: Repository) -> str | None:
    if repository.restrictions.has_otto_branch:
        return "A branch called `otto` exists, so git can create no branch under otto/. Rename or delete it."
    if not repository.restrictions.has_pulls:
        return f"Pull requests are turned off in {repository.name}. Turn them on in its settings."
    return None


_VERBS = {"starts_with": "start with", "ends_with": "end with", "contains": "contain", "regex": "match"}


def _admits(rule: BranchRule, text: str) -> bool:
    match rule.operator:
        case "starts_with":
            found: bool | None = text.startswith(rule.pattern)
        case "ends_with":
            found = text.endswith(rule.pattern)
        case "contains":
            found = rule.pattern in text
        case "regex":
            found = _search(rule.pattern, text)
        case _:
            found = None
    return found != rule.negate


def _search(pattern: str, text: str) -> bool | None:
    """None if Python does not read the pattern as GitHub's RE2 does. It warns of [[:alpha:]], for one."""
    try:
        with warnings.catch_warnings(action="error"):
            return bool(re.search(pattern, text, re.ASCII))
    except (re.error, Warning):
        return None
