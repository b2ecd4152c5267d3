"""The step functions that every chart of the odds plots, and their geometry for an SVG chart."""

from collections.abc import Sequence
from typing import NamedTuple

from repairbay.core.durations import MINUTES_PER_DAY, format_duration
from repairbay.core.odds_results import Odds

MAX_SVG_CURVES = 4  # the stylesheet has this many line styles
MAX_SVG_POINTS = 200  # per curve: trades resolution for page size
MAX_TICK_INTERVALS = 5  # more labels would overlap on a phone
CONVERGENCE_TOLERANCE = 0.005  # a curve this close to its limit probability is drawn flat to the edge


class StepSeries(NamedTuple):
    """The probability that a job has reached its goal, as a step function of minutes or of attempts."""

    odds: Odds
    x_values: list[int]  # [step]: from the start to one step more than `probabilities` covers
    probabilities: list[float]  # [step]


class ChartData(NamedTuple):
    series: list[StepSeries]
    limit: int | None  # the x value of the query's limit
    is_timed: bool  # whether x is in minutes from the earliest start, instead of attempts


class Tick(NamedTuple):
    position: float  # percent of the axis
    label: str


class SvgCurve(NamedTuple):
    odds: Odds
    path: str  # SVG path data
    limit_y: float | None  # the y coordinate at the limit


class SvgChart(NamedTuple):
    """Coordinates are percentages, so that the chart fits any width without scaling its text."""

    curves: list[SvgCurve]
    ticks: list[Tick]
    limit: float | None
    is_timed: bool


def build_chart_data(primary: Odds, alternatives: Sequence[Odds]) -> ChartData:
    """Return a series for each of `alternatives` on a common x axis, with the limit of `primary`."""
    is_timed = primary.check_minutes is not None
    origin = min(odds.starts or 0 for odds in alternatives)

    def compute_x(odds: Odds, check_count: int) -> int:
        if not is_timed:
            return check_count
        return (odds.starts or 0) - origin + (odds.compute_elapsed_minutes(check_count) or 0)

    series = []
    for odds in alternatives:
        if points := odds.chance_by_time:
            times = [0, *(point.minutes for point in points), points[-1].minutes + 1]
            x_values = [(odds.starts or 0) - origin + minutes for minutes in times]
            series.append(StepSeries(odds, x_values, [0.0, *(point.chance for point in points)]))
            continue
        probabilities = [float(odds.is_goal_reached), *odds.chance_by_check]
        x_values = [compute_x(odds, check_count) for check_count in range(len(probabilities) + 1)]
        series.append(StepSeries(odds, x_values, probabilities))
    limit = primary.checks
    if is_timed:
        limit = None if primary.limit_minutes is None else (primary.starts or 0) - origin + primary.limit_minutes
    return ChartData(series, limit, is_timed)


def build_svg_chart(odds: Odds) -> SvgChart | None:
    """Return the chart of `odds` and its best alternatives, or None if none of them has a curve."""
    candidates = (odds, *(alternative for alternative in odds.compared if alternative.way != odds.way))
    alternatives = [
        candidate for candidate in candidates if any(candidate.chance_by_check) and candidate.is_curve_timed
    ]
    if not alternatives:
        return None
    all_series, limit, is_timed = build_chart_data(alternatives[0], alternatives[:MAX_SVG_CURVES])
    x_max = _choose_x_max([_find_plateau_x(series) for series in all_series], limit)
    curves = [
        SvgCurve(series.odds, _build_path(series, x_max), None if limit is None else 100 - 100 * series.odds.chance)
        for series in all_series
    ]
    ticks = build_time_ticks(x_max) if is_timed else _build_count_ticks(x_max)
    return SvgChart(curves, ticks, None if limit is None else 100 * limit / x_max, is_timed)


def build_time_ticks(x_max: int) -> list[Tick]:
    """Return the ticks of an axis from 0 to `x_max` minutes."""
    interval = _choose_tick_interval(x_max, (5, 10, 15, 30, 60, 120, 240, 360, 720), MINUTES_PER_DAY)
    return [Tick(100 * x / x_max, format_duration(x) if x else "0") for x in range(0, x_max + 1, interval)]


def _build_count_ticks(x_max: int) -> list[Tick]:
    return [Tick(100 * x / x_max, str(x)) for x in range(0, x_max + 1, _choose_tick_interval(x_max, (), 1))]


def _choose_tick_interval(x_max: int, small_intervals: Sequence[int], unit: int) -> int:
    """Return the smallest interval that fits, from `small_intervals` and then the 1-2-5 multiples of `unit`."""
    intervals = (*small_intervals, *(unit * digit * 10**power for power in range(12) for digit in (1, 2, 5)))
    return next(interval for interval in intervals if x_max / interval <= MAX_TICK_INTERVALS)


def _find_plateau_x(series: StepSeries) -> int:
    """Return the x value of the first check at which `series` reaches 99% of its last probability."""
    probabilities = series.probabilities
    return next(
        x
        for x, probability in zip(series.x_values[1:], probabilities[1:], strict=False)
        if probability >= 0.99 * probabilities[-1]
    )


def _choose_x_max(plateau_xs: Sequence[int], limit: int | None) -> int:
    """Return an axis length that shows the plateaus, unless that would compress the first curve or `limit`."""
    upper_bound = max(min(plateau_xs[0], 6 * limit), 2 * limit) if limit else 2 * plateau_xs[0]
    return max(min(max(plateau_xs), upper_bound), limit or 0) * 9 // 8 + 1


def _build_path(series: StepSeries, x_max: int) -> str:
    all_points = list(zip(series.x_values[1:], series.probabilities[1:], strict=False))
    points = [point for point in all_points if point[0] <= x_max]
    sampled_points = points[:: len(points) // MAX_SVG_POINTS + 1] + points[-1:]
    path = "M0 100" + "".join(f"H{100 * x / x_max:.2f}V{100 - 100 * y:.2f}" for x, y in sampled_points)
    # After the last computed check, the curve is known only if it has converged.
    has_converged = series.probabilities[-1] > series.odds.chance_ever - CONVERGENCE_TOLERANCE
    return f"{path}H100" if len(points) < len(all_points) or has_converged else path
