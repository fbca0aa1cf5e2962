import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from otto.syntax.canary import break_file
from otto.syntax.cases import find_tests
from otto.syntax.compare import compare_tests
from otto.syntax.doctests import compare_doctests
from tests.syntax.samples import FILES, compare, lost, names

quick = settings(derandomize=True, max_examples=40, deadline=None, database=None)

# For each language: a file, a test, and an assertion about a call and a value.
SHAPES = {
    "a.py": ("%s", "def test_%s():\n%s\n", "    assert %s == %d"),
    "a.ts": ("describe('d', () => {\n%s})", "it('%s', () => {\n%s\n})\n", "expect(%s).toBe(%d)"),
    "a.go": ("package a\n%s", "func Test_%s(t *testing.T) {\n%s\n}\n", "if %s != %d { t.Fail() }"),
    "a.rs": ("#[cfg(test)]\nmod tests {\n%s}", "#[test]\nfn %s() {\n%s\n}\n", "assert_eq!(%s, %d);"),
    "A.java": ("class A {\n%s}", "@Test void %s() {\n%s\n}\n", "assertThat(%s).isEqualTo(%d);"),
}
PATHS = st.sampled_from(sorted(SHAPES))
CHECKS = st.tuples(
    st.sampled_from(["half(%d)", "twice(%d)", "sum(1, %d)"]), st.integers(0, 9), st.integers(0, 9)
)
SUITES = st.lists(st.lists(CHECKS, min_size=2, max_size=4), min_size=1, max_size=5)


def write(path, suite, prefix="t"):
    file, test, assertion = SHAPES[path]
    bodies = [
        "\n".join(assertion % (call % given, value) for call, given, value in checks) for checks in suite
    ]
    return {path: file % "".join(test % (f"{prefix}{at}", body) for at, body in enumerate(bodies))}


@quick
@given(PATHS, SUITES, st.data())
def test_renaming_and_reordering_lose_nothing(path, suite, data):
    shuffled = [data.draw(st.permutations(checks)) for checks in data.draw(st.permutations(suite))]
    changes = compare(write(path, suite), write(path, shuffled, data.draw(st.sampled_from("tu"))))
    assert lost(changes) == []
    assert all(new for _, new in names(changes))


@quick
@given(PATHS, SUITES)
def test_reformatting_is_no_edit(path, suite):
    old = write(path, suite)
    changes = compare(old, {path: old[path].replace(", ", ",\n").replace("\n", " \r\n").replace("'", '"')})
    assert (changes.edits, changes.support) == ((), ())


@quick
@given(PATHS, SUITES, st.data())
def test_dropping_an_assertion_is_always_a_loss(path, suite, data):
    old = write(path, suite)
    checks = data.draw(st.sampled_from(suite))
    call, given, _ = checks.pop(data.draw(st.integers(0, len(checks) - 1)))
    ((kind, text),) = lost(compare(old, write(path, suite)))
    assert kind == "assertion"
    assert call % given in text


@quick
@given(st.sampled_from([*sorted(FILES), "a.json", "a.yaml", "a.toml"]), st.data())
def test_a_mangled_file_can_be_read_and_is_no_weaker_than_itself(path, data):
    old = FILES.get(path, "[{a: 1}]").encode()
    start, length = data.draw(st.integers(0, len(old))), data.draw(st.integers(0, 40))
    new = old[:start] + data.draw(st.binary(max_size=4)) + old[start + length :]
    assert all(edit.old or edit.new for edit in compare_tests({path: old}, {path: new}).edits)
    assert lost(compare_tests({path: new}, {path: new})) == []
    assert compare_doctests({path: new}, {path: new}) == ()
    assert break_file(path, new) != new


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "def test_a():\n    assert " + "not (" * 1500 + "f(1)" + ")" * 1500),
        ("a.js", "it('a', () => { expect(" + "[" * 1500 + "]" * 1500 + ").toBe(1) })"),
        ("a.js", "describe('d', () => {" * 1100 + "it('a', () => f(1))" + "})" * 1100),
    ],
    ids=["conditions", "lists", "groups"],
)
def test_deep_nesting_is_no_trouble(path, text):
    (case,) = find_tests(path, text.encode())
    assert names(compare({path: text}, {path: text.replace("1", "2")})) == [(case.name, case.name)]
