"""The means over the runs that finish, against a dense linear solve on icepool's transitions."""

import numpy as np
import pytest
from icepool import Die
from odds.icepool_models import MODEL_BUILDERS, get_level
from odds.rosters import SPEED_REPAIR_OPTIONS, build_chronology_roster, build_hummel_roster, build_lur_asko_roster

import repairbay
from repairbay.render.views.odds import build_odds_document


def compute_reference_mean(model):
    """Return E[checks | goal] = (F F r)[0] / (F r)[0], where F is the fundamental matrix and r enters the goal."""
    states, indices, rows = [model.start], {model.start: 0}, []
    for state in states:
        successors = Die([model.advance_state(state)])
        for successor in successors:
            if successor not in indices:
                indices[successor] = len(states)
                states.append(successor)
        rows.append({indices[successor]: successors.probability(successor) for successor in successors})
    system = np.identity(len(states))
    for index, row in enumerate(rows):
        if list(row) != [index]:
            system[index, list(row)] -= np.array(list(row.values()), dtype=float)
    is_goal = np.array([get_level(state) >= model.goal for state in states])
    probabilities = np.linalg.solve(system, is_goal.astype(float))
    return np.linalg.solve(system, probabilities * ~is_goal)[0] / probabilities[0]


UNCERTAIN_CASES = {
    "botch to 0 DT": (build_hummel_roster(3, 8, botch_damage=1), {}),
    "spares, then botches": (build_hummel_roster(1, 6, spares={"Cogs": 1}, botch_damage=2), {"spare": True}),
    "unwinding": (build_hummel_roster(5, 5, tank={"ost": 6, "mentality": 2, "buffer": 2}), {"noisy": True}),
    "few parts": (build_chronology_roster(80, 0, 0, parts=2), SPEED_REPAIR_OPTIONS),
    "risky": (build_chronology_roster(12, -7, 4, parts=4, tools="risky"), SPEED_REPAIR_OPTIONS),
    "stock large enough for squaring": (
        build_chronology_roster(1, -10, -1, parts=45, tools="risky", restore_base=2),
        SPEED_REPAIR_OPTIONS,
    ),
}


@pytest.mark.parametrize(("roster", "options"), UNCERTAIN_CASES.values(), ids=UNCERTAIN_CASES)
def test_conditional_mean_matches_icepool(roster, options):
    campaign = repairbay.load(roster)
    odds = campaign.odds("T", checks=3, **options)
    expected = compute_reference_mean(MODEL_BUILDERS[roster["game"]](campaign.state, "T", **options))
    assert 0 < odds.chance_ever < 1
    assert (odds.mean_checks, odds.mean_minutes) == (None, None)
    assert odds.mean_checks_if_finished == pytest.approx(expected, rel=1e-9)
    assert odds.mean_minutes_if_finished == pytest.approx(expected * odds.check_minutes, rel=1e-9)


def test_conditional_mean_equals_mean_when_goal_is_certain():
    odds = repairbay.load(build_lur_asko_roster(23)).odds("T", by="A")
    assert odds.mean_checks_if_finished == odds.mean_checks > 1
    assert odds.mean_minutes_if_finished == odds.mean_minutes


def test_conditional_mean_is_none_when_goal_is_impossible():
    odds = repairbay.load(build_lur_asko_roster(23, party={"vehicle_materials": 20})).odds("T", by="A")
    assert (odds.mean_checks_if_finished, odds.mean_minutes_if_finished) == (None, None)


@pytest.mark.parametrize(("compare", "label"), [(False, "If it finishes"), (True, "Average if finished")])
@pytest.mark.parametrize("botch_damage", [0, 1])
def test_view_shows_conditional_mean_only_when_uncertain(compare, label, botch_damage):
    campaign = repairbay.load(build_hummel_roster(3, 8, botch_damage=botch_damage))
    document = build_odds_document(campaign.game, campaign.odds("T", compare=compare))
    assert (label in repr(document)) == bool(botch_damage)
