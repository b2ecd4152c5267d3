"""The approximate plan of a party in which greedy set packing leaves the hardest target without a crew."""

import repairbay


def test_field_party_with_one_worker_per_target_exceeds_the_greedy_probability():
    failures, injuries = {"engine": 1, "mobility": 1}, {"perception": 1, "core": 1}
    vehicles = [(9, 10, {"mobility": 1}), (10, 26, failures), (10, 6, {}), (6, 15, failures)]
    techs = [(9, 4, {}), (6, 5, {}), (9, 20, injuries), (9, 25, injuries)]
    workers = [(10, 2), (11, 2), (8, 2), (11, 2), (11, 2), (7, 2), (10, 2), (8, 1)]
    roster = {
        "game": "lur-asko",
        "vehicle": {
            f"Vehicle{index}": {"factor": factor, "damage": damage, "failures": degrees}
            for index, (factor, damage, degrees) in enumerate(vehicles)
        },
        "tech": {
            f"Tech{index}": {"factor": factor, "damage": damage, "injuries": degrees, "pounds_per_point": 1.5}
            for index, (factor, damage, degrees) in enumerate(techs)
        },
        "character": {
            f"Worker{index}": {"tn": tn, "competence": competence} for index, (tn, competence) in enumerate(workers)
        },
        "party": {"place": "field", "vehicle_materials": 3200, "tech_materials": 400},
    }
    with repairbay.load(roster) as campaign:
        assert campaign.plan(within="16h").chance > 0.97  # greedy set packing alone reaches 0.90
