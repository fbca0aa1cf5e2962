"""No weakening: old tests may fail on the new code only where an edit to them rejects the old code."""

import re
from collections.abc import Mapping

from otto.gates.trial import Trial, failed
from otto.model.evidence import Check
from otto.rules.suite import Case, TestFile, indent, is_code
from otto.rules.weakening import Comparison, body, tokens

ALONE = 4  # edited tests that are tried one by one; any further ones are tried together
_PATCHES = re.compile(r"setattr|\.start\(|exit\b|TestMain|\binit\(", re.I)
_ASSIGNS_INTO = re.compile(r"^[ \t]*(\w+)(?:\.\w+|\[.*\])+\s*=[^=]", re.M)
_MAKES = re.compile(r"\b(\w+) :?= (?:new )?(?![\w.]*(?:require|import))[\w.]+\(")


def disturbs_old_tests(trial: Trial, found: Comparison) -> bool:
    """False where tests were only added, in a new file or an old one, and keep off what all tests share."""
    before, kept = {file.path: file for file in trial.old_tests}, set(found.kept.values())
    if changed_support(trial, found) or before.keys() - {file.path for file in trial.new_tests}:
        return True
    for file in trial.new_tests:
        added = [case for case in file.cases if case not in kept]
        old = before.get(file.path)
        if old and not _only_gained(old, file, added):
            return True
        if _patches("\n".join(case.text for case in added) if old else file.text):
            return True
    return False


def check_expectations(trial: Trial, found: Comparison, *, weakened: bool) -> None:
    if gone := [file.path for file in trial.old_tests if file.path not in found.files]:
        trial.notices.append(f"Files of the tests were removed: {', '.join(gone[:10])}.")
    if weakened:
        trial.unchecked.append("The old tests on the new code: some of them are weakened.")
    if weakened or not (failure := _old_tests_fail(trial)):
        _note_rewritten(trial, found.edited)
        return
    said = len(trial.problems)
    real = [_try_edits(trial, group, failure) for group in _groups(found.edited)]
    if not any(real) or not _others_pass(trial, found.edited):
        _try_support(trial, changed_support(trial, found), failure, blamed=len(trial.problems) > said)
    trial.record(failure, passed=len(trial.problems) == said)


def changed_support(trial: Trial, found: Comparison) -> list[str]:
    """Whatever changed that old tests rely on: helpers, data, imports and the runner's configuration."""
    new = {file.path: file for file in trial.new_tests}
    paths = [*trial.paths("runner"), *(path for path in new if path.endswith("conftest.py"))]
    paths += [path for path, file in new.items() if not file.cases and path not in found.files.values()]
    for old in trial.old_tests:
        now = new.get(found.files.get(old.path, ""))
        if not now or not old.cases or body(old.rest) != body(now.rest) or _imports_changed(old, now):
            paths.append(old.path)
    return list(dict.fromkeys(paths))


def _patches(text: str) -> bool:
    """Whether tests may change something other than the objects that they make themselves."""
    return bool(_PATCHES.search(text) or set(_ASSIGNS_INTO.findall(text)) - {"self", *_MAKES.findall(text)})


def _only_gained(old: TestFile, new: TestFile, added: list[Case]) -> bool:
    without = new.with_cases(dict.fromkeys(added, ""))
    if [*filter(is_code, without.split("\n"))] != [*filter(is_code, old.text.split("\n"))]:
        return False
    # Where brackets end a test, a new one could be left open so as to swallow those that follow it.
    return new.path.endswith(".py") or list(new.cases[len(old.cases) :]) == added


def _old_tests_fail(trial: Trial) -> Check | None:
    """Their run on the new code, if it fails and the change is to blame."""
    if not trial.paths("code", "manifest"):
        return None
    check = trial.run("old tests on the new code", trial.mix(code=trial.commit, tests=trial.base)).check
    if failed(check) and trial.base_is_green:
        return check
    if check.passed:
        trial.record(check)
    else:
        trial.unchecked.append(
            "Whether edits to old tests reject the old code: the old tests could not pass."
        )
    return None


def _groups(edited: Mapping[Case, Case]) -> list[dict[Case, Case]]:
    pairs = list(edited.items())
    return [dict(group) for group in [*([pair] for pair in pairs[:ALONE]), pairs[ALONE:]] if group]


