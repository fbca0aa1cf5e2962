"""What GitHub's environments allow. A server or a token that cannot say shows no protection."""

import re
from typing import Any
from urllib.parse import quote

from otto.github.client import Client

PAGE = 100


def holds_back(client: Client, environment: str, ref: str) -> bool:
    """False in doubt. A job creates an environment that does not exist, with no protection."""
    path = f"/environments/{quote(environment, safe='')}"
    found = get_or_none(client, path) or {}
    if any(rule.get("reviewers") for rule in found.get("protection_rules") or ()):
        return True
    policy = found.get("deployment_branch_policy") or {}
    name = ref.removeprefix("refs/heads/")
    if policy.get("custom_branch_policies"):
        listed = get_or_none(client, f"{path}/deployment-branch-policies", per_page=PAGE)
        if not listed or listed["total_count"] > PAGE:
            return False
        patterns = [each["name"] for each in listed["branch_policies"] if each.get("type") != "tag"]
        return not any(fnmatch(pattern, name) for pattern in patterns)
    if policy.get("protected_branches"):
        # Until some branch has a classic protection rule, this setting admits every branch.
        branches = get_or_none(client, "/branches", protected="true", per_page=PAGE) or []
        names = [each["name"] for each in branches if (each.get("protection") or {}).get("enabled")]
        return bool(names) and not any(each == name or each.startswith("otto/") for each in names)
    return False


def fnmatch(pattern: str, name: str) -> bool:
    """Ruby's File.fnmatch for paths. A set in brackets is taken for any character."""
    wildcards = {"**/": "(?:.*/)?", "*": "[^/]*", "?": "[^/]"}
    parts = re.findall(r"\*\*/|\[[^]]+\]|\\?.", pattern)
    regex = "".join(
        "[^/]" if part[0] == "[" else wildcards.get(part) or re.escape(part[-1]) for part in parts
    )
    return bool(re.fullmatch(regex, name))


def get_or_none(client: Client, path: str, **parameters: Any) -> Any:
    answer = client.get(path, **parameters)
    return answer.data if answer.status == 200 else None
