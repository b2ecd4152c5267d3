"""The OpenAPI document describes the actual requests and responses."""

import shlex
from itertools import pairwise

import pytest
from jsonschema import Draft202012Validator
from sequences import generate_commands, load_sample
from web.clients import serve_campaign

from repairbay.campaign import registry
from repairbay.core.commands import Move


class ValidatingClient:
    """Sends requests, and validates each one and its response against the OpenAPI document."""

    def __init__(self, client):
        self.client, self.document = client, client.get("/api/openapi.json").json()

    def _validate_body(self, value, body_description):
        schema = body_description["content"]["application/json"]["schema"]
        Draft202012Validator.check_schema(schema)
        Draft202012Validator(schema | {"components": self.document["components"]}).validate(value)

    def post(self, path, arguments):
        operation, response = self.document["paths"][path]["post"], self.client.post(path, json=arguments)
        status = str(response.status_code)
        assert status in operation["responses"], response.text
        self._validate_body(
            response.json(), self.document["components"]["responses"].get(status) or operation["responses"][status]
        )
        if response.is_success and "previews" not in path:
            self._validate_body(arguments, operation["requestBody"])
        return response.status_code


@pytest.mark.slow
def test_command_requests_and_responses_match_the_document(game):
    campaign = load_sample(game)
    with serve_campaign(campaign) as connect:
        api = ValidatingClient(connect())
        documented_verbs = {path.rpartition("/")[2] for path in api.document["paths"] if "/commands/" in path}
        assert documented_verbs == set(campaign.commands) - {"import", "backup", "check"}
        _, *argv = shlex.split(registry.get_example(campaign.game, campaign.commands["odds"]))
        fields = registry.list_arguments(campaign.game, campaign.commands["odds"])
        names_by_flag = {field.flag: field.name for field in fields if not field.descriptor.is_boolean}
        odds_arguments = {fields[0].name: argv[0]} | {
            names_by_flag[flag]: value for flag, value in pairwise(argv) if flag in names_by_flag
        }
        for verb, arguments in [("odds", odds_arguments | {"compare": True}), ("plan", {}), ("auto", {})]:
            assert api.post(f"/api/commands/{verb}", arguments) == 200
        statuses = set()
        for verb, arguments in generate_commands(campaign, 1, 30):
            if issubclass(campaign.commands[verb], Move):
                api.post(f"/api/previews/{verb}", arguments)
            statuses.add(api.post(f"/api/commands/{verb}", arguments))
        assert 200 in statuses
        assert {api.post(f"/api/commands/{verb}", {}) for verb in ("status", "log", "rules", "export")} == {200}


@pytest.mark.parametrize("shared", [False, True])
def test_campaign_and_seat_operations_match_the_document(tmp_path, shared):
    with serve_campaign(None, shared=shared, campaign_directory=tmp_path) as connect:
        api = ValidatingClient(connect("GM"))
        assert bool(api.document["security"]) is shared
        assert api.post("/api/campaign", {"game": "mecha", "name": "x"}) == 201
        statuses = [
            api.post(f"/api/seats{subpath}", {"name": "A/B"})
            for subpath in ("", "/link", "/revoke", "/remove", "/revoke")
        ]
        assert statuses == [200, 200 if shared else 409, 200, 200, 400]


@pytest.mark.parametrize("verb", ["undo", "redo"])
def test_undo_and_redo_schemas_require_an_entry(local_client, verb):
    body = local_client.get("/api/openapi.json").json()["paths"][f"/api/commands/{verb}"]["post"]["requestBody"]
    validator = Draft202012Validator(body["content"]["application/json"]["schema"])
    assert body["required"]
    assert [validator.is_valid(item) for item in ({}, {"entry": None}, {"entry": 1})] == [False, False, True]


def test_conditional_seat_operations_match_the_document(local_client):
    api, update = ValidatingClient(local_client), {"name": "Ann", "grants": ["undo"], "expected": {"name": "Ann"}}
    assert [api.post("/api/seats/add", {"name": "Ann"}) for _ in range(2)] == [200, 409]
    assert [api.post("/api/seats/update", update) for _ in range(2)] == [200, 409]
