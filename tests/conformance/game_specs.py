"""The `GameSpec` of each built-in game, and of the guide's plugin game."""

from itertools import permutations

import plugin_game

from repairbay.conformance import GameSpec
from repairbay.core.game import find_game

DEFAULT_JOURNEY_MINUTES = 60  # the search may travel even if the plan was given no journey, which it must then report


def _add_amount(state, *path, amount=1):
    return state.put(path, state.get(*path) + amount)


def _measure_spares(state):
    lots = {f"lot {name}": lot.count for name, lot in state.spares.items()}
    return {"spare parts": sum(lots.values()), **lots}


HUMMEL = GameSpec(
    find_game("hummel"),
    lambda state: all(tank.dt == tank.max_dt and tank.ost == tank.max_ost for tank in state.tank.values()),
    measure_resources=_measure_spares,
    list_richer_states=lambda state: [_add_amount(state, "spares", name, "count") for name in state.spares],
)

MECHA = GameSpec(
    find_game("mecha"),
    lambda state: all(unit.durability == unit.max_durability and not unit.lost for unit in state.machine.values()),
    choices={"dock": lambda state, move: move.verb == "dock", "launch": lambda state, move: move.verb == "launch"},
    measure_resources=lambda state: {"salvaged limbs": len(state.salvage)},
    list_richer_states=lambda state: [
        *(_add_amount(state, "machine", name, "attempts") for name in state.machine),
        *(state.put(("salvage", f"Spare {name}"), limb) for name, limb in state.salvage.items()),
        state.update("party", transport=True),
    ],
)


def _list_purchasable_kinds(state, query):
    """Return the kinds of materials whose stock does not cover all the damage, since a surplus has no use."""
    return [
        kind
        for kind in ("vehicle", "tech")
        if state.get_materials(kind)
        < sum(target.damage * state.get_pounds_per_point(target) for target in state.get(kind).values())
    ]


def _list_removal_orders(state, query):
    """Return the orders of each target's damage types. They have no effect in a city, where all can be repaired."""
    targets = [] if state.in_city else [target for target in state.targets.values() if len(target.degrees) > 1]
    return dict.fromkeys([(), *(order for target in targets for order in permutations(target.degrees))])


LUR_ASKO = GameSpec(
    find_game("lur-asko"),
    lambda state: not any(target.damage for target in state.targets.values()),
    get_coins=lambda state: state.party.coins,
    domains={
        "buy.stock": _list_purchasable_kinds,
        # The price rounds up to a coin, so repeating this purchase matches or beats any purchase of whole points.
        "buy.pounds": lambda state, query: [state.rules.pounds_per_coin],
        "shop.points": lambda state, query: range(1, max(target.damage for target in state.targets.values()) + 1),
        "shop.remove": lambda state, query: [()],
        "repair.remove": _list_removal_orders,
        "travel.place": lambda state, query: [] if state.in_city else ["city"],
        "travel.duration": lambda state, query: [query.travel or DEFAULT_JOURNEY_MINUTES],
    },
    extra_verbs=("travel",),
    choices={
        "travel": lambda state, move: move.verb == "travel",
        "handover": lambda state, move: move.verb == "repair" and move.duration is not None,
        "removal": lambda state, move: move.verb == "repair" and bool(move.remove),
    },
    measure_resources=lambda state: {
        "coins": state.party.coins,
        **{f"pounds of {kind} materials": float(state.get_materials(kind)) for kind in ("vehicle", "tech")},
    },
    list_richer_states=lambda state: [
        _add_amount(state, "party", name, amount=amount)
        for name, amount in (("coins", 1), ("coins", 5), ("vehicle_materials", 2.0), ("tech_materials", 1.0))
    ],
)

CHRONOLOGY = GameSpec(
    find_game("chronology"),
    lambda state: all(
        item.reserves[attribute] == item.get_full_reserve(attribute)
        for item in state.item.values()
        for attribute in item.scores
    ),
    measure_resources=lambda state: (
        {"resources": state.party.resources}
        | {f"{kind} parts": state.get_part_count(kind) for kind in state.part_kinds}
    ),
    list_richer_states=lambda state: [
        _add_amount(state, "party", "resources", amount=state.rules.resources_per_part),
        *(state.put(("party", "parts", kind), state.get_part_count(kind) + 1) for kind in state.part_kinds),
    ],
)

with plugin_game.install_plugin():
    KITES = GameSpec(find_game("kites"), lambda state: all(kite.sail == kite.max_sail for kite in state.kite.values()))

SPECS = {spec.game.name: spec for spec in (HUMMEL, MECHA, LUR_ASKO, CHRONOLOGY, KITES)}


def is_fully_repaired(state):
    return SPECS[state.game].is_goal_reached(state)


def get_coins(state):
    return SPECS[state.game].get_coins(state)
