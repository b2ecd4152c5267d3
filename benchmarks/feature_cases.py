"""The campaign sizes and the features that feature_latency.py times."""

import csv
from collections.abc import Iterator
from io import StringIO
from pathlib import Path
from random import Random
from typing import NamedTuple

from long_campaign import Arguments, iter_repair_arguments, run_first_allowed
from rosters import ROSTER_GENERATORS, Roster

import repairbay

TYPICAL_DAMAGED_UNITS = 4
LARGE_UNIT_COUNT = 200  # of every kind together


class GameProfile(NamedTuple):
    limit: tuple[str, int]  # an option and its typical value, in minutes or attempts
    worker_kind: str
    skill_field: str
    rule_change: Arguments


GAME_PROFILES = {
    "hummel": GameProfile(("within", 240), "tank", "mentality", {"botch_damage": 1}),
    "mecha": GameProfile(("checks", 4), "character", "mechanics", {"percent_of": "missing"}),
    "lur-asko": GameProfile(("within", 1440), "character", "tn", {"easing": "dice"}),
    "chronology": GameProfile(("within", 360), "character", "ingenuity", {"check_minutes": 30}),
}


class CampaignSize(NamedTuple):
    title: str
    roster: Roster
    entry_count: int
    limit: Arguments


def build_sizes(game: str) -> dict[str, CampaignSize]:
    def generate_roster(size: int, scale: int = 1) -> Roster:
        return ROSTER_GENERATORS[game](Random(0), size, scale=scale)

    option, typical_value = GAME_PROFILES[game].limit
    limit = {option: typical_value}
    candidates = map(generate_roster, range(LARGE_UNIT_COUNT // 3, LARGE_UNIT_COUNT + 1))
    large_roster = next(roster for roster in candidates if _count_units(roster) >= LARGE_UNIT_COUNT)
    return {
        "small": CampaignSize("Small", generate_roster(TYPICAL_DAMAGED_UNITS), 100, limit),
        "large": CampaignSize("Large", large_roster, 100_000, limit),
        "units": CampaignSize("10× units", generate_roster(10 * TYPICAL_DAMAGED_UNITS), 100, limit),
        "damage": CampaignSize("10× damage", generate_roster(TYPICAL_DAMAGED_UNITS, 10), 100, limit),
        "time": CampaignSize("10× time", generate_roster(TYPICAL_DAMAGED_UNITS), 100, {option: 10 * typical_value}),
    }


def _count_units(roster: Roster) -> int:
    return sum(len(units) for kind, units in roster.items() if kind not in ("game", "party"))


class Invocation(NamedTuple):
    verb: str
    arguments: Arguments = {}


class Feature(NamedTuple):
    title: str
    invocation: Invocation
    setup: tuple[Invocation, ...] = ()
    undo_index: int | None = None  # into `setup`: the command whose entry `invocation` undoes


def iter_features(campaign: repairbay.Campaign, size: CampaignSize, directory: Path) -> Iterator[Feature]:
    """Yield the features of the campaign's game, writing the files that they read into `directory`."""
    _, worker_kind, skill_field, rule_change = GAME_PROFILES[campaign.state.game]
    repair = Invocation("repair", run_first_allowed(campaign, "repair", iter_repair_arguments(campaign)))
    campaign.undo()
    worker = list(size.roster[worker_kind])[-1]
    edit = Invocation("edit", {"name": worker, skill_field: size.roster[worker_kind][worker][skill_field] + 1})
    odds = repair.arguments | size.limit
    comparison = {name: value for name, value in odds.items() if name != "by"} | {"compare": True}
    roster_path, sheet_path = directory / "roster.toml", directory / "sheet.csv"
    roster_path.write_text(campaign.export(), encoding="utf-8")
    sheet_path.write_text(_rename_units(campaign.export(format="csv", kind=worker_kind)), encoding="utf-8")

    yield Feature("new", Invocation("new", {"roster": roster_path}))
    yield Feature("status", Invocation("status"))
    # The log is timed before the other features lengthen it.
    yield Feature("log", Invocation("log"))
    yield Feature("log as a post", Invocation("log", {"format": "markdown", "since": size.entry_count - 50}))
    yield Feature("repair", repair)
    yield Feature("edit", edit)
    yield Feature("undo", Invocation("undo"), (repair,))
    yield Feature("undo ENTRY", Invocation("undo"), (edit, repair), undo_index=0)
    if campaign.state.has_clock:
        yield Feature("ambush", Invocation("battle", {"after": 10}), (Invocation("downtime"), repair))
    yield Feature("rules", Invocation("rules"))
    yield Feature("rules, a change", Invocation("rules", rule_change))
    yield Feature("export", Invocation("export"))
    yield Feature("odds", Invocation("odds", odds))
    yield Feature("odds --compare", Invocation("odds", comparison))
    yield Feature("chart", Invocation("odds", odds | {"plot": str(directory / "chart.png")}))
    yield Feature("plan", Invocation("plan", size.limit))
    yield Feature("auto", Invocation("auto", size.limit))
    yield Feature("sheet import", Invocation("import", {"file": str(sheet_path), "kind": worker_kind}))
    yield Feature("sheet export", Invocation("export", {"format": "csv"}))
    yield Feature("status as a post", Invocation("status", {"format": "bbcode"}))
    yield Feature("backup", Invocation("backup"))
    yield Feature("check", Invocation("check"))


def _rename_units(csv_text: str) -> str:
    """Prefix each name, so that the units can be imported into the campaign that exported them."""
    rows, output = csv.DictReader(StringIO(csv_text.removeprefix("\ufeff"))), StringIO()
    writer = csv.DictWriter(output, rows.fieldnames)
    writer.writeheader()
    writer.writerows(row | {"name": f"New {row['name']}"} for row in rows)
    return output.getvalue()
