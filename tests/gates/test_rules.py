import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from otto.model.evidence import Change
from otto.model.policy import Policy
from otto.rules import verify
from otto.rules.paths import Layout
from otto.rules.suite import broken, broken_file, parse, split_inline
from otto.rules.weakening import compare, objections

quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)

PYTHON = '''\
class TestCart(unittest.TestCase):
    @pytest.mark.parametrize(
        "n, total",
        [(1, 10), (2, 20)],
    )
    def test_total(self, n, total):
        text = """
a line at the margin
"""
        self.assertEqual(cart(n), total)

    def test_empty(self):
        # nothing in it
        assert cart(0) == 0
'''
JS = """\
describe("cart", () => {
  it('is empty', async () => {
    expect(cart(0)).toBe(0);
    return expect(load()).resolves.toBe(1);
  });
  test("on one line", () => assert.ok(cart(1)));
});
"""
GO = """\
func TestCart(t *testing.T) {
	rows := []row{
		{1, 10},
		{2, 20},
	}
	if got := Cart(rows); got != 30 {
		t.Errorf("got %d", got)
	}
}
"""
RUST = """\
pub fn cart() {}

#[cfg(test)]
mod tests {
    #[test]
    fn is_empty() {
        assert_eq!(items().count(), 0);
    }
}
"""
SHELL = '#!/bin/sh\nset -e\n[ "$(sh cart.sh 1)" = 10 ]\n[ "$(sh cart.sh 2)" = 20 ]\nexit 0\n'
FILES = {"a.py": PYTHON, "a.js": JS, "a.go": GO, "a.rs": RUST, "a.sh": SHELL}


def weakened(path, old, new):
    before, after = [parse(path, old)], [parse(path, new)]
    return " ".join(problem.text for problem in objections(before, after, compare(before, after)).values())


def test_tests_are_found_in_each_language_with_their_groups():
    found = [(case.scope, case.name) for path, text in FILES.items() for case in parse(path, text).cases]
    assert found == [
        ("TestCart", "test_total"),
        ("TestCart", "test_empty"),
        ("cart", "is empty"),
        ("cart", "on one line"),
        ("", "TestCart"),
        ("tests", "is_empty"),
    ]


def test_a_canary_is_the_last_thing_that_a_test_reaches():
    assert broken(parse("a.py", PYTHON).cases[0], "M").endswith(
        'total)\n        raise RuntimeError("M")  # noqa'
    )
    assert '"M"); // eslint-disable-line\n    return expect' in broken(parse("a.js", JS).cases[0], "M")
    assert broken(parse("a.js", JS).cases[1], "M") is None
    assert broken(parse("a.go", GO).cases[0], "M").endswith('\t}\n\tpanic("M")\n}')
    assert broken_file("a.sh", SHELL, "M").endswith("M || exit\nexit 0\n")


def test_inline_tests_are_split_off_only_when_no_code_follows_them():
    assert split_inline("a.rs", RUST)[0] == "pub fn cart() {}\n\n"
    assert split_inline("a.rs", RUST + "pub fn more() {\n}\n")[1] == ""


@pytest.mark.parametrize(
    ("path", "old", "new", "said"),
    [
        ("a.py", ", (2, 20)", "", "lost a row"),
        ("a.py", "assertEqual", "assertLessEqual", "loosened"),
        ("a.py", "cart(0) == 0", "cart(0) is not None", "loosened"),
        ("a.py", "cart(0) == 0", "cart(0) == cart(0)", "loosened"),
        ("a.py", "class Test", "@unittest.skip('later')\nclass Test", "skip"),
        ("a.py", "# nothing in it", "self.skipTest('later')", "skip"),
        ("a.py", "test_empty", "test_total", "shadowed"),
        ("a.js", "it('is", "it.skip('is", "skip"),
        ("a.js", "it('is", "xit('is", "skip"),
        ("a.js", "describe(", "describe.only(", "only"),
        ("a.js", "toBe(0)", "toBeDefined()", "loosened"),
        ("a.go", "\t\t{2, 20},\n", "", "lost a row"),
        ("a.go", "t.Errorf", "t.Logf", "lost an assertion"),
        ("a.go", "\trows :=", "\tt.Skip()\n\trows :=", "skip"),
        ("a.rs", "#[test]", "#[test]\n    #[ignore]", "skip"),
        ("a.rs", "    #[test]\n", "", "dropped"),
        ("a.sh", '[ "$(sh cart.sh 2)" = 20 ]\n', "", "lost an assertion"),
        ("a.sh", "= 20 ]", "= 20 ] || true", "loosened"),
    ],
)
def test_weakening_is_named(path, old, new, said):
    assert said in weakened(path, FILES[path], FILES[path].replace(old, new))


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "self.assertEqual(cart(n), total)", "assert cart(n) == total"),
        ("a.py", "(2, 20)", "(2, 25), (3, 30)"),
        ("a.py", "TestCart", "TestBasket"),
        ("a.py", "# nothing in it", "# we do not skip(this) one; assert nothing"),
        (
            "a.py",
            "    def test_empty",
            "    @skipIf(WINDOWS)\n    def test_new(self):\n        pass\n\n    def test_empty",
        ),
        ("a.py", "\n", "\r\n"),
        ("a.py", "class Test", 'SAMPLE = """\ndef test_a(): ...\ndef test_a(): ...\n"""\nclass Test'),
        ("a.js", "'is empty'", '"starts empty"'),
        ("a.js", "toBe(0)", "toStrictEqual(0)"),
        ("a.rs", "items()", "items().skip(1)"),
        ("a.sh", "= 20", "= 25"),
    ],
)
def test_other_edits_are_not_weakening(path, old, new):
    assert weakened(path, FILES[path], FILES[path].replace(old, new)) == ""


