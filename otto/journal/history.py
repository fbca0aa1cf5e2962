"""Finding, among the kept logs, the runs that a person means."""

from collections.abc import Collection, Iterator
from pathlib import Path

from otto.journal.log import is_running, read, runs
from otto.journal.report import Report
from otto.journal.words import LogEvent

DEMO_PAGE = "otto-demo-"  # how its name begins, among the temporary files


def report_of(path: Path) -> Report:
    running = is_running(path)  # asked first: a run that ends meanwhile has its last event by then
    return Report(events=read(path), running=running)


def of_repositories(paths: list[Path], repos: Collection[str]) -> list[Path]:
    """All of them, if no repository is named."""
    wanted = {repo.lower() for repo in repos}
    return [path for path in paths if not wanted or _start(path).get("repo", "").lower() in wanted]


def latest_batch(paths: list[Path]) -> list[Path]:
    """The latest run in which something happened, with the same command's runs on other repositories."""
    latest = next(_eventful(paths), paths[-1])
    batch = _start(latest).get("batch")
    if not batch:
        return [latest]
    by_repo: dict[str, list[Path]] = {}
    for path in paths:
        if (start := _start(path)).get("batch") == batch:
            by_repo.setdefault(start["repo"], []).append(path)
    return sorted(next(_eventful(logs), logs[-1]) for logs in by_repo.values())


def last_runs(home: Path, repo: str) -> list[Report]:
    """On this machine, oldest first: back to the last one that took a ticket. Dry runs do not count."""
    found: list[Report] = []
    for path in reversed(runs(home)):
        start = _start(path)
        if start.get("repo", "").lower() == repo.lower() and not start.get("dry_run"):
            found.insert(0, report_of(path))
            if found[0].tickets:
                break
    return found


def _start(path: Path) -> LogEvent:
    return next(read(path), {})


def _eventful(paths: list[Path]) -> Iterator[Path]:
    """Newest first."""
    return (path for path in reversed(paths) if _start(path) and report_of(path).eventful)
