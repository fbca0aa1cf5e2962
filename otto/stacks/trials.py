"""What the run of a candidate on the base showed, and what to try next."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from otto.model.observations import CommandRun
from otto.stacks import diagnosis, python_version, wants
from otto.stacks.stack import Stack, steps

MAX_TRIALS = 8  # for each project
MAX_WITH_MORE_PACKAGES = 3  # trials besides those
_WITHOUT_PROXY = "unset http_proxy https_proxy no_proxy HTTP_PROXY HTTPS_PROXY NO_PROXY"
_PYTEST_FOUND_NONE = 5  # its exit code, and that of unittest


@dataclass(frozen=True)
class Trial:
    stack: Stack
    run: CommandRun

    @property
    def ran(self) -> int:
        return sum(test.status != "skipped" for test in self.run.results.tests)

    @property
    def passed(self) -> int:
        return self.ran - len(self.run.failures)

    @property
    def with_more_packages(self) -> list[Stack]:
        return wants.with_more_packages(self.stack, self.run)

    @property
    def lacking(self) -> int:
        """The files and tests that failed in a way that another setup might mend."""
        failed = [test for test in self.run.failures if re.search(diagnosis.MISSING_PACKAGE, test.message)]
        return len(failed) + len(self.run.results.not_loaded)

    @property
    def misses_a_package(self) -> bool:
        messages = [*self.run.results.not_loaded.values(), *(test.message for test in self.run.failures)]
        return any(re.search(diagnosis.MISSING_PACKAGE, message) for message in messages)

    @property
    def found_no_tests(self) -> bool:
        if self.run.setup_failed or self.ran or not self.stack.reports_tests:
            return False
        return self.run.check.code in (0, _PYTEST_FOUND_NONE)

    @property
    def works(self) -> bool:
        return self.run.check.passed and not self.found_no_tests

    @property
    def may_mind_the_proxy(self) -> bool:
        """Tests of HTTP often fail where a proxy is named, as it is in the sandbox."""
        if self.misses_a_package or self.stack.test.startswith(_WITHOUT_PROXY):
            return False
        if self.works:  # a few failures are worth another run only if they point that way
            return any("proxy" in f"{test.id} {test.message}".lower() for test in self.run.failures)
        return bool(self.run.failures)

    @property
    def cannot_be_bettered(self) -> bool:
        return self.works and not (self.lacking or self.may_mind_the_proxy or self.with_more_packages)

    @property
    def summary(self) -> str:
        check = self.run.check
        if self.run.setup_failed:
            return f"setup exits {check.code}"
        if self.run.timed_out:
            return "the tests ran out of time"
        if self.found_no_tests:
            return "no test ran"
        if not self.ran:
            return f"the test command exits {check.code}" if check.code else "passed, by its exit code alone"
        parts = [f"{self.ran:,} {'test' if self.ran == 1 else 'tests'} ran"]
        if self.run.failures:
            parts.append(f"{len(self.run.failures):,} failed")
        if self.run.results.not_loaded:
            parts.append(f"files not loaded: {len(self.run.results.not_loaded):,}")
        if not self.works and len(parts) == 1:
            parts.append(f"but the command exits {check.code}")
        return ", ".join(parts)


def best(trials: Sequence[Trial]) -> Trial:
    """The one to work with or, if none will do, the one that came furthest. The earlier wins a tie."""
    if counting := [trial for trial in trials if counts(trial, trials)]:
        return min(counting, key=lambda trial: (trial.lacking, -trial.passed, len(trial.run.failures)))
    failed = [trial for trial in trials if not trial.works]
    return max(failed, key=lambda trial: (trial.ran, not trial.run.setup_failed))


def counts(trial: Trial, trials: Sequence[Trial]) -> bool:
    """A suite that failed in an earlier trial is not mended by running less of it."""
    earlier = takewhile(lambda other: other is not trial, trials)
    return trial.works and all(
        trial.ran >= other.ran for other in earlier if other.run.failures or other.lacking
    )


def next_candidate(candidates: Sequence[Stack], trials: Sequence[Trial]) -> Stack | None:
    if any(trial.run.timed_out for trial in trials):
        return None
    return _next_of_the_list(candidates, trials) or _next_with_more_packages(candidates, trials)


def _next_with_more_packages(candidates: Sequence[Stack], trials: Sequence[Trial]) -> Stack | None:
    tried = {trial.stack.setup for trial in trials}
    if len(tried - {stack.setup for stack in candidates}) >= MAX_WITH_MORE_PACKAGES:
        return None
    return next((stack for stack in best(trials).with_more_packages if stack.setup not in tried), None)


def _next_of_the_list(candidates: Sequence[Stack], trials: Sequence[Trial]) -> Stack | None:
    if len(trials) >= MAX_TRIALS:
        return None
    was_without_proxy = any(trial.stack.test.startswith(_WITHOUT_PROXY) for trial in trials)
    if trials and trials[-1].may_mind_the_proxy and not was_without_proxy:
        stack = trials[-1].stack
        return replace(stack, gates=stack.gates | {"test": steps(_WITHOUT_PROXY, stack.test)})
    counting = [trial for trial in trials if counts(trial, trials)]
    # What two setups lack is not to be had.
    if any(not trial.lacking for trial in counting) or len({trial.stack.setup for trial in counting}) >= 2:
        return None
    left = (stack for stack in candidates if not _is_ruled_out(stack, trials))
    return next(left, None)


def _is_ruled_out(stack: Stack, trials: Sequence[Trial]) -> bool:
    same_name = (trial for trial in trials if trial.stack.name == stack.name)
    if any(python_version.has_failed(trial.run.check.output) for trial in same_name):
        return True
    same_setup = [trial for trial in trials if trial.stack.setup == stack.setup]
    if any(trial.run.setup_failed or trial.stack.test == stack.test for trial in same_setup):
        return True
    # Where the tests ran with nothing missing, another setup gets one chance to mend failures, and no more.
    same_test = [trial for trial in trials if trial.stack.test == stack.test]
    complete = [trial for trial in same_test if trial.ran and not trial.misses_a_package]
    return len(complete) >= 2 or any(not trial.run.failures and not trial.lacking for trial in complete)


def passed_over(chosen: Trial, trials: Sequence[Trial]) -> list[str]:
    """A sentence for each way in which the chosen candidate may check less than another would."""
    return [*_likelier_command(chosen, trials), *_more_packages(chosen, trials)]


def _more_packages(chosen: Trial, trials: Sequence[Trial]) -> list[str]:
    failed = [trial for trial in trials if not trial.works and trial.stack in chosen.with_more_packages]
    if not chosen.works or not failed:
        return []
    return [f"Tests that may want more packages: with those on the base, {failed[0].summary}."]


def _likelier_command(chosen: Trial, trials: Sequence[Trial]) -> list[str]:
    likeliest = trials[0].stack.test
    failed = [trial for trial in trials if trial.stack.test == likeliest and not trial.run.setup_failed]
    if not failed or chosen.stack.test.endswith(likeliest.rpartition(" && ")[2].removeprefix("poetry run ")):
        return []
    return [f"What only `{likeliest}` checks: on the base, {failed[-1].summary}."]
