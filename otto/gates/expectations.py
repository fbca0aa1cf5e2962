"""No weakening: old tests may fail on the new code only where an edit to them rejects the old code."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from otto.gates.trial import Trial, failed
from otto.model.evidence import Check
from otto.rules.paths import is_data
from otto.rules.suite import Case, TestFile, imported, indent, is_code, without_new, words
from otto.rules.weakening import Comparison, body, edited_around, in_use, lost_rows

ALONE = 4  # edited tests that are tried one by one; any further ones are tried together
_PATCHES = re.compile(r"setattr|\.start\(|exit\b|TestMain|\binit\(", re.I)
_SCRIPT = re.compile(r"(?:(?:^|/)test[_-][^/]*|[._-]test)\.sh$")  # a test that is a whole file
_WRITES = re.compile(r">(?!&|\s*/dev/null)|\b(?:cp|mv|ln|rm|tee|sed|git|export|cd)\b|\(\)")
_ASSIGNS_INTO = re.compile(r"^[ \t]*(\w+)(?:\.\w+|\[.*\])+\s*=[^=]", re.M)
_MAKES = re.compile(r"\b(\w+) :?= (?:new )?(?![\w.]*(?:require|import))[\w.]+\(")


def disturbs_old_tests(trial: Trial, found: Comparison) -> bool:
    """False where tests were only added, in a new file or an old one, and keep off what all tests share."""
    before, kept = {file.path: file for file in trial.old_tests}, set(found.kept.values())
    if changed_support(trial, found) or before.keys() - {file.path for file in trial.new_tests}:
        return True
    for file in trial.new_tests:
        old = before.get(file.path)
        if old and not _only_gained(old, file, [case for case in file.cases if case not in kept]):
            return True
    return _adds_a_patch(trial)


def check_expectations(trial: Trial, found: Comparison, *, weakened: bool) -> None:
    if gone := [file.path for file in trial.old_tests if file.path not in found.files]:
        trial.notices.append(f"Files of the tests were removed: {', '.join(gone[:10])}.")
    if weakened:
        trial.unchecked.append("The old tests on the new code: some of them are weakened.")
    explained: Sequence[str] = ()
    if weakened or not (failure := _old_tests_fail(trial)):
        _note_rewritten(trial, found.edited)
    else:
        said = len(trial.problems)
        real = [_try_edits(trial, found, group, failure) for group in _groups(found.edited)]
        if not _gate_ran_the_others(trial, found) and not (any(real) and _others_pass(trial, found.edited)):
            explained = _try_support(
                trial, changed_support(trial, found), failure, len(trial.problems) > said
            )
        trial.record(failure, passed=len(trial.problems) == said)
    pairs = [(old, new) for old, new in _heirs(trial, found).items() if old.path not in explained]
    if edited := [old.path for old, new in pairs if edited_around(old, new) or _imports_changed(old, new)]:
        trial.notices.append(f"What existing tests rely on was edited: {', '.join(edited)}.")
    elsewhere = "\n".join(file.text for file in trial.new_tests)
    for old, new in pairs:
        if not weakened and lost_rows(old, new, elsewhere):
            trial.hold(f"{old.path} lost a row of its cases. Put it back.")


def may_be_vaguer(trial: Trial, found: Comparison, old: Case) -> bool:
    """A test that has become less exact still states something if it rejects the old code."""
    if old not in found.edited or len(found.edited) > 3 * ALONE or not trial.paths("code"):
        return False
    if rejects := trial.base_is_green and failed(_on_old_code(trial, found, {old: found.edited[old]})):
        trial.notices.append(f"Less exact than it was: {found.edited[old]}.")
    return rejects


def changed_support(trial: Trial, found: Comparison) -> list[str]:
    """Whatever changed that old tests rely on: helpers, data, imports and the runner's configuration."""
    new, heirs = {file.path: file for file in trial.new_tests}, _heirs(trial, found)
    paths = [*trial.paths("runner"), *(path for path in new if path.endswith("conftest.py"))]
    paths += [
        path
        for path, file in new.items()
        if not (file.cases or path in found.files.values())
        and not (_SCRIPT.search(path) and not _WRITES.search(file.text))
    ]
    for old in trial.old_tests:
        now = heirs.get(old)
        same = now and body(old.rest) == body(without_new(now.rest, in_use(old, found)))
        if not (now and same and old.cases) or _imports_changed(old, now):
            paths.append(old.path)
    return list(dict.fromkeys(paths))


def _heirs(trial: Trial, found: Comparison) -> dict[TestFile, TestFile]:
    new = {file.path: file for file in trial.new_tests}
    return {old: new[found.files[old.path]] for old in trial.old_tests if old.path in found.files}


def _gate_ran_the_others(trial: Trial, found: Comparison) -> bool:
    """Whether `test` passed with the unedited tests as they were, and nothing but harmless ones beside them.

    By themselves they can still fail, as they do under a threshold of coverage.
    """
    stayed = all(
        (found.files.get(was.path), was.scope) == (now.path, now.scope)
        and (was in found.edited or was.lines == now.lines)
        for was, now in found.kept.items()
    ) and all(
        _code(old.rest.text) == _code(without_new(new.rest, in_use(old, found)).text)
        for old, new in _heirs(trial, found).items()
    )
    return stayed and not (found.dropped or changed_support(trial, found) or _adds_a_patch(trial))


def _code(text: str) -> list[str]:
    return [*filter(is_code, text.split("\n"))]


