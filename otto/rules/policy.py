"""From the text of `otto.toml`, or the lack of one, to a policy."""

import difflib
import re
import tomllib
from collections.abc import Collection, Mapping
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import Any

from pathspec import GitIgnoreSpec
from pydantic import ValidationError

from otto.model.errors import UsageError
from otto.model.policy import AgentPolicy, Environment, Limits, Network, Paths, Policy, ReviewPolicy, Table
from otto.stacks.stack import Stack

FILE = "otto.toml"
FILES = (FILE,)
MAX_CHARACTERS = 100_000
NO_TEST_COMMAND = (
    f'Otto found no test command. Set `test = "..."` under [gates] in {FILE} on the default branch; '
    "`otto init` writes that file, and `otto init --agent` lets the agent work it out."
)
_TABLES: dict[str, type[Table]] = {
    "agent": AgentPolicy,
    "agents": AgentPolicy,
    "review": ReviewPolicy,
    "limits": Limits,
    "paths": Paths,
    "network": Network,
    "environments": Environment,
}


def load(root: Collection[str], files: Mapping[str, str], limits: Mapping[str, float]) -> Policy:
    """`limits` are the operator's flags, which override the file. Gates are not detected here."""
    if FILE in root and FILE not in files:
        raise UsageError(f"{FILE} is not UTF-8 text, or is too large. Save it as UTF-8.")
    policy = _parse(files.get(FILE, ""))
    if policy.gates and "test" not in policy.gates:
        raise UsageError(NO_TEST_COMMAND)
    _check_agents(policy)
    if policy.test_report:
        report_spec(policy.test_report)
    release_order(policy)
    return policy.model_copy(update={"limits": policy.limits.model_copy(update=limits)})


def with_stack(policy: Policy, stack: Stack) -> Policy:
    """What the file states stays."""
    detected = {"setup": stack.setup, "gates": stack.gates, "test_report": stack.test_report}
    stated = policy.model_fields_set - {"gates"}
    return policy.model_copy(update={key: value for key, value in detected.items() if key not in stated})


def report_spec(glob: str) -> GitIgnoreSpec:
    """The paths that a value of `test_report` names."""
    pattern = glob.strip().removeprefix("./")
    if pattern and not pattern.startswith(("/", "~")) and ".." not in pattern.split("/"):
        with suppress(ValueError, re.error):
            return GitIgnoreSpec.from_lines([f"/{pattern}"])
    raise UsageError(
        f'test_report is {glob!r}. It must be a glob from the repository\'s root, such as "build/*.xml".'
    )


def _parse(text: str) -> Policy:
    if len(text) > MAX_CHARACTERS:
        raise UsageError(f"{FILE} is longer than {MAX_CHARACTERS:,} characters. Shorten it.")
    try:
        data = tomllib.loads(text.removeprefix("\ufeff"))
        named = data["agents"].values() if isinstance(data.get("agents"), dict) else ()
        for table in (data.get("agent"), data.get("review"), *named):
            if isinstance(table, dict) and "command" in table:
                table.setdefault("name", "command")
        return Policy.model_validate(data)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{FILE} is not valid TOML: {error}.") from None
    except ValidationError as error:
        raise UsageError(" ".join(_explain(detail) for detail in error.errors()[:5])) from None


def _explain(detail: Mapping[str, Any]) -> str:
    path = [str(part) for part in detail["loc"]]
    if detail["type"] != "extra_forbidden":
        message = detail["msg"].removeprefix("Value error, ").replace("a valid tuple", "a list")
        return f"{FILE}: `{'.'.join(path)}` is wrong: {message[0].lower()}{message[1:]}."
    known = (_TABLES[path[0]] if len(path) > 1 else Policy).model_fields
    nearest = difflib.get_close_matches(path[-1].lower(), known, n=1, cutoff=0)[0]
    return f"{FILE}: `{'.'.join(path)}` is not a known key. Did you mean `{'.'.join([*path[:-1], nearest])}`?"


def _check_agents(policy: Policy) -> None:
    for table, agent in every_agent(policy).items():
        if agent.name == "command" and not agent.command:
            raise UsageError(
                f'{FILE}: `{table}.command` is missing. Add, say, command = ["python3", "agent.py"].'
            )


def every_agent(policy: Policy) -> dict[str, AgentPolicy]:
    """By the name of its table."""
    named = {f"agents.{name}": named_agent(policy, name) for name in policy.agents}
    return {"agent": policy.agent, "review": reviewer(policy), **named}


def reviewer(policy: Policy) -> AgentPolicy:
    return _on_top_of_the_default(policy, policy.review)


def named_agent(policy: Policy, name: str) -> AgentPolicy:
    return _on_top_of_the_default(policy, policy.agents[name])


def _on_top_of_the_default(policy: Policy, table: AgentPolicy) -> AgentPolicy:
    """The table on top of [agent]. Another agent does not inherit that one's model."""
    own = table.model_dump(exclude_unset=True, exclude={"conflict"})
    if own.get("name", policy.agent.name) != policy.agent.name:
        own = {"model": None, "command": ()} | own
    return policy.agent.model_copy(update=own)


def release_order(policy: Policy) -> list[str]:
    """The environments, each after the one that it is promoted from."""
    sources = {name: {place.promote_from} - {None} for name, place in policy.environments.items()}
    for name, place in policy.environments.items():
        if place.promote_from is not None and place.promote_from not in sources:
            raise UsageError(
                f"{FILE}: `environments.{name}.promote_from` must be one of: {', '.join(sources)}."
            )
    try:
        return [name for name in TopologicalSorter(sources).static_order() if name]
    except CycleError:
        raise UsageError(
            f"{FILE}: `promote_from` goes in a circle. One environment must come first."
        ) from None
