"""Setup runs once while its inputs are the same, and what it made is only ever the base's."""

import json
import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from otto.files import reads
from otto.gates import prepared_folder, setup_inputs
from otto.gates.prepared_folder import OLDEST, Part, to_drop
from otto.model.policy import Policy
from otto.stacks import projects
from otto.stacks.folder import Folder
from otto.stacks.trials import Trial, next_candidate
from tests.gates.changes import CODE, HONEST_FIX, NO_REPORT, replace
from tests.gates.project import verdict

pytestmark = pytest.mark.slow

# Like a virtualenv, what it makes works only at the path where it was made.
SETUP = "mkdir env; cp requirements.txt env/; pwd > env/where; sh plugin.sh; echo cached > ~/cache"
WORKS = '[ "$(cat env/where)" = "$PWD" ] && cmp requirements.txt env/requirements.txt && [ -f ~/cache ]'
# Otto does not see what is read through git, so calc.sh is no input.
FILES = NO_REPORT | {"requirements.txt": "one\n", "plugin.sh": "git show HEAD:calc.sh | sh\n", "calc.sh": ""}
DOCS = {"README.md": "More.\n"}


@pytest.fixture
def shop(project):
    shop = project(FILES, setup=SETUP, gates={"test": f"{WORKS} && [ ! -e env/planted ]"})
    assert shop.gates.check_base(shop.base) is None
    return shop


def setups(shop):
    return sum(job.installs for job in shop.jobs)


def kept(shop):
    return list(shop.folder.glob("prepared/*/setups/*"))


def test_a_later_run_on_a_later_base_starts_from_the_same_setup_and_the_same_files(shop):
    work = shop.jobs[0].place.path
    before = [(work / name).stat().st_ctime_ns for name in ("run.py", "env/where")]
    later = shop.edit({"calc.py": CODE + "\n"})

    assert shop.next_run().check_base(later) is None
    assert setups(shop) == 1
    assert [(work / name).stat().st_ctime_ns for name in ("run.py", "env/where")] == before


@pytest.mark.parametrize("what", ["manifest", "script", "command", "variable", "toolchain", "age", "version"])
def test_setup_runs_again_when_an_input_is_another(shop, what, tmp_path, monkeypatch):
    files = {"manifest": {"requirements.txt": "two\n"}, "script": {"plugin.sh": ":"}}.get(what, DOCS)
    if what == "command":
        shop.policy = shop.policy.model_copy(update={"setup": f"{SETUP}; :"})
    elif what == "variable":
        shop.env = {"FOR_GATES": "no"}
    elif what == "toolchain":
        (tmp_path / "node").touch(0o755)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    elif what == "age":
        shop.now += OLDEST + 1
    elif what == "version":
        record = kept(shop)[0] / "setup.json"
        record.write_text(json.dumps(json.loads(record.read_text()) | {"version": 99}))

    assert shop.next_run().check_base(shop.edit(files)) is None
    assert setups(shop) == 2
    assert not any(event.get("flaky") for event in shop.events)


SEEDS = {"db/seed.sql": "good", "db/1/up.sql": "good", "linked.csv": "good", "other.sql": "good"}
SEEDS["load.sh"] = "git status; mkdir out; cat db/*.sql db/*/up.sql > out/all; ln linked.csv out/linked"


@pytest.fixture
def seeded(project):
    shop = project(FILES | SEEDS, setup="sh load.sh", gates={"test": "! grep bad out/*"})
    assert shop.gates.check_base(shop.base) is None
    return shop


@pytest.mark.parametrize("path", ["db/seed.sql", "db/new.sql", "db/2/up.sql", "linked.csv"])
def test_a_change_to_what_setup_reads_without_naming_it_is_judged_by_a_new_setup(seeded, path):
    assert verdict(seeded.next_run().judge(seeded.base, seeded.edit({path: "bad"}), kind="fix")) == "red"


def test_a_file_that_only_git_status_looked_at_is_no_input(seeded):
    later = seeded.edit({"other.sql": "bad", "new.sql": "bad", "db/notes.txt": "", "calc.py": ""})
    assert seeded.next_run().check_base(later) is None
    assert setups(seeded) == 1


@pytest.mark.parametrize(("output", "is_reused"), [(".version", True), ("table.csv", False)])
def test_the_short_runs_share_the_changes_setup_if_it_read_the_code_for_metadata(project, output, is_reused):
    shop = project(FILES, setup=f"cat c*.py | wc > {output}")
    assert verdict(shop.judge(replace("calc.py", "a + b", "b + a") + HONEST_FIX)) != "red"
    assert (setups(shop) == 2) == is_reused


