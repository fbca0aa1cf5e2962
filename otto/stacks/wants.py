"""Tests that did not run for want of a package, and the setups that would bring it.

What a test says only chooses among the packages that the project declares. It never names one to install.
"""

import re
from dataclasses import replace

from otto.model.observations import CommandRun
from otto.stacks import diagnosis
from otto.stacks.stack import OptionalPackages, Stack, package_name, steps

_LACKS_SOMETHING = r"""(?ix)could\ not\ import|cannot\ import|not\ (installed|available|importable)
    |unavailable|\b(module|package|library|extra)\b.*\b(missing|required|needed|not\ found)"""
_IS_THE_PLATFORM = r"(?i)\b(windows|win32|linux|mac ?os|darwin|posix|unix|platform|pypy|cpython|python ?\d)"


def with_more_packages(stack: Stack, run: CommandRun) -> list[Stack]:
    """First with the packages that those tests name. Then, if one lacks something else, with all extras."""
    if not stack.setup:  # the policy states it
        return []
    reasons = _reasons(run)
    words = {package_name(word) for reason in reasons for word in re.findall(r"\w[\w-]*", reason)}
    found = [_with_named(stack, words)]
    if any(map(_lacks_a_package, reasons)):
        found.append(_with_all_extras(stack))
    return [each for each in found if each.setup != stack.setup]


def _reasons(run: CommandRun) -> set[str]:
    """Why tests were skipped, and the imports that failed."""
    skipped = {test.message for test in run.results.tests if test.status == "skipped"}
    errors = {*run.results.not_loaded.values(), *(test.message for test in run.failures)}
    return {reason for reason in skipped if not reason.startswith("Expected to fail")} | {
        error for error in errors if re.search(diagnosis.MISSING_PACKAGE, error)
    }


def _lacks_a_package(reason: str) -> bool:
    if re.search(diagnosis.MISSING_PACKAGE, reason):
        return True
    return bool(re.search(_LACKS_SOMETHING, reason)) and not re.search(_IS_THE_PLATFORM, reason)


def _with_named(stack: Stack, words: set[str]) -> Stack:
    setup, left = stack.setup, []
    for optional in stack.optional:
        # PyYAML is imported as yaml, and python-dateutil as dateutil.
        named = [name for name in optional.by_name if words & {name, re.sub(r"^(python-|py)", "", name)}]
        setup = steps(setup, _install(optional, [optional.by_name[name] for name in named]))
        others = {name: arguments for name, arguments in optional.by_name.items() if name not in named}
        left.append(replace(optional, by_name=others))
    return replace(stack, setup=setup, optional=tuple(left))


def _with_all_extras(stack: Stack) -> Stack:
    setup = steps(stack.setup, *(_install(optional, [optional.all_extras]) for optional in stack.optional))
    return replace(
        stack, setup=setup, optional=tuple(replace(each, all_extras="") for each in stack.optional)
    )


def _install(optional: OptionalPackages, arguments: list[str]) -> str | None:
    return " ".join([optional.install, *dict.fromkeys(arguments)]) if any(arguments) else None
