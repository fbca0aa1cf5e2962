"""Commit hooks see the change as staged, judge only it, and have their rewrites taken in."""

import json
import subprocess

import pytest

from otto.stacks import hooks
from otto.stacks.stack import Stack
from tests import needs
from tests.world import FILES, FIX, notes

STAGED = "$(git diff --cached --name-only)"
ONE_ATTEMPT = 'proof = "off"\n[limits]\nretries = 0\n'


def start(world, gates, files, script):
    lines = "".join(f"{name} = {json.dumps(command)}\n" for name, command in gates.items())
    repo = world.create(f'{ONE_ATTEMPT}[gates]\ntest = "sh run.sh"\n{lines}', FILES | files)
    world.will("implement", f"{FIX}; {script}")
    return repo.open_issue("Add a cart")


def shipped(world):
    """The files that the pull request changes, the card aside. It must be a single commit."""
    git, [branch] = world.repo.store.git, world.branches
    assert git("rev-list", "--count", f"main..{branch}").strip() == "1"
    paths = git("diff", "--name-only", "main", branch, "--", ":!docs").split()
    return {
        path: git("show", f"{branch}:{path}") for path in paths if path not in ("src/1", "tests/test_1.sh")
    }


def detected(files):
    return hooks.with_hooks(Stack(), {path.partition("/")[0] for path in files}, files).gates


def test_what_a_formatter_rewrites_for_the_change_is_taken_in_and_nothing_else(world):
    hook = "sed -i 's/ *$//' src/*; ls src > INDEX; touch .cache"
    files = {"src/old": "fault  \n", "INDEX": "old\nopen\n"}
    start(world, {"pre-commit": hook}, files, "echo 'new  ' > src/new")

    assert world.run().outcomes == {1: "shipped"}
    assert shipped(world) == {"src/new": "new\n", "INDEX": "1\nnew\nold\nopen\n"}
    assert "hooks rewrote `INDEX`, `src/new`." in world.pull.body.partition("<summary>Receipt")[2]
    assert "Needs your eye" not in world.pull.body
    assert len(world.prompts("implement")) == 1


@pytest.mark.parametrize(
    ("hook", "rule"),
    [("[ ! -f src/1 ] || echo no > src/1", "test"), ("[ ! -f src/1 ] || echo '#' >> otto.toml", "protected")],
)
def test_a_rewrite_is_gated_like_any_other_edit(world, hook, rule):
    start(world, {"husky": hook}, {}, ":")

    assert world.run().outcomes == {1: "blocked"}
    assert [problem["rule"] for problem in world.events("problem")] == [rule]
    assert world.branches == []


@pytest.mark.parametrize(
    ("script", "outcome"),
    [(":", "shipped"), ("sed -i '1i Top' src/old", "shipped"), ("echo TODO more >> src/old", "blocked")],
)
def test_a_hook_that_looks_everywhere_blames_the_change_only_for_a_new_fault(world, script, outcome):
    start(world, {"husky": "! grep -rn TODO src"}, {"src/old": "TODO\n"}, script)

    assert world.run().outcomes == {1: outcome}
    if outcome == "shipped":
        assert "fails without the change too" in world.pull.body
        assert "husky" not in [check["name"] for check in world.events("check")]


def test_a_new_fault_is_seen_and_shown_among_a_thousand_old_ones(world):
    files = {"src/a": "TODO\n" * 500, "src/z": "TODO\n" * 500}
    issue = start(world, {"husky": "! grep -n TODO src/*"}, files, "echo TODO more > src/new")

    assert world.run().outcomes == {1: "blocked"}
    assert "src/new:1:TODO more" in notes(issue)[0]


def test_the_card_is_not_for_a_hook_to_judge(world):
    start(world, {"husky": f"echo {STAGED} > {world.folder}/staged"}, {}, ":")

    assert world.run().outcomes == {1: "shipped"}
    assert (world.folder / "staged").read_text() == "src/1 tests/test_1.sh\n"


def test_a_husky_8_hook_runs_under_the_command_that_an_earlier_init_wrote(world):
    earlier = (
        '[ ! -f .husky/pre-commit ] || HUSKY=0 PATH="$PWD/node_modules/.bin:$PATH" sh -e .husky/pre-commit'
    )
    hook = (
        f'. "$(dirname -- "$0")/_/husky.sh"\nfor file in {STAGED}; do ! grep -H done $file || exit 1; done\n'
    )
    issue = start(world, {"husky": earlier}, {".husky/pre-commit": hook}, ":")

    assert world.run().outcomes == {1: "blocked"}
    assert "src/1:done" in notes(issue)[0]