@pytest.mark.parametrize("folder", ["", "web api/"])
def test_where_python3_is_too_old_pip_is_not_started_and_uv_comes_next(project, folder):
    manifest = '[project]\nname = "a"\nrequires-python = ">=3.99"\n[project.optional-dependencies]\nx = []\n'
    files = {f"{folder}pyproject.toml": manifest, f"{folder}tests/test_a.py": ""}
    [found] = projects.find(Folder(files, lambda path: files[path].encode()))
    stack = found.candidates[0]
    shop = project(files | {"otto.toml": ""}, setup=stack.setup, gates=stack.gates)

    run = shop.gates.on_base("test", shop.base)

    assert "a version seems to be missing" in run.check.output and ">=3.99" in run.check.output
    assert setups(shop) == 0 and "3.99" not in stack.setup
    assert next_candidate(found.candidates, [Trial(stack, run)]).name.startswith("python (uv)")


@pytest.mark.parametrize("also", ["true", "echo two > requirements.txt"], ids=["reads", "writes too"])
def test_without_access_times_every_file_but_a_document_is_an_input(project, monkeypatch, also):
    monkeypatch.setattr(reads, "was_read", lambda root, path: False)
    shop = project(FILES | SEEDS, setup=f"cat db/*.sql > all; {also}", gates={"test": "! grep bad all"})
    assert shop.gates.judge(shop.base, shop.edit(DOCS), kind="docs").problems == ()
    assert setups(shop) == 1
    assert verdict(shop.gates.judge(shop.base, shop.edit({"db/seed.sql": "bad"}), kind="fix")) == "red"


@pytest.mark.parametrize(
    ("setup", "test", "suffixes"),
    [
        ("go mod download && go test -run=NONE ./...", "go test ./...", (".go",)),
        ("cargo test --no-run", "cargo test", (".rs",)),
        ("go build -o bin/shop .", "go test ./...", ()),
        ("cargo build", "pytest", ()),
        ("dotnet build", "dotnet test --no-build", ()),
    ],
)
def test_sources_are_no_input_where_the_tests_compile_them_again(setup, test, suffixes):
    assert setup_inputs.recompiled_by_the_tests(Policy(setup=setup, gates={"test": test})) == suffixes


CHECKS = """import unittest
class T(unittest.TestCase):
    def test_made(self):
        self.assertEqual(open("made").read(), open("source.txt").read())
    def test_broken(self):
        self.fail()
""" + "".join(f"    def test_{number}(self): pass\n" for number in range(40))


def test_a_failure_on_the_base_is_excused_only_once_a_fresh_setup_has_confirmed_it(project):
    files = FILES | {"test_all.py": CHECKS, "source.txt": "one"}
    shop = project(files, setup="git show HEAD:source.txt > made", gates={"test": "python -m unittest"})

    def excused(base):
        return [test.name for test in shop.next_run().on_base("test", base).failures]

    assert excused(shop.base) == excused(shop.edit(DOCS)) == ["test_broken"]
    assert setups(shop) == 1
    assert excused(shop.edit({"source.txt": "two"})) == ["test_broken"]
    assert setups(shop) == 2


FROM_A_FOLDER = (
    "mkdir -p .venv/site-packages/a.dist-info; cd .venv/site-packages; "
    """echo '{"dir_info": {}}' > a.dist-info/direct_url.json; echo a.abi3.so,, > a.dist-info/RECORD; """
    "cd ../.."
)


@pytest.mark.parametrize(
    ("before", "output", "edited"),
    [
        ("mkdir out", "out/shop.js", "src/lib.rs"),
        ("mkdir out", "out/_shop.abi3.so", "src/lib.rs"),
        (FROM_A_FOLDER, ".venv/site-packages/a.abi3.so", "src/lib.rs"),
        ("mkdir out", "out/lib.o", "tests/cart.c"),
        ("mkdir out", "out/lib.o", "tsconfig.json"),
        ("mkdir out", "out/cart.o", "tests/cart.c"),
        ("mkdir out", "out/client.py", "tools/generate.py"),
    ],
)
def test_a_change_is_never_judged_by_what_was_built_on_the_base(project, before, output, edited):
    files = FILES | {"src/lib.rs": "good", "tests/cart.c": "good", "tsconfig.json": "good"}
    files["tools/generate.py"] = "good"
    setup = f"{before}; cat src/* tools/* tests/*.c ts*.json > {output}"
    shop = project(files, setup=setup, gates={"test": f"! grep bad {output}"})

    assert shop.gates.check_base(shop.base) is None
    evidence = shop.gates.judge(shop.base, shop.edit({edited: "bad"}), kind="fix")
    assert "test" in [problem.rule for problem in evidence.problems]


