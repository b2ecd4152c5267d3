"""The service's previews, and its analysis in worker processes."""

import multiprocessing
from contextlib import closing, suppress

import pytest
from sequences import generate_commands, load_sample

from repairbay.core.commands import Move
from repairbay.core.errors import BadInput, Busy, RepairbayError
from repairbay.core.records import serialize_with_derived_fields
from repairbay.service.analysis_pool import AnalysisProcessPool
from repairbay.service.campaign_service import CampaignService
from repairbay.storage.seats import GM_SEAT, ONLOOKER_SEAT

REPAIR_ARGUMENTS = {"tank": "Grille", "by": "Bison"}


@pytest.fixture
def analysis_pool():
    with closing(AnalysisProcessPool()) as analysis_pool:
        yield analysis_pool


@pytest.mark.parametrize("seed", range(3))
def test_a_preview_agrees_with_the_executed_move(game, analysis_pool, seed):
    service, verified_count = CampaignService(load_sample(game, seed), analysis_pool), 0
    for verb, arguments in generate_commands(service.campaign, seed, 80):
        try:
            move = service.parse_command(verb, arguments)
        except BadInput:
            continue
        if not isinstance(move, Move) or getattr(move, "dice", None) is not None:
            continue
        preview = service.preview_move(GM_SEAT, move)
        try:
            entry = service.execute_command(GM_SEAT, move)
        except RepairbayError as error:
            assert preview.refusal == str(error)
            continue
        assert preview.refusal is None, move
        assert set(preview.working) <= set(entry.working)
        new_values = {change.path: change.new or 0 for change in entry.changes}
        assert all(
            value_range.low <= new_values.get(value_range.path, value_range.now) <= value_range.high
            for value_range in preview.swings
        ), move
        verified_count += 1
    assert verified_count > 20


def test_a_previews_probability_equals_the_odds_of_the_next_check(hummel_campaign, analysis_pool):
    service = CampaignService(hummel_campaign, analysis_pool)
    repair = service.parse_command("repair", REPAIR_ARGUMENTS)
    assert service.preview_move(GM_SEAT, repair).chance == pytest.approx(
        hummel_campaign.odds(**REPAIR_ARGUMENTS).next_check
    )
    assert service.preview_move(ONLOOKER_SEAT, repair).refusal == "Onlookers can look, but not act."


def test_an_ambush_preview_shows_the_reverted_work(hummel_campaign, analysis_pool):
    service = CampaignService(hummel_campaign, analysis_pool)
    hummel_campaign.repair(**REPAIR_ARGUMENTS, dice="9,9,9,9")
    preview = service.preview_move(GM_SEAT, service.parse_command("battle", {"after": "10m"}))
    assert [(value_range.path, value_range.now, value_range.high) for value_range in preview.swings] == [
        (("tank", "Grille", "dt"), 6, 5)
    ]
    assert service.last_entry_number == 1


@pytest.mark.slow
def test_a_remote_plan_equals_a_local_one_and_a_retried_auto_runs_once(hummel_campaign, analysis_pool):
    service = CampaignService(hummel_campaign, analysis_pool)
    assert serialize_with_derived_fields(
        service.execute_command(GM_SEAT, service.parse_command("plan", {"within": "2h"}))
    ) == serialize_with_derived_fields(hummel_campaign.plan(within="2h"))
    with pytest.raises(BadInput, match="Nobody"):
        service.execute_command(GM_SEAT, service.parse_command("plan", {"only": "Nobody"}))
    run = service.execute_command(GM_SEAT, service.parse_command("auto", {}), "key")
    assert service.execute_command(GM_SEAT, service.parse_command("auto", {}), "key") == run
    assert service.last_entry_number == run.summary.number == len(run.entries) + 1


def test_a_killed_worker_process_is_replaced(hummel_campaign, analysis_pool):
    query, before = (
        hummel_campaign.commands["odds"].from_arguments(REPAIR_ARGUMENTS),
        set(multiprocessing.active_children()),
    )
    first = analysis_pool.run_analysis(query, hummel_campaign.state)
    (process,) = set(multiprocessing.active_children()) - before
    process.kill()
    with suppress(Busy):  # if its death has not been noticed yet
        analysis_pool.run_analysis(query, hummel_campaign.state)
    assert analysis_pool.run_analysis(query, hummel_campaign.state) == first
