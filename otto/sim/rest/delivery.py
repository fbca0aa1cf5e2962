"""Checks, statuses, Actions and deployments."""

from otto.sim.rest import shapes
from otto.sim.rest.call import RestCall, Route
from otto.sim.state import SimCheck, SimDeployment
from otto.sim.wire import Json, Refusal, Response, invalid, not_found, stamp

_STATES = ("queued", "pending", "in_progress", "success", "failure", "error", "inactive")


def _progress(conclusion: str | None) -> Json:
    return {"status": "completed" if conclusion else "in_progress", "conclusion": conclusion}


def _job(call: RestCall, check: SimCheck) -> Json:
    page = f"{call.request.origin}/{call.repo.name}/runs/{check.id}"
    facts = {"id": check.id, "name": check.name, "head_sha": check.sha, "html_url": page}
    return (
        facts
        | _progress(check.conclusion)
        | {"run_id": check.run_id, "url": f"{call.url}/actions/jobs/{check.id}"}
    )


def _check(call: RestCall, check: SimCheck) -> Json:
    shown = {key: value for key, value in _job(call, check).items() if key != "run_id"}
    return shown | {
        "url": f"{call.url}/check-runs/{check.id}",
        "details_url": shown["html_url"],
        "app": {"slug": "github-actions" if check.run_id else "other-ci"},
        "output": {"title": None, "summary": check.summary or None, "text": None},
    }


def check_runs(call: RestCall, ref: str) -> Response:
    sha = call.repo.sha(ref)
    return call.page([check for check in call.repo.checks if check.sha == sha], _check, "check_runs")


def combined_status(call: RestCall, ref: str) -> Response:
    sha = call.repo.sha(ref)
    statuses = [status for status in call.repo.statuses if status.sha == sha]
    states = {status.state for status in statuses}
    state = "failure" if states & {"failure", "error"} else "success" if states == {"success"} else "pending"
    answer = call.page(
        statuses,
        lambda _, one: {**vars(one), "description": one.description or None, "target_url": None},
        "statuses",
    )
    answer.body |= {"sha": sha, "state": state}
    return answer


def _run(call: RestCall, id: int) -> Json:
    jobs = [check for check in call.repo.checks if check.run_id == id]
    conclusions = [job.conclusion for job in jobs]
    worst = next((one for one in conclusions if one not in ("success", "skipped", "neutral")), "success")
    page = f"{call.request.origin}/{call.repo.name}/actions/runs/{id}"
    facts = {
        "id": id,
        "name": "CI",
        "head_sha": jobs[0].sha,
        "html_url": page,
        "url": f"{call.url}/actions/runs/{id}",
    }
    return facts | _progress(None if None in conclusions else worst)


def runs(call: RestCall) -> Response:
    checks = [check for check in call.repo.checks if call.query.get("head_sha", check.sha) == check.sha]
    return call.page(sorted({check.run_id for check in checks if check.run_id})[::-1], _run, "workflow_runs")


def jobs(call: RestCall, id: str) -> Response:
    found = [check for check in call.repo.checks if check.run_id == int(id)]
    if not found:
        raise not_found()
    return call.page(found, _job, "jobs")


def job_log(call: RestCall, id: str) -> Response:
    job = next((check for check in call.repo.checks if check.id == int(id)), None)
    if not job or not job.run_id:
        raise not_found()
    if job.log is None:
        raise Refusal(410, "The logs for this run have expired")
    return Response(302, None, {"Location": call.hub.log_link(job.log)})


def _deployment(call: RestCall, one: SimDeployment) -> Json:
    plain = ("id", "sha", "ref", "environment", "task", "description", "payload")
    return {name: getattr(one, name) for name in plain} | {
        "creator": shapes.user(call, one.creator),
        "created_at": stamp(one.created_at),
        "transient_environment": one.transient,
        "production_environment": one.production,
        "url": f"{call.url}/deployments/{one.id}",
        "statuses_url": f"{call.url}/deployments/{one.id}/statuses",
    }


