"""Hummel Quest's decisions: who repairs whom, which spare goes where, who unwinds and who sleeps."""

from itertools import count
from math import gcd

from repairbay.core.commands import include_if
from repairbay.core.planning import Brief, Gauge
from repairbay.core.resources import ResourceKey
from repairbay.core.text import find_name
from repairbay.core.workshop import (
    MAX_CANDIDATE_WORKERS,
    SOME_WORKERS,
    WHOLE_PERIODS,
    OmittedChoice,
    Schedule,
    Workshop,
)
from repairbay.games.hummel.moves.rest import Unwind
from repairbay.games.hummel.planning.repair_actions import RepairActionBuilder
from repairbay.games.hummel.planning.resource_allocation import SPARES, build_resources
from repairbay.games.hummel.planning.rest_actions import RestActionBuilder
from repairbay.games.hummel.state import HummelState, Spares


def list_gauges(state: HummelState) -> list[Gauge]:
    return [
        gauge
        for name, tank in state.tank.items()
        for gauge in (Gauge(name, "DT", tank.dt, tank.max_dt), Gauge(name, "OST", tank.ost, tank.max_ost))
    ]


def list_resources(state: HummelState) -> dict[ResourceKey, int]:
    """Return the count of all spares together, and of each lot."""
    lots: dict[ResourceKey, int] = {("lot", name): lot.count for name, lot in state.spares.items()}
    return {"spares": sum(lots.values()), **lots}


def build_workshop(state: HummelState, brief: Brief) -> Workshop:
    """Return one track for each DT and each OST below its goal. A period is one repair, if there are any to do."""
    goals = {gauge: goal for gauge, goal in brief.goals(list_gauges(state)).items() if gauge.level < goal}
    dt_goals = {gauge.unit: goal for gauge, goal in goals.items() if gauge.name == "DT"}
    ost_goals = {gauge.unit: goal for gauge, goal in goals.items() if gauge.name == "OST"}
    settings, is_noisy = state.rules, brief.is_enabled("noisy")
    period_minutes = settings.repair_minutes if dt_goals else gcd(settings.unwind_minutes, settings.sleep_minutes)
    schedule = Schedule.of(state.time, period_minutes)
    resources = build_resources(state, dt_goals, brief.subtract_reserves(list_resources(state)))
    repairs = RepairActionBuilder(state, brief, schedule, dt_goals, resources)
    tracks = [repairs.build_track(name) for name in dt_goals]
    for name, goal in ost_goals.items():
        tracks.append(RestActionBuilder(state, Unwind(tank=name, noisy=is_noisy), goal, schedule).build_track())

    omissions: dict[OmittedChoice, str] = {}  # each with its cause
    if ost_goals and (period_minutes % settings.unwind_minutes or settings.sleep_minutes % period_minutes):
        omissions[WHOLE_PERIODS] = "with these settings, rest does not fit evenly between repairs"
    elif ost_goals and dt_goals and brief.asked.aim == "soonest":
        omissions[WHOLE_PERIODS] = "time is counted in whole repairs, though unwinding can end between them"
    if dt_goals and len(repairs.workers) > MAX_CANDIDATE_WORKERS:
        omissions[SOME_WORKERS] = "each tank is offered only some of the workers"
    lacks_workers = dt_goals and not any(state.tank[name].dt for name in repairs.workers)
    return Workshop(
        schedule,
        tracks,
        resources,
        prices={SPARES: 1} if resources else {},
        is_separable=not dt_goals,
        loose=next(iter(omissions.values()), ""),
        not_considered=tuple(omissions),
        sensitivity_cases=[("one more spare part", _add_spare(state, brief, tuple(dt_goals)))] if dt_goals else [],
        notes=include_if(lacks_workers, "No tank is left to do repairs. One at 0 DT does none, by our ruling (H2)."),
    )


def _add_spare(state: HummelState, brief: Brief, fits: tuple[str, ...]) -> HummelState:
    """Return `state` with one more spare for the tanks `fits`. An existing lot avoids another state dimension."""
    for name, lot in () if brief.asked.keep else state.spares.items():
        if set(fits) <= set(lot.fits):
            return state.update("spares", name, count=lot.count + 1)
    names = (f"extra {number}" for number in count())
    return state.put(("spares", next(name for name in names if not find_name(name, state.spares))), Spares(fits=fits))
