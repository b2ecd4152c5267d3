"""Characters, vehicles, technologicals, the party's stock and settings."""

from collections.abc import Mapping
from copy import replace
from decimal import Decimal
from typing import Annotated, Any, ClassVar, Literal, Self, cast, get_args

from msgspec import Meta, field

from repairbay.core import limits
from repairbay.core.errors import BadInput
from repairbay.core.fields import Amount, Count, Duration, Elapsed, Name, Positive, about
from repairbay.core.messages import Remedy
from repairbay.core.records import FieldConflictError, Record, to_decimal
from repairbay.core.state import State
from repairbay.core.text import counted, listing

Failure = Literal["structural", "mobility", "engine", "weaponry", "control"]
Injury = Literal["superficial", "perception", "core", "hand_arm", "mobility"]
DAMAGE_TYPES = tuple(dict.fromkeys(get_args(Failure) + get_args(Injury)))
Place = Literal["field", "city"]
Rate = Annotated[float, Meta(ge=0.001, le=limits.MAX_NUMBER)]
SmallCount = Annotated[int, Meta(ge=0, le=limits.MAX_MODIFIER)]

# L3: the highest degree at which the limb is still there.
MAX_ATTACHED_LIMB_DEGREES = {"hand_arm": 3, "mobility": 4}
LIMB_NAMES = {"hand_arm": "an arm", "mobility": "a leg"}


def describe_type(kind: str) -> str:
    """Return the game's own word for a type of failure or injury."""
    return kind.replace("_", "/")


class Rules(Record, frozen=True):
    max_crew: Annotated[
        int, Meta(ge=1, le=50), about("How many can take part in a repair.", source="page", rule="L1")
    ] = 5
    dismemberment_bars: Annotated[
        Literal["tech", "injury"], about("What a lost limb bars from field repair.", rule="L3")
    ] = "tech"
    repair_minutes: Annotated[Duration, about("How long a repair takes.", source="page", rule="L6")] = 240
    repair_base: Annotated[Positive, about("Damage repaired, before the margin.", source="page", rule="L6")] = 5
    city_easing: Annotated[int, Meta(ge=0, le=50), about("Easing from a city.", source="page", rule="L7")] = 1
    helper_easing: Annotated[SmallCount, about("Easing from each helper.", source="page", rule="L7")] = 1
    easing: Annotated[Literal["tn", "dice"], about("What Easing adds: to the TN, or a d12.", rule="L7")] = "tn"
    easing_step: Annotated[SmallCount, about("What each Easing adds to the TN.", rule="L7")] = 1
    vehicle_pounds: Annotated[Rate, about("Pounds for a point of a vehicle's damage.", source="page", rule="L8")] = 5.0
    pounds_per_coin: Annotated[Rate, about("Materials that a coin buys.", source="page", rule="L8")] = 2.0
    shop_fee: Annotated[Count, about("Coins that a shop charges for a point.", source="page", rule="L13")] = 1
    shop_rate: Annotated[Positive, about("Points that a shop repairs in one block.", source="page", rule="L13")] = 30
    shop_minutes: Annotated[Duration, about("The length of a shop's block.", source="page", rule="L13")] = 240
    rush_factor: Annotated[
        int, Meta(ge=1, le=100), about("What a rush multiplies fee and speed by.", source="page", rule="L13")
    ] = 2


class Party(Record, frozen=True):
    place: Annotated[Place, about("Where the party is. A repair bay counts as a city.")] = "field"
    coins: Annotated[Count, about("Coins.", form_help="")] = 0
    vehicle_materials: Annotated[Amount, about("Pounds of vehicle materials.")] = 0.0
    tech_materials: Annotated[Amount, about("Pounds of tech materials.")] = 0.0


class Character(Record, frozen=True):
    tn: Annotated[SmallCount, about("The INT target number.", label="TN")]
    competence: Annotated[Count, about("The highest degree they can repair in the field. 0 for no competence.")] = 0
    kit: Annotated[bool, about("They have a tech kit.")] = True
    hands: Annotated[SmallCount, about("Working hands.")] = 2


