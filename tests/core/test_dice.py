from collections import Counter
from random import Random, SystemRandom

import pytest

from repairbay import BadInput
from repairbay.core.dice import Difference, Lowest, Pool, PoolResult, RandomDice, TypedDice

# By number of sides, at a significance level of 0.001.
CHI_SQUARED_CRITICAL_VALUES = {6: 20.52, 10: 27.88, 12: 31.26, 20: 43.82}


@pytest.mark.parametrize("sides", CHI_SQUARED_CRITICAL_VALUES)
def test_random_faces_pass_a_chi_squared_uniformity_test(sides):
    dice = RandomDice(Random(sides))
    for _ in range(600):
        dice.roll(Lowest(100, sides), "test")
    counts = Counter(face for roll in dice.collect_rolls() for face in roll.faces)
    expected = 60_000 / sides
    assert sorted(counts) == list(range(1, sides + 1))
    assert sum((count - expected) ** 2 / expected for count in counts.values()) < CHI_SQUARED_CRITICAL_VALUES[sides]


def test_random_dice_default_to_the_system_generator(monkeypatch):
    monkeypatch.setattr(SystemRandom, "getrandbits", lambda _self, _bits: 6)
    dice = RandomDice()
    dice.roll(Lowest(8, 20), "test")
    assert dice.collect_rolls()[0].faces == (7,) * 8


@pytest.mark.parametrize(
    ("throw", "faces", "expected"),
    [
        (Lowest(2, 12), [9, 4], 4),
        (Difference(4, 6), [6, 5, 1, 2], 8),
        (Pool(3, 10, tn=6), [6, 1, 10], PoolResult(True, False, False)),
        (Pool(3, 10, tn=6), [5, 1, 1], PoolResult(False, True, False)),
        (Pool(3, 10, tn=6, need=3), [10, 10, 5], PoolResult(False, False, True)),
    ],
)
def test_throw_reduces_its_faces_to_the_expected_result(throw, faces, expected):
    assert TypedDice(faces).roll(throw, "test") == expected


@pytest.mark.parametrize(
    ("faces", "message"), [([3], "2d10 for the check.*1 face"), ([3, 3, 3], "2d10.*3 faces"), ([3, 11], "1 to 10")]
)
def test_wrong_entered_faces_raise_an_error_that_names_the_roll(faces, message):
    dice = TypedDice(faces)
    with pytest.raises(BadInput, match=message):
        dice.roll(Lowest(2, 10), "check")
        dice.collect_rolls()


def test_roll_above_the_dice_limit_is_rejected():
    with pytest.raises(BadInput, match="limit is 100"):
        RandomDice().roll(Lowest(101, 10), "check")
