"""The service's permissions, seats and idempotency keys."""

from typing import get_args

import pytest
from sequences import generate_commands, load_sample

import repairbay
from repairbay.core.errors import BadInput, NotAllowed, RepairbayError
from repairbay.service.analysis_pool import AnalysisProcessPool
from repairbay.service.campaign_service import CampaignService
from repairbay.storage.seats import GM_SEAT, GRANT_DESCRIPTIONS, MAX_KEYS_PER_SEAT, ONLOOKER_SEAT, Grant, Seat

REPAIR_ARGUMENTS = {"tank": "Grille", "by": "Bison"}
PLAYER_SEAT = Seat("Ann", characters=("Bison",))


@pytest.fixture
def service(hummel_campaign):
    return CampaignService(hummel_campaign, AnalysisProcessPool())


def run_as(service, seat, verb, arguments, idempotency_key=None):
    return service.execute_command(seat, service.parse_command(verb, arguments), idempotency_key)


def test_every_grant_has_a_description():
    assert tuple(GRANT_DESCRIPTIONS) == get_args(Grant)


@pytest.mark.parametrize(
    ("grant", "verb", "arguments"),
    [
        ("dice", "repair", REPAIR_ARGUMENTS | {"dice": "9,9,9,9"}),
        ("others", "repair", {"tank": "Grille", "by": "nashorn"}),
        ("others", "repair", {"tank": "Grille"}),
        ("bookkeeping", "damage", {"tank": "Bison", "points": 1}),
        ("editing", "edit", {"name": "Bison", "dt": 15}),
        ("undo", "undo", {"entry": 1}),
        ("settings", "rules", {"tn_base": 9}),
        ("settings", "rules", {"setting": "ones_fail", "value": False}),
    ],
)
def test_a_command_is_allowed_only_with_its_required_grant(service, grant, verb, arguments):
    run_as(service, PLAYER_SEAT, "repair", REPAIR_ARGUMENTS)
    with pytest.raises(NotAllowed):
        run_as(service, Seat("Ann", "player", ("Bison",), tuple(set(GRANT_DESCRIPTIONS) - {grant})), verb, arguments)
    assert run_as(service, Seat("Ann", "player", ("Bison",), (grant,)), verb, arguments).number == 2


def test_onlookers_and_players_with_no_character_change_nothing(game):
    service = CampaignService(load_sample(game), AnalysisProcessPool())
    for verb, arguments in generate_commands(service.campaign, 0, 60):
        for seat in (
            Seat("Watcher", "onlooker", tuple(service.character_names), tuple(GRANT_DESCRIPTIONS)),
            Seat("Newcomer"),
        ):
            with pytest.raises(RepairbayError):
                run_as(service, seat, verb, arguments)
    assert service.last_entry_number == 0
    assert run_as(service, ONLOOKER_SEAT, "status", {}) == service.campaign.state


def test_a_player_cannot_raise_the_planning_time(service):
    with pytest.raises(NotAllowed):
        run_as(service, PLAYER_SEAT, "plan", {"think": 60})


def test_a_repeated_idempotency_key_returns_the_first_entry_after_undo_and_reopening(tmp_path):
    with repairbay.new(tmp_path / "a", game="hummel", sample=True) as campaign:
        first = run_as(CampaignService(campaign, AnalysisProcessPool()), PLAYER_SEAT, "repair", REPAIR_ARGUMENTS, "key")
        campaign.undo()
    with repairbay.open(tmp_path / "a") as campaign:
        service = CampaignService(campaign, AnalysisProcessPool())
        retried = run_as(service, PLAYER_SEAT, "repair", REPAIR_ARGUMENTS, "key")
        assert (retried.rolls, retried.taken_back_by, service.last_entry_number) == (first.rolls, 2, 2)
        assert run_as(service, GM_SEAT, "repair", REPAIR_ARGUMENTS, "key").number == 3


def test_an_idempotency_key_is_stored_only_on_success_and_rejects_another_command(service):
    with pytest.raises(NotAllowed):
        run_as(service, PLAYER_SEAT, "repair", {"tank": "Grille"}, "key")
    assert run_as(service, PLAYER_SEAT, "repair", REPAIR_ARGUMENTS, "key").number == 1
    with pytest.raises(BadInput, match="#1, with another command"):
        run_as(service, PLAYER_SEAT, "repair", {"tank": "Bison"}, "key")


def test_a_renamed_or_removed_character_stays_assigned_to_its_seat(service):
    service.save_seat(Seat("Ann", characters=("bison", "Bison", "Nashorn")))
    service.campaign.rename("Bison", "Wisent")
    assert service.seats.get_seat("ann").characters == ("Wisent", "Nashorn")
    service.campaign.undo()
    service.campaign.remove("Nashorn")
    assert service.save_seat(service.seats.get_seat("Ann")).characters == ("Bison", "Nashorn")
    with pytest.raises(BadInput, match="no character 'Nashorn'"):
        service.save_seat(Seat("Ben", characters=("Nashorn",)))


def test_a_character_called_gm_does_not_take_the_gms_seat(service):
    service.seats.create_default_seats(["gm", "Onlookers"])
    service.seats.create_default_seats(["Latecomer"])
    assert [(seat.name, seat.role) for seat in service.seats.get_seats().values()] == [
        ("GM", "gm"),
        ("gm 2", "player"),
        ("Onlookers", "player"),
        ("Onlookers 2", "onlooker"),
    ]
    for attempt in (lambda: service.seats.save_seat(Seat("gm")), lambda: service.seats.remove_seat("gm")):
        with pytest.raises(BadInput, match="GM's seat"):
            attempt()


def test_a_key_is_valid_until_it_is_revoked_or_evicted(service):
    seats = service.seats
    seats.save_seat(PLAYER_SEAT)
    used_key, unused_key = seats.create_key("Ann"), seats.create_key("Ann")
    seats.refresh_key(used_key)
    for _ in range(MAX_KEYS_PER_SEAT - 1):
        seats.create_key("Ann")
    assert (seats.find_seat_by_key(used_key), seats.find_seat_by_key(unused_key)) == (PLAYER_SEAT, None)
    seats.remove_seat("Ann")
    seats.save_seat(PLAYER_SEAT)
    seats.refresh_key(used_key)
    assert seats.find_seat_by_key(used_key) is None
