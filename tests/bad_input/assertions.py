"""The Hypothesis settings and the assertions that the fuzz tests share."""

import json
import os

from hypothesis import HealthCheck, Phase, settings

import repairbay
from repairbay.core.records import serialize_with_derived_fields
from repairbay.render.views import dispatch
from repairbay.render.views.posts import WRITERS
from repairbay.render.writers import terminal

# REPAIRBAY_EXPLORE=50 runs fifty times as many limit_examples, and new ones each time.
EXPLORATION_FACTOR = int(os.environ.get("REPAIRBAY_EXPLORE", 0))


def limit_examples(count):
    return settings(
        max_examples=count * (EXPLORATION_FACTOR or 1),
        derandomize=not EXPLORATION_FACTOR,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )


def take_snapshot(campaign):
    with campaign.database.transaction():
        return campaign.state, campaign.ledger.get_last_number()


def assert_readable_message(message):
    assert 5 < len(message.encode()) < 20_000
    assert "Traceback" not in message


def assert_succeeds_or_fails_cleanly(campaign, verb, arguments):
    """Assert that the command's result renders in every medium, or that its error is readable and changes nothing."""
    before = take_snapshot(campaign)
    try:
        result = campaign.run(verb, arguments)
    except repairbay.RepairbayError as error:
        assert_readable_message(str(error))
        assert take_snapshot(campaign) == before
    else:
        assert_renders_in_every_medium(campaign, result)


def assert_renders_in_every_medium(campaign, result):
    if isinstance(result, str):
        result.encode()
        return
    json.dumps(serialize_with_derived_fields(result), allow_nan=False, ensure_ascii=False).encode()
    terminal.print_document(dispatch.build_document(campaign.game, result))
    for medium in WRITERS:
        assert campaign.format_post(result, medium).encode()
