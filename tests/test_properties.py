"""Invariants that hold after any sequence of commands, in every game."""

import json
import math
import tomllib
from collections import Counter
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

import pytest
from sequences import generate_commands, load_sample, play_random_commands, try_command

import repairbay
from repairbay.core.commands import Move
from repairbay.core.diff import apply_changes
from repairbay.core.records import serialize_with_derived_fields
from repairbay.render.views.dispatch import build_document

SEEDS = range(8)
SEQUENCE_LENGTH = 120
SIGNED_FIELDS = {"mechanics", "crew", "ingenuity", "skills", "scores", "current", "difficulty", "rules"}


class Transition(NamedTuple):
    verb: str
    arguments: dict
    before: Any
    after: Any
    entry: Any
    new_entry_count: int


@cache
def record_transitions(game):
    """Play every seed once, so that the tests share the transitions."""
    transitions = []
    for seed in SEEDS:
        with load_sample(game, seed) as campaign:
            for verb, arguments in generate_commands(campaign, seed, SEQUENCE_LENGTH):
                before, last_number = campaign.state, campaign.ledger.get_last_number()
                entry = try_command(campaign, verb, arguments)
                transitions.append(
                    Transition(
                        verb, arguments, before, campaign.state, entry, campaign.ledger.get_last_number() - last_number
                    )
                )
    return transitions


def list_accepted_transitions(game):
    return [transition for transition in record_transitions(game) if transition.entry]


@pytest.mark.slow
def test_generated_sequences_cover_every_move(game):
    with load_sample(game) as campaign:
        available_verbs = {
            verb
            for verb, command in campaign.commands.items()
            if issubclass(command, Move) and (campaign.state.has_clock or not command.requires_clock)
        }
    counts = Counter(transition.verb for transition in list_accepted_transitions(game))
    assert counts.keys() >= available_verbs | {"undo", "redo"}
    assert counts["repair"] >= 30


def iter_bounded_numbers(tree, path=()):
    for name, value in tree.items():
        if isinstance(value, dict) and name not in SIGNED_FIELDS:
            yield from iter_bounded_numbers(value, (*path, name))
        elif isinstance(value, int | float) and name not in SIGNED_FIELDS:
            yield (*path, name), value, tree.get(f"max_{name}", math.inf)


def test_every_number_stays_in_range(game):
    for transition in list_accepted_transitions(game):
        for path, value, maximum in iter_bounded_numbers(serialize_with_derived_fields(transition.after)):
            assert 0 <= value <= maximum, (path, transition.entry.command)
        for item in getattr(transition.after, "item", {}).values():
            assert all(reserve <= 110 + 10 * item.scores[name] for name, reserve in item.reserves.items())
        for target in getattr(transition.after, "targets", {}).values():
            assert sum(target.degrees.values()) == target.damage // target.factor


def test_work_meets_the_deadline_and_never_overlaps_for_a_worker(game):
    for transition in list_accepted_transitions(game):
        work, time = transition.entry.work, transition.before.time
        if work and transition.verb not in ("wait", "travel"):
            assert time.deadline is None or work.end <= time.deadline
            assert all(work.start >= time.busy[worker].until for worker in work.workers if worker in time.busy)
        assert transition.after.clock >= transition.before.clock or transition.verb in ("undo", "redo", "battle")


def count_resources(state):
    party = serialize_with_derived_fields(state).get("party", {})
    amounts = {name: party.get(name, 0) for name in ("coins", "vehicle_materials", "tech_materials", "resources")}
    amounts["parts"] = sum(party.get("parts", {}).values())
    amounts["spares"] = sum(lot.count for lot in getattr(state, "spares", {}).values())
    amounts["salvage"] = len(getattr(state, "salvage", {}))
    return {name: Decimal(str(amount)) for name, amount in amounts.items()}


