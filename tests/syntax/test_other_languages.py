"""Names kept and behaviour taken out, where Otto has no dialect. tests/gates/test_proof.py runs such code."""

import random
from codecs import BOM_UTF8

import pytest

from otto.syntax.code import changed_blocks, changed_words, with_examples, without_behaviour


def hollow(path, old, new, tested):
    return without_behaviour({path: old.encode()}, {path: new.encode()}, {tested.encode()})[path].decode()


CHANGES = [
    ("m.c", "int f(void) { return 1; }\n%s", "char *g(void) { return x; }", "if (1) return 0;"),
    ("m.h", "int f(void) { return 1; }\n%s", "#define g(a) (a + 3)\n", "#define g(a) 0\n"),
    ("m.cpp", "int A::f() { return 1; }\n%s", "std::string A::g() { return x; }", "if (1) return {};"),
    ("m.php", "<?php\nfunction f() { return 1; }\n%s", "function g(): ?A { return x(); }", "return null;"),
    ("m.rb", "def f\n  return 1;\nend\n%s", "def g = 3\n", "def g = nil"),
    ("m.cs", "class A {\nint f() { return 1; }\n%s\n}", "bool g() => x;", "bool g() => default;"),
    ("m.kt", "fun f(): Int { return 1; }\n%s", "fun g(): String? { return x }\n", "if (true) return null;"),
    ("m.sh", "f() { return 1; }\n%s", "g() { echo; }\n", "g() { :; }"),
    (
        "m.vue",
        '<script setup lang="ts">\nfunction f() { return 1; }\n%s</script>\n',
        "function g() { return 3 }\n",
        "return undefined",
    ),
]


@pytest.mark.parametrize(("path", "frame", "added", "emptied"), CHANGES)
def test_a_changed_function_gets_its_old_body_and_a_new_one_an_empty_body(path, frame, added, emptied):
    result = hollow(path, frame % "", (frame % added).replace("return 1", "return 2"), "g")
    assert "return 1" in result and "return 2" not in result and emptied in result


def test_the_old_file_will_do_if_the_tests_use_no_new_name():
    old = "int f(void) { return 1; }\n"
    assert hollow("m.c", old, "static int g(void) { return 2; }\nint f(void) { return g(); }\n", "f") == old


def test_a_fix_without_its_only_block_is_exactly_the_old_file():
    old = b"int f(void) {\n  return 1;\n}\n"
    [block] = changed_blocks({"m.c": old}, {"m.c": old.replace(b"1;", b"2; /* Why. */")})
    assert (block.line, block.without) == (2, old)


def test_a_deleted_helper_and_an_old_value_come_back_beside_a_new_name():
    old = "N = 1\n\ndef helper\n  N\nend\n\ndef f\n  helper\nend\n"
    result = hollow("m.rb", old, "N = 2\n\ndef f\n  3\nend\n\ndef g\n  4\nend\nM = 5\n", "g")
    assert all(
        text in result for text in ("def helper", "def f\n  helper", "M = 5", "N = 1", "return if true; 4")
    )


def test_a_caller_whose_old_call_no_longer_fits_stays_new_with_its_helper():
    old = "int add(int a) { return a; }\nint f(void) { return add(1); }\n"
    new = "int one(void) { return 1; }\nint add(int a, int b) { return a + b; }\n"
    new += "int f(void) { return add(1, one()); }\n"
    assert hollow("m.c", old, new, "add").endswith(new.replace("a + b", "a"))


@pytest.mark.parametrize(
    "frame",
    [
        "P = Struct.new(:a%s)\n",
        "attr_reader :z,\n  :a%s\n",
        "[:a%s].each do |name|\n  define_method(name) { 1 }\nend\n",
    ],
)
def test_a_ruby_method_stays_that_no_def_defines(frame):
    assert ":b" in hollow("m.rb", frame % "", frame % ", :b", "b")


def test_a_function_does_not_get_the_body_of_the_macro_that_it_replaces():
    assert "if (1) return 0;" in hollow("m.c", "#define g(a) f(a)\n", "int g(int a) { return f(a); }\n", "g")


def test_a_component_gets_its_old_markup_around_its_new_names():
    old = "<script>\nlet a = 1\n</script>\n<p>{a}</p>\n"
    result = hollow(
        "m.svelte", old, "<script>\nlet a = 1\nexport function g() {}\n</script>\n<b>{a}</b>\n", "g"
    )
    assert "export function g" in result and "<p>" in result and result.count("<script") == 1


