"""Views of a plan and of an automatic run.

A difference in chance is in "percentage points". A bare "point" is always one of damage.
"""

from collections.abc import Iterator
from math import prod, sqrt
from typing import Any

from repairbay.core.board import Note
from repairbay.core.durations import format_approximate_duration, format_game_time
from repairbay.core.game import Game
from repairbay.core.messages import Message, OptionRef
from repairbay.core.plan_results import Outlook, Plan, Run, StepReason, WhatIfResult
from repairbay.core.text import counted, format_approximate, format_percent, listing
from repairbay.render.document import Cell, Document, Grid, Heading, Line, build_command_note
from repairbay.render.views.changes import describe_run
from repairbay.render.views.entries import OUTCOME_TONES
from repairbay.render.views.odds import build_chance_note, format_amount
from repairbay.render.views.playbooks import build_playbook_document

MIN_PROBABILITY_GAIN = 0.0005  # a smaller one rounds to 0.0 percentage points
MIN_AMOUNT = 0.05  # of points or coins; a smaller one rounds to 0.0
MAX_INFORMATIVE_BOUND = 0.99  # a higher bound rules out almost nothing
MAX_BOTTLENECK_PROBABILITY = 0.9  # a unit that is likelier alone does not explain a low chance
MAX_LISTED_UNITS = 6


def build_plan_document(game: Game[Any], plan: Plan) -> Document:
    return [*build_steps_document(plan), *build_outlook_document(plan, plan.outlook)]


def build_steps_document(plan: Plan) -> Document:
    """Return the headline and the next steps, which are known before the outlook."""
    constraints = [Line([Note(" ".join(plan.constraints))])] if plan.constraints else []
    if not plan.missing and not plan.next:
        return [Line([Note("There is nothing to mend.", "good")]), *_iter_restrictions(plan), *constraints]
    document: Document = [*_iter_headline(plan), *_iter_restrictions(plan), *constraints]
    if plan.next:
        document += [Heading("Now", key="steps"), *_build_next_steps(plan)]
    elif plan.afresh:
        document += [Heading("To go on anyway", key="afresh"), Line([build_command_note(plan.afresh)], indented=True)]
    elif plan.blocked:
        document.insert(0, Line([Note("No more work can be done now. ", "warning"), Note(plan.blocked, "quiet")]))
    else:
        document.append(Line([Note("No work that would help can be done.", "warning")]))
    return [*document, *build_playbook_document(plan, plan.playbook)]


def build_outlook_document(plan: Plan, outlook: Outlook) -> Document:
    """Return what follows `build_steps_document`."""
    document: Document = []
    if outlook.reasons:
        rows = [[[Note(f"{plan.doing[each.step]}: {describe_reason(each)}.")]] for each in outlook.reasons]
        document += [Heading("Why", key="reasons"), Grid(rows)]
    if outlook.bottlenecks:
        document += _build_breakdown(plan, outlook)
    if plan.next and plan.missing:
        document += [Heading("What to expect"), Grid(list(_iter_outlook_rows(plan)))]
    if outlook.extras and not plan.afresh:
        rows = [[[Note(what_if.more)], [Note(_describe_what_if(plan, what_if))]] for what_if in outlook.extras]
        document += [Heading("What would help"), Grid(rows)]
    return [*document, *([Line()] if plan.notes else []), *(Line([Note(note, "quiet")]) for note in plan.notes)]


def describe_reason(reason: StepReason) -> str:
    """Return a phrase such as "4.1 percentage points better than if Tiger unwinds"."""
    if reason.measure == "chance" and reason.advantage >= MIN_PROBABILITY_GAIN:
        comparison = f"{_format_percentage_points(reason.advantage)} better than"
    elif reason.measure == "restored" and reason.advantage >= MIN_AMOUNT:
        comparison = f"{format_amount(reason.advantage, 'more points', 'more point')} restored than"
    elif reason.measure == "none":
        comparison = "no clear difference" if reason.margin else "just as good"
    else:
        comparison = {"cost": "cheaper than", "time": "sooner than"}.get(reason.measure, "barely better than")
    return f"{comparison} if {reason.alternative}"


def _format_percentage_points(difference: float) -> str:
    return format_amount(round(difference * 100, 1), "percentage points", "percentage point")


