"""Diagnoses an unreachable goal by relaxing one constraint at a time, with a reachability search per track."""

from collections.abc import Iterator
from copy import replace
from heapq import heappop, heappush

from repairbay.analysis.planner.execution.solved_plan import SolvedPlan
from repairbay.core.text import listing
from repairbay.core.workshop import Track, Workshop

MAX_SEARCHED_STATES = 2_000  # per track; a higher limit proves more goals unreachable, and takes longer


def describe_obstacles(plan: SolvedPlan, *, is_proven: bool) -> Iterator[str]:
    """Yield a sentence for each cause. `is_proven` means that no policy at all can reach the goal."""
    mdp, state = plan.requested_mdp, plan.state
    unlimited_state = state.update("time", deadline=None).synchronize_workers() if state.has_clock else state
    relaxed = replace(plan.brief, maximizes_restoration=False, horizon_extension=1).build_workshop(unlimited_state)
    unreachable = [track.name for track in relaxed.tracks if not _is_goal_reachable(relaxed, track)]
    unreachable_alone = [name for name in unreachable if not _is_goal_reachable_alone(relaxed, name)]
    past_horizon = [
        subproblem.track.name
        for subproblem in mdp.subproblems
        if mdp.horizon is not None
        and subproblem.min_steps_to_goal[0] > mdp.horizon
        and subproblem.track.name not in unreachable
    ]
    if unreachable_alone:
        yield f"As things stand, the party cannot finish {listing(unreachable_alone)} at all."
    if past_horizon and is_proven:
        shortage = "is too little time" if state.has_clock else f"are too few {mdp.workshop.period_noun}s"
        yield f"There {shortage} for {listing(past_horizon)}, even with the best of luck."
    if not unreachable_alone and (unreachable or (not past_horizon and is_proven)):
        shortages = ["time", "workers"] if mdp.horizon is not None and state.has_clock else []
        shortages += ["stock"] if mdp.resource_names or mdp.constraints or mdp.workshop.purchasable_resources else []
        if unreachable or any(constraint.goal_usage > constraint.capacity for constraint in mdp.constraints):
            shortages = ["stock"]
        yield f"There is not enough {listing(shortages, 'or') or 'time'} for all of the work together."


def _is_goal_reachable_alone(workshop: Workshop, track_name: str) -> bool:
    """Return whether `track_name` can finish if it also gets the resources that `workshop` allots to other tracks."""
    isolated = workshop.isolate_track(track_name) if workshop.isolate_track else None
    return isolated is not None and _is_goal_reachable(isolated, isolated.tracks[0])


def _is_goal_reachable(workshop: Workshop, track: Track) -> bool:
    """Search best-first, by deficit, for any path to the goal. A search that reaches its limit returns True."""
    transitions = dict.fromkeys(task.effects for task in track.tasks if workshop.can_supply(task))
    visited, frontier = {track.start}, [(track.missing(track.start), 0, track.start)]
    while frontier:
        deficit, _, state = heappop(frontier)
        if not deficit or len(visited) > MAX_SEARCHED_STATES:
            return True
        for next_state, _, _ in (effect for get_effects in transitions for effect in get_effects(state) or ()):
            if next_state not in visited:
                visited.add(next_state)
                heappush(frontier, (track.missing(next_state), len(visited), next_state))
    return False