def _adds_a_patch(trial: Trial) -> bool:
    before = {file.path: Counter(file.text.split("\n")) for file in trial.old_tests}
    gained = (Counter(file.text.split("\n")) - before.get(file.path, Counter()) for file in trial.new_tests)
    return any(_patches("\n".join(lines)) for lines in gained)


def _patches(text: str) -> bool:
    """Whether tests may change something other than the objects that they make themselves."""
    return bool(_PATCHES.search(text) or set(_ASSIGNS_INTO.findall(text)) - {"self", *_MAKES.findall(text)})


def _only_gained(old: TestFile, new: TestFile, added: list[Case]) -> bool:
    without = new.with_cases(dict.fromkeys(added, ""))
    if _code(_with_imports(without, new, ())) != _code(_with_imports(old.text, old, ())):
        return False
    # Where brackets end a test, a new one could be left open so as to swallow those that follow it.
    return new.path.endswith(".py") or list(new.cases[len(old.cases) :]) == added


def _old_tests_fail(trial: Trial) -> Check | None:
    """Their run on the new code, if it fails and the change is to blame."""
    if not trial.paths("code", "manifest"):
        return None
    check = trial.run(
        "old tests, unedited, on the new code", trial.mix(code=trial.commit, tests=trial.base)
    ).check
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


def _on_old_code(trial: Trial, found: Comparison, edits: Mapping[Case, Case]) -> Check:
    """Run the old tests with these edits. They get the new names that they use, or those would fail them."""
    texts, needs = {}, set[str]()
    for old in trial.old_tests:
        if not (own := {was: _placed(edits[was], was) for was in old.cases if was in edits}):
            continue
        new, known = _heirs(trial, found).get(old, old), words(old.text)
        file, names = old, words("\n".join(own.values())) - known
        if names & words(new.rest.text) and trial.layout.role(old.path) != "code":
            file, names = new, names | (words(new.rest.text) - known)
            own = dict.fromkeys(new.cases, "") | {
                now: _placed(edits.get(was, was), now) for was, now in found.kept.items() if now in new.cases
            }
        homes = [home for home in trial.new_tests if set(home.cases) & set(edits.values())]
        gained = [s for home in homes for s in home.imports if s not in old.imports]
        extra = [statement for statement in gained if names & words(statement) or "*" in statement]
        imports = [*(s for s in old.imports if not imported([s]) <= imported(extra)), *extra]
        texts[old.path] = _with_imports(file.with_cases(own), file, imports)
        needs |= names
    helpers = [f for f in trial.new_tests if not (f.cases or is_data(f.path)) and needs & words(f.text)]
    tree = trial.mix(code=trial.base, tests=trial.base, texts={f.path: f.text for f in helpers} | texts)
    return trial.run("edited tests on the old code, which must fail", tree, trial.narrowed(texts)).check


def _try_edits(trial: Trial, found: Comparison, edits: Mapping[Case, Case], old: Check) -> bool:
    """Whether these edits are a real change of expectation."""
    check = _on_old_code(trial, found, edits)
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


def _try_support(trial: Trial, support: list[str], old: Check, blamed: bool) -> list[str]:
    """An old test that fails on the new code was not edited. These files around it explain that."""
    if support:
        texts = {file.path: text for file in trial.old_tests if (text := _old_cases_in_new_file(trial, file))}
        helpers = [path for path in support if trial.layout.role(path) != "code"]
        tree = trial.written(trial.workspace.overlay(trial.base, trial.commit, helpers), texts)
        check = trial.run("edited helpers and data on the old code, which must fail", tree).check
        if failed(check):
            trial.record(check, passed=True)
            trial.notices.append(f"Changed expectation, in what the tests rely on: {', '.join(support)}.")
            return support
    if not blamed:
        where = f" The edits to {', '.join(support)} hide that." if support else ""
        text = f"Old tests fail on the new code, and no edit to them rejects the old code.{where}"
        trial.hold(f"{text} Fix the code.", old.output)
    return []


def _old_cases_in_new_file(trial: Trial, old: TestFile) -> str | None:
    """The file as edited, but with its tests as they were and no import that only new tests need."""
    new = next((file for file in trial.new_tests if file.path == old.path), None)
    if not new or not old.cases or trial.layout.role(old.path) == "code":
        return None
    was = {(case.scope, case.name): case.text for case in old.cases}
    text = new.with_cases({case: was.get((case.scope, case.name), "") for case in new.cases})
    return _with_imports(text, new, old.imports) if imported(old.imports) <= imported(new.imports) else text


def _with_imports(text: str, file: TestFile, imports: Sequence[str]) -> str:
    """A text of this file with other imports. Each stays in its place, as code may stand between them."""
    text, missing = f"\n{text}\n", [statement for statement in imports if statement not in file.imports]
    for own in file.imports:
        mine = imported([own])
        here = [s for s in missing if own == file.imports[-1] or imported([s]) & mine]
        missing = [statement for statement in missing if statement not in here]
        text = text.replace(f"\n{own}\n", "\n".join(["", *[own] * (own in imports), *here, ""]), 1)
    return "\n".join([*missing, text[1:]])


def _imports_changed(old: TestFile, new: TestFile) -> bool:
    """True unless they only gained names, and none that the file had a use for."""
    before, after = imported(old.imports), imported(new.imports)
    names = {re.split(r"[\s:/]", item)[-1].strip('"') for _, item in after - before}
    return not before <= after or bool(names & {"*", *words(_with_imports(old.text, old, ()))})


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
