"""A crew's repairs and the shop's as jobs, for odds."""

from bisect import bisect
from collections.abc import Hashable, Iterator
from copy import replace
from decimal import Decimal
from functools import partial
from typing import Annotated, Any

from repairbay.core.chance import Spread, mapped
from repairbay.core.commands import include_if
from repairbay.core.dice import TypedDice
from repairbay.core.errors import BadInput, Refused
from repairbay.core.fields import Name, about
from repairbay.core.jobs import Job, Step, Stop, catch_refusal
from repairbay.core.messages import CommandRemedy, Message, OptionRef, Remedy
from repairbay.core.odds_results import Suggestion
from repairbay.core.questions import AskOdds
from repairbay.core.records import to_decimal
from repairbay.core.text import counted, listing
from repairbay.core.timeline import Time
from repairbay.games.lur_asko import rules
from repairbay.games.lur_asko.moves.base import TargetName, format_pounds
from repairbay.games.lur_asko.moves.bookkeeping import Travel
from repairbay.games.lur_asko.moves.city import Buy, Shop
from repairbay.games.lur_asko.moves.repair import Repair
from repairbay.games.lur_asko.state import LurAskoState, Place, Rules, Tech


def compute_points_distribution(settings: Rules, base_tn: int, easing: int) -> Spread[int]:
    """Return the distribution of the points that one roll repairs, before the floor and the materials limit it."""
    throw, tn = rules.apply_easing(settings, base_tn, easing)
    return mapped(throw.weights(), partial(rules.compute_rolled_points, settings, tn))


def list_eligible_workers(state: LurAskoState) -> list[str]:
    """Return the characters who may take part in a repair (L1, L12), best TN first."""
    eligible = [
        name
        for name, character in state.character.items()
        if character.competence and character.kit and character.hands
    ]
    return sorted(eligible, key=lambda name: -state.character[name].tn)


class DamageReductionJob(Job):
    """A job that lowers a target's damage. Its level is the negative of the damage."""

    restock_action = "buying the materials"

    def __init__(self, state: LurAskoState, name: str) -> None:
        self._state, self._target = state, state.get_target(name)
        self._pounds_per_point = state.get_pounds_per_point(self._target)
        self.target, self.gauge, self.whole = name, "damage", 0
        self.level = self.min_level = -self._target.damage

    def uses(self, points: float, units: float) -> dict[str, float]:
        return {f"pounds of {self._target.kind} materials": points * float(self._pounds_per_point)}

    def _count_covered_points(self, coins: int = 0) -> int:
        """L8: return the points that the materials in stock cover, together with those that `coins` buy."""
        pounds = self._state.get_materials(self._target.kind) + self._compute_pounds(coins)
        return rules.compute_covered_points(pounds, self._pounds_per_point)

    def _compute_pounds(self, coins: int) -> Decimal:
        return coins * to_decimal(self._state.rules.pounds_per_coin)

    def _compute_price(self, points: int) -> int:
        """L8: return the coins that buy the materials that the party lacks for `points`."""
        shortfall = points * self._pounds_per_point - self._state.get_materials(self._target.kind)
        return rules.compute_price(self._state.rules, shortfall) if shortfall > 0 else 0

    def _refuse_restocking(self, required_coins: int, purpose: str) -> None:
        """Set `restock_refusal` if the party is in the field, or lacks `required_coins` for `purpose`."""
        coins = self._state.party.coins
        if not self._state.in_city:
            self.restock_refusal = "Only a city sells materials (rule L8)."
        elif required_coins > coins:
            self.restock_refusal = (
                f"Nothing more can be bought: {purpose} would take {counted(required_coins, 'coin')}, "
                f"and the party has {coins}."
            )

    def _enable_purchases(self, points: int) -> LurAskoState:
        """Allow purchases for up to `points`, and return the state after all of them."""
        self.buys_stock, self._purchase_points = True, points
        price = self._compute_price(points)
        state = self._state.add_materials(self._target.kind, self._compute_pounds(price))
        return state.update("party", coins=state.party.coins - price)

    def _set_first_purchase(self) -> None:
        if self.buys_stock and (price := self.compute_purchase_cost(self.level)):
            kind: Any = self._target.kind
            self.restock_move = Buy(stock=kind, pounds=float(self._compute_pounds(price)))