def _build_breakdown(plan: Plan, outlook: Outlook) -> Document:
    names, lowest = listing(outlook.bottlenecks), outlook.units[0].chance
    verdict = f"{names} {'is' if len(outlook.bottlenecks) == 1 else 'are'} the bottleneck."
    document: Document = [Heading("What holds it back", key="bottlenecks")]
    if lowest > MAX_BOTTLENECK_PROBABILITY:
        verdict = f"The bottleneck is the workers or stock that they share. No unit is harder than {names}."
    elif plan.chance < prod(unit.chance for unit in outlook.units) / 2:
        verdict += " They also compete for workers or stock."
    if lowest <= MAX_INFORMATIVE_BOUND:
        units = [unit for unit in outlook.units[:MAX_LISTED_UNITS] if unit.chance <= MAX_INFORMATIVE_BOUND]
        rows: list[list[Cell]] = [[[Note(unit.unit)], [build_chance_note(unit.chance)]] for unit in units]
        document += [Line([Note("Each one's chance at best, with everyone's help:", "quiet")], True), Grid(rows)]
    return [
        *document,
        Grid([[[Note(verdict)]]]),
        Grid([[[Note("To plan for the rest:")]], [[Note("  "), build_command_note(outlook.without_bottlenecks)]]]),
    ]


def _build_next_steps(plan: Plan) -> Document:
    rows: list[list[Cell]] = [[[Note("Not yet: " + plan.blocked, "warning")]]] if plan.blocked else []
    for description, argv in zip(plan.doing, plan.next, strict=True):
        rows += [[[Note(description)]], [[Note("  "), build_command_note(argv)]]]
    if plan.idle:
        rows.append([[Note(f"Nothing yet for {listing(plan.idle)}.", "quiet")]])
    if plan.again[1:] == plan.auto[1:]:
        rows.append([[Note("Then ask again. Or play it all:")]])
    else:
        rows += [
            [[Note("Then ask again, with what is left of the limit:")]],
            [[Note("  "), build_command_note(plan.again)]],
        ]
        rows.append([[Note("Or play it all:")]])
    return [Grid([*rows, [[Note("  "), build_command_note(plan.auto)]]])]


def _iter_headline(plan: Plan) -> Iterator[Line]:
    optimality = Note(" This plan is optimal." if plan.optimal and plan.next and not plan.restrictions else "", "quiet")
    if plan.afresh:
        yield Line([Note("This plan stops here: finishing is out of reach, or costs too much for its chance.", "bad")])
        return
    if plan.out_of_reach:
        reach = "the reach of every plan that was tried" if plan.upper_bound else "reach"
        scope = f" for plans that {listing(plan.restrictions)}" if plan.restrictions else ""
        yield Line([Note(f"{plan.goal} {plan.limit} is out of {reach}{scope}.", "bad")])
        yield from (Line([Note(obstacle)]) for obstacle in plan.obstacles)
    if plan.mean_restored is None or not plan.missing:
        margin = f" ± {max(plan.margin, 0.001) * 100:.1f}" if plan.margin else ""
        is_bound_informative = not plan.optimal and plan.upper_bound <= MAX_INFORMATIVE_BOUND
        bound = f" {_describe_rivals(plan)} can beat {format_percent(plan.upper_bound)}." * is_bound_informative
        prefix = Note(f"{plan.goal} {plan.limit}: ", "strong")
        yield Line([prefix, build_chance_note(plan.chance), Note(f"{margin}."), optimality, Note(bound, "quiet")])
    elif plan.next or plan.blocked:
        points = f"{format_approximate(plan.mean_restored)} of {counted(plan.missing, 'missing point')}"
        most = plan.most_restorable or 0
        is_bound_informative = not plan.optimal and most <= MAX_INFORMATIVE_BOUND * plan.missing
        bound = f" {_describe_rivals(plan)} restores more than {format_approximate(most)}." * is_bound_informative
        limit = "" if plan.out_of_reach else f" {plan.limit}"
        verb = "restores" if plan.next else "would restore"
        yield Line([Note(f"This {verb} about {points}{limit}.", "strong"), optimality, Note(bound, "quiet")])


def _describe_rivals(plan: Plan) -> str:
    return "No plan that was considered" if plan.restrictions else "No plan"


def _iter_restrictions(plan: Plan) -> Iterator[Line]:
    """Yield what the plan is best among, unless the headline has said so, and how to lift each restriction."""
    notes = [Note(" " + remedy) for remedy in plan.remedies]
    if plan.restrictions and not plan.out_of_reach:
        quality = "the best" if plan.optimal else "the best found"
        yield Line([Note(f"This is {quality} among plans that {listing(plan.restrictions)}.", "warning"), *notes])
    elif notes:
        yield Line([Note(Message(" ").join(plan.remedies))])


def _format_mean_duration(period_count: float | None, minutes: float | None) -> str:
    if period_count is None:
        return ""
    return counted(round(period_count, 1), "attempt") if minutes is None else format_approximate_duration(minutes)


def _build_row(label: str, *notes: Note) -> list[Cell]:
    return [[Note(label, "quiet")], list(notes)]


