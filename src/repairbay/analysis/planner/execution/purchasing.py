"""Schedules a plan's purchases, and computes its expected cost by forward propagation of the state distribution.

A plan with a horizon buys just in time, so that it stops spending once the goal is unreachable. Without one, it buys
the whole shortfall before it starts, which costs the same.
"""

from typing import Any, NamedTuple

import numpy as np

from repairbay.analysis.planner.mdp.factored_mdp import Array, FactoredMdp, SubproblemMdp, find_unique_rows
from repairbay.analysis.planner.solver import Solution
from repairbay.core.commands import Move
from repairbay.core.limits import MAX_DECIMAL_PLACES

MAX_PARTICLES = 50_000  # a larger distribution is resampled, which bounds memory and adds sampling error
SAMPLED_PARTICLES = 1_000  # for an approximate policy; more refines its mean cost, and delays the answer
TOLERANCE = 1e-9


class _Particles(NamedTuple):
    """A distribution over joint states and inventories, with one row per particle."""

    probabilities: Array
    states: Array
    resources: Array
    inventory: Array
    shortfall: Array

    def select_rows(self, rows: Array) -> _Particles:
        return _Particles(*(array[rows] for array in self))


class PurchasePlanner:
    """Decides what `solution` buys. The last axis of each inventory, shortfall and amount is purchasable resources.

    With `covers_largest_draws`, it ignores `Task.sufficient_draw`, so no result is truncated to save a purchase.
    """

    def __init__(self, mdp: FactoredMdp, solution: Solution, *, covers_largest_draws: bool = False) -> None:
        self._covers_largest_draws = covers_largest_draws
        self._mdp, self._solution, self._resources = mdp, solution, mdp.workshop.purchasable_resources
        self.inventory_changes = mdp.tabulate_changes([resource.name for resource in self._resources])
        self.initial_inventory = np.array([resource.initial_amount for resource in self._resources])
        self.initial_shortfall = np.array([resource.shortfall for resource in self._resources])
        self._amount_per_cost_unit = np.array([resource.amount_per_cost_unit for resource in self._resources])
        self._draws = [self._tabulate_draws(subproblem) for subproblem in mdp.subproblems]
        self._rng = np.random.default_rng(0)

    def _tabulate_draws(self, subproblem: SubproblemMdp) -> tuple[Array, Array]:
        """Return the largest draw and its excess over `sufficient_draw`, by action class, state and resource."""
        largest = (-self.inventory_changes[subproblem.change_indices]).max(axis=2, initial=0)
        excess = np.where(largest > 0, 0, np.inf)
        for action, state, resource in () if self._covers_largest_draws else np.argwhere(largest > 0).tolist():
            if get_draw := subproblem.action_classes[action].sufficient_draw:
                excess[action, state, resource] = largest[action, state, resource] - get_draw(subproblem.states[state])
        return largest, excess

    def compute_amounts(self, indices: list[tuple[int, Any, Any]], inventory: Array, shortfall: Array) -> Array:
        """Return what to buy before a period. `indices` holds each task's subproblem, action class and state.

        The stock covers every largest draw, less the smallest excess: only the task that draws last can run short.
        """
        if self._mdp.horizon is None or not indices:
            return shortfall
        largest, excess = np.stack(
            [[table[action, state] for table in self._draws[axis]] for axis, action, state in indices], 1
        )
        costs = self._compute_costs(largest.sum(axis=0) - excess.min(axis=0) - inventory)
        amounts: Array = np.minimum(costs * self._amount_per_cost_unit, shortfall)
        return amounts

    def list_purchases(self, amounts: Array) -> list[tuple[str, Move[Any]]]:
        """Return a description and a move for each positive amount."""
        pairs = zip(self._resources, amounts.round(MAX_DECIMAL_PLACES).tolist(), strict=True)
        return [resource.make_purchase(amount) for resource, amount in pairs if amount > 0]

    def compute_mean_cost(self) -> float:
        """Return the expected cost of tasks and purchases. That of an approximate policy is a Monte Carlo estimate."""
        mdp, simulation, total_cost = self._mdp, self._solution.simulation, 0.0
        if mdp.horizon is None:
            return self._solution.mean_cost + float(self._compute_costs(self.initial_shortfall).sum())
        count = min(len(simulation.is_success), SAMPLED_PARTICLES) if simulation else 1
        initial = (
            np.zeros(len(mdp.subproblems), int),
            mdp.initial_resources,
            self.initial_inventory,
            self.initial_shortfall,
        )
        particles = _Particles(np.full(count, 1 / count), *(np.tile(row, (count, 1)) for row in initial))
        for period in range(mdp.horizon):
            tasks, is_active = self._solution.policy.select_actions(period, particles.states, particles.resources)
            deficit = sum(
                item.deficit[column] for item, column in zip(mdp.subproblems, particles.states.T, strict=True)
            )
            if not (is_active := is_active & (deficit > 0) & (particles.probabilities > 1e-18)).any():
                break
            particles, cost = self._propagate_period(particles.select_rows(is_active), tasks[is_active])
            total_cost += cost
        return total_cost

    def _compute_costs(self, amounts: Array) -> Array:
        """Return the cost of each of `amounts`, rounded up to whole cost units."""
        costs: Array = np.ceil(np.maximum(amounts, 0) / self._amount_per_cost_unit - TOLERANCE)
        return costs

    def _propagate_period(self, particles: _Particles, tasks: Array) -> tuple[_Particles, float]:
        """Apply `tasks` one subproblem at a time. Return the next distribution and the period's mean cost."""
        mdp, classes = self._mdp, self._mdp.get_action_classes(tasks)
        fees = -mdp.tabulate_changes([mdp.workshop.budget_resource])[:, 0]
        indices = [(axis, column, particles.states[:, axis]) for axis, column in enumerate(classes.T)]
        amounts = self.compute_amounts(indices, particles.inventory, particles.shortfall)
        mean_cost = float(particles.probabilities @ self._compute_costs(amounts).sum(axis=1))
        particles = particles._replace(inventory=particles.inventory + amounts, shortfall=particles.shortfall - amounts)
        for axis in np.flatnonzero(classes.any(axis=0))[:: -1 if mdp.constraints else 1].tolist():
            subproblem = mdp.subproblems[axis]
            weights = subproblem.probabilities[classes[:, axis], particles.states[:, axis]]
            if self._solution.simulation:
                outcomes = (self._rng.random((len(weights), 1)) < weights.cumsum(axis=1)).argmax(axis=1)
            else:
                rows, outcomes = weights.nonzero()
                particles, classes = particles.select_rows(rows), classes[rows]
                particles.probabilities[:] *= weights[rows, outcomes]
            probabilities, states, resources, inventory, _ = particles
            actions, origins = classes[:, axis], states[:, axis]
            # An outcome that the inventory does not cover is replaced with the largest that it does.
            changes = self.inventory_changes[subproblem.change_indices[actions, origins, outcomes]]
            (short,) = (inventory + changes < -TOLERANCE).any(axis=1).nonzero()
            draws = -self.inventory_changes[subproblem.change_indices[actions[short], origins[short]]]
            is_covered = (draws <= inventory[short, None] + TOLERANCE).all(axis=2)
            outcomes[short] = np.where(is_covered, draws.sum(axis=2), -1).argmax(axis=1)
            change_indices = subproblem.change_indices[actions, origins, outcomes]
            states[:, axis], classes[:, axis] = subproblem.next_states[actions, origins, outcomes], 0
            resources += mdp.resource_changes[change_indices]
            inventory += self.inventory_changes[change_indices]
            mean_cost += float(probabilities @ fees[change_indices])
            if not self._solution.simulation:
                particles, classes = self._merge_duplicates(particles, classes)
        return particles._replace(resources=np.minimum(particles.resources, mdp.capacities)), mean_cost

    def _merge_duplicates(self, particles: _Particles, pending_classes: Array) -> tuple[_Particles, Array]:
        """Merge the particles that also agree in `pending_classes`, the action classes that are yet to be applied."""
        inventory = (particles.inventory * 10**MAX_DECIMAL_PLACES).round().astype(int)
        rows, inverse = find_unique_rows(np.hstack([particles.states, particles.resources, pending_classes, inventory]))
        probabilities = np.bincount(inverse, particles.probabilities)
        if len(rows) > MAX_PARTICLES:
            counts = self._rng.multinomial(MAX_PARTICLES, probabilities / probabilities.sum())
            rows, probabilities = rows[counts > 0], counts[counts > 0] * probabilities.sum() / MAX_PARTICLES
        return particles.select_rows(rows)._replace(probabilities=probabilities), pending_classes[rows]