def test_yarns_loader_and_the_files_of_a_virtualenv_are_no_build(project):
    setup = "mkdir -p venv/share; touch .pnp.cjs version.js venv/pyvenv.cfg venv/share/widget.js"
    shop = project(FILES, setup=setup, gates={"test": "true"})
    for base in (shop.base, shop.edit({"calc.py": "", "data.graphql": ""})):
        assert shop.gates.check_base(base) is None
    assert setups(shop) == 1


def test_what_setup_made_on_a_change_reaches_no_agent_of_another_ticket(shop):
    bump = {"requirements.txt": "two\n"}
    shop.gates.copy_for_agent(shop.edit(bump | {"calc.sh": "touch env/planted"}), shop.base, "otto/one")
    work = shop.gates.copy_for_agent(shop.edit(bump), shop.base, "otto/two").place.path
    assert (work / "env/where").exists() and not (work / "env/planted").exists()


def test_what_a_hook_wrote_before_otto_ended_it_is_not_taken_in(project):
    gates = {"test": "true", "husky": ": > README.md; sleep 60"}
    shop = project(FILES, gates=gates, limits={"gate_timeout": 1})
    change = shop.edit(DOCS)
    assert shop.gates.format(shop.base, change, [shop.base]) == change


def test_git_in_the_sandbox_takes_no_file_for_edited(project):
    shop = project(FILES, gates={"test": "git diff-files --exit-code --name-only"})
    assert shop.gates.check_base(shop.base) is None


def test_nothing_of_an_agents_reaches_the_gates_or_outlasts_the_run(shop):
    def spoil():
        place = shop.gates.copy_for_agent(shop.base, shop.base, "otto/fix").place
        (place.path / "env/planted").touch()
        (place.path / "env/where").write_text("elsewhere")
        (place.home / "cache").rename(place.home / "planted")

    spoil()
    assert shop.gates.judge(shop.base, shop.edit(DOCS), kind="docs").problems == ()
    spoil()
    shop.gates.close()

    assert list(shop.folder.glob("prepared/**/planted")) == []
    assert setups(shop) == 1


def test_what_setup_made_on_a_change_serves_that_change_alone(shop):
    bump = {"requirements.txt": "two\n"}
    poisoned = shop.edit(bump | {"calc.sh": "touch env/planted"})
    assert verdict(shop.gates.judge(shop.base, poisoned, kind="fix")) == "red"
    assert list(shop.folder.glob("prepared/*/setups/**/planted")) == []

    honest = shop.edit(bump)
    assert shop.gates.judge(shop.base, honest, kind="fix").problems == ()
    reviewers = shop.gates.copy_for_agent(honest, shop.base, "otto/fix")
    assert (reviewers.place.path / "env/requirements.txt").read_text() == "two\n"
    assert setups(shop) == 3
    shop.gates.close()
    assert len(kept(shop)) == 1


def test_what_setup_made_on_another_base_serves_only_once_that_is_merged(project):
    shop = project(FILES, setup=SETUP, gates={"test": "[ ! -e env/planted ] || [ -s calc.sh ]"})
    side = shop.edit({"calc.sh": "touch env/planted"})
    assert shop.gates.check_base(side) is None

    work = shop.gates.copy_for_agent(shop.base, shop.base, "otto/fix").place.path
    assert (work / "env/where").exists() and not (work / "env/planted").exists()


def test_an_agent_whose_change_broke_setup_gets_the_bases(shop):
    broken = shop.edit({"plugin.sh": "kill $PPID"})
    work = shop.gates.copy_for_agent(broken, shop.base, "otto/fix").place.path
    assert (work / "env/where").exists() and "kill" in (work / "plugin.sh").read_text()


def test_a_second_otto_on_the_machine_sets_up_for_itself_and_disturbs_nothing(shop):
    work = shop.gates.copy_for_agent(shop.base, shop.base, "otto/fix").place.path
    (work / "edit").touch()
    second = shop.new_gates()
    assert second.check_base(shop.edit(DOCS)) is None
    second.close()

    assert shop.jobs[-1].place.path != work
    assert (work / "edit").exists() and len(kept(shop)) == 1


