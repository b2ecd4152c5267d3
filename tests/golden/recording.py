"""Replays the scenarios of `scenarios.json`. Run it to rewrite `expected.jsonl` after an intended change of result."""

import json
from pathlib import Path

import repairbay
from repairbay.core.records import serialize_with_derived_fields

SCENARIOS = json.loads(Path(__file__).with_name("scenarios.json").read_text(encoding="utf-8"))
EXPECTED_FILE = Path(__file__).with_name("expected.jsonl")
SIGNIFICANT_DIGITS = 10
# Wording can change freely, and `entered` is the wall-clock time. `working` stays, since replay compares it.
OMITTED_FIELDS = {
    *("entered", "headline", "rulings", "notices", "decision", "notes", "limit", "reason", "way", "goal", "more"),
    *("obstacles", "blocked", "refusals", "constraints", "doing", "summary", "detour_caveat", "chance_by_check"),
}


def normalize_result(value):
    """Return `value` without `OMITTED_FIELDS` or empty fields, and with floats rounded."""
    if isinstance(value, dict):
        fields = ((key, item) for key, item in value.items() if key not in OMITTED_FIELDS)
        return {key: normalize_result(item) for key, item in fields if item not in (None, [], "")}
    if isinstance(value, list):
        return [normalize_result(item) for item in value]
    return float(f"{value:.{SIGNIFICANT_DIGITS}g}") if isinstance(value, float) else value


def run_scenario(name):
    """Yield each command's normalized JSON, or its exit status and rule if it fails."""
    with repairbay.load(SCENARIOS[name]["roster"], seed=1) as campaign:
        for verb, arguments in SCENARIOS[name]["commands"]:
            try:
                yield normalize_result(serialize_with_derived_fields(campaign.run(verb, arguments)))
            except repairbay.RepairbayError as error:
                yield {"exit_status": error.exit_status, "rule": getattr(error, "rule", "")}


if __name__ == "__main__":
    lines = [json.dumps([name, result], ensure_ascii=False) for name in SCENARIOS for result in run_scenario(name)]
    EXPECTED_FILE.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")