def _try_edits(trial: Trial, edits: Mapping[Case, Case], old: Check) -> bool:
    """Whether these edits are a real change of expectation."""
    texts = _rewritten(trial.old_tests, {was: _placed(now, was) for was, now in edits.items()})
    tree = trial.mix(code=trial.base, tests=trial.base, texts=texts)
    check = trial.run("edited tests on the old code", tree, trial.narrowed(texts)).check
    if failed(check):
        trial.record(check, passed=True)
        trial.notices.append(f"Changed expectation: {_named(edits)}.")
        return True
    texts = _rewritten(trial.new_tests, {now: _placed(was, now) for was, now in edits.items()})
    undone = trial.run("those edits undone", trial.written(trial.commit, texts), trial.narrowed(texts)).check
    if undone.passed:
        _note_rewritten(trial, edits)
        return False
    trial.record(check, passed=False)
    trial.hold(
        f"{_named(edits)} was loosened: as it stood it fails on the new code, and as edited it accepts "
        "the old code too. Fix the code, or make the test state the new behaviour exactly.",
        (undone if failed(undone) else old).output,
    )
    return False


def _others_pass(trial: Trial, edited: Mapping[Case, Case]) -> bool:
    """Whether the tests that nobody edited pass on the new code, with everything around them as it was."""
    updated = {was: _placed(now, was) for was, now in edited.items()}
    # An edited test may need a new helper or import. Then it is left out instead.
    removed = {was: " " * indent(was.text) + ("pass" if was.path.endswith(".py") else "") for was in edited}
    for cases in (updated, removed):
        tree = trial.mix(code=trial.commit, tests=trial.base, texts=_rewritten(trial.old_tests, cases))
        check = trial.run("the other old tests on the new code", tree).check
        if check.passed or (cases is removed and check.code == 5):  # Python's runners: no test is left
            return trial.record(check, passed=True).passed
    return False


def _try_support(trial: Trial, support: list[str], old: Check, *, blamed: bool) -> None:
    """An old test that fails on the new code was not edited, so something around it must explain that."""
    if support:
        texts = {file.path: text for file in trial.old_tests if (text := _old_cases_in_new_file(trial, file))}
        helpers = [path for path in support if trial.layout.role(path) != "code"]
        tree = trial.written(trial.workspace.overlay(trial.base, trial.commit, helpers), texts)
        check = trial.run("edited helpers and data on the old code", tree).check
        if failed(check):
            trial.record(check, passed=True)
            trial.notices.append(f"Changed expectation, in what the tests rely on: {', '.join(support)}.")
            return
    if not blamed:
        where = f" The edits to {', '.join(support)} hide that." if support else ""
        text = f"Old tests fail on the new code, and no edit to them rejects the old code.{where}"
        trial.hold(f"{text} Fix the code.", old.output)


def _old_cases_in_new_file(trial: Trial, old: TestFile) -> str | None:
    """The file as edited, but with its tests as they were and no import that only new tests need."""
    new = next((file for file in trial.new_tests if file.path == old.path), None)
    if not new or not old.cases or trial.layout.role(old.path) == "code":
        return None
    was = {(case.scope, case.name): case.text for case in old.cases}
    text = new.with_cases({case: was.get((case.scope, case.name), "") for case in new.cases})
    if new.imports and not _imports_changed(old, new):
        for statement in new.imports:
            text = text.replace(statement, "\n".join(old.imports) if statement == new.imports[0] else "", 1)
    return text


def _imports_changed(old: TestFile, new: TestFile) -> bool:
    """True unless imports were only added."""
    return not set(tokens("\n".join(old.imports))) - set("()") <= set(tokens("\n".join(new.imports)))


def _rewritten(files: list[TestFile], cases: Mapping[Case, str]) -> dict[str, str]:
    own = {file: {case: cases[case] for case in file.cases if case in cases} for file in files}
    return {file.path: file.with_cases(texts) for file, texts in own.items() if texts}


def _placed(case: Case, place: Case) -> str:
    """A test's text at the indentation of the test that it stands in for."""
    margin, own = place.lines[0][: indent(place.lines[0])], case.lines[0][: indent(case.lines[0])]
    return "\n".join(margin + line.removeprefix(own) for line in case.lines) if margin != own else case.text


def _note_rewritten(trial: Trial, edits: Mapping[Case, Case]) -> None:
    if edits:
        trial.notices.append(f"Existing tests were edited: {_named(edits)}.")


def _named(edits: Mapping[Case, Case]) -> str:
    names = [str(case) for case in edits.values()]
    return ", ".join(names[:10]) + (f" and {len(names) - 10} more" if len(names) > 10 else "")
