"""One way to install and test a project, and how several are joined."""

import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

# Where a runner that Otto has no hook for is told to write its results, in a folder that git ignores.
REPORT = "otto-junit.xml"


@dataclass(frozen=True)
class OptionalPackages:
    """What a project declares and a setup leaves out. Each is given as the arguments of `install`."""

    install: str
    by_name: dict[str, str]
    all_extras: str


@dataclass(frozen=True)
class Stack:
    name: str = "unknown"
    setup: str | None = None
    gates: dict[str, str] = field(default_factory=dict)
    test_report: str | None = None
    reports_tests: bool = True  # False: the runner may be one of which Otto sees the exit code alone
    optional: tuple[OptionalPackages, ...] = ()

    @property
    def test(self) -> str:
        return self.gates["test"]


def each_pair(model: Stack, setups: Iterable[str | None], tests: Sequence[str]) -> list[Stack]:
    """Every test command after the first setup, then every one after the second, and so on."""
    return [
        replace(model, setup=setup, gates={"test": test} | model.gates)
        for setup in dict.fromkeys(setups)
        for test in dict.fromkeys(tests)
    ]


def package_name(requirement: str) -> str:
    """As a registry compares names: typing-extensions for `Typing_Extensions >= 4`."""
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement)[0]).lower()


def steps(*commands: str | None) -> str:
    return " && ".join(filter(None, commands))


def in_folder(stack: Stack, folder: str) -> Stack:
    if not folder:
        return stack
    enter = f"cd {shlex.quote(f'./{folder}' if folder.startswith('-') else folder)}"
    return replace(
        stack,
        name=f"{stack.name} in {folder}",
        setup=stack.setup and f"({steps(enter, stack.setup)})",
        gates={name: steps(enter, command) for name, command in stack.gates.items()},
    )


def joined(stacks: Sequence[Stack]) -> Stack:
    """All of them as one. Each project's tests run even where another's fail."""
    if len(stacks) == 1:
        return stacks[0]
    tests = "".join(f"({stack.test}) || code=$?; " for stack in stacks)
    gates = {"test": f"code=0; {tests}exit $code"}
    for number, stack in enumerate(stacks, 1):
        for name, command in stack.gates.items():
            if name != "test":
                gates[f"{name}-{number}" if name in gates else name] = command
    return Stack(
        name=" and ".join(stack.name for stack in stacks),
        setup=steps(*(stack.setup for stack in stacks)) or None,
        gates=gates,
        test_report=next((stack.test_report for stack in stacks if stack.test_report), None),
        reports_tests=any(stack.reports_tests for stack in stacks),
        optional=tuple(optional for stack in stacks for optional in stack.optional),
    )
