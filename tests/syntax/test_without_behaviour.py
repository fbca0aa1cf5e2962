"""The new names with the old behaviour. Python is run; the other languages are read."""

import asyncio
import json
from textwrap import dedent

import pytest

from otto.syntax.code import without_behaviour
from otto.syntax.parse import parse


def files(texts):
    return {path: dedent(text).encode() for path, text in texts.items()}


def hollow(path, old, new):
    content = without_behaviour(files({path: old}), files({path: new}))[path]
    assert not parse(path, content).has_error, content
    return content.decode()


def loaded(old, new):
    names = {}
    exec(hollow("m.py", old, new), names)
    return names


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (
            "m.py",
            b"# caf\xe9\r\nN = 1\r\ndef f(a=1):\r\n    return a\r\n",
            b"N = 2\ndef f(a: int = 2):\n    return -a\n",
        ),
        ("m.py", b"\xef\xbb\xbfdef f(): pass\ndef g(): pass\n", b"\xef\xbb\xbfdef f(): return 1\n"),
        ("m.ts", b"export const f = () => 1", b"import { g } from './g'\nexport const f = () => g()"),
        (
            "m.go",
            b"package m\nfunc F() int { return 1 }\n",
            b'package m\nimport "os"\nfunc F() int { return os.Getpid() }\n',
        ),
        ("M.java", b"class M { int f() { return 1; } }", b"class M { int f() { return 2; } }"),
        ("m.rs", b"fn f() -> u8 { 1 }\n", b"fn f() -> u8 { 2 }\n"),
        ("run.sh", b"echo 1\n", b"echo 2\n"),
    ],
)
def test_a_change_that_adds_no_name_gives_exactly_the_old_bytes(path, old, new):
    assert without_behaviour({path: old}, {path: new}) == {path: old}


def test_rust_gets_the_old_code_with_the_new_inline_tests():
    tests = "\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn two() {}\n}\n"
    assert (
        hollow("m.rs", "fn f() -> u8 { 1 }\n", "fn f() -> u8 { 2 }\n" + tests)
        == "fn f() -> u8 { 1 }\n" + tests
    )


def test_a_new_function_that_only_raises_does_nothing():
    assert loaded("", "def f():\n    raise ValueError\n")["f"]() is None


def test_an_old_body_follows_its_renamed_parameter_and_keeps_its_old_default():
    old = "def f(s, n=1):\n\treturn dict(s=s, n=n)\n"
    new = "def f(text, n=2, *, loud=False):\n    return None\n"
    assert loaded(old, new)["f"](text="a", loud=True) == {"s": "a", "n": 1}


def test_what_old_bodies_need_comes_back():
    old = "import math\nSIDE = 4\ndef _root(n): return math.sqrt(n)\ndef f(): return _root(SIDE)\n"
    assert loaded(old, "def f(): return 7\ndef g(): pass\n")["f"]() == 2


def test_an_import_that_only_annotations_need_now_comes_back():
    old = "from fractions import Fraction\ndef f(): return Fraction(1, 2)\n"
    new = "import typing\nif typing.TYPE_CHECKING:\n    from fractions import Fraction\ndef f(): return 0\n"
    assert loaded(old, new)["f"]() == 0.5


def test_a_renamed_function_keeps_its_behaviour_and_so_does_its_caller():
    old = "def double(n): return n + n\ndef f(): return double(2)\n"
    names = loaded(old, old.replace("double", "twice"))
    assert (names["twice"](3), names["f"]()) == (6, 4)


def test_a_function_that_moved_to_another_file_keeps_its_behaviour_and_its_new_helper():
    old = files({"a.py": "def f(n): return n + 1\n"})
    new = files({"a.py": "from b import f\n", "b.py": "def f(n): return n + 1\ndef g(): return 1\n"})
    names = {}
    exec(without_behaviour(old, new)["b.py"], names)
    assert (names["f"](1), names["g"]()) == (2, None)


def test_what_runs_while_the_module_loads_stays_whole():
    new = """
        def _pair(): return 1, 2
        def _make(): return _pair()[1]
        def traced(level):
            return lambda function: function
        LAST = _make().real
        @traced(1)
        def f(): return LAST
    """
    names = loaded("", new)
    assert (names["LAST"], names["f"]()) == (2, None)