class RepairJob(DamageReductionJob):
    """Repeated repairs by one crew. The phase is whether a paused repair is still to be finished.

    With `restock`, the party buys enough for the best roll before each one, on the way to `goal_damage`.
    """

    def __init__(self, state: LurAskoState, move: Repair, *, restock: bool = False, goal_damage: int = 0) -> None:
        super().__init__(state, move.target)
        target = self._target
        self.move, self.phase = move, bool(target.progress)
        self.way = f"by {listing(move.by)} in {'a city' if state.in_city else 'the field'}"
        self.minutes, self.completed_minutes = state.rules.repair_minutes, target.progress
        covered_points = self._count_covered_points()
        if covered_points < target.damage - goal_damage:
            self._refuse_restocking(self._compute_price(covered_points + 1), "the materials for another point")
            if restock and not self.restock_refusal:
                points = min(target.damage - goal_damage, self._count_covered_points(state.party.coins))
                state = self._enable_purchases(points)
                covered_points = self._count_covered_points(self._compute_price(points))
        try:
            self._terms = move.validate(state)
        except Refused as error:
            self.barred = Stop(error.message)
            self.out_of_stock_reason = error.message if error.rule == "L8" else ""
            return
        self._crew = {name: state.character[name] for name in move.by}
        self._removal_order = move.resolve_removal_order(target, self._terms.repairable_types)
        self._tn = self._crew[self._terms.roller].tn
        self._roller_may_change = any(character.tn > self._tn for character in self._crew.values())
        self._tn_by_degree_count: dict[int, int] = {}
        self._snapshots = [target]  # the target at each degree count seen, most damaged first
        self.max_level = self.level + rules.compute_repaired_points(
            target.damage, target.damage, self._terms.floor, covered_points
        )
        self.notes = include_if(self._terms.crew_easing, rules.build_easing_note(state.rules))
        if self.max_level < -self._terms.floor:
            self.out_of_stock_reason = self._describe_shortage()
        if self.buys_stock:
            self._best_roll = max(compute_points_distribution(state.rules, self._tn, self._terms.crew_easing))
            self._set_first_purchase()
            self.notes += ("Before each roll, the party buys enough for its best result, as far as the coins go.",)

    def compute_purchase_cost(self, level: int) -> int:
        # A repair cannot start without the materials for one point, even if no roll can pass.
        return self._compute_price(min(level - self.level + max(self._best_roll, 1), self._purchase_points))

    def terms(self, level: int, phase: Any) -> Hashable | Stop:
        if phase:
            return self._tn, rules.compute_held_easing(self._target, self._terms.crew_easing)
        if level == self.max_level:
            floor = self._terms.floor
            return Stop(
                self.out_of_stock_reason or f"In the field, this crew cannot go below {floor} damage (rule L4)."
            )
        return self._get_roller_tn(-level) if self._roller_may_change else self._tn, self._terms.crew_easing

    def _get_roller_tn(self, damage: int) -> int:
        """L5: return the roller's TN at `damage`. With fewer degrees, a less competent member may qualify."""
        target, state = self._target, self._state
        degrees = damage // target.factor
        if degrees not in self._tn_by_degree_count:
            # Once the removal order is exhausted, continue from the nearest snapshot instead of the start.
            index = bisect(self._snapshots, -damage, key=lambda snapshot: -snapshot.damage)
            removal_order = self._removal_order
            if (target.damage // target.factor - self._snapshots[index - 1].damage // target.factor) >= len(
                removal_order
            ):
                target, removal_order = self._snapshots[index - 1], []
            repairable_types = target.degrees.keys() & self._terms.repairable_types
            snapshot = target.with_damage(
                damage, rules.compute_remaining_degrees(target, damage, repairable_types, removal_order)
            )
            self._snapshots.insert(index, snapshot)
            roller = rules.select_roller(state.rules, snapshot, self._crew, state.in_city)
            self._tn_by_degree_count[degrees] = self._crew[roller].tn
        return self._tn_by_degree_count[degrees]

    def _describe_shortage(self) -> str:
        shortfall = self._target.damage * self._pounds_per_point - self._state.get_materials(self._target.kind)
        price = counted(rules.compute_price(self._state.rules, shortfall), "coin")
        if self.buys_stock:
            coins = self._state.party.coins
            return f"The coins run out (rule L8). The whole repair's materials cost {price}, and the party has {coins}."
        return f"The materials run out (rule L8). The whole repair takes {format_pounds(shortfall)} more, for {price}."

    def check(self, terms: Any) -> Spread[Step]:
        return {
            Step(points, points > 0, False): weight
            for points, weight in compute_points_distribution(self._state.rules, *terms).items()
        }


class ShopJob(DamageReductionJob):
    """One order at a shop, as a single check that always passes.

    With `restock`, the party first buys the materials, and the order shrinks to what the coins cover.
    """

    def __init__(self, state: LurAskoState, move: Shop, *, restock: bool = False) -> None:
        super().__init__(state, move.target)
        self._points, self._rush = min(move.points or self._target.damage, self._target.damage), move.rush
        covered_points = self._count_covered_points()
        if is_short := covered_points < self._points:
            self._refuse_restocking(self._compute_bill(covered_points + 1), "the smallest order with bought materials")
            if restock and not self.restock_refusal:
                points = bisect(range(1, self._points + 1), state.party.coins, key=self._compute_bill)
                if points < self._points:
                    self.out_of_stock_reason = (
                        f"The coins run out (rule L13). The whole order and its materials cost "
                        f"{counted(self._compute_bill(self._points), 'coin')}, and the party has {state.party.coins}."
                    )
                    move, self._points = replace(move, points=points), points
                state = self._enable_purchases(points)
                self._set_first_purchase()
        self.move, self.way = move, "by a city shop" + (", rushed" if move.rush else "")
        try:
            move.play(replace(state, time=Time()), TypedDice([]))
        except Refused as error:
            self.barred = Stop(error.message)
            self.out_of_stock_reason = error.message if is_short and error.rule == "L13" else ""
        self.minutes = max(rules.count_shop_blocks(state.rules, self._points, move.rush), 1) * state.rules.shop_minutes

    def _compute_bill(self, points: int) -> int:
        """Return the shop's fee for `points`, plus the price of the materials that the party lacks for them."""
        return rules.compute_shop_fee(self._state.rules, points, self._rush) + self._compute_price(points)

    def compute_purchase_cost(self, level: int) -> int:
        return self._compute_price(self._purchase_points)

    def terms(self, level: int, phase: Any) -> Hashable | Stop:
        return None if level == self.level else Stop(self.out_of_stock_reason)

    def check(self, terms: Any) -> Spread[Step]:
        return {Step(self._points, True): 1}

    def uses(self, points: float, units: float) -> dict[str, float]:
        return {
            "coins": rules.compute_shop_fee(self._state.rules, round(points), self._rush),
            **super().uses(points, units),
        }


