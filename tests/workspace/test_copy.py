import errno
import os
import shutil

import pytest

from tests.workspace.origin import MAIN, git, script, write


@pytest.fixture
def copy(mirror, base):
    return mirror.copy("agent", base, "otto/fix")


@pytest.fixture
def work(copy):
    return copy.place.path


@pytest.fixture
def changed(mirror, base, copy):
    return lambda: {change.path: change.status for change in mirror.changes(base, copy.tree())}


def test_a_copy_is_a_clean_checkout_with_history_and_tags_and_origin(origin, mirror):
    origin.git("tag", "-am", "First", "v1.0")
    origin.git("push", "-q", origin.bare, "v1.0")
    origin.commit({"app.py": "newer\n"})
    work = mirror.copy("agent", mirror.fetch(MAIN)[MAIN], "otto/fix").place.path

    assert git(work, "status", "--porcelain", "--branch") == "## otto/fix"
    assert git(work, "describe").startswith("v1.0-1-g")
    assert git(work, "remote", "get-url", "origin") == str(origin.bare)
    assert (
        git(work, "rev-parse", "origin/HEAD", "origin/main").split() == [origin.git("rev-parse", "HEAD")] * 2
    )


def test_an_attribute_that_a_job_set_on_a_folder_goes(copy, work, base):
    folders = [work, work / "lib", copy.place.home]
    try:
        for folder in folders:
            os.setxattr(folder, "user.note", b"for the gates")
    except (AttributeError, OSError) as error:
        if getattr(error, "errno", errno.ENOTSUP) != errno.ENOTSUP:
            raise
        pytest.skip("This file system has no extended attributes.")
    copy.checkout(base)

    assert not any("user.note" in os.listxattr(folder) for folder in folders)


def test_committed_and_uncommitted_work_both_count_and_litter_does_not(work, changed):
    write(work, {"new.py": "x"})
    git(work, "add", ".")
    git(work, "commit", "-qm", "Work")
    litter = [
        "a.log",
        "build/a",
        "lib/__pycache__/a",
        "a.pyc",
        "node_modules/a/b",
        "x.egg-info/a",
        ".DS_Store",
    ]
    write(work, dict.fromkeys(["app.py", *litter], "x"))
    (work / "lib/util.py").unlink()

    assert changed() == {"new.py": "added", "app.py": "modified", "lib/util.py": "deleted"}


def test_tracked_files_count_even_where_litter_or_ignored_files_lie(origin, mirror):
    names = ["node_modules/kept.js", "kept.log"]
    origin.commit(dict.fromkeys(names, "old"))
    base = mirror.fetch(MAIN)[MAIN]
    copy = mirror.copy("agent", base)
    write(copy.place.path, dict.fromkeys([*names, "node_modules/other.js"], "new"))

    assert {change.path for change in mirror.changes(base, copy.tree())} == set(names)


