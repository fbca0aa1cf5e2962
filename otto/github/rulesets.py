"""The rules for a branch. The first query brings the rulesets, so they seldom cost a request."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any
from urllib.parse import quote

from otto.github.client import Client
from otto.github.parse import Node, nodes
from otto.github.protection import PAGE, fnmatch, get_or_none
from otto.model.tickets import BranchRule


@dataclass(frozen=True)
class Ruleset:
    """An active one, for branches. Its patterns are of full ref names."""

    include: tuple[str, ...]
    exclude: tuple[str, ...]
    rules: tuple[BranchRule, ...]

    def covers(self, branch: str) -> bool:
        ref = f"refs/heads/{branch}"
        is_excluded = any(fnmatch(pattern, ref) for pattern in self.exclude)
        return not is_excluded and any(fnmatch(pattern, ref) for pattern in self.include)


def listed_in(repo: Node) -> list[Ruleset] | None:
    """None unless the answer shows all of them whole, and in patterns that Otto is sure to read right."""
    if not _is_whole(repo.get("rulesets")):
        return None
    names = {"~ALL": "refs/heads/**/*", "~DEFAULT_BRANCH": f"refs/heads/{repo['defaultBranchRef']['name']}"}
    found = []
    for node in nodes(repo["rulesets"]):
        if node["enforcement"] != "ACTIVE" or node["target"] not in ("BRANCH", None):
            continue
        refs = node["conditions"]["refName"]
        if not (refs and refs["include"] and node["databaseId"] and _is_whole(node["rules"])):
            return None
        include, exclude = (
            tuple(names.get(pattern, pattern) for pattern in refs[key]) for key in ("include", "exclude")
        )
        if not all(re.fullmatch(r"refs/heads/[^\[\]{}\\]+", pattern) for pattern in (*include, *exclude)):
            return None
        found.append(Ruleset(include, exclude, tuple(_rules_in(node))))
    return found


def ask_for_rules(client: Client, branch: str) -> list[BranchRule]:
    """GitHub's own word, where the list will not do. A server or a token that cannot say shows none."""
    listed: list[Any] = []
    for page in count(1):
        found = get_or_none(client, f"/rules/branches/{quote(branch)}", per_page=PAGE, page=page) or []
        listed += found
        if len(found) < PAGE:
            break
    return [_rule(rule["type"], rule["ruleset_id"], rule.get("parameters") or {}) for rule in listed]


def may_bypass(client: Client, ruleset: int, *, by_merging: bool) -> bool:
    """True in doubt, since then the push itself will tell."""
    right = (get_or_none(client, f"/rulesets/{ruleset}") or {}).get("current_user_can_bypass")
    return right != "never" and (by_merging or right != "pull_requests_only")


def _is_whole(connection: Node | None) -> bool:
    return connection is not None and connection["totalCount"] == len(nodes(connection))


def _rules_in(ruleset: Node) -> Iterator[BranchRule]:
    for rule in nodes(ruleset["rules"]):
        yield _rule(rule["type"].lower(), ruleset["databaseId"], rule["parameters"] or {})


def _rule(type: str, ruleset: int, parameters: Node) -> BranchRule:
    """The query gives the parameters the names that they have in REST."""
    return BranchRule(
        type,
        ruleset,
        operator=parameters.get("operator", ""),
        pattern=parameters.get("pattern", ""),
        negate=bool(parameters.get("negate")),
        spares_creation=bool(parameters.get("do_not_enforce_on_create")),
    )
