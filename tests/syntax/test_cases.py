import re

import pytest

from otto.syntax.cases import find_tests
from tests.syntax.samples import FILES


def found(path, text):
    return [(*case.groups, case.name) for case in find_tests(path, text.encode())]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (
            "a.py",
            [
                ("TestCart", "test_total"),
                ("TestCart", "test_empty"),
                ("test_add",),
                ("test_rows",),
                ("test_half",),
            ],
        ),
        ("a.ts", [("cart", "is empty"), ("cart", "on one line"), ("cart", "costs %i for $name")]),
        ("a.go", [("TestCart",)]),
        ("a.rs", [("tests", "is_empty")]),
        ("A.java", [("CartTest", "adds"), ("CartTest", "Rows", "isPositive")]),
        ("a.sh", []),
    ],
)
def test_tests_are_found_under_the_names_that_runners_report(path, expected):
    assert found(path, FILES[path]) == expected


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (
            "a.py",
            "@pytest.fixture\ndef test_data(): ...\nif WINDOWS:\n    async def test_a(): ...",
            [("test_a",)],
        ),
        ("a.py", "def test_a():\n    x = (1 +)\n\ndef test_b():\n    pass\n", [("test_a",), ("test_b",)]),
        ("a.js", "test('a', (t) => { t.test('inner', () => {}) })", [("a",)]),
        ("a.js", "const sums = suite('sums');\nsums('a', () => {});\nsums.run()", [("sums", "a")]),
        ("a.js", "test.serial('a', macro, 1); test.before(() => {}); /a/.test('b')", [("a",)]),
        ("a.js", r"it('isn\'t ' + '\u00e9', function () {})", [("isn't é",)]),
        ("a.mjs", "if (a) { await describe('d', () => rows.forEach((r) => it('a', f))) }", [("d", "a")]),
        (
            "a.go",
            "func TestMain(m *M) {}\nfunc Testify() {}\nfunc ExampleA() {\n// Output: 1\n}",
            [("ExampleA",)],
        ),
        ("tests/a.rs", '#[tokio::test]\nasync fn a() {}\nparses!(b, "");', [("a",), ("b",)]),
        ("A.java", "class A extends TestCase { public void testA() {} void b() {} }", [("A", "testA")]),
    ],
)
def test_other_ways_to_write_a_test_are_known(path, text, expected):
    assert found(path, text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "it(`a (${n}) b`, f)",
        "it('a (' + n + ') b', f)",
        "it.each(r)('a (%d) b', f)",
        "it.for(r)('a ($n) b', f)",
    ],
)
def test_a_computed_title_has_a_pattern(text):
    (case,) = find_tests("a.js", text.encode())
    assert re.fullmatch(case.pattern, "a (12) b")
    assert not re.fullmatch(case.pattern, "a (12) c")
