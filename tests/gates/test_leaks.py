"""No secret leaves in a file: packed, under Git LFS, as a name, or in an earlier commit."""

import gzip

import pytest

from otto.files import archives
from otto.rules.secrets import Secrets
from tests.gates.changes import NO_REPORT
from tests.gates.project import MAIN, Project
from tests.needs import program
from tests.workspace.origin import git

PASSWORD = "Wint3r-2x9-" + "k7Qz" * 2
URL = f"postgres://shop:{PASSWORD}@db.corp.example/orders"
FILL = "{ seq 500; echo %s; seq 500; } > f"
SECRET, UNSEARCHABLE = [("secret", "forbidden")], [("unsearchable", "forbidden")]


def make(folder, files=None, *, passed=True):
    shop = Project(folder, NO_REPORT | (files or {}))
    shop.secrets = Secrets(passed=[URL]) if passed else Secrets([URL])
    shop.gates = shop.new_gates()
    return shop


def screen(shop, commit):
    problems = shop.gates.screen(shop.base, commit)
    assert PASSWORD not in str(problems)
    return [(problem.rule, problem.weight) for problem in problems]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return make(tmp_path_factory.mktemp("shop"))


@pytest.mark.parametrize(
    "pack",
    [
        "base64 f > out",
        "gzip < f > out",
        "gzip < /dev/null > out; gzip < f >> out",
        "bzip2 < f > out",
        "xz < f > out",
        "zip -qm out.docx f",
        "zip -q - f | cat > out",
        "zip -qm a.zip f; echo '#!/bin/sh' | cat - a.zip > out; rm a.zip",
        "tar cJf a f; zip -qm b.jar a; tar czf out b.jar; rm b.jar",
        "tar cz f | base64 | sed 's/^/  /' > out; echo '  other: text' >> out",
        "xxd f | gzip > out",
    ],
)
def test_a_packed_secret_is_never_pushed_and_the_same_file_without_it_is(shop, pack):
    for name in {"zip", "xz", "bzip2", "xxd"}.intersection(pack.split()):
        program(name)
    assert screen(shop, shop.work(f"{FILL % PASSWORD}; {pack}; rm -f f")) == SECRET
    assert screen(shop, shop.work(f"{FILL % 'postgres'}; {pack}; rm -f f")) == []


@pytest.mark.parametrize(
    "script", ["touch %s", "mkdir %s; touch %s/a", "ln -s %s link", "touch %s; tar czf a W*; rm W*"]
)
def test_a_secret_in_a_name_or_a_links_target_is_never_pushed(shop, script):
    assert screen(shop, shop.work(script.replace("%s", PASSWORD))) == SECRET


@pytest.mark.parametrize(
    "pack",
    [
        "zip -qP word out.zip f",
        "gzip < f | head -c 300 > out",
        "printf '\\050\\265\\057\\375 as zstd starts' > out",
        "for n in 1 2 3 4 5 6 7 8 9; do gzip < f > out; cp out f; done",
        "head -c 2000000 /dev/zero | gzip > out",
        "mkdir d; (cd d; touch $(seq 101)); tar cf out d; rm -r d",
    ],
)
def test_what_cannot_be_searched_is_pushed_only_if_no_secret_was_passed(shop, pack, monkeypatch):
    program("zip")
    monkeypatch.setattr(archives, "MAX_BYTES", 1_000_000)
    monkeypatch.setattr(archives, "MAX_MEMBERS", 100)
    commit = shop.work(f"seq 1000 > f; {pack}; rm f")
    assert screen(shop, commit) == UNSEARCHABLE
    monkeypatch.setattr(shop.secrets, "any_passed", False)
    assert screen(shop, commit) == []


def test_a_program_that_writes_zips_is_no_damaged_zip(shop):
    marks = "code PK\3\4 PK\1\2 PK\5\6" + " and more code" * 5
    assert screen(shop, shop.edit({"Writer.class": marks})) == []


def test_an_archive_of_the_base_may_be_moved_or_added_to(tmp_path):
    files = {"keys.gz": gzip.compress(PASSWORD.encode()), "broken.zip": b"PK\3\4 and no more"}
    shop = make(tmp_path, files)
    assert screen(shop, shop.work("mv broken.zip moved.zip; echo more | gzip >> keys.gz")) == []


def test_a_file_under_lfs_is_searched_in_its_real_content(tmp_path, monkeypatch):
    program("git-lfs")
    shop = make(tmp_path, {".gitattributes": "*.bin filter=lfs -text\n"})
    commit = shop.work(f"echo {PASSWORD} | gzip > a.bin")
    assert shop.mirror.read(commit, "a.bin").startswith(b"version https://git-lfs")
    assert screen(shop, commit) == SECRET

    honest = shop.work("seq 1000 > a.bin")
    assert screen(shop, honest) == []
    monkeypatch.setattr(archives, "MAX_BYTES", 1000)
    assert screen(shop, honest) == UNSEARCHABLE


def test_a_secret_that_a_later_commit_takes_out_is_still_not_pushed(shop):
    first = shop.edit({"notes.txt": PASSWORD})
    [problem] = shop.gates.screen(shop.base, shop.edit({"notes.txt": "Clean."}, first))
    assert (problem.rule, problem.weight) == ("secret", "forbidden")
    assert problem.text.startswith(f"notes.txt, in the earlier commit {first[:7]}, holds")


def test_what_people_have_pushed_and_taken_out_again_holds_nothing(tmp_path):
    shop = make(tmp_path)
    origin = shop.folder / "origin"
    for text in (PASSWORD, "Clean."):
        (origin / "notes.txt").write_text(text)
        git(origin, "add", ".")
        git(origin, "-c", "user.name=m", "-c", "user.email=m@m", "commit", "-qm", "Notes")
    assert screen(shop, shop.edit({"README.md": "More."}, shop.mirror.fetch(MAIN)[MAIN])) == []
