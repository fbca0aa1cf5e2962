"""What GitHub's rulesets and environments allow. A server or a token that cannot say shows none."""

import re
from itertools import count
from typing import Any
from urllib.parse import quote

from otto.github.client import Client
from otto.model.tickets import BranchRule

_PAGE = 100


def branch_rules(client: Client, branch: str) -> list[BranchRule]:
    listed: list[Any] = []
    for page in count(1):
        found = _get(client, f"/rules/branches/{quote(branch)}", per_page=_PAGE, page=page) or []
        listed += found
        if len(found) < _PAGE:
            break
    return [_rule(rule, rule.get("parameters") or {}) for rule in listed]


def _rule(rule: Any, parameters: Any) -> BranchRule:
    return BranchRule(
        rule["type"],
        rule["ruleset_id"],
        operator=parameters.get("operator", ""),
        pattern=parameters.get("pattern", ""),
        negate=bool(parameters.get("negate")),
        spares_creation=bool(parameters.get("do_not_enforce_on_create")),
    )


def may_bypass(client: Client, ruleset: int, *, by_merging: bool) -> bool:
    """True in doubt, since then the push itself will tell."""
    right = (_get(client, f"/rulesets/{ruleset}") or {}).get("current_user_can_bypass")
    return right != "never" and (by_merging or right != "pull_requests_only")


def holds_back(client: Client, environment: str, ref: str) -> bool:
    """False in doubt. A job creates an environment that does not exist, with no protection."""
    path = f"/environments/{quote(environment, safe='')}"
    found = _get(client, path) or {}
    if any(rule.get("reviewers") for rule in found.get("protection_rules") or ()):
        return True
    policy = found.get("deployment_branch_policy") or {}
    name = ref.removeprefix("refs/heads/")
    if policy.get("custom_branch_policies"):
        listed = _get(client, f"{path}/deployment-branch-policies", per_page=_PAGE)
        if not listed or listed["total_count"] > _PAGE:
            return False
        patterns = [each["name"] for each in listed["branch_policies"] if each.get("type") != "tag"]
        return not any(_matches(pattern, name) for pattern in patterns)
    if policy.get("protected_branches"):
        # Until some branch has a classic protection rule, this setting admits every branch.
        branches = _get(client, "/branches", protected="true", per_page=_PAGE) or []
        names = [each["name"] for each in branches if (each.get("protection") or {}).get("enabled")]
        return bool(names) and not any(each == name or each.startswith("otto/") for each in names)
    return False


def _matches(pattern: str, name: str) -> bool:
    """Ruby's File.fnmatch for paths. A set in brackets is taken for any character."""
    wildcards = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}
    parts = re.findall(r"\*\*/|\[[^]]+\]|\\?.", pattern)
    regex = "".join(
        "[^/]" if part[0] == "[" else wildcards.get(part) or re.escape(part[-1]) for part in parts
    )
    return bool(re.fullmatch(regex, name))


def _get(client: Client, path: str, **parameters: Any) -> Any:
    answer = client.get(path, **parameters)
    return answer.data if answer.status == 200 else None
