"""Trees and commits, compared with what git says of them."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import mkdtemp

import psutil
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from otto.files.removal import remove
from otto.model.errors import Outage
from otto.workspace import command
from tests.workspace.origin import MAIN, git, write

PATHS = st.lists(st.sampled_from(["a", "a.b", "a0", "é"]), min_size=1, max_size=3).map("/".join)
FILES = st.dictionaries(PATHS, st.sampled_from([b"", b"x"]), max_size=5)


@settings(derandomize=True, max_examples=25, deadline=None, suppress_health_check=list(HealthCheck))
@given(FILES, FILES, st.lists(PATHS, max_size=4))
def test_trees_are_built_and_compared_as_git_does_it(mirror, base, ours, theirs, chosen):
    def says(*args):
        return git(mirror.repository.path, "-c", "core.quotePath=false", *args).splitlines()

    def files(tree):
        return dict(row.split("\t")[::-1] for row in says("ls-tree", "-r", tree))

    def is_chosen(path):
        return any(f"{path}/".startswith(f"{other}/") for other in chosen)

    old, source = mirror.edit(base, ours), mirror.edit(base, theirs)
    new = mirror.overlay(old, source, chosen)

    taken = {path: row for path, row in files(source).items() if is_chosen(path)}
    kept = {
        path: row
        for path, row in files(old).items()
        if not is_chosen(path) and not any(other.startswith(f"{path}/") for other in taken)
    }
    assert files(new) == kept | taken
    assert mirror.paths(new) == list(files(new))
    changes = [f"{change.status[0].upper()}\t{change.path}" for change in mirror.changes(old, new)]
    assert changes == says("diff-tree", "-r", "--name-status", old, new)
    assert all(mirror.paths(new, folder) for folder in says("ls-tree", "-rd", "--name-only", new))
    says("fsck", "--strict", new)


def do(work, deeds, outside):
    for path, deed in deeds:
        if (work / path).parent.resolve() == (work / path).parent and (work / path).parent.is_dir():
            remove(work / path)
            if deed == "write":
                write(work, {path: "y"})
            elif deed == "link":
                (work / path).symlink_to(outside)


@settings(max_examples=20, suppress_health_check=list(HealthCheck))
@given(FILES, FILES, st.lists(st.tuples(PATHS, st.sampled_from(["write", "remove", "link"])), max_size=4))
def test_a_checkout_gives_the_commits_files_whatever_was_done_before(tmp_path, mirror, base, old, new, deeds):
    write(tmp_path, {"outside/a": "private"})
    copy, tree = mirror.copy("gates", mirror.edit(base, old)), mirror.edit(base, new)
    work = copy.place.path
    do(work, deeds, tmp_path / "outside")
    copy.checkout(tree)

    files = {str(path.relative_to(work)): path for path in work.rglob("*") if not path.is_dir()}
    on_disk = {name: path.read_bytes() for name, path in files.items() if not name.startswith(".git/")}
    assert on_disk == {path: mirror.read(tree, path) for path in mirror.paths(tree)}
    assert copy.tree() == tree
    assert [path.read_text() for path in tmp_path.glob("outside/*")] == ["private"]


@pytest.mark.slow
@settings(max_examples=25, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
@given(FILES, FILES, st.lists(st.tuples(PATHS, st.sampled_from(["write", "remove", "link"])), max_size=4))
def test_what_setup_made_comes_back_after_any_commit_and_any_job(tmp_path, mirror, base, made, new, deeds):
    folder = Path(mkdtemp(dir=tmp_path))
    write(folder, {"outside/a": "private"})
    (snapshot := folder / "snapshot").mkdir()
    copy = mirror.copy_in(folder / "copy", None)
    work = copy.place.path

    def contents():
        files = (path for path in work.rglob("*") if ".git" not in path.parts)
        return {path: path.is_dir() or path.read_bytes() for path in files}

    copy.checkout(mirror.edit(base, made))
    expected, made_paths = contents(), mirror.changes(base, mirror.edit(base, made))
    copy.checkout(base)
    write(work, {each.path: expected[work / each.path].decode() for each in made_paths})
    copy.save(snapshot)
    for commit in (mirror.edit(base, new), base):
        copy.checkout(commit, snapshot=snapshot)
        assert copy.tree() == mirror.tree(commit)
        do(work, deeds, folder / "outside")
        copy.leave()
        copy = mirror.copy_in(folder / "copy", None)
    copy.checkout(base, snapshot=snapshot)

    assert contents() == expected
    assert [path.read_text() for path in folder.glob("outside/*")] == ["private"]


def test_what_otto_writes_passes_fsck(mirror, base):
    tree = mirror.edit(base, {"lib.py": b"", "lib/a": b"", "lib0": b""})
    commit = mirror.commit(tree, [base, base], "Work\0\n\n")

    git(mirror.repository.path, "fsck", "--strict", commit)
    assert git(mirror.repository.path, "show", "-s", "--format=%P %an %B", commit) == f"{base} Otto Work"


def test_threads_get_their_own_answers_and_see_later_fetches(origin, mirror, base):
    assert mirror.read(base, "new") is None
    origin.commit({"new": "x"})
    tip = mirror.fetch(MAIN)[MAIN]

    def round_trip(number):
        return mirror.read(mirror.edit(tip, {"n": b"%d" % number}), "n"), mirror.read(tip, "new")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(round_trip, range(40))) == [(b"%d" % number, b"x") for number in range(40)]


def test_an_unknown_commit_is_named_and_spoils_nothing(tmp_path, mirror, base):
    with pytest.raises(Outage, match=f"there is no {'1' * 40}"):
        mirror.read("1" * 40, "app.py")

    assert mirror.read(base, "app.py") == b"one\n"
    assert not (tmp_path / "mirror/damaged").exists()


def test_a_closed_mirror_leaves_no_process(mirror, base):
    before = set(psutil.Process().children())
    mirror.read(base, "app.py")
    mirror.close()
    assert set(psutil.Process().children()) <= before


def test_reading_starts_no_process_and_writing_none_for_each_file(mirror, base, monkeypatch):
    copy, started, start = mirror.copy("agent", base), [], command.start
    monkeypatch.setattr(
        command, "start", lambda *args, **options: started.append(args) or start(*args, **options)
    )
    files = {f"new/{number}/file": b"%d" % number for number in range(50)}

    tree = mirror.overlay(base, mirror.edit(base, files), files)
    copy.checkout(mirror.commit(tree, [base], "Work"))
    assert len(started) < 15
    started.clear()
    assert {path: mirror.read(tree, path) for path in files} == files
    assert started == []
    assert git(copy.place.path, "status", "--porcelain") == ""
