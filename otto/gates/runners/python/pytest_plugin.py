"""Records and narrows a pytest run. Under xdist each worker records its own tests."""

from __future__ import annotations

import os
import re
from typing import Any, Generator

import pytest

from .environment import add_hooks
from .report import (
    ALTERED,
    FORGIVING,
    NARROWED,
    Entry,
    Family,
    describe,
    from_root,
    not_imported,
    not_loaded,
    wanted,
    with_folders,
    worst,
)

WORTH_WORKERS = 50  # test functions
Wrapper = Generator[None, Any, None]


def register(config: Any) -> None:
    config.pluginmanager.register(Recorder(), "otto-recorder")
    if FORGIVING:
        config.pluginmanager.register(Forgiver(), "otto-forgiver")
    if ALTERED:
        config.pluginmanager.register(WithoutCoverage(), "otto-without-coverage")
    if NARROWED:
        modern = hasattr(pytest, "version_tuple")  # since 7.0, which renamed a hook's argument
        config.pluginmanager.register(Narrower() if modern else OldNarrower(), "otto-narrower")


class Recorder:
    def __init__(self) -> None:
        self._entry: Entry | None = None
        self._outcomes: list[tuple[str, str]] = []
        self._seconds = 0.0
        self._families: dict[Any, Family] = {}
        self._would_have_stopped = False
        self._stops_at_collection_errors = False

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self) -> Wrapper:
        outcome = yield
        error = outcome.excinfo[1] if outcome.excinfo else None
        if error and hasattr(error, "path"):
            conftest, message = from_root(error.path), describe(error.__cause__ or error)
            not_loaded(conftest, message)
            for family in wanted("pytest"):
                not_loaded(family.path, message)

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: Any) -> None:
        config.option.maxfail = 0
        config.option.stepwise = False
        self._stops_at_collection_errors = not config.option.continue_on_collection_errors
        config.option.continue_on_collection_errors = True

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: Any) -> None:
        if session.config.pluginmanager.has_plugin("dsession"):  # this process only starts the workers
            add_hooks(os.environ)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Wrapper:
        outcome = yield
        if outcome.excinfo or outcome.get_result().passed:
            return
        report, path = outcome.get_result(), _path(collector)
        if report.failed:
            not_imported("pytest", path, _message(report))
            self._would_have_stopped = self._stops_at_collection_errors
        else:  # as by importorskip. Each of xdist's workers collects the file.
            Entry("pytest", path, Family(path, (), path), key=path).end("skipped", _message(report))

    def pytest_itemcollected(self, item: Any) -> None:
        # Now, since a fixture may later replace the file system.
        self._families[item] = _family(item)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Wrapper:
        family = self._families.get(item) or _family(item)
        self._entry = Entry("pytest", "::".join([family.path, *family.groups, item.name]), family).begin()
        self._outcomes, self._seconds = [], 0
        outcome = yield
        if self._outcomes and not outcome.excinfo:
            self._entry.end(*worst(self._outcomes), self._seconds)
        self._entry = None

    def pytest_runtest_logreport(self, report: Any) -> None:
        if not self._entry:
            return
        if report.outcome == "rerun":
            self._outcomes = []
            return
        outcome = _status(report), _message(report)
        if hasattr(report, "context"):
            self._entry.row(_subtest_label(report.context)).end(*outcome, report.duration)
            if report.failed:
                self._outcomes.append(outcome)
        else:
            self._seconds += report.duration
            # With --setup-only a test is set up and never called, which is no pass.
            if report.when == "call" or not report.passed:
                self._outcomes.append(outcome)

    def pytest_sessionfinish(self, session: Any) -> None:
        if (
            self._would_have_stopped
            and session.exitstatus == 1
            and not hasattr(session.config, "workerinput")
        ):
            session.exitstatus = 2  # as it would be if the other tests had not been run


