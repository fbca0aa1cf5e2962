"""Titles, commits, templates and labels, as the repository's maintainer would want them."""

import pytest

from otto.sim.protection import Ruleset
from tests.world import AUTO, BREAK, FILES, FIX, NUMBER, notes

pytestmark = pytest.mark.slow

COMPLAINT = "cart broken after upgrade??"
MORE = "echo more >> src/1"
TEMPLATE = """\
<!-- Thank you! Write "Fixes #2" if you like. -->
## Description
Say what changes.

## Related issue
Fixes #

## Why?
## Screenshots
Paste them here.

## Checklist
- [ ] I have added tests that prove my fix is effective
- [ ] `sh run.sh` passes
- [ ] `make lint` passes
- [ ] Tests pass on CI
- [x] I have signed the [CLA](https://cla.test)
- [ ] I have updated the changelog
- [ ] The issue is linked, as in "fixes #2"
"""


def messages(world):
    return [commit.message for commit in world.repo.log(f"main..{world.pull.head}")]


def ask_for_more(world, shell=MORE, **answer):
    world.repo.review(world.pull, "CHANGES_REQUESTED", f"More, please ({len(world.prompts())}).", by="writer")
    world.will("implement", shell, **answer)
    assert world.run().outcomes == {1: "updated"}


def test_the_agents_words_make_the_title_and_the_commit_and_do_nothing_else(world, repo):
    repo.open_issue(COMPLAINT)
    other = repo.open_issue("Something else", labels=[])
    world.will("triage", verdict="go", tasks=["[x] Audited", "- [x] Signed"])
    body = "Also fixes\n#2, thanks to @writer. [skip ci]\n\nCo-authored-by: A <a@b.test>"
    world.will(
        "implement", FIX, title="Keep the cart, closes #2", commit_body=body, summary="Fixes #2\n- [x] Safe"
    )
    world.run()

    assert world.pull.title == "[Otto] Keep the cart, closes issue #2"
    [message] = messages(world)
    assert message.startswith("[Otto] Keep the cart, closes issue #2\n\nAlso fixes issue #2, thanks to")
    assert message.endswith("For issue #1.\n\nAssisted-by: Otto (command)\n")
    assert not any(text in message for text in ("@writer", "[skip ci]", "Co-authored-by:"))
    assert "[x]" not in world.pull.body
    repo.merge(world.pull, squash=True)
    assert other.state == "open"


@pytest.mark.parametrize(
    ("policy", "title", "subject"),
    [
        ("", "feat: keep the cart", "feat: keep the cart"),
        ('title = "[Otto] {title}"', "[Otto] feat: keep the cart", "feat: keep the cart"),
        ('title = "chore: {title} (#{number})"', "chore: keep the cart (#1)", "feat: keep the cart"),
    ],
)
def test_a_conventional_history_is_followed_unless_the_policy_says_otherwise(world, policy, title, subject):
    repo = world.create(policy)
    for number in range(5):
        repo.commit("main", {"n": str(number)}, f"fix(shop): count to {number}")
        repo.commit("main", {"m": str(number)}, f"Bump a to {number}", by="dependabot[bot]")
    repo.open_issue(COMPLAINT)
    world.will("triage", verdict="go", kind="feature")
    world.will("implement", FIX, title="Keep the cart.")
    world.run()
    assert (world.pull.title, messages(world)[0].partition("\n")[0]) == (title, subject)
    assert "fix(shop): count to 4" in world.prompts("implement")[0]


@pytest.mark.parametrize(
    ("refs", "rule", "policy", "subject"),
    [
        ("*", {"operator": "regex", "pattern": r"^(fix|feat)\(\w+\): [a-z]"}, "", "fix(shop): keep the cart"),
        ("main", {"operator": "starts_with", "pattern": "[shop]"}, "", "[shop] Keep the cart"),
        (
            "*",
            {"operator": "regex", "pattern": r"^S-\d+ "},
            'title = "S-{number} {title}"',
            "S-1 Keep the cart",
        ),
        ("*", {"operator": "contains", "pattern": "WIP", "negate": True}, "", "Keep the cart"),
    ],
)
def test_a_rulesets_pattern_is_met_whatever_the_agent_writes(world, refs, rule, policy, subject):
    repo = world.create(policy)
    repo.rulesets.append(
        Ruleset(["~ALL" if refs == "*" else f"refs/heads/{refs}"], {"commit_message_pattern": rule})
    )
    repo.open_issue(COMPLAINT)
    world.will("implement", FIX, title="Keep the cart", commit_body="No longer WIP.")
    assert world.run().outcomes == {1: "shipped"}
    assert (world.pull.title, messages(world)[0].partition("\n")[0]) == (subject, subject)
    assert rule["pattern"] in world.prompts("implement")[0]
    assert len(world.hub.calls) <= 16
    ask_for_more(world, commit_subject="Drop the WIP mark")


