"""Items, characters, the party's stock and settings."""

from copy import replace
from typing import Annotated, Any, ClassVar, Literal, Self

from msgspec import Meta, field

from repairbay.core.fields import Count, Duration, Modifier, Name, about
from repairbay.core.records import FieldConflictError, Record
from repairbay.core.state import State
from repairbay.core.text import find_name
from repairbay.games.chronology.attributes import Attribute, CurrentScore, compute_current_score, compute_full_reserve

Score = Annotated[int, Meta(ge=-10, le=10)]


class Rules(Record, frozen=True):
    untrained_skill: Annotated[Modifier, about("What a missing skill counts as.", source="game", rule="C4")] = -10
    check_minutes: Annotated[Duration, about("How long a repair check takes.", rule="C4")] = 60
    restore_base: Annotated[Count, about("Points restored, before the check's total.", rule="C4")] = 10
    tool_penalty: Annotated[Modifier, about("Taken off the check for missing tools.", rule="C6")] = 4
    parts_per_repair: Annotated[Count, about("Parts that a success uses.", rule="C7")] = 1
    resources_per_part: Annotated[Count, about("Resources that make one part.", rule="C8")] = 2
    fabricate_minutes: Annotated[Duration, about("How long one part takes to make.", rule="C8")] = 60

    def __post_init__(self) -> None:
        # The rule is spoken of as "−4", so either sign means a penalty.
        self.initialize_field("tool_penalty", abs(self.tool_penalty))


class Party(Record, frozen=True):
    resources: Annotated[Count, about("Raw resources.")] = 0
    parts: Annotated[dict[Name, Count], about("Parts by kind: standard=4,lens=1.", form_help="Parts by kind.")] = {}
    tools: Annotated[tuple[Name, ...], about("The tools that the party has, or that the item needs.")] = ()


class Character(Record, frozen=True):
    ingenuity: Annotated[Modifier, about("Ingenuity score.", form_help="")] = 0
    skills: Annotated[
        dict[Name, Modifier], about("Trained skills: repair=2,electronics=0.", form_help="Trained skills.")
    ] = {}


class Item(Record, frozen=True):
    derived_fields: ClassVar[tuple[str, ...]] = ("current",)

    scores: Annotated[
        dict[Attribute, Score], about("Its attributes: speed=2,strength=10.", form_help="Its attributes.")
    ]
    reserves: Annotated[
        dict[Attribute, Count],
        about(
            "Current reserves: speed=96. Each starts full.", form_help="Current reserves. Each starts full.", gauge=True
        ),
    ] = {}
    skill: Annotated[Name, about("The skill that repairs it.")] = "repair"
    trained_only: Annotated[bool, about("Only someone with that skill may try.")] = False
    difficulty: Annotated[Modifier, about("Taken off the check.")] = 0
    tools: Annotated[tuple[Name, ...], about("The tools that its repair needs.")] = ()
    without_tools: Annotated[Literal["harder", "impossible", "risky"], about("A repair without them.")] = "harder"
    part: Annotated[Name, about("The kind of part that it takes.")] = "standard"
    references: Annotated[
        tuple[Name, ...], about("References or experts, one of which must be consulted.", may_refer=("character",))
    ] = ()

    def __post_init__(self) -> None:
        for attribute, reserve in self.reserves.items():
            if attribute not in self.scores:
                raise FieldConflictError(f"It has a {attribute} reserve, but no {attribute} in its scores.", "reserves")
            if reserve > (maximum := self.get_full_reserve(attribute)):
                raise FieldConflictError(
                    f"Its {attribute} reserve is {reserve}, but its score allows {maximum} (rule C1).", "reserves"
                )
        self.initialize_field(
            "reserves",
            {attribute: self.reserves.get(attribute, self.get_full_reserve(attribute)) for attribute in self.scores},
        )

    def apply_edits(self, changes: dict[str, Any]) -> Item:
        """Apply `changes`. An unedited reserve follows its score: it is removed with it, stays full, or is clamped."""
        scores = changes.get("scores", self.scores)
        reserves = dict(changes.get("reserves", self.reserves))
        for attribute, old_reserve in self.reserves.items():
            if reserves.get(attribute) != old_reserve or scores.get(attribute) == self.scores[attribute]:
                continue
            if (
                attribute not in scores
                or old_reserve == self.get_full_reserve(attribute)
                or old_reserve > compute_full_reserve(scores[attribute])
            ):
                del reserves[attribute]
        return replace(self, **{**changes, "reserves": reserves})

    def get_full_reserve(self, attribute: Attribute) -> int:
        return compute_full_reserve(self.scores[attribute])

    @property
    def current(self) -> dict[Attribute, CurrentScore]:
        return {attribute: compute_current_score(reserve) for attribute, reserve in self.reserves.items()}


class ChronologyState(State, frozen=True, kw_only=True):
    rules: Rules = field(default_factory=Rules)
    party: Party = field(default_factory=Party)
    character: dict[Name, Character] = {}
    item: dict[Name, Item] = {}

    def list_notices(self, before: Self) -> tuple[str, ...]:
        """C5: report each item whose last reference is gone."""
        return tuple(
            f"{name} can now be repaired without consulting a reference or expert."
            for name, item in self.item.items()
            if not item.references and name in before.item and before.item[name].references
        )

    def resolve_part_kind(self, kind: str) -> str:
        """Return `kind` as the party's stock spells it, or unchanged if it is not in stock."""
        return find_name(kind, self.party.parts) or kind

    @property
    def part_kinds(self) -> list[str]:
        return sorted({self.resolve_part_kind(item.part) for item in self.item.values()} | set(self.party.parts))

    def get_part_count(self, kind: str) -> int:
        return self.party.parts.get(self.resolve_part_kind(kind), 0)
