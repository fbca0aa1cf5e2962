"""What a test runner reported, test by test."""

from typing import Literal

from otto.model.record import Record

Status = Literal["passed", "failed", "errored", "skipped"]
FAILING: frozenset[Status] = frozenset({"failed", "errored"})
RUST_DOC_TESTS = ("doc tests",)  # their `groups`


class TestResult(Record):
    """One test, or one row of a table of tests, in one run."""

    id: str  # unique in its run, and as the runner's users would write it
    status: Status  # an expected failure is "skipped"; one that began and never ended is "errored"
    runner: str
    # From the repository's root: its file. For Go its package's folder, which may be ".".
    # For Cargo its target's root file.
    path: str = ""
    groups: tuple[str, ...] = ()  # the classes, modules or `describe` blocks around it, outermost first
    name: str  # its function's name or its title. The rows and subtests of one function share it.
    seconds: float = 0  # 0 where the runner does not say, as Cargo does not. A test's includes its subtests'.
    message: str = ""  # one line on why it did not pass

    @property
    def family(self) -> tuple[str, tuple[str, ...], str]:
        """The same for all rows of one test."""
        return self.path, self.groups, self.name


class Results(Record):
    tests: tuple[TestResult, ...] = ()
    # Files or packages that could not be imported or compiled, by `path`, each with one line on why.
    not_loaded: dict[str, str] = {}
    counted: int | None = None  # where nothing is reported: how many tests ran, if the output says so

    @property
    def reported(self) -> bool:
        """False if no runner that Otto knows took part."""
        return bool(self.tests or self.not_loaded)
