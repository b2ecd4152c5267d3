"""A command's cost is independent of the log's length, and an entry's size of the party's."""

import pytest
from durability.workload import ADJUSTMENTS, REPAIRS

import repairbay
from repairbay.core.game import find_game
from repairbay.core.records import to_builtins


def build_roster(game, extra_worker_count):
    state = repairbay.load(find_game(game).sample).state
    roster = to_builtins(state)
    template = next(iter(roster[state.worker_kind].values()))
    roster[state.worker_kind] |= {f"Extra{number}": template for number in range(extra_worker_count)}
    return roster


def run_rounds(campaign, round_count):
    with campaign.database.transaction(writing=True):
        for _ in range(round_count):
            campaign.run("repair", REPAIRS[campaign.game.name])
            campaign.undo()
            campaign.run("adjust", ADJUSTMENTS[campaign.game.name])
            campaign.undo()
        campaign.run("adjust", ADJUSTMENTS[campaign.game.name])


def test_file_growth_is_independent_of_party_size(game, working_directory):
    growth = []
    for extra_worker_count in (0, 200):
        with repairbay.new(f"camp{extra_worker_count}", build_roster(game, extra_worker_count), seed=0) as campaign:
            run_rounds(campaign, 1)
            size = campaign.path.stat().st_size
            run_rounds(campaign, 50)
            growth.append(campaign.path.stat().st_size - size)
    assert 0 < growth[1] <= 1.1 * growth[0]


@pytest.mark.parametrize("command", [("status", {}), ("repair", REPAIRS["hummel"]), ("undo", {}), ("log", {})])
def test_sqlite_step_count_is_independent_of_log_length(command):
    counts = []
    for round_count in (20, 300):
        campaign, steps = repairbay.load(build_roster("hummel", 0), seed=0), []
        run_rounds(campaign, round_count)
        campaign.database.connection.set_progress_handler(lambda steps=steps: steps.append(1), 1)
        campaign.run(*command)
        counts.append(len(steps))
    assert 0 < counts[1] <= 1.1 * counts[0]
