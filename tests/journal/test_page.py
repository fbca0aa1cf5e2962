"""The replay page, in a real browser."""

import json

import pytest
from playwright.sync_api import expect, sync_playwright

from otto.cli.replay import replay
from tests import needs
from tests.journal.story import Run, month

HOSTILE = '</script><img src=x onerror="window.ran=1"><!--<script> {{ 7*7 }}'


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=needs.program("chromium"))
        yield browser.new_page()
        browser.close()


@pytest.fixture
def show(tab, tmp_path):
    """Opens the page of all runs. It may raise no error, break no policy and ask for nothing."""
    trouble, target = [], tmp_path / "replay.html"

    def note(what):
        if getattr(what, "url", "") != target.as_uri():
            trouble.append(what)

    def show():
        replay(tmp_path, "all", target)
        tab.goto(target.as_uri())
        return tab

    for kind in ("console", "pageerror", "request"):
        tab.on(kind, note)
    yield show
    assert trouble == []


def test_a_month_shows_its_totals_charts_and_lanes_in_any_theme_and_width(tmp_path, show):
    month(tmp_path)
    page = show()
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
    expect(page.locator(".chart").first.locator(".day")).to_have_count(21)
    expect(page.get_by_label("Mar 9: 0 shipped, 1 merged, 1 blocked")).to_be_visible()
    expect(page.locator(".task .badge")).to_have_text(["merged"] * 3 + ["shipped"] + ["planned"] * 2)
    page.get_by_label("Day 12: Shipped as #104").click()
    expect(page.locator("#detail")).to_contain_text("unproven")

    backgrounds = set()
    for scheme, width in [("dark", 340), ("light", 1280)]:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 900})
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert len(backgrounds) == 2


def test_mouse_keys_and_filters_move_through_a_run(tmp_path, show):
    Run(tmp_path).ticket(5, retries=1).end()
    page = show()
    heading, timeline = page.locator("#detail h3"), page.locator("#timeline")
    expect(page.locator("#detail pre")).to_contain_text("assert 9.99 == 10")
    for key, words in [("Home", "Run on"), ("PageDown", "PREFLIGHT"), ("ArrowRight", "RECONCILE")]:
        timeline.press(key)
        expect(heading).to_contain_text(words)
    timeline.hover()
    page.mouse.down()
    expect(page.locator("#detail")).to_contain_text("#5")
    page.mouse.move(1279, 300)
    page.mouse.up()
    expect(heading).to_contain_text("Stopped")
    page.get_by_role("button", name="Findings").click()
    expect(page.locator(".row")).to_contain_text(["shop/cart.py:7: Name the rate."])
    page.fill("#search", "nothing like it")
    expect(page.locator(".row")).to_have_count(0)


def test_foreign_text_stays_text(tmp_path, show):
    run = Run(tmp_path, repo=HOSTILE).plan([(HOSTILE, HOSTILE, [1, 2])], HOSTILE).ticket(2, HOSTILE)
    run.check(HOSTILE, False, HOSTILE)
    page = show()
    for place in ("h1", ".goal h2", ".task.first .name", "#detail h3", "#detail pre"):
        expect(page.locator(place)).to_contain_text(HOSTILE)
    assert page.evaluate("[window.ran, document.images.length, document.scripts.length]") == [None, 0, 2]


def test_of_fifty_thousand_events_only_a_screenful_is_drawn(tmp_path, show):
    run = Run(tmp_path)
    step = {"v": 1, "run": run.run, "repo": "acme/shop", "kind": "agent.step", "tool": "Read"}
    with run.path.open("a") as log:
        for number in range(50_000):
            print(json.dumps({**step, "at": run.clock.now + number, "text": f"file{number}.py"}), file=log)
    page = show()
    page.locator("#list").press("End")
    expect(page.locator(".row[aria-selected=true]")).to_contain_text("file49999.py")
    assert page.locator("*").count() < 500
    page.fill("#search", "FILE31234")
    expect(page.locator(".row")).to_contain_text(["file31234.py"])
