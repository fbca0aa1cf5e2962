"""The replay page, in a real browser that is as narrow as a phone."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from otto.cli.replay import replay
from tests.journal.story import TASKS, Clock, Run, month

HOSTILE = '</script><img src=x onerror="window.ran=1"><!--<script> {{ 7*7 }}'


@pytest.fixture
def show(browse, tmp_path):
    def show(day=22, home=tmp_path):
        replay(home, "all", tmp_path / "replay.html", clock=Clock(day))
        return browse(tmp_path / "replay.html")

    return show


def test_a_month_opens_on_its_last_run_and_shows_totals_days_and_lanes_in_any_theme(tmp_path, show):
    month(tmp_path)
    page = show()
    expect(page.locator(".entry").first).to_contain_text("#21 shipped as #121")
    figures = page.eval_on_selector_all(
        "[data-figure]", "all => all.map(e => [e.dataset.figure, e.innerText])"
    )
    expected = {
        "shipped": "5",
        "merged": "3",
        "blocked": "2",
        "proven": "80%",
        "retries": "6",
        "cost": "$3.60",
    }
    assert dict(figures) == expected
    day = page.locator("#days tr", has_text="Mar 9")
    expect(day.locator("td")).to_have_text(["Mar 9", "", "1", "1", "", "2", "$0.80"])
    expect(page.locator(".task .state")).to_have_text(["merged"] * 3 + ["shipped"] + ["planned"] * 2)
    expect(page.locator("#list time").first).to_have_text("Mar 22 02:00:00")

    backgrounds = set()
    for scheme, width in [("dark", 340), ("light", 1280)]:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 900})
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert len(backgrounds) == 2


def test_a_goal_shows_slips_dropped_and_new_tasks_a_proposal_and_today(tmp_path, show):
    first = [("Slips", "build", [4, 8]), ("Dropped", "build", [5, 9])]
    second = [("Slips", "build", [10, 16]), ("Dropped", "build", None), ("New", "build", [12, 18])]
    Run(tmp_path).plan(first).end()
    Run(tmp_path, 10).plan(second).end()
    last = Run(tmp_path, 15)
    last.emit("merged", ticket=2, pull=9)
    last.plan([*second[:2], ("New", "build", [19, 25])], kind="goal.proposed").end()
    page = show(day=17)
    expect(page.locator(".goal h2")).to_contain_text("a plan awaits approval from 2026-03-02 · plan 2")
    expect(page.locator(".goal h2")).to_contain_text("today is day 17")
    expect(page.locator(".task .line")).to_have_text(
        [
            "merged, 7 days late · planned for days 4–8, moved to 10–16",
            "dropped · planned for days 5–9",
            "planned · new, planned for days 12–18, proposed for 19–25",
        ]
    )
    page.get_by_text("Plans", exact=True).click()
    page.locator(".goal").get_by_text("Plan proposed").click()
    expect(page.locator(".goal table")).to_contain_text("19–25")


def test_a_click_tells_a_tickets_story_and_the_keys_open_each_event_in_sight(tmp_path, show):
    Run(tmp_path).ticket(5, retries=1).ticket(6).end()
    page = show()
    page.locator(".entry summary").first.click()
    expect(page.locator(".story .words")).to_contain_text(["Attempt 1", "failed", "Attempt 2", "as #105"])
    while "Check test: failed" not in page.locator(":focus").inner_text():
        page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".story pre")).to_contain_text("assert 9.99 == 10")
    expect(page.locator(".story .inside")).to_be_in_viewport()

    page.get_by_role("button", name="Outcomes").click()
    for query in ("106", "#106", "PR 106", "acme/shop#6"):
        page.fill("#search", query)
        expect(page.locator("#list .words")).to_have_text(["Shipped as #106"])
    page.fill("#search", "nothing like it")
    expect(page.locator("#list .row")).to_have_count(0)


def test_foreign_text_stays_text(tmp_path, show):
    run = Run(tmp_path, repo=HOSTILE).plan([(HOSTILE, HOSTILE, [1, 2])], HOSTILE).ticket(2, HOSTILE)
    markdown = f"{HOSTILE}\n\n![a](x) [b](javascript:1) <javascript:1>\n\n|a|\n|:-:|\n|b|"
    item = dict.fromkeys(("kind", "title", "reason", "action"), f"`{HOSTILE}`")
    item |= {"number": 2, "url": "javascript:1", "pull": None, "questions": [HOSTILE], "comment": markdown}
    run.emit("waiting", url="javascript:1", items=[item])
    run.emit("goal.done", ticket=1, text=markdown)
    page = show()
    for _ in range(2):  # a ticket, and then its events
        page.eval_on_selector_all("details", "all => all.forEach(node => node.open = true)")
        expect(page.locator(".goal .fold .row")).to_have_count(2)
    expect(page.locator(".goal .document")).to_have_count(2)
    for place in ("h1", ".goal h2", ".task .title", "#waiting .line", "#waiting .document", ".action"):
        expect(page.locator(place)).to_contain_text(HOSTILE)
    found = "[window.ran, document.images.length, document.links.length, document.scripts.length]"
    assert page.evaluate(found) == [None, 0, 0, 2]


def test_of_fifty_thousand_events_only_a_hundred_are_drawn_at_once(tmp_path, show):
    run = Run(tmp_path).plan(TASKS[:1])
    step = {"v": 1, "run": run.run, "repo": "acme/shop", "kind": "agent.step", "tool": "Read"}
    with run.path.open("a") as log:
        for number in range(50_000):
            print(json.dumps({**step, "at": run.clock.now + number, "text": f"file{number}.py"}), file=log)
    page = show()
    page.get_by_role("button", name="Show more").click()
    expect(page.locator("#list .row")).to_have_count(200)
    page.fill("#search", "FILE31234")
    expect(page.locator("#list .row")).to_contain_text(["file31234.py"])


def test_the_logs_of_the_first_release_open_on_their_brief(show):
    page = show(home=Path(__file__).parents[1] / "loop" / "version1" / "home")
    expect(page.locator("#brief")).to_contain_text("#1 updated in #2")
    expect(page.locator("#brief")).to_contain_text("Next: Review #2.")
    expect(page.locator("h1")).not_to_contain_text("nothing waiting")
