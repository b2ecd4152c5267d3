"""Compiles and solves a `Workshop` and each of its variants, and selects the best."""

from contextlib import suppress
from functools import cached_property

from repairbay.analysis.odds.markov_chain import ProblemTooLargeError
from repairbay.analysis.planner import bounds
from repairbay.analysis.planner.execution.purchasing import PurchasePlanner
from repairbay.analysis.planner.mdp.factored_mdp import FactoredMdp
from repairbay.analysis.planner.mdp.simulation import IdlePolicy, SimulationResult, simulate_briefly
from repairbay.analysis.planner.solver import Solution, SolveRequest, solve_mdp
from repairbay.core import limits
from repairbay.core.messages import OptionRef
from repairbay.core.workshop import UNBOUNDED, Workshop

TIE_TOLERANCE = 1e-9


def _validate_size(workshop: Workshop) -> None:
    """Refuse too large a deficit at once, since enumerating states up to the limit would take seconds."""
    horizon = workshop.schedule.horizon
    for track in workshop.tracks if horizon is None else ():
        if (deficit := track.missing(track.start)) > limits.MAX_TRACK_POINTS:
            raise ProblemTooLargeError(
                t"With no limit, a plan can cover {limits.MAX_TRACK_POINTS:,} points on one job, and {track.name} "
                t"needs {deficit:,}. Give {OptionRef('within')}, or a nearer level with {OptionRef('to')}."
            )
    max_steps = UNBOUNDED if horizon is None else horizon
    total = sum(min(track.missing(track.start), max_steps) for track in workshop.tracks)
    if total > limits.MAX_TOTAL_POINTS:
        raise ProblemTooLargeError(
            t"A plan can cover {limits.MAX_TOTAL_POINTS:,} points in all, not {total:,}. Give a shorter limit, fewer "
            t"units with {OptionRef('only')}, or nearer levels with {OptionRef('to')}."
        )


class SolvedWorkshop:
    """The solution of `workshop` alone, without its variants."""

    def __init__(self, workshop: Workshop, request: SolveRequest) -> None:
        _validate_size(workshop)
        self.workshop, self.mdp, self._request = workshop, FactoredMdp(workshop), request
        self.solution = Solution(IdlePolicy(), 1.0, 0.0, 0.0, is_optimal=True)
        if self.mdp.initial_deficit:
            self.solution = solve_mdp(self.mdp, request)

    @cached_property
    def purchase_planner(self) -> PurchasePlanner:
        return PurchasePlanner(self.mdp, self.solution)

    @cached_property
    def mean_cost(self) -> float:
        """The expected cost of tasks and purchases."""
        if self.workshop.purchasable_resources:
            return self.purchase_planner.compute_mean_cost()
        return self.solution.mean_cost + 0.0  # turns -0.0 into 0.0

    @cached_property
    def simulation(self) -> SimulationResult:
        """A timed simulation of the policy."""
        return self.solution.simulation or simulate_briefly(self.mdp, self.solution.policy, 0.5, timed=True)

    def compute_upper_bound(self) -> float:
        """Return an upper bound on any policy's success probability."""
        if not self.mdp.initial_deficit or self.workshop.loose:
            return 1.0
        # An optimal solution is its own bound only if it maximized the success probability.
        if self.solution.is_optimal and self._request.aim != "most":
            return self.solution.probability
        return bounds.compute_probability_upper_bound(self.mdp)

    def _compute_fitness(self) -> tuple[float, float]:
        """Return the aim's measure and its tie-breaker. Higher is better."""
        request, solution = self._request, self.solution
        if request.aim == "most":
            return solution.mean_restored or 0, -self.mean_cost
        if request.aim == "soonest":
            return solution.probability, -self.workshop.schedule.start - (self.simulation.mean_minutes or 0)
        if request.price is not None:
            # Purchases are a fixed cost of the goal, except where only the opening steps make them possible.
            cost = self.mean_cost if self.workshop.opening_steps else solution.mean_cost
            return solution.probability - request.price * cost, solution.probability
        return min(solution.probability, request.min_probability if request.aim == "cheapest" else 1), -self.mean_cost

    def is_better_than(self, other: SolvedWorkshop) -> bool:
        """Return whether this is strictly better at the aim. Probabilities that agree within a margin are tied."""
        (measure, tie_breaker), (other_measure, other_tie_breaker) = self._compute_fitness(), other._compute_fitness()
        tolerance = max(self.solution.margin, other.solution.margin, TIE_TOLERANCE * abs(measure))
        if abs(measure - other_measure) > (tolerance if measure and other_measure else 0):
            return measure > other_measure
        return tie_breaker > other_tie_breaker + TIE_TOLERANCE


def solve_variants(workshop: Workshop, request: SolveRequest) -> list[SolvedWorkshop]:
    """Solve `workshop` and, recursively, its variants. Return them with the best first; the earlier one wins a tie."""
    solved = [SolvedWorkshop(workshop, request)]
    for build_variant in workshop.variants:
        if solved[0].solution.probability == 1 and request.aim != "soonest" and not solved[0].mean_cost:
            break
        with suppress(ProblemTooLargeError):
            variants = solve_variants(build_variant(), request)
            solved = variants + solved if variants[0].is_better_than(solved[0]) else solved + variants
    return solved
