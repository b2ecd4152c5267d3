"""Approximate plans that divide a small purse, and the solver budgets of what-ifs that add the shop."""

from typing import Any

import pytest

import repairbay
from repairbay.analysis.planner import solver


def build_roster(damages: list[int], target_numbers: list[int], location: str, coins: int) -> dict[str, Any]:
    return {
        "game": "lur-asko",
        "vehicle": {f"Cart{index}": {"factor": 30, "damage": damage} for index, damage in enumerate(damages)},
        "character": {f"Worker{index}": {"tn": tn, "competence": 2} for index, tn in enumerate(target_numbers)},
        "party": {"place": location, "coins": coins, "vehicle_materials": 20_000},
    }


@pytest.mark.slow
def test_approximate_plan_divides_the_purse_among_six_targets() -> None:
    """The one worker can finish only one target, and the other five cost exactly the purse."""
    with repairbay.load(build_roster([1, 4, 5, 6, 7, 12], [11], "city", 34)) as campaign:
        exact, approximate = (campaign.plan(within="4h", think=think) for think in (5, 0))
        assert exact.chance > 0.5
        assert approximate.margin
        assert approximate.chance >= exact.chance - approximate.margin


def test_approximate_plan_keeps_coins_for_failed_rolls() -> None:
    with repairbay.load(build_roster([23, 4, 4, 13, 19, 18], [11, 7, 8, 9, 7, 11, 9], "city", 18)) as campaign:
        plan = campaign.plan(within="8h")
        assert plan.chance > 0.25
        assert {argv[0] for argv in plan.next} == {"repair"}


@pytest.mark.parametrize(("damages", "is_exact"), [([12], True), ([9, 7, 8, 10, 6, 8], False)])
def test_city_what_if_is_exact_only_if_it_costs_about_as_much_as_the_plan(damages: list[int], is_exact: bool) -> None:
    with repairbay.load(build_roster(damages, [7, 8, 9, 10, 11, 9], "field", 200)) as campaign:
        plan = campaign.plan(within="4h")
        city = plan.outlook.extras[-1]
        assert not plan.margin
        assert city.chance > 0.99
        assert (city.margin == 0) == is_exact


def test_plan_that_the_shop_makes_certain_is_solved_once(monkeypatch: pytest.MonkeyPatch) -> None:
    create_solver, calls = solver._create_solver, []

    def record_call(*arguments: Any) -> Any:
        calls.append(arguments)
        return create_solver(*arguments)

    monkeypatch.setattr(solver, "_create_solver", record_call)
    with repairbay.load(build_roster([12, 9], [8, 9], "city", 200)) as campaign:
        assert campaign.plan(within="8h").chance == 1
    assert len(calls) == 1
