"""Plans by state aggregation, for parties slightly too large for the exact planner, against the optimum."""

import pytest
from plans.parties import build_mdp, load_tanks_from_rows
from plans.random_cases import generate_case

import repairbay
from repairbay.analysis.planner.aggregation import resolution
from repairbay.analysis.planner.aggregation.policy import AggregatedPolicy, build_aggregated_stages
from repairbay.analysis.planner.heuristic.action_selection import ActionSelector, BaselinePolicy
from repairbay.analysis.planner.heuristic.exploration import sample_visits
from repairbay.analysis.planner.mdp.objectives import MAX_SUCCESS_PROBABILITY
from repairbay.analysis.planner.mdp.simulation import IdlePolicy, simulate_policy

FIELDS = "max_dt", "dt", "max_ost", "ost", "mechanicon", "mentality", "buffer"


def assert_near_optimum(plan, optimum):
    assert not plan.optimal
    assert optimum - 0.02 <= plan.chance <= optimum + 2 * plan.margin
    assert plan.upper_bound >= optimum


def test_full_resolution_is_optimal_with_any_guide(game):
    compared_count = 0
    for case in (generate_case(game, seed) for seed in range(50 if game == "mecha" else 25)):
        exact = case.load_campaign().plan(**case.options)
        if exact.optimal and 0 < exact.chance < 1:
            mdp, compared_count = build_mdp(case.load_campaign(), **case.options), compared_count + 1
            stages = build_aggregated_stages(
                mdp, sample_visits(ActionSelector(mdp), [(BaselinePolicy(mdp), 10)]), seconds=10
            )
            result = simulate_policy(
                mdp, AggregatedPolicy(mdp, MAX_SUCCESS_PROBABILITY, stages, IdlePolicy()), 20_000, seed=0
            )
            assert result.success_probability == pytest.approx(exact.chance, abs=2 * result.margin), case
    assert compared_count >= 5


# Each `optimum` was computed by the exact planner, which is too slow for a test.
@pytest.mark.parametrize(
    ("rows", "spares", "options", "optimum"),
    [
        pytest.param(
            [(9, 5, 9, 5, 6, 1, 1), (13, 11, 11, 7, 5, 1, 2), (14, 8, 10, 9, 5, 1, 1)],
            *(3, {"within": "6h", "think": 1}, 0.7155),
            id="one sleeps an hour before the others",
        ),
        pytest.param(
            [(12, 9, 9, 4, 2, 2, 2), (10, 1, 11, 8, 5, 2, 1), (11, 4, 10, 8, 5, 3, 1)],
            *(1, {"within": "390m"}, 0.5473),
            id="one unwinds for longer than any index policy would",
        ),
        pytest.param(
            [(11, 4, 9, 7, 5, 1, 2), (13, 4, 8, 5, 6, 3, 2), (9, 1, 11, 8, 3, 2, 1)],
            *(2, {"within": "450m"}, 0.6607),
            id="two fall asleep at once",
        ),
    ],
)
@pytest.mark.slow
def test_three_strained_tanks_are_within_two_points(rows, spares, options, optimum):
    campaign = load_tanks_from_rows(FIELDS, dict(zip("ABC", rows, strict=True)), spares)
    assert_near_optimum(campaign.plan(**options), optimum)


def test_spares_with_unequal_workers_are_within_two_points():
    campaign = load_tanks_from_rows(
        ("max_dt", "dt", "mechanicon", "max_ost"), {"A": (14, 12, 4, 9), "B": (10, 8, 2, 9), "C": (11, 9, 6, 9)}, 2
    )
    assert_near_optimum(campaign.plan(within="1h", think=0), campaign.plan(within="1h").chance)


@pytest.mark.slow
def test_six_workers_on_five_targets_are_within_two_points():
    workers = (10, 2), (8, 1), (7, 2), (10, 2), (9, 1), (8, 0)
    vehicles = (9, 25, {"structural": 1, "engine": 1}), (10, 25, {"engine": 2}), (8, 20, {"engine": 2})
    techs = (8, 19, {"perception": 2}), (7, 9, {"perception": 1})
    roster = {
        "game": "lur-asko",
        "party": {"vehicle_materials": 2000, "tech_materials": 250},
        "character": {f"H{index}": {"tn": tn, "competence": level} for index, (tn, level) in enumerate(workers)},
        "vehicle": {
            f"V{index}": {"factor": factor, "damage": damage, "failures": failures}
            for index, (factor, damage, failures) in enumerate(vehicles)
        },
        "tech": {
            f"T{index}": {"factor": factor, "damage": damage, "injuries": injuries, "pounds_per_point": 1.5}
            for index, (factor, damage, injuries) in enumerate(techs)
        },
    }
    assert_near_optimum(repairbay.load(roster).plan(within="16h"), 0.5711)


def test_damage_dependent_fees_reduce_the_budget_ratio():
    """Each distinct fee adds a transition term, which the budget must count as well as the resource's levels."""

    def build_city_mdp(coins):
        roster = {
            "game": "lur-asko",
            "party": {"place": "city", "coins": coins, "vehicle_materials": 9_999},
            "character": {"Ada": {"tn": 9, "competence": 1}},
            "vehicle": {name: {"factor": 90, "damage": 70} for name in ("Cart", "Van", "Wain")},
        }
        return build_mdp(repairbay.load(roster), within="20h")

    unconstrained, constrained = build_city_mdp(9_999), build_city_mdp(60)
    assert (
        resolution.compute_budget_ratio(constrained, 3) * (constrained.capacities + 1).prod()
        < resolution.compute_budget_ratio(unconstrained, 3) / 2
    )
