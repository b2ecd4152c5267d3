"""The Plan page's answer in two stages, and what it carries from step to step."""

from urllib.parse import urlsplit

import pytest
from plans.parties import load_hummel_party
from plans.test_explanations import IN_CITY, NEEDS_CITY
from web.clients import serve_campaign
from web.html_forms import find_buttons, find_by_class, get_readable_text, get_text, parse_page, serialize_form

import repairbay
from repairbay.campaign.dispatch import analyze_query
from repairbay.service import analysis_pool
from repairbay.service.analysis_queue import AnalysisQueue


@pytest.fixture(autouse=True)
def solved_queries(monkeypatch):
    """Run analyses in this process, and return the list of the queries that are solved."""
    queries = []

    def record_query(query, *arguments):
        queries.append(query)
        return analyze_query(query, *arguments)

    monkeypatch.setattr(AnalysisQueue, "run_job", lambda _queue, _key, function, _cancellation: function())
    monkeypatch.setattr(analysis_pool, "analyze_query", record_query)
    monkeypatch.setattr(analysis_pool, "_plan_cache", [])
    return queries


def get_page(client, url):
    return parse_page(client.get(url))


def get_answer_url(client, url):
    return get_page(client, url).find(".//*[@id='analysis']").get("data-src")


def test_steps_come_first_and_the_outlook_reuses_their_solution(solved_queries):
    with serve_campaign(load_hummel_party(damage=(2, 3), ost=())) as connect:
        client = connect()
        steps = get_page(client, get_answer_url(client, "/plan?within=2h"))
        assert "Do this step" in find_buttons(steps)
        assert not find_by_class(steps, "schedule")
        answer = get_page(client, steps.find(".//*[@id='outlook']").get("data-src"))
    assert len(solved_queries) == 1
    assert all(" if " in get_text(reason) for reason in find_by_class(answer, "reason"))
    assert {get_text(lane.find("b")) for lane in find_by_class(answer, "worker")} == {"T0", "T1"}


def test_plan_without_the_bottleneck_keeps_what_is_left_of_the_limit(solved_queries):
    campaign = load_hummel_party(damage=(2, 6), ost=(), spares=0)
    with serve_campaign(campaign) as connect:
        client = connect()
        url = get_answer_url(client, "/plan?within=2h").replace("&_steps=1", "")
        campaign.wait("30m")
        link = find_by_class(get_page(client, url), "bottlenecks")[0].find(".//a")
        assert get_text(link) == "Plan without T1"
        get_page(client, get_answer_url(client, link.get("href")))
    assert (solved_queries[-1].only, solved_queries[-1].until) == (("T0",), 120)


def test_price_is_carried_until_the_query_changes_or_the_step_is_undone(solved_queries):
    campaign = repairbay.load(IN_CITY)
    with serve_campaign(campaign) as connect:
        client = connect()
        first_url = get_answer_url(client, "/plan?within=12h&enough=80")
        anchor = find_by_class(get_page(client, first_url), "stack")[0].get("data-price")
        page_url = f"/plan?{urlsplit(first_url).query.replace('&_steps=1', '')}&_price={anchor}"

        def get_solved_price(url):
            get_page(client, get_answer_url(client, url))
            return solved_queries[-1].price

        campaign.repair("Cart", by="Ada", dice=[1])
        assert get_solved_price(page_url) == float(anchor.split("_")[0]) > 0
        assert get_solved_price(page_url.replace("enough=80", "enough=70")) is None
        assert get_solved_price(page_url.replace("_price=", "_price=x")) is None
        campaign.undo()
        assert get_solved_price(page_url) is None


def test_stopped_cheapest_plan_links_to_one_without_its_price(solved_queries):
    with serve_campaign(repairbay.load(IN_CITY)) as connect:
        client = connect()
        answer = get_page(client, "/plan/answer?within=1h&enough=80&price=0.5")
        assert "This plan stops here" in get_readable_text(answer)
        get_page(client, get_answer_url(client, answer.find(".//a").get("href")))
    assert (solved_queries[-1].price, solved_queries[-1].enough) == (None, 80)


def test_play_it_out_keeps_the_price():
    with serve_campaign(repairbay.load(IN_CITY)) as connect:
        client = connect()
        url = find_buttons(get_page(client, "/plan/answer?within=12h&enough=80&price=0.08"))["Play it out"]
        assert serialize_form(get_page(client, url))["price"] == ["0.08"]


def test_journey_uses_up_the_typed_limit():
    campaign = repairbay.load(NEEDS_CITY)
    with serve_campaign(campaign) as connect:
        client = connect()
        url = get_answer_url(client, "/plan?within=24h&travel=2h")
        campaign.travel("city", duration="2h")
        assert "by day 2, 00:00" in get_readable_text(get_page(client, url))
