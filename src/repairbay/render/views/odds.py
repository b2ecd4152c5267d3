"""The view of the odds, for one job or for a comparison of alternatives."""

from collections.abc import Iterator, Sequence
from typing import Any

from repairbay.core.board import Note, Tone
from repairbay.core.durations import format_approximate_duration, format_duration, format_game_time
from repairbay.core.game import Game
from repairbay.core.messages import Message
from repairbay.core.odds_results import Odds
from repairbay.core.text import counted, format_approximate, format_percent, listing
from repairbay.render.document import Bar, Cell, Document, Grid, Heading, Line, build_command_note

MAX_CHART_ROWS = 8  # trades the resolution of the bar charts for their height
LIMIT_MARKER = Note(" ← the limit", "strong")


def build_chance_note(probability: float) -> Note:
    tone: Tone = "good" if probability >= 0.8 else "warning" if probability >= 0.4 else "bad"
    return Note(format_percent(probability), tone)


def format_amount(amount: float, plural: str, singular: str = "") -> str:
    """Format the mean `amount` with its noun. Without `singular`, 1 is written "1.0", which takes the plural."""
    number = format_approximate(amount)
    if number != "1":
        return f"{number} {plural}"
    return f"1 {singular}" if singular else f"1.0 {plural}"


def build_odds_document(game: Game[Any], odds: Odds) -> Document:
    if odds.is_goal_reached:
        return [
            Line([Note(f"{odds.target} is already at {odds.now} {odds.gauge}.", "good")]),
            *(
                Line([Note(f"{suggestion.summary} "), build_command_note(suggestion.command)])
                for suggestion in odds.suggestions
            ),
        ]
    notes = dict.fromkeys(note for alternative in (odds, *odds.compared) for note in alternative.notes)
    body = _build_comparison_view(odds) if odds.compared else _build_single_view(odds)
    footnotes = [Line([Note(f"{marker} {caveat}")]) for caveat, marker in _assign_footnote_markers(odds).items()]
    footer = [*footnotes, *_iter_exact_fractions(odds), *(Line([Note(note, "quiet")]) for note in notes)]
    return [*body, *([Line()] if footer else []), *footer]


def _build_single_view(odds: Odds) -> Document:
    document: Document = [*_build_headline(odds), Grid(list(_iter_summary_rows(odds)))]
    if len(rows := list(_iter_timed_rows(odds) if odds.chance_by_time else _iter_cumulative_rows(odds))) > 1:
        document += [Heading("Chance so far"), Grid(rows)]
    if len(odds.endings) > 1:
        document += [Heading(f"Where its {odds.gauge} ends up"), Grid(list(_iter_histogram_rows(odds)))]
    return document


def _build_headline(odds: Odds) -> Document:
    if odds.checks is None and odds.mean_minutes is not None:
        duration = format_approximate_duration(odds.mean_minutes) + ("" if _is_deterministic(odds) else " on average")
        return [
            Line([Note(f"{odds.goal_description} in {duration}.", "strong")]),
            Line([Note(f"It is certain, {odds.limit}.")]),
        ]
    # A few attempts seldom reach the goal, so the expected final value is more informative than the probability.
    has_few_attempts = odds.check_minutes is None and (odds.chance < 0.5 or (odds.checks == 1 and odds.chance < 1))
    if odds.mean_ending != odds.now and (has_few_attempts or not odds.chance):
        expectation = Line(
            [Note(f"Expect {odds.target} at {_format_mean_ending(odds)} {odds.gauge} {odds.limit}.", "strong")]
        )
        return [
            expectation,
            Line([Note(f"The chance of reaching {odds.goal} is "), build_chance_note(odds.chance), Note(".")]),
        ]
    return [Line([Note(f"{odds.goal_description} {odds.limit}: ", "strong"), build_chance_note(odds.chance)])]


def _is_deterministic(odds: Odds) -> bool:
    """Return whether the number of checks to the goal is constant."""
    return odds.chance_ever == 1 and set(odds.chance_by_check) <= {0, 1} and 1 in odds.chance_by_check


def _iter_exact_fractions(odds: Odds) -> Iterator[Line]:
    """Yield each fraction on its own line, outside any grid, so that it is never wrapped."""
    for alternative in odds.compared:
        if alternative.exact_chance:
            yield Line([Note(f"Exact chance {alternative.qualified_way}: ", "quiet"), Note(alternative.exact_chance)])
    if not odds.compared:
        for label, fraction in (
            ("chance", odds.exact_chance),
            (f"mean {_get_check_noun(odds)}s", odds.exact_mean_checks),
        ):
            if fraction:
                yield Line([Note(f"Exact {label}: ", "quiet"), Note(fraction)])


