"""Valid input at the bounds of its ranges: parties, settings and queries."""

from typing import get_args

import pytest
from bad_input import strategies
from bad_input.assertions import assert_renders_in_every_medium, assert_succeeds_or_fails_cleanly, limit_examples
from hypothesis import given
from hypothesis import strategies as st
from sequences import load_sample, play_random_commands, try_command

import repairbay
from repairbay.core.plan_results import Aim
from repairbay.core.units import get_own_fields, index_units_by_label


def apply_extreme_edit(campaign, data):
    """Set a setting or a unit's field to a boundary value, or remove a unit."""
    units, rules = index_units_by_label(campaign.state), campaign.commands["rules"]
    name = data.draw(st.sampled_from([None, None, *units]))
    fields = get_own_fields(units[name].kind) if name else rules.get_variadic_fields(campaign.game.state)
    if name and data.draw(st.integers(0, 7)) == 7:
        return try_command(campaign, "remove", {"name": name})
    field = data.draw(st.sampled_from(list(fields.values())))
    change = {field.name: data.draw(strategies.valid_field_values(campaign, rules, field), label=field.name)}
    return try_command(campaign, "edit" if name else "rules", change | ({"name": name} if name else {}))


@pytest.mark.slow
@pytest.mark.parametrize("verb", ["odds", "plan", "auto", "any"])
@limit_examples(10)
@given(st.data())
def test_commands_on_an_extreme_party_succeed_or_fail_cleanly(game, verb, working_directory, data):
    with load_sample(game) as campaign:
        play_random_commands(campaign, data.draw(st.integers(0, 999)), data.draw(st.sampled_from([0, 0, 6])))
        for _ in range(data.draw(st.integers(0, 8))):
            apply_extreme_edit(campaign, data)
        assert_renders_in_every_medium(campaign, campaign.state)
        if verb == "any":
            for _ in range(10):
                assert_succeeds_or_fails_cleanly(campaign, *data.draw(strategies.commands(campaign)))
            return
        arguments = data.draw(strategies.arguments(campaign, verb))
        if verb != "odds":
            arguments["aim"] = data.draw(st.sampled_from(get_args(Aim)))
        assert_succeeds_or_fails_cleanly(campaign, verb, arguments)


@pytest.mark.parametrize("aim", get_args(Aim))
@pytest.mark.parametrize("verb", ["plan", "auto"])
def test_plans_without_workers_or_time_succeed_or_fail_cleanly(game, verb, aim):
    campaign, arguments = load_sample(game), {"aim": aim, "think": 0}
    state = campaign.state
    assert_succeeds_or_fails_cleanly(repairbay.load({"game": game}), verb, arguments)
    assert_succeeds_or_fails_cleanly(campaign, verb, arguments | {"without": list(state.get(state.worker_kind))})
    assert_succeeds_or_fails_cleanly(campaign, verb, arguments | {"within" if state.has_clock else "checks": 0})
