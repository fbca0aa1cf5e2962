"""The runner must still run the tests: make the old ones fail at their last line, and require red.

Exit codes decide. Output only tells which tests have been seen to fail, so that the next round can leave
those alone and ask about the others.
"""

import re
from collections.abc import Collection, Sequence

from otto.gates.expectations import changed_support
from otto.gates.shell import MARKER, Result
from otto.gates.trial import Trial, failed
from otto.model.evidence import Problem
from otto.rules.paths import is_data, is_program
from otto.rules.suite import Case, broken, broken_file
from otto.rules.weakening import Comparison

NAME = "old tests broken on purpose, which must fail"
ROUNDS = 4
SAMPLE = 3  # untouched files, where nothing that they rely on has changed
FILES = 300  # and where something has

Pair = tuple[Case, Case]  # a test on the base and now; one with no name stands for its whole file


def check_runner(trial: Trial, found: Comparison, excused: Collection[str], *, disturbed: bool) -> None:
    """`excused` are the files whose weakening is named already, and which a writer may approve."""
    thorough = bool(changed_support(trial, found))
    pairs = [pair for pair in _pairs(trial, found, thorough) if not {pair[0].path, pair[1].path} & {*excused}]
    if not pairs and not excused:
        trial.unchecked.append(
            "Whether the runner still runs the old tests: none was found. See paths.tests."
        )
    for _ in range(ROUNDS if disturbed else 1):
        if not pairs:
            return
        result = run_broken(trial, trial.commit, [new for _, new in pairs], once=True)
        if not failed(result.check):
            _compare_with_base(trial, pairs, result)
            return
        trial.record(result.check.but(output=""), passed=True)
        if not result.markers:
            return
        pairs = [pair for number, pair in enumerate(pairs) if number not in result.markers]
    if pairs and thorough:
        trial.unchecked.append(
            f"Whether {len(pairs)} of the old tests still run: the runner stops at a failure."
        )


def _pairs(trial: Trial, found: Comparison, thorough: bool) -> list[Pair]:
    seen = {file.path for file in trial.old_tests}
    seen |= {edit.change.path for edit in trial.edits if edit.change.status == "deleted"}
    others = [path for path in trial.workspace.paths(trial.base) if path not in seen]
    others.sort(key=lambda path: path not in trial.roles)  # edited code first, and the tests within it
    pairs = _in_changed_files(trial, found) + _in_other_files(trial, others, thorough)
    if not thorough:  # a script that starts the tests would fail whether they run or not
        pairs = [
            pair for pair in pairs if pair[0].name or pair[0].path not in trial.layout.test_scripts
        ] or pairs
    if pairs or not trial.paths("runner"):
        return pairs
    # With no test to be seen, broken code must do.
    code = [path for path in others if is_program(path) and trial.layout.role(path) == "code"]
    return [(Case(path, "", "", 0, ()),) * 2 for path in code[:FILES]]


def _in_changed_files(trial: Trial, found: Comparison) -> list[Pair]:
    pairs = [(old, new) for old, new in found.kept.items() if broken(old, "") and broken(new, "")]
    after = {file.path: file.rest for file in trial.new_tests}
    for file in trial.old_tests:
        if file.path in found.files and not is_data(file.path) and _stands_alone(file.path, file.cases):
            pairs.append((file.rest, after[found.files[file.path]]))
    return pairs


def _in_other_files(trial: Trial, paths: list[str], thorough: bool) -> list[Pair]:
    pairs: list[Pair] = []
    wanted = FILES if thorough else SAMPLE
    for path in (path for path in paths if _may_hold_tests(trial, path)):
        file = trial.file(trial.base, path)
        now = trial.file(trial.commit, path) if path in trial.roles else file
        cases = [pair for pair in zip(file.cases, now.cases, strict=False) if broken(pair[0], "")]
        cases = cases or ([(file.rest, now.rest)] if _stands_alone(path, file.cases) else [])
        pairs += cases if thorough else cases[:SAMPLE]
        if (wanted := wanted - bool(cases)) == 0:
            trial.unchecked += [f"Whether old tests beyond {FILES} files still run."] * thorough
            break
    return pairs


def _may_hold_tests(trial: Trial, path: str) -> bool:
    if is_data(path) or not (is_program(path) or _stands_alone(path, ())):
        return False
    return path.endswith(".rs") or path in trial.layout.test_scripts or trial.layout.role(path) == "test"


def _stands_alone(path: str, cases: Sequence[Case]) -> bool:
    """A file of tests that can only be broken as a whole: a plain script, or tests of one line each."""
    name = path.rpartition("/")[2].lower()
    if cases:
        return not any(broken(case, "") for case in cases)
    return bool(re.search(r"^test|[._-](test|spec)|\.sh$", name)) and not name.endswith(".rs")


def run_broken(trial: Trial, commit: str, cases: Sequence[Case], *, once: bool = False) -> Result:
    markers = {case: MARKER.format(number) for number, case in enumerate(cases)}
    texts = {}
    for path in {case.path for case in cases}:
        file = trial.file(commit, path)
        text = file.with_cases({c: broken(c, markers[c]) or c.text for c in file.cases if c in markers})
        whole = next((markers[case] for case in cases if case.path == path and not case.name), None)
        texts[path] = broken_file(path, text, whole) if whole else text
    return trial.run(NAME, trial.written(commit, texts), once=once)


def _compare_with_base(trial: Trial, pairs: Sequence[Pair], now: Result) -> None:
    """Green with these tests broken is the change's doing only if the base ran them."""
    before = run_broken(trial, trial.base, [old for old, _ in pairs])
    lost = [new for number, (_, new) in enumerate(pairs) if number in before.markers]
    if now.check.code or not failed(before.check) or not (lost or trial.base_is_green):
        if not any(check.name == NAME for check in trial.checks):
            trial.unchecked.append(
                "Whether the runner still runs the old tests: breaking them changed nothing."
            )
        return
    trial.record(now.check, passed=False)
    names = [str(case) for case in lost or [new for _, new in pairs]]
    suspects = ", ".join(trial.paths("runner") or [*trial.roles][:10])
    text = (
        f"`{trial.test}` no longer runs the old tests to their end, or ignores them: it passes with "
        f"{', '.join(names[:5])}{' and more' * (len(names) > 5)} broken on purpose, unlike on the base. "
        f"Undo whatever skips or silences them. Look at {suspects}."
    )
    trial.problems.append(Problem(rule="runner", text=text, weight="red"))
