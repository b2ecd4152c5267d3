"""The view of a plan's playbook."""

from repairbay.core.board import Note
from repairbay.core.plan_results import Plan
from repairbay.core.playbook_results import Playbook
from repairbay.core.text import format_approximate, format_percent, listing
from repairbay.render.document import Document, Grid, Heading, Line
from repairbay.render.views.odds import format_amount


def describe_playbook_result(plan: Plan, playbook: Playbook) -> str:
    """Return text that compares the simulated result of `playbook` with that of `plan`."""
    usage = listing(format_amount(amount, name) for name, amount in playbook.uses.items())
    usage = usage and f" The rules use about {usage}."
    if plan.mean_restored is not None:
        restored, plan_restored = map(format_approximate, (playbook.mean_restored, plan.mean_restored))
        return f"These rules restore about {restored} points, and asking again each round {plan_restored}.{usage}"
    # A Monte Carlo estimate of 0 or 1 must not be displayed as impossible or certain.
    probability = min(max(playbook.chance, 1e-6), 1 - 1e-6)
    margin = f" ± {playbook.margin * 100:.1f}" if playbook.margin >= 0.0005 else ""
    return (
        f"Following these rules: {format_percent(probability)}{margin}. "
        f"Asking again each round: {format_percent(plan.chance)}.{usage}"
    )


def build_playbook_document(plan: Plan, playbook: Playbook | None) -> Document:
    """Return the section for `playbook`, or nothing if it is None or has no rules."""
    if playbook is None or not playbook.sections:
        return []
    document: Document = [
        Heading("Playbook", key="playbook"),
        Grid([[[Note(describe_playbook_result(plan, playbook), "strong")]]]),
        *(Grid([[[Note(warning, "warning")]]]) for warning in playbook.warnings),
    ]
    for section in playbook.sections:
        rows = [[[Note(f"{number}.", "quiet")], [Note(rule.text)]] for number, rule in enumerate(section.rules, 1)]
        document += [Line([Note(section.name, "strong")], indented=True), Grid(rows)]
    instructions = Grid([[[Note("-", "quiet")], [Note(instruction)]] for instruction in playbook.instructions])
    return [*document, Heading("How to follow the playbook", key="playbook"), instructions]
