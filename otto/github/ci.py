"""Which checks are red on a commit, and what they printed."""

from collections import deque
from typing import Any

import requests

from otto.github.client import Client

_RED = ("failure", "timed_out", "startup_failure", "error")
_LOG_CHUNKS = 16  # of 64 KB, from the end


def _listed(client: Client, path: str, key: str, **parameters: Any) -> list[Any] | None:
    answer = client.get(path, per_page=100, **parameters)
    return answer.data[key] if answer.status == 200 else None


def _red_runs(client: Client, commit: str) -> list[Any]:
    runs = _listed(client, f"/commits/{commit}/check-runs", "check_runs")
    if runs is None:  # a fine-grained token cannot read checks, but it can read the jobs of Actions
        workflows = _listed(client, "/actions/runs", "workflow_runs", head_sha=commit) or ()
        paths = [f"/actions/runs/{run['id']}/jobs" for run in workflows if run["conclusion"] in (*_RED, None)]
        runs = [job for path in paths for job in _listed(client, path, "jobs") or ()]
    return [run for run in runs if run["conclusion"] in _RED]


def _log(client: Client, run: Any) -> str:
    answer = client.get(f"/actions/jobs/{run['id']}/logs")
    if answer.status == 302:
        try:  # another host, which must not get the token
            with requests.get(answer.headers["location"], stream=True, timeout=30) as log:
                log.raise_for_status()
                return b"".join(deque(log.iter_content(65536), _LOG_CHUNKS)).decode(errors="replace")
        except requests.RequestException:
            pass
    output = run.get("output") or {}
    return "\n".join(filter(None, (output.get(key) for key in ("title", "summary", "text"))))


def red_checks(client: Client, commit: str, *, logs: bool) -> dict[str, str]:
    statuses = _listed(client, f"/commits/{commit}/status", "statuses") or ()
    found = {status["context"]: status["description"] or "" for status in statuses if status["state"] in _RED}
    for index, run in enumerate(_red_runs(client, commit)):
        found[run["name"]] = _log(client, run) if logs and index < 5 else ""
    return found


def unreadable(client: Client, commit: str) -> list[str]:
    """The permissions that the token lacks to see red checks and their logs."""
    asked = {
        "Actions": _listed(client, "/actions/runs", "workflow_runs", head_sha=commit),
        "Commit statuses": _listed(client, f"/commits/{commit}/status", "statuses"),
    }
    return [permission for permission, found in asked.items() if found is None]
