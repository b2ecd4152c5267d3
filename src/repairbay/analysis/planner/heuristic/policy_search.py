"""Simulation-based policy search: tune index policies, improve the best, and evaluate the winner on fresh episodes.

No single heuristic is best for every MDP, and a simulation is cheap enough to compare them on the one at hand. Every
comparison uses common random numbers. The improvement step is state aggregation where the budget allows it, and
otherwise a fitted model of when to start long actions.
"""

from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from repairbay.analysis.planner.aggregation.policy import AggregatedPolicy, build_aggregated_stages
from repairbay.analysis.planner.aggregation.resolution import compute_budget_ratio
from repairbay.analysis.planner.heuristic.action_selection import ActionSelector, IndexPolicy
from repairbay.analysis.planner.heuristic.candidates import iter_configs, iter_priority_rules, list_openings
from repairbay.analysis.planner.heuristic.exploration import StartModelTrainer, sample_visits
from repairbay.analysis.planner.heuristic.index_policies import LongestProcessingTimePolicy
from repairbay.analysis.planner.heuristic.lagrangian_policy import LagrangianPolicy, PolicyConfig, Relaxation
from repairbay.analysis.planner.heuristic.long_actions import LongActions
from repairbay.analysis.planner.heuristic.opening import Opening
from repairbay.analysis.planner.heuristic.search_budget import count_affordable_episodes, has_short_horizon
from repairbay.analysis.planner.mdp.factored_mdp import Array, FactoredMdp
from repairbay.analysis.planner.mdp.objectives import RewardSpec
from repairbay.analysis.planner.mdp.simulation import Z_95, Policy, SimulationResult, simulate_policy
from repairbay.core.plan_results import Aim
from repairbay.core.workshop import UNBOUNDED

TUNING_SEED, VALIDATION_SEED, EVALUATION_SEED = 1, 9, 2  # distinct, to keep selection bias out of later estimates
MIN_TUNING_EPISODES, MAX_TUNING_EPISODES = 20, 800
TARGET_MARGIN, MIN_FINAL_EPISODES = 0.01, 1_000  # of the final estimate, as far as the budget allows
# Configurations to evaluate. A search is brief before aggregation, and in a very large MDP.
MAX_CONFIGS, MAX_BRIEF_CONFIGS, MAX_WARM_CONFIGS = 24, 10, 5
WARM_BUDGET_FRACTION = 0.4
FINALIST_COUNT, GUIDE_COUNT = 3, 8  # policies to validate, and to sample states from
# Above these success probabilities, further tuning or aggregation costs time for a gain inside the margin.
SUFFICIENT_PROBABILITY, MAX_AGGREGATED_PROBABILITY = 0.997, 0.995
MIN_AGGREGATION_GAIN = 0.01  # in success probability; with less, a warm-started search does without aggregation
MIN_EPISODES_FOR_START_MODEL = 100  # tuning episodes; with fewer, the fit is mostly noise
REPRICED_OPENING_COUNT = 2  # the best openings, which are tried again with no resource price
MAX_FINALIST_SHORTFALL = 0.1  # in success probability; a policy that is further behind is not validated
MAX_AGGREGATION_FRACTION = 0.75  # of `seconds`
MIN_AGGREGATION_SHARE = 0.2  # of that, unless the coarsest useful resolution takes more
MAX_SECONDS = 30
# Per unit of the cost resource and of any other. They prevent useless spending, at a negligible loss of probability.
COST_TIE_BREAKER, RESOURCE_TIE_BREAKER = 1e-4, 1e-6


class EvaluatedPolicy[P: Policy](NamedTuple):
    policy: P
    result: SimulationResult


class _EarlyStoppingPolicy:
    """Follows `policy`, but ends an episode once it cannot finish in time, so that it spends no more."""

    def __init__(self, selector: ActionSelector, policy: Policy) -> None:
        self._selector, self._policy, self._worker_count = selector, policy, len(selector.mdp.workers)
        # The subproblems in which every step takes a worker.
        self._needs_worker = np.array(
            [all(task.workers for task in track.tasks) for track in selector.mdp.workshop.tracks]
        )

    def select_actions(self, period: int, states: Array, resources: Array) -> tuple[Array, Array]:
        tasks, is_active = self._policy.select_actions(period, states, resources)
        horizon, steps = self._selector.mdp.horizon, self._selector.min_steps_to_goal[states + self._selector.offsets]
        periods = UNBOUNDED - 1 if horizon is None else horizon - period
        return tasks, is_active & (steps.max(axis=1) <= periods) & (
            steps @ self._needs_worker <= periods * self._worker_count
        )


