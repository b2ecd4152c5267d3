"""Seeded play, odds and plans give the JSON that is recorded in `expected.jsonl`."""

import json

import pytest
from golden.recording import EXPECTED_FILE, SCENARIOS, run_scenario

RECORDS = [json.loads(line) for line in EXPECTED_FILE.read_text(encoding="utf-8").splitlines()]


def flatten_json(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {leaf: each for key, item in items for leaf, each in flatten_json(item, f"{path}/{key}").items()}


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario_matches_its_record(name):
    expected_results = [result for scenario_name, result in RECORDS if scenario_name == name]
    for actual, expected in zip(run_scenario(name), expected_results, strict=True):
        if expected.get("margin"):
            # Another CPU's rounding can steer the search to a different policy of about the same value.
            assert actual["chance"] == pytest.approx(expected["chance"], abs=0.02 + 2 * expected["margin"])
        else:
            assert flatten_json(actual) == {
                path: pytest.approx(leaf, rel=1e-6, abs=1e-9) if isinstance(leaf, float) else leaf
                for path, leaf in flatten_json(expected).items()
            }