def test_the_blocks_of_a_component_keep_its_names_and_its_language():
    old = b"<script>\nlet a = 1\n</script>\n<template><p>{{ a }}</p></template>\n"
    new = old.replace(b"1\n", b"1\nfunction g() { return a }\n").replace(b"{{ a }}", b"{{ g() }}")
    found = changed_blocks({"m.vue": old}, {"m.vue": new})
    assert [block.line for block in found] == [3, 5]
    assert all(b"function g" in block.without and b" as " not in block.without for block in found)


def test_no_block_takes_out_a_name_or_half_a_pair_of_brackets():
    old = "int f(int a) {\n  a++;\n  return a;\n}\n"
    new = "int g(void);\nint f(int a) {\n  if (a) {\n  a++;\n  }\n  return a;\n}\n"
    new += "int g(void) {\n  return 1;\n}\n"
    found = changed_blocks({"m.c": old.encode()}, {"m.c": new.encode()})
    assert [block.line for block in found] == [3, 8]
    assert all(each.without.count(b"g(void)") == 2 for each in found)
    assert old.encode() in found[0].without


def test_a_new_class_that_holds_only_data_is_a_block():
    [block] = changed_blocks({}, {"m.py": b"class Lexer(Base):\n    rules = {'a': 1}\n"})
    assert block.without == b"class Lexer(Base):\n    rules = {}\n"


def test_a_stub_of_types_is_no_block_beside_its_code():
    found = changed_blocks({}, {"m.py": b"def f():\n    return 1\n", "m.pyi": b"def f() -> int: ...\n"})
    assert [block.path for block in found] == ["m.py"]


def test_no_damage_to_a_file_makes_the_reading_fail():
    chance = random.Random(1)
    for path, frame, added, _ in CHANGES * 20:
        whole = (frame % added).encode()
        start = chance.randrange(len(whole))
        damaged = (
            whole[:start]
            + chance.choice([b"", b"\r\n", b"\xff", b"}"])
            + whole[start + chance.randrange(9) :]
        )
        for old, new in (
            ({path: whole}, {path: damaged}),
            ({path: damaged}, {path: whole}),
            ({}, {path: damaged}),
        ):
            assert without_behaviour(old, new, {b"g"}).keys() == {path}
            assert all(block.line >= 1 for block in changed_blocks(old, new))


@pytest.mark.parametrize(
    ("path", "frame", "comment"),
    [
        ("m.rb", "def f\n%s  1\nend\n", "  # Why.\n"),
        ("m.c", "int f(void)\n%s{\n  return 1;\n}\n", "// Why.\n"),
    ],
)
def test_a_comment_between_a_header_and_its_body_is_no_block(path, frame, comment):
    assert changed_blocks({path: (frame % "").encode()}, {path: (frame % comment).encode()}) == []


@pytest.mark.parametrize("path", ["m.c", "m.php", "m.swift"])
def test_no_line_of_a_block_comment_is_a_block(path):
    frame = "/*\r\n Version %d; size = 2\r\n*/\r\nint f(void) { return 1; }\r\n"
    assert changed_blocks({path: (frame % 1).encode()}, {path: (frame % 2).encode()}) == []


def test_code_that_is_commented_out_is_a_block_that_brings_it_back():
    frame = "int f(int n) {\n%s  n += 1;\n%s  return n;\n}\n"
    old, new = (frame % ("", "")).encode(), (frame % ("/*\n", "*/\n")).encode()
    assert [block.without for block in changed_blocks({"m.c": old}, {"m.c": new})] == [old]


def test_what_a_property_returns_is_no_part_of_its_name():
    frame = "class A {\n  public int Size { get { return %d; } }\n}\n"
    assert hollow("m.cs", frame % 1, frame % 2, "Size") == frame % 1


def test_a_keyword_that_the_tests_use_too_is_no_new_name():
    frame = "function f(x)\n%s  return 1\nend\n"
    assert hollow("m.lua", frame % "", frame % "  if x == nil then return 0 end\n", "nil") == frame % ""


def test_a_huge_line_with_one_quote_is_read():
    assert changed_words({}, {"m.dat": b"it's " + b"word " * 200_000}) == {"it", "s", "word"}


def test_a_new_doctest_goes_after_the_byte_order_mark():
    docs, code = b"//! ```\n//! f();\n//! ```\n", b"fn f() {}\n"
    assert with_examples("m.rs", BOM_UTF8 + code, BOM_UTF8 + docs + code) == BOM_UTF8 + docs + code
