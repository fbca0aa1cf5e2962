"""Each changed block by itself."""

import json
import random
from textwrap import dedent

import pytest

from otto.syntax.code import changed_blocks, without_behaviour
from otto.syntax.code.blocks import MOST_BLOCKS
from otto.syntax.parse import language_of, parse


def blocks(path, old, new):
    before = {} if old is None else {path: dedent(old).lstrip("\n").encode()}
    found = changed_blocks(before, {path: dedent(new).lstrip("\n").encode()})
    if language_of(path):
        assert not any(parse(path, each.without + b"\n").has_error for each in found)
    return found


def called(content, *arguments):
    names = {}
    exec(content, names)
    return names["f"](*arguments)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (
            "m.py",
            "def f(a):\n    return g('a',a)\n",
            'def f(a):\n    """Doc."""\n    return (g("a", a,))  # x\n',
        ),
        (
            "m.py",
            "def f(a, b=1):\n    c = a\n",
            "import os\ndef f(a: int, b: int = 1) -> None:\n    c: int = a\n",
        ),
        ("m.py", "def f():\n    a = 1\n    g(a=a)\n", "def f():\n    b = 1\n    g(a=b)\n    return None\n"),
        ("m.py", "def f(): g()\ndef g(): f()\n", "def g(): f()\ndef f(): g()\n__all__ = ['f']\n"),
        ("m.py", "__version__ = '1.0'\nT = {1: 2, 3: 4}\n", "__version__ = '1.1'\nT = {3: 4, 1: 2}\n"),
        ("m.py", "def f(): return g(1)\ndef g(n): return n\n", "def f(): return h(1)\ndef h(n): return n\n"),
        (
            "m.ts",
            "const f = a => { if (a) g(a) }",
            "interface I {}\nexport const f = (a: I) => { if (a) { g(a as I); } };",
        ),
        (
            "m.go",
            "package m\nvar n = 1\nfunc f() { a := 1; g(a) }",
            "package m\nconst (\nn = 1\n)\nfunc f() {\nb := 1\ng(b)\n}",
        ),
        (
            "m.rs",
            'fn f(a: u8) { p!("{a}") }',
            '#[inline]\npub fn f(b: u8) { p!("{b}") }\n#[test]\nfn t() { f(1) }',
        ),
        (
            "M.java",
            "class M { void f() { int a = 1; } }",
            "class M { @Override public void f() { final int b = 1; } }",
        ),
        ("run.sh", "echo 1\n", "# Says one.\n\necho 1\r\n"),
        ("package.json", '{\n"version": "1.0.0"\n}', '{\n  "version": "1.0.1"\n}'),
    ],
)
def test_what_changes_no_behaviour_is_no_block(path, old, new):
    assert blocks(path, old, new) == []


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("m.py", "def f():\n    a()\n    b()\n", "def f():\n    b()\n    a()\n"),
        (
            "m.py",
            "def f():\n    if a:\n        b()\n    c()\n",
            "def f():\n    if a:\n        b()\n        c()\n",
        ),
        ("m.py", "X = 'a b\\n'\n", "X = 'a  b\\n'\n"),
        ("m.py", "X = (1)\n", "X = (1,)\n"),
        ("m.py", "X = (a + b) * c\n", "X = a + b * c\n"),
        ("m.py", "X = {**a, 1: 2}\n", "X = {1: 2, **a}\n"),
        ("m.py", "def f(a=1): pass\n", "def f(a=2): pass\n"),
        ("m.py", "def f(a): pass\n", "def f(*, a): pass\n"),
        ("m.py", "def f(): pass\n", "@cache\ndef f(): pass\n"),
        ("m.py", "from json import loads\n", "from tomllib import loads\n"),
        ("m.py", "class A:\n    def visit_Fr(s): go(s)\n", "class A:\n    def visit_For(s): go(s)\n"),
        ("m.py", "def f(): go()\n", ""),
        ("m.js", "let a = 1", "import './polyfill'\nlet a = 1"),
        ("m.js", "module.exports = a", "module.exports = b"),
        ("m.js", "export { a as b }", "export { c as b }"),
        (
            "m.go",
            'package m\ntype T struct { A int `json:"a"` }',
            'package m\ntype T struct { A int `json:"b"` }',
        ),
        ("m.go", "package m\n", "//go:build linux\n\npackage m\n"),
        ("m.go", "package m\nconst (\nA = iota\nB\nC\n)\n", "package m\nconst (\nA = iota\nC\nB\n)\n"),
        ("m.rs", "fn f() { vec![0, 3] }", "fn f() { vec![0; 3] }"),
        ("m.rs", "enum E { A, B }", "enum E { B, A }"),
        ("m.rs", "struct S { a: u8 }", "#[derive(Hash)]\nstruct S { a: u8 }"),
        ("m.c", "void f() {\n}\n", "void f() {\n  *p = 1;\n}\n"),
        ("m.c", "int a;\n", "#define A\nint a;\n"),
    ],
)
def test_a_real_change_is_never_left_out(path, old, new):
    found = blocks(path, old, new)
    assert found and all(each.without != new.encode() for each in found)