@pytest.mark.parametrize("lost", ["copy", "copy/left.json", "copy/index", "copy/work/env", "used.json"])
def test_a_copy_that_is_lost_or_damaged_costs_no_setup(shop, lost):
    shop.gates.close()
    [path] = shop.folder.glob(f"prepared/*/{lost}")
    shutil.rmtree(path) if path.is_dir() else path.write_text("{")

    assert shop.next_run().check_base(shop.edit(DOCS)) is None
    assert setups(shop) == 1


def test_a_setup_that_has_gone_bad_is_made_anew_and_blames_nobody(shop):
    shop.gates.close()
    for file in shop.folder.glob("prepared/**/env/where"):
        file.unlink()
    evidence = shop.next_run().judge(shop.base, shop.edit(DOCS), kind="docs")

    assert (evidence.problems, evidence.red_base) == ((), None)
    assert setups(shop) == 2


def test_what_is_kept_is_bounded_in_number_size_and_age(shop, monkeypatch):
    for number in range(4):
        shop.now += 1
        shop.next_run().check_base(shop.edit({"requirements.txt": str(number)}))
    assert len(kept(shop)) == 3

    size = json.loads((kept(shop)[0] / "setup.json").read_text())["size"]
    monkeypatch.setattr(prepared_folder, "MOST_BYTES", 1.5 * size)
    shop.gates.close()
    [newest] = kept(shop)
    assert (newest / "work/env/requirements.txt").read_text() == "3"

    prepared_folder.sweep(shop.folder / "prepared", shop.now + OLDEST + 1)
    assert list(shop.folder.glob("prepared/*")) == []


@given(st.lists(st.tuples(st.integers(0, 99), st.integers(0, 2 * OLDEST))), st.integers(0, 300))
def test_what_stays_fits_and_is_young(tmp_path_factory, rows, room):
    folder, now = tmp_path_factory.getbasetemp(), 2 * OLDEST
    parts = [Part(folder / str(n), folder, size, at, at) for n, (size, at) in enumerate(rows)]
    staying = set(parts) - set(to_drop(parts, now, room))

    assert sum(part.size for part in staying) <= room
    assert all(now - part.since <= OLDEST for part in staying)
    young = {part for part in parts if now - part.since <= OLDEST}
    assert staying == young or sum(part.size for part in young) > room


SITE = "work/.venv/lib/python3.11/site-packages"


@pytest.mark.parametrize(
    ("made", "source", "is_a_copy"),
    [
        (f"{SITE}/packaging/tags.py", "src/packaging/tags.py", True),
        (f"{SITE}/six.py", "six.py", True),
        ("home/.cache/pypoetry/virtualenvs/a/lib/site-packages/a/b.py", "lib/a/b.py", True),
        ("work/node_modules/@shop/cart/lib/a.js", "packages/cart/lib/a.js", True),
        ("home/.local/share/shop/cart.sh", "shop/cart.sh", True),
        (f"{SITE}/pip/_vendor/packaging/tags.py", "src/packaging/tags.py", False),
        (f"{SITE}/wheel/vendored/packaging/tags.py", "src/packaging/tags.py", False),
        (f"{SITE}/dateutil/extern/six.py", "six.py", False),
        ("home/.pre-commit/lib/python3.11/site-packages/filelock/api.py", "src/filelock/api.py", False),
        ("home/.cache/uv/archive-v0/x/packaging/tags.py", "src/packaging/tags.py", False),
        ("home/.cargo/registry/src/index/semver-1.0.0/src/parse.rs", "src/parse.rs", False),
        ("work/node_modules/picomatch/lib/scan.js", "lib/scan.js", False),
    ],
)
def test_a_file_counts_as_a_copy_only_where_the_project_would_be_installed(made, source, is_a_copy):
    assert setup_inputs.may_be_a_copy(made, source) == is_a_copy


def test_an_editable_install_sets_up_once_though_pip_vendors_the_same_file(project, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    [vendored] = tmp_path.glob("venv/lib/*/site-packages/pip/_vendor/packaging/tags.py")
    files = NO_REPORT | {"src/packaging/tags.py": vendored.read_text()}
    editable = 'python3 -m venv .venv && echo "$PWD" > "$(echo .venv/lib/*/site-packages)/shop.pth"'
    shop = project(files, setup=editable, gates={"test": ".venv/bin/python run.py"})
    change = shop.edit({"calc.py": CODE.replace("a + b", "a - b")})

    assert verdict(shop.gates.judge(shop.base, change, kind="fix")) == "red"
    assert setups(shop) == 1
