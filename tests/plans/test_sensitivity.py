"""Each figure of the sensitivity analysis agrees with the plan for that question."""

import pytest
from plans.parties import load_hummel_party, load_typical_party


def test_exact_what_ifs_equal_the_direct_plans():
    longer, richer = load_hummel_party(ost=()).plan(within="2h").outlook.extras
    assert (longer.margin, richer.margin) == (0, 0)
    assert longer.chance == pytest.approx(load_hummel_party(ost=()).plan(within="3h").chance)
    assert richer.chance == pytest.approx(load_hummel_party(ost=(), spares=3).plan(within="2h").chance)


@pytest.mark.slow
@pytest.mark.parametrize(("game", "hours"), [("hummel", 2), ("chronology", 4)])
def test_simulated_what_if_is_within_the_margins_of_the_direct_plan(game, hours):
    campaign = load_typical_party(game)
    longer = campaign.plan(within=hours * 60, think=0).outlook.extras[0]
    direct = campaign.plan(within=(hours + 1) * 60, think=0)
    assert longer.margin > 0
    assert longer.chance == pytest.approx(direct.chance, abs=longer.margin + direct.margin)
