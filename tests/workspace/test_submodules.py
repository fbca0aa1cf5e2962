"""Submodules on the stand-in GitHub, and on a second one that plays another host."""

import json
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from otto.sim.hub import Hub
from otto.workspace.addresses import resolve, to_fetch
from tests import needs
from tests.gates.clone import Checkout
from tests.workspace.origin import MAIN, git, write
from tests.world import FILES, FIX

GITHUB = "https://github.com/acme/shop.git"


def add_submodules(repo, **modules):
    """Each is a path, with its URL and its commit."""
    text = "".join(
        f'[submodule "{path}"]\npath = {path}\nurl = {url}\n' for path, (url, _) in modules.items()
    )
    tip = repo.commit("main", {".gitmodules": text}, "Declare")
    rows = [row for row in repo.store.git("ls-tree", tip).splitlines() if not row.startswith("160000")]
    rows += [f"160000 commit {commit}\t{path}" for path, (_, commit) in modules.items()]
    tree = repo.store.git("mktree", data="\n".join(rows).encode()).strip()
    repo.store.set_ref(MAIN, tip := repo.store.commit_tree(tree, [tip], "Add", "maintainer", 1_800_000_000))
    return tip


@pytest.fixture
def elsewhere(tmp_path):
    with Hub(tmp_path / "elsewhere") as hub:
        yield hub


def test_private_nested_and_foreign_submodules_are_there_and_the_token_stays_with_otto(world, elsewhere):
    needs.sandbox()
    deep, foreign = (
        world.hub.create("other/deep", {"b": "deep\n"}),
        elsewhere.create("x/y", {"c": "foreign\n"}),
    )
    data = world.hub.create("acme/data", {"a": "private\n"})
    data.private = deep.private = True
    pinned = add_submodules(
        data, deep=(f"git@{urlsplit(deep.clone_url).hostname}:other/deep.git", deep.sha("main"))
    )
    data.commit("main", {"a": "newer\n"}, "Move on")
    test = 'set -e; [ "$(cat data/a data/deep/b ext/c | xargs)" = "private deep foreign" ]'
    agent = f"""case $OTTO_ROLE in
        triage) echo '{{"verdict": "go", "kind": "fix"}}' ;;
        review) echo '{{"findings": []}}' ;;
        implement) {FIX}; echo mine > data/a; rm -r data/deep; git config -l > src/config$n ;;
        esac"""
    policy = "setup = 'git submodule update --init --recursive && [ -z \"$(git status --porcelain)\" ]'\n"
    policy += f'[agent]\nname = "command"\ncommand = {json.dumps(["sh", "-c", agent])}'
    repo = world.create(policy, FILES | {"tests/test_data.sh": test})
    add_submodules(repo, data=("../data.git", pinned), ext=(foreign.clone_url, foreign.sha("main")))
    repo.open_issue("Add a cart")

    assert world.run(OTTO_SANDBOX="auto").outcomes == {1: "shipped"}
    [branch] = world.branches
    changed = repo.store.git("diff", "--name-only", "main", branch).split()
    assert [path for path in changed if not path.startswith("docs/")] == [
        "src/1",
        "src/config1",
        "tests/test_1.sh",
    ]
    assert "header" not in repo.store.git("show", f"{branch}:src/config1").lower()
    assert elsewhere.requests and not any("authorization" in each.headers for each in elsewhere.requests)
    assert not any(repo.sha("main").encode() in each.data for each in elsewhere.requests)


@pytest.mark.parametrize("url", ["../gone.git", "/etc", "ext::sh -c false", "../shop.git"])
def test_a_submodule_that_cannot_be_had_is_named_when_the_base_is_red(world, url):
    repo = world.create(files=FILES | {"tests/test_data.sh": "cat data/a"})
    add_submodules(repo, data=(url, "1" * 40))
    repo.open_issue("Add a cart")
    result = world.otto("--json")

    assert result.stopped == "red-base"
    assert "[The submodule data is empty." in world.events("check")[-1]["output"]


def test_a_copy_follows_a_submodule_from_commit_to_commit(world, open_mirror):
    data = world.hub.create("acme/data", {"old": "1", ".gitattributes": "* -text\n"})
    repo = world.create(files={".gitattributes": "* text eol=crlf\n"})
    first = add_submodules(repo, data=("../data", data.sha("main")))
    second = add_submodules(repo, data=("../data", data.commit("main", {"old": None, "new": "2\n"}, "Next")))
    third = add_submodules(repo)
    mirror = open_mirror(repo.clone_url, lambda: world.hub.token)
    mirror.fetch(MAIN)
    copy = mirror.copy("gates", first)
    copy.use_base(second)
    folder = copy.place.path / "data"

    for commit, names in ((second, ["new"]), (first, ["old"]), (third, []), (second, ["new"])):
        write(folder, {"stray": "x", "new": "edited"})
        copy.checkout(commit)
        assert [file.name for file in folder.glob("[!.]*")] == names
        assert git(copy.place.path, "status", "--porcelain") == ""
        assert copy.tree() == mirror.tree(commit)
    assert (folder / "new").read_bytes() == b"2\n"


def test_prove_takes_submodules_from_the_clone_even_shallow_ones(world):
    policy = '[gates]\ntest = "grep -q deep data/deep/b && git -C data log"\n'
    clone = Checkout(world, {"otto.toml": policy})
    add = "git -c protocol.file.allow=always submodule"
    clone.commit(f"""cd ..; git init -q deep; git init -q data
        cd deep; echo deep > b; git add .; git commit -qm Deep
        cd ../data; git commit -qm Old --allow-empty; {add} add -q ../deep; git commit -qm Data
        cd ../cwd; {add} add -q --depth 1 "file://$PWD/../data"; {add} update -q --init --recursive
        rm -rf ../data ../deep""")
    clone.commit("echo More > README.md")

    assert clone.prove("--base", "HEAD~1").code == 0


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("../data.git", ("https://github.com/acme/data.git", True)),
        ("../../other/data", ("https://github.com/other/data", True)),
        ("git@github.com:other/data.git", ("https://github.com/other/data.git", True)),
        ("ssh://git@GitHub.com:22/other/data", ("https://github.com/other/data", True)),
        ("http://me:pw@www.github.com/other/data/", ("https://github.com/other/data/", True)),
        ("git://gitlab.example/a/b", ("https://gitlab.example/a/b", False)),
        ("http://gitlab.example/a/b", ("https://gitlab.example/a/b", False)),
        ("https://github.com.example/a/b", ("https://github.com.example/a/b", False)),
        ("https://github.com@evil.example/a/b", ("https://evil.example/a/b", False)),
        ("https://github.com:8443/a/b", ("https://github.com:8443/a/b", False)),
        ("https://github.com/a/b/archive/c", ("https://github.com/a/b/archive/c", False)),
        ("../../../evil.example/a/b", None),
        ("file:///etc", None),
        ("ext::sh -c id", None),
        ("--upload-pack=id", None),
    ],
)
def test_where_a_submodule_comes_from_and_whether_the_token_goes_there(url, address):
    assert to_fetch(resolve(url, GITHUB), GITHUB) == address


PIECES = [
    "https://",
    "ssh://",
    "github.com",
    "evil.example",
    "@",
    ":",
    "/",
    "../",
    "./",
    "a",
    "#",
    "?",
    "\\",
    "\n",
]


@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join))
def test_the_token_goes_to_no_other_host(url):
    address, with_token = to_fetch(resolve(url, GITHUB), GITHUB) or ("https://", False)
    assert address.startswith("https://github.com/" if with_token else "https://")
