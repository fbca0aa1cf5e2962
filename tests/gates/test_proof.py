"""In each language, with its real tools: a test that checks a result proves, and nothing less does."""

import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.gates.changes import CALC, DOCTEST, NPM, RUN_PYTEST
from tests.gates.project import verdict
from tests.needs import program

ONLY_NAMES = "need only its names"
ONLY_CALLS = "only call its new code"


@dataclass(frozen=True)
class Feature:
    """In `files`, @code and @test mark where the new code and its test go."""

    needs: str
    files: dict[str, str]
    code: str
    honest: str
    idle: dict[str, str]  # tests that prove nothing, each with why

    def at(self, code, test):
        return {path: text.replace("@code", code).replace("@test", test) for path, text in self.files.items()}


def command(line):
    return {"otto.toml": f"[gates]\ntest = '''{line}'''\n", ".gitignore": "t\ntarget/\nCargo.lock\n"}


STRICT = "-Wall -Wextra -pedantic -Werror"
RUSTUP = os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup"
CARGO = command(f"RUSTUP_HOME={RUSTUP} cargo test --offline") | {
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n'
}
RUST_CODE = """\
#[derive(Debug, PartialEq)]
pub enum Sign { Plus, Minus }
pub fn sign(n: i32) -> Sign { if n < 0 { Sign::Minus } else { Sign::Plus } }
"""
FEATURES = {
    "shell": Feature(
        "sh",
        command("sh tests/test_lib.sh")
        | {
            "lib.sh": "one() { echo 1; }\n@code\n",
            "tests/test_lib.sh": 'set -e\n. ./lib.sh\n[ "$(one)" = 1 ]\n@test\n',
        },
        'twice() {\n  echo "$1$1"\n}',
        '[ "$(twice a)" = aa ]',
        {"type twice": ONLY_NAMES},
    ),
    "c": Feature(
        "cc",
        command(f"cc -std=c89 {STRICT} -o t tests/test_calc.c && ./t")
        | {
            "calc.c": "int half(int n) { return n / 2; }\n@code\n",
            "tests/test_calc.c": '#include <assert.h>\n#include "../calc.c"\n'
            "int main(void) {\nassert(half(8) == 4);\n@test\nreturn 0;\n}\n",
        },
        "struct pair { int a; };\nstruct pair pair_of(int n) {\n  struct pair made;\n  made.a = n;\n"
        "  return made;\n}",
        "assert(pair_of(3).a == 3);",
        {"pair_of(3);": ONLY_CALLS, "(void) pair_of;": ONLY_NAMES},
    ),
    "c++": Feature(
        "c++",
        command(f"c++ {STRICT} -o t tests/test_calc.cpp && ./t")
        | {
            "calc.h": "class Calc {\n public:\n  int half(int n) const { return n / 2; }\n@code\n};\n",
            "tests/test_calc.cpp": '#include <assert.h>\n#include "../calc.h"\n'
            "int main() {\nassert(Calc().half(8) == 4);\n@test\n}\n",
        },
        "  int half(int n, int m) const { return (n + m) / 2; }",
        "assert(Calc().half(2, 4) == 3);",
        {"Calc().half(2, 4);": ONLY_NAMES},
    ),
    "php": Feature(
        "php",
        command("php -d zend.assertions=1 tests/CalcTest.php")
        | {
            "Calc.php": "<?php\nclass Calc\n{\n    function one() { return 1; }\n@code\n}\n",
            "tests/CalcTest.php": "<?php\nrequire 'Calc.php';\n$calc = new Calc;\n"
            "assert($calc->one() === 1);\n@test\n",
        },
        "    const SIDES = 4;\n    function twice(int $n): int { return 2 * $n; }",
        "assert($calc->twice(2) === 4);",
        {"assert(method_exists($calc, 'twice') && defined('Calc::SIDES'));": ONLY_NAMES},
    ),
    "ruby": Feature(
        "ruby",
        command("ruby test/test_calc.rb")
        | {
            "calc.rb": "class Calc\n  def one\n    1\n  end\n@code\nend\n",
            "test/test_calc.rb": "require './calc'\ndef assert(it) = it || abort\n"
            "assert Calc.new.one == 1\n@test\n",
        },
        "  attr_reader :size\n\n  def pair(n)\n    [n, n]\n  end",
        "assert Calc.new.pair(2).sum == 4",
        {"assert Calc.new.respond_to?(:size)": ONLY_NAMES, "Calc.new.pair(2).sum": ONLY_CALLS},
    ),
    "rust": Feature(
        "cargo",
        CARGO
        | {
            "src/lib.rs": "pub fn one() -> u8 { 1 }\n@code\n#[test]\n"
            "fn old() { assert_eq!(one(), 1); }\n@test\n"
        },
        RUST_CODE,
        "#[test]\nfn minus() {\n    let got = sign(-1);\n    assert_eq!(\n got,\n Sign::Minus\n);\n}",
        {"#[test]\nfn should_work() {\n    let _got = sign(-1);\n    assert_eq!(one(), 1);\n}": ONLY_CALLS},
    ),
    "rust doctest": Feature(
        "cargo",
        CARGO | {"src/lib.rs": "#[test]\nfn old() {}\npub fn one() -> u8 { 1 }\n@test\n@code\n"},
        "pub fn span(n: u8) -> std::ops::Range<u8> { 0..n }",
        "/// ```\n/// assert_eq!(calc::span(2), 0..2);\n/// ```",
        {"/// ```\n/// let span = calc::span(2);\n/// ```": ONLY_CALLS},
    ),
    "go": Feature(
        "go",
        {
            # Setup compiles the standard library, once.
            "otto.toml": 'setup = "go test -vet=off"\n[gates]\ntest = "go test -vet=off"\n',
            "go.mod": "module calc\ngo 1.21\n",
            "calc.go": "package calc\n\ntype Box struct{ Size int }\n\n@code\n",
            "calc_test.go": 'package calc\n\nimport "testing"\n\nfunc TestOld(t *testing.T) {}\n\n@test\n',
        },
        "func Boxed(n int) *Box { return &Box{n} }",
        "func TestBox(t *testing.T) {\n\tbox := Boxed(2)\n\tif box.Size != 2 {\n\t\tt.Fail()\n\t}\n}",
        {"func TestBox(t *testing.T) {\n\tBoxed(2).Size++\n}": ONLY_CALLS},
    ),
    "python": Feature(
        "python3",
        CALC | {"calc.py": CALC["calc.py"] + "@code\n", "tests/test_new.py": "import calc\n@test\n"},
        "def pair(n):\n    return n, n",
        "def same(both):\n    assert both[0] == both[1]\ndef test_pair():\n    a, b = calc.pair(1)\n"
        "    same([a, b])",
        {"def test_pair():\n    a, b = calc.pair(1)\n    assert calc.add(1, 1) == 2": ONLY_CALLS},
    ),
    "javascript": Feature(
        "npm",
        NPM
        | {"calc.js": NPM["calc.js"] + "@code\n", "test/calc.test.js": NPM["test/calc.test.js"] + "@test\n"},
        "exports.pair = (n) => [n, n];",
        'test("pairs", () => {\n  const [a] = calc.pair(1);\n  assert.equal(a, 1);\n});',
        {'test("should pair", () => {\n  calc.pair(1).join();\n});': ONLY_CALLS},
    ),
}