def _iter_outlook_rows(plan: Plan) -> Iterator[list[Cell]]:
    outlook = plan.outlook
    if plan.mean_restored is not None and plan.chance:
        yield _build_row(plan.goal, Note(format_percent(plan.chance)))
    if duration := _format_mean_duration(outlook.mean_rounds, outlook.mean_minutes):
        yield _build_row("Time", Note(f"about {duration}" + (", when it succeeds" if plan.chance < 1 else "")))
    resource_use = listing(format_amount(amount, name) for name, amount in outlook.uses.items())
    yield _build_row("Cost", Note(f"about {resource_use}" if resource_use else "nothing"))
    if outlook.lavish:
        yield _build_row(
            "To spend less",
            Note("add "),
            Note(Message(OptionRef("enough", "99")), "command"),
            Note(": the cheapest plan with a 99% chance"),
        )
    yield _build_row("The obvious way", Note(_describe_baseline(plan)))
    yield _build_row("", Note("(each mends their own, worst first)", "quiet"))


def _describe_baseline(plan: Plan) -> str:
    """Describe the result of the baseline policy, in which each worker repairs their own units, worst first."""
    outlook = plan.outlook
    if plan.mean_restored is not None:
        return f"restores about {format_approximate(outlook.obvious_restored)}"
    # A Monte Carlo estimate of 0 or 1 must not be displayed as impossible or certain.
    probability = min(max(outlook.obvious_chance, 1e-6), 1 - 1e-6, plan.upper_bound)
    text = ("about " if 0.001 <= probability <= 0.999 else "") + format_percent(probability)
    margin = sqrt(plan.margin**2 + 4 * probability * (1 - probability) / outlook.runs)  # two standard errors
    if (gain := plan.chance - probability) >= max(margin, 0.01):
        return f"{text}, so this plan gains {counted(round(gain * 100), 'percentage point')}"
    duration = _format_mean_duration(outlook.obvious_rounds, outlook.obvious_minutes)
    return f"{text}, in about {duration}" if duration else text


def _describe_what_if(plan: Plan, what_if: WhatIfResult) -> str:
    has_coins = what_if.mean_coins or plan.mean_coins
    coins = f", for {format_amount(what_if.mean_coins, 'coins', 'coin')}" if has_coins else ""
    margin = sqrt(plan.margin**2 + what_if.margin**2)
    no_gain = "no clear gain" if margin else "no gain"
    if plan.out_of_reach and what_if.chance:
        return f"{format_percent(what_if.chance)} to finish{coins}"
    if plan.mean_restored is not None:
        gain = what_if.mean_restored - plan.mean_restored
        restored = f"restores {format_approximate(what_if.mean_restored)} points"
        return f"{restored} (+{gain:.1f})" if gain >= MIN_AMOUNT else no_gain
    if (gain := what_if.chance - plan.chance) >= max(margin, MIN_PROBABILITY_GAIN):
        return f"{format_percent(what_if.chance)} (+{_format_percentage_points(gain)}){coins}"
    # A simulated cost has no margin, so only a saving of a tenth counts.
    is_cheaper = plan.mean_coins - what_if.mean_coins >= max(MIN_AMOUNT, plan.mean_coins / 10 if margin else 0)
    return format_percent(what_if.chance) + coins if is_cheaper else no_gain


def build_run_document(game: Game[Any], run: Run) -> Document:
    summary, first_number = run.summary, run.entries[0].number
    rows: list[list[Cell]] = []
    for entry in run.entries:
        time_cells = [[Note(format_game_time(entry.work.end), "quiet")]] if entry.work else [[]] * game.state.has_clock
        faces = " / ".join(" ".join(map(str, roll.faces)) for roll in entry.rolls)
        tone = "quiet" if entry.passed is None else OUTCOME_TONES[entry.passed]
        rows.append(
            [
                [Note(f"#{entry.number}", "quiet")],
                *time_cells,
                [Note(entry.headline, tone), Note(faces and f" [{faces}]", "quiet")],
            ]
        )
    return [
        Grid(rows),
        Line(),
        Line([Note(f"#{summary.number} ", "quiet"), Note(summary.headline, OUTCOME_TONES[summary.passed])]),
        *(Line([Note(text, "strong")], indented=True) for text in describe_run(game, run)),
        *(Line([Note(notice, "warning")], indented=True) for notice in summary.notices),
        Line(
            [Note("The working of each roll: "), build_command_note(["log", "--since", str(first_number - 1)])],
            indented=True,
        ),
        Line([Note("To take the whole run back: "), build_command_note(["undo", str(summary.number)])], indented=True),
    ]
