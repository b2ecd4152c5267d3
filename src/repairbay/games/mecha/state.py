"""Machines, their pilots and weapons, salvage and settings."""

from collections import Counter
from copy import replace
from typing import Annotated, Any, ClassVar, Literal, Self

from msgspec import Meta, field

from repairbay.core.errors import BadInput
from repairbay.core.fields import FULL, Count, Modifier, Name, Positive, Text, about
from repairbay.core.messages import Remedy
from repairbay.core.records import Record
from repairbay.core.state import State

Part = Literal["head", "left_arm", "right_arm", "left_leg", "right_leg"]
Percent = Annotated[int, Meta(ge=1, le=100)]


class Rules(Record, frozen=True):
    mechanics_target: Annotated[
        Modifier, about("The total that passes the Mechanics check.", source="page", rule="M2")
    ] = 10
    max_assistants: Annotated[Count, about("How many can assist the Repair roll.", source="page", rule="M3")] = 2
    assist_minimum: Annotated[Modifier, about("The least that an assistant adds.", source="page", rule="M3")] = 1
    middle_from: Annotated[Modifier, about("The lowest total of the middle band.", source="page", rule="M4")] = 10
    high_from: Annotated[Modifier, about("The lowest total of the high band.", source="page", rule="M4")] = 16
    low_percent: Annotated[Percent, about("What the low band restores.", source="page", rule="M4")] = 10
    middle_percent: Annotated[Percent, about("What the middle band restores.", source="page", rule="M4")] = 15
    high_percent: Annotated[Percent, about("What the high band restores.", source="page", rule="M4")] = 20
    critical_percent: Annotated[Percent, about("What a critical restores.", source="page", rule="M4")] = 40
    percent_of: Annotated[
        Literal["maximum", "missing"], about("The durability that the percentage is taken of.", rule="M4")
    ] = "maximum"
    salvage_penalty: Annotated[
        Count, about("Taken off the Mechanics check to attach a limb.", source="page", rule="M5")
    ] = 2
    salvage_percent: Annotated[
        Percent, about("The share of the repair left after attaching a limb.", source="page", rule="M5")
    ] = 50
    salvage_heads: Annotated[bool, about("A salvaged head can be attached.", rule="M5")] = False
    restore_percent: Annotated[
        Percent, about("The share of the repair left after restoring parts.", source="page", rule="M7")
    ] = 50

    def __post_init__(self) -> None:
        if self.middle_from > self.high_from:
            raise BadInput(
                f"The middle band starts at {self.middle_from}, which is above the high band's {self.high_from}."
            )


class Party(Record, frozen=True):
    transport: Annotated[bool, about("An allied transport is present.")] = False
    depot: Annotated[bool, about("A supply depot is at hand.")] = False
    crew: Annotated[Modifier, about("The hangar crew's Mechanics modifier.")] = 2


class Character(Record, frozen=True):
    mechanics: Annotated[Modifier, about("Mechanics modifier.", form_help="")] = 0


class Weapon(Record, frozen=True):
    max_ammo: Annotated[Count, about("A full load. 0 if it uses none.")] = 0
    ammo: Annotated[Count, about("Ammunition left. Starts full.")] = FULL
    destroyed: Annotated[bool, about("It is destroyed.")] = False

    def __post_init__(self) -> None:
        self.settle_gauge("ammo", "max_ammo")


class Machine(Record, frozen=True):
    pilot: Annotated[Name, about("Who pilots it.", refers=("character",))]
    max_durability: Annotated[Positive, about("Maximum durability.")]
    durability: Annotated[Count, about("Current durability. Starts full.")] = FULL
    lost: Annotated[tuple[Part, ...], about("The parts that it has lost.")] = ()
    attempts: Annotated[Count, about("Repair attempts left.")] = 1
    docked: Annotated[bool, about("It is in the hangar.")] = False
    issues: Annotated[tuple[Text, ...], about("Incompatibilities from salvaged limbs.")] = ()
    weapon: dict[Name, Weapon] = {}
    limb_issues: Annotated[dict[Part, Text], about("The issue that goes when each salvaged limb is lost.")] = {}

    def __post_init__(self) -> None:
        self.settle_gauge("durability", "max_durability")
        self.initialize_field("lost", tuple(dict.fromkeys(self.lost)))
        if self.limb_issues:
            self._reconcile_issues()

    def _reconcile_issues(self) -> None:
        """M5: make `issues` list the issue of each attached limb, and drop that of each lost one."""
        linked = {part: issue for part, issue in self.limb_issues.items() if issue}
        issues = [*self.issues, *(Counter(linked.values()) - Counter(self.issues)).elements()]
        for part in self.lost:
            if part in linked:
                issues.remove(linked.pop(part))
        self.initialize_field("issues", tuple(issues))
        self.initialize_field("limb_issues", linked)

    def apply_edits(self, changes: dict[str, Any]) -> Machine:
        """Keep `issues` and `limb_issues` consistent when `changes` rewords or deletes an issue in only one."""
        issues, linked = list(changes.get("issues", self.issues)), dict(changes.get("limb_issues", self.limb_issues))
        unclaimed = Counter(issues)
        # An issue replaced at the same index by new text has been reworded.
        reworded = {old: new for old, new in zip(self.issues, issues, strict=False) if new not in self.issues}
        for part, old in self.limb_issues.items():
            if linked.get(part) == old:
                linked[part] = old if unclaimed[old] > 0 else reworded.pop(old, "")
                unclaimed[old] -= 1
            elif linked.get(part) and linked[part] not in issues and old in issues:
                issues[issues.index(old)] = linked[part]
        return replace(self, **{**changes, "issues": tuple(issues), "limb_issues": linked})


class Salvage(Record, frozen=True):
    part: Annotated[Part, about("The place where it goes.")]
    issue: Annotated[Text, about("The incompatibility that it brings.")] = ""


class MechaState(State, frozen=True, kw_only=True):
    has_clock: ClassVar[bool] = False

    rules: Rules = field(default_factory=Rules)
    party: Party = field(default_factory=Party)
    character: dict[Name, Character] = {}
    machine: dict[Name, Machine] = {}
    salvage: dict[Name, Salvage] = {}

    def _find_unlinked_issues(self, before: Self) -> list[str]:
        """M5: return each machine that has lost a part while it has an issue that is linked to no limb."""
        return [
            name
            for name, machine in self.machine.items()
            if set(machine.lost) - set(before.machine.get(name, machine).lost)
            and len(machine.issues) > len(machine.limb_issues)
        ]

    def list_notices(self, before: Self) -> tuple[str, ...]:
        return tuple(
            f"{name} has an issue that is linked to no limb. If it came with the lost part, take it off."
            for name in self._find_unlinked_issues(before)
        )

    def list_remedies(self, before: Self) -> tuple[tuple[str, Remedy], ...]:
        return tuple(
            (f"To change {name}'s issues", Remedy("edit", name)) for name in self._find_unlinked_issues(before)
        )

    def reset_for_battle(self) -> MechaState:
        """M1: give each docked machine one attempt, and every other machine none."""
        return replace(
            self,
            machine={name: replace(machine, attempts=int(machine.docked)) for name, machine in self.machine.items()},
        )