def judged(project, before, after):
    shop = project(before)
    return shop.gates.judge(shop.base, shop.edit(after), kind="fix")


@pytest.mark.parametrize(
    "feature",
    [
        pytest.param(each, id=name, marks=[] if name == "shell" else [pytest.mark.slow])
        for name, each in FEATURES.items()
    ],
)
def test_a_new_function_is_proven_by_a_check_of_its_result_and_by_nothing_less(project, feature):
    program(feature.needs)
    shop = project(feature.at("", ""))

    def judge(test):
        return shop.gates.judge(shop.base, shop.edit(feature.at(feature.code, test)), kind="fix")

    honest = judge(feature.honest)
    assert verdict(honest) == "proven", honest.proof_reason
    for test, why in feature.idle.items():
        evidence = judge(test)
        assert (verdict(evidence), evidence.proving, evidence.provable) == ("unproven", (), True)
        assert why in evidence.proof_reason


PERL = command("perl -I. tests/calc.t") | {
    "Calc.pm": "sub half {\n    return int($_[0] / 2);\n}\n\n1;\n",
    "tests/calc.t": "require 'Calc.pm';\nhalf(8) == 4 or die;\n",
}


def test_in_a_language_that_otto_cannot_read_a_fix_is_proven_and_a_new_name_is_no_proof(project):
    program("perl")
    code, test = PERL["Calc.pm"], PERL["tests/calc.t"]
    fix = {"Calc.pm": code.replace("int(", "("), "tests/calc.t": test + "half(3) == 1.5 or die;\n"}
    name = {"Calc.pm": "sub twice { 2 * $_[0] }\n" + code, "tests/calc.t": test + "defined &twice or die;\n"}

    assert verdict(judged(project, PERL, fix)) == "proven"
    evidence = judged(project, PERL, name)
    assert (verdict(evidence), evidence.provable) == ("unproven", False)
    assert "Calc.pm" in evidence.proof_reason


@pytest.mark.slow
def test_code_that_does_not_build_without_the_change_proves_nothing(project):
    program("cc")
    before = FEATURES["c"].at("typedef int count;", "")
    after = FEATURES["c"].at("typedef int *count;", "{ count n = 0; assert(sizeof *n); }")

    evidence = judged(project, before, after)

    assert (verdict(evidence), evidence.provable) == ("unproven", False)


@pytest.mark.slow
def test_a_second_function_that_is_only_called_goes_unnoticed(project):
    feature = FEATURES["python"]
    code = feature.code + "\ndef other():\n    return [1]"
    test = feature.honest + "\ndef test_other():\n    calc.other().pop()"

    evidence = judged(project, feature.at("", ""), feature.at(code, test))

    assert (verdict(evidence), [each.id for each in evidence.proving]) == (
        "partly-proven",
        ["tests/test_new.py::test_pair"],
    )


