"""The start time of odds that assume another place."""

import pytest

import repairbay


def test_work_after_a_journey_starts_at_the_clock():
    """The party travels together, so a worker's idle time in the field is of no use in the city."""
    roster = {
        "game": "lur-asko",
        "party": {"vehicle_materials": 50},
        "character": {name: {"tn": 5, "competence": 1} for name in "AB"},
        "vehicle": {"S": {"factor": 20, "damage": 2}},
    }
    campaign = repairbay.load(roster)
    campaign.downtime("8h")
    campaign.wait("3h", by="B")
    assert campaign.odds("S", by="A").checks == 2
    odds = campaign.odds("S", by="A", place="city")
    assert (odds.checks, odds.chance) == (1, pytest.approx(6 / 12))
    campaign.travel("city")
    assert campaign.odds("S", by="A").chance == odds.chance
