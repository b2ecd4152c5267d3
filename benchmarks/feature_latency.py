"""Times every feature through Python, the terminal, HTTP and the page, in campaigns of five sizes.

Run it with `uv run python benchmarks/feature_latency.py`, with Chromium on PATH. Each figure is the median of up to
five runs from the same state; a slow feature runs once. The terminal's is the whole process. Python and the server are
already running, with their modules loaded. The page's ends when the result is rendered, and includes opening the form.
"""

import argparse
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import interface_drivers
from feature_cases import GAME_PROFILES, CampaignSize, Feature, Invocation, build_sizes, iter_features
from harness import describe_environment, format_milliseconds, format_table
from long_campaign import create_long_campaign
from playwright.sync_api import Page, sync_playwright

import repairbay
from repairbay.web.server import run_server_in_thread

INTERFACES = "python", "terminal", "http", "page"
MAX_RUNS = 5
SAMPLING_SECONDS = 0.25  # after this, no further run of a feature starts
PAGE_TIMEOUT_MILLISECONDS = 300_000
SLOWEST_ROW_COUNT = 8

Driver = Callable[[repairbay.Campaign, Invocation], AbstractContextManager[Callable[[], object] | None]]


def time_once(campaign: repairbay.Campaign, feature: Feature, driver: Driver) -> float | None:
    """Return seconds, or None if the interface lacks `feature`. The campaign's state is restored afterwards."""
    initial_state, invocation = campaign.state, feature.invocation
    entry_numbers = [campaign.run(*step).number for step in feature.setup]
    if feature.undo_index is not None:
        invocation = Invocation(invocation.verb, {"entry": entry_numbers[feature.undo_index]})
    with driver(campaign, invocation) as task:
        start = perf_counter()
        if task:
            task()
        seconds = perf_counter() - start
    while campaign.state != initial_state:
        campaign.undo()
    return seconds if task else None


def measure_median(take_sample: Callable[[], float | None]) -> float | None:
    samples, start = [], perf_counter()
    while len(samples) < MAX_RUNS and perf_counter() - start < SAMPLING_SECONDS:
        if (seconds := take_sample()) is None:
            return None
        samples.append(seconds)
    return median(samples)


def measure_size(
    size: CampaignSize, page: Page | None, options: argparse.Namespace
) -> Iterator[tuple[str, str, float | None]]:
    """Yield (feature title, interface, seconds)."""
    with ExitStack() as stack:
        directory = Path(stack.enter_context(TemporaryDirectory()))
        path = create_long_campaign(directory / "timed.repairbay", size.roster, size.entry_count)
        campaign, served_campaign = (stack.enter_context(repairbay.open(path, seed=1)) for _ in range(2))
        base_url = stack.enter_context(run_server_in_thread(served_campaign)).base_url
        drivers = {
            "python": interface_drivers.prepare_python,
            "terminal": interface_drivers.prepare_terminal,
            "http": partial(interface_drivers.prepare_http, base_url),
            "page": partial(interface_drivers.prepare_page, page, base_url),
        }
        features = {feature.title: feature for feature in iter_features(campaign, size, directory)}
        # Warm-up: load the planner and the charts in this process, and start the server's analysis processes.
        first_unit = next(iter(features["repair"].invocation.arguments.values()))
        small_plan = Feature("", Invocation("plan", size.limit | {"only": [first_unit], "think": 0}))
        for feature, interface in (
            (small_plan, "python"),
            (features["chart"], "python"),
            (small_plan, "http"),
            (features["odds"], "http"),
        ):
            time_once(campaign, feature, drivers[interface])
        for title in options.feature or features:
            for interface in options.interface if title in features else ():
                yield (
                    title,
                    interface,
                    measure_median(partial(time_once, campaign, features[title], drivers[interface])),
                )


def format_cell(seconds: float | None) -> str:
    return "–" if seconds is None else format_milliseconds(seconds).removesuffix(" ms")


def print_report(times: dict[str, dict[str, dict[str, float | None]]]) -> None:
    """`times` is by feature, size and interface."""
    first_row = next(iter(times.values()))
    interfaces = " / ".join(next(iter(first_row.values())))
    rows = [
        [title, *(" / ".join(map(format_cell, cell.values())) for cell in row.values())] for title, row in times.items()
    ]
    print(format_table([f"Milliseconds: {interfaces}", *first_row], rows), end="\n\n")
    maxima = [
        (*max((seconds or 0, interface) for interface, seconds in cell.items()), title, size)
        for title, row in times.items()
        for size, cell in row.items()
    ]
    slowest = sorted(maxima, reverse=True)[:SLOWEST_ROW_COUNT]
    rows = [[title, size, interface, format_cell(seconds)] for seconds, interface, title, size in slowest]
    print(format_table(["Slowest", "Size", "Through", "Milliseconds"], rows), end="\n\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", choices=GAME_PROFILES, default="hummel")
    parser.add_argument("--size", nargs="+", choices=["small", "large", "units", "damage", "time"])
    parser.add_argument("--feature", nargs="+", help="as the table names them")
    parser.add_argument("--interface", nargs="+", choices=INTERFACES, default=INTERFACES)
    options, start = parser.parse_args(), perf_counter()
    times, sizes = {}, build_sizes(options.game)
    with ExitStack() as stack:
        page = None
        if "page" in options.interface:
            browser = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
            if browser is None:
                sys.exit("There is no Chromium on PATH. Install it, or give --interface python terminal http.")
            chromium = stack.enter_context(sync_playwright()).chromium
            page = chromium.launch(executable_path=browser, args=["--disable-gpu"]).new_page()
            page.set_default_timeout(PAGE_TIMEOUT_MILLISECONDS)
        for size in (sizes[name] for name in options.size or sizes):
            print(f"{size.title}…", file=sys.stderr, flush=True)
            for title, interface, seconds in measure_size(size, page, options):
                times.setdefault(title, {}).setdefault(size.title, {})[interface] = seconds
    if not times:
        sys.exit(f"{options.game} has no feature in {options.feature}.")
    print_report(times)
    environment = describe_environment("numpy", "litestar", "playwright")
    print(f"{options.game}, in {perf_counter() - start:.0f} s. {environment}.")


if __name__ == "__main__":
    main()
