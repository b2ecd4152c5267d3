"""Displays the progress of a long computation on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from repairbay.core.progress import listen_for_progress

DISPLAY_DELAY_SECONDS = 0.7  # a shorter delay would make quick commands flicker
REFRESH_INTERVAL_SECONDS = 0.1
LINE_WIDTH = 60


@contextmanager
def display_progress() -> Iterator[None]:
    next_refresh, is_displayed = monotonic() + DISPLAY_DELAY_SECONDS, False

    def print_progress(task: str, fraction: float) -> None:
        nonlocal next_refresh, is_displayed
        if monotonic() >= next_refresh and sys.stderr.isatty():
            line = f"{task}… {fraction:.0%} (Ctrl-C stops it)"
            print(f"\r{line:{LINE_WIDTH}}", end="", file=sys.stderr, flush=True)
            next_refresh, is_displayed = monotonic() + REFRESH_INTERVAL_SECONDS, True

    try:
        with listen_for_progress(print_progress):
            yield
    finally:
        if is_displayed:
            print(f"\r{'':{LINE_WIDTH}}\r", end="", file=sys.stderr, flush=True)
