"""What a city sells: materials and repairs."""

from copy import replace
from typing import Annotated, Literal

from repairbay.core.commands import Move, Outcome, include_if
from repairbay.core.dice import Dice
from repairbay.core.durations import format_duration
from repairbay.core.errors import Refused
from repairbay.core.fields import Positive, about
from repairbay.core.messages import Message, OptionRef, Remedy, join_list
from repairbay.core.records import to_decimal
from repairbay.core.text import counted, format_number
from repairbay.games.lur_asko import rules
from repairbay.games.lur_asko.moves.base import DamageReduction, LurAskoOutcome, format_materials_working, format_pounds
from repairbay.games.lur_asko.state import LurAskoState, Rate


def _require_city(state: LurAskoState, rule: str, service: str) -> None:
    state.time.require_peace("trading")
    if not state.in_city:
        raise Refused(
            rule, t"Only a city has {service}, and the party is in the field. {Remedy('travel', 'city')} first."
        )


class Buy(Move[LurAskoState], frozen=True, kw_only=True):
    """Buy repair materials in a city."""

    verb, group, example = "buy", "work", "buy vehicle 40"

    stock: Annotated[Literal["vehicle", "tech"], about("Which materials.", positional=True)]
    pounds: Annotated[Rate, about("How many pounds.", positional=True)]

    def play(self, state: LurAskoState, dice: Dice) -> LurAskoOutcome:
        _require_city(state, "L8", "materials for sale")
        weight = to_decimal(self.pounds)
        coins = state.party.coins
        pounds_per_coin = to_decimal(state.rules.pounds_per_coin)
        price = rules.compute_price(state.rules, weight)
        if price > coins:
            raise Refused(
                "L8",
                f"The price of {format_pounds(weight)} is {counted(price, 'coin')}. "
                f"The party has {coins}, which buys {format_pounds(coins * pounds_per_coin)}.",
            )
        return Outcome(
            state.add_materials(self.stock, weight).update("party", coins=coins - price),
            f"The party buys {format_pounds(weight)} of {self.stock} materials.",
            (
                f"Price: {format_pounds(weight)} at {format_number(float(pounds_per_coin))} a coin "
                f"= {counted(price, 'coin')}",
            ),
            rulings=include_if(price * pounds_per_coin != weight, "The price rounds up (L8)."),
        )


class Shop(DamageReduction, frozen=True, kw_only=True):
    """Pay a city shop for a repair, with no roll."""

    verb, group, example = "shop", "work", "shop Skiff --rush"

    points: Annotated[Positive | None, about("Repair only this much damage.")] = None
    rush: Annotated[bool, about("Pay more for a faster repair.")] = False

    def play(self, state: LurAskoState, dice: Dice) -> LurAskoOutcome:
        _require_city(state, "L13", "a shop")
        target, settings = state.get_target(self.target), state.rules
        if not target.damage:
            pause_hint = (
                Message(t" Finish its paused repair with {Remedy('repair', self.target)}.") if target.progress else ""
            )
            raise Refused("G4", t"{self.target} has no damage.{pause_hint}")
        self.require_access(target, crew=())
        points = min(self.points or target.damage, target.damage)
        fee = rules.compute_shop_fee(settings, points, self.rush)
        blocks = rules.count_shop_blocks(settings, points, self.rush)
        self._require_payment(state, points, fee)
        work = state.time.book(
            f"the shop's repair of {self.target}",
            blocks * settings.shop_minutes,
            target=self.target,
            after=self.get_body_free_time(state),
        )
        next_state = self.apply_repair(state, work, points, target.degrees)
        next_state = next_state.update("party", coins=state.party.coins - fee)
        speed, pounds_per_point = rules.compute_shop_speed(settings, self.rush), state.get_pounds_per_point(target)
        working = (
            f"Fee: {points} × {rules.compute_shop_fee(settings, 1, self.rush)} = {counted(fee, 'coin')}",
            format_materials_working(points, pounds_per_point),
            f"Speed: {speed} points a block of {format_duration(settings.shop_minutes)}, so {counted(blocks, 'block')}",
        )
        rulings = (
            *include_if(points % speed, "A shop's time comes in whole blocks (L13)."),
            *include_if(target.progress, "The shop takes over the paused repair, which ends it (L13)."),
            *self.list_degree_rulings(target, next_state.get_target(self.target)),
        )
        return Outcome(
            next_state, f"The shop repairs {points} damage on {self.target}.", working, work, rulings=rulings
        )

    def truncate_work(self, state: LurAskoState, minutes: int) -> Shop | None:
        """G2: return the order for the blocks finished within `minutes`, or None if there are none."""
        points = minutes // state.rules.shop_minutes * rules.compute_shop_speed(state.rules, self.rush)
        return replace(self, points=min(points, self.points or points)) if points else None

    def _require_payment(self, state: LurAskoState, points: int, fee: int) -> None:
        target = state.get_target(self.target)
        required_pounds = points * state.get_pounds_per_point(target)
        coin_shortfall, material_shortfall = fee - state.party.coins, required_pounds - state.get_materials(target.kind)
        shortfalls = [counted(coin_shortfall, "coin")] if coin_shortfall > 0 else []
        if material_shortfall > 0:
            price = counted(rules.compute_price(state.rules, material_shortfall), "coin")
            buy_command = Remedy("buy", target.kind, format_number(float(material_shortfall)))
            shortfalls.append(Message(t"{format_pounds(material_shortfall)}, which cost {price} with {buy_command}"))
        if shortfalls:
            raise Refused(
                "L13",
                t"Repairing {points} damage takes {counted(fee, 'coin')} and {format_pounds(required_pounds)} of "
                t"{target.kind} materials. The party is short of {join_list(shortfalls)}. For a smaller order, "
                t"give {OptionRef('points')}.",
            )
