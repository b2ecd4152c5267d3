"""The commands `plan` and `auto`, and the `Brief` from which a game builds its `Workshop`."""

from collections.abc import Callable, Iterable, Mapping
from copy import replace
from typing import Annotated, Any, ClassVar, NamedTuple, Self, cast

from msgspec import Meta, Struct, defstruct

from repairbay.core import limits
from repairbay.core.builtin_commands.time_moves import require_clock
from repairbay.core.commands import include_if
from repairbay.core.errors import BadInput
from repairbay.core.fields import Count, Elapsed, Field, Name, about
from repairbay.core.form_spec import FormSpec
from repairbay.core.limit_text import describe_check_limit, describe_time_limit
from repairbay.core.messages import OptionRef
from repairbay.core.plan_results import Aim, Plan, Run
from repairbay.core.questions import CheckCount, Query
from repairbay.core.resources import ResourceKey as ResourceKey
from repairbay.core.resources import find_resource, label_resources
from repairbay.core.state import State
from repairbay.core.text import counted, find_name, listing, match_choice, require_name
from repairbay.core.units import ANY_KIND, WORKER_KIND, index_units_by_label
from repairbay.core.workshop import Workshop

DEFAULT_MIN_PERCENT = 95  # the success probability that the aim "cheapest" must keep, unless `enough` is set
AIM_LABELS = (
    ("whole", "Everything whole"),
    ("most", "Most restored"),
    ("cheapest", "Least spent"),
    ("soonest", "Least time"),
)
_UNIT_NOUN = "unit to mend called"  # completes the message for an unknown name


class PlanQueryBase[R](Query[Any, R], frozen=True, kw_only=True):
    """The options that `plan` and `auto` share. `planning` sets the class variables for each game."""

    build_workshop: ClassVar[Callable[[Any, Brief], Workshop]]
    # The sources of `list_suggestions`. A game that omits them gets no menus for `to` and `keep`.
    list_gauges: ClassVar[Callable[[Any], Iterable[Gauge]] | None] = None
    list_resources: ClassVar[Callable[[Any], Mapping[ResourceKey, float]] | None] = None

    checks: Annotated[
        CheckCount | None,
        about(
            "The attempts for each machine.",
            form_help="The attempts for each machine. By default, those that are left.",
            attempts=True,
            requires_no_clock=True,
        ),
    ] = None
    aim: Annotated[
        Aim,
        about(
            "The best chance of all whole, the most restored, the least spent, or the least time.",
            prominent=True,
            choice_labels=AIM_LABELS,
        ),
    ] = "whole"
    enough: Annotated[
        Annotated[float, Meta(ge=1, le=100)] | None,
        about("Find the cheapest plan with this chance, in percent. When the aim is to spend least, 95 by default."),
    ] = None
    only: Annotated[tuple[Name, ...], about("Mend only these.", refers=(ANY_KIND,))] = ()
    to: Annotated[
        dict[Name, Count], about("Levels short of whole: NAME=N, or NAME.GAUGE=N.", form_help="Levels short of whole.")
    ] = {}
    keep: Annotated[
        dict[Name, Count], about("Stock to hold back, such as coins=50 or spares=1.", form_help="Stock to hold back.")
    ] = {}
    without: Annotated[tuple[Name, ...], about("Workers to leave out.", refers=(WORKER_KIND,))] = ()
    think: Annotated[
        Annotated[float, Meta(ge=0, le=limits.MAX_THINK_SECONDS)],
        about("Roughly the seconds allowed to find the plan.", gm_only=True),
    ] = 3.0
    until: Annotated[
        Elapsed | None,
        about("The time on the campaign's clock to finish by. Work does not move it.", requires_clock=True),
    ] = None
    attempts: Annotated[
        dict[Name, CheckCount],
        about(
            "The attempts for single machines, such as NAME=N.",
            label="attempts by machine",
            form_help="The attempts for single machines.",
            requires_no_clock=True,
        ),
    ] = {}
    price: Annotated[
        Annotated[float, Meta(ge=0, le=1)] | None,
        about("To continue a cheapest plan: the chance that one coin, spare or part is worth. The plan supplies it."),
    ] = None

    @classmethod
    def list_suggestions(cls, field: Field, state: State) -> list[str]:
        """Return the values that `field` can take in `state`. For a dict field, they are its keys."""
        if field.name == "keep" and cls.list_resources:
            amounts = cls.list_resources(state)
            return [label for label, key in label_resources(amounts).items() if amounts[key]]
        if field.name in ("only", "to", "attempts") and cls.list_gauges:
            units = _group_by_unit(cls.list_gauges(state))
            gauges = [gauge for gauges in units.values() for gauge in gauges if gauge.needs_work]
            if field.name == "to":
                return [gauge.unit if len(units[gauge.unit]) == 1 else f"{gauge.unit}.{gauge.name}" for gauge in gauges]
            return list(_group_by_unit(gauges))
        return super().list_suggestions(field, state)

    @property
    def has_limit(self) -> bool:
        """Whether the query overrides the campaign's limit."""
        return bool(self.attempts) or any(limit is not None for limit in (self.within, self.until, self.checks))

    def validate_limit(self, state: State) -> None:
        super().validate_limit(state)
        if self.until is not None:
            require_clock(state)
            if self.within is not None:
                raise BadInput(t"Give either {OptionRef('within')} or {OptionRef('until')}, not both.")

    def apply_limit(self, state: State) -> State:
        """Return `state` with this query's limit as its deadline. A plan with a limit assumes no battle."""
        if not state.has_clock:
            return state.update("time", battle=False) if self.has_limit and not isinstance(self, Auto) else state
        if self.checks is not None or self.attempts:
            raise BadInput(t"In a game with a clock, a plan's limit is a time. Give {OptionRef('within')}.")
        time = state.time
        deadline = self.until if self.within is None else time.clock + self.within
        if time.deadline is not None and (deadline is None or (isinstance(self, Auto) and time.deadline <= deadline)):
            return state
        # `until` continues a plan, so workers who have not had their step yet keep the time that they have left.
        time = time.synchronize_workers() if self.until is None else time
        return replace(state, time=replace(time, deadline=deadline, battle=False))

    def shorten_horizon(self, period_count: int) -> Self:
        """Return this query with `checks` and each value of `attempts` reduced by `period_count`, down to 0."""
        attempts = {name: max(limit - period_count, 0) for name, limit in self.attempts.items()}
        checks = self.checks and max(self.checks - period_count, 0)
        return cast(Self, replace(self, checks=checks, attempts=attempts))

    def describe_limit(self, state: State, workshop: Workshop) -> str:
        """Describe the horizon of `workshop`. `state` is the campaign's own, before `apply_limit`."""
        if state.has_clock:
            time = state.time
            return describe_time_limit(
                within=self.within, until=self.until, deadline=time.deadline, in_battle=time.battle
            )
        if self.attempts:
            counts = [f"{counted(count, 'attempt')} for {name}" for name, count in self.attempts.items()]
            has_others = any(not find_name(track.name, self.attempts) for track in workshop.tracks)
            default = "those that are left" if self.checks is None else self.checks
            return "in " + listing([*counts, *include_if(has_others, f"{default} for each other machine")])
        if self.checks is None and workshop.schedule.horizon != 1:
            return "with the attempts that are left"
        return f"{describe_check_limit(1 if self.checks is None else self.checks, has_clock=False)} each"


