"""The DT tracks. A track state is (DT, 0): the level and phase of a repair job that has no spares."""

from collections.abc import Container, Hashable, Iterator
from functools import partial
from typing import Any

from repairbay.core.planning import Brief
from repairbay.core.workshop import (
    Effect,
    Effects,
    Schedule,
    Task,
    Track,
    always,
    job_effects,
    select_candidate_workers,
    short_of,
)
from repairbay.games.hummel import rules
from repairbay.games.hummel.moves.repair import Repair
from repairbay.games.hummel.odds import RepairJob
from repairbay.games.hummel.planning.resource_allocation import SPARES, get_lot_resource
from repairbay.games.hummel.state import HummelState


def _make_repair(tank: str, worker: str, lot: str | None = None) -> Repair:
    return Repair(tank=tank, by=None if worker == tank else worker, spare=bool(lot), lot=lot)


class RepairActionBuilder:
    """`goals` is the DT to reach, by tank. `resources` holds the resource names of the usable lots."""

    def __init__(
        self, state: HummelState, brief: Brief, schedule: Schedule, goals: dict[str, int], resources: Container[str]
    ) -> None:
        self._state, self._schedule, self._goals, self._resources = state, schedule, goals, resources
        self._pools = {name: rules.get_repair_pool(tank) for name, tank in state.tank.items()}
        self._check_caches: dict[int, dict[Hashable, Any]] = {}  # by pool size
        eligible = (name for name, tank in state.tank.items() if tank.dt or name in goals)
        self.workers = sorted(
            (name for name in eligible if name not in brief.asked.without), key=lambda name: -self._pools[name]
        )

    def build_track(self, name: str) -> Track:
        candidates = {name, *select_candidate_workers(self.workers, list(self._goals).index(name))}
        workers = [worker for worker in self.workers if worker in candidates]
        return Track(
            f"{name} DT",
            (self._state.tank[name].dt, 0),
            short_of(self._goals[name]),
            lambda state: (state.tank[name].dt, 0),
            # A spare needs no skill, so the worst worker is preferred for it.
            [*self._iter_roll_tasks(name, workers), *self._iter_spare_tasks(name, workers[::-1])],
            is_monotone=True,
            unit=name,
        )

    def _iter_roll_tasks(self, name: str, workers: list[str]) -> Iterator[Task]:
        effects: dict[tuple[int, bool], Effects] = {}  # shared between equivalent workers, so tabulated once
        is_safe = not self._state.rules.botch_damage
        for worker in workers:
            if pool := self._pools[worker]:
                move, key = _make_repair(name, worker), (pool, worker == name)
                if key not in effects:
                    check_cache = self._check_caches.setdefault(pool, {})
                    effects[key] = job_effects(RepairJob(self._state, move), self._goals[name], check_cache=check_cache)
                # In the baseline policy, another worker takes the repair only while the tank cannot do it itself.
                yield self._build_task(move, effects[key], dominates_idle=is_safe, obvious=4 if worker == name else 3)

    def _iter_spare_tasks(self, name: str, workers: list[str]) -> Iterator[Task]:
        for lot in rules.lots_for(self._state.spares, name):
            if (resource := get_lot_resource(lot)) in self._resources:
                effects, needs = partial(self._compute_spare_effects, name, resource), ((resource, 1), (SPARES, 1))
                yield from (
                    self._build_task(_make_repair(name, worker, lot), effects, needs=needs) for worker in workers
                )

    def _compute_spare_effects(self, name: str, resource: str, track_state: Any) -> list[Effect] | None:
        if track_state[0] >= self._goals[name]:
            return None
        points = rules.compute_repair_effect(self._state.rules, rules.CheckResult(passed=True))
        dt = min(track_state[0] + points, self._state.tank[name].max_dt)
        return [((dt, 0), 1.0, ((resource, -1), (SPARES, -1)))]

    def _build_task(self, move: Repair, effects: Effects, **fields: Any) -> Task:
        state, time, worker = self._state, self._state.time, move.worker
        earliest_start = max(time.free(worker), time.revived.get(worker, 0), time.open(move.tank))
        can_have_zero_dt = worker in self._goals and (state.rules.botch_damage or not state.tank[worker].dt)
        description = f"{worker} repairs {'itself' if worker == move.tank else move.tank}"
        description += f" with a spare part from {move.lot}" if move.lot else ""
        return Task(
            description,
            effects,
            always(move),
            self._schedule.fitting(earliest_start),
            workers=(worker,),
            preconditions=((f"{worker} DT", _has_dt),) if can_have_zero_dt else (),
            earliest_start=earliest_start,
            **fields,
        )


def _has_dt(track_state: Any) -> bool:
    return bool(track_state[0])
