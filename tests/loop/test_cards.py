"""The Faru card is written only where it is wanted, and breaks nothing there."""

import os
import re
import subprocess

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from otto.model.answers import Triage
from otto.model.tickets import Ticket
from otto.text import card
from tests import needs
from tests.world import FILES, FIX

pytestmark = pytest.mark.slow

FARU = {"docs/backlog/README.md": "# Backlog\n"}


def cards(world):
    return [path for path in world.repo.paths(world.pull.head) if path.endswith("CARD.md")]


def test_the_card_ships_as_done_where_there_is_a_backlog(world):
    repo = world.create(files=FILES | FARU)
    repo.open_issue('Cart: say "hi" #2')
    world.will("triage", verdict="go", kind="feature", reason="Add it.", tasks=["One", "Two"])
    world.run()

    [path] = cards(world)
    day = re.fullmatch(r"docs/backlog/(\d{4}-\d\d-\d\d)-feature-cart-say-hi-2/CARD.md", path)[1]
    _, front, text = repo.read(world.pull.head, path).split("---\n")
    assert yaml.load(front, yaml.BaseLoader) == {
        "title": "Cart: say 'hi' #2",
        "type": "feature",
        "status": "done",
        "assigned": "maintainer",
        "created": day,
        "edited": day,
    }
    assert "- [x] One\n- [x] Two" in text
    assert f"`{path}` (new)" in world.pull.body
    assert "left out" not in world.pull.body


def test_the_card_passes_a_gate_of_prettier(world):
    gates = f'[gates]\ntest = "sh run.sh"\nformat = "{needs.pinned(".bin/prettier")} --check ."'
    world.create(gates, FILES | FARU).open_issue("naturalsize broken after upgrade??")
    world.will("triage", verdict="go", reason="Two causes:\n* one\n* two", tasks=["*Round* up"])
    assert world.run().json["handled"][0]["retries"] == 0
    assert len(cards(world)) == 1


def test_a_repository_without_faru_gets_no_card(world):
    world.create(files=FILES | {"docs/index.md": "# Shop\n"}).open_issue("Add a cart")
    world.run()
    assert cards(world) == []


def test_an_existing_card_keeps_all_that_people_wrote(world):
    path = "board/2020-01-01-bug-add-a-cart/CARD.md"
    old = "---\ntitle: 'Cart'\n# ours\nstatus: todo\nlinks:\n  - http://a\n  - b\n---\n# Cart\n- [ ] Mine\n"
    old = old.replace("\n", "\r\n").encode() + b"caf\xe9\r\n"
    repo = world.create(files=FILES | {"faru.config.json": '\ufeff{"backlogDir": "./board"}', path: old})
    repo.open_issue("Add a cart")
    world.run()

    assert cards(world) == [path]
    new = re.sub(rb"(assigned|edited): .*\n", b"", repo.read_bytes(world.pull.head, path))
    assert new.startswith(old.replace(b"todo", b"done"))
    assert new.count(b"\n") == new.count(b"\r\n")


@pytest.mark.parametrize("by", ["the base", "the agent"])
def test_no_card_takes_the_place_of_a_link(world, by):
    repo = world.create('docs = "faru"', FILES | {"site/index.md": "# Shop\n"})
    if by == "the base":
        blob = repo.store.git("hash-object", "-w", "--stdin", data=b"site").strip()
        entries = repo.store.git("ls-tree", "main") + f"120000 blob {blob}\tdocs\n"
        tree = repo.store.git("mktree", data=entries.encode()).strip()
        repo.set_ref(
            "main", repo.store.commit_tree(tree, [repo.tip("main")], "Link", "maintainer", repo.hub.now())
        )
    else:
        world.will("implement", f"{FIX}; rm -r docs; ln -s site docs")
    repo.open_issue("Add a cart")
    assert world.run().outcomes == {1: "shipped"}
    assert (repo.read(world.pull.head, "docs"), cards(world)) == ("site", [])


def test_the_agent_may_format_the_card_and_not_reword_it(world):
    repo = world.create("[limits]\nopen_prs = 2", FILES | FARU)
    repo.open_issue("Add a cart")
    repo.open_issue("Add a till")
    world.will("triage", verdict="go", tasks=["One"])
    edit = "; for card in docs/backlog/*/CARD.md; do sed '{}' $card > c; mv c $card; done"
    world.will("implement", FIX + edit.format("s/^- /* /"), when="Add a cart")
    world.will("implement", FIX + edit.format("s/One/Approved/"), when="Add a till")
    world.run()

    formatted, reworded = (
        repo.read(pull.head, next(path for path in repo.paths(pull.head) if "CARD" in path))
        for pull in repo.pulls.values()
    )
    assert "* [x] One" in formatted
    assert "status: done" in formatted
    assert "- [x] One" in reworded
    assert ["edits to Otto's card" in pull.body for pull in repo.pulls.values()] == [False, True]


@given(st.text(max_size=30), st.text("-:#[]x *<!>`\n", max_size=30))
def test_a_card_is_valid_yaml_and_stable(title, reason):
    ticket, triage = Ticket(1, f"T{title}"), Triage(verdict="go", reason=reason)
    options = {"done": 1, "assigned": "otto[bot]", "day": "2030-01-01"}
    text = card.text("", ticket, triage, **options)
    keys = yaml.safe_load(text.split("---")[1])
    assert list(keys) == ["title", "type", "status", "assigned", "created", "edited"]
    assert card.text(text, ticket, triage, **options) == text


TITLES = [
    "Add a cart",
    "naturalsize broken after upgrade??",
    'Cart: "hi" #2 \\ --- x',
    "long " * 30,
    "yes",
    "*購物車*",
]
REASONS = [
    "",
    "word " * 60,
    "# Plan\n* one\n* two\n\n|a|b|\n|-|-|\n```\ncode\t\n```\n__b__ http://a.test  \n<b>",
]


@pytest.mark.parametrize(
    "command",
    [
        "prettier --check .",
        "prettier --check --prose-wrap always --single-quote --print-width 70 --tab-width 4 .",
        "markdownlint .",
    ],
)
def test_cards_pass_the_real_formatter_and_linter(tmp_path, command):
    tool, *arguments = command.split()
    for number, (title, reason) in enumerate((title, reason) for title in TITLES for reason in REASONS):
        triage = Triage(verdict="go", reason=reason, tasks=["*One*", "two " * 40][: number % 3])
        old = "---\ntitle: Cart\n---\n\nMine.\n" if number % 7 == 6 else ""
        text = card.text(
            old, Ticket(1, title), triage, done=number % 2, assigned="otto[bot]", day="2030-01-01"
        )
        assert isinstance(yaml.safe_load(text.split("---\n")[1])["title"], str)
        (tmp_path / f"{number}.md").write_text(text)
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    done = subprocess.run(
        [needs.pinned(f".bin/{tool}"), *arguments],
        cwd=tmp_path,
        env=env,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