class PlanQuery(PlanQueryBase[Plan], frozen=True, kw_only=True):
    """Find the best way for the party to spend its downtime."""

    verb = "plan"

    playbook: Annotated[
        bool, about("Add a few rules for each worker, to follow for the whole downtime without asking again.")
    ] = False


class Auto(PlanQueryBase[Run], frozen=True, kw_only=True):
    """Play the plan out with the program's dice. One undo takes it all back."""

    verb = "auto"
    form_spec = FormSpec(title="Play it out")

    max_checks: Annotated[int, Meta(ge=1, le=limits.MAX_AUTO_CHECKS), about("Stop after this many checks.")] = 200


def planning(
    describe: Callable[[Any, Brief], Workshop],
    example: str,
    list_gauges: Callable[[Any], Iterable[Gauge]] | None = None,
    list_resources: Callable[[Any], Mapping[ResourceKey, float]] | None = None,
    **options: object,
) -> list[type[PlanQueryBase[Any]]]:
    """Create a game's `plan` and `auto` commands.

    `describe` builds the `Workshop` from a state and a `Brief`. `example` holds sample arguments for the help.
    `list_gauges` and `list_resources` take a state, and return what the game passes to `Brief.goals` and
    `Brief.subtract_reserves`. `options` maps the name of each extra option to its help text, for a boolean switch, or
    to its type, such as `Annotated[Duration | None, about(...)]`, for an option whose default is None.
    """
    functions: dict[str, Any] = {
        "build_workshop": describe,
        "list_gauges": list_gauges,
        "list_resources": list_resources,
    }
    methods = {name: staticmethod(function) for name, function in functions.items() if function}
    fields: Any = [
        (name, Annotated[bool, about(declaration)], False)
        if isinstance(declaration, str)
        else (name, declaration, None)
        for name, declaration in options.items()
    ]
    commands: list[Any] = []
    for base in (PlanQuery, Auto):
        namespace = {**methods, "example": f"{base.verb} {example}", "__doc__": base.__doc__}
        commands.append(defstruct(base.__name__, fields, bases=(base,), namespace=namespace, kw_only=True))
    return commands


