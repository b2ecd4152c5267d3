"""Builds the playbook of a solved plan: finds its rules, evaluates them on new episodes, and puts them into words."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from repairbay.analysis.planner.execution.purchasing import PurchasePlanner
from repairbay.analysis.planner.execution.solved_plan import SolvedPlan
from repairbay.analysis.planner.mdp.simulation import SimulationResult, simulate_policy
from repairbay.analysis.planner.playbook.instructions import iter_instructions
from repairbay.analysis.planner.playbook.policy import PlaybookPolicy
from repairbay.analysis.planner.playbook.rules import sort_rules
from repairbay.analysis.planner.playbook.search import PlaybookSearch
from repairbay.analysis.planner.playbook.wording import RoundLabels, describe_rule
from repairbay.analysis.planner.solver import Solution
from repairbay.core.messages import Message
from repairbay.core.playbook_results import Playbook, PlaybookSection
from repairbay.core.text import format_percent

EVALUATION_SEED = 2  # differs from the search's seeds, so the estimate has no selection bias
EVALUATION_WORK = 2e6  # in transitions of one track in one episode
MIN_EPISODES, MAX_EPISODES = 500, 20_000
MIN_REPORTED_USAGE = 0.005


def compute_playbook(plan: SolvedPlan, refusal: str = "", deadline_notes: Sequence[str] = ()) -> Playbook | None:
    """Return the playbook that imitates `plan`, or None if there is nothing to repair.

    `refusal` is why the campaign refuses a first step. `deadline_notes` report a horizon past its deadline.
    """
    mdp = plan.mdp
    if not mdp.initial_deficit:
        return None
    search = PlaybookSearch(mdp, plan.solution.policy, plan.aim, plan.solution.probability)
    rules = search.find_rules()
    episode_count = int(min(max(EVALUATION_WORK / search.episode_work, MIN_EPISODES), MAX_EPISODES))
    policy = PlaybookPolicy(mdp, rules)
    simulation = simulate_policy(mdp, policy, episode_count, EVALUATION_SEED)
    ordered = sort_rules(rules)
    labels = RoundLabels.build(mdp, ordered, has_clock=plan.state.has_clock)
    usage = dict(simulation.mean_usage)
    if rules and mdp.workshop.purchasable_resources and (cost_resource := mdp.workshop.cost_resource):
        solution = Solution(policy, simulation.success_probability, simulation.mean_cost, simulation=simulation)
        usage[cost_resource] = PurchasePlanner(mdp, solution, covers_largest_draws=True).compute_mean_cost()
    return Playbook(
        chance=simulation.success_probability,
        margin=simulation.margin,
        mean_restored=float(simulation.points_restored.mean()),
        uses={name: amount for name, amount in usage.items() if amount >= MIN_REPORTED_USAGE},
        runs=episode_count,
        instructions=tuple(iter_instructions(mdp, ordered, labels, plan.state)),
        rounds=labels.list_rounds(),
        sections=tuple(
            PlaybookSection(name, tuple(describe_rule(mdp, rule, labels, plan.state) for rule in section))
            for name, section in groupby(ordered, lambda rule: rule.section)
        ),
        warnings=(*_iter_warnings(plan, simulation, refusal), *deadline_notes),
    )


def _iter_warnings(plan: SolvedPlan, simulation: SimulationResult, refusal: str) -> Iterator[str]:
    """Yield a warning for `refusal`, and one if the confidence interval of `simulation` is not above the threshold."""
    if refusal:
        yield Message(t"Not yet: these rules and their figures assume work that the game refuses now. ") + refusal
    probability, margin, threshold = simulation.success_probability, simulation.margin, plan.min_probability
    if plan.aim == "cheapest" and probability < 1 and probability - margin < threshold:
        verb = "fall" if probability + margin < threshold else "may fall"
        remedy = " Asking again each round reaches it." * (plan.chance >= threshold)
        yield f"These rules {verb} short of the {format_percent(threshold)} that is enough.{remedy}"
