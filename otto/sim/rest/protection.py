"""Rulesets, protected branches and environments."""

from otto.sim.protection import SimEnvironment
from otto.sim.rest import shapes
from otto.sim.rest.call import RestCall, Route
from otto.sim.wire import Json, Response, not_found


def rules(call: RestCall, branch: str) -> Response:
    source = {"ruleset_source_type": "Repository", "ruleset_source": call.repo.name}
    found = [
        {"type": type, "ruleset_id": id, **source, **({"parameters": parameters} if parameters else {})}
        for id, each in call.repo.rulesets_for(f"refs/heads/{branch}").items()
        for type, parameters in each.rules.items()
    ]
    return call.page(found, lambda _, rule: rule)


def ruleset(call: RestCall, id: str) -> Json:
    if not (found := call.repo.all_rulesets().get(int(id))):
        raise not_found()
    right = found.bypass.get(call.by, "never")
    return {"id": int(id), "enforcement": "active", "current_user_can_bypass": right}


def branches(call: RestCall) -> Response:
    names = [ref.removeprefix("refs/heads/") for ref in call.repo.refs() if ref.startswith("refs/heads/")]
    found = []
    for name in names:
        classic = name in call.repo.protected
        protected = classic or bool(call.repo.rulesets_for(f"refs/heads/{name}"))
        if protected or call.query.get("protected") != "true":
            found.append({"name": name, "protected": protected, "protection": {"enabled": classic}})
    return call.page(found, lambda _, branch: branch)


def _environment(call: RestCall, name: str) -> SimEnvironment:
    for stored, found in call.repo.environments.items():
        if stored.lower() == name.lower():
            return found
    raise not_found()


def environment(call: RestCall, name: str) -> Json:
    found = _environment(call, name)
    reviewers = [{"type": "User", "reviewer": shapes.user(call, login)} for login in found.reviewers]
    policy = {
        "protected_branches": found.only_protected,
        "custom_branch_policies": found.branches is not None,
    }
    return {
        "name": name,
        "protection_rules": [{"type": "required_reviewers", "reviewers": reviewers}] if reviewers else [],
        "deployment_branch_policy": policy if any(policy.values()) else None,
    }


def branch_policies(call: RestCall, name: str) -> Response:
    patterns = _environment(call, name).branches or ()
    return call.page(patterns, lambda _, pattern: {"name": pattern, "type": "branch"}, "branch_policies")


ROUTES = [
    Route("GET", "/rules/branches/(.+)", rules),
    Route("GET", r"/rulesets/(\d+)", ruleset),
    Route("GET", "/branches", branches, "contents"),
    Route("GET", "/environments/([^/]+)", environment, "actions"),
    Route("GET", "/environments/([^/]+)/deployment-branch-policies", branch_policies, "actions"),
]
