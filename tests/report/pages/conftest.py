"""The pages in real browsers. `uv sync --group browsers` installs what drives them."""

import os
import shutil
import socket
from importlib.util import find_spec

import pytest

LAPTOP, PHONE = 1280, 390
IS_REQUIRED = os.environ.get("IMDB_LAB_TEST_BROWSER") == "required"
collect_ignore_glob = [] if IS_REQUIRED or find_spec("playwright") else ["test_*.py"]


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        (pytest.fail if IS_REQUIRED else pytest.skip)(f"this test needs {names[0]} on the PATH")
    return found


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def firefox(tmp_path_factory):
    from marionette_driver.marionette import Marionette

    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    log = str(tmp_path_factory.mktemp("firefox") / "log")
    driver = Marionette(
        bin=program("firefox-esr", "firefox"), port=port, headless=True, gecko_log=log
    )
    driver.start_session()
    yield driver
    profile = driver.instance.profile
    driver.cleanup()
    profile.cleanup()


@pytest.fixture(params=[LAPTOP, PHONE], ids=["laptop", "phone"])
def width(request):
    return request.param


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails if the page raises an error or asks for anything else."""
    problems, pages = [], []

    def run(path, width=LAPTOP):
        pages.append(page := browser.new_page(viewport={"width": width, "height": 800}))
        own = (
            path.resolve().as_uri(),
            f"{path.resolve().parent.as_uri()}/.index-",
            "data:",
            "blob:",
        )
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
