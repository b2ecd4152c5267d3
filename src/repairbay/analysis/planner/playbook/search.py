"""Stochastic local search over rule sets. Neighbours are compared by successive halving on common random numbers."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from math import ceil
from random import Random

import numpy as np

from repairbay.analysis.planner.mdp.factored_mdp import Array, FactoredMdp
from repairbay.analysis.planner.mdp.precedence import PrecedenceGraph
from repairbay.analysis.planner.mdp.simulation import Policy
from repairbay.analysis.planner.mdp.transition_sampling import TransitionSampler
from repairbay.analysis.planner.playbook.demonstrations import Demonstrations
from repairbay.analysis.planner.playbook.neighbourhood import iter_simplifications, merge_edits, sample_neighbour
from repairbay.analysis.planner.playbook.policy import RuleInterpreter
from repairbay.analysis.planner.playbook.rules import RuleSet, sort_rules
from repairbay.core.plan_results import Aim
from repairbay.core.progress import report_progress

# Work is counted in transitions of one track in one episode, so the result does not depend on the computer's speed.
WORK_BUDGET = 16e6
ENTRY_WORK = 60  # the overhead of testing one task of a rule, for any number of episodes
PRUNING_SHARE = 0.2  # of the budget
MAX_ITERATIONS, MAX_PRUNING_ITERATIONS = 40, 4
MAX_EPISODE_WORK = 200  # longer episodes are simulated in proportionally smaller samples
NEIGHBOUR_COUNT = 40
STAGES = (96, 10), (384, 3), (1024, 1)  # (episodes, survivors)
PRUNING_STAGES = (192, 3), (1024, 1)
MAX_STEPS = 200  # of an episode with no horizon; the rest is scored by its progress
RULE_PENALTY, CONDITION_PENALTY = 2e-3, 1e-3  # in success probability, for a plan at even odds


class PlaybookSearch:
    """Searches for rules that do as well as `policy` at `aim`. "cheapest" must keep `min_probability`."""

    def __init__(self, mdp: FactoredMdp, policy: Policy, aim: Aim, min_probability: float) -> None:
        self._mdp, self._aim, self._min_probability = mdp, aim, min_probability
        self._demonstrations = Demonstrations(mdp, policy)
        self._interpreter = RuleInterpreter(mdp)
        self._random, self._rng, self._transition_count = Random(0), np.random.default_rng(1), 0
        reference = self._demonstrations.simulation
        prices = mdp.workshop.prices if aim == "cheapest" else mdp.workshop.make_cost_prices(1)
        costs = np.maximum(-mdp.tabulate_changes(list(prices)), 0) @ np.array(list(prices.values()))
        reference_cost = sum(price * reference.mean_usage.get(name, 0) for name, price in prices.items())
        # Cost and time are penalized relative to the policy's own.
        self._cost_penalties = costs * (0.15 if aim == "cheapest" else 0.02) / (reference_cost + 1)
        time_weight = 0.05 if aim == "soonest" or mdp.horizon is None else 0.005
        self._period_penalty = time_weight / max(reference.period_counts.mean(), 1)
        # Near 0 and 1, a point of probability matters more.
        self._size_weight = max(2 * float(reference.is_success.std()), 0.25)
        self._mean_restored = max(reference.points_restored.mean(), 1)
        self.episode_work = episode_work = max(reference.mean_step_count, 1) * len(mdp.subproblems)
        self._points_per_step = max(self._mean_restored / episode_work, 0.5)
        self._episode_scale = min(MAX_EPISODE_WORK / episode_work, 1)

    def find_rules(self) -> RuleSet:
        """Return the best rule set that is found within `WORK_BUDGET`."""
        if not self._demonstrations.examples:
            return frozenset()
        initial = list(dict.fromkeys(self._demonstrations.iter_initial_rule_sets()))
        rules = self._drop_unused(self._rank_candidates(initial, STAGES[1][0])[0])
        for _ in range(MAX_ITERATIONS):
            if (fraction_done := self._work / WORK_BUDGET) > 1 - PRUNING_SHARE:
                break
            report_progress("Writing the playbook", fraction_done)
            neighbours = [sample_neighbour(rules, self._demonstrations, self._random) for _ in range(NEIGHBOUR_COUNT)]
            rules = self._select_best(rules, neighbours, STAGES)
        rules = self._drop_unused(rules)
        for _ in range(MAX_PRUNING_ITERATIONS):
            if self._work > 2 * WORK_BUDGET:
                break
            previous, neighbours = rules, list(iter_simplifications(rules, self._demonstrations))
            neighbours = self._random.sample(neighbours, min(len(neighbours), 2 * NEIGHBOUR_COUNT))
            if (rules := self._select_best(rules, neighbours, PRUNING_STAGES)) == previous:
                break
        return rules

    @property
    def _work(self) -> int:
        return self._transition_count + ENTRY_WORK * self._interpreter.entry_count

    def _drop_unused(self, rules: RuleSet) -> RuleSet:
        """Return `rules` without those that no episode selects."""
        self._interpreter.used_rules.clear()
        self._rank_candidates([rules], STAGES[-1][0])
        return rules & self._interpreter.used_rules

    def _select_best(self, rules: RuleSet, neighbours: list[RuleSet], stages: Sequence[tuple[int, int]]) -> RuleSet:
        """Return the best of `rules`, `neighbours`, and merges of the best neighbours' edits."""
        for episode_count, survivor_count in stages:
            ranking = self._rank_candidates(list(dict.fromkeys([rules, *neighbours])), episode_count)
            if not (better := ranking[: ranking.index(rules)]):
                return rules
            merges = list(accumulate(better, partial(merge_edits, rules)))
            neighbours = [*better[:survivor_count], *(merges[:count][-1] for count in (2, 4, 10, 40))]
        return better[0]

    def _rank_candidates(self, candidates: list[RuleSet], episode_count: int) -> list[RuleSet]:
        """Return `candidates`, best first, by a new sample of `episode_count` episodes. Equals keep their order."""
        deficits, penalties = self._simulate_candidates(candidates, ceil(episode_count * self._episode_scale))
        probabilities = (deficits == 0).mean(axis=1)
        restored = (self._mdp.initial_deficit - deficits.mean(axis=1)) / self._mean_restored
        if self._aim == "most":
            scores = restored
        elif self._aim == "cheapest":
            scores = np.minimum(probabilities, self._min_probability) + 0.05 * restored
        else:
            # Reward shaping: a near miss earns partial credit, which lowers the variance and guides a hopeless start.
            near_misses = np.exp(-deficits / self._points_per_step / 2).mean(axis=1)
            scores = 0.7 * probabilities + 0.3 * near_misses + 0.1 * restored
        scores = scores - penalties.mean(axis=1) - list(map(self._compute_size_penalty, candidates))
        return [candidates[index] for index in np.argsort(-scores, kind="stable")]

    def _simulate_candidates(self, candidates: list[RuleSet], episode_count: int) -> tuple[Array, Array]:
        """Return the final deficits, and the penalties for cost and time, each by candidate and episode."""
        mdp, total_count = self._mdp, len(candidates) * episode_count
        sampler, precedence = mdp.get_derived(TransitionSampler), mdp.get_derived(PrecedenceGraph)
        followers = {
            rule: np.array([rule in rules for rules in candidates])
            for rule in sort_rules(frozenset().union(*candidates))
        }
        deficits, penalties, active = (
            np.full(total_count, mdp.initial_deficit),
            np.zeros(total_count),
            np.arange(total_count),
        )
        states = np.zeros((len(mdp.subproblems), total_count), dtype=int)
        resources = np.tile(mdp.initial_resources[:, None], total_count)
        for period in range(MAX_STEPS if mdp.horizon is None else mdp.horizon):
            candidate_of = active // episode_count
            pairs = ((rule, mask.take(candidate_of).nonzero()[0]) for rule, mask in followers.items())
            tasks = self._interpreter.select_tasks(pairs, period, states, resources)
            tasks = precedence.break_cycles(tasks.T, states.T).T
            samples = self._rng.random((len(states), episode_count)).take(active % episode_count, axis=1)
            transition = sampler.sample(tasks, states, samples)
            self._transition_count += states.size
            penalties[active] += self._period_penalty * np.minimum(transition.period_counts, MAX_STEPS)
            if mdp.resource_names or self._cost_penalties.any():
                changes = sampler.change_indices.take(transition.entries)
                penalties[active] += self._cost_penalties.take(changes).sum(axis=0)
                resources += mdp.resource_changes.T.take(changes, axis=1).sum(axis=1)
            deficits[active] += sampler.deficit_changes.take(transition.entries).sum(axis=0)
            is_active = (deficits[active] > 0) & (transition.period_counts > 0)
            active, states = active[is_active], sampler.next_states.take(transition.entries.compress(is_active, axis=1))
            resources = np.minimum(resources.compress(is_active, axis=1), mdp.capacities[:, None])
            if not len(active):
                break
        return deficits.reshape(len(candidates), -1), penalties.reshape(len(candidates), -1)

    def _compute_size_penalty(self, rules: RuleSet) -> float:
        """A choice between only some options of a group counts as one more condition."""
        groups = self._demonstrations.groups
        subset_count = sum(len(rule.options) > 1 and rule.options != groups[rule.options[0]] for rule in rules)
        condition_count = subset_count + sum(len(rule.conditions) for rule in rules)
        return self._size_weight * (RULE_PENALTY * len(rules) + CONDITION_PENALTY * condition_count)
