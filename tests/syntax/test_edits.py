import pytest

from tests.syntax.samples import FILES, compare, edit, lost, names

ONE = "def test_one():\n    assert calc.half(2) == 1\n"
TWO = "def test_two():\n    assert calc.half(4) == 2\n"
TABLE = (
    '@pytest.mark.parametrize("n, h", [(2, 1), (4, 2)])\ndef test_all(n, h):\n    assert calc.half(n) == h\n'
)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "calc.add(1, 2) == 3", "(calc.add(\n1,\n2,\n) == 3)  # why"),
        ("a.py", "def test_add():", 'def test_add():\n    """Adds."""'),
        ("a.js", "'is empty'", '"is empty"'),
        ("a.rs", "n * 10", "n * 11"),
    ],
)
def test_comments_layout_and_code_are_no_edit(path, old, new):
    changes = edit(path, old, new)
    assert (changes.edits, changes.support) == ((), ())


def test_a_test_is_followed_to_another_name_class_and_file():
    changes = compare({"a.py": ONE}, {"b.py": "class TestB:\n  def test_b():\n    assert calc.half(2) == 1"})
    assert [(one.new.path, one.new.groups, one.new.name, one.edited) for one in changes.edits] == [
        ("b.py", ("TestB",), "test_b", False)
    ]


def test_a_test_that_is_renamed_and_edited_at_once_has_its_successor():
    changes = compare({"a.py": ONE}, {"a.py": "def test_b():\n    assert calc.half(2) == one()"})
    assert names(changes) == [("test_one", "test_b")]
    assert (changes.edits[0].edited, changes.edits[0].calls) == (True, {"half", "one"})


@pytest.mark.parametrize(("path", "old"), [("a.js", "cart(7)"), ("A.java", "cart(2)")])
def test_the_calls_of_an_edit_leave_out_its_way_to_assert(path, old):
    assert [one.calls for one in edit(path, old, "cart(more())").edits] == [{"cart", "more"}]


def test_an_unrelated_new_test_is_no_successor():
    changes = compare({"a.py": ONE}, {"a.py": "def test_greets():\n    assert greet('Al') == 'Hi Al'"})
    assert names(changes) == [("test_one", None), (None, "test_greets")]
    assert lost(changes) == [("assertion", "assert calc.half(2) == 1")]


def test_tests_may_be_merged_into_a_table_and_split_again():
    merged, split = (
        compare({"a.py": ONE + TWO}, {"a.py": TABLE}),
        compare({"a.py": TABLE}, {"a.py": ONE + TWO}),
    )
    assert sorted(names(merged)) == [("test_one", "test_all"), ("test_two", "test_all")]
    assert sorted(names(split)) == [("test_all", "test_one"), ("test_all", "test_two")]
    assert lost(merged) == lost(split) == []


def test_a_removed_test_with_no_assertion_is_still_a_loss():
    assert lost(compare({"a.py": "def test_runs():\n    main()"}, {})) == [("assertion", "main()")]


@pytest.mark.parametrize(
    ("path", "old", "new", "skips"),
    [
        ("a.py", "def test_add", "@pytest.mark.xfail\ndef test_add", True),
        ("a.py", "# nothing in it", "self.skipTest('later')", True),
        ("a.js", "it('is", "it.skip('is", True),
        ("a.js", "it('is", "xit('is", True),
        ("a.go", "\trows :=", "\tt.Skip()\n\trows :=", True),
        ("a.rs", "#[test]", "#[test]\n#[ignore]", True),
        ("a.rs", "items()", "items().skip(1)", False),
        ("A.java", "@Test", "@Test @Disabled", True),
    ],
)
def test_a_skip_is_noted_and_left_to_the_runner(path, old, new, skips):
    changes = edit(path, old, new)
    assert [one.newly_skips for one in changes.edits] == [skips]
    assert lost(changes) == []


NEW_CLASS = "class TestNew:\n    def setUp(self): ...\n    def test_new(self): ...\n\ndef test_add"


