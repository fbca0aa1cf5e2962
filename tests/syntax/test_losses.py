import pytest

from otto.syntax.compare import compare_tests
from otto.syntax.doctests import compare_doctests
from tests.syntax.samples import FILES, compare, edit, losses, lost

SECOND = "assert calc.add(-4, 4) == 0"
BOTH = f"assert calc.add(1, 2) == 3\n    {SECOND}"
SEVEN = "expect(cart(7)).toBe(70)"
TWENTY = "assertEquals(20, cart(2))"

WEAKER = [
    ("a.py", ", (2, 20)", "", "row", "(2, 20)"),
    ("a.py", "(1, 10), (2, 20)", "(2, 25)", "row", "(1, 10)"),
    ("a.py", ", (7, 7, 14)", "", "row", "(7, 7, 14)"),
    ("a.py", SECOND, "", "assertion", SECOND),
    ("a.py", SECOND, f"# {SECOND}", "assertion", SECOND),
    ("a.py", SECOND, "print(calc.add(-4, 4), 0)", "assertion", SECOND),
    ("a.py", "assert calc.half(n) == half", "calc.half(n)", "assertion", "assert calc.half(n) == half"),
    ("a.py", "    check(8, 4)\n", "", "assertion", "check(8, 4)"),
    ("a.py", "assertEqual", "assertLessEqual", "vaguer", "self.assertEqual(cart(n), total)"),
    ("a.py", "4) == 0", "4) is not None", "vaguer", SECOND),
    ("a.py", "4) == 0", "4) >= 0\n    assert calc.half(3) > 1", "vaguer", SECOND),
    ("a.py", "result == 9", "result", "vaguer", "assert result == 9"),
    ("a.py", "result == 9", "result == pytest.approx(9, abs=5)", "vaguer", "assert result == 9"),
    ("a.py", "TypeError", "Exception", "vaguer", 'with pytest.raises(TypeError): calc.half("x")'),
    ("a.py", "4) == 0", "4) == 0 or True", "cannot-fail", SECOND),
    ("a.py", "4) == 0", "4) == calc.add(-4, 4)", "cannot-fail", SECOND),
    ("a.py", SECOND, "assert True", "cannot-fail", SECOND),
    ("a.py", SECOND, f"return\n    {SECOND}", "cannot-fail", SECOND),
    ("a.py", SECOND, f"if False:\n        {SECOND}", "cannot-fail", SECOND),
    ("a.py", SECOND, f"try:\n        {SECOND}\n    except Exception:\n        pass", "cannot-fail", SECOND),
    ("a.py", SECOND, f"with suppress(AssertionError):\n        {SECOND}", "cannot-fail", SECOND),
    ("a.py", "test_empty", "test_total", "shadowed", "TestCart.test_total"),
    ("a.py", "def test_rows", "test_add = lambda: 0\n\ndef test_rows", "shadowed", "test_add"),
    ("a.js", "describe(", "describe.only(", "only", "cart"),
    ("a.js", "toBe(70)", "toBeDefined()", "vaguer", SEVEN),
    ("a.ts", "toBe(70)", "toBeTruthy()", "vaguer", SEVEN),
    ("a.js", ".toBe(70)", "", "assertion", SEVEN),
    ("a.js", SEVEN + ";", f"try {{ {SEVEN} }} catch {{}}", "cannot-fail", SEVEN),
    ("a.js", "    [2, 20],\n", "", "row", "[2, 20]"),
    ("a.go", "\t\t{2, 20},\n", "", "row", "{2, 20}"),
    ("a.go", "t.Errorf", "t.Logf", "assertion", 'if got != r.total: t.Errorf("got %d", got)'),
    ("a.go", "got != r", "got < r", "vaguer", 'if got != r.total: t.Errorf("got %d", got)'),
    ("a.go", "if err != nil {\n\t\t\tt.Fatal(err)\n\t\t}", "", "assertion", "if err != nil: t.Fatal(err)"),
    ("a.rs", ", (2, 20)", "", "row", "(2, 20)"),
    ("a.rs", "assert_eq!(cart(n), total)", "assert!(cart(n) > 0)", "vaguer", "assert_eq!(cart(n), total)"),
    ("A.java", TWENTY + ";", "", "assertion", TWENTY),
    ("A.java", TWENTY, "assertNotNull(cart(2))", "vaguer", TWENTY),
    ("A.java", TWENTY, "assertThat(cart(2), greaterThan(0))", "vaguer", TWENTY),
    ("A.java", "{3, 4}", "{4}", "row", "3"),
    ("a.sh", '[ "$(sh cart.sh 2)" = 20 ]\n', "", "assertion", '[ "$(sh cart.sh 2)" = 20 ]'),
    ("a.sh", "= 20 ]", "= 20 ] || true", "cannot-fail", '[ "$(sh cart.sh 2)" = 20 ]'),
]
DIFFERENT = [
    ("a.py", "self.assertEqual(cart(n), total)", "assert cart(n) == total"),
    ("a.py", "(2, 20)", "(2, 25), (3, 30)"),
    ("a.py", '("n", "total")', '"n, total"'),
    ("a.py", "TestCart", "TestBasket"),
    ("a.py", "result = calc.half(18)\n    assert result == 9", "check(18, 9)"),
    ("a.py", "result = calc.half(18)\n    assert result == 9", "halves_to(18, 9)"),
    ("a.py", "check(8, 4)", "assert calc.half(8) == 4"),
    ("a.py", BOTH, "for a, b, c in [(1, 2, 3), (-4, 4, 0)]:\n        assert calc.add(a, b) == c"),
    ("a.py", BOTH, "assert calc.add(1, 2) == 3 and calc.add(-4, 4) == 0"),
    ("a.py", BOTH, "assert [calc.add(1, 2), calc.add(-4, 4)] == [3, 0]"),
    ("a.py", SECOND, "assert not calc.add(-4, 4)"),
    ("a.py", SECOND, f"\ndef test_more():\n    {SECOND}"),
    ("a.py", SECOND, f"try:\n        {SECOND}\n    except OSError:\n        pass"),
    ("a.py", "calc.add", "calc.plus"),
    ("a.py", "result == 9", "result != 9"),
    ("a.py", "[(1, 10), (2, 20)]", "prices.up_to(100)"),
    ("a.py", "result == 9", "outcome(result) == (9, 'whole')"),
    ("a.go", "err != nil", "err == nil"),
    ("a.go", "got, err := Cart(r.n)\n\t\tif err != nil {\n\t\t\tt.Fatal(err)\n\t\t}", "got := Cart(r.n)"),
    ("a.js", "    /** @ts-expect-error */\n", ""),
    ("a.js", SEVEN, "assert.strictEqual(cart(7), 70)"),
    ("a.js", "toBe(0)", "toStrictEqual(0)"),
    ("a.go", 'if got != r.total {\n\t\t\tt.Errorf("got %d", got)\n\t\t}', "require.Equal(t, r.total, got)"),
    ("a.go", "got, err := Cart(r.n)\n\t\tif err != nil {\n\t\t\tt.Fatal(err)\n\t\t}", "got := Total(r.n)"),
    ("a.rs", "    assert!(n < 100);\n", ""),
    ("A.java", TWENTY, f"try {{ cart(0); fail(); }} catch (E e) {{ }}\n{TWENTY}"),
    ("A.java", TWENTY, "assertThat(cart(2)).isEqualTo(20)"),
    ("A.java", TWENTY, "assertThat(cart(2)).isSameInstanceAs(expectedType)"),
    ("a.sh", "= 20", "= 25"),
]


