"""What Otto says of the secrets that CI would expose."""

import json
from collections.abc import Iterable, Sequence

from otto.rules.ci.exposure import ANY, ID_TOKEN, Exposure

_MOST_JOBS = 10


def jobs(exposed: Sequence[Exposure]) -> str:
    """A line for each job, with its secrets."""
    by_job: dict[str, set[str]] = {}
    for each in exposed:
        by_job.setdefault(f"{each.workflow}, job `{each.job}`", set()).add(_name(each))
    lines = [f"- {job}: {', '.join(sorted(secrets))}" for job, secrets in by_job.items()]
    if len(lines) > _MOST_JOBS:
        lines[_MOST_JOBS:] = [f"- and {len(lines) - _MOST_JOBS} more jobs"]
    return "\n".join(lines)


def setting(exposed: Sequence[Exposure], accepted: Iterable[str] = ()) -> str:
    names = sorted({*accepted, *(each.secret for each in exposed)})
    return f"ci_secrets = {json.dumps([ANY] if ANY in names else names)}"


def explain(exposed: Sequence[Exposure], accepted: Iterable[str]) -> str:
    """The first line is whole by itself, since a log shows no more."""
    lines = [
        f"{exposed[0].workflow} would run the agent's code within reach of {_name(exposed[0])}. "
        "Give the job an environment that needs approval, "
        f"or accept the risk with `{setting(exposed, accepted)}` at the top of otto.toml.",
        jobs(exposed),
    ]
    if names := sorted({deployment.environment for each in exposed for deployment in each.behind}):
        lines.append(
            f"GitHub shows no required reviewer for {', '.join(names)}. "
            "To see one, the token needs Actions: read."
        )
    return "\n".join(lines)


def _name(exposure: Exposure) -> str:
    in_words = {ANY: "every secret", ID_TOKEN: "the login that `id-token: write` gives it"}
    return in_words.get(exposure.secret, exposure.secret)
