"""Driving the page in a real Chromium."""

import shutil
from contextlib import contextmanager

PHONE = {"viewport": {"width": 390, "height": 664}, "has_touch": True, "is_mobile": True}
DESKTOP = {"viewport": {"width": 1280, "height": 720}}
CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"]
        )
        yield browser
        browser.close()


def on_screen(page, pane, point):
    """Return where a point of a pane's sheet is in the window."""
    return page.locator(f"#{pane} .scene").evaluate(
        "(scene, [x, y]) => { const at = new DOMPoint(x, y).matrixTransform(scene.getScreenCTM());"
        " return [at.x, at.y]; }",
        list(point),
    )


def shows_chosen(page, pane):
    """Say whether a pane has the whole of its marked outline in view."""
    return page.locator(f"#{pane} > svg").evaluate(
        "svg => { const [a, b] = [svg.querySelector('.chosen'), svg].map(n => n.getBoundingClientRect());"
        " return a.left > b.left - 3 && a.top > b.top - 3 && a.right < b.right + 3 && a.bottom < b.bottom + 3"
        " && b.bottom <= innerHeight; }"
    )


def open_tab(page, name):
    page.click(f"[data-tab={name}]")
    return page.locator(f"#{name}")