class Forgiver:
    """Counts for itself, since pytest-cov adds a missed threshold to the session's failed tests."""

    def __init__(self) -> None:
        self._failed = False
        self._interrupted = False

    def pytest_collectreport(self, report: Any) -> None:
        self._failed |= report.failed

    def pytest_runtest_logreport(self, report: Any) -> None:
        self._failed |= report.failed

    def pytest_keyboard_interrupt(self) -> None:
        self._interrupted = True  # also by pytest.exit, which may give any code

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        if exitstatus == 1 and self._failed and not self._interrupted:
            session.exitstatus = 0


class WithoutCoverage:
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Wrapper:
        early_config.known_args_namespace.cov_source = []  # pytest-cov then stays out
        yield


class BaseNarrower:
    def __init__(self) -> None:
        self._wanted = wanted("pytest")
        self._paths = with_folders(self._wanted)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> Wrapper:
        if len(self._wanted) < WORTH_WORKERS and getattr(config.option, "numprocesses", None):
            config.option.numprocesses = 0
            config.option.dist = "no"
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection(self, session: Any) -> Wrapper:
        # What the command names is collected without asking pytest_ignore_collect.
        session.config.args[:] = [word for word in session.config.args if not self._names_another(word)]
        yield

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, config: Any, items: list[Any]) -> None:
        kept = {item: _family(item) in self._wanted for item in items}
        config.hook.pytest_deselected(items=[item for item in items if not kept[item]])
        items[:] = [item for item in items if kept[item]]

    def pytest_sessionfinish(self, session: Any) -> None:
        if session.exitstatus == 5:  # no tests: they may be those of the command's next step
            session.exitstatus = 0

    def _names_another(self, argument: str) -> bool:
        path = str(argument).partition("::")[0]
        return (
            os.path.exists(path)
            and from_root(os.path.realpath(path)) not in self._paths
            and self._ignores(path)
        )

    def _ignores(self, path: Any) -> bool:
        # Before pytest 8, a package is collected through its __init__.py.
        if os.path.basename(path) == "__init__.py" and not hasattr(pytest, "Dir"):
            path = os.path.dirname(path)
        return from_root(path) not in self._paths


class Narrower(BaseNarrower):
    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
        return self._ignores(collection_path) or None


class OldNarrower(BaseNarrower):
    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, path: Any) -> bool | None:
        return self._ignores(path) or None


def _path(node: Any) -> str:
    return from_root(getattr(node, "path", None) or node.fspath)


def _family(item: Any) -> Family:
    groups: list[str] = []
    for node in item.listchain()[:-1]:
        is_file_or_folder = "::" not in node.nodeid
        if not is_file_or_folder and node.name != "()":
            groups.append(node.name)
    return Family(_path(item), tuple(groups), getattr(item, "originalname", None) or item.name)


def _status(report: Any) -> str:
    if report.failed:
        return "failed" if report.when == "call" else "errored"
    return "skipped" if report.skipped or hasattr(report, "wasxfail") else "passed"


def _message(report: Any) -> str:
    if hasattr(report, "wasxfail"):
        return f"Expected to fail. {report.wasxfail}"
    if report.passed:
        return ""
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[-1])
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash:
        return re.sub(r"^assert ", "AssertionError: assert ", crash.message)
    text = str(report.longrepr)
    marked = (
        re.findall(r"^E +(\w[\w.]*(?:Error|Exception)\b.*)", text, re.M)
        or re.findall(r"^E +(.*)", text, re.M)[:1]
    )
    doctest = re.search(r"^(Expected|UNEXPECTED EXCEPTION).*?(?=\n\n|\nTraceback|\Z)", text, re.M | re.S)
    if marked:
        return str(marked[-1])
    return doctest[0] if doctest else text


def _subtest_label(context: Any) -> str:
    parts = [f"[{context.msg}]"] if isinstance(context.msg, str) else []
    # pytest 9 has already turned each value into its repr.
    values = [f"{name}={value}" for name, value in sorted(context.kwargs.items())]
    if values:
        parts.append(f"({', '.join(values)})")
    return " ".join(parts) or "(<subtest>)"