@pytest.mark.parametrize(
    ("path", "old", "new", "touched", "disturbs"),
    [
        ("a.py", "(7, 7, 14)", "(7, 8, 15)", {"CASES"}, True),
        ("a.py", "== half", "== half + 0", {"check"}, True),
        ("a.py", "import calc", "import calc, math", {"math"}, False),
        ("a.py", "import calc", "import calc\nimport spare as calc", {"calc"}, True),
        ("a.py", "def test_add", "CASES = []\ndef test_add", {"CASES"}, True),
        ("a.py", "def test_add", "def fresh(): ...\ndef test_add", {"fresh"}, False),
        ("a.py", "def test_add", NEW_CLASS, {"TestNew", "setUp"}, False),
        ("a.py", "def test_add", "@pytest.fixture(autouse=True)\ndef f(): ...\ndef test_add", set(), True),
        ("a.py", "    def test_empty", "    def setUp(self): ...\n    def test_empty", set(), True),
        ("a.py", "class Test", "@unittest.skip('later')\nclass Test", set(), True),
        ("a.py", "import calc", "import calc\nseed(1)", set(), True),
        ("a.js", "  it('is", "  beforeEach(reset);\n  it('is", set(), True),
        ("a.js", "describe(", "import { a as b } from 'c';\ndescribe(", {"b"}, False),
        ("a.go", 'import "testing"', 'import (\n"os"\n"testing"\n)', {"os"}, False),
        ("a.rs", "use super::*;", "use super::*;\nuse std::{fs, io::Read};", {"fs", "Read"}, False),
        ("a.sh", "= 20", "= 25", set(), True),
    ],
)
def test_an_edit_around_the_tests_says_whom_it_may_touch(path, old, new, touched, disturbs):
    assert [(one.names, one.disturbs) for one in edit(path, old, new).support] == [(touched, disturbs)]


RULE_TESTER = """const tester = new RuleTester({ ignores: ['a'] });
tester.run('semi', rule, {
  valid: [{ code: 'a;', options: ['always'] }],
  invalid: ['01', '02'].map(load),
});
"""
ANOTHER_TESTER = """class Parser {}
const other = new RuleTester({ parser: new Parser() });
other.run('vue', rule, { valid: ['b;'], invalid: [] });
tester.run("""


@pytest.mark.parametrize(
    ("old", "new", "only_adds_cases"),
    [
        ("}],", "}, { code: 'b;' }],", True),
        ("'02'", "'02', '03'", True),
        ("tester.run(", ANOTHER_TESTER, True),
        ("'02'", "'03', '04'", False),
        ("'always'", "'always', 'lax'", False),
        ("['a']", "['a', '**']", False),
        ("}],", "}, { code: 'b;', only: true }],", False),
        ("}],\n  invalid: ['01', ", "}, '01'],\n  invalid: [", False),
        ("tester.run(", f"RuleTester.it = () => {{}};\n{ANOTHER_TESTER}", False),
        ("tester.run(", f"function load() {{}}\n{ANOTHER_TESTER}", False),
    ],
)
def test_new_rows_for_a_rule_tester_are_tests_and_nothing_that_tests_rely_on(old, new, only_adds_cases):
    [support] = compare({"test/a.mjs": RULE_TESTER}, {"test/a.mjs": RULE_TESTER.replace(old, new)}).support
    assert (support.disturbs, support.only_adds_cases) == (True, only_adds_cases)


@pytest.mark.parametrize("mark", ["failing", "failingIf(true)"])
def test_an_old_test_that_now_passes_by_failing_is_a_loss_since_bun_reports_a_pass(mark):
    plain = {"a.test.js": "test('adds', () => { expect(add(1, 2)).toBe(3); });"}
    marked = {"a.test.js": plain["a.test.js"].replace("test(", f"test.{mark}(")}

    assert lost(compare(plain, marked)) == [("inverted", "adds")]
    assert lost(compare(marked, plain)) == lost(compare({}, marked)) == []


def test_a_data_file_goes_by_its_name_and_stem():
    (support,) = compare({"tests/hello.txt": "Hello"}, {"tests/hello.txt": "Hi"}).support
    assert (support.names, support.disturbs) == ({"hello.txt", "hello"}, True)


@pytest.mark.parametrize(
    ("body", "patches"),
    [
        ("calc.add = max", {"calc.add"}),
        ("setattr(calc, 'add', max)", {"calc.add"}),
        ("mock.patch('calc.add').start()", {"calc.add"}),
        ("old = calc.add; calc.add = max; calc.add = old", set()),
        ("monkeypatch.setattr(calc, 'add', max)", set()),
        ("mine = calc.box(); mine.size = 2", set()),
    ],
)
def test_a_patch_that_is_not_undone_is_named(body, patches):
    changes = compare({"a.py": FILES["a.py"]}, {"a.py": f"{FILES['a.py']}def test_new():\n    {body}\n"})
    assert {name for one in changes.support for name in one.patches} == patches