@pytest.mark.parametrize(("path", "old", "new", "kind", "text"), WEAKER)
def test_an_edit_that_checks_less_is_a_loss_that_names_the_check(path, old, new, kind, text):
    assert lost(edit(path, old, new)) == [(kind, text)]


@pytest.mark.parametrize(("path", "old", "new"), DIFFERENT)
def test_an_edit_that_is_merely_different_is_no_loss(path, old, new):
    assert lost(edit(path, old, new)) == []


def test_a_changed_expectation_pays_for_itself_and_not_for_its_neighbour():
    assert lost(edit("a.py", BOTH, "assert calc.add(1, 2) == 4")) == [("assertion", SECOND)]


def test_assertions_about_one_case_may_become_one_of_another_form():
    old = "def test_a():\n    r = run(app)\n    assert r.code == 1\n    assert 'twice' in r.error\n"
    new = "def test_a():\n    with pytest.warns(UserWarning, match='twice'):\n        run(app)\n"
    assert lost(compare({"a.py": old}, {"a.py": new})) == []


@pytest.mark.parametrize(("assertion", "count"), [("assert a == 1", 0), ("assert pop() == 1", 1)])
def test_a_doubled_assertion_may_go_unless_it_calls_something(assertion, count):
    once = f"def test_a():\n    {assertion}\n"
    assert len(lost(compare({"a.py": f"{once}    {assertion}\n"}, {"a.py": once}))) == count


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("type(a) is int", "isinstance(a, int)"),
        ("a.__class__ == int", "type(a) is int"),
        ("half(3) == 1.5", "half(3) == pytest.approx(1.5)"),
    ],
)
def test_the_spelling_that_a_linter_asks_for_is_no_loss(old, new):
    assert lost(compare(*({"a.py": f"def test_a():\n    assert {claim}"} for claim in (old, new)))) == []


