"""The Odds page's offer to restock."""

from odds.rosters import build_lur_asko_roster
from web.clients import serve_campaign
from web.html_forms import get_text, parse_page

import repairbay


def test_restock_button_opens_odds_with_purchases():
    roster = build_lur_asko_roster(20, party={"place": "city", "coins": 300, "vehicle_materials": 0})
    with serve_campaign(repairbay.load(roster)) as connect:
        client = connect("GM")
        page = parse_page(client.get("/odds/answer?target=T&within=8h"))
        (url,) = [link.get("href") for link in page.iter("a") if "with restocking" in get_text(link)]
        answer = get_text(parse_page(client.get(url.replace("/odds", "/odds/answer"))))
    assert "within 8h: 100%" in answer
    assert "70 coins" in answer
    assert "with restocking" not in answer
