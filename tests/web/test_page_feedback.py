"""Pages and streams say what happened, in the forms' own words."""

import shutil

from sequences import load_sample
from web.clients import serve_campaign

import repairbay
from repairbay.render.labels import get_field_title


def test_stream_reports_a_replaced_file_and_its_return(tmp_path):
    path, older, newer = (tmp_path / f"{name}.repairbay" for name in ("table", "older", "newer"))
    with repairbay.new(path, game="hummel", sample=True) as campaign, serve_campaign(campaign) as connect:
        shutil.copyfile(path, older)
        campaign.wait("1h")
        shutil.copyfile(path, newer)
        with connect().stream_events() as stream:
            assert next(stream) == ("message", "1")
            shutil.copyfile(older, path)
            assert next(stream) == ("unreadable", "null")
            assert "Nothing was changed" in connect().get("/").text
            shutil.copyfile(newer, path)
            assert next(stream) == ("message", "1")


def test_travel_names_the_workers_whose_time_it_ends():
    campaign = load_sample("lur-asko")
    assert campaign.travel("city").notices == ()
    campaign.downtime("8h")
    campaign.repair("Skiff", by="Ilse")
    (notice,) = campaign.travel("field").notices
    assert "Corvin (4h)" in notice
    assert "Ilse" not in notice


def test_preview_shows_progress_as_a_duration():
    with serve_campaign(load_sample("lur-asko")) as connect:
        page = connect().get("/do/repair?target=Skiff&by=Ilse&duration=3h&_exact=1").text
    assert "0m" in page.partition("Skiff progress")[2][:80]


def test_check_limit_is_labelled_attempts_only_in_a_game_with_no_clock():
    assert get_field_title(load_sample("mecha").game, "checks") == "Attempts"
    assert get_field_title(load_sample("hummel").game, "checks") == "Checks"


def test_plan_goal_names_the_gauge_after_its_level(hummel_campaign):
    assert hummel_campaign.plan(within="1h", to={"Grille.DT": 7}).goal == "Grille at 7 DT and everything else whole"


def test_plan_option_that_names_a_renamed_unit_can_be_cleared(local_client):
    local_client.post_command("rename", {"name": "Grille", "new_name": "Cricket"})
    assert "data-clear-query" in local_client.get("/plan/answer?to=Grille.DT%3D7").text
