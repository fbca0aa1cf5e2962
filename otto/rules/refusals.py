"""Which of GitHub's rules would refuse Otto's branch (promise 11). What is in doubt refuses nothing."""

import re
import warnings
from dataclasses import dataclass

from otto.model.tickets import BranchRule, Repository

SAMPLE_BRANCH = "otto/example-20300101000000"
SIGNATURES, MESSAGES = "required_signatures", "commit_message_pattern"
REMEDIES = {  # that leave the rule as it is
    SIGNATURES: "It signs as a GitHub App, as the Action, or if your own git is set to sign. ",
    MESSAGES: 'A format such as title = "SHOP-{number} {title}" in otto.toml may satisfy it. ',
}
_OF_ANY_PUSH = {
    SIGNATURES: "demands signed commits, and Otto cannot sign",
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
    signer: str | None = None  # the committer's address, if the commits will be signed


def objection(rule: BranchRule, push: Push) -> str | None:
    """Ends a sentence whose subject is the ruleset."""
    patterned = {
        "branch_name_pattern": ("branch name", push.branch if push.is_new else None),
        MESSAGES: ("commit message", push.message),
        "commit_author_email_pattern": ("author's address", push.email),
        "committer_email_pattern": ("committer's address", push.signer or push.email),
    }
    if rule.type in patterned:
        what, text = patterned[rule.type]
        if text is None or admits(rule, text):
            return None
        return f"refuses the {what} `{text.splitlines()[0]}`, which {demand(rule)}"
    if (push.is_new and rule.spares_creation) or (push.signer and rule.type == SIGNATURES):
        return None
    return (_OF_ANY_PUSH | (_OF_A_NEW_BRANCH if push.is_new else _OF_A_LATER_PUSH)).get(rule.type)


def of_the_repository(repository: Repository) -> str | None:
    if repository.restrictions.has_otto_branch:
        return "A branch called `otto` exists, so git can create no branch under otto/. Rename or delete it."
    if not repository.restrictions.has_pulls:
        return f"Pull requests are turned off in {repository.name}. Turn them on in its settings."
    return None


_VERBS = {"starts_with": "start with", "ends_with": "end with", "contains": "contain", "regex": "match"}


def demand(rule: BranchRule) -> str:
    return f"{'must not' if rule.negate else 'must'} {_VERBS.get(rule.operator, 'fit')} `{rule.pattern}`"


def admits(rule: BranchRule, text: str) -> bool:
    return _admits(rule, text) or _admits(rule, text.strip())


def _admits(rule: BranchRule, text: str) -> bool:
    match rule.operator:
        case "starts_with":
            found: bool | None = text.startswith(rule.pattern)
        case "ends_with":
            found = text.endswith(rule.pattern)
        case "contains":
            found = rule.pattern in text
        case "regex":
            found = search(rule.pattern, text)
        case _:
            found = None
    return found != rule.negate


def search(pattern: str, text: str) -> bool | None:
    """None if Python does not read the pattern as GitHub's RE2 does. It warns of [[:alpha:]], for one."""
    try:
        with warnings.catch_warnings(action="error"):
            return bool(re.search(pattern, text, re.ASCII))
    except (re.error, Warning):
        return None
