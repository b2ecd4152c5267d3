"""Progress reporting for long computations. The listener is context-local, and can raise to cancel the computation."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

ProgressListener = Callable[[str, float], object]  # receives the arguments of `report_progress`

_listener: ContextVar[ProgressListener | None] = ContextVar("progress_listener", default=None)


def report_progress(activity: str, fraction: float) -> None:
    """Tell the current listener, if any, that `fraction` (0 to 1) of `activity` is complete."""
    if listener := _listener.get():
        listener(activity, fraction)


@contextmanager
def listen_for_progress(listener: ProgressListener) -> Iterator[None]:
    """Send progress reports to `listener` within the `with` block."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
