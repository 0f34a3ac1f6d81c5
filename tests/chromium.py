"""The browser in real Chromium: `python -m tests.chromium OUT PICTURE.png [#ADDRESS]`."""

import shutil
import sys
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

import behavgenome

LAPTOP = {"width": 1366, "height": 768}


@contextmanager
def launched():
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        yield browser
        browser.close()


def settled(page):
    """Wait until the page has drawn the view that its address holds."""
    page.evaluate(  # wait_for_function needs eval, which the page forbids
        """async () => {
          for (const until = Date.now() + 60000; document.body.dataset.view !== location.hash; ) {
            if (Date.now() > until) throw Error("the view was never drawn")
            await new Promise(resolve => setTimeout(resolve, 5))
          }
        }"""
    )
    return page


if __name__ == "__main__":
    with behavgenome.view(sys.argv[1]) as viewer, launched() as chromium:
        page = chromium.new_page(viewport=LAPTOP)
        page.goto(viewer.url + "".join(sys.argv[3:]))
        settled(page).screenshot(path=sys.argv[2], full_page=True)
