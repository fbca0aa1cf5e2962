"""What really happened on the stand-in, as every view tells it."""

import re
import signal

import pytest
from playwright.sync_api import expect

from tests.loop import stories
from tests.world import BLOCKED, FIX, until

QUESTION = "Which step of the checkout goes wrong, and what should happen there?"
REPOS = ("--repo", "acme/shop", "acme/till")
WAITING = [
    "acme/shop#1 has #3 to review",
    "Review draft #3.",
    "acme/shop#2 has a question",
    QUESTION,
    "with your answer",
    "acme/till#1 has #4 to review",
    "acme/till#2 needs approval",
    "held for your approval",
    "otto approve 2 --repo acme/till",
]
HANDLED = [
    "acme/shop#1 shipped as #3",
    "proven, $0.43 in this run, $0.43 in all",
    "acme/shop#2 blocked",
    "acme/till#1 shipped as #4",
    "acme/till#2 blocked",
]


def start_the_night(world, *arguments):
    """Two tickets ship, one asks and one is held. It returns while the agent is at work on the fifth."""
    shop = world.create("[limits]\nopen_prs = 3")
    till = world.create("[limits]\nopen_prs = 3\nretries = 0", name="acme/till")
    shop.open_issue("A large voucher makes the total negative")
    shop.open_issue("Improve the checkout")
    for title in ("Print the tax on each receipt", "Drop the opening check", "Count the drawer at closing"):
        till.open_issue(title)
    world.will("triage", verdict="go", cost=0.03)
    world.will("implement", FIX, cost=0.4)
    world.will("triage", when="Improve the checkout", verdict="ask", questions=[QUESTION], cost=0.02)
    world.will("implement", f"{FIX}; rm tests/test_open.sh src/open", when="Drop the opening", cost=0.25)
    started = world.folder / "started"
    world.will("implement", f"touch {started}; sleep 600", when="Count the drawer")
    running = world.start(*REPOS, *arguments, GITHUB_STEP_SUMMARY=str(world.folder / "summary.md"))
    until(started.exists, 300)
    return running


def assert_tells(view, parts):
    print(view)
    place = 0
    for part in parts:
        place = view.index(part, place)


@pytest.mark.slow
def test_a_killed_night_reads_the_same_in_every_view_and_on_a_phones_first_screen(world, browse):
    running = start_the_night(world)
    assert "Otto is still at work" in world.otto("inbox", *REPOS).out
    running.signal()
    running.wait()
    killed = "acme/till: the run was killed while it worked on #3."
    story = [killed, "2 shipped, 2 blocked, 1 killed; 4 waiting for you", *WAITING]

    for command in (("status", *REPOS), ("inbox", *REPOS), ("replay",)):
        view = world.otto(*command).out
        assert_tells(view, [*story, *HANDLED, "acme/till#3 killed", "$0.03 in this run"])
        assert_tells("\n".join(view.split("\n")[:24]), story)
    assert_tells((world.folder / "summary.md").read_text(), ["#1 has #3 to review", QUESTION])

    world.otto("replay", "--html", "night.html")
    page = browse(world.folder / "cwd" / "night.html")
    assert_tells(page.inner_text("body"), [*story, *HANDLED, "acme/till#3 killed"])
    assert page.locator("header").inner_text().startswith(killed)
    expect(page.locator("#waiting")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    links = page.eval_on_selector_all(".action", "all => all.map(link => link.pathname)")
    assert links == ["/acme/shop/pull/3", "/acme/shop/issues/2", "/acme/till/pull/4", "/acme/till/issues/2"]

    picked = world.otto("replay", "--repo", "ACME/shop").out
    assert QUESTION in picked
    assert "acme/till" not in picked
    world.new_home()
    assert world.otto("inbox", *REPOS).out.startswith("acme/till: a run was killed while it worked on #3.")


@pytest.mark.slow
def test_a_night_that_is_cut_off_ends_with_one_brief_and_marks_the_estimate(world):
    running = start_the_night(world)
    running.signal(signal.SIGTERM)
    for view in (running.wait().out, (world.folder / "summary.md").read_text()):
        assert view.lstrip("*").startswith("acme/till: the run was cut off")
        assert_tells(view, [*WAITING, *HANDLED, "acme/till#3 returned", "because the run was cut off"])
        assert re.search(r"\$[\d.]+ \(estimated\) in this run, \$[\d.]+ \(estimated\) in all", view)
        assert view.count("Waiting for you") == 1


def test_a_quiet_run_names_all_that_waits_from_earlier_nights(world, repo):
    for title in ("Vague", "Cart", "Till"):
        repo.open_issue(title)
    world.will("implement", "true", when="Vague", questions=["Is `a < b` meant, @writer?"])
    world.run()
    world.new_home()

    result = world.run_quietly().json

    assert result["next"] == "Review #4. Answer Otto on #1."
    draft, question = result["waiting"]
    assert draft == {
        "kind": "review",
        "number": 2,
        "title": "Cart",
        "url": draft["url"].removesuffix("/pull/4") + "/pull/4",
        "reason": "It holds up 1 ticket (`limits.open_prs`).",
        "action": "Review draft #4.",
        "pull": 4,
        "questions": [],
    }
    assert (question["kind"], question["questions"]) == ("question", ["Is `a < b` meant, @writer?"])

    repo.comment(1, "/otto yes", by="writer")
    repo.review(4, "CHANGES_REQUESTED", "Log it.", by="writer")
    assert "nothing waiting for you" in world.otto("inbox").out


def test_a_plan_that_waits_is_in_the_list_and_counts_as_blocked(world):
    result = world.run(*stories.plans_a_goal(world)).json
    assert [item["kind"] for item in result["waiting"]] == ["goal-plan"]
    assert result["next"] == "Approve or reject the plan of #1."
    world.otto("replay", "--html", "page.html")
    assert 'data-figure="blocked" data-value="1"' in (world.folder / "cwd" / "page.html").read_text()


def test_a_failed_deployment_waits_with_its_own_remedy(world):
    stories.is_released(world)
    [item] = world.run(DEPLOYED=str(world.folder / "no" / "such")).json["waiting"]
    assert (item["kind"], item["reason"]) == ("deployment", "The deployment to `staging` failed.")
    assert f"remove `{BLOCKED}`" in item["action"]


def test_a_failed_smoke_test_is_said_at_the_top_though_it_blocks_no_ticket(world):
    stories.fails_its_smoke_test(world)
    assert "acme/shop: the deployment of #1 to staging failed." in world.otto().out.splitlines()[:2]


def test_a_red_base_is_said_first_and_what_waits_is_still_named(world):
    repo = world.create("[limits]\nopen_prs = 2")
    repo.open_issue("By hand", labels=["ulk:auto", BLOCKED])
    repo.open_issue("Cart")
    repo.commit("main", {"src/open": "no\n"})
    first, *_, last = world.otto().out.splitlines()
    assert first.startswith("acme/shop: the base branch fails its own gates (red-base). `sh run.sh` exits 1")
    assert last == "Next: Make the base branch pass its gates. Unblock or close #1."
