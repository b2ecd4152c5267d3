"""Dice expressions with their exact distributions, and the dice sources for play: random and entered by hand."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import product
from math import comb, perm
from random import Random, SystemRandom
from typing import NamedTuple, Protocol

from msgspec import Struct

from repairbay.core import limits
from repairbay.core.errors import BadInput
from repairbay.core.text import counted


class Throw[T](Struct, frozen=True):
    """A dice expression: `count` dice with `sides` faces, reduced to the result that a rule sees."""

    count: int
    sides: int

    def read(self, faces: Sequence[int]) -> T:
        """Reduce the rolled `faces` to the result."""
        raise NotImplementedError

    def weights(self) -> dict[T, int]:
        """Return the number of the `sides ** count` face sequences that give each result."""
        raise NotImplementedError


class Lowest(Throw[int], frozen=True):
    """The minimum face. For one die, that is its face."""

    def read(self, faces: Sequence[int]) -> int:
        return min(faces)

    def weights(self) -> dict[int, int]:
        # Differences of the survival function: `at_least[i]` counts the sequences with every face above i.
        at_least = [face_count**self.count for face_count in range(self.sides, -1, -1)]
        return {face: at_least[face - 1] - at_least[face] for face in range(1, self.sides + 1)}


class Difference(Throw[int], frozen=True):
    """The sum of the first half of the dice, minus the sum of the second half."""

    def read(self, faces: Sequence[int]) -> int:
        return sum(faces[: self.count // 2]) - sum(faces[self.count // 2 :])

    def weights(self) -> dict[int, int]:
        # A subtracted die is distributed as an added die minus (sides + 1), so this is a shifted sum of dice.
        # Kronecker substitution packs its generating polynomial into one integer, with one coefficient per digit.
        digit_bits = (self.sides**self.count).bit_length()
        digit_mask = (1 << digit_bits) - 1
        coefficients = (((1 << digit_bits * self.sides) - 1) // digit_mask) ** self.count
        minimum = self.count - (self.count - self.count // 2) * (self.sides + 1)
        return {
            minimum + offset: coefficients >> digit_bits * offset & digit_mask
            for offset in range(self.count * (self.sides - 1) + 1)
        }


class PoolResult(NamedTuple):
    has_enough_hits: bool  # at least `need` dice show `tn` or more
    has_two_ones: bool
    has_two_top_faces: bool


# Indexed by the three flags as a binary number.
POOL_RESULTS = [PoolResult(*flags) for flags in product((False, True), repeat=3)]


class Pool(Throw[PoolResult], frozen=True):
    """A dice pool, in which each face of at least `tn` is a hit and `need` hits succeed."""

    tn: int
    need: int = 1

    def read(self, faces: Sequence[int]) -> PoolResult:
        hit_count = sum(face >= self.tn for face in faces)
        return PoolResult(hit_count >= self.need, faces.count(1) >= 2, faces.count(self.sides) >= 2)

    def weights(self) -> dict[PoolResult, int]:
        if not 1 < self.tn <= self.sides:
            return self._count_with_fixed_hits()
        # A 1 always misses and a top face always hits, so their counts are independent given `hit_count`.
        weights = [0] * len(POOL_RESULTS)
        for hit_count in range(self.count + 1):
            few_ones, many_ones = _count_sequences_by_pair(self.count - hit_count, self.tn - 1)
            few_tops, many_tops = _count_sequences_by_pair(hit_count, self.sides - self.tn + 1)
            arrangements, offset = comb(self.count, hit_count), 4 * (hit_count >= self.need)
            weights[offset] += arrangements * few_ones * few_tops
            weights[offset + 1] += arrangements * few_ones * many_tops
            weights[offset + 2] += arrangements * many_ones * few_tops
            weights[offset + 3] += arrangements * many_ones * many_tops
        return {result: weight for result, weight in zip(POOL_RESULTS, weights, strict=True) if weight}

    def _count_with_fixed_hits(self) -> dict[PoolResult, int]:
        """Return the weights for a `tn` that every face reaches or none does, so only the 1s and top faces vary."""
        count, sides = self.count, self.sides
        all_ones_result = self.read([1] * count)
        if sides == 1:
            return {all_ones_result: 1}
        without_pair, with_pair = _count_sequences_by_pair(count, sides)
        neither_pair = sum(
            perm(count, ones + tops) * (sides - 2) ** (count - ones - tops)
            for ones, tops in product((0, 1), repeat=2)
            if ones + tops <= count
        )
        one_pair = without_pair - neither_pair
        has_enough_hits = all_ones_result.has_enough_hits
        weights = {
            PoolResult(has_enough_hits, False, False): neither_pair,
            PoolResult(has_enough_hits, False, True): one_pair,
            PoolResult(has_enough_hits, True, False): one_pair,
            PoolResult(has_enough_hits, True, True): with_pair - one_pair,
        }
        return {result: weight for result, weight in weights.items() if weight}


def _count_sequences_by_pair(die_count: int, face_count: int) -> tuple[int, int]:
    """Return how many face sequences show one particular face fewer than twice, and how many at least twice."""
    without_pair: int = (face_count - 1 + die_count) * (face_count - 1) ** (die_count - 1) if die_count else 1
    return without_pair, face_count**die_count - without_pair


class Dice(Protocol):
    """A rule's only source of randomness."""

    def roll[T](self, throw: Throw[T], label: str) -> T:
        """Return the result of `throw`. `label` names the roll in the log and in errors."""

    def skip[T](self, throw: Throw[T]) -> None:
        """Declare that `throw` is not needed, although a player may have rolled and entered it."""


