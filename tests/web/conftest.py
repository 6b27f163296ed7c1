import importlib.util

import pytest

from support.browser import CHROMIUM, DESKTOP, PHONE, chromium


@pytest.fixture(scope="session")
def browser():
    if not CHROMIUM or not importlib.util.find_spec("playwright"):
        pytest.skip("the page's tests need Chromium on PATH, and playwright")
    with chromium() as launched:
        yield launched


def _page(browser, size):
    errors = []
    with browser.new_context(**size) as context:
        page = context.new_page()
        page.on("pageerror", errors.append)
        yield page
    assert not errors


@pytest.fixture(params=[PHONE, DESKTOP], ids=["phone", "desktop"])
def page(browser, request):
    yield from _page(browser, request.param)


@pytest.fixture
def phone(browser):
    yield from _page(browser, PHONE)


@pytest.fixture
def desktop(browser):
    yield from _page(browser, DESKTOP)
