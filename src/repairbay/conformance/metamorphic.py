"""Metamorphic relations: changes to a party whose effect on the optimal chance is known without an oracle."""

from collections.abc import Iterator
from typing import Any

from repairbay.analysis.queries import answer_query
from repairbay.conformance.spec import ConformanceError, GameSpec
from repairbay.core.builtin_commands.edit_moves import Rename
from repairbay.core.dice import TypedDice
from repairbay.core.plan_results import Plan
from repairbay.core.state import State
from repairbay.core.units import get_unit_kinds, iter_units

TOLERANCE = 1e-9
EXTRA_MINUTES = 10, 60, 240  # from a fraction of a check, which moves the period boundaries, to several checks


def check_metamorphic_relations[S: State](spec: GameSpec[S], state: S, **options: Any) -> int:
    """Raise ConformanceError if a relation fails for the plan with `options`. Return the number that were checked.

    Renaming or reordering the units must keep an optimal chance, and more time or stock must not lower it. The limit
    must be the state's own. A pair is skipped unless both plans are optimal.
    """
    query, checked_count = spec.parse_plan_query(options), 0
    original: Plan = answer_query(query, state)
    for change, variant, is_equivalent in _iter_variants(spec, state) if original.optimal else ():
        plan: Plan = answer_query(query, variant)
        gain, checked_count = plan.chance - original.chance, checked_count + plan.optimal
        if plan.optimal and (gain < -TOLERANCE or (is_equivalent and gain > TOLERANCE)):
            discrepancy = f"{change} changes the chance from {original.chance:.9g} to {plan.chance:.9g}."
            raise ConformanceError(discrepancy, query, state)
    return checked_count


def _iter_variants[S: State](spec: GameSpec[S], state: S) -> Iterator[tuple[str, S, bool]]:
    """Yield the description of a change, the changed state, and whether it is equivalent to `state`."""
    yield "Renaming the units", _rename_units(state), True
    yield "Reordering the units", _reverse_units(state), True
    if (deadline := state.time.deadline) is not None:
        for minutes in EXTRA_MINUTES:
            yield f"Adding {minutes} minutes", state.update("time", deadline=deadline + minutes), False
    for index, richer_state in enumerate(spec.list_richer_states(state)):
        yield f"Adding stock (list_richer_states[{index}])", richer_state, False


def _rename_units[S: State](state: S) -> S:
    """Return `state` with names that sort in the opposite order, and its top-level units in the same order."""
    names = [unit.name for unit in iter_units(state) if not unit.kind.parent]
    ranks = {name: rank for rank, name in enumerate(sorted(names, reverse=True))}
    for name in names:  # each moves to the end of its table
        state = Rename[S](name=name, new_name=f"Unit {ranks[name]:04}").play(state, TypedDice([])).state
    return state


def _reverse_units[S: State](state: S) -> S:
    for kind in get_unit_kinds(type(state)).values():
        if not kind.parent:
            state = state.put((kind.name,), dict(reversed(state.get(kind.name).items())))
    return state