def test_each_of_two_guards_is_taken_out_by_itself():
    new = """
        def f(n):
            if n < 0:
                return "low"
            if n > 9:
                return "high"
            return n
    """
    found = blocks("m.py", "def f(n):\n    return n\n", new)
    results = [(each.line, called(each.without, -1), called(each.without, 10)) for each in found]
    assert results == [(2, -1, "high"), (4, "low", 10)]


def test_what_only_defines_a_name_for_another_block_is_left_out():
    old = "def f(n):\n    n += 0\n    return n\n"
    new = "STEP = 2\ndef f(n):\n    more = STEP\n    n += 0\n    return n + more\n"
    (only,) = blocks("m.py", old, new)
    assert (only.line, called(only.without, 1)) == (5, 1)


def test_hunks_that_cannot_stand_apart_are_one_block():
    old = "def f(n):\n    a = n + 1\n    n += 0\n    return a * a\n"
    (only,) = blocks("m.py", old, "def f(n):\n    b = n + 2\n    n += 0\n    return b\n")
    assert called(only.without, 2) == 9


def test_a_block_brings_back_the_deleted_code_that_it_needs():
    old = "import math\ndef _root(n): return math.sqrt(n)\ndef f(n):\n    return _root(n)\n"
    (only,) = blocks("m.py", old, "def f(n):\n    return -n\n")
    assert (only.line, called(only.without, 9)) == (2, 3)


def test_the_line_is_where_a_long_statement_differs():
    old = "def f():\n    return g(\n        1,\n        '''a\n        b''',\n    )\n"
    assert [each.line for each in blocks("m.py", old, old.replace("b'", "c'"))] == [5]


def test_changed_logic_comes_before_new_functions_and_table_entries():
    old = "T = {\n    1: 1,\n}\ndef f():\n    return 1\n"
    new = "T = {\n    1: 1,\n    2: 2,\n}\ndef g():\n    return 3\ndef f():\n    return 2\n"
    assert [each.line for each in blocks("m.py", old, new)] == [8, 5, 3]


@pytest.mark.parametrize("content", ["def f(:\n", "import sys\nprint(sys.argv)\n"])
def test_a_new_file_that_is_broken_or_only_statements_is_one_block(content):
    assert [(each.line, each.without) for each in blocks("m.py", None, content)] == [(1, b"")]


def test_go_still_reads_a_variable_whose_reader_is_taken_out():
    old = "package m\nfunc f() {\n\tg()\n}\n"
    (only,) = blocks("m.go", old, "package m\nfunc f() {\n\tn := 1\n\tg()\n\th(n)\n}\n")
    assert b"_ = n" in only.without and b"h(n)" not in only.without


def test_a_rust_arm_goes_and_the_match_and_the_tests_stay_whole():
    old = "fn f(e: E) -> u8 {\n    match e {\n        E::A => 1,\n    }\n}\n"
    tests = "#[test]\nfn t() { f(E::B); }\n"
    (only,) = blocks("m.rs", old, old.replace("1,\n", "1,\n        E::B => 2,\n") + tests)
    assert only.line == 4 and b"=> 2" not in only.without
    assert b"_ => unimplemented!()" in only.without and only.without.endswith(tests.encode())