class Target(Record, frozen=True, kw_only=True):
    """The fields that vehicles and techs share. `degrees` is a vehicle's failures or a tech's injuries."""

    kind: ClassVar[str]
    degrees_field: ClassVar[str]
    types: ClassVar[tuple[str, ...]]
    derived_fields: ClassVar[tuple[str, ...]] = ("usable",)

    factor: Annotated[Positive, about("The failure or injury factor.")]
    damage: Annotated[Count, about("Damage taken.")] = 0
    progress: Annotated[Elapsed, about("Time spent on a paused repair.")] = 0
    easing: Annotated[Count, about("The Easing that a paused repair has held.")] = 0

    def __post_init__(self) -> None:
        self.initialize_field(self.degrees_field, {kind: degree for kind, degree in self.degrees.items() if degree})
        expected_degrees, actual_degrees = self.damage // self.factor, sum(self.degrees.values())
        if expected_degrees != actual_degrees:
            raise FieldConflictError(
                t"Damage {self.damage} with factor {self.factor} needs {counted(expected_degrees, 'degree')} in "
                t"{self.degrees_field}, not {actual_degrees} (rule L2). Give its {self.degrees_field} too: degrees of "
                t"{listing(map(describe_type, self.types), 'or')}. {Remedy('damage')} and {Remedy('restore')} "
                t"work them out.",
                self.degrees_field,
            )

    @property
    def degrees(self) -> Mapping[str, int]:
        degrees: Mapping[str, int] = getattr(self, self.degrees_field)
        return degrees

    @property
    def usable(self) -> bool:
        return self.progress == 0

    @property
    def lost_limbs(self) -> list[str]:
        return []

    def with_damage(self, damage: int, degrees: Mapping[str, int]) -> Self:
        changes: dict[str, Any] = {"damage": damage, self.degrees_field: degrees}
        return cast("Self", replace(self, **changes))


class Vehicle(Target, frozen=True, kw_only=True):
    kind, degrees_field, types = "vehicle", "failures", get_args(Failure)

    failures: Annotated[
        dict[Failure, Count], about("Degrees of failure: engine=1,mobility=2.", form_help="Degrees of failure.")
    ] = {}


class Tech(Target, frozen=True, kw_only=True):
    kind, degrees_field, types = "tech", "injuries", get_args(Injury)
    derived_fields = ("usable", "dismembered")

    pounds_per_point: Annotated[Rate, about("Pounds of materials for a point of damage.")]
    injuries: Annotated[
        dict[Injury, Count],
        about(
            "Degrees of injury: core=1,hand_arm=2.",
            form_help="Degrees of injury.",
            choice_labels=(("hand_arm", "hand/arm"),),
        ),
    ] = {}
    owner: Annotated[Name | None, about("The character it is bound to.", refers=("character",))] = None
    deactivated: Annotated[bool, about("Its owner has deactivated it.")] = False
    body_of: Annotated[Name | None, about("The character whose body it is.", refers=("character",))] = None

    @property
    def lost_limbs(self) -> list[str]:
        return [
            kind for kind, max_degree in MAX_ATTACHED_LIMB_DEGREES.items() if self.degrees.get(kind, 0) > max_degree
        ]

    @property
    def dismembered(self) -> bool:
        return bool(self.lost_limbs)


class LurAskoState(State, frozen=True, kw_only=True):
    rules: Rules = field(default_factory=Rules)
    party: Party = field(default_factory=Party)
    character: dict[Name, Character] = {}
    vehicle: dict[Name, Vehicle] = {}
    tech: dict[Name, Tech] = {}

    def __post_init__(self) -> None:
        for name, target in self.targets.items():
            if target.progress >= self.rules.repair_minutes:
                raise BadInput(
                    f"{target.kind}.{name}.progress: A repair is over in {self.rules.repair_minutes} minutes, "
                    f"so a paused one cannot have {target.progress}."
                )

    def list_notices(self, before: Self) -> tuple[str, ...]:
        """L3: report each limb that a tech has lost or regained."""
        notices = []
        for name, tech in self.tech.items():
            previously_lost = before.tech.get(name, tech).lost_limbs
            for kind, limb in LIMB_NAMES.items():
                injury = f"{describe_type(kind)} {tech.degrees.get(kind, 0)}"
                if kind in tech.lost_limbs and kind not in previously_lost:
                    notices.append(f"{name} is dismembered: at {injury}, {limb} is lost (L3).")
                elif kind in previously_lost and kind not in tech.lost_limbs:
                    notices.append(f"{name} has {limb} back: at {injury}, that limb is restored (L3).")
        return tuple(notices)

    @property
    def targets(self) -> dict[str, Vehicle | Tech]:
        return {**self.vehicle, **self.tech}

    @property
    def in_city(self) -> bool:
        return self.party.place == "city"

    def get_target(self, name: str) -> Vehicle | Tech:
        return self.vehicle.get(name) or self.tech[name]

    def get_materials(self, kind: str) -> Decimal:
        return to_decimal(getattr(self.party, f"{kind}_materials"))

    def add_materials(self, kind: str, change: Decimal) -> Self:
        return self.put(("party", f"{kind}_materials"), float(self.get_materials(kind) + change))

    def get_pounds_per_point(self, target: Target) -> Decimal:
        """L8: return the pounds of materials that one point of damage on `target` takes."""
        return to_decimal(target.pounds_per_point if isinstance(target, Tech) else self.rules.vehicle_pounds)

    def list_bodies(self, character: str) -> list[str]:
        """L12: return the techs that are the body of `character`."""
        return [name for name, tech in self.tech.items() if tech.body_of == character]