def test_a_new_decorator_can_still_decorate_in_a_test_file():
    new = "def loud(f):\n    def wrapper(): return f().upper()\n    return wrapper\n"
    assert loaded("", new)["loud"](lambda: "a")() == "a"


def test_a_new_table_is_emptied_unless_loading_reads_it_or_it_only_names_an_old_value():
    old = "def f(): return 512\n"
    new = "LIMIT = 512\nUNITS = {'k': 1}\nORDER = [3]\nFIRST = ORDER[0]\ndef f(): return LIMIT\n"
    names = loaded(old, new)
    assert (names["LIMIT"], names["UNITS"], names["FIRST"]) == (512, {}, 3)


def test_a_new_method_gives_way_to_the_one_that_it_overrides():
    old = "class A(list):\n    pass\n"
    new = "class A(list):\n    def count(self, x, /): return 9\n    def extra(self, *, k=1): return 9\n"
    made = loaded(old, new)["A"]([1, 1])
    assert (made.count(1), made.extra(k=2)) == (2, None)


def test_a_new_class_can_be_used_by_a_test_that_asserts_nothing():
    new = """
        import contextlib
        class Box:
            def __init__(self, size): self.size = size
            def __len__(self): return self.size
            def __repr__(self): return "box"
            def __iter__(self): yield 1
            async def wait(self): return 1
            @contextlib.contextmanager
            def held(self): yield self
    """
    box = loaded("", new)["Box"](3)
    with box.held():
        assert (box.size, len(box), repr(box), list(box), asyncio.run(box.wait())) == (None, 0, "", [], None)


def test_a_field_that_a_constructor_now_sets_exists():
    old = "class A:\n    def __init__(self):\n        self.a = 1\n"
    made = loaded(old, old + "        self.fresh = 2\n")["A"]()
    assert (made.a, made.fresh) == (1, None)


def test_a_caller_whose_old_call_no_longer_fits_stays_new_with_its_helpers():
    old = "def add(a): return a + 1\ndef f(): return add(1)\n"
    new = "def add(a, b): return a + b\ndef one(): return 1\ndef f(): return add(1, one() + 0)\n"
    names = loaded(old, new)
    assert (names["f"](), names["add"](5, 5)) == (2, 6)


def test_a_body_that_cannot_work_is_emptied_only_if_no_old_code_relies_on_it():
    old = "def area(w, h): return w * h\n"
    new = "def area(box): return box[0] * box[1]\n"
    assert loaded(old, new)["area"]((2, 3)) is None
    assert loaded(old + "def f(): return area(2, 3)\n", new + "def f(): return area((2, 3))\n")["f"]() == 6


def test_statements_and_bases_are_as_they_were():
    old = "SEEN = []\nSEEN.append('old')\nclass E(Exception):\n    pass\n"
    names = loaded(old, "SEEN = []\nSEEN.extend(range(3))\nclass E(KeyError):\n    pass\ndef g(): pass\n")
    assert (names["SEEN"], names["E"].__bases__) == (["old"], (Exception,))


def test_new_data_is_emptied_and_deleted_files_come_back():
    result = without_behaviour({"gone.py": b"X = 1\n"}, {"a.json": b"[1]", "b.html": b"<p>"})
    assert (json.loads(result["a.json"]), result["b.html"], result["gone.py"]) == ([], b"", b"X = 1\n")


def test_go_leaves_no_import_or_variable_unused():
    old = 'package m\nimport "strings"\nfunc F(s string) string { return strings.ToUpper(s) }\n'
    new = (
        'package m\nimport "path"\nfunc F(s string) string { return path.Base(s) }\n'
        "func G() (T, error) { panic(1) }\n"
    )
    result = hollow("m.go", old, new)
    assert 'import _ "path"' in result and 'import "strings"' in result
    assert "if true { return *new(T), nil }" in result


def test_go_defines_a_function_once_when_its_file_is_split():
    old = files({"a.go": "package m\nfunc F() int { return 1 }\nfunc gone() {}\n"})
    new = files({"b.go": "package m\nfunc F() int { return 2 }\n"})
    result = b"".join(without_behaviour(old, new).values())
    assert (result.count(b"func F"), b"return 2" in result, b"gone" in result) == (1, False, True)