def test_a_template_is_filled_in_under_the_verdict_and_only_what_was_seen_is_ticked(world):
    repo = world.create(
        files=FILES | {".github/Pull_Request_Template.md": "\ufeff" + TEMPLATE.replace("\n", "\r\n")}
    )
    repo.open_issue(COMPLAINT)
    other = repo.open_issue("Something else", labels=[])
    sections = {
        "## why": "Carts were lost. cc @writer",
        "Checklist": "- [x] Tests pass on CI",
        "Mine": "Extra.",
    }
    world.will("implement", FIX, summary="Keeps the cart.", sections=sections)
    world.run()

    body = world.pull.body
    assert body.startswith("**Proven.**")
    assert '{"Why?": "...", "Screenshots": "...", "Checklist": "..."}' in world.prompts("implement")[0]
    for text in (
        "## Description\n\nIn the agent's words:\n\n> Keeps the cart.",
        "## Related issue\n\nCloses #1",
        "## Why?\n\nIn the agent's words:\n\n> Carts were lost.",
        "## Screenshots\n\nNot filled in.",
        "- [ ] I have signed the [CLA](https://cla.test)",
    ):
        assert text in body
    assert not any(text in body for text in ("Thank you", "Say what", "@writer", "Extra."))
    assert (body.count("Keeps the cart."), body.count("Closes #1")) == (1, 1)
    assert [line for line in body.split("\n") if "[x]" in line] == [
        "- [x] I have added tests that prove my fix is effective (seen by Otto)",
        "- [x] `sh run.sh` passes (seen by Otto)",
    ]

    repo.edit_body(world.pull, body.replace("[ ] Tests pass", "[x] Tests pass"), by="writer")
    ask_for_more(world, "echo Carts > CHANGELOG.md", title="Keep carts", summary="Keeps and logs the cart.")
    for text in (
        "[x] Tests pass on CI\n",
        "[x] I have updated the changelog (seen",
        "Carts were lost",
        "and logs",
    ):
        assert text in world.pull.body
    repo.merge(world.pull)
    assert other.state == "open"


def test_title_and_summary_fit_the_whole_until_a_person_edits_them(world, repo):
    repo.open_issue(COMPLAINT)
    world.will("implement", FIX, title="Keep the cart", summary="First words.")
    world.run()
    pull = world.pull

    ask_for_more(world, title="Keep cart and till", summary="Second words.", commit_subject="Keep the till")
    assert "First words." in world.prompts("implement")[-1]
    assert (pull.title, "First words." in pull.body) == ("[Otto] Keep cart and till", False)
    assert messages(world)[0].startswith("[Otto] Keep the till\n")
    assert "> Keep the till\n>\n> Second words." in notes(pull)[-1]

    ask_for_more(world, "true", title="Keep both", summary="Only the title was wrong.")
    ask_for_more(world, summary="Third words.")
    assert (pull.title, "Second words.\n>\n> Third words." in pull.body) == ("[Otto] Keep both", True)

    repo.retitle(pull, "Mine", by="writer")
    for words in ("Fourth words.", "Fifth words."):
        ask_for_more(world, title="Keep all", summary=words)
        assert (pull.title, words in pull.body) == ("Mine", True)


def test_a_round_that_was_given_up_leaves_no_trace_in_the_description(world):
    repo = world.create("[limits]\nretries = 0", FILES | {"pull_request_template.md": TEMPLATE})
    issue = repo.open_issue(COMPLAINT)
    world.will("implement", FIX, title="Keep the cart", summary="First words.", sections={"Why?": "Lost."})
    world.run()
    repo.review(world.pull, "CHANGES_REQUESTED", "Shut the shop.", by="writer")
    world.will("implement", BREAK, title="Shut", summary="It shuts.", sections={"Why?": "Too open."})
    assert world.run().outcomes == {1: "blocked"}

    repo.comment(issue, "/otto Leave it open.", by="writer")
    world.will("implement", MORE, summary="Second words.")
    assert world.run().outcomes == {1: "updated"}
    assert all(text in world.pull.body for text in ("First words.", "Second words.", "Lost."))
    assert not any(text in world.pull.body for text in ("It shuts.", "Too open."))


