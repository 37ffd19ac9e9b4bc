"""The pages in a real browser."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

LAPTOP, PHONE = 1280, 390


@pytest.fixture(scope="module")
def browser():
    program = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if program is None:
        is_required = os.environ.get("IMDB_LAB_TEST_BROWSER") == "required"
        (pytest.fail if is_required else pytest.skip)("these tests need chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(params=[LAPTOP, PHONE], ids=["laptop", "phone"])
def width(request):
    return request.param


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails if the page raises an error or asks for anything else."""
    problems, pages = [], []

    def run(path, width=LAPTOP):
        pages.append(page := browser.new_page(viewport={"width": width, "height": 800}))
        own = (path.resolve().as_uri(), "data:", "blob:")
        page.on("pageerror", problems.append)
        page.on("dialog", problems.append)
        page.on(
            "console", lambda message: message.type == "error" and problems.append(message.text)
        )
        page.on(
            "request", lambda request: request.url.startswith(own) or problems.append(request.url)
        )
        page.goto(own[0])
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    yield run
    for page in pages:
        page.close()
    assert not problems
