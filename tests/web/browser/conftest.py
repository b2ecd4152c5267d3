import os
import shutil
import warnings
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright
from web.browser.page_driver import PageDriver

from repairbay.web.server import run_server_in_thread

SKIP_REASON = (
    "The browser tests were skipped, because there is no Chromium on PATH. Install Chromium or Chrome to run them."
)
TIMEOUT_MS = 20_000
# Shortens timers of INPUT_LOCK_MS (dialog.js), which a scripted form otherwise waits for two or three times.
SHORT_INPUT_LOCK_SCRIPT = """{
    const setRealTimeout = setTimeout;
    window.setTimeout = (callback, delay) => setRealTimeout(callback, delay === 350 ? 0 : delay);
}"""


# Module-scoped, because Playwright's running event loop breaks tests that start their own.
@pytest.fixture(scope="module")
def browser():
    executable = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if executable is None:
        if os.environ.get("REPAIRBAY_NEEDS_CHROMIUM"):
            pytest.fail("There is no Chromium on PATH, and REPAIRBAY_NEEDS_CHROMIUM is set.")
        warnings.warn(SKIP_REASON, stacklevel=1)
        pytest.skip(SKIP_REASON)
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def start_server(browser, tmp_path):
    with ExitStack() as servers:
        yield lambda campaign, **options: servers.enter_context(
            run_server_in_thread(campaign, campaign_directory=tmp_path, **options)
        )


@pytest.fixture
def init_scripts():
    """The scripts that `open_phone` runs before each page load."""
    return []


@pytest.fixture
def short_input_lock(init_scripts):
    init_scripts.append(SHORT_INPUT_LOCK_SCRIPT)


@pytest.fixture
def open_phone(browser, start_server, init_scripts):
    """Yield a function that opens a URL in a new 360 px context. A script error or a CSP violation fails the test."""
    contexts, errors = [], []

    def open_page(url):
        context = browser.new_context(viewport={"width": 360, "height": 740}, reduced_motion="reduce")
        context.set_default_timeout(TIMEOUT_MS)
        for script in init_scripts:
            context.add_init_script(script)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
        page.goto(url)
        contexts.append(context)
        return PageDriver(page)

    yield open_page
    for context in contexts:
        context.close()
    assert not errors
