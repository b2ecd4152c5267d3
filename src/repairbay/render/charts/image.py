"""Renders a chart of the odds as an image, with Matplotlib."""

import warnings
from io import BytesIO
from pathlib import Path
from textwrap import fill, shorten
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from repairbay.core.durations import MINUTES_PER_DAY, format_approximate_duration
from repairbay.core.errors import BadInput
from repairbay.core.odds_results import Odds
from repairbay.core.text import escape_unprintable, format_percent, listing
from repairbay.render.charts.series import build_chart_data

IMAGE_FORMATS = ("png", "svg", "pdf")
# Math text is disabled, since a unit's name may contain dollar signs.
RC_PARAMS: Any = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
}
MAX_IMAGE_CURVES = 8  # more would crowd the legend


def save_chart(odds: Odds, file_name: str) -> None:
    image_format = Path(file_name).suffix.lower().removeprefix(".")
    if image_format not in IMAGE_FORMATS:
        raise BadInput(
            f"A chart's file name ends in {listing((f'.{extension}' for extension in IMAGE_FORMATS), 'or')}."
        )
    try:
        Path(file_name).write_bytes(render_chart(odds, image_format))
    except OSError as error:
        raise BadInput(f"{escape_unprintable(file_name)} cannot be saved: {error.strerror}.") from None


def render_chart(odds: Odds, image_format: str = "png") -> bytes:
    buffer = BytesIO()
    with rc_context(RC_PARAMS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(8, 4.5), dpi=130, layout="constrained")
        _plot_odds(figure.subplots(), odds)
        figure.savefig(buffer, format=image_format)
    return buffer.getvalue()


def _plot_odds(axes: Axes, odds: Odds) -> None:
    all_series, limit, is_timed = build_chart_data(odds, odds.compared[:MAX_IMAGE_CURVES] or (odds,))
    x_max = max(*(series.x_values[-1] for series in all_series), (limit or 0) * 1.05)
    x_label, x_unit = _choose_time_unit(x_max) if is_timed else ("Attempts", 1)
    for rank, (alternative, x_values, probabilities) in enumerate(all_series):
        # Only a curve that has converged is known beyond its next check.
        x_end = x_max if probabilities[-1] == alternative.chance_ever else x_values[-1]
        # Later lines are thinner, so that coincident lines stay visible.
        line_width = 2.5 + 1.5 * (len(all_series) > 1) - 3 * rank / len(all_series)
        axes.step(
            [x / x_unit for x in (*x_values[:-1], x_end)],
            [*probabilities, probabilities[-1]],
            where="post",
            linewidth=line_width,
            label=_format_legend_label(alternative),
        )
    if limit is not None:
        axes.axvline(limit / x_unit, color="0.3", linestyle="--", linewidth=1)
        axes.annotate(" limit", (limit / x_unit, 1.02), color="0.3")
    # Two labels with a caveat do not fit side by side.
    column_count = 2 if len(all_series) > 3 and not any(series.odds.detour for series in all_series) else 1
    axes.figure.legend(loc="outside lower center", frameon=False, fontsize="small", ncols=column_count)
    # Matplotlib's own wrapping parses dollar signs as math text, regardless of `text.parse_math`.
    axes.set_title(fill(f"{odds.goal_description} {odds.limit}", 75), loc="left")
    axes.set(xlabel=x_label, ylabel="Chance so far", xlim=(0, x_max / x_unit), ylim=(0, 1.08))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 3, 4, 6, 10] if is_timed else [1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.25)


def _choose_time_unit(x_max: float) -> tuple[str, int]:
    """Return the name of the unit for an axis of `x_max` minutes, and its length in minutes."""
    if x_max > 4 * MINUTES_PER_DAY:
        return "Days", MINUTES_PER_DAY
    return ("Hours", 60) if x_max > 180 else ("Minutes", 1)


def _format_legend_label(odds: Odds) -> str:
    name = shorten(odds.way, 48, placeholder="…") + odds.caveat_suffix
    if odds.checks is None and odds.mean_minutes is not None:
        return f"{name}: {format_approximate_duration(odds.mean_minutes)} on average"
    if odds.checks is None and odds.mean_minutes_if_finished is not None:
        duration = format_approximate_duration(odds.mean_minutes_if_finished)
        return f"{name}: {format_percent(odds.chance)}, in {duration} on average"
    return f"{name}: {format_percent(odds.chance)}" + (
        "" if odds.is_curve_timed else ", after waits for stock (not drawn)"
    )