def test_old_rust_learns_of_new_fields_and_variants():
    old = """
        #![deny(warnings)]
        /// Doc.
        pub struct S { a: u8 }
        enum E { A }
        fn make() -> S { S { a: 1 } }
        fn name(e: E) -> u8 { match e { E::A => 1 } }
    """
    new = old.replace("u8 }", "u8, b: bool }").replace("{ A }", "{ A, B }").replace("a: 1", "a: 1, b: true")
    result = hollow("m.rs", old, new.replace("=> 1", "=> 1, E::B => 2"))
    assert "S { b: false, a: 1 }" in result and "E::A => 1, _ => unimplemented!()," in result
    assert result.index("deny") < result.index("#![allow(warnings, unused)]") < result.index("/// Doc")


@pytest.mark.parametrize(
    ("result", "start"),
    [
        ("Result<(u8, Option<T>), E>", "return Ok((0,None,));"),
        ("&'static str", 'return "";'),
        ("Vec<T>", "return <Vec<T>>::new();"),
        ("Thing", "unimplemented!()"),
    ],
)
def test_a_new_rust_function_returns_a_zero_value_where_one_can_be_written(result, start):
    assert f"if true {{ {start} }}" in hollow("m.rs", "", f"fn f() -> {result} {{ g() }}")


def test_typescript_keeps_its_types_and_exports():
    old = "export function f(a: number) { return a }\n"
    new = (
        "export type T = 1\nexport function f(a: number, b?: T) { return a + 1 }\n"
        "export const g = () => [1]\n"
    )
    result = hollow("m.ts", old, new)
    assert result.startswith("// @ts-nocheck\nexport type T")
    assert "b?: T) { return a }" in result and "? undefined as never : [1]" in result


def test_commonjs_keeps_its_new_exports():
    old = "const { a } = require('a')\nfunction f() { return a }\nmodule.exports = { f }\n"
    result = hollow(
        "m.js", old, "function f() { return 2 }\nfunction g() { return 3 }\nmodule.exports = { f, g }\n"
    )
    assert "{ a } = require('a')" in result and "{ f, g }" in result and "return 2" not in result


def test_java_drops_a_new_override_and_empties_other_methods():
    added = '@Override public String toString() { return "m"; } long size() { return 4; }'
    result = hollow("M.java", "class M { }", f"class M {{ {added} }}")
    assert "toString" not in result and "if (true) return 0; return 4;" in result


def test_a_function_that_lost_an_optional_parameter_comes_back_whole():
    assert loaded("def f(size=len): return size('ab')\n", "def f(): return 0\n")["f"]() == 2


def test_an_override_passes_on_only_what_its_caller_gave():
    new = "class A(list):\n    def clear(self, base=list.clear): base(self)\n"
    made = loaded("class A(list):\n    pass\n", new)["A"]([1])
    made.clear()
    assert made == []


def test_methods_stay_new_with_a_constructor_that_no_longer_sets_their_field():
    old = """
        class A:
            def __init__(self, w, h): self.sides = w, h
            def width(self): return self.sides[0]
    """
    new = """
        class A:
            def __init__(self, box): self.w = box[0]
            def width(self): return self.w
    """
    assert loaded(old, new)["A"]((2, 3)).width() == 2


def test_a_go_variable_that_became_a_parameter_is_not_declared_twice():
    old = "package m\nfunc f() int { n := 1; return n }\n"
    assert "n_ := 1" in hollow("m.go", old, "package m\nfunc f(n int) int { return n }\n")


def test_a_restored_statement_does_not_run_into_the_line_before_it():
    result = hollow("m.js", "let a = 1\n;[1, 2].forEach(f)\n", "let a = 1\nfunction g() {}\n")
    assert "\n;[1, 2].forEach(f)" in result


def test_a_method_that_go_finds_by_its_name_is_not_taken_for_renamed():
    old = "package m\nfunc (t T) MarshalJSON() ([]byte, error) { return quote(t.s), nil }\n"
    result = hollow("m.go", old, old.replace("JSON", "Text").replace("quote", "plain"))
    assert "MarshalJSON() ([]byte, error) { return quote" in result
