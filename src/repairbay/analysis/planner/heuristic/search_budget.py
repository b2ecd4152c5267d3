"""Sizes the policy search. Work is counted and not timed, so that every computer finds the same plan."""

from repairbay.analysis.planner.heuristic.action_selection import BaselinePolicy
from repairbay.analysis.planner.mdp.factored_mdp import FactoredMdp
from repairbay.analysis.planner.mdp.simulation import estimate_episode_work, simulate_policy

MAX_SHORT_HORIZON = 100  # in periods; beyond it, tables per period cost much and hardly change the policy
# Episodes × tasks × periods in the final evaluation. More work narrows the margin, and takes longer.
EVALUATION_WORK = 8_000_000
MIN_EPISODES, MAX_EPISODES = 40, 10_000
PILOT_EPISODES = 10  # estimate the episode length; more would be a noticeable part of the evaluation


def has_short_horizon(mdp: FactoredMdp) -> bool:
    return mdp.horizon is not None and mdp.horizon <= MAX_SHORT_HORIZON


def count_affordable_episodes(mdp: FactoredMdp, fraction: float) -> int:
    """Return how many episodes fit `fraction` of `EVALUATION_WORK`."""
    count = EVALUATION_WORK / estimate_episode_work(mdp)
    if not has_short_horizon(mdp) and count > 10 * PILOT_EPISODES:
        # Rare successes and scarce workers make episodes far longer than the estimate.
        step_count = simulate_policy(mdp, BaselinePolicy(mdp), PILOT_EPISODES, seed=0).mean_step_count
        task_count = sum(len(subproblem.tasks) + 10 for subproblem in mdp.subproblems)
        count = min(count, EVALUATION_WORK / task_count / max(step_count, 1))
    return int(max(fraction * min(count, MAX_EPISODES), MIN_EPISODES))
