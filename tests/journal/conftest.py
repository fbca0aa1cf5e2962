import pytest
from playwright.sync_api import sync_playwright

from tests import needs


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=needs.program("chromium"))
        yield browser
        browser.close()


@pytest.fixture
def browse(browser):
    """Opens a page on a phone. It may raise no error, break no policy and ask for nothing."""
    tab, trouble = browser.new_page(viewport={"width": 390, "height": 844}), []

    def browse(path):
        def note(what):
            if getattr(what, "url", "") != path.as_uri():
                trouble.append(what)

        for kind in ("console", "pageerror", "request"):
            tab.on(kind, note)
        tab.goto(path.as_uri())
        return tab

    yield browse
    tab.close()
    assert trouble == []
