"""Lagrangian relaxation: multipliers on workers and resources replace the constraints that couple the subproblems.

The probability of joint success is a product, so the penalty is a factor, exp(-multiplier × usage), and not a term.
The relaxed problem then separates, and each subproblem is solved alone by backward induction.
"""

import numpy as np

from repairbay.analysis.planner.mdp.factored_mdp import Array, FactoredMdp, SubproblemMdp


def solve_relaxed_subproblem(
    mdp: FactoredMdp, subproblem: SubproblemMdp, action_penalties: Array, resource_multipliers: Array
) -> list[Array]:
    """Return the maximum of E[success × exp(-total penalty)] from each period, the terminal one included.

    Many multiplier sets are solved at once. `action_penalties` has shape (periods, sets, action classes), and
    `resource_multipliers` is by set, for one unit of any resource. Each result has shape (sets, states).
    """
    net_changes = mdp.resource_changes.sum(axis=1)[subproblem.change_indices]
    is_allowed = (subproblem.action_mask | ~subproblem.is_busy)[..., None]
    weights = subproblem.probabilities * np.exp(resource_multipliers[:, None, None, None] * net_changes) * is_allowed
    values = [np.tile((subproblem.deficit == 0).astype(float), (len(resource_multipliers), 1))]
    for period in reversed(range(len(action_penalties))):
        actions = sorted({subproblem.action_class_of[task] for task in subproblem.list_available_tasks(period)})
        q_values = (weights[:, actions] * values[-1][:, subproblem.next_states[actions]]).sum(axis=3)
        values.append((q_values * np.exp(-action_penalties[period][:, actions, None])).max(axis=1))
    return values[::-1]