def _format_mean_ending(odds: Odds, qualifier: str = "about ") -> str:
    text = format_approximate(odds.mean_ending)
    return text if len(odds.endings) == 1 else f"nearly {text}" if text == str(odds.goal) else qualifier + text


def _get_check_noun(odds: Odds) -> str:
    return "attempt" if odds.check_minutes is None else "check"


def _format_effort(odds: Odds, check_count: float, minutes: float | None) -> str:
    count = format_amount(check_count, f"{_get_check_noun(odds)}s", _get_check_noun(odds))
    return count if minutes is None else f"{format_approximate_duration(minutes)} ({count})"


def _iter_summary_rows(odds: Odds) -> Iterator[list[Cell]]:
    def build_row(label: str, *notes: Note | str) -> list[Cell]:
        return [[Note(label, "quiet")], [Note(note) if isinstance(note, str) else note for note in notes]]

    start_suffix = f", starting {format_game_time(odds.starts)}" if odds.starts else ""
    yield build_row("Work", f"from {odds.now} {odds.gauge}, {odds.qualified_way}{start_suffix}")
    if odds.next_check is not None:
        yield build_row(f"Next {_get_check_noun(odds)}", f"{format_percent(odds.next_check)} to pass")
    yield from (build_row(*statistic) for statistic in _iter_time_statistics(odds))
    if resource_use := _format_resource_use(odds):
        yield build_row("Expect to use", resource_use)
    for obstacle in odds.obstacles:
        yield build_row(
            "Stops" if obstacle.chance == 1 else f"Stops ({format_percent(obstacle.chance)})",
            Note(obstacle.reason, "warning"),
        )
    if odds.restock_advice:
        yield build_row("Restocking", odds.restock_advice)
    if not odds.chance_ever and odds.best != odds.now:
        yield build_row("At best", f"{odds.best} {odds.gauge}")
    if odds.next_check is not None:
        yield build_row("To start", build_command_note(odds.first_command))


def _iter_time_statistics(odds: Odds) -> Iterator[tuple[str, str]]:
    if odds.mean_checks is not None:
        yield (
            "Takes" if _is_deterministic(odds) else "On average",
            _format_effort(odds, odds.mean_checks, odds.mean_minutes),
        )
    elif odds.chance_ever == 1:
        yield "On average", "longer than can be counted"
    elif odds.chance_ever and odds.checks is not None:
        yield "With no limit", format_percent(odds.chance_ever)
    if odds.mean_checks is None and odds.mean_checks_if_finished is not None:
        effort = _format_effort(odds, odds.mean_checks_if_finished, odds.mean_minutes_if_finished)
        yield "If it finishes", f"{effort} on average"
    for label, check_count, minutes in (
        ("Even odds by", odds.median_checks, odds.median_minutes),
        ("90% by", odds.p90_checks, odds.p90_minutes),
    ):
        if check_count is not None and not _is_deterministic(odds):
            # With fabrication, the quantiles of the time and of the check count describe different runs.
            is_time_only = odds.chance_by_time and minutes is not None
            yield (
                label,
                format_approximate_duration(minutes or 0)
                if is_time_only
                else _format_effort(odds, check_count, minutes),
            )


def _format_resource_use(odds: Odds) -> str:
    return listing(format_amount(amount, name) for name, amount in odds.uses.items() if amount >= 0.005)


def _select_row_numbers(probabilities: Sequence[float]) -> set[int]:
    """Return evenly spaced 1-based indices into the CDF `probabilities`, over the range in which it rises."""
    last_number = next(
        (number for number, probability in enumerate(probabilities, 1) if probability > 0.999 * probabilities[-1]),
        len(probabilities),
    )
    first_number = next(
        (number for number, probability in enumerate(probabilities, 1) if probability > probabilities[-1] / 200),
        last_number,
    )
    return {
        first_number + round(row_index * (last_number - first_number) / (MAX_CHART_ROWS - 1))
        for row_index in range(MAX_CHART_ROWS)
    }


def _iter_timed_rows(odds: Odds) -> Iterator[list[Cell]]:
    """Yield the cumulative probability at points of `odds.chance_by_time`, and at the query's limit."""
    points = odds.chance_by_time
    if _is_deterministic(odds) or points[-1].chance < 0.001 or not odds.is_curve_timed:
        return
    times = {points[number - 1].minutes for number in _select_row_numbers([point.chance for point in points])}
    for minutes in sorted(times | ({odds.limit_minutes} if odds.limit_minutes else set())):
        probability = odds.get_chance_by_time(minutes)
        limit_notes = [LIMIT_MARKER] if minutes == odds.limit_minutes else []
        yield [[Note(format_duration(minutes))], Bar(probability, 1), [Note(format_percent(probability)), *limit_notes]]


