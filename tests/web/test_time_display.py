"""The time left in the status header, and the lanes of the Timeline."""

import pytest
from sequences import load_sample
from web.clients import serve_campaign
from web.html_forms import find_by_class, get_text, parse_page


def get_headers(campaign):
    """Return the status header of the board and of a post, which shares its document with the terminal and Discord."""
    with serve_campaign(campaign) as connect:
        board = parse_page(connect().get("/"))
        return get_text(board.find(".//*[@id='phase']//p")), campaign.status(format="text").splitlines()[0]


def get_lanes(client):
    """Map each lane's name to the descriptions of its work, newest first."""
    lanes = find_by_class(parse_page(client.get("/")), "lane")[:-1]
    return {get_text(lane.find(".//b")): [get_text(title) for title in lane.iter("title")] for lane in lanes}


def count_work(client):
    return {name: len(descriptions) for name, descriptions in get_lanes(client).items()}


@pytest.mark.parametrize(
    ("sleep_durations", "expected"),
    [((), "4h left"), (("4h",), "up to 4h left"), (("4h", "1h", "3h"), "up to 3h left"), (("1h",) * 3, "3h left")],
)
def test_header_shows_the_time_of_the_worker_who_has_most(hummel_campaign, sleep_durations, expected):
    hummel_campaign.downtime("4h")
    for name, duration in zip(hummel_campaign.state.tank, sleep_durations, strict=False):
        hummel_campaign.sleep(name, duration=duration)
    assert [header.rpartition(" · ")[2] for header in get_headers(hummel_campaign)] == [expected, expected]


def test_time_is_up_once_every_worker_reaches_the_deadline(hummel_campaign):
    hummel_campaign.downtime("4h")
    for name in hummel_campaign.state.tank:
        hummel_campaign.sleep(name)
    board, post = get_headers(hummel_campaign)
    assert board.endswith("time is up")
    assert post.endswith("the clock has reached it")


def test_time_is_up_after_waiting_past_the_deadline(hummel_campaign):
    hummel_campaign.downtime("4h")
    hummel_campaign.wait("5h")
    board, post = get_headers(hummel_campaign)
    assert board.endswith("time is up")
    assert post.endswith("the clock is past it")


def test_shop_uses_no_time_of_the_characters():
    campaign = load_sample("lur-asko")
    campaign.travel("city")
    campaign.downtime("4h")
    campaign.shop("Skiff")
    assert all(header.endswith("· 4h left") for header in get_headers(campaign))


def test_lane_follows_its_worker_through_renames_and_undo(hummel_campaign):
    with serve_campaign(hummel_campaign) as connect:
        client = connect()
        hummel_campaign.repair("Grille", by="Bison")
        hummel_campaign.rename("bison", "Ox")
        hummel_campaign.repair("Ox")
        hummel_campaign.rename("Ox", "Yak")
        hummel_campaign.rename("Grille", "Bison")
        assert count_work(client) == {"Bison": 0, "Nashorn": 0, "Yak": 2}
        assert get_lanes(client)["Yak"][1].startswith("repairing Bison,")
        hummel_campaign.undo()
        hummel_campaign.undo()
        assert count_work(client) == {"Grille": 0, "Nashorn": 0, "Ox": 2}


def test_removed_worker_has_no_lane_and_a_new_one_of_that_name_starts_empty(hummel_campaign):
    with serve_campaign(hummel_campaign) as connect:
        client = connect()
        hummel_campaign.sleep("Nashorn")
        hummel_campaign.rename("Nashorn", "Rhino")
        hummel_campaign.remove("Rhino")
        assert count_work(client) == {"Bison": 0, "Grille": 0}
        hummel_campaign.add("tank", "Nashorn", max_dt=5, max_ost=5)
        assert count_work(client) == {"Bison": 0, "Grille": 0, "Nashorn": 0}


def test_lane_of_a_shop_order_follows_its_vehicle():
    campaign = load_sample("lur-asko")
    campaign.travel("city")
    campaign.shop("Skiff")
    campaign.rename("Skiff", "Barge")
    with serve_campaign(campaign) as connect:
        assert count_work(connect()) == {"Ilse": 0, "Corvin": 0, "Dov": 0, "Barge": 1}
