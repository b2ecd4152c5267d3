"""A Hummel party as a PRISM model, for the Storm model checker. It shares no code with Repairbay.

The model is kept small. It has no clock, because the horizon is the property's step bound. No spare goes to an
undamaged tank, and joint actions that differ only in who rolls equal pools are one action. Without `allows_idling`,
Storm is also told that idling never helps.
"""

from collections.abc import Iterator
from functools import cache
from itertools import permutations, product

import stormpy
from rosters import Roster

SPARE, IDLE = 0, -1  # the actions that are not a pool size


@cache
def compute_pass_probability(pool: int, tn: int) -> float:
    """Return the probability that some die reaches `tn` with no botch, which is two 1s without two 10s."""
    distribution = {(False, 0, 0): 1.0}
    for _ in range(pool):
        previous, distribution = distribution, {}
        for ((has_hit, ones, tens), probability), face in product(previous.items(), range(1, 11)):
            key = has_hit or face >= tn, min(ones + (face == 1), 2), min(tens + (face == 10), 2)
            distribution[key] = distribution.get(key, 0) + probability / 10
    return sum(
        probability
        for (has_hit, ones, tens), probability in distribution.items()
        if has_hit and (ones < 2 or tens == 2)
    )


def list_joint_actions(pools: list[int], spare_count: int, allows_idling: bool) -> list[tuple[int, ...]]:
    """Return tuples that hold, for each tank, the pool that is rolled for it, `SPARE` or `IDLE`."""
    alternatives = (SPARE, IDLE) if allows_idling else (SPARE,)
    actions = {
        action for order in permutations(pools) for action in product(*[(pool, *alternatives) for pool in order])
    }
    return sorted(action for action in actions if action.count(SPARE) <= spare_count)


def build_prism_model(roster: Roster, *, allows_idling: bool) -> str:
    """Every tank of `roster` must have dice and some DT, and its one lot of spares must fit them all."""
    tanks, (lot,) = list(roster["tank"].values()), roster["spares"].values()
    pools = [tank["mechanicon"] + tank["dexterity"] for tank in tanks]
    actions = {
        f"a{index}": action for index, action in enumerate(list_joint_actions(pools, lot["count"], allows_idling))
    }

    def iter_module_lines(index: int, initial_dt: int, max_dt: int) -> Iterator[str]:
        dt = f"dt{index}"
        for pool in sorted(set(pools)):
            cases = [
                f"{dt}={level} ? {compute_pass_probability(pool, min(max(11 - level, 2), 10))!r} : "
                for level in range(initial_dt, max_dt)
            ]
            yield f"formula p{index}_{pool} = {''.join(cases)}0;"
        yield f"module tank{index} {dt} : [{initial_dt}..{max_dt}] init {initial_dt};"
        for name, action in actions.items():
            increment, probability = f"({dt}'=min({dt}+1,{max_dt}))", f"p{index}_{action[index]}"
            if action[index] == SPARE:
                yield f"[{name}] {dt}<{max_dt} -> {increment};"
            elif action[index] != IDLE:
                yield f"[{name}] true -> {probability} : {increment} + 1-{probability} : true;"
        yield "endmodule"

    lines = ["mdp"]
    for index, tank in enumerate(tanks):
        lines += iter_module_lines(index, tank["dt"], tank["max_dt"])
    lines.append(f"module stock spares : [0..{lot['count']}] init {lot['count']};")
    for name, action in actions.items():
        if spare_count := action.count(SPARE):
            lines.append(f"[{name}] spares>={spare_count} -> (spares'=spares-{spare_count});")
    goal = " & ".join(f"dt{index}={tank['max_dt']}" for index, tank in enumerate(tanks))
    return "\n".join([*lines, "endmodule", f'label "goal" = {goal};'])


def compute_max_probability(path: str, horizon: int) -> float:
    """Parse, build and check the model at `path`, for reaching the goal within `horizon` steps."""
    program = stormpy.parse_prism_program(path)
    properties = stormpy.parse_properties(f'Pmax=? [F<={horizon} "goal"]', program)
    model = stormpy.build_model(program, properties)
    result = stormpy.model_checking(model, properties[0], only_initial_states=True)
    return result.get_value(model.initial_states[0])
