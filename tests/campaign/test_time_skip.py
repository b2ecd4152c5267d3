"""How far a player can advance the shared clock."""

import pytest
from sequences import load_sample

from repairbay.core.errors import NotAllowed, Refused
from repairbay.service.analysis_pool import AnalysisProcessPool
from repairbay.service.campaign_service import CampaignService
from repairbay.storage.seats import Seat


def run_as_player(campaign, verb, grants=(), **arguments):
    service = CampaignService(campaign, AnalysisProcessPool())
    return service.execute_command(
        Seat("Ann", characters=tuple(service.character_names), grants=grants), service.parse_command(verb, arguments)
    )


@pytest.mark.parametrize("game", ["hummel", "lur-asko", "chronology"])
@pytest.mark.parametrize("deadline", [None, "8h"])
@pytest.mark.parametrize("duration", ["1m", "2000h"])
def test_a_wait_past_the_clock_needs_the_bookkeeping_grant(game, deadline, duration):
    campaign = load_sample(game)
    campaign.downtime(deadline)
    worker = next(iter(campaign.state.get(campaign.state.worker_kind)))
    with pytest.raises(NotAllowed, match="table's clock"):
        run_as_player(campaign, "wait", ("others", "dice"), duration=duration, by=worker)
    assert campaign.state.clock == 0
    assert run_as_player(campaign, "wait", ("bookkeeping",), duration=duration, by=worker).clock > 0


def test_a_player_can_wait_up_to_the_clock(hummel_campaign):
    hummel_campaign.sleep("Grille")
    assert run_as_player(hummel_campaign, "wait", duration="3h", by="Bison").clock == 240
    with pytest.raises(NotAllowed):
        run_as_player(hummel_campaign, "wait", duration="61m", by="Bison")
    assert run_as_player(hummel_campaign, "wait", duration="1h", by="Bison").clock == 240


def test_a_player_can_sleep_for_a_night_and_no_longer(hummel_campaign):
    for duration in ("2000h", "721m"):
        with pytest.raises(NotAllowed, match="table's clock"):
            run_as_player(hummel_campaign, "sleep", tank="Bison", duration=duration)
    assert run_as_player(hummel_campaign, "sleep", tank="Bison", duration="12h").clock == 720


def test_a_deadline_allows_and_bounds_long_work(hummel_campaign):
    hummel_campaign.downtime("48h")
    with pytest.raises(Refused, match="deadline"):
        run_as_player(hummel_campaign, "sleep", tank="Bison", duration="49h")
    assert run_as_player(hummel_campaign, "sleep", tank="Bison", duration="48h").clock == 48 * 60


def test_work_of_the_length_that_the_rules_set_needs_no_grant(hummel_campaign):
    hummel_campaign.rules(sleep_minutes="30h", repair_minutes="30h")
    assert run_as_player(hummel_campaign, "sleep", tank="Bison", duration="20h").clock == 20 * 60
    assert run_as_player(hummel_campaign, "repair", tank="Grille", by="Bison").clock == 50 * 60


def test_a_large_count_needs_the_grant_too():
    campaign = load_sample("chronology")
    campaign.edit("party", resources=10_000)
    with pytest.raises(NotAllowed, match="table's clock"):
        run_as_player(campaign, "fabricate", kind="lens", by="Tycho", count=500)
    assert run_as_player(campaign, "fabricate", kind="lens", by="Tycho", count=3).clock == 180
