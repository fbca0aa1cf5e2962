"""What Otto says of the secrets that CI would expose."""

import json
from collections.abc import Iterable, Sequence

from otto.rules.ci.exposure import ANY, Exposure

_MOST_JOBS = 10


def jobs(exposed: Sequence[Exposure]) -> str:
    """A line for each job, with its secrets."""
    by_job: dict[str, set[str]] = {}
    for each in exposed:
        secret = "every secret" if each.secret == ANY else each.secret
        by_job.setdefault(f"{each.workflow}, job `{each.job}`", set()).add(secret)
    lines = [f"- {job}: {', '.join(sorted(secrets))}" for job, secrets in by_job.items()]
    if len(lines) > _MOST_JOBS:
        lines[_MOST_JOBS:] = [f"- and {len(lines) - _MOST_JOBS} more jobs"]
    return "\n".join(lines)


def setting(exposed: Sequence[Exposure], accepted: Iterable[str] = ()) -> str:
    names = sorted({*accepted, *(each.secret for each in exposed)})
    return f"ci_secrets = {json.dumps([ANY] if ANY in names else names)}"


def explain(exposed: Sequence[Exposure], accepted: Iterable[str]) -> str:
    lines = [
        "The repository's CI would run the agent's code, unreviewed, within reach of secrets.",
        jobs(exposed),
        "Either move them to an environment that needs approval, and name that environment in the job, "
        f"or accept the risk with `{setting(exposed, accepted)}` at the top of otto.toml.",
    ]
    if names := sorted({deployment.environment for each in exposed for deployment in each.behind}):
        lines.append(
            f"GitHub shows no required reviewer for {', '.join(names)}. "
            "To see one, the token needs Actions: read."
        )
    return "\n".join(lines)
