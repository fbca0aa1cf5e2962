"""Maven, which takes its settings from a variable."""

import re
import shlex
from collections.abc import Collection

from otto.model.results import TestResult

_SKIPPED = ("checkstyle", "jacoco", "pmd", "cpd", "spotbugs", "spotless.check", "rat")


def settings(only: Collection[TestResult], *, forgiving: bool, altered: bool) -> str:
    """Shell code that sets the variable."""
    options = _narrowing(only)
    if forgiving:
        options.append("-Dmaven.test.failure.ignore=true")
    if altered:
        options += [f"-D{plugin}.skip=true" for plugin in _SKIPPED]
    if not options:
        return ""
    return f'export MAVEN_OPTS="${{MAVEN_OPTS-}} "{shlex.quote(" ".join(options))}; '


def _narrowing(only: Collection[TestResult]) -> list[str]:
    """Options that narrow Surefire to the classes of these tests, if they are all its own."""
    classes = {test.groups[0] if test.runner == "maven" and test.groups else "" for test in only}
    if not classes or not all(re.fullmatch(r"\w+", name) for name in classes):
        return []
    # The star takes in nested classes.
    tests = ",".join(f"{name}*" for name in sorted(classes))
    return [f"-Dtest={tests}", "-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false"]
