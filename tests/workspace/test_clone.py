import os
import subprocess

import pytest

from otto.model.errors import UsageError
from otto.model.jobs import ProcessSpec
from otto.sandbox import available, open_sandbox
from otto.workspace import clone as module
from otto.workspace.clone import Clone
from tests.needs import need, program
from tests.workspace.origin import PLAIN, git, script, write


@pytest.fixture(autouse=True)
def no_settings_of_this_machine(monkeypatch):
    for name, value in PLAIN.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def tip(origin):
    origin.git("tag", "-am", "First", "v1.0")
    origin.git("checkout", "-qb", "fix")
    return origin.commit({"app.py": "fixed\n"}, "refs/heads/fix", "Fix ✓")


def state(folder):
    return {path: (path.lstat().st_mtime_ns, path.lstat().st_ctime_ns) for path in folder.rglob("*")}


def has(work, name):
    return subprocess.run(["git", "cat-file", "-e", name], cwd=work, env=PLAIN, check=False).returncode == 0


def test_any_folder_of_a_clone_or_a_detached_worktree_will_do(tmp_path, origin, tip):
    origin.git("worktree", "add", "-q", "--detach", tmp_path / "linked", "main")
    linked = Clone(tmp_path / "linked/lib")

    assert Clone(origin.clone / "lib").root == origin.clone
    assert (linked.root, linked.resolve("HEAD")) == (tmp_path / "linked", linked.resolve("v1.0"))
    assert linked.mirror(tmp_path / "scratch", ["fix"]).read(tip, "app.py") == b"fixed\n"
    for folder in (tmp_path, tmp_path / "none", origin.bare):
        with pytest.raises(UsageError, match="Run Otto in a clone"):
            Clone(folder)


@pytest.mark.parametrize("name", ["none", "", "--all", "-h", "^HEAD", "HEAD:app.py", "main..fix", "1" * 40])
def test_what_names_no_commit_is_refused(origin, tip, name):
    with pytest.raises(UsageError, match="names no commit"):
        Clone(origin.clone).resolve(name)


def test_the_default_branch_is_origins_before_a_local_one(origin, tip):
    clone = Clone(origin.clone)
    assert clone.default_branch() == "main"
    origin.git("branch", "-m", "main", "trunk")
    assert clone.default_branch() is None
    origin.git("config", "init.defaultBranch", "trunk")
    assert clone.default_branch() == "trunk"
    origin.git("update-ref", "refs/remotes/origin/master", tip)
    assert clone.default_branch() == "origin/master"
    origin.git("update-ref", "refs/remotes/origin/-next", tip)
    origin.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/-next")
    assert clone.default_branch() == "origin/-next"


def test_a_range_follows_first_parents_oldest_first(origin, tip):
    origin.git("checkout", "-q", "main")
    clone = Clone(origin.clone)
    first, second = clone.resolve("HEAD"), origin.commit({"new": "x"}, message="Add\n\nWhy.")
    assert clone.merge_base("main", "fix") == first
    origin.git("merge", "-qm", "Merge", "fix")

    assert clone.commits("v1.0..") == [(second, first, "Add"), (clone.resolve("HEAD"), second, "Merge")]
    assert clone.commits("v1.0..fix") == [(tip, first, "Fix ✓")]
    assert clone.commits("main..main") == []
    for wrong in ("main", "main...fix"):
        with pytest.raises(UsageError, match=r"Write it as A\.\.B"):
            clone.commits(wrong)


def test_edits_and_new_files_are_dirty_and_ignored_ones_are_not(origin):
    clone = Clone(origin.clone)
    write(origin.clone, {"a.log": "x"})
    assert not clone.is_dirty()
    write(origin.clone, {"new.py": "x"})
    assert clone.is_dirty()
    (origin.clone / "new.py").rename(origin.clone / "app.py")
    assert clone.is_dirty()


def test_the_clone_is_not_touched_and_none_of_its_programs_runs(tmp_path, origin, tip):
    alarm = script(tmp_path / "alarm", f"touch {tmp_path}/ran")
    for key in ("core.fsmonitor", "filter.x.clean", "filter.x.process", "core.pager", "gpg.program"):
        origin.git("config", key, alarm)
    origin.git("config", "filter.x.required", "true")
    for hook in ("post-index-change", "reference-transaction", "post-checkout"):
        script(origin.clone / ".git/hooks" / hook, str(alarm))
    write(origin.clone, {".git/info/attributes": "* filter=x\n"})
    os.utime(origin.clone / "app.py", (1, 1))
    before = state(origin.clone)

    clone = Clone(origin.clone)
    base = clone.merge_base(clone.default_branch(), "HEAD")
    mirror = clone.mirror(tmp_path / "scratch", [base, tip])
    copy = mirror.copy("gates", mirror.commit(mirror.edit(tip, {"app.py": b"one\n"}), [tip], "Back"))

    assert not clone.is_dirty()
    assert copy.tree() == mirror.tree(base)
    assert state(origin.clone) == before
    assert not (tmp_path / "ran").exists()