def _iter_cumulative_rows(odds: Odds) -> Iterator[list[Cell]]:
    """Yield the cumulative probability at evenly spaced check counts, and at the query's limit."""
    probabilities = odds.chance_by_check
    if _is_deterministic(odds) or max(probabilities, default=0) < 0.001 or not odds.is_curve_timed:
        return
    for check_count in sorted(_select_row_numbers(probabilities) | ({odds.checks} if odds.checks else set())):
        minutes, probability = odds.compute_elapsed_minutes(check_count), probabilities[check_count - 1]
        time_cells = [] if minutes is None else [[Note(format_duration(minutes))]]
        limit_notes = [LIMIT_MARKER] if check_count == odds.checks else []
        yield [
            *time_cells,
            [Note(counted(check_count, _get_check_noun(odds)), "quiet")],
            Bar(probability, 1),
            [Note(format_percent(probability)), *limit_notes],
        ]


def _iter_histogram_rows(odds: Odds) -> Iterator[list[Cell]]:
    """Yield a histogram of the final value. The best value has its own bin, and a tail below 0.1% is merged."""
    best_ending, *other_endings = reversed(odds.endings)
    bin_size = -(-len(other_endings) // (MAX_CHART_ROWS - 1))
    bins = [
        [best_ending],
        *(other_endings[index : index + bin_size] for index in range(0, len(other_endings), bin_size)),
    ]
    while len(bins) > 2 and sum(ending.chance for ending in bins[-2] + bins[-1]) < 0.001:
        bins[-2:] = [bins[-2] + bins[-1]]
    for endings in bins:
        low, high = sorted((endings[0].value, endings[-1].value))
        probability = min(sum(ending.chance for ending in endings), 0.9999)
        yield [
            [Note(f"{low}–{high}" if low < high else str(low))],
            Bar(probability, 1, is_color_coded=False),
            [Note(format_percent(probability))],
        ]


def _assign_footnote_markers(odds: Odds) -> dict[str, str]:
    """Map each detour caveat in the comparison to a marker, so that a row still fits on one line."""
    caveats = dict.fromkeys(alternative.detour_caveat for alternative in odds.compared if alternative.detour_caveat)
    return {caveat: "*" * number for number, caveat in enumerate(caveats, 1)}


def _build_comparison_view(odds: Odds) -> Document:
    alternatives = odds.compared
    columns = {"Chance": [build_chance_note(alternative.chance) for alternative in alternatives]}
    if finishers := [alternative for alternative in alternatives if alternative.mean_checks_if_finished is not None]:
        heading = "On average" if all(finisher.chance_ever == 1 for finisher in finishers) else "Average if finished"
        columns[heading] = [Note(_format_mean_effort(alternative)) for alternative in alternatives]
    if any(alternative.chance <= 0.5 and alternative.mean_ending != alternative.now for alternative in alternatives):
        columns["Ends at"] = [Note(_format_mean_ending(alternative, qualifier="")) for alternative in alternatives]
    for name in ("coins", "resources"):
        if any(amounts := [alternative.uses.get(name, 0) for alternative in alternatives]):
            columns[name.capitalize()] = [Note(format_approximate(amount)) for amount in amounts]
    stop_reasons = [
        Message(" ").join(obstacle.reason for obstacle in alternative.obstacles if obstacle.chance == 1)
        for alternative in alternatives
    ]
    common_reason = stop_reasons[0] if len(set(stop_reasons)) == 1 else ""
    markers = _assign_footnote_markers(odds)
    rows: list[list[Cell]] = [[[Note(heading, "quiet")] for heading in (*columns, "Work")]]
    for alternative, stop_reason, *values in zip(alternatives, stop_reasons, *columns.values(), strict=True):
        start_suffix = (
            f", from {format_game_time(alternative.starts)}"
            if alternative.starts and alternative.starts != odds.starts
            else ""
        )
        rows.append(
            [
                *([value] for value in values),
                [Note(alternative.way + markers.get(alternative.detour_caveat, "")), Note(start_suffix, "quiet")],
            ]
        )
        if stop_reason and not common_reason:
            rows.append([*([] for _ in values), [Note(stop_reason, "warning")]])
    title = Line([Note(f"{odds.goal_description} {odds.limit}", "strong"), Note(f", from {odds.now}")])
    return [
        title,
        Grid(rows, subject_column=-1),
        *([Grid([[[Note(common_reason, "warning")]]])] if common_reason else []),
        *([Grid([[[Note(odds.restock_advice)]]])] if odds.restock_advice else []),
    ]


def _format_mean_effort(odds: Odds) -> str:
    if odds.mean_checks_if_finished is None:
        return "–"
    return (
        _format_effort(odds, odds.mean_checks_if_finished, None)
        if odds.mean_minutes_if_finished is None
        else format_approximate_duration(odds.mean_minutes_if_finished)
    )