class Gauge(NamedTuple):
    """A quantity of a unit that a plan can restore, and that `only` and `to` can name."""

    unit: str
    name: str
    level: int  # negated if less is better, as in a `Job`
    maximum: int  # the level when undamaged; 0 if `level` is negated
    has_other_damage: bool = False  # damage that `level` does not show, such as a lost part

    @property
    def needs_work(self) -> bool:
        return self.level < self.maximum or self.has_other_damage


class Brief(Struct, frozen=True):
    """The specification of a planning problem: the query `asked`, and the planner's adjustments to it.

    The state that a game receives with it already has the query's limit as its deadline.
    """

    asked: PlanQueryBase[Any]
    maximizes_restoration: bool = False  # the objective is the points restored, and not the success probability
    horizon_extension: int = 0  # extra periods, in a game with no clock
    allows_spending: bool = True  # of the cost resource

    def build_workshop(self, state: State) -> Workshop:
        return type(self.asked).build_workshop(state, self)

    def is_enabled(self, switch: str) -> bool:
        """Return the value of `switch`, one of the options that the game passed to `planning`."""
        return bool(self.get_option(switch))

    def get_option(self, name: str) -> Any:
        """Return the value of the option `name` that the game passed to `planning`, or None if it is not given."""
        return getattr(self.asked, name)

    def goals(self, gauges: Iterable[Gauge]) -> dict[Gauge, int]:
        """Return the goal level of each of `gauges` that `only` and `to` select, including goals already met."""
        query, units = self.asked, _group_by_unit(gauges)
        names = [part for name in query.only for part in ([name] if find_name(name, units) else name.split(","))]
        selected = [require_name(name, units, _UNIT_NOUN) for name in names] or units
        goals = {gauge: gauge.maximum for unit in selected for gauge in units[unit]}
        for key, level in query.to.items():
            gauge = _resolve_gauge(key, units)
            if level > gauge.maximum > 0:
                raise BadInput(f"{level} is past whole. {gauge.unit}'s {gauge.name} goes up to {gauge.maximum}.")
            goals[gauge] = level if gauge.maximum else -level
        return goals

    def subtract_reserves[K: ResourceKey, N: float](self, amounts: Mapping[K, N]) -> dict[K, N]:
        """Return `amounts` less what `keep` reserves, down to 0."""
        reserves = {find_resource(name, amounts): count for name, count in self.asked.keep.items()}
        remaining: dict[K, float] = {key: amount - reserves.get(key, 0) for key, amount in amounts.items()}
        return {key: cast(N, max(amount, 0)) for key, amount in remaining.items()}

    def compute_attempt_limits(self, state: State, remaining: Mapping[str, int]) -> dict[str, int]:
        """Return each unit's horizon in a game with no clock. `remaining` holds its attempts left in `state`."""
        query, units = self.asked, index_units_by_label(state)
        overrides = {require_name(name, units, _UNIT_NOUN): count for name, count in query.attempts.items()}
        counts = {
            name: overrides.get(name, count if query.checks is None else query.checks)
            for name, count in remaining.items()
        }
        if isinstance(query, Auto):
            return {name: min(count, remaining[name]) for name, count in counts.items()}
        if not query.has_limit and (state.time.battle or not any(remaining.values())):
            counts = dict.fromkeys(remaining, 1)
        return {name: count + self.horizon_extension for name, count in counts.items()}


def _group_by_unit(gauges: Iterable[Gauge]) -> dict[str, list[Gauge]]:
    units: dict[str, list[Gauge]] = {}
    for gauge in gauges:
        units.setdefault(gauge.unit, []).append(gauge)
    return units


def _resolve_gauge(key: str, units: Mapping[str, list[Gauge]]) -> Gauge:
    """Return the gauge that `key` names: UNIT.GAUGE, or UNIT if at most one of its gauges is damaged."""
    unit, _, name = (key, "", "") if find_name(key, units) or "." not in key else key.rpartition(".")
    gauges = {gauge.name: gauge for gauge in units[require_name(unit, units, _UNIT_NOUN)]}
    if name:
        return gauges[match_choice(name, gauges, "gauge")]
    damaged = [gauge for gauge in gauges.values() if gauge.level < gauge.maximum] or list(gauges.values())[:1]
    if len(damaged) > 1:
        raise BadInput(f"Say which: {listing((f'{gauge.unit}.{gauge.name}' for gauge in damaged), 'or')}.")
    return damaged[0]