def test_a_copy_has_history_and_tags_and_nothing_private(tmp_path, origin, tip):
    write(origin.clone, {".env": "private"})
    origin.git("add", ".env")
    staged = origin.git("rev-parse", ":.env")
    folder = origin.clone.rename(tmp_path / 'my: "clone"')
    place = Clone(folder).mirror(tmp_path / "scratch", [tip]).copy("gates", tip).place

    assert git(place.path, "describe").startswith("v1.0-1-g")
    assert git(place.path, "show", "HEAD~:app.py") == "one"
    assert not has(place.path, staged)
    assert all(path.is_relative_to(tmp_path / "scratch") for path in place.reads)


def test_git_works_in_the_sandbox_and_the_clone_is_out_of_its_sight(tmp_path, origin, tip):
    need(available(), "a sandbox")
    place = Clone(origin.clone).mirror(tmp_path / "scratch", [tip]).copy("gates", tip).place
    sandbox = open_sandbox("auto", environ=os.environ, hidden=[origin.clone, tmp_path / "scratch"])
    command = f"git describe --abbrev=0 && git show HEAD~:app.py && ! test -e {origin.clone}/app.py"
    finished = sandbox.run(ProcessSpec(["sh", "-c", command], place, frozenset(), 60, tmp_path / "out"))

    assert (finished.code, (tmp_path / "out").read_text()) == (0, "v1.0\none\n")


def test_of_a_long_history_only_recent_and_named_commits_bring_their_files(
    tmp_path, origin, tip, monkeypatch
):
    monkeypatch.setattr(module, "COMMITS_WITH_FILES", 1)
    newest = origin.commit({"app.py": "newest\n"})
    work = Clone(origin.clone).mirror(tmp_path / "scratch", ["v1.0", newest]).copy("gates", newest).place.path

    assert git(work, "rev-list", "--count", "HEAD") == "3"
    assert [has(work, f"HEAD~{back}:app.py") for back in range(3)] == [True, False, True]


def test_a_shallow_clone_works_as_far_as_it_goes_and_then_says_to_fetch_more(tmp_path, origin, tip):
    newest = origin.commit({"new": "x"}, "refs/heads/fix")
    git(tmp_path, "clone", "-q", "--depth=2", "-b", "fix", origin.bare.as_uri(), "ci")
    git(tmp_path / "ci", "fetch", "-q", "--depth=1", "origin", "main:refs/remotes/origin/main")
    clone = Clone(tmp_path / "ci")
    mirror = clone.mirror(tmp_path / "scratch", [tip, newest])

    assert mirror.merge_base(tip, newest) == tip
    assert git(mirror.copy("gates", newest).place.path, "rev-list", "--count", "HEAD") == "2"
    with pytest.raises(UsageError, match="fetch more history"):
        clone.merge_base("origin/main", "HEAD")
    with pytest.raises(UsageError, match="fetch more history"):
        clone.commits("origin/main..HEAD")


def test_a_partial_clone_fetches_nothing_and_says_what_it_lacks(tmp_path, origin, tip):
    git(origin.bare, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", "--filter=blob:none", "-b", "fix", origin.bare.as_uri(), "partial")
    clone, before = Clone(tmp_path / "partial"), state(tmp_path / "partial")

    assert clone.mirror(tmp_path / "scratch", [tip]).read(tip, "app.py") == b"fixed\n"
    with pytest.raises(UsageError, match="partial clone"):
        clone.mirror(tmp_path / "scratch", ["origin/main"])
    assert state(tmp_path / "partial") == before


def test_large_files_come_from_the_clones_own_store(tmp_path, origin):
    program("git-lfs")
    origin.git("lfs", "install", "--local", "--skip-repo")
    write(origin.clone, {".gitattributes": "*.bin filter=lfs -text\n", "a.bin": "large"})
    origin.git("add", ".")
    origin.git("commit", "-qm", "Assets")
    clone, before = Clone(origin.clone), set(state(origin.clone))
    copy = clone.mirror(tmp_path / "scratch", ["HEAD"]).copy("gates", clone.resolve("HEAD"))

    assert (copy.place.path / "a.bin").read_text() == "large"
    assert set(state(origin.clone)) == before


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://me:s3cret@example.invalid/a/b.git", "https://example.invalid/a/b.git"),
        ("HTTPS://s3cret@example.invalid/a/b", "HTTPS://example.invalid/a/b"),
        ("ssh://git@example.invalid/a/b", "ssh://git@example.invalid/a/b"),
    ],
)
def test_a_copy_has_the_clones_origin_without_its_login(tmp_path, origin, url, shown):
    origin.git("remote", "add", "origin", url)
    base = origin.git("rev-parse", "HEAD")
    origin.git("switch", "-qc", "work")
    tip = origin.commit({"app.py": "newer\n"})
    work = Clone(origin.clone).mirror(tmp_path / "scratch", [tip]).copy("gates", tip).place.path

    assert git(work, "remote", "get-url", "origin") == shown
    assert git(work, "rev-parse", "origin/main") == base
