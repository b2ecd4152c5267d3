"""A plan's stated results equal those of running `next` and asking `again`, over every outcome of the dice."""

from copy import replace

import numpy as np
import pytest
from plans.parties import load_hummel_party

import repairbay
from repairbay.analysis.planner.execution.solved_plan import SolvedPlan
from repairbay.analysis.planner.reporting.next_steps import list_next_steps
from repairbay.analysis.planner.reporting.plan_report import compute_plan
from repairbay.core.chance import every_outcome
from repairbay.core.errors import BadInput
from repairbay.core.planning import Brief


def load_van_party(damage=14, materials=200, place="city"):
    return repairbay.load(
        {
            "game": "lur-asko",
            "party": {"place": place, "coins": 100, "vehicle_materials": materials},
            "character": {"Ada": {"tn": 6, "competence": 1}},
            "vehicle": {"Van": {"factor": 30, "damage": damage}},
        }
    )


def list_successors(state, moves):
    """Return each state that `moves` can lead to, with its probability."""
    branches = [(state, 1.0)]
    for move in moves:
        previous, branches = branches, []
        for source, probability in previous:
            states = {}

            def play_move(dice, move=move, source=source, states=states):
                result = move.play(source, dice).state
                states[repr(result)] = result
                return repr(result)

            weights = every_outcome(play_move)
            branches += [(states[key], probability * weight / sum(weights.values())) for key, weight in weights.items()]
    return branches


def follow_plan(query, state, count_stock, cache):
    """Return the success probability and the mean decrease of `count_stock(state)`, asking again after each step."""
    if (key := repr((query, state))) not in cache:
        plan, totals = compute_plan(query, state), np.zeros(2)
        if not plan.missing or not plan.next:
            return np.array([not plan.missing, 0.0])
        next_query = replace(query, within=None, until=query.apply_limit(state).time.deadline, price=plan.price)
        assert tuple(next_query.to_argv()) == plan.again
        steps = list_next_steps(SolvedPlan(Brief(query), query.apply_limit(state)), state)
        for successor, probability in list_successors(state, [move for _, move in steps]):
            totals += probability * follow_plan(next_query, successor, count_stock, cache)
            totals[1] += probability * (count_stock(state) - count_stock(successor))
        cache[key] = totals
    return cache[key]


@pytest.mark.parametrize(("enough", "damage", "materials"), [(80, 14, 200), (30, 14, 200), (100, 9, 200), (70, 8, 20)])
def test_following_a_cheapest_plan_gives_its_chance_and_coins(enough, damage, materials):
    campaign = load_van_party(damage, materials)
    query = campaign.commands["plan"].from_arguments({"within": "12h", "enough": enough})
    stated = compute_plan(query, campaign.state)
    followed = follow_plan(query, campaign.state, lambda state: state.party.coins, {})
    assert stated.chance >= enough / 100
    assert followed == pytest.approx([stated.chance, stated.mean_coins])


def test_following_a_cheapest_plan_gives_its_chance_and_spares():
    campaign = load_hummel_party(damage=(2, 3), ost=())
    query = campaign.commands["plan"].from_arguments({"within": "90m", "enough": 96})
    plan = SolvedPlan(Brief(query), query.apply_limit(campaign.state))
    stated_spares = plan.evaluate_first_actions(plan.first_tasks[None]).cost[0]
    followed = follow_plan(query, campaign.state, lambda state: state.spares["Cogs"].count, {})
    assert 0 < stated_spares < 2
    assert followed == pytest.approx([plan.chance, stated_spares])


def test_continued_plan_stops_when_the_chance_is_not_worth_its_price():
    plan = load_van_party().plan(within="4h", price=0.5, without="Ada")
    assert (plan.next, plan.chance, plan.mean_coins, plan.out_of_reach) == ((), 0, 0, False)


def test_price_conflicts_with_other_aims():
    with pytest.raises(BadInput, match="price"):
        load_van_party().plan(price=0.01, aim="most")


@pytest.mark.parametrize("think", [3, 0])
def test_auto_states_the_same_chance_as_plan(think):
    campaign = load_hummel_party(damage=(2,), ost=(), spares=0)
    assert campaign.plan(within="1h", think=think).chance == campaign.auto(within="1h", think=think).chance


def test_workers_that_botches_weaken_later_do_not_repair_each_other():
    """The tanks are two botches from 0 DT at first. At 1 DT, a botch would get the other's command refused."""
    tank = {"max_ost": 9, "dt": 2, "dexterity": 1}
    rows = {"Ada": (3, 6), "Bo": (5, 1), "Cy": (3, 1)}
    tanks = {name: tank | {"max_dt": max_dt, "mechanicon": skill} for name, (max_dt, skill) in rows.items()}
    campaign = repairbay.load({"game": "hummel", "rules": {"botch_damage": 1}, "tank": tanks})
    query = campaign.commands["plan"].from_arguments({"within": "3h"})
    plan = SolvedPlan(Brief(query), query.apply_limit(campaign.state))
    states = np.array([subproblem.state_index[1, 0] for subproblem in plan.mdp.subproblems])
    moves = [task.move(None) for _, _, task in plan.list_assignments(1, states, plan.mdp.initial_resources)]
    weakened = repairbay.load(
        {
            "game": "hummel",
            "rules": {"botch_damage": 1},
            "tank": {name: fields | {"dt": 1} for name, fields in tanks.items()},
        }
    )
    assert plan.is_optimal
    assert any(move.by for move in moves)
    assert sum(probability for _, probability in list_successors(weakened.state, moves)) == pytest.approx(1)


def test_following_a_free_plan_does_not_travel_to_a_shop():
    campaign = load_van_party(damage=8, place="field")
    query = campaign.commands["plan"].from_arguments({"within": "12h", "enough": 50, "travel": "4h"})
    stated = compute_plan(query, campaign.state)
    assert 0.5 < stated.chance < campaign.plan(within="12h", travel="4h").chance
    assert follow_plan(query, campaign.state, lambda state: state.party.coins, {}) == pytest.approx([stated.chance, 0])