def test_an_edit_that_keeps_size_and_mtime_is_seen_and_undone(copy, work, base, changed):
    before = (work / "app.py").stat()
    (work / "app.py").write_text("eno\n")
    os.utime(work / "app.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    untouched = (work / "lib/util.py").stat().st_ctime_ns

    assert changed() == {"app.py": "modified"}
    copy.checkout(base)
    assert (work / "app.py").read_text() == "one\n"
    assert (work / "lib/util.py").stat().st_ctime_ns == untouched


def test_a_file_whose_line_endings_defy_its_attributes_is_no_change(mirror, base):
    start = mirror.edit(base, {".gitattributes": b"*.bat text eol=crlf\n", "bin/run.bat": b"a\r\n"})
    copy = mirror.copy("agent", start)
    assert copy.tree() == start
    copy.checkout(later := mirror.edit(start, {"app.py": b"later\n"}))
    assert copy.tree() == later


def test_a_submodules_folder_comes_back(origin, mirror):
    origin.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    origin.commit({})
    base = mirror.fetch(MAIN)[MAIN]
    copy = mirror.copy("agent", base)
    (copy.place.path / "module").rmdir()
    copy.checkout(mirror.edit(base, {"new": b""}))
    assert git(copy.place.path, "status", "--porcelain") == ""


def test_what_setup_did_is_no_change_until_the_agent_adds_to_it(tmp_path, copy, work, base, changed):
    write(work, {"generated/a": "x", "app.py": "setup\n"})
    (work / "lib/util.py").unlink()
    (snapshot := tmp_path / "snapshot").mkdir()
    copy.save(snapshot)
    copy.checkout(base, snapshot=snapshot)
    assert changed() == {}

    write(work, {"app.py": "agent\n", "generated/a": "agent", "generated/b": "agent"})
    assert changed() == {"app.py": "modified", "generated/b": "added"}
    copy.checkout(base, snapshot=snapshot)
    assert [file.read_text() for file in work.glob("generated/*")] == ["x"]


def test_any_file_name_is_stored_and_read_back(mirror, base, copy, work):
    names = ["-rf", ":(glob)*", ":!x", "a\nb", 'tab\t"q"', os.fsdecode(b"caf\xe9"), "日本/語", "*", " "]
    write(work, dict.fromkeys(names, "text\n"))
    tree = copy.tree()

    assert {change.path for change in mirror.changes(base, tree)} == set(names)
    for name in names:
        assert mirror.read(tree, name) == b"text\n"
        assert mirror.diff(base, tree, [name]).count("+text") == 1


def test_a_file_and_a_folder_may_swap_places(copy, work, base, changed):
    (work / "app.py").unlink()
    shutil.rmtree(work / "lib")
    write(work, {"app.py/inner": "x", "lib": "x"})
    tree = copy.tree()
    assert changed() == {
        "app.py": "deleted",
        "app.py/inner": "added",
        "lib": "added",
        "lib/util.py": "deleted",
    }

    copy.checkout(base)
    assert changed() == {}
    copy.checkout(tree)
    assert copy.tree() == tree


def test_a_checkout_writes_only_what_differs_and_still_sees_edits_everywhere(mirror, copy, work, base, fix):
    untouched = (work / "lib/util.py").stat().st_ctime_ns
    copy.checkout(fix)
    assert (work / "lib/util.py").stat().st_ctime_ns == untouched
    assert mirror.changes(fix, copy.tree()) == ()

    write(work, {"app.py": "FIXED\n", "lib/util.py": "TWO\n"})
    assert git(work, "diff", "--name-only").split() == ["app.py", "lib/util.py"]
    assert len(mirror.changes(fix, copy.tree())) == 2
    copy.checkout(base)
    assert [(work / name).read_text() for name in ("app.py", "lib/util.py")] == ["one\n", "two\n"]


def test_checkout_undoes_everything(copy, work, base):
    write(work, {"stray/deep/a": "x", "kept.log": "x", "hidden": "x", ".gitignore": "hidden\n"})
    git(work, "checkout", "-qb", "other")
    git(work, "init", "-q", "nested")
    script(work / ".git/hooks/pre-commit", "exit 1")
    copy.checkout(base, branch="otto/fix")

    assert {path.name for path in work.iterdir()} == {".git", ".gitignore", "app.py", "lib"}
    assert git(work, "status", "--porcelain", "--branch") == "## otto/fix"
    assert not (work / ".git/hooks/pre-commit").exists()


def test_nothing_that_the_agent_configures_is_run(tmp_path, origin, mirror):
    origin.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    origin.commit({})
    base = mirror.fetch(MAIN)[MAIN]
    copy = mirror.copy("agent", base)
    work, alarm = copy.place.path, script(tmp_path / "alarm", f"touch {tmp_path}/ran")
    for repository in (work, work / "module", work / "nested"):
        git(work, "init", "-q", repository)
        write(repository, {".gitattributes": "* filter=x working-tree-encoding=UTF-16\n", "file": "odd"})
        for key in ("core.fsmonitor", "filter.x.clean", "filter.x.smudge"):
            git(repository, "config", key, alarm)
        shutil.copy(alarm, repository / ".git/hooks/post-index-change")
        (repository / ".git/HEAD").unlink()
        os.mkfifo(repository / ".git/HEAD")

    paths = {change.path for change in mirror.changes(base, copy.tree())}
    copy.checkout(base)

    assert paths == {".gitattributes", "file", "nested/.gitattributes", "nested/file"}
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", [".git", "lib", "app.py", ".gitignore", ""])
def test_a_link_is_never_followed(tmp_path, mirror, base, copy, work, name):
    outside = tmp_path / "outside"
    write(outside, {"util.py": "private", "config": "private"})
    (work / name).rename(tmp_path / "moved")
    (work / name).symlink_to(outside)

    tree = copy.tree()
    links = [change.path for change in mirror.changes(base, tree) if change.mode == "120000"]
    assert links == ([] if name in ("", ".git") else [name])
    assert "private" not in mirror.diff(base, tree)
    copy.checkout(base)
    assert git(work, "status", "--porcelain") == ""
    copy.remove()
    assert {p.name: p.read_text() for p in outside.iterdir()} == {"util.py": "private", "config": "private"}


def test_pipes_locked_files_and_bottomless_folders_stop_nothing(copy, work, base, changed):
    write(work, {"locked/file": "x", ".GIT/config": "x"})
    (work / "app.py").unlink()
    for name in ("app.py", ".gitattributes", "lib/.gitignore"):
        os.mkfifo(work / name)
    (work / "locked/file").chmod(0)
    (work / "locked").chmod(0)
    folder = os.open(work, os.O_RDONLY)
    for _ in range(30):
        os.mkdir("d" * 200, dir_fd=folder)
        folder, above = os.open("d" * 200, os.O_RDONLY, dir_fd=folder), folder
        os.close(above)
    os.close(folder)

    assert changed() == {"app.py": "deleted", "locked/file": "added"}
    copy.checkout(base)
    assert changed() == {}
    copy.remove()
    assert not work.parent.exists()
