"""The style that Otto finds, and the messages that it writes in it, held against the real commitlint."""

import json
import os
import re
import subprocess
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from otto.model.errors import UsageError
from otto.model.style import HISTORY, TYPES, Style
from otto.rules import policy
from otto.rules.style import detect, is_telling
from otto.text.commit import Wording
from tests import needs

FLOW = ".github/workflows/title.yml"
HOOKS = "repos: [{hooks: [{id: ruff}, {id: conventional-pre-commit, args: [--force-scope, feat, fix]}]}]"
FOUND = [
    ("package.json", '{"name": "shop", "description": "commitlint"}', "[Otto] Add a cart."),
    ("pyproject.toml", "[project]", "[Otto] Add a cart."),
    (FLOW, "on: push\njobs: {a: {steps: [{run: 'git commit -m title'}]}}", "[Otto] Add a cart."),
    (FLOW, "{{{ title", "[Otto] Add a cart."),
    (
        "package.json",
        '\ufeff{"commitlint": {"extends": ["@commitlint/config-angular"]}}',
        "build: add a cart",
    ),
    (
        ".commitlintrc.yml",
        "rules:\r\n  type-enum:\r\n  - 2\r\n  - always\r\n  - [task, bug]",
        "task: add a cart",
    ),
    ("commitlint.config.js", "'type-enum': [2, 'always', [...usual, 'wip']]", "chore: add a cart"),
    (".config/commitlintrc.json", "{", "chore: add a cart"),
    (
        "commitlint.config.ts",
        "// 'type-enum': [2, 'always', ['old']]\n'scope-empty': [RuleConfigSeverity.Error, 'never'],\n"
        "'scope-enum': [2, 'always', [\n'api',\n'cart',\n]], 'subject-case': [2, 'always', 'sentence-case']",
        "chore(cart): Add a cart",
    ),
    (
        FLOW,
        "jobs: {a: {steps: [{uses: amannn/action-semantic-pull-request@v6, with: "
        '{types: "fix\\nfeat", requireScope: true, subjectPattern: "^(?![A-Z]).+$"}}]}}',
        "fix(shop): add a cart",
    ),
    (
        FLOW,
        "jobs: {a: {steps: [{uses: a/action-pr-title@v1, with: {regex: '^docs: '}}]}}",
        "docs: add a cart",
    ),
    (".github/semantic.yml", "titleOnly: true\ntypes: [ci, feat]", "ci: Add a cart"),
    ("pyproject.toml", '[tool.commitizen]\nname = "cz_conventional_commits"', "chore: Add a cart"),
    (".cz.toml", 'name = "cz_customize"\nschema_pattern = "(feat|bug):(\\\\s.*)"', "feat: add a cart"),
    (".gitlint", "[general]\nignore=B6", "Add a cart"),
    (
        ".gitlint",
        "[general]\ncontrib=CT1\n[contrib-title-conventional-commits]\ntypes=epic,x",
        "epic: Add a cart",
    ),
    (".pre-commit-config.yaml", HOOKS, "fix(shop): Add a cart"),
]


def wording(style, kind="chore"):
    return Wording(style=style, number=7, kind=kind, project="shop", agent="claude")


@pytest.mark.parametrize(("path", "text", "title"), FOUND)
def test_a_linters_settings_shape_the_title(path, text, title):
    assert is_telling(path)
    assert wording(detect({path: text}, [])).title(["Add a cart."]) == title


def test_a_history_counts_only_if_people_plainly_follow_it():
    typed, plain = [("Ann", "fix: Count it (#3)")] * 6, [("Ann", "Count it")]
    others = [("renovate[bot]", "chore: bump"), ("Ann", "v1.2.3"), ("Ann", "fix: a\n\nFor issue #1.")] * 20
    assert wording(detect({}, others + typed + plain * 3)).title(["add a cart"]) == "chore: Add a cart"
    for log in (others + plain, typed + plain * 4, typed[:4], [("Ann", "cart: count it")] * 9):
        assert detect({}, log).sources == ()


def test_names_keep_their_letters_and_a_repeated_title_gains_no_second_prefix():
    habit = Style(sources=(HISTORY,), types=TYPES, case="lower-first")
    assert wording(habit).title(["Fix(useCart): URL is kept"]) == "fix(useCart): URL is kept"
    keyed = replace(wording(Style()), title_format="S-{number} {title} (bot)")
    assert keyed.title(["S-7 Add a cart (bot)"]) == "S-7 Add a cart (bot)"