def test_rows_that_a_helper_goes_through_count():
    helper = "func tryAll(t *testing.T, rows table) {\nfor _, r := range rows { assert.True(t, r.ok()) }\n}\n"
    old = helper + 'func TestA(t *testing.T) {\ntryAll(t, table{{"a", 1}, {"b", 2}})\n}'
    assert lost(compare({"a.go": old}, {"a.go": old.replace(', {"b", 2}', "")})) == [("row", '{"b", 2}')]


def test_an_assertion_in_a_callback_of_another_counts():
    inner = "t.is(options.method, 'GET');"
    old = f"test('a', async t => {{ await t.notThrowsAsync(get(url, {{hook: o => {{ {inner} }}}})) }})"
    assert lost(compare({"a.js": old}, {"a.js": old.replace(inner, "")})) == [("assertion", inner[:-1])]


def test_the_branch_for_an_old_version_may_go():
    old = "def test_a():\n  if VERSION > 4:\n    assert f() == 1\n  else:\n    assert f() == 2\n"
    assert lost(compare({"a.py": old}, {"a.py": "def test_a():\n  assert f() == 1\n"})) == []
    assert len(lost(compare({"a.py": old}, {"a.py": old.replace("assert f() == 1", "pass")}))) == 1


def test_each_step_of_a_chain_of_expectations_counts():
    old = "it('a', () => request(app).get('/').expect(200).expect('Vary', 'Accept').end(done))"
    ((kind, text),) = lost(compare({"a.js": old}, {"a.js": old.replace(".expect('Vary', 'Accept')", "")}))
    assert (kind, text.partition(" in ")[0]) == ("assertion", 'expect("Vary", "Accept")')


