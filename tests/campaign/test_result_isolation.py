"""Mutating a result must not affect the campaign or a later result."""

import pytest
from durability.workload import ADJUSTMENTS, build_workload
from msgspec import Struct, json
from sequences import load_sample


def clear_containers(value):
    """Empty every dict and list that is reachable from `value`."""
    if isinstance(value, Struct):
        children = [getattr(value, name) for name in (*value.__struct_fields__, *getattr(value, "derived_fields", ()))]
    elif isinstance(value, dict):
        children = list(value.values())
    else:
        children = list(value) if isinstance(value, tuple | list) else []
    for child in children:
        clear_containers(child)
    if isinstance(value, dict | list):
        value.clear()


def test_a_popped_tank_is_not_saved(hummel_campaign):
    assert type(hummel_campaign.status().tank) is dict
    hummel_campaign.status().tank.pop("Nashorn")
    hummel_campaign.damage("Bison", 1)
    assert "Nashorn" in hummel_campaign.state.tank
    assert hummel_campaign.check().entries == 1


@pytest.mark.parametrize("verb", ["status", "log", "rules", "state"])
def test_a_mutated_query_result_does_not_change_the_next_one(game, verb):
    campaign = load_sample(game)
    campaign.run("adjust", ADJUSTMENTS[game])
    query = (lambda: campaign.state) if verb == "state" else getattr(campaign, verb)
    expected = json.encode(query())
    clear_containers(query())
    assert json.encode(query()) == expected


def test_mutated_results_do_not_change_how_a_campaign_plays(game, tmp_path):
    mutated, control = load_sample(game, 3), load_sample(game, 3)
    clear_containers(mutated.plan())
    for verb, arguments in build_workload(game, tmp_path):
        control.run(verb, arguments)
        for result in (mutated.run(verb, arguments), mutated.state, mutated.status(), mutated.log(), mutated.rules()):
            clear_containers(result)
        assert mutated.state == control.state
    assert mutated.check() == control.check()


def test_mutated_odds_do_not_change_the_next_odds(hummel_campaign):
    expected = json.encode(hummel_campaign.odds("Grille", within="2h", compare=True))
    clear_containers(hummel_campaign.odds("Grille", within="2h", compare=True))
    assert json.encode(hummel_campaign.odds("Grille", within="2h", compare=True)) == expected
