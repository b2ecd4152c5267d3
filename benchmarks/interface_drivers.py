"""Drivers for the four interfaces that feature_latency.py times.

Each is a context manager that does the untimed setup, and yields the call to time, or None for a missing feature.
"""

import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

from feature_cases import Invocation
from harness import ENVIRONMENT, EXECUTABLE
from playwright.sync_api import Page

import repairbay
from repairbay.web.pages.labels import argv_to_parameters, build_form_url
from repairbay.web.server import run_server_in_thread

PreparedCall = Iterator[Callable[[], object] | None]

DIRECT_OPENER = build_opener(ProxyHandler({}))  # the server is on loopback, so no proxy applies
# Opens the form at `url` unless that is null, submits it, and waits until the board shows the new entry.
SUBMIT_FORM_SCRIPT = """async ([url, values]) => {
    const getLatestEntry = () => document.getElementById("page").dataset.latestEntry;
    const findForm = () => document.querySelector("#dialog form");
    const waitUntil = async (predicate) => {
        while (!predicate()) {
            const error = document.querySelector("#dialog .error:not([hidden]), #hint");
            if (error) throw new Error(error.textContent);
            await new Promise((resolve) => setTimeout(resolve, 2));
        }
    };
    const previousEntry = getLatestEntry();
    if (url) {
        const button = document.body.appendChild(document.createElement("button"));
        button.dataset.dialogUrl = url;
        button.click();
    }
    await waitUntil(findForm);
    for (const [name, value] of Object.entries(values)) findForm().elements[name].value = value;
    // A hint from before the form was filled in is out of date.
    if (Object.keys(values).length) document.getElementById("hint")?.remove();
    if (!findForm().reportValidity()) throw new Error("The form has an invalid or empty field.");
    findForm().requestSubmit();
    await waitUntil(() => getLatestEntry() !== previousEntry);
    await new Promise(requestAnimationFrame);
}"""
COPY_POST_SCRIPT = """async (format) => {
    const button = document.querySelector(`.copy-form [value=${format}]`);
    button.click();
    while (button.ariaBusy) await new Promise((resolve) => setTimeout(resolve, 2));
}"""
PAGE_PATHS = {"status": "", "log": "log", "rules": "rules"}


def _build_argv(campaign: repairbay.Campaign, invocation: Invocation) -> list[str]:
    argv = list(campaign.commands[invocation.verb].from_arguments(invocation.arguments).to_argv())
    output_format = invocation.arguments.get("format")
    return argv if output_format is None or "--format" in argv else [*argv, "--format", output_format]


def _add_undo_entry(campaign: repairbay.Campaign, invocation: Invocation) -> Invocation:
    """Name the entry of an undo, which HTTP requires."""
    if invocation.verb != "undo":
        return invocation
    return Invocation("undo", {"entry": campaign.ledger.get_last_number()} | invocation.arguments)


def _add_backup_directory(directory: str, invocation: Invocation) -> Invocation:
    return Invocation("backup", {"file": directory}) if invocation.verb == "backup" else invocation


@contextmanager
def _run_empty_server() -> Iterator[str]:
    with TemporaryDirectory() as directory, run_server_in_thread(None, campaign_directory=Path(directory)) as app_state:
        yield app_state.base_url


@contextmanager
def prepare_python(campaign: repairbay.Campaign, invocation: Invocation) -> PreparedCall:
    with TemporaryDirectory() as directory:
        invocation = _add_backup_directory(directory, invocation)
        if invocation.verb == "new":
            yield lambda: repairbay.new(Path(directory, "new"), invocation.arguments["roster"]).close()
        else:
            # A plan's outlook is lazy, and the other interfaces always show it.
            yield lambda: getattr(campaign.run(*invocation), "outlook", None)


@contextmanager
def prepare_terminal(campaign: repairbay.Campaign, invocation: Invocation) -> PreparedCall:
    with TemporaryDirectory() as directory:
        if invocation.verb == "new":
            argv = ["new", Path(directory, "new"), "--from", invocation.arguments["roster"]]
        else:
            argv = [*_build_argv(campaign, _add_backup_directory(directory, invocation)), "--campaign", campaign.path]
        yield partial(subprocess.run, [EXECUTABLE, *argv], check=True, stdout=subprocess.DEVNULL, env=ENVIRONMENT)