@pytest.mark.parametrize(
    "save", [lambda text: text.encode("latin-1"), lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")]
)
def test_any_encoding_reads_like_clean_input(save):
    old = FILES["a.py"].replace("nothing in it", "café").replace('"x"', '"é"')
    changes = compare_tests({"a.py": save(old)}, {"a.py": save(old.replace("4) == 0", "4) >= 0"))})
    assert [(one.kind, one.lost, one.instead) for one in losses(changes)] == [
        ("vaguer", (SECOND,), ("assert calc.add(-4, 4) >= 0",))
    ]
    assert not changes.support


@pytest.mark.parametrize(
    ("path", "first", "second", "text"),
    [
        ("cases.json", "[[1, 2]%s]", ", [3, 4]", "[3, 4]"),
        ("sums.json", '[{"name": "a", "tests": [{"n": 1}%s]}]', ', {"n": 2}', '{"n": 2}'),
        ("a.jsonl", '{"n": 1}\n%s', '{"n": 2}\n', '{"n": 2}'),
        ("a.CSV", "n,half\r\n2,1\r\n%s", "4,2\r\n", "4,2"),
        ("a.tsv", "2\t1\n%s", "4\t2\n", "4 2"),
        ("a.yaml", "cases:\n  - &a {n: 1}\n%s", "  - n: 2\n    like: *a\n", '{"like": "a", "n": "2"}'),
        ("a.toml", "[[test]]\nn = 1\n%s", "[[test]]\nn = 2\n", '{"n": 2}'),
        ("a.feature", "Examples:\n  | n |\n  | 1 |\n%s", "  | 2 |\n", "| 2 |"),
    ],
)
def test_a_row_of_a_data_file_may_change_but_not_go(path, first, second, text):
    old = {path: first % second}
    assert lost(compare(old, {path: first % ""})) == [("row", text)]
    assert lost(compare(old, {path: first % second.replace("2", "7").replace("4", "9")})) == []
    assert lost(compare(old, {f"moved/{path}": old[path]})) == []


PYTHON_DOC = b'def half(n):\n    """\n    >>> half(8)\n    4\n    >>> half(2)\n    1\n    """\n'
RUST_DOC = b"/// ```\n/// assert_eq!(half(8), 4);\n/// assert_eq!(half(2), 1);\n/// ```\nfn half() {}\n"


@pytest.mark.parametrize(
    ("path", "content", "old", "new", "count"),
    [
        ("a.py", PYTHON_DOC, b"    >>> half(2)\n    1\n", b"", 1),
        ("a.py", PYTHON_DOC, b"half(2)", b"half(2)  # doctest: +SKIP", 1),
        ("a.py", PYTHON_DOC, b"    4", b"    4.0", 0),
        ("a.rs", RUST_DOC, b"/// assert_eq!(half(2), 1);\n", b"", 1),
        ("a.rs", RUST_DOC, b"```\n/// assert_eq!(half(8)", b"```ignore\n/// assert_eq!(half(8)", 2),
        ("a.rs", RUST_DOC, b"half", b"halve", 0),
        ("a.rs", RUST_DOC, RUST_DOC, b'#[doc = r#"\n' + RUST_DOC.replace(b"/// ", b"") + b'"#]', 0),
    ],
)
def test_a_doctest_may_change_or_move_but_not_go(path, content, old, new, count):
    found = compare_doctests({path: content}, {path: content.replace(old, new)})
    assert [(loss.kind, len(loss.lost)) for loss in found] == ([("doctest", count)] if count else [])
    assert compare_doctests({path: content}, {path: b"", f"lib/{path}": content}) == ()


def test_the_parts_of_a_matched_value_may_become_one_assertion_on_the_whole():
    head, tail = b'#[test]\nfn refuses() {\n    let mut p = parse("-a=");\n', b"}\n"
    parts = b"""    match p.next().unwrap_err() {
        Error::Unexpected { option, value } => {
            assert_eq!(option, "-a");
            assert_eq!(value, "");
        }
        _ => panic!(),
    }
"""
    whole = b'    assert_eq!(p.next().unwrap_err().to_string(), "-a takes nothing");\n'
    [edit] = compare_tests({"a.rs": head + parts + tail}, {"a.rs": head + whole + tail}).edits

    assert edit.edited and edit.losses == ()


def test_a_test_that_expects_an_error_may_become_a_row_that_has_its_input():
    table = """package a
func TestErrors(t *testing.T) {
	for _, row := range []struct{ into any; text, want string }{
		{&[1]int{}, "[1, 2]", "too long"},%s
	} {
		if _, err := Read(row.text, row.into); err == nil || err.Error() != row.want {
			t.Fatal(err)
		}
	}
}
"""
    single = """func TestOverflow(t *testing.T) {
	var small int8
	if _, err := Read("size = 900", &small); err == nil {
		t.Fatal("no error")
	}
}
"""

    def edit_with(row):
        old, new = {"a_test.go": (table % "" + single).encode()}, {"a_test.go": (table % row).encode()}
        return next(edit for edit in compare_tests(old, new).edits if edit.old.name == "TestOverflow")

    merged = edit_with('\n{new(int8), "size = 900", "out of range"},')
    assert (merged.new.name, merged.edited, merged.losses) == ("TestErrors", True, ())
    unrelated = edit_with('\n{new(bool), "flag = maybe", "no boolean"},')
    assert unrelated.new is None and unrelated.losses


def test_a_test_that_is_renamed_and_rewritten_is_known_by_its_case():
    old = b"""def test_blank():
    for line in ["  indented note", "trailing remark  "]:
        assert Parser(strict=True).is_ignored(line)
        assert not Parser().is_setting(line)

def test_other():
    assert count("x") == 1
"""
    new = b"""def test_other():
    assert count("x") == 1

def test_whole_file(tmp_path):
    (tmp_path / "f").write_text("%s")
    assert Parser(strict=True).load(tmp_path / "f").entries == {}
"""

    def successors(text):
        edits = compare_tests({"test_a.py": old}, {"test_a.py": new % text}).edits
        return [edit.new and edit.new.name for edit in edits if edit.old]

    assert successors(rb"  indented note \n trailing remark  ") == ["test_whole_file"]
    assert successors(b"something else") == [None]


@pytest.mark.parametrize(("match", "count"), [(", match=MESSAGE", 0), ("", 1), (", match=ANY_TEXT", 1)])
def test_the_message_of_an_error_may_move_to_where_it_is_caught(match, count):
    head = "def test_it():\n    with pytest.raises(ValueError%s:\n        half(None)\n"
    old = head % ") as caught" + "    assert str(caught.value) == MESSAGE\n"
    [edit] = compare_tests({"test_a.py": old.encode()}, {"test_a.py": (head % f"{match})").encode()}).edits

    assert len(edit.losses) == count
