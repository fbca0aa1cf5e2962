import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from otto.model.errors import OttoError, Outage, UsageError
from otto.model.evidence import Change
from otto.workspace import store
from tests.workspace.origin import MAIN, git, script, write


def test_fetch_reports_current_tips_and_nothing_missing_deleted_or_alike(origin, mirror, base):
    work = "refs/otto/work/1"
    origin.commit({}, "refs/otto/work/11")
    kept = origin.commit({}, work)
    assert mirror.fetch(MAIN, work, "refs/heads/none", "refs/*") == {MAIN: base, work: kept}

    git(origin.bare, "update-ref", "-d", work)
    moved = origin.commit({"new": "x"})
    assert mirror.fetch(MAIN, work) == {MAIN: moved}


def test_an_empty_repository_has_no_tips(origin, mirror):
    git(origin.bare, "update-ref", "-d", MAIN)
    assert mirror.fetch(MAIN) == {}


def test_several_ottos_fetch_into_one_new_mirror_at_once(origin, open_mirror):
    with ThreadPoolExecutor(6) as pool:
        texts = pool.map(lambda m: m.read(m.fetch(MAIN)[MAIN], "app.py"), [open_mirror() for _ in range(6)])
        assert list(texts) == [b"one\n"] * 6


@pytest.mark.parametrize(
    "pattern", ["HEAD", "config", "packed-refs", "refs/seen/*", "objects/pack/*.pack", "objects/pack/*.idx"]
)
def test_a_damaged_mirror_heals(tmp_path, origin, mirror, base, open_mirror, pattern):
    mirror.close()
    root = tmp_path / "mirror"
    for file in root.glob(pattern):
        file.unlink()
        file.write_text("cut off")
    write(root, dict.fromkeys(["packed-refs.lock", "config.lock", "refs/incoming/x/y.lock"], ""))
    tip = origin.commit({"new": "x"})
    mirror = open_mirror()

    assert mirror.fetch(MAIN) == {MAIN: tip}
    assert (mirror.copy("agent", tip).place.path / "app.py").read_text() == "one\n"


def test_locks_that_a_kill_left_stop_no_run_that_shares_the_mirror(
    tmp_path, origin, mirror, base, open_mirror
):
    root = tmp_path / "mirror"
    locked = [*root.glob("refs/seen/*"), root / "config", root / "HEAD", root / "packed-refs"]
    write(root, {f"{path}.lock": "" for path in locked})
    tip = origin.commit({"new": "x"})

    assert open_mirror().fetch(MAIN) == {MAIN: tip}


def test_a_tag_that_was_deleted_leaves_the_mirror_and_the_copies(tmp_path, origin, open_mirror):
    tagged = origin.commit({"withdrawn": "x"}, "refs/tags/v1")
    open_mirror().fetch(MAIN)
    assert tagged in git(tmp_path / "mirror", "for-each-ref")
    git(origin.bare, "tag", "-d", "v1")
    mirror = open_mirror()

    assert git(mirror.copy("agent", mirror.fetch(MAIN)[MAIN]).place.path, "tag") == ""
    assert tagged not in git(tmp_path / "mirror", "for-each-ref")


def test_damage_that_shows_only_later_is_gone_in_the_next_run(tmp_path, mirror, base, open_mirror):
    blob = git(tmp_path / "mirror", "rev-parse", f"{base}:app.py")
    [index] = tmp_path.glob("mirror/objects/pack/*.idx")
    row = next(row for row in git("/", "verify-pack", "-v", index).splitlines() if row.startswith(blob))
    index.with_suffix(".pack").chmod(0o600)
    with index.with_suffix(".pack").open("r+b") as pack:
        pack.seek(int(row.split()[4]) + 2)
        pack.write(b"rot")
    with pytest.raises(Outage, match="Run Otto again"):
        mirror.copy("agent", base)
    mirror.close()

    mirror = open_mirror()
    assert mirror.read(mirror.fetch(MAIN)[MAIN], "app.py") == b"one\n"


def test_the_mirror_is_repacked_but_never_under_a_live_run(
    tmp_path, origin, mirror, open_mirror, monkeypatch
):
    monkeypatch.setattr(store, "MOST_PACKS", 2)
    dropped = origin.commit({}, "refs/otto/lease")
    mirror.fetch()
    origin.git("reset", "-q", "HEAD~")
    git(origin.bare, "update-ref", "refs/otto/lease", MAIN)
    for number in range(2):
        origin.commit({"new": str(number)})
        mirror.fetch(MAIN)
    open_mirror().fetch(MAIN)
    assert mirror.message(dropped) == "Change"

    mirror.close()
    open_mirror().fetch(MAIN)
    assert len(list(tmp_path.glob("mirror/objects/pack/*.pack"))) == 1
    assert dropped not in git(tmp_path / "mirror", "cat-file", "--batch-all-objects", "--batch-check")


def test_an_agents_work_never_enters_the_lasting_mirror(tmp_path, mirror, base):
    before = set(tmp_path.glob("mirror/**/*"))
    copy = mirror.copy("agent", base)
    write(copy.place.path, {"secret": "x"})
    mirror.commit(copy.tree(), [base], "Work")
    assert set(tmp_path.glob("mirror/**/*")) == before


