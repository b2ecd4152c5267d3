"""Enumerates the instances of a command from the declarations of its fields, with no use of the `Workshop`."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations, permutations, product
from typing import Any

from repairbay.conformance.spec import GameSpec
from repairbay.core.commands import Command, Move
from repairbay.core.fields import Field, get_fields
from repairbay.core.planning import PlanQuery
from repairbay.core.state import State

PAUSE_STEP_MINUTES = 60


def iter_commands[C: Command](
    command_type: type[C], state: State, domains: Mapping[str, Iterable[Any]] = {}
) -> Iterator[C]:
    """Yield the Cartesian product of the values of each field. `domains` overrides them, by field name."""
    fields = get_fields(command_type)
    values = (domains[name] if name in domains else _list_values(command_type, fields[name], state) for name in fields)
    for combination in product(*values):
        yield command_type(**dict(zip(fields, combination, strict=True)))


def _list_values(command_type: type[Command], field: Field, state: State) -> list[Any]:
    """Return the values of `field` that a player can choose. Raise TypeError if they cannot be derived."""
    descriptor, default = field.descriptor, [] if field.required else [field.default]
    if field.gm_only or field.battle_only:
        return default
    if field.pauses:
        time = state.time
        return [*default, *range(PAUSE_STEP_MINUTES, (time.deadline or 0) - time.settled, PAUSE_STEP_MINUTES)]
    if descriptor.is_boolean:
        return [False, True]
    suggestions = command_type.list_suggestions(field, state)
    if descriptor.is_list:
        select = permutations if field.ordered else combinations
        return [subset for size in range(len(suggestions) + 1) for subset in select(suggestions, size)]
    if descriptor.is_number and not descriptor.is_duration and (field.required or field.default is None):
        raise TypeError(f"{command_type.verb}.{field.name} is a number, so it needs an entry in GameSpec.domains.")
    return list(dict.fromkeys([*default, *suggestions]))


def list_candidate_moves[S: State](spec: GameSpec[S], state: S, query: PlanQuery) -> list[Move[S]]:
    """Return a superset of the legal moves in `state`. `Move.play` decides which of them are legal.

    A boolean field that `query` also has, such as a noisy place, is a circumstance: it takes the query's value.
    """
    switches = {name: [value] for name in query.__struct_fields__ if isinstance(value := getattr(query, name), bool)}
    moves: list[Move[S]] = []
    for move_type in spec.game.moves:
        if move_type.group == "work" or move_type.verb in spec.extra_verbs:
            domains = {
                name: list_values(state, query)
                for name in get_fields(move_type)
                if (list_values := spec.domains.get(f"{move_type.verb}.{name}"))
            }
            moves += iter_commands(move_type, state, {**switches, **domains})
    return moves