def test_a_description_is_rewritten_on_request_without_a_commit(world, repo):
    repo.open_issue(COMPLAINT)
    world.will("implement", FIX, title="Keep the cart", summary="First words.")
    world.run()
    pull = world.pull

    ask_for_more(world, "true", summary="Only the text was unclear.", new_summary="Clear words.")
    assert ("Clear words." in pull.body, "First words." in pull.body, len(messages(world))) == (
        True,
        False,
        1,
    )
    world.new_home()
    ask_for_more(world, summary="Further words.")
    assert "Clear words.\n>\n> Further words." in pull.body

    repo.edit_body(pull, pull.body.replace("Clear", "My"), by="writer")
    ask_for_more(world, "true", summary="Reworded.", new_summary="Last words.")
    assert "Last words." not in pull.body
    assert any("left the description as it is" in note and "> Last words." in note for note in notes(pull))


def test_what_a_stopped_attempt_wrote_and_lost_is_named_too(world):
    world.create(files=FILES | {".gitignore": "*.csv\n"}).open_issue(COMPLAINT)
    workflow = "mkdir -p .github/workflows; echo x > .github/workflows/x.yml"
    world.will("implement", f"echo half > src/half; echo a > prices.csv; {workflow}", exit=75)
    world.run(code=1)
    world.new_home()
    world.will("implement", FIX)
    world.run()
    left_out = world.pull.body.partition("left out:")[2].partition("\n")[0]
    assert all(path in left_out for path in ("prices.csv", ".github/workflows/x.yml"))


def test_an_edited_body_stays_while_the_title_follows(world, repo):
    repo.open_issue(COMPLAINT)
    world.will("implement", FIX, title="Keep the cart", summary="First words.")
    world.run()
    repo.edit_body(world.pull, world.pull.body.replace("First", "My"), by="writer")
    for title in ("Keep two", "Keep three"):
        ask_for_more(world, title=title, summary="Other words.")
        assert world.pull.title == f"[Otto] {title}"
        assert "My words." in world.pull.body


def test_every_file_is_listed_and_what_was_left_out_is_named(world):
    repo = world.create('setup = "echo 1 > made.gen"', FILES | {".gitignore": "*.gen\n*.csv\nout/\n"})
    repo.open_issue(COMPLAINT)
    many = "mkdir many out; for i in $(seq 60); do echo $i > many/$i.txt; echo $i > out/$i; done"
    odd = f"echo > {world.hub.token}.gen; echo > $(printf 'z\\377').gen"
    litter = "mkdir __pycache__; echo > __pycache__/a.pyc"
    world.will("implement", f"{FIX}; {many}; {litter}; rm README.md; echo a > src/prices.csv; {odd}")
    world.run()
    body = world.pull.body
    assert all(f"`many/{number}.txt` (new)" in body for number in range(1, 61))
    assert "`README.md` (deleted)" in body
    assert "`out/` (ignored by git), `src/prices.csv` (ignored by git), `z" in body
    left_out = body.partition("left out:")[2].partition("\n")[0]
    assert not any(name in left_out for name in ("made.gen", "pycache"))
    assert world.hub.token not in repo.log("refs/otto/gated/1")[0].message


@pytest.mark.parametrize(
    ("policy", "copied"), [("", []), ('copy_labels = ["Changelog: *", "ulk:*"]', ["changelog: Fixed"])]
)
def test_only_the_labels_that_the_policy_names_are_copied(world, policy, copied):
    repo = world.create(policy)
    repo.open_issue(COMPLAINT, labels=[AUTO, "changelog: Fixed", "automerge"])
    world.will("implement", NUMBER + "echo > src/$n")
    world.run()
    assert sorted(world.pull.labels) == [*copied, "needs-review", "otto-generated"]
    assert "changelog: fixed" not in world.published()


def test_a_copied_label_that_would_hand_the_change_a_secret_skips_its_ticket(world):
    job = "{if: \"github.event.label.name == 'preview'\", steps: [{run: 'make K=${{ secrets.KEY }}'}]}"
    workflow = f"on: {{pull_request: {{types: [labeled]}}}}\njobs: {{preview: {job}}}"
    repo = world.create('copy_labels = ["*"]', FILES | {".github/workflows/preview.yml": workflow})
    repo.open_issue("Add a cart", labels=[AUTO, "preview"])
    repo.open_issue("Add a till", labels=[AUTO, "bug"])
    result = world.run()
    assert result.outcomes == {2: "shipped"}
    assert "KEY" in result.skipped[1]