def test_json_is_still_json_without_an_entry():
    rng = random.Random(1)
    for _ in range(60):
        old, new = ({key: rng.randrange(2) for key in "abcd" if rng.random() < 0.7} | {"z": 0} for _ in "12")
        new = dict(list(new.items())[: rng.randrange(1, 6)])
        found = blocks("d.json", json.dumps(old, indent=1), json.dumps(new, indent=1))
        assert bool(found) == (old != new)
        assert all(json.loads(each.without) != new for each in found)


def test_past_the_bound_the_rest_of_a_file_is_one_block():
    old = "".join(f"def f{n}():\n    return 'old'\n" for n in range(200))
    found = blocks("m.py", old, old.replace("old", "new"))
    assert len(found) == MOST_BLOCKS + 1
    assert sum(each.without.count(b"old") for each in found) == 200


def test_deep_nesting_is_no_trouble():
    old = "function f(a) {" + "if (a) {" * 1500 + "g(1)" + "}" * 1501
    new = old.replace("g(1)", "g(2)") + "\nfunction h() {}"
    assert b"g(1)" in blocks("m.js", old, new)[0].without
    assert b"g(1)" in without_behaviour({"m.js": old.encode()}, {"m.js": new.encode()})["m.js"]


def program(rng):
    """Lines of a function, each at a depth, and each with a number of its own."""
    lines = []
    for number in rng.sample(range(100), 8):
        if rng.random() < 0.3:
            lines.append([f"if n > {number % 3}:", f"    out.append({number})"])
        else:
            lines.append([f"out.append({number})"])
    return lines


def written(lines, indent, newline, start, extra=""):
    body = ["out = []", *(line for group in lines for line in group), "return out"]
    text = "def f(n):\n" + "".join(f"    {line}\n" for line in body) + extra
    return start + text.replace("    ", indent).replace("\n", newline).encode("latin-1")


@pytest.mark.parametrize("seed", range(40))
def test_any_edit_in_any_encoding_is_undone_by_its_blocks_and_as_a_whole(seed):
    rng = random.Random(seed)
    before = program(rng)
    after = [each for each in before if rng.random() < 0.8]
    after.insert(rng.randrange(len(after) + 1), ["out.append(-1)"])
    start = rng.choice([b"", b"\xef\xbb\xbf", b"# coding: latin-1\n# caf\xe9\n"])
    newline = rng.choice(["\n", "\r\n"])
    old = {"m.py": written(before, rng.choice(["  ", "\t", "    "]), newline, start, "def gone(): pass\n")}
    new = {"m.py": written(after, "    ", newline, start, "class Fresh: pass\n")}
    assert called(without_behaviour(old, new)["m.py"], 9) == called(old["m.py"], 9)
    results = [called(each.without, 9) for each in changed_blocks(old, new)]
    assert sum(-1 not in each for each in results) == 1
    assert set().union(*results) >= set(called(old["m.py"], 9))


SAMPLES = {
    "m.py": (
        "import a\n@d\nclass A(B):\n    x: int\n    def f(self, n=1):\n        return [n, 2]\n"
        "type T = int\nV = 3\n"
    ),
    "m.ts": (
        "import { a } from 'a'\nexport default class A { f(n = 1) { return [n] } }\n"
        "const v = { g() {} };\n(() => {})()"
    ),
    "m.go": (
        'package m\nimport "a"\ntype T struct{ A int }\nvar (\nv = 1\n)\n'
        "func (t T) F(n int) int { x := n; return x }\n"
    ),
    "m.rs": (
        "use a::{b, c};\nstruct S { a: u8 }\n"
        "impl S { fn f(&self, n: u8) -> u8 { match n { 1 => 2, _ => 3 } } }\n"
    ),
    "M.java": "import a.B;\nenum M { A { }, C; int v = 1; int f(int n, B... more) { return n; } }",
}


@pytest.mark.parametrize("path", SAMPLES)
def test_damaged_files_raise_nothing(path):
    rng = random.Random(path)
    whole = SAMPLES[path].encode()
    for _ in range(100):
        at = rng.randrange(len(whole))
        damaged = (
            whole[:at] + rng.choice([b"", b"(", b"}", b"x", b"\n", b"\xff"]) + whole[at + rng.randrange(9) :]
        )
        old, new = rng.sample([{path: whole}, {path: damaged}, {}], 2)
        assert without_behaviour(old, new).keys() == {path}
        assert all(each.line >= 1 for each in changed_blocks(old, new))