def compute_expected_cost(transition):
    """Return the resources that the command consumes under the default rules, computed without the games' code."""
    arguments, passed = transition.arguments, bool(transition.entry.passed)
    match transition.before.game, transition.verb:
        case "hummel", "repair":
            return {
                "spares": bool(arguments.get("spare") or "lot" in arguments) and "interrupted_after" not in arguments
            }
        case "mecha", "repair":
            return {"salvage": "salvage" in arguments and passed}
        case "chronology", "repair":
            return {"parts": passed}
        case "chronology", "fabricate":
            return {"resources": 2 * arguments.get("count", 1), "parts": -arguments.get("count", 1)}
        case "lur-asko", "buy":
            return {
                "coins": math.ceil(arguments["pounds"] / 2),
                f"{arguments['stock']}_materials": -arguments["pounds"],
            }
        case "lur-asko", "repair" | "shop":
            target = transition.before.get_target(arguments["target"])
            points = target.damage - transition.after.get_target(arguments["target"]).damage
            fee = (transition.verb == "shop") * (2 if arguments.get("rush") else 1)
            return {"coins": points * fee, f"{target.kind}_materials": points * getattr(target, "pounds_per_point", 5)}
    return {}


def test_resource_changes_equal_the_independently_computed_cost(game):
    spending_count = 0
    for transition in list_accepted_transitions(game):
        if (
            transition.verb not in ("add", "edit", "adjust", "remove", "loot", "undo", "redo")
            and not transition.entry.takes_back
        ):
            cost = compute_expected_cost(transition)
            expected = {
                name: amount - Decimal(cost.get(name, 0)) for name, amount in count_resources(transition.before).items()
            }
            assert count_resources(transition.after) == expected, transition.entry.command
            spending_count += any(cost.values())
    assert spending_count


def test_rejected_command_changes_nothing(game):
    refused = [transition for transition in record_transitions(game) if not transition.entry]
    assert refused
    assert all(transition.after == transition.before and transition.new_entry_count == 0 for transition in refused)


def test_entry_changes_reproduce_the_state_and_render(game):
    with load_sample(game) as campaign:
        for transition in list_accepted_transitions(game):
            assert transition.new_entry_count == 1
            assert apply_changes(transition.before, transition.entry.changes) == transition.after
            assert build_document(campaign.game, transition.entry)
            assert build_document(campaign.game, transition.after)


def test_exported_roster_round_trips(game):
    with load_sample(game) as campaign:
        for command in generate_commands(campaign, 100, 2 * SEQUENCE_LENGTH):
            if try_command(campaign, *command):
                for roster in (tomllib.loads(campaign.export()), json.loads(campaign.export(format="json"))):
                    with repairbay.load(roster) as copy:
                        assert copy.state == campaign.state


@pytest.mark.parametrize("seed", SEEDS[:3])
def test_undo_and_redo_restore_the_exact_states(game, seed):
    with load_sample(game, seed) as campaign:
        for verb, arguments in generate_commands(campaign, seed, SEQUENCE_LENGTH):
            before = campaign.state
            if try_command(campaign, verb, arguments) and verb != "redo":
                after = campaign.state
                revert, reapply = (campaign.redo, None) if verb == "undo" else (campaign.undo, campaign.redo)
                revert()
                assert campaign.state == before
                reapply() if reapply else campaign.run(verb, arguments)
                assert campaign.state == after


@pytest.mark.parametrize("seed", SEEDS)
def test_undoing_every_entry_restores_the_initial_state(game, seed):
    with load_sample(game, seed) as campaign:
        initial_state = campaign.state
        play_random_commands(campaign, seed, SEQUENCE_LENGTH)
        final_state, undo_count = campaign.state, 0
        while try_command(campaign, "undo", {}):
            undo_count += 1
        assert campaign.state == initial_state != final_state
        for _ in range(undo_count):
            campaign.redo()
        assert campaign.state == final_state


def test_reopening_gives_the_same_state_and_log(game, tmp_path):
    with repairbay.new(tmp_path / "camp", game=game, sample=True, seed=1) as campaign:
        for command in generate_commands(campaign, 1, 60):
            try_command(campaign, *command)
            with repairbay.open(campaign.path) as reopened:
                assert (reopened.state, reopened.log()) == (campaign.state, campaign.log())