class Roll(Struct, frozen=True):
    label: str
    sides: int
    faces: tuple[int, ...]


class RecordingDice(ABC):
    """Dice that record their faces for the log."""

    def __init__(self) -> None:
        self.rolls: list[Roll] = []

    @abstractmethod
    def _draw_faces(self, count: int, sides: int) -> list[int]: ...

    def roll[T](self, throw: Throw[T], label: str) -> T:
        if throw.count > limits.MAX_DICE:
            raise BadInput(f"That takes {throw.count} dice, and the limit is {limits.MAX_DICE}.")
        faces = tuple(self._draw_faces(throw.count, throw.sides))
        self.rolls.append(Roll(label, throw.sides, faces))
        return throw.read(faces)

    def skip[T](self, throw: Throw[T]) -> None:
        return

    def collect_rolls(self) -> tuple[Roll, ...]:
        """Return the recorded rolls. Call this once the move has returned."""
        return tuple(self.rolls)


class RandomDice(RecordingDice):
    """Dice drawn from `generator`, or from the operating system's generator by default."""

    def __init__(self, generator: Random | None = None) -> None:
        super().__init__()
        self._generator = generator or SystemRandom()

    def _draw_faces(self, count: int, sides: int) -> list[int]:
        return [self._generator.randint(1, sides) for _ in range(count)]


class TypedDice(RecordingDice):
    """Dice that replay `faces`, which a player rolled and entered."""

    def __init__(self, faces: Sequence[int]) -> None:
        super().__init__()
        self._faces = list(faces)
        self._used_count = 0

    def _draw_faces(self, count: int, sides: int) -> list[int]:
        entered = self._faces[self._used_count : self._used_count + count]
        self._used_count += count
        # Most d10s print their 10 as 0.
        faces = [10 if face == 0 and sides == 10 else face for face in entered]
        for face in faces:
            if not 1 <= face <= sides:
                raise BadInput(f"A d{sides} cannot show {face}. Its faces run from 1 to {sides}.")
        # Missing faces are padded, so that the rule completes and `collect_rolls` can list every roll that it needs.
        return faces + [sides] * (count - len(faces))

    def skip[T](self, throw: Throw[T]) -> None:
        if len(self._faces) == self._used_count + throw.count:
            self._draw_faces(throw.count, throw.sides)

    def collect_rolls(self) -> tuple[Roll, ...]:
        if self._used_count != len(self._faces):
            expected = ", then ".join(f"{len(roll.faces)}d{roll.sides} for the {roll.label}" for roll in self.rolls)
            raise BadInput(f"This takes {expected or 'no dice'}, but you gave {counted(len(self._faces), 'face')}.")
        return super().collect_rolls()
