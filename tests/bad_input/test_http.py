"""Invalid requests to the API and the pages of a test server on loopback."""

import json
from functools import cache
from urllib.parse import urlencode

import pytest
import schemathesis
from bad_input import strategies
from bad_input.assertions import assert_readable_message, limit_examples, take_snapshot
from hypothesis import given
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.specs.openapi import checks
from sequences import GAME_NAMES, load_sample
from web.clients import serve_campaign

from repairbay.web.pages.forms import builder

RESPONSE_CHECKS = [
    schemathesis.checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
HIDDEN_PARAMETERS = [
    builder.IDEMPOTENCY_KEY_PARAMETER,
    builder.DICE_MODE_PARAMETER,
    builder.LINKED_FIELDS_PARAMETER,
    builder.SUBJECT_PARAMETER,
    builder.ORIGINAL_VALUES_PARAMETER,
    "dice",
    "value",
]
PAGE_PATHS = ["/", "/log", "/rules", "/more", "/players", "/players/seat", "/api/export"]

load_cached_sample = cache(load_sample)


@pytest.fixture(scope="module", params=GAME_NAMES)
def server(request, tmp_path_factory):
    campaign = load_sample(request.param)
    with serve_campaign(campaign, campaign_directory=tmp_path_factory.mktemp("server")) as connect:
        yield campaign, connect()


def assert_handled_cleanly(server, method, path, **request_options):
    campaign, client = server
    before = take_snapshot(campaign)
    response = client.request(method, path, **request_options)
    assert response.status_code < 500
    if response.is_error or method == "GET":
        assert take_snapshot(campaign) == before
    if response.is_error and path.startswith("/api/"):
        assert_readable_message(response.json()["error"])


def build_command_strategy(server, invalid_values):
    # Hypothesis rejects a strategy that changes between examples, as one built from the served campaign would.
    return strategies.commands(load_cached_sample(server[0].game.name), invalid_values)


def encode_form(arguments):
    pairs = [(name, text[:3_000]) for name, value in arguments.items() for text in strategies.to_cli_arguments(value)]
    return urlencode([(name[:100], text) for name, text in pairs], errors="surrogatepass")[:30_000]


@pytest.mark.slow
@limit_examples(50)
@given(st.data())
def test_invalid_api_requests_fail_cleanly(server, data):
    verb, arguments = data.draw(build_command_strategy(server, strategies.json_values))
    path = f"/api/{data.draw(st.sampled_from(['commands', 'previews']))}/{verb}"
    assert_handled_cleanly(
        server, "POST", path, content=json.dumps(arguments), headers={"content-type": "application/json"}
    )


@pytest.mark.slow
@limit_examples(50)
@given(st.data())
def test_invalid_form_submissions_fail_cleanly(server, data):
    verb, arguments = data.draw(
        build_command_strategy(server, data.draw(st.sampled_from([None, strategies.json_values])))
    )
    hidden = strategies.json_values | st.sampled_from(["real", "[]", "1", '{"a": 1}', *strategies.NAMES])
    form = encode_form(arguments | data.draw(st.dictionaries(st.sampled_from(HIDDEN_PARAMETERS), hidden, max_size=2)))
    if verb in ("odds", "plan"):
        assert_handled_cleanly(server, "GET", f"/{verb}?{form}")
        assert_handled_cleanly(server, "GET", f"/{verb}/answer?{form}")
    else:
        assert_handled_cleanly(server, "GET", f"/do/{verb}?{form}")
        assert_handled_cleanly(server, "POST", f"/do/{verb}", content=form)


@limit_examples(20)
@given(st.data())
def test_invalid_page_requests_fail_cleanly(server, data):
    names = st.sampled_from(["find", "everything", "upto", "name", "format", "kind"])
    query = encode_form(data.draw(st.dictionaries(names, strategies.scalars, max_size=3)))
    assert_handled_cleanly(server, "GET", f"{data.draw(st.sampled_from(PAGE_PATHS))}?{query}")
    path_segment = encode_form({"": data.draw(strategies.scalars)})[1:]
    path = data.draw(st.sampled_from(["/log/{}", "/do/{}", "/static/{}", "/static/themes/{}/theme.css", "/join/{}"]))
    assert_handled_cleanly(server, "GET", path.format(path_segment))


@pytest.mark.slow
@pytest.mark.parametrize("mode", GenerationMode)
def test_responses_to_generated_requests_match_the_openapi_schema(server, mode):
    """Acceptance is not checked: the API coerces "3" to 3, and rejects unknown names that the schema allows."""
    campaign, client = server
    schema = schemathesis.openapi.from_dict(client.get("/api/openapi.json").json())
    for operation in (result.ok() for result in schema.get_all_operations()):
        if operation.path == "/api/events" or (mode.is_negative and not operation.body):
            continue

        @limit_examples(2)
        @given(operation.as_strategy(generation_mode=mode))
        def send_request(case):
            if isinstance(case.body, dict) and "think" in case.body:
                case.body["think"] = 0
            before = take_snapshot(campaign)
            response = case.call_and_validate(base_url=str(client.base_url), checks=RESPONSE_CHECKS)
            assert response.status_code < 400 or take_snapshot(campaign) == before

        send_request()