def _get_layout(mdp: FactoredMdp) -> tuple[object, ...]:
    """Return what two MDPs must share for a start schedule and a start model to apply to both."""
    return mdp.horizon, mdp.resource_names, [track.name for track in mdp.workshop.tracks]


class PolicySearch:
    """Finds an approximate policy. `seconds` limits state aggregation.

    `warm_start` is the finished search of a similar MDP. This one has a smaller budget, and starts from its winner
    unless that has a schedule of long actions which does not apply.
    """

    def __init__(self, mdp: FactoredMdp, aim: Aim, seconds: float, warm_start: PolicySearch | None = None) -> None:
        self._mdp, self._aim, self._seconds, self._warm_start = mdp, aim, min(seconds, MAX_SECONDS), warm_start
        self._selector = mdp.get_derived(ActionSelector)
        self._episode_budget = count_affordable_episodes(mdp, WARM_BUDGET_FRACTION if warm_start else 1)
        self._tuning_episodes: int = min(max(self._episode_budget // 6, MIN_TUNING_EPISODES), MAX_TUNING_EPISODES)
        self._is_scheduled: bool = has_short_horizon(mdp) and LongActions(self._selector).last_period >= 0
        if (
            warm_start
            and (self._is_scheduled or warm_start._is_scheduled)
            and _get_layout(warm_start._mdp) != _get_layout(mdp)
        ):
            self._warm_start = None
            self._tuning_episodes = max(
                self._tuning_episodes, min(warm_start._tuning_episodes, MIN_EPISODES_FOR_START_MODEL)
            )
        self._ranking: list[EvaluatedPolicy[IndexPolicy]] = []  # every policy that was tuned, best first
        self._winner: Policy | None = None
        # Whether aggregation was tried, here or in the warm start, and gained little.
        self._skips_aggregation: bool = warm_start is not None and warm_start._skips_aggregation

    @property
    def uses_think(self) -> bool:
        """Whether more `seconds` could give a better policy."""
        is_improvable = self._seconds < MAX_SECONDS and self._best_probability < MAX_AGGREGATED_PROBABILITY
        return is_improvable and self._compute_budget_ratio(MAX_SECONDS) >= 1

    @property
    def _best_probability(self) -> float:
        return self._ranking[0].result.success_probability

    @cached_property
    def _relaxation(self) -> Relaxation:
        return Relaxation(self._selector, maximizes_restoration=self._aim == "most")

    def _compute_budget_ratio(self, seconds: float) -> float:
        # State aggregation would blur the usage that a capacity constraint depends on.
        is_supported = has_short_horizon(self._mdp) and self._aim != "most" and not self._mdp.constraints
        return compute_budget_ratio(self._mdp, MAX_AGGREGATION_FRACTION * seconds) if is_supported else 0

    def find_best_policy(self) -> EvaluatedPolicy[Policy]:
        """Return the best policy with an unbiased evaluation."""
        for rule in iter_priority_rules(self._selector, self._aim):
            self._rank_policy(rule)
        budget_ratio = 0 if self._skips_aggregation else self._compute_budget_ratio(self._seconds)
        if self._warm_start and has_short_horizon(self._mdp):
            previous = self._warm_start._get_best_lagrangian_policy()
            is_slow = self._is_scheduled or (previous is not None and previous.rationing.reoptimizes)
            self._search_configs(1 if is_slow else MAX_WARM_CONFIGS)
        elif has_short_horizon(self._mdp):
            is_brief = budget_ratio >= 1 or self._tuning_episodes == MIN_TUNING_EPISODES
            self._search_configs(MAX_BRIEF_CONFIGS if is_brief else MAX_CONFIGS)
            self._improve_starts()
            self._try_reoptimization()
        if self._best_probability > SUFFICIENT_PROBABILITY:
            return self.evaluate_final_policy(self._ranking[0].policy, self._best_probability)
        distinct, threshold = self._list_distinct_policies(), self._best_probability - MAX_FINALIST_SHORTFALL
        finalists: list[Policy] = [policy for policy, result in distinct if result.success_probability >= threshold]
        if budget_ratio >= 1 and self._best_probability < MAX_AGGREGATED_PROBABILITY:
            finalists.insert(
                0, self._aggregate_states([entry.policy for entry in distinct[:GUIDE_COUNT]], budget_ratio)
            )
        count = 3 * self._tuning_episodes
        validated = (self._simulate_policy(policy, count, VALIDATION_SEED) for policy in finalists[:FINALIST_COUNT])
        best, result = max(validated, key=self._compute_fitness) if len(finalists) > 1 else self._ranking[0]
        self._winner = best
        is_close = result.success_probability < self._best_probability + MIN_AGGREGATION_GAIN
        self._skips_aggregation = budget_ratio >= 1 and (is_close or not isinstance(best, AggregatedPolicy))
        return self.evaluate_final_policy(best, result.success_probability)

    def _list_distinct_policies(self) -> list[EvaluatedPolicy[IndexPolicy]]:
        """Return the tuned policies, best first, without those that nearly repeat a better one."""
        distinct, seen = list[EvaluatedPolicy[IndexPolicy]](), set[object]()
        for entry in self._ranking:
            keys: set[object] = {self._compute_fitness(entry)}
            if isinstance(entry.policy, LagrangianPolicy) and (opening := entry.policy.config.opening):
                keys.add(opening._replace(resource_price=0))
            distinct += [entry] * seen.isdisjoint(keys)
            seen |= keys
        return distinct

    def _list_lagrangian_policies(self) -> list[LagrangianPolicy]:
        """Return those that were tuned, best first."""
        return [policy for policy, _ in self._ranking if isinstance(policy, LagrangianPolicy)]

    def _get_best_lagrangian_policy(self) -> LagrangianPolicy | None:
        """Return the winner if it is one, and otherwise the best that was tuned."""
        policies = self._winner, *self._list_lagrangian_policies()
        return next((policy for policy in policies if isinstance(policy, LagrangianPolicy)), None)

    def _search_configs(self, max_count: int) -> None:
        """Rank up to `max_count` Lagrangian policies by coordinate search."""
        workshop, tried = self._mdp.workshop, set[PolicyConfig]()
        prices = {
            name: COST_TIE_BREAKER if name == workshop.cost_resource else RESOURCE_TIE_BREAKER
            for name, price in workshop.prices.items()
            if price
        }
        previous = self._warm_start and self._warm_start._get_best_lagrangian_policy()
        initial, weights = (previous.config, previous.start_weights) if previous else (PolicyConfig(), None)
        moves = iter_configs(self._relaxation, lambda: self._list_lagrangian_policies()[0].config)
        for config in chain([initial], moves):
            if config not in tried:
                tried.add(config)
                self._rank_policy(LagrangianPolicy(self._relaxation, config, prices, weights))
            if self._best_probability > SUFFICIENT_PROBABILITY or len(tried) >= max_count:
                return

    def _try_reoptimization(self) -> None:
        """Rank the best Lagrangian policy with reoptimized crews, which are too slow for every configuration."""
        if self._selector.can_reoptimize and self._best_probability <= SUFFICIENT_PROBABILITY:
            policy = self._list_lagrangian_policies()[0]
            self._rank_policy(policy.replace_rationing(policy.rationing._replace(reoptimizes=True)))

    def _improve_starts(self) -> None:
        """Rank the best Lagrangian policy, and the best with no early starts, with openings and fitted start models."""
        ranked = self._list_lagrangian_policies()
        if self._aim == "most" or not self._is_scheduled or self._best_probability > SUFFICIENT_PROBABILITY:
            return
        unstaggered = [policy for policy in ranked if not policy.config.schedule.early_axes]
        for policy in dict.fromkeys(ranked[:1] + unstaggered[:1]):
            openings = [] if policy.config.schedule.early_axes else list_openings(policy.long_actions)
            self._search_openings(policy, openings)

    def _search_openings(self, base: LagrangianPolicy, openings: list[Opening]) -> None:
        """Rank `base` with each of `openings`, under one start model, and then refit the model to the best."""
        trainer, count = StartModelTrainer(), 2 * self._tuning_episodes
        has_model = self._tuning_episodes >= MIN_EPISODES_FOR_START_MODEL
        explored = [base.replace_starts(opening, None) for opening in openings[1:-1:2] or openings] or [base]
        weights = trainer.fit_weights(explored, count) if has_model else None
        entries = [self._rank_policy(base.replace_starts(opening, weights)) for opening in [None, *openings]]
        entries.sort(key=self._compute_fitness, reverse=True)
        for policy, _ in entries[:REPRICED_OPENING_COUNT] if self._relaxation.uses.any() else ():
            if (opening := policy.config.opening) and opening.resource_price:
                entries.append(self._rank_policy(policy.replace_starts(opening._replace(resource_price=0), weights)))
        if has_model:
            best = max(entries, key=self._compute_fitness).policy
            self._rank_policy(best.replace_starts(best.config.opening, trainer.fit_weights([best], count)))

    def _aggregate_states(self, guides: list[Policy], budget_ratio: float) -> Policy:
        """Solve an aggregated MDP on the states that `guides` visit. The first is its fallback."""
        counts = [2 * self._tuning_episodes] + [self._tuning_episodes // 3] * (len(guides) - 1)
        visits = sample_visits(self._selector, zip(guides, counts, strict=True))
        # The interactions of long actions, or of crews with a resource, need every state that the time allows.
        has_substitutes = self._mdp.resource_names and self._selector.worker_counts.max() > 1 and not self._warm_start
        share = 1 if self._selector.is_busy.any() or has_substitutes else max(1 / budget_ratio, MIN_AGGREGATION_SHARE)
        stages = build_aggregated_stages(self._mdp, visits, MAX_AGGREGATION_FRACTION * self._seconds, share)
        return AggregatedPolicy(self._mdp, RewardSpec(on_success=1, cost_weight=COST_TIE_BREAKER), stages, guides[0])

    def _simulate_policy[P: Policy](self, policy: P, count: int, seed: int) -> EvaluatedPolicy[P]:
        return EvaluatedPolicy(policy, simulate_policy(self._mdp, policy, count, seed))

    def _rank_policy[P: IndexPolicy](self, policy: P) -> EvaluatedPolicy[P]:
        entry = self._simulate_policy(policy, self._tuning_episodes, TUNING_SEED)
        self._ranking.append(EvaluatedPolicy[IndexPolicy](*entry))
        self._ranking.sort(key=self._compute_fitness, reverse=True)
        return entry

    def _compute_fitness[P: Policy](self, entry: EvaluatedPolicy[P]) -> tuple[float, ...]:
        """Return a key to maximize lexicographically: the aim's objective, then points restored, cost and time."""
        result = entry.result
        restored, cost = float(result.points_restored.mean()), result.mean_cost * (self._aim != "soonest")
        objective = restored if self._aim == "most" else result.success_probability
        return objective, restored, -cost, -(result.mean_periods or 0)

    def find_priced_policy(self, prices: dict[str, float]) -> EvaluatedPolicy[Policy]:
        """Return a policy that trades success probability against resources at `prices`, in probability per unit.

        Call `find_best_policy` first. The factors convert `prices` to the units of each policy's scores.
        """
        policy: IndexPolicy
        if tuned := self._get_best_lagrangian_policy():
            config, scaled_prices = tuned.config, {name: 4 * price for name, price in prices.items()}
            if opening := config.opening:
                opening_price = opening.resource_price + 20 * max(prices.values())
                config = config._replace(opening=opening._replace(resource_price=opening_price))
            policy = LagrangianPolicy(self._relaxation, config, scaled_prices, tuned.start_weights)
        else:
            policy = LongestProcessingTimePolicy(self._selector, {name: 1e3 * price for name, price in prices.items()})
        return self._simulate_policy(policy, 2 * self._tuning_episodes, VALIDATION_SEED)

    def evaluate_final_policy(self, policy: Policy, probability: float = 0.5) -> EvaluatedPolicy[Policy]:
        """Evaluate `policy` on episodes that had no part in selecting it. `probability` is a prior estimate."""
        if self._aim != "most":
            policy = _EarlyStoppingPolicy(self._selector, policy)
        needed_count = int(probability * (1 - probability) * (Z_95 / TARGET_MARGIN) ** 2)
        count = min(max(needed_count, MIN_FINAL_EPISODES, self._episode_budget // 3), self._episode_budget)
        return EvaluatedPolicy(policy, simulate_policy(self._mdp, policy, count, EVALUATION_SEED, timed=True))
