import pytest

from otto.model.policy import Policy
from otto.rules.gates import files
from otto.rules.paths import Layout


def test_each_path_has_its_role():
    layout = Layout(
        Policy(
            gates={"test": "sh ci/all.sh", "lint": "./lint"}, paths={"tests": ["checks/", "!src/ab_test.py"]}
        )
    )
    roles = {
        "code": "src/latest.py contest.go data.txt src/ab_test.py app/prompt.md snapshots.py",
        "test": "tests/data.md pkg/a_test.go web/a.spec.tsx checks/a.py conftest.py CartTest.java tests.c",
        "runner": "Makefile pytest.ini ci/all.sh jest.config.js",
        "manifest": "uv.lock requirements-dev.txt web/package.json test-requirements.txt CMakeLists.txt",
        "checker": "lint ruff.toml .husky/pre-commit CLAUDE.md",
        "workflow": ".github/workflows/test.yml .gitlab-ci.yml",
        "tooling": "docs/conf.py .editorconfig mkdocs.yml examples/cart.py Dockerfile .github/dependabot.yml",
        "doc": "README.md LICENSE docs/shot.png src/README.md docs/templates/a.md",
    }
    assert {
        role: " ".join(p for p in paths.split() if layout.role(p) == role) for role, paths in roles.items()
    } == roles


def test_scripts_are_followed_through_the_makefile_and_package_json():
    recipes = {
        "Makefile": "test: app\n\tnpm run unit\n\t./app.sh\napp:\n\tpython gen.py\nship:\n\tsh ci/ship.sh\n",
        "package.json": '{"scripts": {"unit": "node run.js", "preunit": "sh ci/up.sh", "a": "sh ci/a.sh"}}',
    }
    layout = Layout(Policy(gates={"test": "make test"}), recipes)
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
    assert files.may_leave_the_tree("docs/link", target) == refused