def _fetch_url(url: str, body: bytes | None = None) -> bytes:
    with DIRECT_OPENER.open(Request(url, body, {"Content-Type": "application/json"})) as response:
        return response.read()


@contextmanager
def prepare_http(base_url: str, campaign: repairbay.Campaign, invocation: Invocation) -> PreparedCall:
    verb, arguments = _add_undo_entry(campaign, invocation)
    if verb == "new":
        with _run_empty_server() as empty_url:
            body = {"name": "new", "roster": arguments["roster"].read_text(encoding="utf-8")}
            yield partial(_fetch_url, f"{empty_url}/api/campaign", json.dumps(body).encode())
    elif verb == "import":
        content = Path(arguments["file"]).read_bytes()
        yield partial(_fetch_url, f"{base_url}/api/import?kind={arguments['kind']}", content)
    elif verb == "export":
        yield partial(_fetch_url, f"{base_url}/api/export?{urlencode(arguments)}")
    elif verb == "backup":
        yield partial(_fetch_url, f"{base_url}/api/backup")
    elif verb == "check" or "plot" in arguments:
        yield None
    else:
        yield partial(_fetch_url, f"{base_url}/api/commands/{verb}", json.dumps(arguments).encode())


@contextmanager
def prepare_page(page: Page, base_url: str, campaign: repairbay.Campaign, invocation: Invocation) -> PreparedCall:
    verb, arguments = _add_undo_entry(campaign, invocation)
    if verb == "new":
        with _run_empty_server() as empty_url:
            page.goto(empty_url)
            page.set_input_files("#roster", arguments["roster"])
            yield partial(_submit_roster, page)
            page.goto("about:blank")
    elif verb in ("export", "backup"):
        page.goto(f"{base_url}/more")
        href = "/api/backup" if verb == "backup" else f"/api/export?format={arguments.get('format', 'toml')}"
        selector = f"a[href='{href}']"
        yield partial(_download_link, page, selector) if page.locator(selector).count() else None
    elif verb == "import":
        page.goto(f"{base_url}/more")
        page.click("[data-dialog-url='/import']")
        page.set_input_files("#import-file", arguments["file"])
        yield partial(page.evaluate, SUBMIT_FORM_SCRIPT, [None, {"kind": arguments["kind"]}])
    elif verb == "rules" and arguments:
        page.goto(f"{base_url}/rules")
        yield partial(
            page.evaluate, SUBMIT_FORM_SCRIPT, [build_form_url(verb, {"setting": list(arguments)}), arguments]
        )
    elif verb == "check":
        yield None
    elif "format" in arguments:
        page.goto(f"{base_url}/{PAGE_PATHS[verb]}")
        if verb == "log":
            page.fill(".copy-form [name=since]", str(arguments["since"]))
        yield partial(page.evaluate, COPY_POST_SCRIPT, arguments["format"])
    elif verb in PAGE_PATHS:
        yield partial(page.goto, f"{base_url}/{PAGE_PATHS[verb]}")
    else:
        # The odds page always has its chart and its comparison.
        fields = {name: value for name, value in arguments.items() if name not in ("plot", "compare")}
        path = build_form_url(verb, argv_to_parameters(campaign.game, _build_argv(campaign, Invocation(verb, fields))))
        if verb in ("odds", "plan"):
            yield partial(_load_analysis, page, base_url + path)
        else:
            page.goto(base_url)
            yield partial(page.evaluate, SUBMIT_FORM_SCRIPT, [path, {}])
    # An open page would refresh itself while the other interfaces are timed.
    page.goto("about:blank")


def _submit_roster(page: Page) -> None:
    with page.expect_navigation():
        page.evaluate("document.getElementById('roster-form').requestSubmit()")


def _download_link(page: Page, selector: str) -> None:
    with page.expect_download() as download:
        page.evaluate("(selector) => document.querySelector(selector).click()", selector)
    download.value.path()


def _load_analysis(page: Page, url: str) -> None:
    page.goto(url)
    page.wait_for_function("() => document.getElementById('analysis').ariaBusy === 'false'")
    assert not page.locator("#analysis .error").count(), page.inner_text("#analysis")
