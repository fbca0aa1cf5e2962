"""Narrowing Maven, which takes its settings from a variable."""

import re
import shlex
from collections.abc import Collection

from otto.model.results import TestResult

_SKIPPED = ("checkstyle", "jacoco", "pmd", "cpd", "spotbugs", "spotless.check", "rat")


def narrowing(only: Collection[TestResult]) -> str:
    """Shell code that narrows Surefire to the classes of these tests, if they are all its own."""
    classes = {test.groups[0] if test.runner == "maven" and test.groups else "" for test in only}
    if not classes or not all(re.fullmatch(r"\w+", name) for name in classes):
        return ""
    # The star takes in nested classes.
    options = [f"-Dtest={','.join(f'{name}*' for name in sorted(classes))}"]
    options += ["-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false"]
    options += [f"-D{plugin}.skip=true" for plugin in _SKIPPED]
    return f'export MAVEN_OPTS="${{MAVEN_OPTS-}} "{shlex.quote(" ".join(options))}; '