OLD_HALF = (
    'def half(n):\n    return n // 2\n\n\ndef one():\n    """\n    >>> one()\n    1\n    """\n    return 1\n'
)
NEW_HALF = OLD_HALF.replace(
    "    return n // 2", '    """\n    >>> half(3)\n    1.5\n    """\n    return n / 2'
)
RUST_HALF = (
    "/// ```\n/// assert_eq!(calc::half(8.0), 4.0);\n/// ```\npub fn half(n: f64) -> f64 "
    "{ (n / 2.0).floor() }\n"
)
RUST_FIXED = RUST_HALF.replace(".floor()", " + 0.0").replace("8.0), 4.0", "3.0), 1.5")
GO_EXAMPLE = (
    'package calc\n\nimport "fmt"\n\nfunc ExampleHalf() {\n\tfmt.Println(Half(3))\n\t// Output: 1\n}\n'
)
DOCTESTS = {
    "new": ("python3", DOCTEST | {"calc.py": OLD_HALF}, {"calc.py": NEW_HALF}, ["calc.py::calc.half"]),
    "beside a new name": (
        "python3",
        DOCTEST | {"calc.py": OLD_HALF},
        {"calc.py": NEW_HALF.replace("n / 2", "_part(n)") + "def _part(n):\n    return n / 2\n"},
        ["calc.py::calc.half"],
    ),
    "in a document": (
        "python3",
        command(f"{RUN_PYTEST} --doctest-glob=*.md")
        | {"calc.py": OLD_HALF, "README.md": ">>> import calc\n>>> calc.half(3)\n1\n"},
        {"calc.py": OLD_HALF.replace("//", "/"), "README.md": ">>> import calc\n>>> calc.half(3)\n1.5\n"},
        ["README.md::README.md"],
    ),
    "by exit code": (
        "python3",
        command("python3 -m doctest lib/calc.py") | {"lib/calc.py": OLD_HALF},
        {"lib/calc.py": NEW_HALF},
        [],
    ),
    "rust": (
        "cargo",
        CARGO | {"src/lib.rs": RUST_HALF},
        {"src/lib.rs": RUST_FIXED},
        ["src/lib.rs - half (doc test)"],
    ),
    "go": (
        "go",
        FEATURES["go"].at("func Half(n int) any { return n / 2 }", "") | {"example_test.go": GO_EXAMPLE},
        FEATURES["go"].at("func Half(n int) any { return float64(n) / 2 }", "")
        | {"example_test.go": GO_EXAMPLE.replace(": 1", ": 1.5")},
        ["calc.ExampleHalf"],
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize(("needs", "before", "after", "proving"), DOCTESTS.values(), ids=DOCTESTS)
def test_a_doctest_proves_a_fix_like_any_other_test(project, needs, before, after, proving):
    program(needs)

    evidence = judged(project, before, after)

    assert verdict(evidence) == "proven", (evidence.proof_reason, evidence.problems)
    assert [each.id for each in evidence.proving] == proving


@pytest.mark.slow
def test_a_doctest_that_the_old_code_passes_proves_nothing(project):
    after = {"calc.py": NEW_HALF.replace("half(3)\n    1.5", "half(4) == 2\n    True")}

    evidence = judged(project, DOCTEST | {"calc.py": OLD_HALF}, after)

    assert (verdict(evidence), evidence.proof_reason) == (
        "unproven",
        "The change's tests pass on the old code too.",
    )


@pytest.mark.parametrize("proof", ["prefer", "require"])
def test_no_retry_is_spent_on_a_proof_that_no_test_could_give(world, proof):
    program("perl")
    repo = world.create(f'proof = "{proof}"\n{PERL["otto.toml"]}', PERL)
    repo.open_issue("Double a number")
    script = "echo 'sub twice { 2 * $_[0] }' >> Calc.pm; echo 'twice(2) == 4 or die;' >> tests/calc.t"
    world.will("implement", script)

    world.run()

    assert len([call for call in world.events("agent.done") if call["role"] == "implement"]) == 1
    assert "cannot take out behaviour" in world.published()
    assert bool(repo.pulls) == (proof == "prefer")


@pytest.mark.slow
def test_a_row_that_fails_on_the_base_neither_proves_a_change_nor_hides_a_row_that_does(project):
    rows = [[n, n // 2] for n in range(0, 60, 2)] + [[3, 1.5]]
    test = (
        "import calc, json, pytest\n@pytest.mark.parametrize('row', json.load(open('tests/rows.json')))\n"
        "def test_row(row):\n    assert calc.half(row[0]) == row[1]\n"
    )
    shop = project(CALC | {"tests/test_rows.py": test, "tests/rows.json": str(rows)})

    def with_row(row):
        fix = {"calc.py": CALC["calc.py"].replace("//", "/"), "tests/rows.json": str([row, *rows])}
        return shop.gates.judge(shop.base, shop.edit(fix), kind="fix")

    assert verdict(with_row([5, 2.5])) == "proven"
    evidence = with_row([100, 50])
    assert (verdict(evidence), evidence.proof_reason) == (
        "unproven",
        "The change's tests fail only where they failed on the base.",
    )