@pytest.mark.parametrize(
    ("call", "others"),
    [("cart(n, None, None)", "    assert cart(0) == 0\n"), ("cart(n, 1, 2)", "    assert tax(0) == 0\n")],
)
def test_a_new_line_with_the_same_values_does_not_excuse_a_loosened_assertion(call, others):
    old = f"def test_a():\n    assert {call} == total\n\ndef test_b():\n{others}"
    new = old.replace("== total", "is not None") + f"\ndef test_c():\n    {call}\n"
    assert "loosened" in weakened("a.py", old, new)


LINES = st.lists(
    st.sampled_from([*"".join(FILES.values()).split("\n"), "\0", "@", " \t`"]) | st.text(max_size=9)
)


@quick
@example("a.go", "func TestCart(t *testing.T) {\n\t{1, 10},", "")
@given(st.sampled_from(sorted(FILES)), LINES.map("\n".join), LINES.map("\n".join))
def test_any_text_can_be_taken_apart_and_is_no_weaker_than_itself(path, text, other):
    file = parse(path, text)
    assert file.with_cases({case: case.text for case in file.cases}) == text
    assert all("MARK" in (broken(case, "MARK") or "MARK") for case in file.cases)
    assert weakened(path, text, text) == ""
    assert isinstance(weakened(path, text, other), str)


def test_each_path_has_its_role():
    layout = Layout(
        Policy(
            gates={"test": "sh ci/all.sh", "lint": "./lint"}, paths={"tests": ["checks/", "!src/ab_test.py"]}
        )
    )
    roles = {
        "code": "src/latest.py contest.go docs/conf.py data.txt src/ab_test.py app/prompt.md snapshots.py",
        "test": "tests/data.md pkg/a_test.go web/a.spec.tsx checks/a.py conftest.py src/CartTest.java",
        "runner": "Makefile pytest.ini ci/all.sh jest.config.js",
        "manifest": "uv.lock requirements-dev.txt web/package.json go.sum test-requirements.txt",
        "checker": "lint ruff.toml .husky/pre-commit CLAUDE.md",
        "doc": "README.md LICENSE docs/shot.png src/README.md docs/templates/a.md",
    }
    assert {
        role: " ".join(p for p in paths.split() if layout.role(p) == role) for role, paths in roles.items()
    } == roles


def test_scripts_are_followed_through_the_makefile_and_package_json():
    files = {
        "Makefile": "test: app\n\tnpm run unit\n\t./app.sh\napp:\n\tpython gen.py\nship:\n\tsh ci/ship.sh\n",
        "package.json": '{"scripts": {"unit": "node run.js", "preunit": "sh ci/up.sh", "a": "sh ci/a.sh"}}',
    }
    layout = Layout(Policy(gates={"test": "make test"}))
    layout.follow(lambda path: files.get(path, ""))
    assert {path for path in layout.test_scripts if "." in path} == {"run.js", "ci/up.sh"}


def test_a_manifest_is_told_apart_by_the_section_that_changed():
    touched, old = Layout(Policy()).touched, "[project]\na = 1\n[tool.ruff]\nb = 1\n[tool.pytest]\nc = 1\n"
    found = [touched("pyproject.toml", old, old.replace(f"{key} = 1", f"{key} = 2")) for key in "abc"]
    assert found == [{"manifest"}, {"checker"}, {"runner"}]
    assert touched("package.json", "{}", "[1") == {"manifest"}


def test_the_agents_own_files_are_protected_and_the_policy_can_lift_a_protection():
    layout = Layout(
        Policy(
            agent={"command": ["sh", "-c", "python3 ./bin/agent.py src ."]},
            review={"command": ["python3", "-m", "tools.review"]},
            paths={"protected": ["Migrations/"], "allowed": [".github/workflows/docs.yml"]},
        )
    )
    closed = "BIN/agent.py tools/review/main.py migrations/1.sql .github docs/CodeOwners .opencode/a.js"
    assert all(map(layout.protects, closed.split()))
    assert not any(
        map(layout.protects, ["src/a.py", "bin/other.py", ".github/workflows/docs.yml", ".gitignore"])
    )


@pytest.mark.parametrize(
    ("target", "refused"),
    [
        ("../a", False),
        ("./b/c", False),
        ("..", False),
        ("../..", True),
        ("/etc", True),
        ("../.git/config", True),
    ],
)
def test_a_link_must_stay_in_the_tree(target, refused):
    assert bool(verify.link(verify.Edit(Change("docs/link", "added", "120000", 1), "", target))) == refused


def test_a_new_submodule_is_refused():
    assert verify.submodule(verify.Edit(Change("vendor", "added", "160000", 0), "", "")).weight == "red"
