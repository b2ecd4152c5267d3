"""Parsing of entered durations, numbers and die faces, and the weights of every throw."""

from collections import Counter
from itertools import product

import pytest

from repairbay.core.dice import Difference, Lowest, Pool, TypedDice
from repairbay.core.durations import parse_duration
from repairbay.core.errors import BadInput
from repairbay.core.parsing import parse_number, parse_pairs


@pytest.mark.parametrize(
    ("text", "expected_minutes"),
    [
        ("1h30", 90),
        ("1H05", 65),
        ("2 hours 15 ", 135),
        ("1d 2h30", 1590),
        ("1,5h", 90),
        ("0,25 hours", 15),
        ("0.250h", 15),
        ("1h, 30m", 90),
        ("1h,30m", 90),
        ("1000m", 1000),
    ],
)
def test_duration_is_parsed(text, expected_minutes):
    assert parse_duration(text) == expected_minutes


@pytest.mark.parametrize("text", ["1h75", "1.5h30", "1d12", "30m15", "1:30", "4", "1,2,3h"])
def test_unclear_duration_is_rejected(text):
    with pytest.raises(BadInput, match="not a length of time"):
        parse_duration(text)


@pytest.mark.parametrize(
    ("text", "expected_advice"), [("1.000m", "1000m or 1m"), ("1,500h", "1500h or 1,5h"), ("1d 2.500h", "1d 2500h or")]
)
def test_duration_with_possible_thousands_is_rejected(text, expected_advice):
    with pytest.raises(BadInput, match=f"ambiguous.*Write {expected_advice}"):
        parse_duration(text)


@pytest.mark.parametrize("text", ["1.000", "-2.500", "1,125"])
def test_number_with_possible_thousands_is_rejected(text):
    with pytest.raises(BadInput, match="ambiguous"):
        parse_number(text)


@pytest.mark.parametrize(("text", "expected"), [("1,5", 1.5), ("1.125", 1.125), ("0,500", 0.5), ("1000.000", 1000)])
def test_decimal_is_parsed(text, expected):
    assert parse_number(text) == expected


def test_name_in_a_pair_may_hold_a_comma():
    assert parse_pairs("Nuts, bolts=2, a=b=1,") == [("Nuts, bolts", "2"), ("a=b", "1")]
    with pytest.raises(BadInput, match="'Cogs' needs a value"):
        parse_pairs("Nuts=2, Cogs")


def test_zero_on_a_d10_is_recorded_and_replayed_as_ten(hummel_campaign):
    hummel_campaign.edit("Bison", buffer=3)
    assert hummel_campaign.repair("Grille", dice="3,0").rolls[0].faces == (3, 10)
    hummel_campaign.undo(1)
    assert hummel_campaign.state.tank["Grille"].dt == 6


@pytest.mark.parametrize("sides", [6, 12, 20])
def test_zero_on_another_die_is_rejected(sides):
    with pytest.raises(BadInput, match=f"A d{sides} cannot show 0"):
        TypedDice([0]).roll(Lowest(1, sides), "check")


@pytest.mark.parametrize(("count", "sides"), list(product(range(6), (1, 2, 3, 5))))
def test_weights_equal_enumeration(count, sides):
    throws = [Pool(count, sides, tn, need) for tn in range(-1, sides + 3) for need in (0, 1, 2)]
    throws += [Difference(count, sides), *([Lowest(count, sides)] if count else [])]
    for throw in throws:
        assert throw.weights() == Counter(map(throw.read, product(range(1, sides + 1), repeat=count))), throw