@pytest.mark.slow
@pytest.mark.parametrize("written_by", ["this init", "an earlier init"])
def test_real_pre_commit_with_hooks_from_a_repository(world, written_by):
    source = world.hub.create(
        "acme/hooks",
        {
            "trim": '#!/bin/sh\nsed -i "s/ *$//" "$@"\n',
            ".pre-commit-hooks.yaml": json.dumps(
                [
                    {"id": "trim", "name": "trim", "entry": "trim", "language": "script"},
                    {"id": "todo", "name": "todo", "entry": "TO[D]O", "language": "pygrep"},
                ]
            ),
        },
    )
    config = {"repo": source.clone_url, "rev": source.sha("main"), "hooks": [{"id": "trim"}, {"id": "todo"}]}
    files = {".pre-commit-config.yaml": json.dumps({"repos": [config]}), "src/old": "TODO  \n"}
    command = detected(files)["pre-commit"] + (" --all-files" if written_by == "an earlier init" else "")
    link = "mkdir -p ~/.pre-commit/bin; ln -s $(command -v pre-commit) ~/.pre-commit/bin"
    gates = f'[gates]\ntest = "sh run.sh"\npre-commit = {json.dumps(command)}\n'
    repo = world.create(f'setup = "{link}; pre-commit install-hooks"\nproof = "off"\n{gates}', FILES | files)
    repo.open_issue("Add a cart")
    world.will("implement", f"{FIX}; echo 'TODO  ' > src/new")
    world.will("implement", "echo 'fine  ' > src/new", when="src/new:1:TODO")

    assert world.run().outcomes == {1: "shipped"}
    assert shipped(world) == {"src/new": "fine\n"}
    assert len(world.prompts("implement")) == 2
    assert "fails without the change" not in world.pull.body


@pytest.mark.slow
@pytest.mark.parametrize(("code", "outcome"), [("let  a=1", "shipped"), ("let let let", "blocked")])
def test_real_lint_staged_with_prettier(world, code, outcome):
    needs.pinned(".bin/prettier")
    path = f"{needs.pinned('.bin/lint-staged').parent}:{world.environ['PATH']}"
    package = json.dumps({"lint-staged": {"*.js": "prettier --write"}})
    files = {"package.json": package, ".husky/pre-commit": "lint-staged\n", "old.js": "not ( even code\n"}
    issue = start(world, detected(files), files, f"echo '{code}' > new.js")

    assert world.run(PATH=path).outcomes == {1: outcome}
    if outcome == "shipped":
        assert shipped(world) == {"new.js": "let a = 1;\n"}
    else:
        assert "new.js: SyntaxError" in notes(issue)[0]


@pytest.mark.parametrize(
    ("file", "text", "name"),
    [
        ("package.json", '{"simple-git-hooks": {"pre-commit": "own"}}', "simple-git-hooks"),
        (".simple-git-hooks.json", '\ufeff{"pre-commit": "own", "commit-msg": "other"}', "simple-git-hooks"),
        (".simple-git-hooks.mjs", "export default {'pre-commit': 'own'}", "simple-git-hooks"),
        ("package.json", '{"husky": {"hooks": {"pre-commit": "own"}}}', "husky"),
        ("husky.config.js", "module.exports = {hooks: {'pre-commit': 'own'}}", "husky"),
        ("package.json", '{"gitHooks": {"pre-commit": "own"}}', "yorkie"),
    ],
)
def test_a_hook_in_a_tools_settings_finds_the_projects_programs(tmp_path, file, text, name):
    if file.endswith("js"):
        needs.program("node")
    (tmp_path / file).write_text(text)
    (program := tmp_path / "node_modules/.bin/own").parent.mkdir(parents=True)
    program.write_text("#!/bin/sh\nexit 7\n")
    program.chmod(0o755)
    command = hooks.among(detected({file: text}))[name]

    assert subprocess.run(command, shell=True, cwd=tmp_path, check=False).returncode == 7


def test_a_husky_folder_with_no_hook_for_commits_is_no_gate():
    assert detected({".husky/commit-msg": "commitlint", "package.json": "[]"}) == {}