class Odds(AskOdds[LurAskoState], frozen=True, kw_only=True):
    """Give the odds of repeating a repair until no damage is left."""

    example = "odds Skiff --by Ilse --by Corvin --within 12h"

    target: TargetName
    by: Annotated[tuple[Name, ...], about("Who takes part.", refers=("character",))] = ()
    remove: Annotated[
        tuple[Name, ...], about("The types of failure or injury to remove first.", blank_label="Default", ordered=True)
    ] = ()
    shop: Annotated[bool, about("Ask about a city shop.")] = False
    rush: Annotated[bool, about("Ask about a shop's rushed repair.")] = False
    place: Annotated[Place | None, about("Suppose that the party were here.")] = None
    restock: Annotated[bool, about("In a city, buy the materials that run short.", prominent=True)] = False

    def job(self, state: LurAskoState) -> Job:
        if not self.place or self.place == state.party.place:
            job = self._build_local_job(state)
            if job.restock_refusal and not state.in_city and state.party.coins:
                argv = replace(self, place="city", restock=True, plot=None, format=None).to_argv()
                job.restock_refusal += Message(
                    t" For the work there, see {CommandRemedy(argv, place='city', restock='true')}."
                )
            return job
        job = self._build_local_job(state.update("party", place=self.place))
        job.detour, job.detour_caveat = Travel(place=self.place), "journey not counted"
        job.notes += (
            Message(
                t"Work in the {self.place} needs {Remedy('travel', self.place)} first. The journey is not counted."
            ),
        )
        return job

    def _build_local_job(self, state: LurAskoState) -> Job:
        if bool(self.by) == (self.shop or self.rush):
            raise BadInput(
                t"Name the crew with {OptionRef('by')}, or ask about a {OptionRef('shop')}, or see them all with "
                t"{OptionRef('compare')}."
            )
        if self.by:
            repair = Repair(target=self.target, by=self.by, remove=self.remove)
            return RepairJob(state, repair, restock=self.restock, goal_damage=self.to or 0)
        ordered_points = None if self.to is None else max(state.get_target(self.target).damage - self.to, 1)
        order = Shop(target=self.target, points=ordered_points, rush=self.rush, remove=self.remove)
        return ShopJob(state, order, restock=self.restock)

    def list_remaining_work(self, state: LurAskoState) -> Iterator[Suggestion]:
        for name, target in state.targets.items():
            if target.damage:
                yield self.suggest_comparison(name, f"{name} has {target.damage} damage.", target=name)

    def rivals(self, state: LurAskoState) -> Iterator[Odds]:
        target = state.get_target(self.target)
        owner = isinstance(target, Tech) and not target.deactivated and target.owner
        # An owner who cannot take part must deactivate the tech, as the refusal of any other crew says (L11).
        required_workers = [owner] if owner and owner in list_eligible_workers(state) else []

        def is_eligible(name: str) -> bool:
            return not catch_refusal(
                Repair(target=self.target, by=tuple(dict.fromkeys([*required_workers, name]))).validate_crew, state
            )

        # One ineligible participant makes a whole crew illegal. If all are, they remain so that the reason is shown.
        workers = list(filter(is_eligible, list_eligible_workers(state))) or list_eligible_workers(state)
        # The full crew has the best roller, and the most competent worker.
        leaders = [
            *required_workers,
            *workers[:1],
            *sorted(workers, key=lambda name: -state.character[name].competence)[:1],
        ]
        full_crew = list(dict.fromkeys([*leaders, *workers]))[: state.rules.max_crew]
        crews = [self.by, full_crew, *(full_crew[:size] for size in range(len(full_crew) - 1, 1, -1))]
        crews += [list(dict.fromkeys([*required_workers, name])) for name in workers]
        base_query = replace(self, by=(), shop=False, rush=False)
        if self.place != "field":
            yield replace(base_query, place="city", shop=True)
            yield replace(base_query, place="city", rush=True)
        if not self.place and not state.in_city and full_crew:
            yield replace(base_query, place="city", by=tuple(full_crew))
        yield from (
            replace(base_query, by=crew) for crew in {frozenset(crew): tuple(crew) for crew in crews if crew}.values()
        )