def test_trees_are_edited_overlaid_and_read(origin, mirror):
    script(origin.clone / "run", "true")
    origin.commit({})
    base = mirror.fetch(MAIN)[MAIN]
    edited = mirror.edit(base, {"run": b"new", "docs/a b.md": b"\xff\r\n"})

    assert mirror.changes(base, edited) == (
        Change("docs/a b.md", "added", "100644", 3),
        Change("run", "modified", "100755", 3),
    )
    assert mirror.read(edited, "docs/a b.md") == b"\xff\r\n"
    assert [mirror.read(edited, path) for path in ("none", "docs", "../x", "")] == [None] * 4
    assert mirror.paths(edited, "docs/") == ["docs/a b.md"]
    assert mirror.changes(base, mirror.overlay(edited, base, ["docs/a b.md", "run", "none"])) == ()
    assert [c.path for c in mirror.changes(base, mirror.overlay(base, edited, ["docs"]))] == ["docs/a b.md"]
    with pytest.raises(UsageError, match="not a path inside"):
        mirror.edit(base, {"../CARD.md": b""})


def test_attributes_cannot_hide_text_from_the_diff(mirror, base):
    copy = mirror.copy("agent", base)
    write(copy.place.path, {".gitattributes": "* binary\n", "app.py": "hidden\n"})
    assert "+hidden" in mirror.diff(base, copy.tree())


def test_a_merge_names_its_conflicts_and_leaves_markers(mirror, base, fix):
    clash = mirror.commit(mirror.edit(base, {"app.py": b"other\n"}), [base], "Clash\n\nWhy. ✓")
    apart = mirror.commit(mirror.edit(base, {"new": b""}), [base], "Apart")
    tree, conflicts = mirror.merge(fix, clash)

    assert conflicts == ("app.py",)
    assert b"<<<<<<<" in mirror.read(tree, "app.py")
    assert mirror.merge(fix, apart) == (mirror.edit(fix, {"new": b""}), ())
    assert mirror.merge_base(fix, clash) == base
    assert mirror.merge_base(fix, mirror.commit(tree, [], "Unrelated")) is None
    assert mirror.message(clash) == "Clash\n\nWhy. ✓"


def test_a_merge_from_a_given_base_moves_only_what_changed_since(mirror, base):
    withdrawn = mirror.commit(mirror.edit(base, {"withdrawn": b"x"}), [base], "Withdrawn")
    work = mirror.edit(withdrawn, {"app.py": b"fixed\n"})
    moved = mirror.commit(mirror.edit(base, {"new": b"y"}), [base], "Moved")

    assert mirror.merge(moved, work, withdrawn) == (mirror.edit(moved, {"app.py": b"fixed\n"}), ())
    assert mirror.merge(mirror.edit(base, {"app.py": b"other\n"}), work, withdrawn)[1] == ("app.py",)
    assert mirror.tree(withdrawn) == mirror.tree(mirror.tree(withdrawn)) != mirror.tree(base)


def test_a_search_finds_whole_words_in_text_files(mirror, base):
    files = {"a:é.py": b"totals = total()\n", "b.py": b"subtotal axb\n", "c": b"\0 total", "d/e": b"a.b -v"}
    tree = mirror.edit(base, files)

    assert mirror.search(tree, ["total", "a.b"]) == ["a:é.py", "d/e"]
    assert mirror.search(tree, ["-v"]) == ["d/e"]
    assert mirror.search(tree, [""]) == mirror.search(tree, []) == mirror.search(base, ["total"]) == []


def test_the_operators_git_settings_change_nothing(tmp_path, monkeypatch, mirror):
    hook = script(tmp_path / "hooks/reference-transaction", "exit 1")
    config = (
        f"[core]\nautocrlf=true\nhooksPath={hook.parent}\n[commit]\ngpgsign=true\n[diff]\nnoprefix=true\n"
    )
    write(
        tmp_path,
        {".gitconfig": config, ".config/git/ignore": "new\n", ".config/git/attributes": "* eol=crlf"},
    )
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("DIR", "WORK_TREE", "INDEX_FILE", "OBJECT_DIRECTORY", "CONFIG_PARAMETERS", "NAMESPACE"):
        monkeypatch.setenv(f"GIT_{name}", str(tmp_path / "elsewhere"))
    base = mirror.fetch(MAIN)[MAIN]
    copy = mirror.copy("agent", base)
    write(copy.place.path, {"new": "x\n"})

    assert (copy.place.path / "app.py").read_bytes() == b"one\n"
    assert "+++ b/new" in mirror.diff(base, mirror.commit(copy.tree(), [base], "Work"))
    assert not (tmp_path / "elsewhere").exists()


@pytest.mark.parametrize(("version", "remedy"), [(None, "Install git"), ("2.30.2", "Upgrade git")])
def test_a_missing_or_old_git_is_named(tmp_path, version, remedy):
    if version:
        script(tmp_path / "git", f"echo git version {version}")
    code = "import pathlib, otto.workspace.command as c; c.run('version', cwd=pathlib.Path())"
    env = os.environ | {"PATH": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True, check=False)
    assert "Outage: Otto needs git 2.38" in done.stderr
    assert remedy in done.stderr


def test_a_repository_that_needs_git_lfs_says_so(tmp_path, origin, mirror, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: name == "git")
    origin.commit({".gitattributes": "# *.bin filter=lfs\n"})
    mirror.copy("agent", mirror.fetch(MAIN)[MAIN]).remove()
    origin.commit({"assets/.gitattributes": "*.bin filter=lfs -text\n"})

    with pytest.raises(Outage, match="Install git-lfs"):
        mirror.copy("agent", mirror.fetch(MAIN)[MAIN])
    assert not list(tmp_path.glob("scratch/agent*"))


def test_a_huge_file_is_named_but_not_read(mirror, base, monkeypatch):
    monkeypatch.setattr("otto.workspace.mirror.HUGE", 10)
    tree = mirror.edit(base, {"huge": b"x" * 11, "app.py": b"small\n"})

    assert mirror.diff(base, tree).endswith("+small\nFile 'huge' is too large to show\n")
    with pytest.raises(OttoError, match="huge is over 100 MB"):
        mirror.read(tree, "huge")
