"""The local and the remote dispatch of commands agree."""

from contextlib import closing

import pytest
from sequences import load_sample

from repairbay.service.analysis_pool import AnalysisProcessPool
from repairbay.service.campaign_service import CampaignService, can_write
from repairbay.storage.seats import GM_SEAT


@pytest.fixture(scope="module")
def analysis_pool():
    with closing(AnalysisProcessPool()) as pool:
        yield pool


@pytest.mark.parametrize(
    ("verb", "arguments", "expected_write"),
    [
        ("repair", {"tank": "grille", "dice": "6,2"}, True),
        ("status", {}, False),
        ("log", {}, False),
        ("odds", {"tank": "grille"}, False),
    ],
)
def test_the_service_and_the_campaign_return_the_same_post(analysis_pool, verb, arguments, expected_write):
    local_campaign, service = load_sample("hummel"), CampaignService(load_sample("hummel"), analysis_pool)
    command = service.parse_command(verb, arguments)
    actual = service.campaign.format_post(service.execute_command(GM_SEAT, command), "text")
    assert actual == local_campaign.format_post(local_campaign.execute_command(command), "text")
    assert can_write(command) == bool(service.last_entry_number) == expected_write