def list_deployments(call: RestCall) -> Response:
    filters = {name: call.query[name] for name in ("sha", "ref", "task", "environment") if name in call.query}
    found = [one for one in call.repo.deployments if filters.items() <= vars(one).items()]
    return call.page(found[::-1], _deployment)


def create_deployment(call: RestCall) -> Response:
    repo, body, ref = call.repo, call.body, call.field("ref")
    sha, default = repo.sha(ref), repo.sha(repo.default_branch)
    if body.get("auto_merge", True) and not repo.store.contains(sha, default):
        tree = repo.store.merged_tree(sha, default)
        if not tree or not repo.tip(ref):
            raise Refusal(409, f"Conflict merging {repo.default_branch} into {ref}.")
        said = f"Auto-merged {repo.default_branch} into {ref} on deployment."
        repo.set_ref(
            ref, repo.store.commit_tree(tree, [sha, default], said, call.by, call.hub.now()), by=call.by
        )
        return Response(202, {"message": said})
    outcomes = repo.outcomes(sha)
    if any(outcomes.get(context) != "success" for context in body.get("required_contexts", outcomes)):
        raise Refusal(409, f"Conflict: Commit status checks failed for {ref}.")
    environment = body.get("environment", "production")
    deployment = SimDeployment(
        id=call.hub.next_id(),
        sha=sha,
        ref=ref,
        environment=environment,
        task=body.get("task", "deploy"),
        description=body.get("description") or "",
        payload=body.get("payload", {}),
        creator=call.by,
        created_at=call.hub.now(),
        transient=body.get("transient_environment", False),
        production=body.get("production_environment", environment == "production"),
    )
    repo.deployments.append(deployment)
    return Response(201, _deployment(call, deployment))


def _find(call: RestCall, id: str) -> SimDeployment:
    found = next((one for one in call.repo.deployments if one.id == int(id)), None)
    if not found:
        raise not_found()
    return found


def _record(call: RestCall, deployment: SimDeployment, given: Json) -> Json:
    id = call.hub.next_id()
    status = {name: given.get(name, "") for name in ("state", "description", "log_url", "environment_url")}
    status |= {"id": id, "creator": shapes.user(call, call.by), "created_at": stamp(call.hub.now())}
    status |= {
        "environment": deployment.environment,
        "url": f"{call.url}/deployments/{deployment.id}/statuses/{id}",
    }
    deployment.statuses.append(status)
    return status


def create_status(call: RestCall, id: str) -> Response:
    deployment, state = _find(call, id), call.field("state")
    if state not in _STATES:
        raise invalid("DeploymentStatus", "invalid", field="state")
    if len(call.body.get("description", "")) > 140:
        message = "description is too long (maximum is 140 characters)"
        raise invalid("DeploymentStatus", field="description", message=message)
    if state == "success" and call.body.get("auto_inactive", True):
        for old in call.repo.deployments:
            is_live_there = old.environment == deployment.environment and old.state == "success"
            if is_live_there and old.id < deployment.id and not old.production and not old.transient:
                _record(call, old, {"state": "inactive"})
    return Response(201, _record(call, deployment, call.body))


def list_statuses(call: RestCall, id: str) -> Response:
    return call.page(_find(call, id).statuses[::-1], lambda _, status: status)


ROUTES = [
    Route("GET", "/commits/(.+)/check-runs", check_runs, "checks"),
    Route("GET", "/commits/(.+)/status", combined_status, "statuses"),
    Route("GET", "/actions/runs", runs, "actions"),
    Route("GET", r"/actions/runs/(\d+)/jobs", jobs, "actions"),
    Route("GET", r"/actions/jobs/(\d+)/logs", job_log, "actions"),
    Route("GET", "/deployments", list_deployments, "deployments"),
    Route("POST", "/deployments", create_deployment, "deployments", "write"),
    Route("GET", r"/deployments/(\d+)", lambda call, id: _deployment(call, _find(call, id)), "deployments"),
    Route("GET", r"/deployments/(\d+)/statuses", list_statuses, "deployments"),
    Route("POST", r"/deployments/(\d+)/statuses", create_status, "deployments", "write"),
]