SAID = [
    "Add a cart.",
    "[Otto] Add A Cart",
    "URL parsing keeps the port",
    "Feature(Cart)!: Drop the till",
    "cart: round up " + "and up " * 30,
    "#12 is still broken??",
    "fix: https://example.com/a/b/issues/3",
    "Ünïcödé 購物車",
    "...",
]


@pytest.mark.parametrize("title_format", [None, "S-{number} {title}"])
def test_without_house_rules_the_title_is_the_commits_subject(title_format):
    words = replace(wording(Style()), title_format=title_format)
    for said in SAID:
        assert words.message([said]).partition("\n")[0] == words.title([said])


BODY = f"{'Because. ' * 40}\n- {'one ' * 40}\n- two\n\nSee https://example.com/{'x' * 120} and #3."
STRICT = {
    "type-enum": [2, "always", ["task", "fix"]],
    "scope-enum": [2, "always", ["api", "cart"]],
    "scope-empty": [2, "never"],
    "header-max-length": [2, "always", 50],
    "body-max-line-length": [2, "always", 60],
    "subject-case": [2, "always", "lower-case"],
}


@pytest.mark.parametrize("rules", [{}, STRICT], ids=["conventional", "strict"])
def test_the_real_commitlint_passes_whatever_the_agent_says(tmp_path, rules):
    program = needs.pinned(".bin/commitlint")
    settings = json.dumps({"extends": ["@commitlint/config-conventional"], "rules": rules})
    (tmp_path / ".commitlintrc.json").write_text(settings)
    (tmp_path / "node_modules").symlink_to(needs.NODE_MODULES)
    words = wording(detect({".commitlintrc.json": settings}, []))
    messages = [
        "Start",
        *(text for said in SAID for text in (words.message([said], BODY), words.title([said]))),
    ]
    script = "".join(
        f"commit refs/heads/main\ncommitter A <a@b.test> 1 +0000\ndata {len(text.encode())}\n{text}\n"
        for text in messages
    )
    run = {"cwd": tmp_path, "env": {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}, "encoding": "utf-8"}
    subprocess.run(["git", "init", "-q", "-b", "main"], check=True, **run)
    subprocess.run(["git", "fast-import", "--quiet"], input=script, check=True, **run)
    arguments = ["--verbose", "--from", f"main~{len(messages) - 1}"]
    done = subprocess.run([program, *arguments], capture_output=True, check=False, **run)
    assert (done.returncode, done.stdout.count("found 0 problems")) == (0, len(messages) - 1), done.stdout


PIECES = [
    "fix",
    "Fixes",
    "closes:",
    "#1",
    "a/b#2",
    "@ann",
    "[skip ci]",
    "\n",
    "\n\n",
    " ",
    ": ",
    "- ",
    "(",
    ")",
]
PIECES += ["Signed-off-by: x", "---", "https://a.test/b/c/issues/4", "é", "\0", "\r", "!", "word", "    "]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@given(texts, texts, st.sampled_from([Style(), Style(sources=("x",), types=TYPES, case="lower-first")]))
def test_no_message_closes_mentions_skips_or_signs(said, body, style):
    words = wording(style, "fix")
    for text in (words.message([said, "Add a cart"], body), words.title([said, "Add a cart"])):
        subject, _, rest = text.partition("\n")
        assert 0 < len(subject) <= 72
        assert not rest or rest.startswith("\n")
        assert not style.types or re.match(r"[a-z]+(\(.+\))?!?: \S", subject)
        closing = r"\b(close[sd]?|fix(e[sd])?)\b:?\s*(([\w.-]+/[\w.-]+)?#|https://\S+/issues/)\d"
        assert not re.search(
            rf"{closing}|(?<!\w)@\w|\[skip ci]|^Signed-off-by:|\n---",
            text if rest else f" {text}",
            re.I | re.M,
        )


@pytest.mark.parametrize("title", ["Otto", "{title} {branch}", "{title}\\nb", "{title}{title}"])
def test_a_title_format_that_cannot_work_is_refused(title):
    with pytest.raises(UsageError, match="`title` is wrong"):
        policy.load({"otto.toml"}, {"otto.toml": f'title = "{title}"'}, {})
